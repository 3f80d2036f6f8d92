package chat

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/judge"
	"audit-logger/internal/judge/review"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/manage/managetest"
)

// aging is a log with ten days between its files, in which people come and go.
type aging struct {
	*managetest.Log
	t      *testing.T
	random *rand.Rand
	chat   *Log
}

func newAging(t *testing.T, seed uint64) *aging {
	a := &aging{Log: managetest.New(t), t: t, random: rand.New(rand.NewPCG(seed, 0))}
	a.chat = &Log{Paths: a.Paths, Writer: a.Writer, Model: hosttest.Model(a.Paths), Now: func() time.Time { return a.Clock }}
	// Only this first day has an acknowledgement, and tells who is no owner.
	a.Add(record.Envelope{Event: record.UserMessage, Sender: "0", Owner: record.Some(false)}, record.Content{})
	ack := review.Request{Seqs: []int64{a.Exec(download)}, By: "me", Always: true}
	a.Check(review.Acknowledge(t.Context(), review.Options{Model: a.chat.Model, Source: a.Source()}, a.Writer, ack))
	return a
}

func (a *aging) nextFile() {
	a.Clock = a.Clock.AddDate(0, 0, 10)
	a.Exec(download)
	for range 4 {
		e := record.Envelope{Event: record.UserMessage, Sender: fmt.Sprint(a.random.IntN(8))}
		e.Channel = []string{"", "a", "b"}[a.random.IntN(3)]
		if a.random.IntN(3) == 0 {
			e.Owner = record.Some(a.random.IntN(2) == 0)
			a.Add(e, record.Content{Text: "hello"})
		}
		e.Event, e.Tool, e.Owner = record.ToolCall, "exec", record.Opt[bool]{}
		a.Add(e, record.Content{Params: map[string]any{"command": "ls"}})
	}
}

// compare holds a review with the recap to one without, and returns the recap.
func (a *aging) compare(when string) review.Recap {
	a.t.Helper()
	o := review.Options{Model: a.chat.Model, Source: a.Source(), State: a.Paths, Now: a.Clock}
	o.Source.Since = a.Clock.Add(-day)
	report := func() string {
		result, err := review.Run(a.t.Context(), o)
		a.Must(err)
		return string(must(record.Marshal(result)))
	}
	want := report()
	o.Recap = must(a.chat.recap(a.t.Context(), o.Source.Since))
	if diff := cmp.Diff(want, report()); diff != "" {
		a.t.Fatalf("%s: %s", when, diff)
	}
	return o.Recap
}

func TestARecapChangesNoReview(t *testing.T) {
	for seed := range uint64(3) {
		a := newAging(t, seed)
		var recap review.Recap
		for file := range 9 {
			a.nextFile()
			recap = a.compare(fmt.Sprintf("seed %d, file %d", seed, file))
		}
		if recap.Upto == 0 || recap.Records != recap.Upto || int64(len(recap.Heads)) >= recap.Records {
			t.Errorf("seed %d: %d heads stand for %d records up to %d", seed, len(recap.Heads), recap.Records, recap.Upto)
		}
	}
}

func TestARecapLeavesTheMonthThatIsJudged(t *testing.T) {
	a := newAging(t, 1)
	for range 36 {
		a.NextDay()
		a.Exec("ls")
	}
	last := a.Records()[a.compare("after 36 days").Upto-1]
	if age := a.Clock.Sub(last.Time()); age <= day+judge.FullLead {
		t.Errorf("it stands for a record that is only %s old", age)
	}
}

func TestARecapOutlivesNoChange(t *testing.T) {
	second := func(a *aging) string { return must(store.List(a.Logs()))[1].Path }
	for name, change := range map[string]func(*aging){
		"a deleted day": func(a *aging) { a.Must(os.Remove(second(a))) },
		"a damaged day": func(a *aging) { a.Edit(second(a), func(b []byte) []byte { return b[9:] }) },
		"a prune": func(a *aging) {
			a.Check(a.Prune(55))
			if _, err := os.Stat(a.Recap()); err == nil {
				a.t.Error("pruned envelopes are still in the recap")
			}
		},
		"a forged acknowledgement": func(a *aging) {
			a.Edit(a.Recap(), func(b []byte) []byte {
				return bytes.Replace(b, []byte(`\"by\":\"me\"`), []byte(`\"by\":\"it\"`), 1)
			})
		},
		"a claim to stand for today too": func(a *aging) {
			a.Edit(a.Recap(), func(b []byte) []byte { return bytes.Replace(b, []byte(`"upto":`), []byte(`"upto":99`), 1) })
		},
		"a broken recap": func(a *aging) { a.Edit(a.Recap(), func(b []byte) []byte { return b[:20] }) },
	} {
		t.Run(name, func(t *testing.T) {
			a := newAging(t, 1)
			for range 7 {
				a.nextFile()
			}
			a.compare("before")
			if kept := string(must(os.ReadFile(a.Recap()))); strings.Contains(kept, "curl") {
				t.Errorf("the recap has content: %s", kept)
			}
			change(a)
			a.compare("after")
		})
	}
}
