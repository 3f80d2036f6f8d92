package doctor

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"audit-logger/internal/host"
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

func (e *exam) checkModes() host.Check {
	if runtime.GOOS == "windows" {
		return host.Fine("not checked: Windows takes access from the folder")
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
	guarded := []string{e.Config(), e.Policy(), e.Logs(), e.Binary()}
	for _, health := range e.healths {
		guarded = append(guarded, health.Files...)
	}
	open, writable := withMode(private, 0o077), withMode(guarded, 0o002)
	var fixes []string
	if len(open) > 0 {
		fixes = append(fixes, "chmod go-rwx "+strings.Join(open, " "))
	}
	if len(writable) > 0 {
		fixes = append(fixes, "chmod go-w "+strings.Join(writable, " "))
	}
	if len(fixes) > 0 {
		return host.Finding(host.Fail, strings.Join(fixes, " && "),
			"other users can read or change %s", plain.Count(len(open)+len(writable), "path"))
	}
	return host.Fine("only this user can read the logs and keys")
}

// withMode returns, quoted, the paths that have any of the bits.
func withMode(paths []string, bits fs.FileMode) (found []string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode()&bits != 0 {
			found = append(found, host.Quote(path))
		}
	}
	return found
}

func (e *exam) checkKey() host.Check {
	last, err := store.Source{Dir: e.Logs()}.Last()
	if err != nil {
		return host.Finding(host.Warn, e.Command("verify"), "cannot tell which key is in force: %v", err)
	}
	if last == nil {
		return host.Fine("it is made with the first record")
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
		return host.Fine("%s signs the log", fingerprint)
	case errors.Is(err, keys.ErrLost):
		return host.Finding(host.Fail, "cp YOUR_BACKUP "+host.Quote(path),
			"the signing key %s is lost; without it the next record starts a new key, and verify fails there", fingerprint)
	case unreadable:
		return host.Finding(host.Fail, reclaim(path), "%v", err)
	case e.Passphrase == "":
		// The gateway has its own environment, which may well hold the passphrase.
		return host.Finding(host.Warn, keys.PassphraseVar+"=PASSPHRASE "+e.Command("doctor"), "%v, for the gateway too", err)
	}
	return host.Finding(host.Fail, "export "+keys.PassphraseVar+"=PASSPHRASE", "%v", err)
}

// reclaim returns the command that gives a file back to the user, as after a run under sudo.
func reclaim(path string) string {
	return `sudo chown "$(id -un)" ` + host.Quote(path) + " && chmod u+rw " + host.Quote(path)
}

func (e *exam) checkDisk() host.Check {
	current := filepath.Join(e.Logs(), store.CurrentName)
	if f, err := os.OpenFile(current, os.O_WRONLY|os.O_APPEND, 0); err == nil {
		_ = f.Close() // nothing was written
	} else if !errors.Is(err, fs.ErrNotExist) {
		return host.Finding(host.Fail, reclaim(current), "the log cannot be written: %v", err)
	}
	free, err := freeBytes(e.Logs())
	if err != nil {
		free, err = freeBytes(e.State)
	}
	if err != nil {
		return host.Finding(host.Warn, e.Command("install"), "cannot measure the free space: %v", err)
	}
	return e.judgeSpace(free)
}

func (e *exam) judgeSpace(free uint64) host.Check {
	prune, room := e.Command("prune", "--older-than", "30d"), plain.Number(int64(free/1e6))+" MB free"
	switch {
	case free < diskFull:
		return host.Finding(host.Fail, prune, "%s: recording stops when the disk is full", room)
	case free < diskLow:
		return host.Finding(host.Warn, prune, "only %s", room)
	}
	return host.Fine("%s", room)
}
