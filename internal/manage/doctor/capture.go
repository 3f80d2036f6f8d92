package doctor

import (
	"context"
	"slices"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/plain"
)

const (
	// longestPeriod is as far back as a host's ledger goes.
	longestPeriod = 30 * 24 * time.Hour
	// clockSlack covers the distance between the host's time for a call and ours.
	clockSlack = time.Minute
)

// losses are the events that gap records count.
type losses struct {
	count int64
	last  time.Time
}

// checkCapture adds the checks that compare the log with the host's ledger.
func (e *exam) checkCapture(ctx context.Context) {
	since := e.Now
	ledgers := map[string]host.Ledger{}
	for i, health := range e.healths {
		period := e.period(ctx, health.Installed)
		since = slices.MinFunc([]time.Time{since, period.Since}, time.Time.Compare)
		if health.OpenLedger != nil {
			// The ledger is read first: a call that it holds by then is already on our disk.
			ledgers[e.Hosts[i].Name()] = health.OpenLedger(ctx, period)
		}
	}
	lost, err := e.readLog(ctx, since, ledgers)
	if err != nil {
		e.add("capture", host.Finding(host.Fail, e.Command("verify"), "cannot read the log: %v", err))
		return
	}
	e.add("results", e.judgeResults())
	e.add("losses", e.judgeLosses(lost))
	for _, h := range e.Hosts {
		if ledger := ledgers[h.Name()]; ledger != nil {
			comparison := ledger.Compare(e.calls[h.Name()])
			e.report.Checks = append(e.report.Checks, comparison.Checks...)
			e.report.Compared += comparison.Compared
			e.report.Missing = append(e.report.Missing, comparison.Missing...)
		}
	}
}

// period returns the time in which the log should hold every call.
func (e *exam) period(ctx context.Context, installed time.Time) host.Period {
	period := host.Period{Chosen: !e.Since.IsZero(), Progress: e.Paging}
	since := installed
	_ = store.Source{Dir: e.Logs()}.Records(ctx, func(r *record.Record) error { // readLog reports a failure
		if !r.Sealed {
			return nil
		}
		period.FirstRecord = r.Time()
		// A first record other than 1 means that the log was pruned, or else that the chain check fails.
		if since.IsZero() || period.FirstRecord.Before(since) || r.Seq > 1 {
			since = period.FirstRecord
		}
		return store.ErrStop
	})
	period.Since = slices.MaxFunc([]time.Time{since, e.Since, e.Now.Add(-longestPeriod)}, time.Time.Compare)
	return period
}

// readLog counts the period's actions and losses, and shows each ledger its host's records.
func (e *exam) readLog(ctx context.Context, since time.Time, ledgers map[string]host.Ledger) (lost losses, err error) {
	e.calls = map[string]int{}
	count := func(a *action.Action) error {
		if a.First.Time().Before(since) {
			return nil
		}
		e.report.Calls++
		e.calls[a.Host().Name()]++
		if a.Result == nil && a.First.Event != record.Command { // no result is due for a command from chat
			e.report.Unpaired++
		}
		return nil
	}
	first := e.Model.Host(&record.Envelope{}).Name()
	see := func(r *record.Record, _ *action.Action, _ any) error {
		if r.Event == record.Gap && !r.Time().Before(since) {
			lost.count += max(r.Int("count"), 1)
			lost.last = r.Time()
		}
		name := e.Model.Host(&r.Envelope).Name()
		if ledger := ledgers[name]; ledger != nil && r.Sealed {
			ledger.See(r)
		}
		// The first host also lists the calls of agents that work for it, which their own hooks may have recorded.
		if ledger := ledgers[first]; ledger != nil && r.Sealed && name != first && r.Call != "" {
			ledger.See(r)
		}
		return nil
	}
	source := store.Source{Dir: e.Logs(), Since: since.Add(-clockSlack)}
	err = e.Model.Walk(ctx, source, action.Visitor{Record: see, Ended: count})
	return lost, err
}

// judgeResults only informs: some model runtimes never report a result, and nothing here can change that.
func (e *exam) judgeResults() host.Check {
	r := e.report
	if r.Calls == 0 {
		return host.Fine("no calls in the period")
	}
	share := 100 * float64(r.Unpaired) / float64(r.Calls)
	return host.Fine("%s of %s (%.1f%%) without a result", plain.Number(r.Unpaired), plain.Count(r.Calls, "call"), share)
}

func (e *exam) judgeLosses(lost losses) host.Check {
	if lost.count == 0 {
		return host.Fine("the hook reported no lost events")
	}
	return host.Finding(host.Warn, e.Command("query", `select(.event == "gap")`),
		"the hook reported %s, last at %s; its gap records say why",
		plain.Count(lost.count, "lost event"), record.Timestamp(lost.last))
}
