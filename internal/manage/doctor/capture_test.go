package doctor

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"audit-logger/internal/capture/redact"
	"audit-logger/internal/host"
	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/log/record"
)

// As OpenClaw's ledger is read.
const pageRows, defaultPages = 500, 20

func (p *patient) overACP(id string) {
	p.hostRow("started", "run", id)
	p.ledger[len(p.ledger)-1]["toolName"] = "acp_execute"
}

func TestReconciling(t *testing.T) {
	long := strings.Repeat("é", 200)
	for name, c := range map[string]struct {
		act     func(*patient)
		missing int
	}{
		"a call that we lack":     {func(p *patient) { p.hostOnly("run", "b") }, 1},
		"an id repeats in a run":  {func(p *patient) { p.hostOnly("run", "first") }, 1},
		"an id repeats elsewhere": {func(p *patient) { p.hostOnly("other", "first") }, 1},
		"both repeats recorded":   {func(p *patient) { p.both("run", "first") }, 0},
		"another call of the run": {func(p *patient) { p.hostOnly("run", "b"); p.logOnly("run", "c") }, 1},
		"only we have it":         {func(p *patient) { p.logOnly("", "invoked") }, 0},
		"a long id":               {func(p *patient) { p.both("run", long+"a") }, 0},
		"long ids that differ":    {func(p *patient) { p.hostOnly("run", long+"a"); p.logOnly("run", long+"b") }, 1},
		"a redacted id":           {func(p *patient) { p.hostOnly("run", "secret"); p.logOnly("run", redact.Mark+"#1") }, 0},
		"we were told no run":     {func(p *patient) { p.hostOnly("run", "b"); p.logOnly("", "b") }, 0},
		"we were told no id":      {func(p *patient) { p.hostOnly("run", "b"); p.hostOnly("run", "c"); p.logOnly("run", "") }, 1},
		"the host has no id":      {func(p *patient) { p.hostOnly("run", ""); p.logOnly("run", "b") }, 0},
		"no id, and we lack it":   {func(p *patient) { p.hostOnly("run", "") }, 1},
		"a result alone":          {func(p *patient) { p.hostRow("finished", "run", "b"); p.record(record.ToolResult, "run", "b", 0) }, 0},
		"a blocked call we lack":  {func(p *patient) { p.hostRow("finished", "run", "b") }, 1},
		"still running":           {func(p *patient) { p.hostRow("started", "run", "b"); p.record(record.ToolCall, "run", "b", 0) }, 0},
		"over 30 days ago":        {func(p *patient) { p.hostOnly("run", "b"); p.Clock = p.Clock.AddDate(0, 0, 31) }, 0},
		"before the install": {func(p *patient) {
			p.Clock = p.Clock.Add(-2 * time.Hour)
			p.hostOnly("early", "b")
			p.Clock = p.Clock.Add(2 * time.Hour)
		}, 0},
		"pruned": {func(p *patient) {
			p.NextDay()
			p.both("later", "b")
			p.hostOnly("later", "c")
			p.Must(os.Remove(p.Logs() + "/audit-2026-03-01.jsonl"))
		}, 1},
		"over ACP, and we lack it": {func(p *patient) { p.overACP("b") }, 1},
		"over ACP, by the agent's own hooks": {func(p *patient) {
			p.overACP("b")
			call := record.Envelope{Event: record.ToolCall, Tool: "Bash", Run: "its own", Call: "b"}
			call.Add("app", "codex")
			p.Add(call, record.Content{})
		}, 0},
		"the log was deleted": {func(p *patient) { p.Must(os.Remove(p.Current())) }, 1},
		"on a later page": {func(p *patient) {
			for i := range pageRows {
				p.hostOnly("run", strconv.Itoa(i))
			}
		}, pageRows},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPatient(t)
			c.act(p)
			r := p.examine()
			if capture := named(r, "capture"); len(r.Missing) != c.missing || (capture.Status == host.Fail) != (c.missing > 0) {
				t.Errorf("%d missing, want %d: %+v", len(r.Missing), c.missing, capture)
			}
		})
	}
}

func TestTheFixMovesPastAnOutage(t *testing.T) {
	p := newPatient(t)
	p.hostOnly("off", "b")
	p.both("on", "c")
	r := p.examine()
	_, since, _ := strings.Cut(named(r, "capture").Fix, "doctor --since ")
	if r.OK || r.Missing[0].Run != "off" {
		t.Fatalf("%+v", r)
	}
	p.options.Since, _ = record.ParseTime(since, time.UTC)
	if r = p.examine(); !r.OK || r.Compared != 1 {
		t.Errorf("%+v", r)
	}
}

func TestCallsBeforeTheFirstRestartOnlyWarn(t *testing.T) {
	p := newPatient(t)
	p.Clock = p.Clock.Add(-time.Minute)
	p.hostOnly("early", "b")
	if r := p.examine(); !r.OK || len(r.Missing) != 1 || named(r, "capture").Status != host.Warn {
		t.Errorf("%+v", r)
	}
}

func TestALongLedgerIsCutOnlyByDefault(t *testing.T) {
	p := newPatient(t)
	for i := range defaultPages * pageRows {
		p.hostRow("finished", "run", strconv.Itoa(i))
	}
	if r := p.examine(); r.Compared != defaultPages*pageRows || !strings.Contains(named(r, "capture").Detail, "--since 30d") {
		t.Errorf("compared %d: %+v", r.Compared, named(r, "capture"))
	}
	p.options.Since = p.Clock.AddDate(0, 0, -30)
	if r := p.examine(); r.Compared != defaultPages*pageRows+1 {
		t.Errorf("compared %d", r.Compared)
	}
}

func TestUnpairedShare(t *testing.T) {
	p := newPatient(t)
	p.record(record.ToolCall, "run", "b", 0)
	p.logOnly("run", "b")
	p.logOnly("run", "c")
	if got := named(p.examine(), "results").Detail; got != "1 of 4 calls (25.0%) without a result" {
		t.Error(got)
	}
}

func TestAWrapperIsReconciledButNoAction(t *testing.T) {
	p := newPatient(t)
	p.hostOnly("run", "outer")
	p.hostOnly("run", "inner")
	outer := p.Add(record.Envelope{Event: record.ToolCall, Tool: hosttest.WrapperTool, Run: "run", Call: "outer"}, record.Content{})
	p.record(record.ToolResult, "run", "inner", p.record(record.ToolCall, "run", "inner", outer))
	p.Add(record.Envelope{Event: record.Command, Action: record.Bash}, record.Content{})
	if r := p.examine(); r.Calls != 3 || r.Unpaired != 0 || r.Compared != 3 || !r.OK {
		t.Errorf("%+v", r)
	}
}
