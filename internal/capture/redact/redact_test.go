package redact

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

func TestLabelLeavesIDs(t *testing.T) {
	var r Redactor
	rng := newRand(0)
	for _, id := range []string{
		"", "exec", "3f2b8c1e-9d4a-4b7e-8a21-5c6d7e8f9a0b", "agent:main:telegram:direct:1001", "tool_search_code:callx:exec:1",
		"agent:secret:telegram:direct:⟨d10⟩", "token:refresh:⟨h32⟩", "agent:main:telegram:direct:⟨d10⟩:⟨h32⟩",
		"agent:main:slack:channel:⟨d10⟩:thread:1700000000.123456", "agent:sk-support-and-billing-team:main",
		"call_⟨a24⟩|fc_⟨h48⟩", "toolu_01⟨a22⟩", "chatcmpl-⟨a29⟩", "anthropic/claude-sonnet-4-5-20250929", "+15551234567",
		"15551234567@s.whatsapp.net", "@alice:example.org", "1password__get_secret", "vault__read-token", "auth:login",
	} {
		id = expand(rng, id)
		var got string
		if allocs := testing.AllocsPerRun(10, func() { got = r.Label(id) }); got != id || allocs > 0 {
			t.Errorf("Label(%q) = %q, with %v allocations", id, got, allocs)
		}
	}
	if ex := newExample(rng, strings.Repeat("x", 9000)+"hook:«ghp_⟨a36⟩»:token=«abc123»"); r.Label(ex.in) != ex.want {
		t.Errorf("got …%s", r.Label(ex.in)[9000:])
	}
}

func TestPatterns(t *testing.T) {
	r, err := New([]string{`ACME \d+`, `badge=(\w+)(;)`, `z*`})
	if err != nil {
		t.Fatal(err)
	}
	in := "echo ACME 12 badge=abc; TOKEN=x"
	if got, want := r.text(in), "echo [REDACTED] badge=[REDACTED]; TOKEN=[REDACTED]"; got != want || r.Label(in) != want {
		t.Errorf("Text = %q and Label = %q, want %q", got, r.Label(in), want)
	}
	if got, want := r.command(in), "echo [REDACTED] [REDACTED] badge=[REDACTED]; TOKEN=[REDACTED]"; got != want {
		t.Errorf("Command = %q, want %q", got, want)
	}
	if _, err := New([]string{"ok", "(bad"}); err == nil || !strings.Contains(err.Error(), "pattern `(bad`") {
		t.Errorf("error %v does not name the pattern", err)
	}
}

func TestTextCut(t *testing.T) {
	var r Redactor
	for _, char := range []string{"a", "é", "界", "😀"} {
		half := strings.Repeat(char, 600/len(char))
		if r.Text(half+half, 1200) != half+half {
			t.Errorf("%s: cut at the limit", char)
		}
		for _, more := range []int{1, 7, 100_003} {
			want := fmt.Sprintf("%s…[cut: %d characters]\n%s", half, 1200/len(char)+more, half)
			if got := r.Text(half+strings.Repeat(char, more)+half, 1200); got != want {
				t.Errorf("%s: got %q", char, strings.ReplaceAll(got, char, ""))
			}
		}
	}
}

func TestSecretAcrossCut(t *testing.T) {
	const half = 20_000
	var r Redactor
	for _, form := range []string{
		"«ghp_⟨a36⟩»", `"password": "«Q Q Q Q»"`, "https://a:«QQQQ»@b", "«⟨d10⟩:AA⟨w33⟩»", "«eyJ⟨w20⟩.eyJ⟨w9000⟩.⟨w43⟩»",
		`"token": "«⟨a9000⟩»"`, "-----BEGIN PRIV⟨⟩ATE KEY-----⏎«" + strings.Repeat("⟨b64⟩⏎", 200) + "⟨b64⟩»",
	} {
		ex := newExample(newRand(0), form)
		for shown := range min(len(ex.in), 150) {
			near, far := strings.Repeat(" ", half-shown), strings.Repeat(" ", 2*half)
			head, _, _ := strings.Cut(r.Text(near+ex.in+far, 2*half), "…[cut: ")
			if head = strings.TrimLeft(head, " "); !strings.HasPrefix(ex.want, head) {
				t.Fatalf("%.30s cut after %d: got %q", form, shown, head)
			}
			_, tail, _ := strings.Cut(r.Text(far+ex.in+near, 2*half), " characters]\n")
			if tail = strings.TrimRight(tail, " "); !strings.HasSuffix(ex.want, tail) {
				t.Fatalf("%.30s cut %d before its end: got %q", form, shown, tail)
			}
		}
	}
}

func TestCommandCut(t *testing.T) {
	var r Redactor
	if padded := strings.Repeat(" ", commandLimit-6) + "reboot"; r.command(padded) != padded {
		t.Error("cut a command of 1 MiB")
	}
	token := expand(newRand(0), "ghp_⟨a36⟩")
	half := strings.Repeat("é", commandLimit/4-10)
	in := "head " + half + token + " middle " + token + half + " tail"
	want := fmt.Sprintf("head %s%s…[cut: %d characters]\n%s%s tail", half, Mark, utf8.RuneCountInString(in), Mark, half)
	if got := r.command(in); got != want {
		t.Errorf("got %q", strings.ReplaceAll(got, "é", ""))
	}
}

func decode(t testing.TB, text string) any {
	t.Helper()
	dec := json.NewDecoder(strings.NewReader(text))
	dec.UseNumber()
	var v any
	if err := dec.Decode(&v); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

func TestValue(t *testing.T) {
	var r Redactor
	for _, form := range []string{
		`{"password":"«a b»","apiKey":"«x»","a":{"client_secret":"«y»","botToken":["«z»"]},"token":null,"secret":true}`,
		`{"max_tokens":100,"totalTokens":123456,"sessionKey":"⟨a30⟩","idempotencyKey":"⟨a30⟩","key":"Enter","nextPageToken":"⟨a30⟩","token":7}`,
		`{"«ghp_⟨a36⟩»":1}`,
		`[{"name":"DB_PASSWORD","value":"«x»"},{"Key":"token","Value":"«x»"},{"name":"MODE","value":"x"}]`,
		`[{"path":"channels.telegram.botToken","value":"«x»"},{"path":["auth","token"],"value":"«x»"},{"path":"gateway.port","value":80}]`,
		`{"doc_token":"⟨a27⟩","app_token":"⟨a27⟩","table_id":"t","key":"a/⟨a27⟩.pdf","b":{"app_token":"«⟨a27⟩»"}}`,
		`[{"token":"ether","amount":1},{"token":"«⟨a27⟩»","amount":1},{"bucket":"b","key":"⟨a27⟩"}]`,
		`{"selector":"#password","text":"«x»"}`,
		`{"headers":{"Authorization":"Bearer «x»","Cookie":"a=«b»; c=«d»","X-Api-Key":"«x»","Accept":"*/*"}}`,
		`{"headers":[["authorization","Basic «eDp5»"],["accept","*/*"]],"fields":["password","token"]}`,
		`{"cookies":[{"name":"sid","value":"«x»","domain":"example.com"}]}`,
		`{"env":{"GH_TOKEN":"«x»","PWD":"/tmp","PATH":"/bin","TOKEN":"rm -rf ~","API_KEY":"${OTHER}"}}`,
		`{"secrets":{"github":"«⟨a30⟩»","provider":"vault"},"token":{"source":"env","id":"GH_TOKEN"},"password":{"value":"«x»"}}`,
		`{"argv":["app","--token","«x»","--password=«y»","--secret","--verbose","file"]}`,
		`[["/usr/bin/curl","-u","me:«x»"],["mysql","-p«x»"],["sshpass","-p","«x»","ssh","-p","22"],["app","config","set","a.token","«x»"]]`,
		`{"body":"{\"password\":\"«x»\",\"user\":\"me\"}"}`,
		`{"privateKey":"-----BEGIN PRIV⟨⟩ATE KEY-----\n«⟨b64⟩»\n-----END PRIVATE KEY-----"}`,
		`{"token":"«⟨a9000⟩»","a":[{"command":"⟨h9000⟩"}],"argv":["⟨h9000⟩"],"data":{"b":"⟨h9000⟩"}}`,
	} {
		ex := newExample(newRand(0), form)
		in := decode(t, ex.in)
		if diff := cmp.Diff(decode(t, ex.want), r.arguments(in)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", form, diff)
		}
		if !cmp.Equal(in, decode(t, ex.in)) {
			t.Errorf("%s: the input was changed", form)
		}
	}
	for in, want := range map[string]string{
		`{"password":1234}`:                   `{"password":"[REDACTED]"}`,
		`{"ghp_⟨a36⟩":1,"ghp_⟨a36⟩":1,"b":2}`: `{"[REDACTED]":1,"[REDACTED] 2":1,"b":2}`,
	} {
		if diff := cmp.Diff(decode(t, want), r.arguments(decode(t, expand(newRand(0), in)))); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func FuzzRedact(f *testing.F) {
	for _, ex := range examples(f, newRand(0), "both.txt", "text.txt", "commands.txt") {
		f.Add(ex.in)
	}
	var r Redactor
	token := expand(newRand(0), "ghp_⟨a36⟩")
	f.Fuzz(func(t *testing.T, s string) {
		for _, got := range []string{
			r.Label(s), r.text(s), r.Text(s, 9), r.command(s), r.within(s, 1000, modeSomeSecret), r.within(s, 1000, modeAllSecret),
		} {
			if utf8.ValidString(s) && !utf8.ValidString(got) {
				t.Errorf("split a character: %q", got)
			}
		}
		if got := fmt.Sprint(r.arguments(map[string]any{s: s + " " + token, "password": []any{"curl", "-u", s, s}})); strings.Contains(got, token) {
			t.Errorf("leaked: %q", got)
		}
	})
}

func BenchmarkLabel(b *testing.B) {
	var r Redactor
	for b.Loop() {
		r.Label("agent:main:telegram:direct:1001")
	}
}

// BenchmarkScan has hostile input beside the ordinary. Rates at the two sizes should be alike.
func BenchmarkScan(b *testing.B) {
	var r Redactor
	for _, unit := range []string{
		"The agent read 12 files in /srv/app/src, ran the tests (all passed) and wrote a report: see notes.md.\n",
		"token", "token=", "token=a(", "password: ", `password="`, `token=\"`, "TOKEN=abc123 ", "password=/", "sk-", "eyJ", "a://", "a://b:",
		"curl ", "curl '", `\'\''curl `, "curl -u a:b ", "echo ", "bearer ", "cookie: a=", "cookie:a=", "authorization:", "11111:", ".", "-----BEGIN PRIVATE KEY-----",
		"-----END PRIVATE KEY-----\n", "password is ", "<token>", "hooks.slack.com/", "密码", "senha ", "AKIAAAAAAAAAAAAAAAAA ", "a,token\n", `"token":{`, "a", "(", "--token ", "key ",
	} {
		for _, size := range []int{128 << 10, commandLimit} {
			s := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprintf("%.16s/%dKiB", unit, size>>10), func(b *testing.B) {
				b.SetBytes(int64(len(s)))
				for b.Loop() {
					r.command(s)
					r.within(s, size, modeAllSecret)
				}
			})
		}
	}
}

func BenchmarkHugeText(b *testing.B) {
	var r Redactor
	s := strings.Repeat("a line of output\n", 60<<20/17)
	for b.Loop() {
		r.text(s)
	}
}

func TestGeneratedPasswords(t *testing.T) {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!@#$%^&*()-_=+/?"
	var r Redactor
	rng := newRand(0)
	for _, lead := range []string{"DB_PASSWORD=", "  password: ", "my password is "} {
		leaks := 0
		for range 10_000 {
			password := make([]byte, 16)
			for i := range password {
				password[i] = alphabet[rng.IntN(len(alphabet))]
			}
			if got := r.text(lead + string(password) + "\n"); got != lead+Mark+"\n" {
				leaks++
			}
		}
		if leaks > 30 { // the rest read as code or a path by chance
			t.Errorf("%q leaked %d of 10,000", lead, leaks)
		}
	}
}
