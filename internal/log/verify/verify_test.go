package verify_test

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/manage/managetest"
)

// outcome returns the first problem as "kind file:line", or "" for a pass.
func outcome(r *verify.Report) string {
	if r.OK {
		return ""
	}
	p := r.Problems[0]
	if !strings.Contains(p.File, ".jsonl") {
		return string(p.Kind)
	}
	return fmt.Sprintf("%s %s", p.Kind, store.Place{Path: filepath.Base(p.File), Line: p.Line})
}

func expect(t *testing.T, r *verify.Report, want string) {
	t.Helper()
	if got := outcome(r); got != want {
		t.Errorf("got %q, want %q: %v", got, want, r.Problems)
	}
}

func TestCases(t *testing.T) {
	base := newScene(t)
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := base.copy(t)
			c.change(s)
			o := s.options()
			expect(t, s.Verify(o), c.want)
			o.AllSignatures = true
			expect(t, s.Verify(o), c.want)

			// Honest writes neither hide damage nor raise an alarm.
			s.Restart()
			s.Exec("later")
			s.NextDay()
			s.Exec("next day")
			if r := s.Verify(s.options()); r.OK != (c.want == "" || c.healed) {
				t.Errorf("after more writes: %s", r.Summary())
			}
		})
	}
}

func TestNoByteCanChange(t *testing.T) {
	s, random := newScene(t), rand.New(rand.NewPCG(1, 1))
	for _, name := range []string{older, day1, day2, today} {
		honest, err := os.ReadFile(s.Path(name))
		s.Must(err)
		f, err := os.OpenFile(s.Path(name), os.O_WRONLY, 0)
		s.Must(err)
		defer f.Close()
		line := 1
		for i, was := range honest {
			others := []byte{was ^ 1, was ^ 0x20, '\n', byte(random.Uint32())}
			if was != '\n' && was != '}' {
				others = others[i%4:][:1]
			}
			for _, other := range slices.DeleteFunc(others, func(b byte) bool { return b == was }) {
				s.Check(f.WriteAt([]byte{other}, int64(i)))
				r := s.Verify(s.options())
				if !slices.ContainsFunc(r.Problems, func(p verify.Problem) bool {
					return p.File == s.Path(name) && (p.Line <= line && line <= p.Line+p.More || name == older)
				}) {
					t.Fatalf("%s:%d: byte %d from %q to %q: %v", name, line, i, was, other, r.Problems)
				}
			}
			if s.Check(f.WriteAt([]byte{was}, int64(i))); was == '\n' {
				line++
			}
		}
	}
	expect(t, s.Verify(s.options()), "")
}

func TestResavedFilesNameTheCause(t *testing.T) {
	for cause, change := range map[string]func(string) string{
		"CRLF":            func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"byte order mark": func(s string) string { return "\ufeff" + s },
		"blank":           func(s string) string { return s + "\n" },
		"white space":     func(s string) string { return " " + s },
		"re-encoded":      func(s string) string { return strings.ReplaceAll(s, `":`, `": `) },
		"UTF-16":          func(s string) string { return "\xff\xfe" + strings.Join(strings.Split(s, ""), "\x00") + "\x00" },
	} {
		s := newScene(t)
		s.Edit(s.Current(), func(b []byte) []byte { return []byte(change(string(b))) })
		if r := s.Verify(s.options()); len(r.Problems) != 1 || !strings.Contains(r.Summary(), cause) {
			t.Errorf("%s: %v", cause, r.Problems)
		}
	}
}

// fill appends records in bulk, of the size and mix of real ones.
func fill(l *managetest.Log, n int) {
	for ; n > 0; n -= 1000 {
		l.Must(l.Writer.Update(func(tx *store.Tx) error {
			for i := range min(n, 1000) {
				e := &record.Envelope{Event: record.ToolCall, Tool: "exec", Sender: "1001", Session: "agent:main:telegram:direct:1001",
					Agent: "main", Channel: "telegram", Run: record.NewID(), Call: fmt.Sprint("call_", i), Parent: tx.Seq()}
				content, err := l.Writer.Encode(&record.Content{Params: map[string]any{"command": "git status --short", "timeout": 30}, Output: "nothing to commit\n"})
				if err = errors.Join(err, tx.Append(e, content)); err != nil {
					return err
				}
			}
			return nil
		}))
	}
}

func TestLongLog(t *testing.T) {
	s := newScene(t)
	fill(s.Log, 1500)
	if r := s.Verify(s.options()); !r.OK || r.Records != 1509 || r.Signatures > 20 {
		t.Errorf("%s, with %d signatures", r.Summary(), r.Signatures)
	}
	rotated := s.copy(t)
	for range 3 {
		rotated.Must(rotated.Rotate())
		fill(rotated.Log, 500)
	}
	o := s.options()
	o.AllSignatures = true
	if r := rotated.Verify(o); !r.OK || r.Signatures != r.Records || len(r.Keys) != 4 {
		t.Errorf("%s, with %d signatures and %d keys", r.Summary(), r.Signatures, len(r.Keys))
	}
	// The first record that was touched is found, though nearly all signatures are skipped.
	s.replace(today, 777, `"exec"`, `"read"`)
	s.mend(nil)
	expect(t, s.Verify(s.options()), "signature "+today+":777")
}

func TestAllSignaturesFindsOneThatWasBuiltOn(t *testing.T) {
	s := newScene(t)
	s.forge(s.key.Fingerprint, stranger(), call, "")
	s.sign(call, "")
	o := s.options()
	expect(t, s.Verify(o), "")
	o.AllSignatures = true
	expect(t, s.Verify(o), "signature "+today+":4")
}

// A writer that cannot check the last record builds on it, so the record before a change of key is always checked.
func TestSignatureDoesNotCoverAcrossALostKey(t *testing.T) {
	s := newScene(t)
	s.replace(today, 2, `"exec"`, `"read"`)
	s.mend(nil)
	s.Must(os.RemoveAll(s.Keys()))
	s.Exec("j")
	old := s.trusted
	s.nameAll()
	s.trusted = append(s.trusted, old...)
	expect(t, s.Verify(s.options()), "signature "+today+":2")
}

func TestOwnKeysFolder(t *testing.T) {
	plant := func(s *scene) {
		s.Must(os.WriteFile(s.Writer.Keys.PublicPath(stranger().Fingerprint), keys.Public{Key: stranger().Public()}.Encode(), 0o600))
	}
	for name, c := range map[string]struct {
		change func(*scene)
		ok     bool
		says   string
	}{
		"rotated":               {func(s *scene) { s.Must(s.Rotate()); s.Exec("j") }, true, ""},
		"lost":                  {(*scene).loseKey, false, "was lost"},
		"lost earlier":          {func(s *scene) { s.loseKey(); more(s, 4) }, false, "was lost"},
		"planted":               {func(s *scene) { plant(s); s.forge(stranger().Fingerprint, stranger(), call, "") }, false, "no hand-over"},
		"signed again":          {func(s *scene) { plant(s); s.mend(stranger()) }, false, "so it was replaced"},
		"signed again and used": {func(s *scene) { plant(s); s.mend(stranger()); s.Exec("j") }, false, "was lost"},
		"signed again with both halves planted": {func(s *scene) {
			plant(s)
			s.Must(os.WriteFile(s.Writer.Keys.PrivatePath(stranger().Fingerprint), nil, 0o600))
			s.mend(stranger())
		}, false, "so it was replaced"},
		"signed again and handed to the real key": {func(s *scene) {
			plant(s)
			s.mend(stranger())
			s.forge(stranger().Fingerprint, stranger(), rotation, "", "new_key", s.key.Fingerprint, "public_key", hex.EncodeToString(s.key.Public()))
			more(s, 3)
		}, false, "so it was replaced"},
		"spare":              {func(s *scene) { s.Check(s.Writer.Keys.Generate("", "")) }, true, ""},
		"rotated and pruned": {func(s *scene) { s.Must(s.Rotate()); more(s, 4); s.Check(s.Prune(2)) }, true, ""},
	} {
		s := newScene(t)
		c.change(s)
		for _, bounds := range []store.Source{{}, {Since: s.Clock}, {Until: time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)}} {
			r := s.Verify(verify.Options{Source: bounds})
			if said := fmt.Sprint(r.Problems, r.Notes); r.OK != c.ok || !strings.Contains(said, c.says) || c.says == "" && said != "[] []" {
				t.Errorf("%s, %v to %v: ok is %v, with %s", name, bounds.Since, bounds.Until, r.OK, said)
			}
		}
	}
}

// more adds days of one record each.
func more(s *scene, days int) {
	for range days {
		s.NextDay()
		s.Exec("more")
	}
}

func TestRange(t *testing.T) {
	base := newScene(t)
	base.Must(base.Rotate()) // record 10
	more(base, 5)            // 11 on 4 March, to 15 on the 8th
	march := func(day int) time.Time { return time.Date(2026, 3, day, 0, 0, 0, 0, time.UTC) }
	for name, c := range map[string]struct {
		since, until time.Time
		change       func(*scene)
		want         string
	}{
		"since":               {since: march(7), want: "range 13-15"},
		"since the start":     {since: march(1), want: "whole 1-15"},
		"since after the end": {since: march(20), want: "range 14-15"},
		"between":             {since: march(5), until: march(6), want: "range 11-15"},
		"earlier damage":      {since: march(7), change: func(s *scene) { s.remove(day2) }, want: "range 13-15"},
		"late record edited": {since: march(5), until: march(6), want: "content audit.jsonl:2", change: func(s *scene) {
			s.Add(record.Envelope{Event: record.UserMessage, TS: "2026-03-05T23:00:00.000Z"}, record.Content{Text: "late"})
			s.replace(today, 2, "late", "lame")
		}},
		"first day deleted":     {since: march(6), change: func(s *scene) { s.remove("audit-2026-03-06.jsonl") }, want: "sequence audit-2026-03-07.jsonl:1"},
		"last day deleted":      {since: march(5), until: march(7), change: func(s *scene) { s.remove("audit-2026-03-06.jsonl") }, want: "sequence audit-2026-03-07.jsonl:1"},
		"erased later":          {since: march(5), until: march(6), change: func(s *scene) { s.Check(s.Erase(".seq == 12")) }, want: "range 11-16"},
		"stripped":              {since: march(5), until: march(6), change: func(s *scene) { s.line("audit-2026-03-05.jsonl", 1, s.strip) }, want: "content audit-2026-03-05.jsonl:1"},
		"without the hand-over": {since: march(7), change: func(s *scene) { s.remove(verify.HandoverName) }, want: "whole 1-15"},
		"with an earlier head":  {since: march(7), change: func(s *scene) { s.keepHead(day1, 2) }, want: "whole 1-15"},
		"planted day":           {since: march(7), change: func(s *scene) { s.Put("audit-2026-03-07.1.jsonl", unsignedAt+"\n") }, want: "unsigned audit-2026-03-07.1.jsonl:1"},
		"planted adopted file": {since: march(7), want: "pin audit-legacy-x.jsonl", change: func(s *scene) {
			s.Put("audit-legacy-x.jsonl", `{"ts":"2026-03-07T01:00:00Z"}`+"\n")
		}},
		"clock set back": {since: march(7), want: "range 11-17", change: func(s *scene) {
			s.Clock = march(4)
			s.Exec("j")
			more(s, 1)
		}},
	} {
		s := base.copy(t)
		if c.change != nil {
			c.change(s)
		}
		o := s.options()
		o.Source.Since, o.Source.Until = c.since, c.until
		r := s.Verify(o)
		got := outcome(r)
		if r.OK {
			got = fmt.Sprintf("%s %d-%d", r.Scope, r.FirstSeq, r.LastSeq)
		}
		if got != c.want || r.OK && strings.Contains(r.Summary(), "only that range") != (r.Scope == verify.Range) {
			t.Errorf("%s: got %s, want %s: %s", name, got, c.want, r.Summary())
		}
	}
}

func TestFilesAndStdin(t *testing.T) {
	s := newScene(t)
	o := s.options()
	o.Source.Paths = []string{s.Path(today), s.Path(day2), s.Path(older), s.Path(day1)}
	expect(t, s.Verify(o), "")

	receipt := s.read(day2)[1]
	for text, want := range map[string]string{
		receipt:          "",
		receipt + "\n":   "",
		s.strip(receipt): "",
		strings.Replace(receipt, `"exec"`, `"read"`, 1): "signature",
		strings.Replace(receipt, `:"e"`, `:"x"`, 1):     "content",
		receipt[:len(receipt)-1]:                        "empty",
		"":                                              "empty",
	} {
		o.Source, o.Partial = store.Source{Paths: []string{store.Stdin}, Stdin: strings.NewReader(text)}, true
		expect(t, s.Verify(o), want)
	}
	o.Source, o.Partial = store.Source{Paths: []string{store.Stdin}, Stdin: strings.NewReader(receipt)}, false
	expect(t, s.Verify(o), "start")
	o.Source = store.Source{Paths: []string{t.TempDir()}}
	expect(t, s.Verify(o), "empty")
}

func TestSaysWhatWasNotChecked(t *testing.T) {
	s := newScene(t)
	s.Check(s.Erase(".seq == 5"))
	s.Put("audit.2026-03-02.jsonl", unsignedAt+"\n")
	if r := s.Verify(s.options()); !r.OK || !strings.Contains(fmt.Sprint(r.Notes), "audit.2026-03-02.jsonl is not one of") {
		t.Error(r.Problems, r.Notes)
	}
	// The erase and the pin are not believed either, but that is no damage of its own.
	if r := s.Verify(verify.Options{Keys: []keys.Public{{Key: stranger().Public()}}}); len(r.Problems) != 1 {
		t.Error(r.Problems)
	}
	if r := s.Verify(verify.Options{Source: store.Source{Paths: []string{s.State}}}); r.OK || !strings.Contains(fmt.Sprint(r.Notes), s.Logs()) {
		t.Error(r.Problems, r.Notes)
	}
}

func TestGarbageIsOneProblem(t *testing.T) {
	s := newScene(t)
	s.replace(day2, 2, "{", strings.Repeat("\n", 600_000)+"x\n{")
	s.replace(day2, 600_004, `"exec"`, `"read"`)
	r := s.Verify(s.options())
	if len(r.Problems) != 2 || r.Problems[0].Line != 2 || r.Problems[0].More != 600_000 || r.Problems[1].Line != 600_004 {
		t.Error(r.Problems)
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := verify.Run(ctx, verify.Options{State: newScene(t).Home}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestSeqSet(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	var set verify.SeqSet
	want := map[int64]bool{}
	for range 3000 {
		seq := 1 + random.Int64N(5000)
		set.Add(seq)
		want[seq] = true
	}
	listed := map[int64]bool{}
	for list, count := range set.Lists() {
		before := len(listed)
		for item := range strings.SplitSeq(list, ",") {
			var first, last int64
			_, _ = fmt.Sscanf(item, "%d-%d", &first, &last) // a single value leaves last at 0
			for seq := first; seq <= max(first, last); seq++ {
				listed[seq] = true
			}
		}
		if len(list) > record.MaxString || int64(len(listed)-before) != count {
			t.Errorf("%d in %q", count, list)
		}
	}
	for seq := range int64(5100) {
		if set.Has(seq) != want[seq] || listed[seq] != want[seq] || set.Len() != int64(len(want)) {
			t.Fatalf("%d: has %v, listed %v, want %v", seq, set.Has(seq), listed[seq], want[seq])
		}
	}
}

// FuzzVerify gives the verifier any bytes. Only an honest record, or a torn line after it, may pass.
func FuzzVerify(f *testing.F) {
	s := newScene(f)
	honest := append(s.read(day2), s.read(today)...)
	f.Add(strings.Join(honest, "\n"))
	f.Add(honest[0] + "\n" + honest[1][:200])
	for _, line := range honest {
		honest = append(honest, s.strip(line))
	}
	f.Fuzz(func(t *testing.T, text string) {
		source := store.Source{Paths: []string{store.Stdin}, Stdin: strings.NewReader(text)}
		r, err := verify.Run(t.Context(), verify.Options{Keys: s.trusted, Partial: true, Source: source})
		if err != nil || !r.OK || strings.HasPrefix(text, "\x1f\x8b") {
			return
		}
		for _, line := range strings.Split(text, "\n")[:r.Records] {
			if !slices.Contains(honest, line) {
				t.Errorf("passed: %s", line)
			}
		}
	})
}

func BenchmarkVerify(b *testing.B) {
	const records = 100_000
	l := managetest.New(b)
	fill(l, records)
	for b.Loop() {
		if r := l.Verify(verify.Options{}); !r.OK {
			b.Fatal(r.Summary())
		}
	}
	b.ReportMetric(float64(b.N*records)/b.Elapsed().Seconds(), "records/s")
}
