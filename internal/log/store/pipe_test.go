//go:build unix

package store_test

import (
	"fmt"
	"os"
	"testing"

	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

func TestAPipeAsAPath(t *testing.T) {
	l := logtest.New(t)
	l.Exec("a")
	l.Exec("b")
	text, err := os.ReadFile(l.Current())
	l.Must(err)
	pipe := func() (store.Source, *os.File) {
		r, w, err := os.Pipe()
		l.Must(err)
		t.Cleanup(func() { _, _ = r.Close(), w.Close() })
		_, err = w.Write(text)
		l.Must(err)
		return store.Source{Paths: []string{fmt.Sprint("/dev/fd/", r.Fd())}}, w
	}

	s, w := pipe()
	l.Must(w.Close())
	last, err := s.Last()
	l.Must(err)
	expect(t, last.Seq, 2)

	s, w = pipe()
	l.Must(w.Close())
	s.Follow = true // ends with the pipe
	l.Must(s.Records(t.Context(), func(*record.Record) error { return nil }))

	s, _ = pipe() // a reader that has had enough does not wait for the writer
	l.Must(s.Records(t.Context(), func(*record.Record) error { return store.ErrStop }))
}
