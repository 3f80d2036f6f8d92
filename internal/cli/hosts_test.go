package cli

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"audit-logger/internal/host/coding"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/plain"
)

type panicking struct{}

func (panicking) Read([]byte) (int, error) { panic("a bug") }

func TestACodingAgentsHookNeverExits2(t *testing.T) {
	state := t.TempDir()
	fails := func(stdin io.Reader, args ...string) {
		t.Helper()
		var out, errs strings.Builder
		app := &App{Stdin: stdin, Stdout: &out, Stderr: &errs, Getenv: func(string) string { return "" }}
		if code := app.Run(t.Context(), args); code != 1 || out.Len() > 0 || errs.Len() == 0 {
			t.Errorf("%v: exit %d, stdout %q, stderr %q", args, code, &out, &errs)
		}
	}
	for _, name := range []string{"claude-code", "codex"} {
		hook := []string{"--state-dir", state, "hook", "--host", name}
		for _, payload := range []string{"", "{", "[]", "{}", `{"hook_event_name":1}`, "\x00"} {
			fails(strings.NewReader(payload), hook...)
		}
		fails(panicking{}, hook...)
		fails(nil, append(hook, "--no-such-flag")...)
		fails(nil, append(hook, "extra")...)
		fails(nil, "hook", "--no-such-flag", "--host="+name)
		fails(nil, "hook", "--host", name) // no home
		fails(nil, "hook", "--host", name+"x")
	}
	if _, _, code := runIn(t, state, "", "hook", "--host", "openclaw", "--no-such-flag"); code != 2 {
		t.Errorf("OpenClaw's hook exits %d for a bad flag", code)
	}
}

// desk is a scratch home, with the state folder in another place.
type desk struct {
	*logtest.Log
	t    *testing.T
	home string
}

func (d desk) run(want int, args ...string) string {
	d.t.Helper()
	var out strings.Builder
	app := &App{Stdout: &out, Stderr: &out, Getenv: func(name string) string {
		return map[string]string{"HOME": d.home}[name]
	}}
	if code := app.Run(d.t.Context(), append([]string{"--state-dir", d.State}, args...)); code != want {
		d.t.Fatalf("%v: exit %d\n%s", args, code, &out)
	}
	return out.String()
}

func (d desk) settings(text string) (read func() string) {
	path := filepath.Join(d.home, ".claude", "settings.json")
	d.Must(os.MkdirAll(filepath.Dir(path), 0o700))
	d.Must(os.WriteFile(path, []byte(text), 0o600))
	return func() string {
		text, err := os.ReadFile(path)
		d.Must(err)
		return string(text)
	}
}

func TestInstallLeavesOtherSettingsAsTheyWere(t *testing.T) {
	const theirs = "{\n\t\"z\": \"a && <b> \\u00e9\",\n\t\"n\": 1.50,\n\t\"hooks\": {\n\t\t\"Notification\": []\n\t}\n}\n"
	for _, text := range []string{theirs, strings.ReplaceAll(theirs, "\n", "\r\n"), "\ufeff" + theirs, "{}\n"} {
		d := desk{logtest.New(t), t, t.TempDir()}
		read := d.settings(text)
		d.run(0, "install", "--host", "claude-code")
		installed := read()
		if !strings.Contains(d.run(0, "install", "--host", "claude-code"), "already installed") || read() != installed {
			t.Errorf("a second install changed %q", installed)
		}
		if len(coding.Decode([]byte(installed)).Obj("hooks").List("PreToolUse")) != 1 {
			t.Errorf("the settings are %q", installed)
		}
		d.run(0, "uninstall", "--host", "claude-code")
		if read() != string(plain.Decode([]byte(text))) {
			t.Errorf("%q became %q", text, read())
		}
	}
}

func TestInstallRefusesSettingsThatItCannotRead(t *testing.T) {
	d := desk{logtest.New(t), t, t.TempDir()}
	for _, text := range []string{"{", "[]", "null", `{"hooks":[]}`, `{"hooks":{"Stop":{}}}`, "// note\n{}"} {
		read := d.settings(text)
		if said := d.run(2, "install", "--host", "claude-code"); !strings.Contains(said, "settings.json") || read() != text {
			t.Errorf("%q became %q: %s", text, read(), said)
		}
	}
}

func TestUninstallKeepsLaterHooksInPlaceAndTheBinaryForOtherHosts(t *testing.T) {
	d := desk{logtest.New(t), t, t.TempDir()}
	read := d.settings("")
	d.run(0, "install", "--host", "codex")
	d.run(0, "install", "--host", "claude-code")
	d.settings(strings.Replace(read(), "}\n    ],", `}, {"hooks":[{"command":"theirs"}]}],`, 1))
	d.run(0, "uninstall", "--host", "claude-code")
	const want = `{"hooks":{"SessionStart":[{"hooks":[]},{"hooks":[{"command":"theirs"}]}]}}`
	if got := strings.Join(strings.Fields(read()), ""); got != want {
		t.Errorf("the settings are %s", got)
	}
	_, err := os.Stat(d.Binary())
	d.Must(err)
	d.run(0, "uninstall", "--host", "codex")
	if _, err := os.Stat(d.Binary()); err == nil {
		t.Error("the binary outlasts its last host")
	}
}

func TestUninstallNamesTheHostsThatStay(t *testing.T) {
	d := desk{logtest.New(t), t, t.TempDir()}
	d.run(0, "install", "--host", "claude-code")
	d.run(0, "install", "--host", "codex")
	if said := d.run(0, "uninstall", "--host", "codex"); !strings.Contains(said, "uninstall --host claude-code") {
		t.Error(said)
	}
}
