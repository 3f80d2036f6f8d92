package jq

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"audit-logger/internal/log/record"
)

func mustCompile(t testing.TB, filter string, options ...Option) *Filter {
	t.Helper()
	f, err := Compile(filter, options...)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestMatch(t *testing.T) {
	line := []byte(`{"tool":"exec","n":0,"params":{"command":"ls"}}`)
	value := map[string]any{"tool": "exec", "n": int64(0), "params": map[string]string{"command": "ls"}}
	for filter, want := range map[string]string{
		`.tool == "exec"`: "true", `select(.tool == "exec")`: "true", `.tool == "read"`: "false", `select(.tool == "read")`: "false",
		`.n`: "true", `.n + 1 == 1`: "true", `.missing`: "false", `false, null, 1`: "true", `.params.command == $c`: "true", ``: "true",
		`true, error`: "true", `.missing | startswith("a")`: "error", `halt`: "false", `env.PATH, $ENV.PATH`: "false",
	} {
		f := mustCompile(t, filter, WithVariable("c", "old"), WithVariable("c", "ls"))
		var all sync.WaitGroup
		for _, match := range []func() (bool, error){
			func() (bool, error) { return f.Match(t.Context(), line) },
			func() (bool, error) { return f.MatchValue(t.Context(), value) },
		} {
			all.Go(func() {
				matched, err := match()
				got := fmt.Sprint(matched)
				if err != nil && !matched {
					got = "error"
				}
				if got != want {
					t.Errorf("%s: %s (%v), want %s", filter, got, err, want)
				}
			})
		}
		all.Wait()
	}
	if _, err := mustCompile(t, "true").Match(t.Context(), line[:20]); !errors.Is(err, record.ErrObject) {
		t.Errorf("a torn line gave %v", err)
	}
}

func TestAContextStopsARunawayFilter(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	f := mustCompile(t, "try last(repeat(1)) catch true")
	if _, err := f.MatchValue(ctx, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("MatchValue gave %v", err)
	}
}

func TestCompileErrors(t *testing.T) {
	for filter, want := range map[string]string{
		`select(.a = = 1)`:     "at column 13: unexpected token \"=\"\n    select(.a = = 1)\n                ^",
		".a |\r\n \"é\" | $no": "at line 2, column 8: variable not defined: $no\n     \"é\" | $no\n           ^",
		`.foo | foo`:           "at column 8: function not defined: foo/0",
		`input`:                "not allowed",
		`inputs`:               "not allowed",
		`debug`:                "not defined",
		`include "x"; .`:       "cannot load module",
	} {
		if _, err := Compile(filter); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", filter, err, want)
		}
	}
}

// The differential test shows that shortcuts are right. This shows that they are taken.
func TestCommonFiltersTakeTheFastPaths(t *testing.T) {
	var describe func(*need) string
	describe = func(n *need) (s string) {
		if n.all() && n.name == "" {
			return "all"
		}
		for _, f := range n.fields {
			s += " " + f.name + strings.ReplaceAll(describe(f), " ", ".")
		}
		return s
	}
	for _, c := range []struct {
		filter       string
		mode         Mode
		needs, guard string
	}{
		{`.`, EachRecord, "", ""},
		{`select(.sender == "1")`, EachRecord, " sender", " sender"},
		{`select(.event == "x" and (.params.command | test("rm"))) | {ts}`, EachRecord, " event params.command ts", " event"},
		{`select(.tool | startswith("a") or startswith("b")) | "\(.ts)"`, EachRecord, " tool ts", " tool"},
		{`map(select(.event == "x")) | group_by(.tool) | map({tool: .[0].tool, n: length})`, Slurped, " event tool", " event"},
		{`reduce (inputs | select(.event == "x")) as $r ({}; .[$r.tool] += 1)`, NullInput, " event tool", " event"},
		{`keys`, EachRecord, "all", ""},
	} {
		f := mustCompile(t, c.filter, WithStream(io.Discard))
		needs, _ := f.analyse(f.query, c.mode)
		guard := ""
		if g := f.compileGuard(c.mode); g != nil && newFieldSearch(g.needs, nil) != nil {
			guard = describe(g.needs)
		}
		if describe(needs) != c.needs || guard != c.guard {
			t.Errorf("%s needs %q, and its guard %q", c.filter, describe(needs), guard)
		}
	}
}
