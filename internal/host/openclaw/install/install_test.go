package install

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-json"
	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"audit-logger/internal/config"
	"audit-logger/internal/host"
	"audit-logger/internal/host/openclaw/install/fakehost"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"openclaw": fakehost.Main}) }

// machine is a scratch home with a state folder and a fake OpenClaw.
type machine struct {
	*testing.T
	host.Installation
	home string
}

func newMachine(t *testing.T, version, hostConfig string) *machine {
	t.Helper()
	t.Parallel()
	m := &machine{T: t, home: filepath.Join(host.RealPath(t.TempDir()), "my home")}
	m.State, m.Program = filepath.Join(m.home, ".openclaw"), filepath.Join(m.home, "download")
	m.write(m.Program, "version one")
	m.must(os.Mkdir(m.State, 0o700))
	fakehost.Setup(t, m.State, version, hostConfig)
	return m
}

func (m *machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *machine) write(path, text string) {
	m.Helper()
	m.must(os.MkdirAll(filepath.Dir(path), 0o700))
	m.must(os.WriteFile(path, []byte(text), 0o600))
}

func (m *machine) install() *host.Report {
	m.Helper()
	report, err := Install(m.Context(), m.Installation)
	m.must(err)
	return report
}

func (m *machine) uninstall() *host.Report {
	m.Helper()
	report, err := Uninstall(m.Context(), m.Installation)
	m.must(err)
	return report
}

func (m *machine) refused(phrases ...string) {
	m.Helper()
	_, err := Install(m.Context(), m.Installation)
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			m.Errorf("install returned %v, want an error with %q", err, phrase)
		}
	}
}

// wantConfig compares a part of OpenClaw's config with JSON, in which $HOOK is the hook's folder.
func (m *machine) wantConfig(path, want string) {
	m.Helper()
	var wanted any
	m.must(json.Unmarshal([]byte(strings.ReplaceAll(want, "$HOOK", m.hook())), &wanted))
	if diff := cmp.Diff(wanted, fakehost.Load(m.State).Get(path)); diff != "" {
		m.Errorf("%s (-want +got):\n%s", path, diff)
	}
}

// wantLinked demands that the installer's record names dir, and that no listed folder would hide a later package.
func (m *machine) wantLinked(dir string) {
	m.Helper()
	m.wantConfig("plugins.load.paths", `[]`)
	if tracked := fakehost.Load(m.State).Tracked; tracked != dir {
		m.Errorf("OpenClaw loads %q, want %q", tracked, dir)
	}
}

// tree maps the files under dir to their contents.
func tree(dir string) map[string]string {
	found := map[string]string{}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			text, _ := os.ReadFile(filepath.Join(dir, name))
			found[name] = string(text)
		}
		return nil
	})
	return found
}

func TestInstallRepeatUpgradeUninstall(t *testing.T) {
	for _, version := range []string{fakehost.Early, fakehost.Current} {
		t.Run(version, func(t *testing.T) {
			m := newMachine(t, version, `{}`)
			if r := m.install(); !r.Changed || r.Restart != (version == fakehost.Early) || r.Host != "OpenClaw "+version {
				t.Errorf("first install: %+v", r)
			}
			m.wantConfig("hooks", `{"internal":{"entries":{"audit-logger":{"enabled":true}}}}`)
			m.wantConfig("plugins", `{"load":{"paths":[]},"entries":{"audit-logger":{"enabled":true,"hooks":{"allowConversationAccess":true}}}}`)
			m.wantLinked(m.hook())
			if calls := fakehost.Calls(m.State); len(calls) != 7 {
				t.Errorf("want the version, four reads and two writes, got %q", calls)
			}
			if info, err := os.Stat(m.Binary()); err != nil || info.Mode() != 0o700 || len(Outdated(m.hook())) > 0 {
				t.Errorf("binary: %v, %v; outdated: %v", info, err, Outdated(m.hook()))
			}

			if r := m.install(); r.Changed || r.Restart || len(fakehost.Calls(m.State)) != 5 {
				t.Errorf("a repeat changed something: %+v", r)
			}

			layout := Locate(Target{m.Site})
			receipt := layout.Receipt()
			receipt.Files = append(receipt.Files, "dropped.js")
			m.must(layout.saveReceipt(receipt))
			for _, name := range []string{"dropped.js", "plugin.js", "notes.txt"} {
				m.write(filepath.Join(m.hook(), name), "older")
			}
			m.write(m.Program, "version two")
			r, now := m.install(), tree(m.hook())
			if !r.Restart || tree(m.Own())["bin/audit-logger"] != "version two" || len(Outdated(m.hook())) > 0 ||
				now["dropped.js"] != "" || now["notes.txt"] == "" || layout.Receipt().Installed != receipt.Installed {
				t.Errorf("upgrade: %+v", r)
			}

			m.write(filepath.Join(m.Keys(), "a.key"), "key")
			m.write(filepath.Join(m.Logs(), "audit.jsonl"), "log")
			m.uninstall()
			m.wantConfig("hooks.internal", `{"entries":{"audit-logger":{"enabled":false}}}`)
			m.wantConfig("plugins.load.paths", `null`)
			left := tree(m.State)
			delete(left, "fake.json")
			delete(left, "fake.calls")
			want := map[string]string{"audit-logger/keys/a.key": "key", "logs/audit.jsonl": "log", "hooks/audit-logger/notes.txt": "older"}
			if diff := cmp.Diff(want, left); diff != "" {
				t.Errorf("after uninstall (-want +got):\n%s", diff)
			}
			if m.uninstall().Changed {
				t.Error("a second uninstall changed something")
			}
		})
	}
}

func TestOtherHooksStayAsTheyWere(t *testing.T) {
	const on, ours = `{"enabled":true}`, `"audit-logger":{"enabled":true}`
	for _, c := range []struct{ name, version, before, after string }{
		{"open-ended", fakehost.Current, on, `{"enabled":true,"entries":{"boot-md":` + on + `,"mine":` + on + `,` + ours + `}}`},
		{"open-ended whatever is named", fakehost.Early, on, `{"enabled":true,"entries":{` + ours + `}}`},
		{"extra folders", fakehost.Current, `{"enabled":true,"load":{"extraDirs":["/x"]}}`, `{"enabled":true,"load":{"extraDirs":["/x"]},"entries":{` + ours + `}}`},
		{"named", fakehost.Current, `{"enabled":true,"entries":{"mine":{"enabled":false}}}`, `{"enabled":true,"entries":{"mine":{"enabled":false},` + ours + `}}`},
		{"master switch off", fakehost.Current, `{"enabled":false,"entries":{"mine":{}}}`, `{"enabled":false,"entries":{"mine":{},` + ours + `}}`},
		{"ours disabled", fakehost.Early, `{"entries":{"audit-logger":{"enabled":false}}}`, `{"entries":{` + ours + `}}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := newMachine(t, c.version, `{"hooks":{"internal":`+c.before+`}}`)
			m.install()
			m.wantConfig("hooks.internal", c.after)
		})
	}
}

func TestPluginListsAndSettingsSurvive(t *testing.T) {
	m := newMachine(t, fakehost.Current, `{"plugins":{"allow":["a"],"deny":["b","audit-logger"],"entries":{"audit-logger":{"enabled":false,"config":{"idle_seconds":1}}}}}`)
	m.install()
	m.wantConfig("plugins", `{"allow":["a","audit-logger"],"deny":["b"],"load":{"paths":[]},
		"entries":{"audit-logger":{"enabled":true,"config":{"idle_seconds":1},"hooks":{"allowConversationAccess":true}}}}`)
	m.uninstall()
	m.wantConfig("plugins.allow", `["a"]`)
}

func TestTheFolderStaysListedOnlyWithoutARecord(t *testing.T) {
	m := newMachine(t, fakehost.Current, `{}`)
	m.install()
	for tracked, want := range map[string]string{m.hook(): `["/other"]`, "": `["/other","$HOOK"]`} {
		fakehost.Change(t, m.State, func(h *fakehost.Host) {
			h.Tracked = tracked
			h.Patch(`{"plugins":{"load":{"paths":["/other",%q]}}}`, m.hook())
		})
		m.install()
		m.wantConfig("plugins.load.paths", want)
	}
}

func TestUninstallDoesNotEmptyTheAllowList(t *testing.T) {
	m := newMachine(t, fakehost.Current, `{"plugins":{"allow":["audit-logger"]}}`)
	m.install()
	m.uninstall()
	m.wantConfig("plugins.allow", `["audit-logger"]`)
}

func TestUninstallRemovesAPathThatTheUserAdded(t *testing.T) {
	m := newMachine(t, fakehost.Early, `{"plugins":{"allow":["a"]}}`)
	m.install()
	fakehost.Change(t, m.State, func(h *fakehost.Host) { h.Refuse = map[string]string{"plugins uninstall": "not managed"} })
	m.uninstall()
	m.wantConfig("plugins", `{"allow":["a"],"load":{"paths":[]},"entries":{}}`)
}

func TestUninstallAfterTheFolderWasDeleted(t *testing.T) {
	m := newMachine(t, fakehost.Early, `{}`)
	m.install()
	m.must(os.RemoveAll(m.hook()))
	m.uninstall()
	m.wantConfig("plugins.load.paths", `null`)
	if exists(m.hook()) || fakehost.Load(m.State).Tracked != "" {
		t.Error("the folder is back, or OpenClaw still knows it")
	}
}

func TestPluginsSwitchedOffAreNotSwitchedOn(t *testing.T) {
	m := newMachine(t, fakehost.Current, `{"plugins":{"enabled":false}}`)
	m.refused("openclaw config set plugins.enabled true")
	m.wantConfig("plugins", `{"enabled":false}`)
}

func TestSectionsInIncludedFiles(t *testing.T) {
	m := newMachine(t, fakehost.Current, `{}`)
	fakehost.Change(t, m.State, func(h *fakehost.Host) { h.Split = true })
	m.install()
	m.wantConfig("hooks.internal.entries.audit-logger.enabled", `true`)
	m.wantConfig("plugins.entries.audit-logger.hooks.allowConversationAccess", `true`)
}

func TestReadOnlyConfigGetsTheLinesToAdd(t *testing.T) {
	m := newMachine(t, fakehost.Current, `{"plugins":{"allow":["a"]}}`)
	fakehost.Change(t, m.State, func(h *fakehost.Host) {
		h.Refuse = map[string]string{"plugins install": "config is immutable", "config patch": "config is immutable"}
	})
	_, err := Install(t.Context(), m.Installation)
	if err == nil {
		t.Fatal("install passed")
	}
	_, lines, _ := strings.Cut(err.Error(), "again:\n")
	fakehost.Change(t, m.State, func(h *fakehost.Host) { h.Patch("%s", lines) })
	m.install()
}

func TestAnInstallPolicyIsObeyed(t *testing.T) {
	m := newMachine(t, fakehost.Current, `{}`)
	fakehost.Change(t, m.State, func(h *fakehost.Host) { h.Refuse = map[string]string{"plugins install": "blocked by install policy"} })
	m.refused("blocked by install policy")
	m.wantConfig("plugins", `null`)
}

func TestProfileReachesOpenClaw(t *testing.T) {
	m := newMachine(t, fakehost.Current, `{}`)
	m.Profile = "work"
	m.install()
	if calls := fakehost.Calls(m.State); slices.ContainsFunc(calls, func(c string) bool { return !strings.HasPrefix(c, "--profile work ") }) {
		t.Errorf("calls: %q", calls)
	}
}

func TestContentGoesThroughALinkedConfig(t *testing.T) {
	m := newMachine(t, fakehost.Current, `{}`)
	kept := filepath.Join(m.home, "dotfiles", "audit.yaml")
	m.write(kept, "retention: 9d\n")
	m.must(os.Mkdir(m.Own(), 0o700))
	m.must(os.Symlink(kept, m.Config()))
	m.Content = config.Tools
	m.install()
	if got := tree(filepath.Dir(kept))["audit.yaml"]; got != "retention: 9d\ncontent: tools\n" || !isLink(m.Config()) {
		t.Errorf("config is %q", got)
	}
}

func TestCommandAimsAtTheSameInstallation(t *testing.T) {
	target := Target{host.Site{Paths: config.PathsIn("/my state"), Profile: "work", Named: true}}
	got := []string{target.Command("install"), target.OpenClaw("gateway", "restart")}
	want := []string{"audit-logger --state-dir '/my state' --profile work install", "OPENCLAW_STATE_DIR='/my state' openclaw --profile work gateway restart"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func (m *machine) hook() string { return Target{m.Site}.Hook() }
