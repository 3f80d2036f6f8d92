package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"audit-logger/internal/host"
	"audit-logger/internal/host/openclaw/install/fakehost"
)

// repo returns a folder of the user's that holds an edited copy of the plugin.
func (m *machine) repo() string {
	dir := filepath.Join(m.home, "repo", "hooks", ID)
	for name, text := range embedded() {
		m.write(filepath.Join(dir, name), string(text))
	}
	m.write(filepath.Join(dir, "handler.js"), "// the user's edit")
	return dir
}

func (m *machine) link(target, name string) {
	m.Helper()
	m.must(os.MkdirAll(filepath.Dir(name), 0o700))
	m.must(os.Symlink(target, name))
}

// untouched returns a check that dir is still as it is now.
func (m *machine) untouched(dir string) func() {
	before := tree(dir)
	return func() {
		m.Helper()
		if diff := cmp.Diff(before, tree(dir)); diff != "" || len(before) == 0 {
			m.Errorf("%s is empty or changed:\n%s", dir, diff)
		}
	}
}

func (m *machine) wantBridge() {
	m.Helper()
	if side := tree(m.hook() + "-link"); side["handler.js"] != bridgeHandler || side["HOOK.md"] != string(embedded()["HOOK.md"]) || len(side) != 3 {
		m.Errorf("the folder beside the link holds %q", side)
	}
}

func TestLink(t *testing.T) {
	m := newMachine(t, fakehost.Early, `{}`)
	m.install()
	dir := filepath.Join(m.home, "repo", ID)
	m.Link = dir
	if r := m.install(); r.Hook != dir || host.RealPath(m.hook()) != dir || !r.Restart || len(r.Notes) > 0 {
		t.Errorf("report: %+v", r)
	}
	if len(Outdated(dir)) > 0 || len(tree(dir)) != len(embedded()) {
		t.Errorf("%s holds more or other than the embedded files", dir)
	}
	m.wantBridge()
	m.wantLinked(m.hook())
	if m.install().Changed {
		t.Error("a repeat changed something")
	}

	m.Link = ""
	m.must(os.Remove(filepath.Join(dir, "plugin.js")))
	if m.install(); len(Outdated(dir)) > 0 || !isLink(m.hook()) {
		t.Error("a plain install did not mend the linked folder")
	}

	defer m.untouched(dir)()
	m.uninstall()
	if entries, _ := os.ReadDir(filepath.Dir(m.hook())); len(entries) > 0 {
		t.Errorf("left in hooks: %v", entries)
	}
}

func TestALinkIntoTheWorkspaceNeedsNoBridge(t *testing.T) {
	m := newMachine(t, fakehost.Current, `{}`)
	m.Link = filepath.Join(m.State, "workspace", "hooks", ID)
	if m.install(); host.RealPath(m.hook()) != m.Link || exists(m.hook()+"-link") {
		t.Error("want the link alone")
	}
}

func TestLinkRefusesAWrongFolder(t *testing.T) {
	m := newMachine(t, fakehost.Current, `{}`)
	m.Link = filepath.Join(m.home, "repo")
	m.write(filepath.Join(m.Link, "package.json"), "theirs")
	defer m.untouched(m.home)()
	m.refused("holds other files", filepath.Join(m.Link, ID))
	m.Link = m.hook()
	m.refused("where the link goes")
}

func TestTheUsersOwnLink(t *testing.T) {
	m := newMachine(t, fakehost.Current, `{}`)
	dir := m.repo()
	m.link("../../repo/hooks/"+ID, m.hook())
	defer m.untouched(dir)()
	for range 2 {
		if r := m.install(); len(r.Notes) != 1 || !strings.Contains(r.Notes[0], "install --link '"+dir) {
			t.Errorf("notes: %q", r.Notes)
		}
	}
	m.wantBridge()
	m.uninstall()
	if !isLink(m.hook()) || exists(m.hook()+"-link") {
		t.Error("uninstall must keep the user's link, and remove the folder beside it")
	}
}

func TestALinkToAnotherLogger(t *testing.T) {
	m := newMachine(t, fakehost.Early, `{}`)
	dir := filepath.Join(m.home, "older")
	m.write(filepath.Join(dir, "handler.ts"), "theirs")
	m.link(dir, m.hook())
	defer m.untouched(dir)()
	m.install()
	m.wantLinked(m.hook() + "-link")
	if m.install().Changed || len(Outdated(m.hook()+"-link")) > 0 {
		t.Error("the copy beside the link is not stable and whole")
	}

	m.must(os.Remove(m.hook()))
	m.install()
	m.wantLinked(m.hook())
	if exists(m.hook() + "-link") {
		t.Error("the copy beside the link outlived it")
	}
}

func TestADanglingLinkBecomesAFolder(t *testing.T) {
	m := newMachine(t, fakehost.Early, `{}`)
	m.Link = filepath.Join(m.home, "repo")
	m.install()
	m.must(os.RemoveAll(m.Link))
	m.Link = ""
	if m.install(); isLink(m.hook()) || len(Outdated(m.hook())) > 0 || exists(m.hook()+"-link") || exists(filepath.Join(m.home, "repo")) {
		t.Error("want a plain folder and nothing else")
	}
}

func TestTheWholeHooksFolderIsALink(t *testing.T) {
	m := newMachine(t, fakehost.Current, `{}`)
	hooks := filepath.Dir(m.repo())
	m.link(hooks, filepath.Dir(m.hook()))
	defer m.untouched(hooks)()
	m.install()
	m.wantLinked(m.hook())
	m.uninstall()
}

func TestAnotherLoggersFolderIsMovedAside(t *testing.T) {
	m := newMachine(t, fakehost.Current, `{}`)
	// OpenClaw would load handler.ts ahead of our handler.js.
	m.write(filepath.Join(m.hook(), "handler.ts"), "theirs")
	m.install()
	aside, _ := filepath.Glob(filepath.Join(m.Own(), "previous-hook-*", "handler.ts"))
	if len(aside) != 1 || len(tree(m.hook())) != len(embedded()) {
		t.Errorf("set aside: %q", aside)
	}
}
