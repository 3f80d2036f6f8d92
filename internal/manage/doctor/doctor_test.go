package doctor

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"audit-logger/internal/host"
	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/host/openclaw"
	"audit-logger/internal/host/openclaw/install"
	"audit-logger/internal/host/openclaw/install/fakehost"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"openclaw": fakehost.Main}) }

// patient is an installation on a fake OpenClaw, with one call that both sides know.
type patient struct {
	*logtest.Log
	t       *testing.T
	options Options
	program string
	ledger  []map[string]any // oldest first
}

func newPatient(t *testing.T) *patient {
	t.Helper()
	p := &patient{Log: logtest.New(t), t: t, program: filepath.Join(t.TempDir(), "program")}
	p.options = Options{Site: host.Site{Paths: p.Paths}, Hosts: []host.Host{openclaw.Host{}}, Model: hosttest.Model(p.Paths), Version: "1.0"}
	p.Must(os.MkdirAll(p.State, 0o700))
	fakehost.Setup(t, p.State, fakehost.Current, `{}`)
	p.write(p.program, "#!/bin/sh\necho audit-logger version 1.0\n")
	p.install()
	p.Edit(filepath.Join(p.Own(), "install.json"), func(b []byte) []byte {
		return []byte(strings.Replace(string(b), install.Locate(p.target()).Receipt().Installed, record.Timestamp(p.Clock.Add(-time.Hour)), 1))
	})
	p.Add(record.Envelope{Event: record.Gateway, Action: "start"}, record.Content{})
	p.both("run", "first")
	return p
}

func (p *patient) target() install.Target { return install.Target{Site: p.options.Site} }

func (p *patient) install() {
	_, err := install.Install(p.t.Context(), host.Installation{Site: p.options.Site, Program: p.program})
	p.Must(err)
}

func (p *patient) write(path, text string) { p.Must(os.WriteFile(path, []byte(text), 0o600)) }

func (p *patient) patch(change string) {
	fakehost.Change(p.t, p.State, func(h *fakehost.Host) { h.Patch("%s", change) })
}

// hostRow adds a row to OpenClaw's ledger.
func (p *patient) hostRow(action, run, id string) {
	row := map[string]any{"action": "tool.action." + action, "occurredAt": p.Clock.UnixMilli(), "runId": run, "toolName": "exec"}
	if id != "" {
		row["toolCallId"] = "sha256:" + record.Sum([]byte(id)).String()
	}
	p.ledger, p.Clock = append(p.ledger, row), p.Clock.Add(time.Millisecond)
}

func (p *patient) hostOnly(run, id string) {
	p.hostRow("started", run, id)
	p.hostRow("finished", run, id)
}

func (p *patient) record(event, run, id string, parent int64) int64 {
	return p.Add(record.Envelope{Event: event, Tool: "exec", Run: run, Call: record.Shorten(id), Parent: parent}, record.Content{})
}

func (p *patient) logOnly(run, id string) {
	p.record(record.ToolResult, run, id, p.record(record.ToolCall, run, id, 0))
}

func (p *patient) both(run, id string) {
	p.hostOnly(run, id)
	p.logOnly(run, id)
}

func (p *patient) examine() *Report {
	fakehost.Change(p.t, p.State, func(h *fakehost.Host) {
		h.Ledger = slices.Clone(p.ledger)
		slices.Reverse(h.Ledger)
	})
	p.options.Now = p.Clock
	return Examine(p.t.Context(), p.options)
}

// faults returns the checks that did not pass, but for the free space, which depends on the machine.
func faults(r *Report) []host.Check {
	return slices.DeleteFunc(slices.Clone(r.Checks), func(c host.Check) bool { return c.Status == host.OK || c.Name == "disk" && c.Status == host.Warn })
}

func named(r *Report, name string) host.Check {
	if i := slices.IndexFunc(r.Checks, func(c host.Check) bool { return c.Name == name }); i >= 0 {
		return r.Checks[i]
	}
	return host.Check{}
}

func TestHealthy(t *testing.T) {
	r := newPatient(t).examine()
	if !r.OK || len(faults(r)) > 0 || r.Compared != 1 || r.Calls != 1 || r.Unpaired != 0 {
		t.Errorf("%+v", r)
	}
}

func TestEachFaultIsFoundAndItsFixWorks(t *testing.T) {
	const reinstall = "audit-logger install"
	patch := func(change string) func(*patient) { return func(p *patient) { p.patch(change) } }
	for _, c := range []struct {
		name   string
		harm   func(*patient)
		check  string
		status host.Status
		fix    string // its start
	}{
		{"hook disabled", patch(`{"hooks":{"internal":{"entries":{"audit-logger":{"enabled":false}}}}}`), "hook", host.Fail, reinstall},
		{"hook unnamed", patch(`{"hooks":null}`), "hook", host.Warn, reinstall},
		{"master switch off", patch(`{"hooks":{"internal":{"enabled":false}}}`), "hook", host.Warn, "openclaw hooks enable"},
		{"plugin disabled", patch(`{"plugins":{"entries":{"audit-logger":{"enabled":false}}}}`), "plugin", host.Fail, reinstall},
		{"plugin not allowed", patch(`{"plugins":{"allow":["other"]}}`), "plugin", host.Fail, reinstall},
		{"plugin denied", patch(`{"plugins":{"deny":["audit-logger"]}}`), "plugin", host.Fail, reinstall},
		{"plugin unregistered", func(p *patient) { p.track("") }, "plugin", host.Fail, reinstall},
		{"plugins off", patch(`{"plugins":{"enabled":false}}`), "plugin", host.Fail, "openclaw config set plugins.enabled true"},
		{"plugin broken", func(p *patient) { p.write(filepath.Join(p.target().Hook(), "plugin.js"), "{") }, "plugin", host.Fail, reinstall},
		{"no access", patch(`{"plugins":{"entries":{"audit-logger":{"hooks":null}}}}`), "access", host.Fail, reinstall},
		{"WhatsApp added later", patch(`{"channels":{"whatsapp":{"dmPolicy":"pairing"}}}`), "whatsapp", host.Fail, reinstall},
		{"folder gone", func(p *patient) { p.Must(os.RemoveAll(p.target().Hook())) }, "hook", host.Fail, reinstall},
		{"linked by hand", func(p *patient) {
			p.Must(os.Rename(p.target().Hook(), filepath.Join(p.State, "repo")))
			p.Must(os.Symlink("../repo", p.target().Hook()))
		}, "hook", host.Fail, reinstall},
		{"binary moved", func(p *patient) { p.Must(os.Remove(p.Binary())) }, "binary", host.Fail, reinstall},
		{"binary cannot run", func(p *patient) { p.Must(os.Chmod(p.Binary(), 0o600)) }, "binary", host.Fail, reinstall},
		{"older binary", func(p *patient) { p.write(p.Binary(), "#!/bin/sh\necho audit-logger version 0.9\n") }, "versions", host.Warn, reinstall},
		{"older hook", func(p *patient) { p.write(filepath.Join(p.target().Hook(), "gate.js"), "") }, "versions", host.Warn, reinstall},
		{"readable log", func(p *patient) { p.Must(os.Chmod(p.Current(), 0o640)) }, "modes", host.Fail, "chmod"},
		{"readable keys", func(p *patient) { p.Must(os.Chmod(p.Keys(), 0o755)) }, "modes", host.Fail, "chmod"},
		{"writable binary", func(p *patient) { p.Must(os.Chmod(p.Binary(), 0o777)) }, "modes", host.Fail, "chmod"},
		{"key lost", func(p *patient) { p.Must(os.RemoveAll(p.Keys())) }, "key", host.Fail, "cp "},
		{"config broken", func(p *patient) { p.write(p.Config(), "contnet: none\n") }, "config", host.Fail, "${EDITOR"},
		{"policy broken", func(p *patient) { p.write(p.Policy(), "rulez: []\n") }, "policy", host.Fail, "${EDITOR"},
		{"log edited", func(p *patient) {
			p.Edit(p.Current(), func(b []byte) []byte { return []byte(strings.Replace(string(b), `"exec"`, `"read"`, 1)) })
		}, "chain", host.Fail, "audit-logger verify"},
		{"log deleted", func(p *patient) { p.Must(os.Remove(p.Current())) }, "chain", host.Fail, "audit-logger verify"},
		{"nothing shipped", func(p *patient) {
			p.write(p.Config(), "ship:\n  endpoint: http://127.0.0.1:1\n")
			p.Clock = p.Clock.Add(time.Hour)
		}, "shipping", host.Warn, "audit-logger ship"},
		{"events lost", func(p *patient) { p.Add(record.Envelope{Event: record.Gap}, record.Content{}) }, "losses", host.Warn, "audit-logger query"},
		{"plugin unloaded", func(p *patient) { p.Add(record.Envelope{Event: record.Gateway, Action: "stop"}, record.Content{}) }, "gateway", host.Warn, "openclaw gateway restart"},
		{"ledger off", func(p *patient) { p.ledger = nil }, "capture", host.Warn, "openclaw audit"},
		{"gateway down", func(p *patient) {
			fakehost.Change(p.t, p.State, func(h *fakehost.Host) { h.Refuse = map[string]string{"audit": "Gateway not reachable"} })
		}, "capture", host.Warn, "openclaw gateway start"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := newPatient(t)
			c.harm(p)
			r := p.examine()
			got := named(r, c.check)
			if got.Status != c.status || !strings.HasPrefix(got.Fix, c.fix) || r.OK != (c.status == host.Warn) {
				t.Fatalf("%+v", faults(r))
			}
			if slices.ContainsFunc(faults(r), func(c host.Check) bool { return c.Fix == "" }) {
				t.Errorf("a fault has no fix: %+v", faults(r))
			}
			switch c.fix {
			case reinstall:
				p.install()
			case "chmod":
				p.Must(exec.CommandContext(t.Context(), "sh", "-c", got.Fix).Run())
			default:
				return
			}
			if left := faults(p.examine()); len(left) > 0 {
				t.Errorf("after the fix: %+v", left)
			}
		})
	}
}

func TestFreeSpace(t *testing.T) {
	for free, want := range map[uint64]host.Status{0: host.Fail, 100e6: host.Warn, 1e12: host.OK} {
		if got := (&exam{}).judgeSpace(free); got.Status != want {
			t.Errorf("%d bytes: %+v", free, got)
		}
	}
}
