package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"mvdan.cc/sh/v3/shell"

	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
)

// recipeLog has an old day and a recent one. The mail tool is called through the wrapper.
func recipeLog(t *testing.T) *logtest.Log {
	l := logtest.New(t)
	use := func(tool, sender, result string, params map[string]any) {
		e := record.Envelope{Event: record.ToolCall, Tool: tool, Sender: sender}
		e.Parent = l.Add(e, record.Content{Params: params})
		e.Event, e.Result = record.ToolResult, result
		l.Add(e, record.Content{Params: params})
	}
	l.Add(record.Envelope{Event: record.UserMessage, Sender: "1001"}, record.Content{Text: "hello"})
	use("exec", "1001", record.Success, map[string]any{"command": "ls && pwd"})
	use(hosttest.WrapperTool, "1001", record.Error, map[string]any{"id": "email-server__send"})
	use("email-server__send", "1001", record.Error, map[string]any{"to": "a@example.com"})
	l.Clock = time.Now().Add(-time.Hour)
	use("exec", "2002", record.Blocked, map[string]any{"command": "date"})
	return l
}

func jsonValues(text string) (values []any) {
	for line := range strings.Lines(text) {
		var v any
		if json.Unmarshal([]byte(line), &v) != nil {
			v = line
		}
		values = append(values, v)
	}
	return values
}

func TestQueryRecipes(t *testing.T) {
	l := recipeLog(t)
	want := []string{
		"ls && pwd\ndate\n",
		`{"ts":"2026-03-01T12:00:06.000Z","sender":"1001","tool":"email-server__send","params":{"to":"a@example.com"}}` + "\n",
		`{"ts":"2026-03-01T12:00:02.000Z","tool":"exec"}` + "\n" + `{"ts":"2026-03-01T12:00:06.000Z","tool":"email-server__send"}` + "\n",
		`{"seq":7,"tool":"email-server__send","result":"error"}` + "\n" + `{"seq":9,"tool":"exec","result":"blocked"}` + "\n",
		string(l.Records()[7].Line) + "\n",
		`{"email-server__send":1,"exec":2}` + "\n",
	}
	page, err := os.ReadFile("../../docs/reference/query.md")
	l.Must(err)
	recipes := regexp.MustCompile("```sh\r?\naudit-logger query (.*?)\r?\n```").FindAllStringSubmatch(string(page), -1)
	if len(recipes) != len(want) {
		t.Fatalf("the page has %d recipes, and this test %d answers", len(recipes), len(want))
	}
	files, err := filepath.Glob(filepath.Join(l.Logs(), "audit*.jsonl"))
	l.Must(err)
	for i, recipe := range recipes {
		args, err := shell.Fields(recipe[1], func(string) string { return "" })
		l.Must(err)
		if out, errs, code := runIn(t, l.State, "", append([]string{"query"}, args...)...); out != want[i] || errs != "" || code != 0 {
			t.Errorf("%s\nexit %d, stderr %q, stdout\n%swant\n%s", recipe[1], code, errs, out, want[i])
		}
		t.Run(fmt.Sprint("jq ", i), func(t *testing.T) {
			if _, err := exec.LookPath("jq"); err != nil && os.Getenv("CI") == "" {
				t.Skip("jq is not installed")
			}
			out, err := exec.Command("jq", append(args, files...)...).CombinedOutput()
			if diff := cmp.Diff(jsonValues(want[i]), jsonValues(string(out))); err != nil || diff != "" {
				t.Errorf("jq %s: %v\n%s", recipe[1], err, diff)
			}
		})
	}
}

func TestQueryOnASealedLog(t *testing.T) {
	l := recipeLog(t)
	for _, c := range []struct {
		filter, stderr string
		seqs           []int
	}{
		{`select(.tool | startswith("exec"))`, "failed on 1 of 9 records", []int{2, 3, 8, 9}},
		{`select(.tool | startswith("email"))`, "audit-2026-03-01.jsonl:1: startswith", []int{6, 7}},
		{`select(.sender == "1001")`, "", []int{1, 2, 3, 4, 5, 6, 7}},
		{`select(.ts > "2026-03-02")`, "", []int{8, 9}},
	} {
		want := ""
		for _, seq := range c.seqs {
			want += string(l.Records()[seq-1].Line) + "\n"
		}
		out, errs, code := runIn(t, l.State, "", "query", c.filter)
		if out != want || code != 0 || !strings.Contains(errs, c.stderr) || strings.Count(errs, "\n") != min(1, len(c.stderr)) {
			t.Errorf("%s: exit %d, stderr %q, stdout\n%s", c.filter, code, errs, out)
		}
	}
	if out, _, _ := runIn(t, l.State, "", "query", "-r", ".tool", "--since", "24h"); out != "exec\nexec\n" {
		t.Errorf("--since gave %q", out)
	}
}

func TestQueryFollowsAcrossRotation(t *testing.T) {
	for _, args := range [][]string{
		{".params.command // empty"}, {"-n", "inputs | .params.command // empty"}, {"--actions", ".params.command"},
	} {
		l := logtest.New(t)
		run := func(command string) {
			l.Add(record.Envelope{Event: record.ToolResult, Parent: l.Exec(command)}, record.Content{})
		}
		run("first")
		ctx, stop := context.WithTimeout(t.Context(), 30*time.Second)
		r, w := io.Pipe()
		exit := make(chan int, 1)
		go func() {
			app := &App{Stdout: w, Stderr: w, Getenv: func(string) string { return "" }}
			exit <- app.Run(ctx, append([]string{"--state-dir", l.State, "query", "-r", "--follow"}, args...))
			_ = w.Close()
		}()
		lines := bufio.NewScanner(r)
		expect := func(want string) {
			if lines.Scan(); lines.Text() != want {
				t.Fatalf("%v printed %q, want %q", args, lines.Text(), want)
			}
		}
		expect("first")
		run("second")
		expect("second")
		l.NextDay()
		run("third")
		expect("third")
		stop()
		if expect(""); <-exit != 0 {
			t.Errorf("%v failed when it was stopped", args)
		}
	}
}

func TestQueryGivesOneResultACommand(t *testing.T) {
	l := logtest.New(t)
	call := func(tool, sender string, parent int64, params map[string]any) int64 {
		e := record.Envelope{Event: record.ToolCall, Tool: tool, Sender: sender, Parent: parent}
		return l.Add(e, record.Content{Params: params})
	}
	answer := func(seq int64, result string) {
		l.Add(record.Envelope{Event: record.ToolResult, Parent: seq, Result: result}, record.Content{})
	}
	answer(call("exec", "1001", 0, map[string]any{"command": "ls && pwd"}), record.Success)
	wrapper := call("tool_call", "1001", 0, map[string]any{"id": "email-server__send"})
	answer(call("email-server__send", "1001", wrapper, nil), record.Error)
	answer(wrapper, record.Error)
	answer(call("bash", "2002", 0, map[string]any{"command": "date"}), record.Blocked)
	for want, args := range map[string][]string{
		"ls && pwd\ndate\n":                {`select(.tool | startswith("exec")) | .params.command`},
		"exec\nemail-server__send\nexec\n": {".tool"},
		"blocked\n":                        {".result", "--sender", "2002"},
		"3\n":                              {"-s", "length"},
	} {
		out, errs, code := runIn(t, l.State, "", append([]string{"query", "--actions", "-r"}, args...)...)
		if out != want || errs != "" || code != 0 {
			t.Errorf("%v: exit %d, stderr %q, stdout\n%s", args, code, errs, out)
		}
	}
}

func TestQueryOptionsDoAsInJq(t *testing.T) {
	if _, err := exec.LookPath("jq"); err != nil && os.Getenv("CI") == "" {
		t.Skip("jq is not installed")
	}
	t.Chdir(t.TempDir())
	if err := os.WriteFile("log.jsonl", []byte(`{"b":[1,{}],"a":"x"}`+"\n"+`{"a":2}`+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{
		`--tab . log.jsonl`, `--indent 1 . log.jsonl`, `--indent 7 . log.jsonl`, `--tab --indent 3 . log.jsonl`,
		`--unbuffered -c .a log.jsonl`, `-nc --slurpfile all log.jsonl '$all | map(.a)'`,
		`-nc --rawfile text log.jsonl '$text, $ARGS.named'`, `-nc '$ARGS.positional' --args a 1`,
		`-nc --args '$ARGS.positional' a --jsonargs 1 '{"a":null}'`, `-c '[.a, $ARGS.positional]' log.jsonl --args x`,
		`-nc '$ARGS.positional' --args -- -a`, `--tab -c . log.jsonl`, `-c --tab . log.jsonl`,
	} {
		args, _ := shell.Fields(line, func(string) string { return "" })
		want, err := exec.Command("jq", args...).Output()
		got, _, code := runIn(t, ".", "", append([]string{"query"}, args...)...)
		if err != nil || code != 0 || got != string(want) {
			t.Errorf("%s: exit %d, and\n%sbut jq: %v, and\n%s", line, code, got, err, want)
		}
	}
}
