package transcript

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	json "github.com/goccy/go-json"
	"github.com/gofrs/flock"

	"audit-logger/internal/config"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
)

// ledger is a folder with a file for each date, which has a line for each passage written.
// The empty ledger notes nothing.
type ledger string

func ledgerOf(paths config.Paths) ledger {
	return ledger(filepath.Join(paths.Own(), "transcript-ledger"))
}

// entry is enough to find a passage again, wherever in its file it has moved.
type entry struct {
	Path    string  `json:"path"`
	Log     string  `json:"log"`
	Seqs    []int64 `json:"seqs"`
	Speaker string  `json:"speaker,omitempty"`
	// Echoes is set in an entry without a passage: erasing Seqs erases the passages of these.
	Echoes []int64 `json:"echoes,omitempty"`
	fingerprint
}

// fingerprint identifies a passage's text.
type fingerprint struct {
	Bytes int    `json:"bytes,omitempty"`
	Head  string `json:"head,omitempty"` // the hash of its first line
	Hash  string `json:"hash,omitempty"`
}

func hash(text []byte) string { return record.Sum(text).String()[:16] }

func firstLine(text []byte) []byte {
	line, _, _ := bytes.Cut(text, []byte{'\n'})
	return line
}

func fingerprintOf(text string) fingerprint {
	return fingerprint{len(text), hash(firstLine([]byte(text))), hash([]byte(text))}
}

func (f folder) entries(a *addition) (entries []entry) {
	for _, p := range a.passages {
		entries = append(entries, entry{filepath.Join(f.dir, a.file), f.log, p.seqs, p.speaker, nil, fingerprintOf(p.text)})
	}
	for _, e := range a.echoes {
		entries = append(entries, entry{Path: filepath.Join(f.dir, a.file), Log: f.log, Seqs: []int64{e.seq}, Echoes: e.of})
	}
	return entries
}

// lock keeps others from changing the ledger and the files in it.
func (l ledger) lock() (unlock func(), err error) {
	if l == "" {
		return func() {}, nil
	}
	if err := disk.MkdirAll(string(l)); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(string(l), ".lock"))
	return func() { _ = lock.Unlock() }, lock.Lock()
}

const ledgerSuffix = ".jsonl"

func (l ledger) path(date string) string { return filepath.Join(string(l), date+ledgerSuffix) }

func (l ledger) dates() (dates []string, err error) {
	files, err := os.ReadDir(string(l))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, f := range files {
		if date, ok := strings.CutSuffix(f.Name(), ledgerSuffix); ok {
			dates = append(dates, date)
		}
	}
	return dates, err
}

// encode starts each line with its newline, so that a torn one spoils no other.
func encode(entries []entry) (text []byte) {
	for _, e := range entries {
		line, _ := record.Marshal(e) // strings and numbers always encode
		text = append(append(text, '\n'), line...)
	}
	return text
}

func (l ledger) add(date string, entries []entry) error {
	if l == "" {
		return nil
	}
	f, info, err := disk.Open(l.path(date), os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return err
	}
	defer f.Close()
	if err = errors.Join(disk.Write(f, encode(entries)), disk.Sync(f)); err == nil && info.Size() == 0 {
		err = disk.SyncDir(string(l))
	}
	return err
}

func (l ledger) read(date string) (entries []entry, err error) {
	if l == "" {
		return nil, nil
	}
	text, err := os.ReadFile(l.path(date))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for line := range bytes.Lines(text) {
		// A torn line's passage was never written.
		if e := (entry{}); json.Unmarshal(line, &e) == nil && len(e.Seqs) > 0 {
			entries = append(entries, e)
		}
	}
	return entries, err
}

func (l ledger) write(date string, entries []entry) error {
	if len(entries) == 0 {
		return disk.Remove(l.path(date))
	}
	return disk.WriteFile(l.path(date), encode(entries))
}

// locate returns the offsets at which each of the entries' passages stands in a file.
func locate(text []byte, entries []entry) map[fingerprint][]int {
	byHead, found := map[string]map[fingerprint]bool{}, map[fingerprint][]int{}
	for _, e := range entries {
		if byHead[e.Head] == nil {
			byHead[e.Head] = map[fingerprint]bool{}
		}
		byHead[e.Head][e.fingerprint] = true
	}
	for at := 0; at < len(text); {
		line := firstLine(text[at:])
		var longest fingerprint
		for p := range byHead[hash(line)] {
			if p.Bytes > longest.Bytes && p.Bytes <= len(text)-at && hash(text[at:at+p.Bytes]) == p.Hash {
				longest = p
			}
		}
		if longest.Bytes > 0 {
			found[longest] = append(found[longest], at)
		}
		at += max(longest.Bytes, len(line)+1)
	}
	return found
}
