package ui

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"

	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/judge/review"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/verify"
)

func serverOf(l *logtest.Log) *Server {
	trust := verify.Options{State: l.Home}
	return &Server{Model: hosttest.Model(l.Paths), Paths: l.Paths, Source: l.Source(), Verify: trust, Token: "right"}
}

func ask(s *Server, method, target string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	s.Handler().ServeHTTP(w, httptest.NewRequest(method, target, nil))
	return w
}

func get(s *Server, path string) string {
	return ask(s, "GET", "http://localhost/api/"+path+"&token=right").Body.String()
}

func data[T any](l *logtest.Log, path string) T {
	var reply struct{ Data T }
	l.Must(json.Unmarshal([]byte(get(serverOf(l), path)), &reply))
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
		"GET http://localhost/api/timeline?token=right&jq=.tool%3D1":  400,
		"POST http://localhost/api/ack?token=right&seq=1&note=x":      401,
		"GET http://localhost/api/record?token=right&seq=9":           400,
	} {
		method, target, _ := strings.Cut(request, " ")
		w := ask(serverOf(l), method, target)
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
		"show=problems":                       "[2]",
		"sender=7":                            "[2]",
		"session=s":                           "[3]",
		"before=3":                            "[2 1]",
		"q=text":                              "[]",
		"q=message":                           "[3]",
		"q=" + url.QueryEscape(`"beta echo"`): "[]",
		"jq=" + url.QueryEscape(`.tool != "a=b" and .seq >= 3`): "[3]",
		"until=2026-03-01T12:00:01.500Z":                        "[1]",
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
		if total := data[summary](l, "overview?"+filter).Total; total.Calls != 1 {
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
}

func TestAcknowledgingRefusesOtherOrigins(t *testing.T) {
	s, written := serverOf(logtest.New(t)), 0
	s.Acknowledge = func(context.Context, review.Request) error {
		written++
		return nil
	}
	for origin, want := range map[string]int{
		"http://localhost:7433": 200, "http://localhost:8000": 403, "https://other.example": 403, "null": 403,
	} {
		r := httptest.NewRequest(http.MethodPost, "http://localhost:7433/api/ack?seq=1&note=seen", nil)
		w := httptest.NewRecorder()
		r.Header.Set("Origin", origin)
		r.Header.Set("Authorization", "Bearer right")
		s.Handler().ServeHTTP(w, r)
		if w.Code != want {
			t.Errorf("%s gave %d, want %d", origin, w.Code, want)
		}
	}
	if written != 1 {
		t.Errorf("%d acknowledgements were written", written)
	}
}

func TestPagesSkipAndRepeatNothing(t *testing.T) {
	l := logtest.New(t)
	l.Must(os.MkdirAll(l.Logs(), 0o700))
	var older strings.Builder
	for i := range 230 {
		const line = `{"ts":"2026-01-01T00:00:00Z","event":"tool_call","tool":"exec","params":{"command":"old %d"}}`
		fmt.Fprintf(&older, line+"\n", i)
	}
	l.Must(os.WriteFile(l.Current(), []byte(older.String()), 0o600))
	for i := range 130 {
		l.Exec(fmt.Sprint("new ", i))
	}
	seen, rows := map[string]bool{}, 0
	for next := new(cursor); next != nil && rows < 1000; {
		p := data[page](l, fmt.Sprintf("timeline?show=tools&before=%d&skip=%d", next.Before, next.Skip))
		for _, each := range p.Rows {
			seen[each.Detail] = true
		}
		next, rows = p.Next, rows+len(p.Rows)
	}
	if len(seen) != 360 || rows != 360 {
		t.Errorf("the pages held %d rows, %d of them different", rows, len(seen))
	}
}
