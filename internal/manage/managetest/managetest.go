// Package managetest does to a test's log what its owner would.
package managetest

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"audit-logger/internal/config"
	"audit-logger/internal/jq"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/manage/amend"
	"audit-logger/internal/manage/erase"
	"audit-logger/internal/manage/prune"
	"audit-logger/internal/manage/rekey"
	"audit-logger/internal/manage/repair"
)

// Log is a test's log.
type Log struct {
	*logtest.Log
	Config config.Config
}

// New returns an empty log.
func New(t testing.TB) *Log { return &Log{Log: logtest.New(t)} }

// Copy returns a log of its own with the same files and clock.
func (l *Log) Copy(t testing.TB) *Log {
	c := New(t)
	c.Config, c.Clock = l.Config, l.Clock
	c.Must(os.CopyFS(c.State, os.DirFS(l.State)))
	return c
}

// Path returns the place of a file in the log's folder.
func (l *Log) Path(name string) string { return filepath.Join(l.Logs(), name) }

// Put writes a file in the log's folder.
func (l *Log) Put(name, text string) {
	l.Must(os.MkdirAll(l.Logs(), 0o700))
	l.Must(os.WriteFile(l.Path(name), []byte(text), 0o600))
}

// Zip gzips a file in the log's folder.
func (l *Log) Zip(name string, keepPlain bool) {
	text, err := os.ReadFile(l.Path(name))
	l.Must(err)
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	_, _ = z.Write(text) // Close reports an error
	l.Must(z.Close())
	if l.Put(name+".gz", zipped.String()); !keepPlain {
		l.Must(os.Remove(l.Path(name)))
	}
}

// Tear leaves the first part of a call's record at the log's end, as a crash would.
func (l *Log) Tear(command string, lost int) {
	heads := map[string][]byte{}
	for _, path := range l.headFiles() {
		heads[path], _ = os.ReadFile(path)
	}
	l.Exec(command)
	l.Edit(l.Current(), func(b []byte) []byte { return b[:len(b)-lost] })
	for _, path := range l.headFiles() {
		l.Must(os.Remove(path))
	}
	for path, head := range heads {
		l.Must(os.WriteFile(path, head, 0o600))
	}
	l.Restart()
}

func (l *Log) headFiles() []string {
	paths, err := filepath.Glob(filepath.Join(l.Own(), "head*.json"))
	l.Must(err)
	return paths
}

// Amend runs change with the right to change the log, on a writer of its own.
func (l *Log) Amend(change func(*amend.Editor) error) error {
	editor, err := amend.Open(l.OwnWriter(), &l.Config)
	if err != nil {
		return err
	}
	defer editor.Close()
	return change(editor)
}

// OwnWriter returns another process's writer.
func (l *Log) OwnWriter() *store.Writer {
	w := store.NewWriter(l.Home, "")
	w.Now = l.Writer.Now
	return w
}

// Erase plans and applies an erase.
func (l *Log) Erase(filter string) (e *erase.Plan, err error) {
	f, err := jq.Compile(filter)
	l.Must(err)
	err = l.Amend(func(editor *amend.Editor) error {
		if e, err = erase.NewPlan(context.Background(), editor, l.Source(), f, "test"); err != nil {
			return err
		}
		return e.Apply(context.Background())
	})
	return e, err
}

// Prune plans and applies a prune that keeps today and so many days before it.
func (l *Log) Prune(days int) (p *prune.Plan, err error) {
	err = l.Amend(func(editor *amend.Editor) error {
		if p, err = prune.NewPlan(context.Background(), editor, l.Clock.AddDate(0, 0, -days), ""); err != nil {
			return err
		}
		return p.Apply(context.Background())
	})
	return p, err
}

// Repair plans and applies a repair, with further places to look in.
func (l *Log) Repair(elsewhere ...string) (p *repair.Plan, err error) {
	err = l.Amend(func(editor *amend.Editor) error {
		if p, err = repair.NewPlan(context.Background(), editor, elsewhere, "test"); err != nil {
			return err
		}
		return p.Apply(context.Background())
	})
	return p, err
}

// Rotate changes the key.
func (l *Log) Rotate() error {
	return l.Amend(func(editor *amend.Editor) error {
		_, _, err := rekey.Rotate(context.Background(), editor, rekey.Rotation{})
		return err
	})
}

// Check fails the test on an error, after a call that also returns a plan.
func (l *Log) Check(_ any, err error) { l.Must(err) }

// Verify checks the log. The options' State is filled in.
func (l *Log) Verify(o verify.Options) *verify.Report {
	o.State = l.Home
	report, err := verify.Run(context.Background(), o)
	l.Must(err)
	return report
}

// Holding returns the files under a folder, hidden and gzipped ones too, that hold some text.
func (l *Log) Holding(dir, text string) (paths []string) {
	l.Must(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		r, err := (&store.File{Path: path}).Open()
		if err != nil {
			return err
		}
		defer r.Close()
		if all, _ := io.ReadAll(r); strings.Contains(string(all), text) { // a draft may be half an archive
			paths = append(paths, path)
		}
		return nil
	}))
	return paths
}
