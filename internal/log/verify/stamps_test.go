package verify_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/manage/export"
	"audit-logger/internal/manage/managetest"
)

// stampedLog is a log, and an authority whose clock is the log's.
type stampedLog struct {
	*managetest.Log
	authority *logtest.Authority
	t         *testing.T
}

func newStampedLog(t *testing.T) *stampedLog {
	return &stampedLog{managetest.New(t), logtest.NewAuthority(t), t}
}

func (l *stampedLog) head() verify.Head {
	last, err := l.Source().Last()
	l.Must(err)
	return verify.HeadOf(last)
}

func (l *stampedLog) keep(head verify.Head, token []byte) {
	l.Add(*verify.TokenRecord(head, l.Clock, token), record.Content{})
}

func (l *stampedLog) stampHead(head verify.Head) {
	l.keep(head, l.authority.Token(head.Hash.String(), l.Clock))
}

// stampAfter lets time pass, and stamps the head.
func (l *stampedLog) stampAfter(wait time.Duration) {
	l.Clock = l.Clock.Add(wait)
	l.stampHead(l.head())
}

// cutTo drops the current file's end and the heads, as the key's holder could.
func (l *stampedLog) cutTo(lines int) {
	l.Edit(l.Current(), func(b []byte) []byte { return bytes.Join(bytes.SplitAfter(b, []byte("\n"))[:lines], nil) })
	heads, _ := filepath.Glob(filepath.Join(l.Own(), "*.json"))
	for _, path := range heads {
		l.Must(os.Remove(path))
	}
	l.Restart()
}

func (l *stampedLog) options(within time.Duration) verify.Options {
	return verify.Options{Stamping: verify.Stamping{Authorities: l.authority.Trust, Within: within}}
}

// expect wants problems as "kind seq".
func (l *stampedLog) expect(o verify.Options, want ...string) *verify.Report {
	l.t.Helper()
	r := l.Verify(o)
	expectProblems(l.t, r, want...)
	return r
}

func expectProblems(t *testing.T, r *verify.Report, want ...string) {
	t.Helper()
	var got []string
	for _, p := range r.Problems {
		got = append(got, fmt.Sprint(p.Kind, " ", p.Seq))
	}
	if !cmp.Equal(got, want) || r.OK != (want == nil) {
		t.Errorf("ok is %v, with %v; want %v", r.OK, r.Problems, want)
	}
}

func TestWaitsAreReported(t *testing.T) {
	l := newStampedLog(t)
	l.Exec("one")
	l.Exec("two")
	l.stampAfter(59 * time.Second)
	l.NextDay() // the token's own record does not wait
	l.Exec("four")
	slow := l.head()
	l.Exec("five")
	l.Clock = l.Clock.Add(299 * time.Second)
	l.stampHead(slow)
	want := &verify.Stamps{
		Tokens: 2, Checked: true, Valid: 2, Authorities: []string{"CN=Test authority"},
		LastSeq: 4, LastTime: "2026-03-02T12:06:03.000Z",
		Stamped: 3, Unstamped: 1, MeanWait: (60 + 59 + 300) / 3, LongestWait: 300, LongestWaitSeq: 4,
	}
	if diff := cmp.Diff(want, l.expect(l.options(0)).Stamps); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(&verify.Stamps{Tokens: 2}, l.expect(verify.Options{}).Stamps); diff != "" {
		t.Error(diff)
	}
	l.expect(l.options(5*time.Minute), "late 5")
	l.stampAfter(0)
	l.expect(l.options(5 * time.Minute))
	l.expect(l.options(299*time.Second), "late 4")
}

func TestBadTokensFail(t *testing.T) {
	for words, keep := range map[string]func(*stampedLog, verify.Head){
		"not under the given certificates": func(l *stampedLog, head verify.Head) {
			l.keep(head, logtest.NewAuthority(t).Token(head.Hash.String(), l.Clock))
		},
		"signature is not good": func(l *stampedLog, head verify.Head) {
			token := l.authority.Token(head.Hash.String(), l.Clock)
			token[len(token)-1] ^= 1
			l.keep(head, token)
		},
		"another head or time": func(l *stampedLog, head verify.Head) {
			l.keep(head, l.authority.Token(record.Zero().String(), l.Clock))
		},
		"time than the record says": func(l *stampedLog, head verify.Head) {
			l.keep(head, l.authority.Token(head.Hash.String(), l.Clock.Add(time.Hour)))
		},
		"another head than record 1": func(l *stampedLog, head verify.Head) {
			l.stampHead(verify.Head{Seq: 1, Hash: head.Hash})
		},
		"out of its reach": func(l *stampedLog, head verify.Head) { l.stampHead(verify.Head{Seq: 4, Hash: head.Hash}) },
		"malformed":        func(l *stampedLog, head verify.Head) { l.keep(head, nil) },
	} {
		l := newStampedLog(t)
		l.Exec("one")
		l.stampAfter(0)
		l.Exec("three")
		keep(l, l.head())
		if r := l.expect(l.options(0), "token 4"); !strings.Contains(r.Summary(), words) {
			t.Errorf("want %q in %s", words, r.Summary())
		}
	}
}

func TestALogWithoutATokenFails(t *testing.T) {
	l := newStampedLog(t)
	l.Exec("one")
	l.expect(l.options(0), "token 0")
	if r := l.expect(verify.Options{}); r.Stamps != nil {
		t.Errorf("%+v", r.Stamps)
	}
}

func TestRewritingYesterdayFails(t *testing.T) {
	for want, finish := range map[string]func(*stampedLog){
		"was first stamped 24h0m0s later": func(l *stampedLog) { l.stampAfter(24 * time.Hour) },
		"still has no stamp":              func(*stampedLog) {},
		"was stamped 24h0m0s before":      func(l *stampedLog) { l.stampAfter(-24 * time.Hour) },
	} {
		l := newStampedLog(t)
		for _, command := range []string{"ls", "the deed"} {
			l.Exec(command)
			l.stampAfter(time.Minute)
		}
		l.expect(l.options(10 * time.Minute))
		l.cutTo(2)
		l.Exec("nothing")
		finish(l)
		o := l.options(0)
		o.Source.Paths = []string{l.Logs()}
		l.expect(o)
		o.Stamping.Within = 10 * time.Minute
		summary := l.expect(o, "late 3").Summary()
		if !strings.Contains(summary, ".jsonl:3: late") || !strings.Contains(summary, want) {
			t.Errorf("want the place and %q in %s", want, summary)
		}
	}
}

func TestRecordsFromBeforeStampingCanBeLeftOut(t *testing.T) {
	l := newStampedLog(t)
	l.Exec("old")
	l.NextDay()
	o := l.options(time.Minute)
	l.Exec("new")
	l.stampAfter(0)
	l.expect(o, "late 1")
	o.Stamping.Since = l.Clock.Add(-time.Hour)
	l.expect(o)
}

// Whoever has the key could replace a record, keep the true tokens after it, and sign for the break.
func TestATokenDoesNotReachPastABreak(t *testing.T) {
	l := newStampedLog(t)
	l.Exec("the deed")
	l.Exec("two")
	next := l.head()
	l.stampAfter(0)
	text, err := os.ReadFile(l.Current())
	l.Must(err)
	_, rest, _ := bytes.Cut(text, []byte("\n"))
	signer := record.Signer{Log: string(l.Verify(verify.Options{}).Head.Log)}
	l.Must(l.Writer.Update(func(tx *store.Tx) error {
		signer.Key, signer.Private = tx.Key().Fingerprint, tx.Key().Private
		return nil
	}))
	false1 := &record.Envelope{Seq: 1, TS: "2026-03-01T12:00:01.000Z", Event: record.ToolCall}
	forged := signer.Seal(nil, false1, record.Zero(), nil)
	l.Must(os.WriteFile(l.Current(), fmt.Appendf(nil, "%s\n%s", forged, rest), 0o600))
	l.Restart()
	l.NextDay()
	line, _ := record.Split(forged)
	u := verify.Unaccounted{Breaks: []verify.Break{
		{AfterSeq: 1, AfterHash: line.Hash().String(), NextSeq: 2, NextHash: next.Hash.String()},
	}}
	l.Add(*u.Records("an accident")[0], record.Content{})
	if s := l.expect(l.options(0)).Stamps; s.Stamped != 1 || s.Unstamped != 2 {
		t.Errorf("%+v", s)
	}
	l.stampAfter(0)
	if s := l.expect(l.options(time.Hour), "late 1").Stamps; s.Stamped != 3 || s.Unstamped != 0 {
		t.Errorf("%+v", s)
	}
}

func TestTokensOutliveUpkeep(t *testing.T) {
	l := newStampedLog(t)
	for range 4 {
		l.Exec("private")
		l.Must(l.Rotate())
		late := l.head()
		l.stampAfter(0)
		l.NextDay()
		l.stampHead(late) // after a prune, the log starts with a token whose head is gone
	}
	l.Check(l.Erase("true"))
	l.Check(l.Prune(2))
	l.stampAfter(0)
	if r := l.expect(l.options(time.Minute)); r.Pruned == 0 || r.Erased == 0 || r.Stamps.Unstamped != 0 {
		t.Errorf("%+v", r)
	}
	l.Exec("at the end of the range")
	dir := filepath.Join(t.TempDir(), "export")
	contents := export.Options{Model: hosttest.Model(l.Paths)}
	l.Check(export.Write(t.Context(), dir, verify.Options{State: l.Home, Source: l.Source()}, contents))
	o := l.options(time.Minute)
	o.Source.Paths, o.Partial = []string{dir}, true
	if s := l.expect(o).Stamps; s.Valid < 2 || s.Unstamped != 1 {
		t.Errorf("%+v", s)
	}
}

func TestOneTokenStampsMoreThanIsRemembered(t *testing.T) {
	t.Parallel()
	l := newStampedLog(t)
	const records = verify.TokenReach * 13 / 10
	l.Must(l.Writer.Update(func(tx *store.Tx) (err error) {
		for i := 0; i < records && err == nil; i++ {
			err = tx.Append(&record.Envelope{Event: record.Session}, nil)
		}
		return err
	}))
	l.stampAfter(time.Hour)
	if s := l.expect(l.options(time.Minute), "late 1").Stamps; s.Stamped != records || s.MeanWait != 3600 {
		t.Errorf("%+v", s)
	}
}
