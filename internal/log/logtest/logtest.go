// Package logtest makes real logs for tests.
package logtest

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"audit-logger/internal/config"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// Log is a scratch state folder and a writer on it.
type Log struct {
	config.Paths
	Writer *store.Writer
	// Clock is the writer's time. Each Add moves it on by a second.
	Clock time.Time

	t testing.TB
}

// New returns an empty log whose clock stands at noon UTC on 2026-03-01.
func New(t testing.TB) *Log {
	l := &Log{Paths: config.PathsIn(t.TempDir()), Clock: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC), t: t}
	l.Restart()
	return l
}

// Restart replaces the writer, as a new process would.
func (l *Log) Restart() {
	l.Writer = store.NewWriter(l.Home, "")
	l.Writer.Now = func() time.Time { return l.Clock }
}

// Add appends one record and returns its "seq".
func (l *Log) Add(e record.Envelope, c record.Content) int64 {
	l.t.Helper()
	l.Clock = l.Clock.Add(time.Second)
	content, err := l.Writer.Encode(&c)
	l.Must(err)
	l.Must(l.Writer.Update(func(tx *store.Tx) error { return tx.Append(&e, content) }))
	return e.Seq
}

// Exec appends a call of the exec tool.
func (l *Log) Exec(command string) int64 {
	l.t.Helper()
	return l.Add(record.Envelope{Event: record.ToolCall, Tool: "exec"}, record.Content{Params: map[string]any{"command": command}})
}

// NextDay moves the clock on by a day.
func (l *Log) NextDay() { l.Clock = l.Clock.AddDate(0, 0, 1) }

// Current returns the path of the current file.
func (l *Log) Current() string { return filepath.Join(l.Logs(), store.CurrentName) }

// Source returns the whole log.
func (l *Log) Source() store.Source { return store.Source{Dir: l.Logs()} }

// Records returns every record that can be read.
func (l *Log) Records() (all []*record.Record) {
	l.t.Helper()
	l.Must(l.Source().Records(context.Background(), func(r *record.Record) error {
		all = append(all, r.Clone())
		return nil
	}))
	return all
}

// Edit rewrites a file in place.
func (l *Log) Edit(path string, change func([]byte) []byte) {
	l.t.Helper()
	old, err := os.ReadFile(path)
	l.Must(err)
	l.Must(os.WriteFile(path, change(bytes.Clone(old)), 0o600))
}

// Must fails the test on an error.
func (l *Log) Must(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}
