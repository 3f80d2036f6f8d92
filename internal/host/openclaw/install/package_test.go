package install

import (
	"path/filepath"
	"testing"

	"audit-logger/internal/host/openclaw/install/fakehost"
)

const (
	archiveFolder = "extensions/audit-logger"
	npmFolder     = "npm/projects/audit-logger-linux-x64/node_modules/audit-logger-linux-x64"
)

// withPackage returns a machine as `openclaw plugins install` leaves it, and the package's folder.
func withPackage(t *testing.T, folder string) (m *machine, dir string) {
	t.Helper()
	m = newMachine(t, fakehost.Current,
		`{"plugins":{"entries":{"audit-logger":{"enabled":true,"config":{"on_failure":"block"}}}}}`)
	dir = filepath.Join(m.State, folder)
	for name, text := range embedded() {
		m.write(filepath.Join(dir, name), string(text))
	}
	m.write(filepath.Join(dir, "bin/linux-x64/audit-logger"), "packaged")
	return m, dir
}

func TestInstallReplacesAPackageAndKeepsItsSettings(t *testing.T) {
	for _, folder := range []string{archiveFolder, npmFolder} {
		t.Run(folder, func(t *testing.T) {
			m, dir := withPackage(t, folder)
			m.install()
			m.wantLinked(m.hook())
			m.wantConfig("plugins.entries.audit-logger.config", `{"on_failure":"block"}`)
			if own := tree(m.Own()); exists(dir) || len(own) != 2 || own["bin/audit-logger"] != "version one" {
				t.Errorf("the package is left, or its binary: %v, %d files", exists(dir), len(own))
			}
			if exists(filepath.Join(m.State, "npm/projects/audit-logger-linux-x64")) {
				t.Error("the package's npm project is left")
			}
			if m.install().Changed {
				t.Error("a repeat changed something")
			}
		})
	}
}

func TestAPackageStaysWhenTheLinkIsRefused(t *testing.T) {
	m, dir := withPackage(t, archiveFolder)
	fakehost.Change(t, m.State, func(h *fakehost.Host) {
		h.Refuse = map[string]string{"plugins install": "blocked by install policy"}
	})
	m.refused("blocked by install policy")
	if !holdsPlugin(dir) {
		t.Error("nothing records now")
	}
}

func TestUninstallRemovesAPackage(t *testing.T) {
	for _, folder := range []string{archiveFolder, npmFolder} {
		t.Run(folder, func(t *testing.T) {
			m, dir := withPackage(t, folder)
			if !m.uninstall().Changed || exists(dir) {
				t.Error("the package is left")
			}
			m.wantConfig("plugins.entries", `{}`)
		})
	}
}
