package doctor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"audit-logger/internal/host"
	"audit-logger/internal/host/openclaw/install/fakehost"
)

func TestAPackageIsExaminedAsOne(t *testing.T) {
	p := newPatient(t)
	dir := filepath.Join(p.State, "extensions", "audit-logger")
	p.Must(os.CopyFS(dir, os.DirFS(p.target().Hook())))
	p.write(filepath.Join(dir, "package.json"), `{"name":"audit-logger-linux-x64"}`)
	if c := named(p.examine(), "plugin"); c.Status != host.Warn || !strings.Contains(c.Detail, "not the package") {
		t.Errorf("beside a link: %+v", c)
	}

	p.patch(`{"hooks":null}`)
	p.track(dir)
	p.Must(os.RemoveAll(p.target().Hook()))
	if found := faults(p.examine()); len(found) > 0 {
		t.Errorf("alone: %+v", found)
	}

	p.patch(`{"plugins":{"entries":{"audit-logger":{"hooks":null}}}}`)
	const grant = "openclaw config set plugins.entries.audit-logger.hooks.allowConversationAccess true"
	if c := named(p.examine(), "access"); c.Fix != grant {
		t.Errorf("without access: %+v", c)
	}
}

// track sets the folder in the record of OpenClaw's installer.
func (p *patient) track(dir string) {
	fakehost.Change(p.t, p.State, func(h *fakehost.Host) { h.Tracked = dir })
}
