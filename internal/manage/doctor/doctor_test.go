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
	p.options = Options{Target: install.Target{Paths: p.Paths}, Version: "1.0"}
	p.Must(os.MkdirAll(p.State, 0o700))
	fakehost.Setup(t, p.State, fakehost.Current, `{}`)
	p.write(p.program, "#!/bin/sh\necho audit-logger version 1.0\n")
	p.install()
	p.Edit(filepath.Join(p.Own(), "install.json"), func(b []byte) []byte {
		return []byte(strings.Replace(string(b), install.Locate(p.options.Target).Receipt().Installed, record.Timestamp(p.Clock.Add(-time.Hour)), 1))
	})
	p.Add(record.Envelope{Event: record.Gateway, Action: "start"}, record.Content{})
	p.both("run", "first")
	return p
}

func (p *patient) install() {
	_, err := install.Install(p.t.Context(), install.Options{Target: p.options.Target, Program: p.program})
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
func faults(r *Report) []Check {
	return slices.DeleteFunc(slices.Clone(r.Checks), func(c Check) bool { return c.Status == OK || c.Name == "disk" && c.Status == Warn })
}

func named(r *Report, name string) Check {
	if i := slices.IndexFunc(r.Checks, func(c Check) bool { return c.Name == name }); i >= 0 {
		return r.Checks[i]
	}
	return Check{}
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
		status Status
		fix    string // its start
	}{
		{"hook disabled", patch(`{"hooks":{"internal":{"entries":{"audit-logger":{"enabled":false}}}}}`), "hook", Fail, reinstall},
		{"hook unnamed", patch(`{"hooks":null}`), "hook", Warn, reinstall},
		{"master switch off", patch(`{"hooks":{"internal":{"enabled":false}}}`), "hook", Warn, "openclaw hooks enable"},
		{"plugin disabled", patch(`{"plugins":{"entries":{"audit-logger":{"enabled":false}}}}`), "plugin", Fail, reinstall},
		{"plugin not allowed", patch(`{"plugins":{"allow":["other"]}}`), "plugin", Fail, reinstall},
		{"plugin denied", patch(`{"plugins":{"deny":["audit-logger"]}}`), "plugin", Fail, reinstall},
		{"plugin unregistered", patch(`{"plugins":{"load":null}}`), "plugin", Fail, reinstall},
		{"plugins off", patch(`{"plugins":{"enabled":false}}`), "plugin", Fail, "openclaw config set plugins.enabled true"},
		{"plugin broken", func(p *patient) { p.write(filepath.Join(p.options.Hook(), "plugin.js"), "{") }, "plugin", Fail, reinstall},
		{"no access", patch(`{"plugins":{"entries":{"audit-logger":{"hooks":null}}}}`), "access", Fail, reinstall},
		{"folder gone", func(p *patient) { p.Must(os.RemoveAll(p.options.Hook())) }, "hook", Fail, reinstall},
		{"linked by hand", func(p *patient) {
			p.Must(os.Rename(p.options.Hook(), filepath.Join(p.State, "repo")))
			p.Must(os.Symlink("../repo", p.options.Hook()))
		}, "hook", Fail, reinstall},
		{"binary moved", func(p *patient) { p.Must(os.Remove(p.Binary())) }, "binary", Fail, reinstall},
		{"binary cannot run", func(p *patient) { p.Must(os.Chmod(p.Binary(), 0o600)) }, "binary", Fail, reinstall},
		{"older binary", func(p *patient) { p.write(p.Binary(), "#!/bin/sh\necho audit-logger version 0.9\n") }, "versions", Warn, reinstall},
		{"older hook", func(p *patient) { p.write(filepath.Join(p.options.Hook(), "gate.js"), "") }, "versions", Warn, reinstall},
		{"readable log", func(p *patient) { p.Must(os.Chmod(p.Current(), 0o640)) }, "modes", Fail, "chmod"},
		{"readable keys", func(p *patient) { p.Must(os.Chmod(p.Keys(), 0o755)) }, "modes", Fail, "chmod"},
		{"writable binary", func(p *patient) { p.Must(os.Chmod(p.Binary(), 0o777)) }, "modes", Fail, "chmod"},
		{"key lost", func(p *patient) { p.Must(os.RemoveAll(p.Keys())) }, "key", Fail, "cp "},
		{"config broken", func(p *patient) { p.write(p.Config(), "contnet: none\n") }, "config", Fail, "${EDITOR"},
		{"policy broken", func(p *patient) { p.write(p.Policy(), "rulez: []\n") }, "policy", Fail, "${EDITOR"},
		{"log edited", func(p *patient) {
			p.Edit(p.Current(), func(b []byte) []byte { return []byte(strings.Replace(string(b), `"exec"`, `"read"`, 1)) })
		}, "chain", Fail, "audit-logger verify"},
		{"log deleted", func(p *patient) { p.Must(os.Remove(p.Current())) }, "chain", Fail, "audit-logger verify"},
		{"nothing shipped", func(p *patient) {
			p.write(p.Config(), "ship:\n  endpoint: http://127.0.0.1:1\n")
			p.Clock = p.Clock.Add(time.Hour)
		}, "shipping", Warn, "audit-logger ship"},
		{"events lost", func(p *patient) { p.Add(record.Envelope{Event: record.Gap}, record.Content{}) }, "losses", Warn, "audit-logger query"},
		{"plugin unloaded", func(p *patient) { p.Add(record.Envelope{Event: record.Gateway, Action: "stop"}, record.Content{}) }, "gateway", Warn, "openclaw gateway restart"},
		{"ledger off", func(p *patient) { p.ledger = nil }, "capture", Warn, "openclaw audit"},
		{"gateway down", func(p *patient) {
			fakehost.Change(p.t, p.State, func(h *fakehost.Host) { h.Refuse = map[string]string{"audit": "Gateway not reachable"} })
		}, "capture", Warn, "openclaw gateway start"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := newPatient(t)
			c.harm(p)
			r := p.examine()
			got := named(r, c.check)
			if got.Status != c.status || !strings.HasPrefix(got.Fix, c.fix) || r.OK != (c.status == Warn) {
				t.Fatalf("%+v", faults(r))
			}
			if slices.ContainsFunc(faults(r), func(c Check) bool { return c.Fix == "" }) {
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
	for free, want := range map[uint64]Status{0: Fail, 100e6: Warn, 1e12: OK} {
		if got := (&exam{}).judgeSpace(free); got.Status != want {
			t.Errorf("%d bytes: %+v", free, got)
		}
	}
}
