package store_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

func expect[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func fileNames(l *logtest.Log) (names []string) {
	files, err := store.List(l.Logs())
	l.Must(err)
	for _, f := range files {
		names = append(names, filepath.Base(f.Path))
	}
	return names
}

// story lists the sealed records' kinds.
func story(l *logtest.Log) string {
	var kinds []string
	for _, r := range l.Records() {
		if r.Sealed {
			kinds = append(kinds, strings.TrimSuffix(r.Event+":"+r.Action, ":"))
		}
	}
	return strings.Join(kinds, " ")
}

func unbroken(t *testing.T, l *logtest.Log) {
	t.Helper()
	prev, seq := record.Zero(), int64(0)
	for _, r := range l.Records() {
		if line, err := record.Split(r.Line); err == nil {
			if seq++; line.Seq != seq || string(line.Prev) != prev.String() {
				t.Fatalf("the chain breaks at record %d", seq)
			}
			prev = line.Hash()
		}
	}
}

func zip(l *logtest.Log, path string) {
	text, err := os.ReadFile(path)
	l.Must(err)
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err = w.Write(text)
	l.Must(errors.Join(err, w.Close(), os.WriteFile(path+".gz", b.Bytes(), 0o600), os.Remove(path)))
}

func dropLastLine(b []byte) []byte { return b[:bytes.LastIndexByte(b[:len(b)-1], '\n')+1] }

func TestDays(t *testing.T) {
	l := logtest.New(t)
	l.Exec("first day")
	l.NextDay()
	l.Exec("second day")
	l.Add(record.Envelope{Event: record.Session, TS: "2026-03-01T23:59:59.999Z"}, record.Content{})
	l.Add(record.Envelope{Event: record.Session, TS: "2099-01-01T00:00:00.000Z"}, record.Content{})
	expect(t, fileNames(l), []string{"audit-2026-03-01.jsonl", "audit.jsonl"})
	expect(t, l.Records()[3].TS, record.Timestamp(l.Clock))

	zip(l, filepath.Join(l.Logs(), "audit-2026-03-01.jsonl"))
	l.Clock = l.Clock.AddDate(0, 0, -1)
	l.Exec("the clock was set back")
	l.NextDay()
	l.Restart()
	l.Exec("and forward")
	expect(t, fileNames(l), []string{"audit-2026-03-01.jsonl.gz", "audit-2026-03-02.jsonl", "audit-2026-03-01.1.jsonl", "audit.jsonl"})
	unbroken(t, l)

	var backward []int64
	l.Must(l.Source().Backward(nil, func(r *record.Record) error {
		backward = append(backward, r.Seq)
		return nil
	}))
	expect(t, backward, []int64{6, 5, 4, 3, 2, 1})
}

func TestRotationInterruptedByACrash(t *testing.T) {
	l := logtest.New(t)
	l.Exec("a")
	l.Must(os.Rename(l.Current(), filepath.Join(l.Logs(), "audit-2026-03-02T00-00-00.123.jsonl")))
	expect(t, story(l), "tool_call")
	l.NextDay()
	l.Exec("b")
	expect(t, fileNames(l), []string{"audit-2026-03-01.jsonl", "audit.jsonl"})
	unbroken(t, l)
}

func TestRecovery(t *testing.T) {
	const calls = "tool_call tool_call "
	for name, c := range map[string]struct {
		edit func([]byte) []byte
		want string
		seq  int64
	}{
		"torn":            {func(b []byte) []byte { return append(b, `{"v":1,"seq":3,"ts`...) }, calls + "recovery:torn", 4},
		"zeros":           {func(b []byte) []byte { return append(b, make([]byte, 5<<20)...) }, calls + "recovery:torn", 4},
		"no last newline": {func(b []byte) []byte { return b[:len(b)-1] }, "tool_call tool_call", 3},
		"blank lines":     {func(b []byte) []byte { return append(b, "\n \r\n"...) }, "tool_call tool_call", 3},
		"CRLF and BOM":    {func(b []byte) []byte { return []byte("\ufeff" + strings.ReplaceAll(string(b), "\n", "\r\n")) }, "tool_call tool_call", 3},
		"cut":             {dropLastLine, "tool_call recovery:cut", 4},
		"cut in a line":   {func(b []byte) []byte { return b[:len(b)-30] }, "tool_call recovery:cut recovery:torn", 5},
		"emptied":         {func([]byte) []byte { return nil }, "recovery:cut", 4},
		"planted line":    {func(b []byte) []byte { return append(b, "{\"tool\":\"x\"}\n"...) }, calls + "recovery:damaged", 4},
		"edited envelope": {func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("exec"), []byte("read")) }, calls + "recovery:damaged", 4},
		"edited content":  {func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("second"), []byte("other!")) }, calls + "recovery:damaged", 4},
	} {
		t.Run(name, func(t *testing.T) {
			l := logtest.New(t)
			l.Exec("first")
			l.Exec("second")
			l.Edit(l.Current(), c.edit)
			l.Restart()
			expect(t, l.Exec("third"), c.seq)
			l.Restart()
			l.Exec("nothing more to recover")
			expect(t, story(l), c.want+" tool_call tool_call")
		})
	}
}

func TestTornLineIsQuotedOnceItCanBe(t *testing.T) {
	l := logtest.New(t)
	l.Exec("a")
	l.Edit(l.Current(), func(b []byte) []byte { return append(b, "{\"half\xff"...) })
	l.NextDay()
	disk.Fault = func(op, _ string) error {
		if op == "rotate" || op == "rename" {
			return syscall.EROFS
		}
		return nil
	}
	err := l.Writer.Update(func(*store.Tx) error { return nil })
	if disk.Fault = nil; !errors.Is(err, syscall.EROFS) {
		t.Fatal(err)
	}
	l.Exec("b")
	expect(t, l.Records()[1].Text(), "{\"half\ufffd")
	unbroken(t, l)
}

func TestDeletedLogIsNoticed(t *testing.T) {
	l := logtest.New(t)
	l.Exec("a")
	l.Must(os.RemoveAll(l.Logs()))
	expect(t, l.Exec("b"), 3)
	expect(t, story(l), "recovery:cut tool_call")
}

func TestAdoption(t *testing.T) {
	l := logtest.New(t)
	const old = `{"ts":"2026-02-10T10:00:00Z","event":"tool_result","tool":"exec","sender":1001}`
	l.Must(os.MkdirAll(l.Logs(), 0o755))
	for _, name := range []string{"audit.jsonl", "audit-2026-02-09.jsonl", "audit-2026-02-08T00-00-00.000.jsonl", "config-audit.jsonl"} {
		l.Must(os.WriteFile(filepath.Join(l.Logs(), name), []byte(old), 0o644))
	}
	zip(l, filepath.Join(l.Logs(), "audit-2026-02-09.jsonl"))
	l.Exec("a")
	want := []string{"audit-legacy-2026-02-08T00-00-00.000.jsonl", "audit-legacy-2026-02-09.jsonl.gz", "audit-legacy-latest.jsonl", "audit.jsonl"}
	expect(t, fileNames(l), want)
	expect(t, story(l), "adopt adopt adopt tool_call")
	all := l.Records()
	expect(t, all[0].Sender, "1001")
	expect(t, all[4].Str("hash"), record.Sum([]byte(old)).String())

	// A crash after the first pin.
	l.Edit(l.Current(), func(b []byte) []byte { return b[:bytes.IndexByte(b, '\n')+1] })
	l.Must(os.Remove(l.Head()))
	l.Restart()
	l.Exec("b")
	expect(t, story(l), "adopt adopt adopt tool_call")

	l.Must(os.WriteFile(filepath.Join(l.Logs(), "audit-legacy-planted.jsonl"), []byte(old), 0o600))
	l.Restart()
	l.Exec("c")
	expect(t, story(l), "adopt adopt adopt tool_call tool_call")
}

func TestTornFirstRecordIsNotAnOlderLog(t *testing.T) {
	l := logtest.New(t)
	l.Must(disk.WriteFile(l.Current(), []byte(`{"v":1,"seq":1,"ts":"2026-03-01T12:00:00.000Z","ev`)))
	l.Exec("a")
	expect(t, story(l), "recovery:torn tool_call")
}

func TestKeys(t *testing.T) {
	l := logtest.New(t)
	l.Writer.Keys.Passphrase = "right"
	l.Exec("a")
	for _, passphrase := range []string{"", "wrong"} {
		l.Restart()
		l.Writer.Keys.Passphrase = passphrase
		if err := l.Writer.Update(func(*store.Tx) error { return nil }); err == nil || !strings.Contains(err.Error(), "PASSPHRASE") {
			t.Errorf("passphrase %q gave %v", passphrase, err)
		}
	}
	private, _ := filepath.Glob(filepath.Join(l.Keys(), "*.key"))
	expect(t, len(private), 1)

	l.Must(os.Remove(private[0]))
	l.Restart()
	l.Exec("b")
	expect(t, story(l), "tool_call key_change:lost tool_call")
	unbroken(t, l)
}

func TestWritersShareAWindow(t *testing.T) {
	l := logtest.New(t)
	for day := range 3 {
		l.Must(l.Writer.Update(func(tx *store.Tx) error {
			for range 900 + day {
				l.Must(tx.Append(&record.Envelope{Event: record.Session}, nil))
			}
			return nil
		}))
		l.NextDay()
	}
	for range 2 { // the writer that wrote them, then a new one
		l.Must(l.Writer.Update(func(tx *store.Tx) error {
			next := tx.Seq()
			for e := range tx.Recent("session") {
				if e.Seq != next {
					t.Fatalf("got record %d, want %d", e.Seq, next)
				}
				next--
			}
			expect(t, tx.Seq()-next, store.WindowSize)
			return nil
		}))
		l.Restart()
	}
}

func TestAnUnreadableOldFileDoesNotStopRecording(t *testing.T) {
	l := logtest.New(t)
	l.Exec("a")
	l.Must(os.Mkdir(filepath.Join(l.Logs(), "audit-2026-02-01.jsonl"), 0o700))
	l.Restart()
	l.Must(l.Writer.Update(func(tx *store.Tx) error {
		expect(t, tx.WithID("unknown") == nil, true)
		return tx.Append(&record.Envelope{Event: record.ToolCall}, nil)
	}))
}

func TestARetiredKeyNeverSignsAgain(t *testing.T) {
	for _, recordsSince := range []int{0, 1} {
		l := logtest.New(t)
		l.Exec("a")
		next, err := l.Writer.Keys.Generate("", "")
		l.Must(err)
		l.Must(l.Writer.Update(func(tx *store.Tx) error { return tx.ChangeKey(next) }))
		rotation, err := l.Source().Last()
		l.Must(err)
		for range recordsSince {
			l.Must(os.WriteFile(filepath.Join(l.Logs(), store.HandoverName), append(rotation.Head(), '\n'), 0o600))
			l.Exec("b")
		}
		l.Must(os.Remove(l.Writer.Keys.PrivatePath(next.Fingerprint)))
		l.Restart()
		l.Exec("c")
		last, err := l.Source().Last()
		l.Must(err)
		expect(t, string(last.Key) == string(rotation.Key), false)
	}
}
