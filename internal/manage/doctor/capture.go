package doctor

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/host/openclaw/install"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/plain"
)

// clockSlack covers the distance between the host's time for a call and ours.
const clockSlack = time.Minute

// activity is what the log shows of the period.
type activity struct {
	lost     int64          // events that gap records count
	lastLost time.Time      // the last such record
	gateway  *record.Record // the last start or stop, unless later records show a gateway at work after a stop
}

// checkCapture adds the checks that compare the log with the running gateway.
func (e *exam) checkCapture(ctx context.Context, host *install.Host) {
	since, began := e.period(ctx)
	var calls []HostCall
	whole, ledgerErr := true, errors.New("there is no openclaw command to ask")
	if host != nil {
		// The ledger is read first: a call that it holds by then is already on our disk.
		calls, whole, ledgerErr = e.readLedger(ctx, host, since)
	}
	m := newMatcher(calls)
	seen, err := e.readLog(ctx, since, m)
	if err != nil {
		e.add("capture", finding(Fail, e.ours("verify"), "cannot read the log: %v", err))
		return
	}
	e.add("results", e.judgeResults())
	e.add("losses", e.judgeLosses(seen))
	if ledgerErr != nil {
		why := ledgerErr.Error()
		if failed, ok := errors.AsType[*install.HostError](ledgerErr); ok {
			why, _, _ = strings.Cut(failed.Said, "\n")
		}
		e.add("capture", finding(Warn, e.theirs("gateway", "start"), "not proved, because OpenClaw's ledger needs a running gateway: %s", why))
		return
	}
	e.add("gateway", e.judgeGateway(seen))
	e.report.Compared, e.report.Missing = len(calls), append(e.report.Missing, m.missing()...)
	capture := e.judgeCapture(since, began)
	if !whole {
		capture.Detail += "; only those from " + calls[0].TS + " on were compared, and --since 30d takes all"
	}
	e.add("capture", capture)
}

// period returns from when the log should hold every call, and the time of its first record.
func (e *exam) period(ctx context.Context) (since, began time.Time) {
	since, _ = record.ParseTime(e.layout.Receipt().Installed, time.UTC)
	_ = store.Source{Dir: e.Logs()}.Records(ctx, func(r *record.Record) error { // readLog reports a failure
		if !r.Sealed {
			return nil
		}
		// A first record other than 1 means that the log was pruned, or else that the chain check fails.
		if began = r.Time(); since.IsZero() || began.Before(since) || r.Seq > 1 {
			since = began
		}
		return store.ErrStop
	})
	return slices.MaxFunc([]time.Time{since, e.Since, e.Now.Add(-ledgerAge)}, time.Time.Compare), began
}

func (e *exam) readLog(ctx context.Context, since time.Time, m *matcher) (seen activity, err error) {
	open := map[int64]struct{}{}
	source := store.Source{Dir: e.Logs(), Since: since.Add(-clockSlack)}
	sealed := func(line []byte) bool { return bytes.HasPrefix(line, []byte(record.Opening)) }
	err = store.Select(ctx, source, sealed, func(r *record.Record) error {
		inPeriod := !r.Time().Before(since)
		switch r.Event {
		case record.ToolCall:
			m.see(r)
			if inPeriod {
				e.report.Calls++
				open[r.Seq] = struct{}{}
			}
		case record.ToolResult:
			m.see(r)
			delete(open, r.Parent)
		case record.Gap:
			if inPeriod {
				seen.lost, seen.lastLost = seen.lost+max(r.Int("count"), 1), r.Time()
			}
		case record.Gateway:
			seen.gateway = r.Clone()
		case record.RunStart, record.UserMessage, record.Recording:
			// At a restart the old gateway's stop can come after the new one's start.
			if seen.gateway != nil && seen.gateway.Action == "stop" && r.Action != "off" {
				seen.gateway = nil
			}
		}
		return nil
	})
	e.report.Unpaired = len(open)
	return seen, err
}

// judgeResults only informs: some model runtimes never report a result, and nothing here can change that.
func (e *exam) judgeResults() Check {
	r := e.report
	if r.Calls == 0 {
		return fine("no calls in the period")
	}
	return fine("%s of %s (%.1f%%) without a result", plain.Number(r.Unpaired), plain.Count(r.Calls, "call"), 100*float64(r.Unpaired)/float64(r.Calls))
}

func (e *exam) judgeLosses(seen activity) Check {
	if seen.lost == 0 {
		return fine("the hook reported no lost events")
	}
	return finding(Warn, e.ours("query", `select(.event == "gap")`), "the hook reported %s, last at %s; its gap records say why",
		plain.Count(seen.lost, "lost event"), record.Timestamp(seen.lastLost))
}

// judgeGateway is for a gateway that is known to run.
func (e *exam) judgeGateway(seen activity) Check {
	restart := e.theirs("gateway", "restart")
	switch g := seen.gateway; {
	case store.IsEmpty(e.Logs()), g != nil && g.Action == "stop":
		return finding(Warn, restart, "it is running, but the log does not show that it has loaded the plugin")
	case g != nil && g.Str("version") != "" && g.Str("version") != e.Version:
		return finding(Warn, restart, "it started with audit-logger %s, and this is %s", g.Str("version"), e.Version)
	}
	return fine("running")
}

func (e *exam) judgeCapture(since, began time.Time) Check {
	r, from := e.report, record.Timestamp(since)
	if r.Compared == 0 && r.Calls > 0 {
		return finding(Warn, e.theirs("audit"), "not proved: OpenClaw's ledger has none of the calls since %s, so it may be switched off", from)
	}
	if r.Compared == 0 {
		return finding(Warn, e.theirs("agent", "--agent", "main", "--message", "Use a tool to list your workspace"),
			"not proved yet: the agent has called no tool since %s", from)
	}
	if len(r.Missing) == 0 {
		return fine("the log has all of the %s in OpenClaw's ledger since %s", plain.Count(r.Compared, "call"), from)
	}
	last := slices.MaxFunc(r.Missing, func(a, b HostCall) int { return a.end.Compare(b.end) }).end
	accept := e.ours("doctor", "--since", record.Timestamp(last.Add(time.Millisecond)))
	if last.Before(began) {
		return finding(Warn, accept, "%s came between the install and the first record", plain.Count(len(r.Missing), "call"))
	}
	return finding(Fail, accept, "the log lacks %s of the %s in OpenClaw's ledger since %s; they cannot be recovered, so mend any cause above and check from then on",
		plain.Number(len(r.Missing)), plain.Count(r.Compared, "call"), from)
}
