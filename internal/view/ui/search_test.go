package ui

import (
	"io"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/capture/recorder"
	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/host/openclaw"
	"audit-logger/internal/jq"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// searchedLogs returns what a real gateway sent, with some awkward spellings after it, and the sample log.
func searchedLogs(t *testing.T) (*logtest.Log, []store.Source) {
	l := logtest.New(t)
	events, err := os.Open("../../../testdata/events/openclaw-2026.9.6.jsonl")
	l.Must(err)
	defer events.Close()
	l.Must(recorder.New(openclaw.Host{}, l.Writer, hosttest.Model(l.Paths), "test").Stream(events, io.Discard))
	for _, text := range []string{"\u212aelvin", "İzmir", "ПРИВЕТ мир", "会议", "tab\tbed", `{"text":"\u0068idden"}`} {
		l.Add(record.Envelope{Event: record.UserMessage}, record.Content{Text: text})
		l.Add(record.Envelope{Event: record.ToolResult, Tool: "bash", Result: record.Error}, record.Content{Output: text})
	}
	for _, answer := range []string{"allow-once", "deny"} {
		e := record.Envelope{Event: record.ToolCall, Tool: "exec", Call: answer, Decision: record.Ask}
		seq := l.Add(e, record.Content{})
		l.Add(record.Envelope{Event: record.Approval, Parent: seq, Action: answer}, record.Content{})
		l.Add(record.Envelope{Event: record.ToolResult, Parent: seq, Result: record.Error}, record.Content{})
	}
	for _, output := range []string{"gotten", "zebra", "gotten zebra"} {
		seq := l.Add(record.Envelope{Event: record.ToolCall, Tool: "read"}, record.Content{Params: []any{"asked"}})
		l.Add(record.Envelope{Event: record.ToolResult, Tool: "read", Parent: seq}, record.Content{Output: output})
	}
	return l, []store.Source{l.Source(), {Paths: []string{"../../../testdata/sample-log/logs"}}}
}

func searchFor(t *testing.T, l *logtest.Log, name, value string) *search {
	r := &request{Values: url.Values{name: {value}}}
	s, err := newSearch(t.Context(), r)
	l.Must(err)
	return s
}

func TestEveryWordOfARowFindsIt(t *testing.T) {
	l, sources := searchedLogs(t)
	for _, source := range sources {
		rows, query := 0, action.Query{Records: everyRecord}
		l.Must(hosttest.Model(l.Paths).Read(t.Context(), source, query, func(e action.Entry) error {
			rows++
			d := describe.Entry(e)
			words := strings.Fields(strings.Join([]string{d.Who, d.Title, d.Detail, d.Error, d.Outcome, d.Call}, " "))
			for _, word := range append(words, `"`+d.Outcome+`"`) {
				if s := searchFor(t, l, "q", word); !s.matches(e) {
					t.Errorf("%q does not find record %d", word, d.Seq)
				}
			}
			return nil
		}))
		if rows == 0 {
			t.Error("no row was read")
		}
	}
}

func TestShortcutsChangeNoSearch(t *testing.T) {
	l, sources := searchedLogs(t)
	found := func(source store.Source, s *search, sift action.Sift) (seqs []int64) {
		query := action.Query{Records: everyRecord, Sift: sift, Accept: s.matches}
		l.Must(hosttest.Model(l.Paths).Read(t.Context(), source, query, func(e action.Entry) error {
			seqs = append(seqs, e.Record.Seq)
			return nil
		}))
		return seqs
	}
	for name, values := range map[string][]string{
		"q": {
			"exec failed", "approved", "denied", `"exit 3"`, "KELVIN", "asked gotten", "gotten zebra",
			"привет", "hidden", `"tab bed"`, "reply", "0 ms",
		},
		"jq": {
			`.seq == 9`, `.result == "error"`, `.tool | startswith("e")`, `.output // "" | contains("ell")`,
			`.event == "approval"`, `.params.path`, `false, .exit_code > 0`, `[..] | length > 25`,
		},
	} {
		for _, value := range values {
			rows := 0
			for _, source := range sources {
				quick, plain := searchFor(t, l, name, value), searchFor(t, l, name, value)
				plain.clues = nil
				if name == "jq" {
					filter, err := jq.Compile(value)
					l.Must(err)
					plain.test = func(line []byte) (bool, error) { return filter.Match(t.Context(), line) }
				}
				want := found(source, plain, nil)
				if diff := cmp.Diff(want, found(source, quick, quick.sift())); diff != "" || quick.missed() != plain.missed() {
					t.Errorf("%s: missed %+v, not %+v: %s", value, quick.missed(), plain.missed(), diff)
				}
				rows += len(want)
			}
			if rows == 0 {
				t.Errorf("%s finds nothing", value)
			}
		}
	}
}
