package history

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/host"
	"audit-logger/internal/host/claudecode"
	"audit-logger/internal/host/codex"
	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/host/openclaw"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// read returns the records of some transcripts, and what was said of them.
func read(t *testing.T, transcripts ...string) (records []*record.Record, damage []string) {
	t.Helper()
	folder := t.TempDir()
	for i, text := range transcripts {
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".jsonl")), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	site, err := openclaw.FindSite(folder, "", func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	reader := Reader{
		Hosts: []host.Host{openclaw.Host{}, claudecode.Host{}, codex.Host{}}, Site: site,
		Model:   func() *action.Model { return hosttest.Model(site.Paths) },
		Damaged: func(place store.Place, err error) { damage = append(damage, fmt.Sprint(place.Line, ": ", err)) },
	}
	result, err := reader.Read(t.Context(), []string{folder})
	if err != nil {
		return nil, append(damage, err.Error())
	}
	defer result.Close()
	source := store.Source{Paths: []string{result.Path}, Damaged: func(_ store.Place, err error) { t.Error(err) }}
	err = source.Records(t.Context(), func(r *record.Record) error {
		records = append(records, r.Clone())
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return records, damage
}

func entry(second int, id, message string) string {
	ts := record.Timestamp(time.Unix(1_770_000_000+int64(second), 0))
	return fmt.Sprintf(`{"type":"message","id":%q,"timestamp":%q,"message":%s}`+"\n", id, ts, message)
}

func said(second int, sender string) string {
	return entry(second, "u"+sender, fmt.Sprintf(`{"role":"user","content":"Go","__openclaw":{"senderId":%q}}`, sender))
}

func called(second int, id string) string {
	const format = `{"role":"assistant","stopReason":"toolUse","content":[{"type":"toolCall","id":%q,"name":"read"}]}`
	return entry(second, "a"+id, fmt.Sprintf(format, id))
}

func TestOverlappingSessionsAreMergedByTimeAndKeepTheirPeople(t *testing.T) {
	const sessions, calls = 40, 5
	var transcripts []string
	for n := range sessions {
		text := said(n*7%sessions, fmt.Sprint(n))
		for i := range calls {
			text += called(sessions+i*(n+1), fmt.Sprint(n, "-", i))
		}
		transcripts = append(transcripts, text)
	}
	records, damage := read(t, transcripts...)
	if len(records) != sessions*(calls+3) || damage != nil {
		t.Fatalf("%d records: %v", len(records), damage)
	}
	for i, r := range records[1:] {
		if r.TS < records[i].TS {
			t.Errorf("record %d is before the last", r.Seq)
		}
		if r.Event == record.ToolCall && (!strings.HasPrefix(r.Call, r.Sender+"-") || records[r.Parent-1].Run != r.Run) {
			t.Errorf("wrong cause: %s", r.Line)
		}
	}
}

func TestAMessageJoinsOnlyARunThatIsAtWork(t *testing.T) {
	records, _ := read(t, said(0, "ann")+called(1, "1")+said(2, "bob")+called(3, "2")+said(9000, "cy")+called(9001, "3"))
	var got []string
	for _, r := range records {
		if r.Event == record.ToolCall {
			got = append(got, r.Sender+"+"+r.AlsoFrom)
		}
	}
	if want := "ann+ ann+bob cy+"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestWhatCodeModeCallsIsAnActionOfItsOwn(t *testing.T) {
	const script = `{"role":"assistant","content":[{"type":"toolCall","id":"1","name":"exec","arguments":{"code":"f()"}}]}`
	const nested = `{"role":"custom","customType":"openclaw.nested-tool.v1","details":{"parentToolCallId":"1",` +
		`"toolCallId":"2","toolName":"exec","input":{"command":"ls"},"result":{"details":{"exitCode":2}}}}`
	records, _ := read(t, said(0, "ann")+entry(1, "a", script)+entry(2, "b", nested))
	outer, inner, result := records[2], records[3], records[4]
	if outer.ToolKind == "" || inner.ToolKind != "" || inner.Parent != outer.Seq || result.ExitCode.Value != 2 {
		t.Errorf("%s\n%s\n%s", outer.Line, inner.Line, result.Line)
	}
}

func TestCodexsOtherShellsAreEachOneCall(t *testing.T) {
	var text strings.Builder
	for _, row := range [][2]string{
		{"session_meta", `"id":"t","cwd":"/work"`},
		{"event_msg", `"type":"user_message","message":"Go"`},
		{"response_item", `"type":"function_call","call_id":"1","name":"shell","arguments":"{\"command\":[\"ls\",\"a b\"]}"`},
		{"response_item", `"type":"function_call_output","call_id":"1","output":"{\"metadata\":{\"exit_code\":2}}"`},
		{"response_item", `"type":"function_call","call_id":"2","name":"exec_command","arguments":"{\"cmd\":\"make\"}"`},
		{"response_item", `"type":"function_call_output","call_id":"2",` +
			`"output":"Wall time: 1 seconds\nProcess running with session ID 5\nOutput:\n"`},
		{"event_msg", `"type":"item_completed","item":{"type":"CommandExecution","id":"2","exit_code":0}`},
		{"event_msg", `"type":"item_completed",` +
			`"item":{"type":"CommandExecution","id":"3","command":["bash","-lc","pwd"],"exit_code":0}`},
	} {
		fmt.Fprintf(&text, `{"timestamp":"2026-03-01T09:00:00Z","type":%q,"payload":{%s}}`+"\n", row[0], row[1])
	}
	records, _ := read(t, text.String())
	var got []string
	for _, r := range records {
		if r.Event == record.ToolResult {
			got = append(got, string(r.Raw("params"))+r.Result)
		}
	}
	want := `{"command":"ls 'a b'"}error {"command":"make"}running {"command":"pwd"}success`
	if strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestALongRunKeepsItsSender(t *testing.T) {
	var text strings.Builder
	text.WriteString(said(0, "ann"))
	for i := range 3 * maxPast {
		text.WriteString(called(i, fmt.Sprint(i)))
	}
	records, _ := read(t, text.String())
	if last := records[len(records)-2]; last.Sender != "ann" || last.AlsoFrom != "" || last.Parent != 2 {
		t.Errorf("%s", last.Line)
	}
}

func TestALineOverTheLimitCostsOnlyItself(t *testing.T) {
	var got []string
	long := io.MultiReader(bytes.NewReader(make([]byte, 2*maxRow)), strings.NewReader("\n{\"a\":1}"))
	eachRow(bufio.NewReader(long), func(r row) bool {
		got = append(got, fmt.Sprint(r.line, r.Object, r.err))
		return true
	})
	if want := fmt.Sprint("1 map[] ", errRowSize, "|2 map[a:1] <nil>"); strings.Join(got, "|") != want {
		t.Errorf("got %q", got)
	}
}

func TestABrokenArchiveIsNamed(t *testing.T) {
	for _, start := range []string{"\x28\xb5\x2f\xfd", "\x1f\x8b"} {
		records, damage := read(t, said(0, "ann"), start+"broken")
		if len(records) != 3 || len(damage) == 0 {
			t.Errorf("%q: %d records, %v", start, len(records), damage)
		}
	}
}

// FuzzTranscript holds that any text gives sound records, each unsigned and after its cause.
func FuzzTranscript(f *testing.F) {
	f.Add(said(0, "ann") + called(1, "1") + entry(2, "r", `{"role":"toolResult","toolCallId":"1","content":"x"}`))
	for _, pattern := range []string{"claude-code-*/projects/*/*/*/*", "codex-*/sessions/*/*/*/*", "*-history/*/*/*"} {
		names, _ := filepath.Glob("../../../testdata/events/" + pattern + ".jsonl")
		for _, name := range names {
			text, _ := os.ReadFile(name)
			f.Add(string(text))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		records, _ := read(t, text)
		for i, r := range records {
			_, err := record.Unmarshal(r.Line)
			if err != nil || r.Seq != int64(i+1) || r.Parent >= r.Seq || r.Sealed || !r.Unsigned() || r.Time().IsZero() {
				t.Errorf("%v: %s", err, r.Line)
			}
		}
	})
}
