package managetest

import (
	"path/filepath"
	"testing"

	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/view/transcript"
)

// What a Leaky log holds.
const (
	Secret   = "hunter2"
	BySecret = `tostring | contains("` + Secret + `")`
	Day1     = "audit-2026-03-01.jsonl"
	Day2     = "audit-2026-03-02.jsonl"
	Day3     = "audit-2026-03-03.jsonl"
	Older    = "audit-legacy-2026-02-01.jsonl"
)

// Leaky returns four days with the secret in each place that it can be: an adopted
// file, a plain day, a gzipped day, a day with a twin, a torn line, today, and a transcript.
func Leaky(t testing.TB) *Log {
	l := New(t)
	l.Put("audit-2026-02-01.jsonl", "\ufeff"+
		`{"ts":"2026-02-01T10:00:00Z","tool":"exec","sender":7,"result":"hunter2","args":["hunter2"]}`+"\r\n"+
		`{"ts":"2026-02-01T10:00:01Z","tool":"read","args":"innocent"}`+"\n")
	for day := range 4 {
		l.Exec("echo innocent")
		l.Exec("login " + Secret)
		if day < 3 {
			l.NextDay()
		}
	}
	l.Zip(Day2, false)
	l.Zip(Day3, true)
	l.Tear("login "+Secret+" again", 4)
	l.Config.Transcript.Dir = filepath.Join(l.State, "talk")
	say(l, "my password is "+Secret)
	return l
}

// say records a message and its reply, and puts them in the live transcript.
func say(l *Log, text string) {
	e := record.Envelope{Event: record.UserMessage, Session: "agent:main:main", Sender: "1"}
	e.Parent = l.Add(e, record.Content{Text: text})
	e.Event = record.AssistantResponse
	e.Seq = l.Add(e, record.Content{Text: "noted"})
	l.Must(l.Writer.Update(func(tx *store.Tx) error {
		settings := transcript.Settings{Model: hosttest.Model(l.Paths), Paths: l.Paths, Config: &l.Config}
		return transcript.Live(settings, tx.Log(), []*record.Envelope{&e})
	}))
}

// WantSound fails the test unless the log verifies.
func (l *Log) WantSound(t testing.TB, when string) *verify.Report {
	t.Helper()
	r := l.Verify(verify.Options{AllSignatures: true})
	if !r.OK {
		t.Fatalf("%s: %v", when, r.Problems)
	}
	return r
}

// WantGone fails the test if any file in the state holds the text.
func (l *Log) WantGone(t testing.TB, text string) {
	t.Helper()
	if paths := l.Holding(l.State, text); len(paths) > 0 {
		t.Fatalf("%q is still in %v", text, paths)
	}
}

// SetFault makes file operations fail until the test ends.
func SetFault(t *testing.T, fault func(op, path string) error) {
	disk.Fault = fault
	t.Cleanup(func() { disk.Fault = nil })
}
