package ui

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/view/stats"
)

func ask(l *logtest.Log, method, target string) *httptest.ResponseRecorder {
	s := &Server{Model: hosttest.Model(l.Paths), Paths: l.Paths, Source: l.Source(), Verify: verify.Options{State: l.Home}, Token: "right"}
	w := httptest.NewRecorder()
	s.Handler().ServeHTTP(w, httptest.NewRequest(method, target, nil))
	return w
}

func data[T any](l *logtest.Log, path string) T {
	var reply struct{ Data T }
	l.Must(json.Unmarshal(ask(l, "GET", "http://localhost/api/"+path+"&token=right").Body.Bytes(), &reply))
	return reply.Data
}

func TestGuards(t *testing.T) {
	l := logtest.New(t)
	l.Exec("echo private")
	for request, want := range map[string]int{
		"GET http://127.0.0.1:7433/api/timeline?token=right":          200,
		"GET http://localhost/":                                       200,
		"GET http://localhost/api/timeline":                           401,
		"GET http://localhost/api/chain?token=wrong":                  401,
		"GET http://localhost.example/api/timeline?token=right":       403,
		"GET http://127.0.0.1.example:7433/":                          403,
		"POST http://localhost/api/timeline?token=right":              405,
		"GET http://localhost/server.go":                              404,
		"GET http://localhost/api/timeline?token=right&jq=select(":    400,
		"GET http://localhost/api/timeline?token=right&since=someday": 400,
		"GET http://localhost/api/record?token=right&seq=9":           400,
	} {
		method, target, _ := strings.Cut(request, " ")
		w := ask(l, method, target)
		if w.Code != want || want != 200 && strings.Contains(w.Body.String(), "private") {
			t.Errorf("%s gave %d, want %d: %s", request, w.Code, want, w.Body)
		}
	}
}

func TestTimeline(t *testing.T) {
	t.Setenv("SOME_SECRET", "x")
	l := logtest.New(t)
	l.Exec(`echo "Alpha" beta`)
	l.Add(record.Envelope{Event: record.ToolResult, Tool: "exec", Call: "other", Result: record.Error, Sender: "7"}, record.Content{Error: "alpha"})
	l.NextDay()
	l.Add(record.Envelope{Event: record.UserMessage, Session: "s", Sender: "77"}, record.Content{Text: "hello"})
	for query, want := range map[string]string{
		"":                                     "[3 2 1]",
		"q=ALPHA":                              "[2 1]",
		"q=" + url.QueryEscape(`beta "alpha"`): "[1]",
		"q=0000000000":                         "[]",
		"jq=" + url.QueryEscape(`.tool | startswith("ex")`): "[2 1]",
		"jq=" + url.QueryEscape(`$ENV.SOME_SECRET`):         "[]",
		"show=problems":                  "[2]",
		"sender=7":                       "[2]",
		"session=s":                      "[3]",
		"after=1":                        "[3 2]",
		"until=2026-03-01T12:00:01.500Z": "[1]",
	} {
		seqs := []int64{}
		for _, row := range data[page](l, "timeline?"+query).Rows {
			seqs = append(seqs, row.Seq)
		}
		if got := fmt.Sprint(seqs); got != want {
			t.Errorf("%s gave %s, want %s", query, got, want)
		}
	}
}

func TestChainStatusFollowsTheFiles(t *testing.T) {
	l := logtest.New(t)
	l.Exec("echo one")
	if report := data[verify.Report](l, "chain?"); !report.OK || report.Records != 1 {
		t.Errorf("an honest log gave %+v", report)
	}
	l.Edit(l.Current(), func(b []byte) []byte { return bytes.Replace(b, []byte("one"), []byte("two"), 1) })
	if report := data[verify.Report](l, "chain?"); report.OK || len(report.Problems) == 0 {
		t.Errorf("an edited log gave %+v", report)
	}
}

func TestEveryPageTakesTheFilter(t *testing.T) {
	l := logtest.New(t)
	removal := record.Content{Params: map[string]any{"command": "rm /x"}}
	call := l.Add(record.Envelope{Event: record.ToolCall, Tool: "bash", Session: "g:1", Sender: "1", AlsoFrom: "2"}, removal)
	l.Add(record.Envelope{Event: record.ToolCall, Tool: "read", Session: "d:3", Sender: "3"}, record.Content{})
	l.Add(record.Envelope{Event: record.ToolResult, Tool: "bash", Parent: call, Result: record.Success}, record.Content{Output: "gone"})
	l.Add(record.Envelope{Event: record.LLMEnd, Result: record.Error}, record.Content{Error: "overloaded"})
	for _, filter := range []string{"sender=2", "session=g", "tool=exec", "target=/x", "grep=GONE"} {
		rows := data[page](l, "timeline?"+filter).Rows
		if len(rows) != 1 || rows[0].Seq != call || rows[0].Tool != "exec" || rows[0].Outcome != "ok" {
			t.Errorf("the timeline with %s: %+v", filter, rows)
		}
		if total := data[stats.Report](l, "overview?"+filter).Total; total.Calls != 1 {
			t.Errorf("the overview with %s: %+v", filter, total)
		}
		if calls := data[struct{ Calls int }](l, "findings?"+filter).Calls; calls != 1 {
			t.Errorf("the findings with %s are of %d calls", filter, calls)
		}
		if list := data[struct{ Sessions []session }](l, "sessions?"+filter).Sessions; len(list) != 1 || list[0].Key != "g:1" {
			t.Errorf("the conversations with %s: %+v", filter, list)
		}
	}
	if rows := data[page](l, "timeline?show=problems").Rows; len(rows) != 1 || rows[0].Outcome != "failed" {
		t.Errorf("a failed model request gave %+v", rows)
	}
	if rows := data[page](l, "timeline?show=tools&after=2").Rows; len(rows) != 1 || rows[0].Seq != call {
		t.Errorf("a live page did not get the action again with its result: %+v", rows)
	}
}
