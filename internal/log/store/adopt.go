package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"slices"
	"strings"

	"audit-logger/internal/log/record"
)

// setAsideOlder renames another logger's files, unless the folder holds any of ours.
func setAsideOlder(dir string) (renamed bool, err error) {
	files, err := List(dir)
	if err != nil || slices.ContainsFunc(files, func(f *File) bool { return f.First > 0 }) {
		return false, err
	}
	for _, f := range files {
		if f.Legacy() || f.Current() && startsAsOurs(f) {
			continue
		}
		stem := strings.TrimPrefix(strings.TrimSuffix(f.Name(), ".jsonl"), "audit-")
		if f.Name() == CurrentName {
			stem = "latest" // sorts after dates
		}
		for _, path := range []string{f.Path, f.Twin} {
			if path != "" {
				if err := renameFree(path, LegacyPrefix+stem); err != nil {
					return false, err
				}
			}
		}
		renamed = true
	}
	return renamed, nil
}

// startsAsOurs reports whether a file is empty or a torn first record.
func startsAsOurs(f *File) bool {
	r, err := f.Open()
	if err != nil {
		return false
	}
	defer r.Close()
	start, _ := io.ReadAll(io.LimitReader(r, int64(len(record.Opening))))
	return bytes.HasPrefix([]byte(record.Opening), start)
}

// pinOlder returns an adopt record for each older file. After a crash part of
// the way, last is the last such record, and only later names are left.
func pinOlder(dir string, last *record.Line) (pins []*record.Envelope, err error) {
	var done record.Envelope
	if last != nil {
		if err := done.DecodeFields(last.Fields()); err != nil {
			return nil, err
		}
	}
	files, err := names(dir)
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(f *File) bool { return !f.Legacy() || f.Name() <= done.Str("file") })
	if last != nil && done.Int("remaining") != int64(len(files)) {
		return nil, nil // these were not there when the chain started
	}
	for i, f := range files {
		if err := os.Chmod(f.Path, 0o600); err != nil {
			return nil, err
		}
		hash, size, err := f.Hash()
		if err != nil {
			return nil, err
		}
		e := &record.Envelope{Event: record.Adopt}
		e.Add("file", f.Name())
		e.Add("hash", hash)
		e.Add("bytes", size)
		e.Add("remaining", len(files)-1-i)
		pins = append(pins, e)
	}
	return pins, nil
}

// Hash returns the SHA-256 and size of the file's unzipped bytes. A damaged
// archive counts as far as it can be read, so that it cannot stop recording.
// Evidence counts as it is stored.
func (f *File) Hash() (hash string, size int64, err error) {
	var r io.ReadCloser
	if f.Evidence() {
		r, err = f.open()
	} else {
		r, err = f.Open()
	}
	if err != nil {
		return "", 0, err
	}
	defer r.Close()
	sum := sha256.New()
	size, err = io.Copy(sum, r)
	if strings.HasSuffix(f.Path, ".gz") {
		err = nil
	}
	return hex.EncodeToString(sum.Sum(nil)), size, err
}
