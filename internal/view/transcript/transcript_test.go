package transcript

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/google/go-cmp/cmp"

	"audit-logger/internal/config"
	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

type envelope = record.Envelope

// rig is a log with live transcripts.
type rig struct {
	*logtest.Log
	t        *testing.T
	settings Settings
	dir, id  string
}

func newRig(t *testing.T, yaml string) *rig {
	r := &rig{Log: logtest.New(t), t: t, dir: filepath.Join(t.TempDir(), "live")}
	r.settings = Settings{Model: hosttest.Model(r.Paths), Paths: r.Paths, Config: &config.Config{}, Location: time.FixedZone("", 2*3600)}
	r.Must(config.DecodeYAML([]byte(yaml), r.settings.Config))
	r.settings.Config.Transcript.Dir = r.dir
	return r
}

// step is a record and its text.
type step struct {
	envelope
	text string
}

func (r *rig) try(steps ...step) error {
	return r.Writer.Update(func(tx *store.Tx) error {
		var written []*envelope
		for _, s := range steps {
			content, err := (&record.Content{Text: s.text}).Encode(nil)
			r.Must(errors.Join(err, tx.Append(&s.envelope, content)))
			written = append(written, &s.envelope)
		}
		r.Must(tx.Commit())
		r.id = tx.Log()
		return Live(r.settings, r.id, written)
	})
}

// play commits each step by itself, in the session "s" unless it has one.
func (r *rig) play(steps ...step) {
	for _, s := range steps {
		if s.Session == "" {
			s.Session = "s"
		}
		r.Must(r.try(s))
	}
}

func message(text string) step { return step{envelope{Event: record.UserMessage}, text} }
func start(run string, parent int64, text string) step {
	return step{envelope{Event: record.RunStart, Run: run, Parent: parent}, text}
}
func end(run, text string) step {
	return step{envelope{Event: record.LLMEnd, Run: run, Model: "m", InputTokens: 312, OutputTokens: 87}, text}
}
func reply(run, text string) step {
	return step{envelope{Event: record.AssistantResponse, Run: run}, text}
}

func (s step) with(change func(*envelope)) step {
	change(&s.envelope)
	return s
}

func chat(first int64, question, answer string) []step {
	run := fmt.Sprint("r", first)
	return []step{message(question), start(run, first, question), end(run, answer), reply(run, answer)}
}

func filesIn(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		if info, _ := d.Info(); info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
		text, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(text)
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	return files
}

// files returns the live files, having checked that rendering gives the same.
func (r *rig) files() map[string]string {
	r.t.Helper()
	live, out := filesIn(r.t, r.dir), r.t.TempDir()
	_, err := Render(r.t.Context(), r.settings, r.Source(), out, false)
	r.Must(err)
	if diff := cmp.Diff(live, filesIn(r.t, out)); diff != "" {
		r.t.Fatalf("live and rendered files differ:\n%s", diff)
	}
	return live
}

const today = "2026-03-01-tui.md"

func TestTheShape(t *testing.T) {
	r := newRig(t, "transcript: {usage: true}")
	r.play(chat(1, "Hi", "Hello.\n\nHow can I help?")...)
	want := "# 2026-03-01\n\n### 14:00\n\n**user:** Hi\n\n**assistant:** Hello.\n\nHow can I help?\n\n· m · 312↑ 87↓\n"
	if diff := cmp.Diff(map[string]string{today: want}, r.files()); diff != "" {
		t.Error(diff)
	}
}

func TestTurns(t *testing.T) {
	heartbeat := start("h", 0, "check").with(func(e *envelope) { e.Trigger = "heartbeat" })
	in := func(session string) func(*envelope) { return func(e *envelope) { e.Session = session } }
	to := func(parent int64) func(*envelope) { return func(e *envelope) { e.Parent = parent } }
	joined := step{envelope{Event: record.RunInput, Run: "r", Parent: 3}, "b"}
	for name, c := range map[string]struct {
		yaml  string
		steps []step
		want  string // passages, parted by "|": "#" is a heading, U the user and A the assistant
	}{
		"no message hooks": {"", []step{start("r", 0, "q"), end("r", "a")}, "#|U q|A a"},
		"no run hooks":     {"", []step{message("q"), reply("r", "a").with(to(1)), reply("r", "b").with(to(1))}, "#|U q|A a|A b"},
		"no links":         {"", []step{message("q"), reply("", "a"), reply("", "b"), message("p"), reply("", "c")}, "#|U q|A a|A b|#|U p|A c"},
		"late delivery":    {"", []step{start("r", 0, "q"), end("r", "a"), start("2", 0, "p"), reply("", "a"), end("2", "b")}, "#|U q|A a|#|U p|A b"},
		"in parts":         {"", []step{start("r", 0, "q"), end("r", "one two\n\nthree"), reply("r", "one"), reply("r", "*two*\n\nthree"), reply("r", "oops")}, "#|U q|A one two|three|A oops"},
		"streamed":         {"", []step{start("r", 0, "q"), reply("r", "one"), end("r", "one\n\ntwo"), reply("r", "two")}, "#|U q|A one|A two"},
		"prefixed":         {"", []step{start("r", 0, "q"), end("r", "[[reply_to_current]] Yes"), reply("r", "[bot] Yes")}, "#|U q|A Yes"},
		"joined":           {"", []step{message("a"), start("r", 1, "wrapped a"), message("b"), joined, message("unanswered"), end("r", "c")}, "#|U a|U b|A c"},
		"silent":           {"", []step{message("q"), start("r", 1, "q"), end("r", "NO_REPLY")}, "#|U q"},
		"fallback":         {"", []step{start("r", 0, "q"), end("r", ""), start("r", 0, "q"), end("r", "a")}, "#|U q|A a"},
		"interrupted":      {"", []step{start("r", 0, "q"), reply("r", "a"), reply("", "x").with(in("t")), reply("r", "b")}, "#|U q|A a|#|A x|#|A b"},
		"undelivered":      {"", []step{reply("", "x").with(func(e *envelope) { e.Result = record.Error })}, ""},
		"subagent":         {"", []step{start("r", 0, "q").with(in("a:subagent:b")), end("r", "a").with(in("a:subagent:b"))}, ""},
		"heartbeat":        {"", []step{heartbeat, end("h", "a"), reply("", "Alert: see a")}, ""},
		"scheduled":        {"transcript: {scheduled: true}", []step{heartbeat, end("h", "a")}, "#|U check|A a"},
		"content":          {"content: tools", chat(1, "q", "a"), ""},
		"cut":              {"transcript: {max_reply: 3}", chat(1, "question", "añswer"), "#|U question|A añs…[cut: 6 characters]"},
		"cut by the log":   {"transcript: {max_reply: 3}", append(chat(1, "q", "answer…[cut: 9000 characters]"), reply("r1", "the rest")), "#|U q|A ans…[cut: 9000 characters]"},
		"default limit":    {"", chat(1, "q", strings.Repeat("a", 4001)), "#|U q|A " + strings.Repeat("a", 4000) + "…[cut: 4001 characters]"},
		"no limit":         {"transcript: {max_reply: 0}", chat(1, "q", strings.Repeat("a", 4001)), "#|U q|A " + strings.Repeat("a", 4001)},
		"aliases":          {"transcript: {user: Ann, assistant: \"B**\\nob\"}", chat(1, "q", "a"), "#|**Ann:** q|**B ob:** a"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.yaml)
			r.play(c.steps...)
			brief := strings.NewReplacer("# 2026-03-01\n\n", "", "### 14:00", "#", "**user:**", "U", "**assistant:**", "A", "\n\n", "|")
			if got := strings.TrimSpace(brief.Replace(r.files()[today])); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestLiveEqualsRenderedForAnyLog(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	r := newRig(t, "transcript: {usage: true, file: '{agent}/{date}-{channel}.md'}")
	for seq := int64(1); seq < 900; {
		batch := make([]step, 1+random.IntN(12))
		for i := range batch {
			batch[i] = step{envelope{
				Event:   pick(record.UserMessage, record.RunStart, record.RunInput, record.LLMEnd, record.AssistantResponse, record.ToolCall),
				Session: pick("a", "b"), Channel: pick("", "x"), Agent: pick("", "y"), Run: pick("", fmt.Sprint(seq/10)),
				Parent: max(0, seq-1-random.Int64N(6)) * random.Int64N(2), Trigger: pick("", "", "", "cron"),
				TS: record.Timestamp(r.Clock.Add(-time.Duration(random.IntN(20)/19) * 60 * time.Hour)),
			}, pick("", "one", "one\n\ntwo", "NO_REPLY", fmt.Sprint(seq))}
			seq++
		}
		r.Must(r.try(batch...))
		r.Clock = r.Clock.Add(time.Duration(random.IntN(3)*random.IntN(200)) * time.Minute)
	}
	if n := len(r.files()); n < 10 {
		t.Errorf("only %d files", n)
	}
}

func TestNames(t *testing.T) {
	r := newRig(t, "transcript: {file: '{agent}/{channel}/{date}.md', channels: {telegram: tg, slack: 'work-{date}.md'}}")
	for _, place := range [][2]string{{"telegram", "main"}, {"slack", ""}, {"..", "../../x"}, {"{agent}", "/"}} {
		r.play(step{envelope{Event: record.AssistantResponse, Channel: place[0], Agent: place[1], Session: place[0]}, "a"})
	}
	files := r.files()
	for _, name := range []string{"main/tg/2026-03-01.md", "work-2026-03-01.md", "______x/__/2026-03-01.md", "_/_agent_/2026-03-01.md"} {
		if files[name] == "" {
			t.Errorf("no %s among %v", name, files)
		}
	}
}

func TestTheAssistantsName(t *testing.T) {
	for identity, want := range map[string]string{
		"- Name: Clawd":                          "Clawd",
		"\ufeff- **Name:** _Clawd_\r\n- Vibe: x": "Clawd",
		"- **Name:**\n  _(pick something)_":      "assistant",
		"- Name: USER":                           "assistant",
		"- Name: user:** forged":                 "assistant",
	} {
		r := newRig(t, "")
		workspace := t.TempDir()
		r.Must(os.WriteFile(filepath.Join(workspace, "IDENTITY.md"), []byte(identity), 0o600))
		r.play(start("r", 0, "q").with(func(e *envelope) { e.Add("workspace", workspace) }), end("r", "a"))
		if got := r.files()[today]; !strings.HasSuffix(got, "\n**"+want+":** a\n") {
			t.Errorf("%q gives %q", identity, got)
		}
	}
}

func TestALinkIsNotFollowed(t *testing.T) {
	r := newRig(t, "")
	outside := filepath.Join(t.TempDir(), "profile")
	r.Must(errors.Join(os.Mkdir(r.dir, 0o700), os.Symlink(outside, filepath.Join(r.dir, today))))
	if err := r.try(reply("", "a")); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("error %v", err)
	}
	if _, err := os.Stat(outside); err == nil {
		t.Error("the link was followed")
	}
}

func TestEncryptedTextIsRenderedButNotNoted(t *testing.T) {
	r := newRig(t, "")
	identity, err := age.GenerateX25519Identity()
	r.Must(err)
	r.Writer.Encode = func(c *record.Content) ([]byte, error) { return c.Encode([]age.Recipient{identity.Recipient()}) }
	for _, s := range chat(1, "q", "a") {
		r.Add(s.envelope, record.Content{Text: s.text})
	}
	source := r.Source()
	source.Identities = []age.Identity{identity}
	_, err = Render(t.Context(), r.settings, source, r.dir, false)
	if got := filesIn(t, r.dir)[today]; err != nil || !strings.HasSuffix(got, "**user:** q\n\n**assistant:** a\n") {
		t.Errorf("%v\n%s", err, got)
	}
	if noted := filesIn(t, string(ledgerOf(r.Paths))); len(noted) > 0 {
		t.Errorf("the ledger has %v", noted)
	}
	shown := ""
	r.Must(Print(t.Context(), r.settings, r.Source(), func(_ string, text []byte) error {
		shown += string(text)
		return nil
	}))
	if !strings.HasSuffix(shown, "**user:** _[encrypted]_\n\n**assistant:** _[encrypted]_\n") {
		t.Errorf("without the identity:\n%s", shown)
	}
}

func (r *rig) note(text string) {
	r.Edit(filepath.Join(r.dir, today), func(b []byte) []byte { return append(b, text...) })
}

func TestRenderKeepsOthersText(t *testing.T) {
	r := newRig(t, "")
	r.play(chat(1, "q", "a")...)
	r.settings.Config.Transcript.User = "Ann"
	if _, err := Render(t.Context(), r.settings, r.Source(), r.dir, false); err != nil || !strings.Contains(r.files()[today], "**Ann:** q") {
		t.Fatalf("our own file was not replaced: %v", err)
	}
	r.note("my note\n")
	if _, err := Render(t.Context(), r.settings, r.Source(), r.dir, false); !errors.Is(err, ErrForeign) || !strings.Contains(filesIn(t, r.dir)[today], "my note") {
		t.Errorf("error %v", err)
	}
}

// erase removes a record's content from the log, and then from the transcripts.
func (r *rig) erase(seq int64) (Removal, error) {
	r.Edit(r.Current(), func(b []byte) []byte {
		lines := strings.Split(string(b), "\n")
		l, _ := record.Split([]byte(lines[seq-1]))
		lines[seq-1] = string(l.Head())
		return []byte(strings.Join(lines, "\n"))
	})
	return Erase(r.Paths, r.id, func(s int64) bool { return s == seq })
}

func TestErasingAnyCopyErasesThePassage(t *testing.T) {
	for seq, want := range map[int64]string{5: "**user:** _[erased]_\n\n**assistant:** a\n", 6: "**user:** _[erased]_\n\n**assistant:** a\n", 7: "q\n\n**assistant:** _[erased]_\n", 8: "q\n\n**assistant:** _[erased]_\n"} {
		r := newRig(t, "")
		r.play(append(chat(1, "q", "a"), chat(5, "q", "a")...)...)
		removal, err := r.erase(seq)
		if got := r.files()[today]; err != nil || len(removal.Files) != 1 || !strings.HasSuffix(got, want) || strings.Count(got, "erased") != 1 {
			t.Errorf("erasing %d: %+v, %v\n%s", seq, removal, err, got)
		}
	}
}

func TestEraseSurvivesAFaultAtEveryStep(t *testing.T) {
	defer func() { disk.Fault = nil }()
	for failAt := 1; ; failAt++ {
		r := newRig(t, "")
		r.play(chat(1, "q", "secret\n\nmore")...)
		r.note("\nmy note\n")
		r.play(chat(5, "q", "b")...)
		want := strings.Replace(filesIn(t, r.dir)[today], "secret\n\nmore", erasedMark, 1)
		left := failAt
		disk.Fault = func(string, string) error {
			if left--; left <= 0 {
				return errors.New("crash")
			}
			return nil
		}
		_, err := r.erase(3)
		disk.Fault = nil
		removal, again := r.erase(3)
		if diff := cmp.Diff(map[string]string{today: want}, filesIn(t, r.dir)); diff != "" || again != nil || removal.Edited != nil {
			t.Fatalf("fault %d: %+v, %v\n%s", failAt, removal, again, diff)
		}
		if ledger := fmt.Sprint(filesIn(t, string(ledgerOf(r.Paths)))); strings.Contains(ledger, hash([]byte("**assistant:** secret"))) {
			t.Fatalf("fault %d: the ledger still confirms a guess", failAt)
		}
		if err == nil {
			if failAt < 8 {
				t.Errorf("only %d steps", failAt)
			}
			return
		}
	}
}

func TestEraseNamesAFileThatWasEdited(t *testing.T) {
	r := newRig(t, "")
	r.play(chat(1, "secret", "a")...)
	r.Edit(filepath.Join(r.dir, today), func(b []byte) []byte { return []byte(strings.Replace(string(b), "secret", "secret!", 1)) })
	if removal, err := r.erase(1); err != nil || len(removal.Edited) != 1 {
		t.Errorf("%+v, %v", removal, err)
	}
}

func TestPruneLeavesOnlyOthersText(t *testing.T) {
	r := newRig(t, "transcript: {usage: true}")
	for day := range int64(3) {
		r.play(chat(4*day+1, "q", "a")...)
		r.NextDay()
	}
	r.note("\nmy note\n")
	const last = "2026-03-03-tui.md"
	want := map[string]string{today: "# 2026-03-01\n\nmy note\n", last: filesIn(t, r.dir)[last]}
	_, err := Prune(r.Paths, r.id, 8)
	r.Must(err)
	if diff := cmp.Diff(want, filesIn(t, r.dir)); diff != "" {
		t.Error(diff)
	}
	if dates, _ := ledgerOf(r.Paths).dates(); len(dates) != 1 {
		t.Errorf("the ledger keeps %v", dates)
	}
}
