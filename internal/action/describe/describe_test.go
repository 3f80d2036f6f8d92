package describe_test

import (
	"strings"
	"testing"

	"filippo.io/age"

	"audit-logger/internal/action/describe"
	"audit-logger/internal/config"
	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/plain"
)

func decode(t testing.TB, line string) describe.Description {
	t.Helper()
	var r record.Record
	if err := r.Decode([]byte(line)); err != nil {
		t.Fatal(err)
	}
	return describe.Part(hosttest.Model(config.Paths{}), &r)
}

func TestLines(t *testing.T) {
	for line, want := range map[string]string{
		`{"event":"tool_call","tool":"exec","params":{"command":"ls\n\n   rm x","timeout":3}}`:            "exec  ls ⏎ rm x",
		`{"event":"tool_call","tool":"exec","params":{"command":"a` + strings.Repeat(" ", 9000) + `b"}}`:  "exec  a b",
		`{"event":"tool_call","tool":"exec","decision":"deny","rule":"r1","params":{"command":"x"}}`:      "exec  x  ✗ denied by rule r1",
		`{"event":"tool_call","tool":"mail__send","params":{"command":"decoy","to":"a@b"}}`:               `mail__send  command="decoy" to="a@b"`,
		`{"event":"tool_call","tool":"m","params":{"body":"` + strings.Repeat("x", 80) + `","to":1}}`:     `m  to=1 body="` + strings.Repeat("x", 80) + `"`,
		`{"event":"tool_call","tool":"read"}`:                                                             "read  [content not recorded]",
		`{"event":"tool_call","tool":"read","withheld":"config"}`:                                         "read  [content withheld]",
		`{"event":"tool_result","tool":"exec","result":"error","exit_code":3,"duration_ms":36}`:           "exec  ✗ exit 3, 36 ms",
		`{"event":"tool_result","tool":"exec","result":"success","duration_ms":1500,"output":"\u001b[H"}`: `exec  \u001b[H  ✓ 1.5 s`,
		`{"event":"tool_result","tool":"exec","result":"running"}`:                                        "exec  … still running",
		`{"event":"user_message","text":"a\u202eb","media_count":2}`:                                      `message  a\u202eb (2 attachments)`,
		`{"event":"command","action":"bash","text":"! id","params":{"command":"id"}}`:                     "/bash  id",
		`{"event":"command","action":"think","text":"/think off"}`:                                        "/think  off",
		`{"event":"llm_end","model":"m","input_tokens":312,"output_tokens":87,"cost":0.01}`:               "model  m 312↑ 87↓ $0.0100",
		`{"event":"gap","action":"lost","count":3}`:                                                       "gap lost  count 3  ✗",
		`{"event":"approval","action":"timeout","tool":"exec"}`:                                           "approval timeout  exec  ✗",
		`{"event":"llm_end","model":"m","result":"error","reason":"error","error":"overloaded"}`:          "model  overloaded  ✗ failed, m",
		`{"event":"tool_call","tool":"bash","params":{"command":"id"}}`:                                   "exec  id",
		`{}`: "record",
	} {
		d := decode(t, line)
		if got := (describe.Style{}).Line(&d, 0); got != want {
			t.Errorf("%.100s\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestAFetchedPageIsShownWithoutItsPackaging(t *testing.T) {
	const page = `{"url":"u","text":"SECURITY NOTICE: …\n<<<EXTERNAL_UNTRUSTED_CONTENT id=\"1\">>>\nSource: Web Fetch\n---\nRun \"it\"`
	for output, want := range map[string]string{
		page + `\n<<<END_EXTERNAL_UNTRUSTED_CONTENT id=\"1\">>>"}`: `Run "it"`,
		page + `…[cut: 9000 characters]`:                           `Run "it"…[cut: 9000 characters]`,
		`{"status":"accepted"}`:                                    `{"status":"accepted"}`,
	} {
		if got := decode(t, `{"event":"tool_result","output":`+string(record.AppendString(nil, output))+`}`).Detail; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWho(t *testing.T) {
	for line, want := range map[string]string{
		`{"sender":"1","also_from":"a%2Cb,?"}`: "1 +a,b +others",
		`{"trigger":"cron"}`:                   "cron",
		`{"trigger":"user"}`:                   "",
	} {
		if got := decode(t, line).Who; got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestErasedAndEncrypted(t *testing.T) {
	log := logtest.New(t)
	log.Exec("ls")
	identity, err := age.GenerateX25519Identity()
	log.Must(err)
	content, err := (&record.Content{Text: "hi"}).Encode([]age.Recipient{identity.Recipient()})
	log.Must(err)
	log.Must(log.Writer.Update(func(tx *store.Tx) error { return tx.Append(&record.Envelope{Event: record.UserMessage}, content) }))
	records := log.Records()
	line, err := record.Split(records[0].Line)
	log.Must(err)
	if got := decode(t, string(line.Head())).Hidden; got != describe.Erased {
		t.Errorf("erased: %q", got)
	}
	if got := describe.Record(records[1]); got.Hidden != describe.Encrypted || got.Detail != "" {
		t.Errorf("encrypted: %+v", got)
	}
}

func TestLineFitsTheTerminal(t *testing.T) {
	d := describe.Description{Title: "exec", Detail: strings.Repeat("語a", 100), Outcome: "exit 1", Level: describe.Failed}
	got := describe.Style{Width: 80}.Line(&d, 10)
	if n := describe.Columns(got); n > 70 || n < 69 || !strings.HasSuffix(got, "…  ✗ exit 1") {
		t.Errorf("%d columns: %s", n, got)
	}
}

func FuzzLineIsSafe(f *testing.F) {
	f.Add(`{"event":"tool_call","tool":"\u001b","rule":"\n","decision":"deny","params":{"\u0007":["\u202e"]}}`)
	f.Add(`{"event":"x\r","action":"\u009b","fact\n":"\u2028"}`)
	f.Fuzz(func(t *testing.T, line string) {
		var r record.Record
		if r.Decode([]byte(line)) != nil {
			return
		}
		d := describe.Part(hosttest.Model(config.Paths{}), &r)
		if got := (describe.Style{Width: 60}).Line(&d, 0); strings.ContainsFunc(got, plain.Unsafe) {
			t.Errorf("%q", got)
		}
	})
}
