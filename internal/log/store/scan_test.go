package store_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"filippo.io/age"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

func seqs(t *testing.T, s store.Source) (all []int64) {
	t.Helper()
	err := s.Records(t.Context(), func(r *record.Record) error {
		all = append(all, r.Seq)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// Lines of any length and ending are each read once, both ways, and damage is placed on its line.
func TestAwkwardFiles(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		text := []string{"", "\ufeff"}[seed%2]
		var want []int64
		var wantDamage []int
		var b strings.Builder
		for line := 1; line <= 300; line++ {
			size := []int{0, 100, 5000, 300 << 10}[random.IntN(3)+random.IntN(40)/39]
			switch random.IntN(150) {
			case 0:
				b.WriteString(strings.Repeat("x", record.MaxLine+random.IntN(2)*(1<<20)+1))
				wantDamage = append(wantDamage, line)
			case 1, 2:
				b.WriteString(`{"cut":"off`)
				wantDamage = append(wantDamage, line)
			case 3, 4:
			default:
				fmt.Fprintf(&b, `{"seq":%d,"text":"%s"}`, line, strings.Repeat("x", random.IntN(size+1)))
				want = append(want, int64(line))
			}
			if line < 300 || seed%3 == 0 {
				b.WriteString([]string{"\n", "\r\n"}[random.IntN(2)])
			}
		}
		text += b.String()
		l := logtest.New(t)
		path := filepath.Join(l.State, "some.jsonl")
		l.Must(os.WriteFile(path, []byte(text), 0o600))
		if seed%4 == 0 {
			zip(l, path)
			path += ".gz"
		}
		for _, s := range []store.Source{{Paths: []string{path}}, {Paths: []string{"-"}, Stdin: strings.NewReader(text)}} {
			var damage []int
			s.Damaged = func(p store.Place, _ error) { damage = append(damage, p.Line) }
			expect(t, seqs(t, s), want)
			expect(t, damage, wantDamage)
		}
		var backward []int64
		damaged := 0
		l.Must(store.Source{Paths: []string{path}, Damaged: func(store.Place, error) { damaged++ }}.Backward(nil, func(r *record.Record) error {
			backward = append(backward, r.Seq)
			return nil
		}))
		slices.Reverse(backward)
		expect(t, backward, want)
		expect(t, damaged, len(wantDamage))
	}
}

func TestBounds(t *testing.T) {
	l := logtest.New(t)
	var times []time.Time
	for range 3 {
		l.Exec("a")
		times = append(times, l.Clock)
		l.NextDay()
	}
	l.Add(record.Envelope{Event: record.Session, TS: record.Timestamp(times[0])}, record.Content{}) // late
	expect(t, seqs(t, store.Source{Dir: l.Logs(), Since: times[1]}), []int64{2, 3})
	expect(t, seqs(t, store.Source{Dir: l.Logs(), Until: times[1]}), []int64{1, 4})
	expect(t, seqs(t, store.Source{Dir: l.Logs(), After: 1}), []int64{2, 3, 4})
	expect(t, seqs(t, store.Source{Dir: l.Logs(), After: 3}), []int64{4})

	older := `{"seq":1,"ts":"2026-03-02 13:00:00"}` + "\n" + `{"seq":2,"ts":"2026-03-02T13:00:00+09:00"}` + "\n" + `{"seq":3,"ts":1772456400000}`
	expect(t, seqs(t, store.Source{Paths: []string{"-"}, Stdin: strings.NewReader(older), Since: times[1]}), []int64{1, 3})
}

func TestTruncatedArchiveIsReported(t *testing.T) {
	l := logtest.New(t)
	l.Exec("a")
	l.NextDay()
	l.Exec("b")
	day := filepath.Join(l.Logs(), "audit-2026-03-01.jsonl")
	zip(l, day)
	l.Edit(day+".gz", func(b []byte) []byte { return b[:len(b)-4] })
	var faults []error
	expect(t, seqs(t, store.Source{Dir: l.Logs(), Damaged: func(_ store.Place, err error) { faults = append(faults, err) }}), []int64{1, 2})
	expect(t, fmt.Sprint(faults), fmt.Sprint([]error{io.ErrUnexpectedEOF}))
}

func TestIdentities(t *testing.T) {
	l := logtest.New(t)
	identity, _ := age.GenerateX25519Identity()
	l.Exec("clear")
	l.Writer.Encode = func(c *record.Content) ([]byte, error) { return c.Encode([]age.Recipient{identity.Recipient()}) }
	l.Exec("hidden")
	for want, identities := range map[string][]age.Identity{"clear  true": nil, "clear hidden false": {identity}} {
		s := store.Source{Dir: l.Logs(), Identities: identities, Locked: &atomic.Bool{}}
		got := ""
		l.Must(s.Records(t.Context(), func(r *record.Record) error {
			got += r.Param("command") + " "
			return nil
		}))
		expect(t, got+fmt.Sprint(s.Locked.Load()), want)
	}
}

func TestFollow(t *testing.T) {
	l := logtest.New(t)
	steps := []func(){
		func() { l.Exec("the log appears") },
		func() { l.Exec("and grows") },
		func() { l.Edit(l.Current(), func(b []byte) []byte { return append(b, `{"v":1,"se`...) }) },
		func() { l.Exec("after a torn line") },
		func() {
			for range 3 {
				l.Exec("two rotations between looks")
				l.NextDay()
			}
		},
		func() {
			text, _ := os.ReadFile(l.Current())
			l.Must(disk.WriteFile(l.Current(), bytes.Clone(text)))
			l.Exec("after a rewrite")
		},
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := l.Source()
	s.Follow = true
	s.Damaged = func(p store.Place, err error) { t.Errorf("%s: %v", p, err) }
	s.CaughtUp = func() error {
		if len(steps) == 0 {
			cancel()
			return nil
		}
		steps[0]()
		steps = steps[1:]
		return nil
	}
	var got []int64
	l.Must(s.Records(ctx, func(r *record.Record) error {
		got = append(got, r.Seq)
		return nil
	}))
	expect(t, got, []int64{1, 2, 3, 4, 5, 6, 7, 8})
}

func TestBackwardAcrossARotation(t *testing.T) {
	l := logtest.New(t)
	for range 2 {
		l.NextDay()
		l.Exec("a")
		l.Exec("b")
	}
	var got []int64
	l.Must(l.Source().Backward(nil, func(r *record.Record) error {
		got = append(got, r.Seq)
		l.NextDay()
		l.Exec("written meanwhile")
		return nil
	}))
	expect(t, got, []int64{4, 3, 2, 1})
}

func TestReadersSeeNoHoleWhileDaysRoll(t *testing.T) {
	l := logtest.New(t)
	l.Exec("a")
	source := l.Source()
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range 60 {
			l.NextDay()
			l.Exec("a")
		}
	}()
	for running := true; running; {
		select {
		case <-done:
			running = false
		default:
		}
		got := seqs(t, source)
		if len(got) == 0 || got[len(got)-1] != int64(len(got)) || !slices.IsSorted(got) {
			t.Errorf("read %v", got)
			<-done
			return
		}
	}
}

func TestFollowingWhatNeverChanges(t *testing.T) {
	l := logtest.New(t)
	path := filepath.Join(l.State, "audit-2026-01-01.jsonl")
	l.Must(os.WriteFile(path, []byte(`{"event":"command"}`+"\n"), 0o600))
	zip(l, path)
	for _, place := range []string{l.State, path + ".gz"} {
		looks, records := 0, 0
		s := store.Source{Paths: []string{place}, Follow: true, CaughtUp: func() error {
			if looks++; looks == 3 {
				return store.ErrStop
			}
			return nil
		}}
		l.Must(s.Records(t.Context(), func(*record.Record) error { records++; return nil }))
		expect(t, records, 1)
	}
}

// bulk appends n records of 8 KB that gzip cannot shrink much.
func bulk(l *logtest.Log, n int) {
	source := rand.NewChaCha8([32]byte{})
	l.Must(l.Writer.Update(func(tx *store.Tx) error {
		for range n {
			noise := make([]byte, 4000)
			_, _ = source.Read(noise)
			content, _ := l.Writer.Encode(&record.Content{Text: hex.EncodeToString(noise)})
			l.Must(tx.Append(&record.Envelope{Event: record.UserMessage}, content))
		}
		return nil
	}))
}

func TestALargeArchive(t *testing.T) {
	l := logtest.New(t)
	bulk(l, 700)
	l.NextDay()
	l.Exec("today")
	path := filepath.Join(l.Logs(), "audit-2026-03-01.jsonl")
	zip(l, path)
	next := int64(701)
	l.Must(l.Source().Backward(nil, func(r *record.Record) error {
		line, err := record.Split(r.Line)
		expect(t, err == nil && line.ContentMatches() && r.Seq == next, true)
		next--
		return nil
	}))
	expect(t, next, 0)

	for age, want := range map[time.Duration]int{time.Minute: 701, 2 * time.Hour: 1} {
		l.Must(os.Chtimes(path+".gz", l.Clock, l.Clock.Add(-age)))
		l.Restart()
		l.Must(l.Writer.Update(func(tx *store.Tx) error {
			expect(t, len(slices.Collect(tx.Recent(""))), want)
			return nil
		}))
	}
	l.Must(os.Chtimes(path+".gz", l.Clock, l.Clock.Add(-2*time.Hour)))
	l.Must(errors.Join(os.Remove(l.Current()), os.Remove(l.Head())))
	expect(t, l.Exec("the chain still goes on from a cold archive"), 701)
}
