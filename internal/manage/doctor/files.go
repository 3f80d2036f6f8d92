package doctor

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"audit-logger/internal/config"
	"audit-logger/internal/host/openclaw/install"
	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/plain"
)

// The free bytes under which the disk check fails and warns.
const (
	diskFull = 20e6
	diskLow  = 500e6
)

func (e *exam) checkModes() Check {
	if runtime.GOOS == "windows" {
		return fine("not checked: Windows takes access from the folder")
	}
	logs, _ := store.List(e.Logs()) // the chain check reports a folder that cannot be read
	private := []string{e.Own(), e.Keys(), e.Head()}
	for _, f := range logs {
		private = append(private, f.Path)
	}
	names, _ := fs.Glob(os.DirFS(e.Keys()), "*.key")
	for _, name := range names {
		private = append(private, filepath.Join(e.Keys(), name))
	}
	// These hold no secret, but whoever can write them decides what is recorded.
	guarded := []string{e.Config(), e.Policy(), e.Logs(), e.Binary(), e.layout.Plugin}
	open, writable := withMode(private, 0o077), withMode(guarded, 0o002)
	var fixes []string
	if len(open) > 0 {
		fixes = append(fixes, "chmod go-rwx "+strings.Join(open, " "))
	}
	if len(writable) > 0 {
		fixes = append(fixes, "chmod go-w "+strings.Join(writable, " "))
	}
	if len(fixes) > 0 {
		return finding(Fail, strings.Join(fixes, " && "), "other users can read or change %s", plain.Count(len(open)+len(writable), "path"))
	}
	return fine("only this user can read the logs and keys")
}

// withMode returns, quoted, the paths that have any of the bits.
func withMode(paths []string, bits fs.FileMode) (found []string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode()&bits != 0 {
			found = append(found, install.Quote(path))
		}
	}
	return found
}

func (e *exam) checkKey() Check {
	last, err := store.Source{Dir: e.Logs()}.Last()
	if err != nil {
		return finding(Warn, e.ours("verify"), "cannot tell which key is in force: %v", err)
	}
	if last == nil {
		return fine("it is made with the first record")
	}
	fingerprint := string(last.Key)
	var r record.Record
	if r.DecodeFields(last.Fields()) == nil && r.Event == record.KeyChange && r.Action == store.KeyRotated {
		fingerprint = r.Str("new_key")
	}
	dir := keys.Dir{Path: e.Keys(), Passphrase: e.Passphrase}
	_, err = dir.Load(fingerprint)
	path := dir.PrivatePath(fingerprint)
	_, unreadable := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil:
		return fine("%s signs the log", fingerprint)
	case errors.Is(err, keys.ErrLost):
		return finding(Fail, "cp YOUR_BACKUP "+install.Quote(path),
			"the signing key %s is lost; without it the next record starts a new key, and verify fails there", fingerprint)
	case unreadable:
		return finding(Fail, reclaim(path), "%v", err)
	case e.Passphrase == "":
		// The gateway has its own environment, which may well hold the passphrase.
		return finding(Warn, keys.PassphraseVar+"=PASSPHRASE "+e.ours("doctor"), "%v, for the gateway too", err)
	}
	return finding(Fail, "export "+keys.PassphraseVar+"=PASSPHRASE", "%v", err)
}

// reclaim returns the command that gives a file back to the user, as after a run under sudo.
func reclaim(path string) string {
	return `sudo chown "$(id -un)" ` + install.Quote(path) + " && chmod u+rw " + install.Quote(path)
}

func (e *exam) checkConfig() Check {
	cfg, err := config.Load(e.Config())
	if err != nil {
		return finding(Fail, edit(e.Config()), "only envelopes are recorded: %v", err)
	}
	return fine("content: %s", cfg.Content)
}

func (e *exam) checkDisk() Check {
	current := filepath.Join(e.Logs(), store.CurrentName)
	if f, err := os.OpenFile(current, os.O_WRONLY|os.O_APPEND, 0); err == nil {
		_ = f.Close() // nothing was written
	} else if !errors.Is(err, fs.ErrNotExist) {
		return finding(Fail, reclaim(current), "the log cannot be written: %v", err)
	}
	free, err := freeBytes(e.Logs())
	if err != nil {
		free, err = freeBytes(e.State)
	}
	if err != nil {
		return finding(Warn, e.ours("install"), "cannot measure the free space: %v", err)
	}
	return e.judgeSpace(free)
}

func (e *exam) judgeSpace(free uint64) Check {
	prune, room := e.ours("prune", "--older-than", "30d"), plain.Number(int64(free/1e6))+" MB free"
	switch {
	case free < diskFull:
		return finding(Fail, prune, "%s: recording stops when the disk is full", room)
	case free < diskLow:
		return finding(Warn, prune, "only %s", room)
	}
	return fine("%s", room)
}
