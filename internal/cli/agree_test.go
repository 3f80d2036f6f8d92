package cli

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"audit-logger/internal/config"
	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/log/store"
	"audit-logger/internal/view/ui"
)

// busyGateway makes up the events of runs that overlap, with every way in which a call can be reported.
func busyGateway(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var runs [][]string
	for n := range 40 {
		runs = append(runs, madeUpRun(random, n))
	}
	var events []string
	for len(runs) > 0 {
		i := random.IntN(min(len(runs), 4))
		events, runs[i] = append(events, runs[i][0]), runs[i][1:]
		runs = slices.DeleteFunc(runs, func(rest []string) bool { return len(rest) == 0 })
	}
	return strings.Join(events, "\n")
}

func madeUpRun(random *rand.Rand, n int) (events []string) {
	sender := 1001 + random.IntN(3)
	ctx := fmt.Sprintf(`'sessionKey':'agent:main:telegram:group:-%d','runId':'r%d','channel':'telegram'`, 500+n%5, n)
	hook := func(name, format string, args ...any) {
		line := fmt.Sprintf(`{'hook':'%s','event':{%s},'ctx':{%s}}`, name, fmt.Sprintf(format, args...), ctx)
		events = append(events, strings.ReplaceAll(line, "'", `"`))
	}
	const call, result = "before_tool_call", "after_tool_call"
	const called = `'toolName':'%s','toolCallId':'%s','params':{%s}`
	const answered = called + `,'result':{'content':'a widget','details':{'exitCode':%d}}`
	hook("before_agent_run", `'prompt':'hello','senderId':'%d'`, sender)
	for step := range random.IntN(8) {
		id, wrapped := fmt.Sprint("c", step), `'id':'mail__send','args':{'to':'bo@friend.example'}`
		switch command := `'command':'echo a > /srv/notes.md'`; random.IntN(9) {
		case 0:
			inner := "tool_search_code:" + id + ":mail__send:1"
			hook(call, called, "tool_call", id, wrapped)
			hook(call, called, "mail__send", inner, `'to':'bo@friend.example'`)
			hook(result, answered, "mail__send", inner, `'to':'bo@friend.example'`, 0)
			hook(result, answered, "tool_call", id, wrapped, 0)
		case 1:
			hook(call, called, "tool_call", id, wrapped)
			hook(result, answered, "tool_call", id, wrapped, 1)
		case 2:
			hook(call, called, "read", id, `'path':'/srv/notes.md'`)
		case 3:
			hook(result, answered, "no_such_tool", id, "", 1)
		case 4:
			hook("message_received", `'content':'/bash ls','senderId':'%d','messageId':'m%d-%d'`, sender, n, step)
		case 5:
			job := `'jobId':'j%d','action':'%s','status':'ok','job':{'payload':{'argv':['echo','hi']}}`
			hook("cron_changed", job, n, "started")
			hook("cron_changed", job, n, "finished")
		case 6:
			hook("before_message_write", `'message':{'role':'user','content':'me too','__openclaw':{'senderId':'1002'}}`)
		default:
			tool := []string{"exec", "bash"}[random.IntN(2)]
			hook(call, called, tool, id, command)
			hook(result, answered, tool, id, command, random.IntN(2))
		}
	}
	hook("llm_output", `'model':'m'`)
	return events
}

// readers asks each reader about one log.
type readers struct {
	*testing.T
	state string
}

func (r readers) run(args ...string) string {
	r.Helper()
	stdout, stderr, code := runIn(r, r.state, "", args...)
	if code > 1 {
		r.Fatalf("%v: %s", args, stderr)
	}
	return stdout
}

// listed is an action as a reader lists it. Entries that are no actions have no tool.
type listed struct {
	Seq  int64
	Tool string
}

func (r readers) lines(args ...string) (actions []listed) {
	for line := range strings.Lines(r.run(args...)) {
		var entry listed
		r.decode(line, &entry)
		if entry.Tool != "" {
			actions = append(actions, entry)
		}
	}
	return actions
}

func (r readers) decode(text string, into any) {
	r.Helper()
	if err := json.Unmarshal([]byte(text), into); err != nil {
		r.Fatalf("%v: %s", err, text)
	}
}

func (r readers) count(pattern string, args ...string) int {
	r.Helper()
	text := r.run(args...)
	found := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if found == nil {
		r.Fatalf("%v says no number: %s", args, text)
	}
	n, _ := strconv.Atoi(strings.ReplaceAll(found[1], ",", ""))
	return n
}

func (r readers) stats(flags []string) map[string]int {
	var report struct {
		Groups struct {
			Tool []struct {
				Key   string
				Calls int
			}
		}
	}
	r.decode(r.run(append([]string{"stats", "--json"}, flags...)...), &report)
	counts := map[string]int{}
	for _, row := range report.Groups.Tool {
		counts[row.Key] = row.Calls
	}
	return counts
}

func (r readers) dashboard(filter map[string]string) (actions []listed) {
	paths := config.PathsIn(r.state)
	server := &ui.Server{Model: hosttest.Model(paths), Paths: paths, Source: store.Source{Dir: paths.Logs()}, Token: "t"}
	query := url.Values{"token": {"t"}, "show": {"tools"}, "limit": {"2000"}}
	for name, value := range filter {
		query.Set(name, value)
	}
	answer := httptest.NewRecorder()
	server.Handler().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "http://localhost/api/timeline?"+query.Encode(), nil))
	var page struct{ Data struct{ Rows []listed } }
	r.decode(answer.Body.String(), &page)
	actions = append(actions, page.Data.Rows...)
	slices.Reverse(actions)
	return actions
}

func (r readers) agree(filter map[string]string) (actions int) {
	var flags []string
	for name, value := range filter {
		flags = append(flags, "--"+name, value)
	}
	with := func(args ...string) []string { return append(args, flags...) }
	want := r.lines(with("query", "--actions")...)
	byTool := map[string]int{}
	for _, a := range want {
		byTool[a.Tool]++
	}
	for reader, diff := range map[string]string{
		"tail":        cmp.Diff(want, r.lines(with("tail", "--json", "-n", "2000")...)),
		"dashboard":   cmp.Diff(want, r.dashboard(filter)),
		"stats":       cmp.Diff(byTool, r.stats(flags)),
		"review":      cmp.Diff(len(want), r.count(`([\d,]+) (?:call|action)`, with("review")...)),
		"policy test": cmp.Diff(len(want), r.count(`Of ([\d,]+) `, with("policy", "test", filepath.Join(r.state, "all.yaml"))...)),
	} {
		if diff != "" {
			r.Errorf("under %v, %s differs from query --actions: %s", filter, reader, diff)
		}
	}
	return len(want)
}

func TestEveryReaderSeesTheSameActions(t *testing.T) {
	t.Setenv("PATH", t.TempDir()) // doctor must find no OpenClaw to ask
	t.Setenv("HOME", t.TempDir())
	logs := map[string]string{}
	for seed := range uint64(3) {
		logs[fmt.Sprint("seed ", seed)] = busyGateway(seed)
	}
	fixtures, _ := filepath.Glob("../../testdata/events/openclaw-*.jsonl")
	for _, path := range fixtures {
		events, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		// Without their own times they are of today, which every reader covers.
		logs[filepath.Base(path)] = regexp.MustCompile(`"(ts|timestamp)":"[^"]*",`).ReplaceAllString(string(events), "")
	}
	filters := []map[string]string{
		{"sender": "1002"}, {"session": "group:-500"}, {"tool": "exec"}, {"tool": "*mail*"},
		{"target": "notes.md"}, {"grep": "Widget"}, {"sender": "telegram:1001", "tool": "exec"},
	}
	picked := make([]int, len(filters))
	for name, events := range logs {
		t.Run(name, func(t *testing.T) {
			r := readers{t, t.TempDir()}
			runIn(t, r.state, events, "hook", "--stream")
			if err := os.WriteFile(filepath.Join(r.state, "all.yaml"), []byte("version: 1\nrules: []"), 0o600); err != nil {
				t.Fatal(err)
			}
			all := r.agree(nil)
			if got := r.count(`"calls":(\d+)`, "doctor", "--json"); got != all || all == 0 {
				t.Errorf("doctor counts %d of %d actions", got, all)
			}
			for i, filter := range filters {
				picked[i] += r.agree(filter)
			}
		})
	}
	if slices.Contains(picked, 0) {
		t.Errorf("a filter picked nothing in any log: %v", picked)
	}
}
