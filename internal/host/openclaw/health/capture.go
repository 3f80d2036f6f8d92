package health

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/host"
	"audit-logger/internal/host/openclaw/install"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/plain"
)

// ledger implements host.Ledger.
type ledger struct {
	*exam
	period  host.Period
	matcher *matcher
	whole   bool  // all of the period was read
	err     error // why it could not be read
	// gateway is the last start or stop, unless later records show a gateway at work after a stop.
	gateway *record.Record
}

func (e *exam) openLedger(ctx context.Context, period host.Period) host.Ledger {
	l := &ledger{exam: e, period: period, err: errors.New("there is no openclaw command to ask")}
	var calls []call
	if e.program != nil {
		calls, l.whole, l.err = e.readLedger(ctx, period)
	}
	l.matcher = newMatcher(calls)
	return l
}

func (l *ledger) See(r *record.Record) {
	switch r.Event {
	case record.ToolCall, record.ToolResult:
		l.matcher.see(r)
	case record.Gateway:
		l.gateway = r.Clone()
	case record.RunStart, record.UserMessage, record.Recording:
		// At a restart the old gateway's stop can come after the new one's start.
		if l.gateway != nil && l.gateway.Action == "stop" && r.Action != "off" {
			l.gateway = nil
		}
	}
}

func (l *ledger) Compare(actions int) host.Comparison {
	if l.err != nil {
		return host.Comparison{Checks: []host.Check{l.judgeUnread().Named("capture")}}
	}
	calls, missing := l.matcher.calls, l.matcher.missing()
	capture := l.judgeCapture(actions, missing)
	if !l.whole {
		capture.Detail += "; only those from " + calls[0].TS + " on were compared, and --since 30d takes all"
	}
	comparison := host.Comparison{
		Checks:   []host.Check{l.judgeGateway().Named("gateway"), capture.Named("capture")},
		Compared: len(calls),
	}
	for _, c := range missing {
		comparison.Missing = append(comparison.Missing, c.Call)
	}
	return comparison
}

func (l *ledger) judgeUnread() host.Check {
	why := l.err.Error()
	if failed, ok := errors.AsType[*install.ProgramError](l.err); ok {
		why, _, _ = strings.Cut(failed.Said, "\n")
	}
	return host.Finding(host.Warn, l.OpenClaw("gateway", "start"),
		"not proved, because OpenClaw's ledger needs a running gateway: %s", why)
}

// judgeGateway is for a gateway that is known to run.
func (l *ledger) judgeGateway() host.Check {
	restart, last := l.OpenClaw("gateway", "restart"), l.gateway
	switch {
	case store.IsEmpty(l.Logs()), last != nil && last.Action == "stop":
		return host.Finding(host.Warn, restart, "it is running, but the log does not show that it has loaded the plugin")
	case last != nil && last.Str("version") != "" && last.Str("version") != l.version:
		return host.Finding(host.Warn, restart,
			"it started with audit-logger %s, and this is %s", last.Str("version"), l.version)
	}
	return host.Fine("running")
}

func (l *ledger) judgeCapture(actions int, missing []call) host.Check {
	compared, from := len(l.matcher.calls), record.Timestamp(l.period.Since)
	switch {
	case compared == 0 && actions > 0:
		return host.Finding(host.Warn, l.OpenClaw("audit"),
			"not proved: OpenClaw's ledger has none of the calls since %s, so it may be switched off", from)
	case compared == 0:
		try := l.OpenClaw("agent", "--agent", "main", "--message", "Use a tool to list your workspace")
		return host.Finding(host.Warn, try, "not proved yet: the agent has called no tool since %s", from)
	case len(missing) == 0:
		return host.Fine("the log has all of the %s in OpenClaw's ledger since %s", plain.Count(compared, "call"), from)
	}
	last := slices.MaxFunc(missing, func(a, b call) int { return a.end.Compare(b.end) }).end
	accept := l.Command("doctor", "--since", record.Timestamp(last.Add(time.Millisecond)))
	if last.Before(l.period.FirstRecord) {
		return host.Finding(host.Warn, accept,
			"%s came between the install and the first record", plain.Count(len(missing), "call"))
	}
	return host.Finding(host.Fail, accept,
		"the log lacks %s of the %s in OpenClaw's ledger since %s; "+
			"they cannot be recovered, so mend any cause above and check from then on",
		plain.Number(len(missing)), plain.Count(compared, "call"), from)
}
