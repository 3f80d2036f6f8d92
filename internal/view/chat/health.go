package chat

import (
	"context"
	"fmt"
	"slices"
	"time"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/plain"
)

const (
	checkEvery = 5 * time.Minute
	// stallTime is how long events may wait while nothing is recorded.
	stallTime = 30 * time.Second
	// unreadable is the damage of a log that cannot be checked at all.
	unreadable = "unreadable"
)

// verdict is the outcome of a check of the log.
type verdict struct {
	summary string
	damage  string       // stands for what is wrong, or is ""
	head    *record.Line // may be nil
}

// verify checks the days from a time on. They must still hold the record at which the last check ended.
func (w *watcher) verify(ctx context.Context, since time.Time) verdict {
	o := verify.Options{State: w.Paths.Home, Source: store.Source{Since: since}}
	if last, err := record.Split([]byte(w.Head)); err == nil {
		o.Heads = []verify.Head{verify.HeadOf(&last)}
		at, _ := record.ParseTime(string(last.TS), time.UTC) // a zero time only widens the check
		if at.Before(since) {
			o.Source.Since = at
		}
	}
	report, err := verify.Run(ctx, o)
	if err != nil {
		return verdict{summary: "the log cannot be checked: " + err.Error(), damage: unreadable}
	}
	// A head that a signed prune gave up is no damage.
	isPruned := func(p verify.Problem) bool { return p.Kind == verify.Unprovable && p.Seq <= report.Pruned }
	report.Problems = slices.DeleteFunc(report.Problems, isPruned)
	report.OK = len(report.Problems) == 0
	v := verdict{summary: report.Summary(), head: report.Head}
	if !report.OK {
		// The file's name and the message change as the log rotates and grows.
		last := report.Problems[len(report.Problems)-1]
		v.damage = fmt.Sprint(len(report.Problems), " ", last.Kind, " ", last.Seq)
	}
	return v
}

// checkChain tells of new damage in the newest days. The digest repeats it for as long as it lasts.
func (w *watcher) checkChain(ctx context.Context) {
	if w.Now().Sub(w.checked).Abs() < checkEvery || w.isQueued("damage") {
		return
	}
	w.checked = w.Now()
	v := w.verify(ctx, w.Now())
	if ctx.Err() != nil {
		return
	}
	accept := func() {
		w.Damage = v.damage
		if v.head != nil {
			w.Head = string(v.head.Head())
		}
	}
	if v.damage != "" && v.damage != w.Damage {
		const footer = "Run `audit-logger verify --head FILE` with the last digest in FILE."
		w.notices = append(w.notices, notice{"damage", message("Audit alert: verify FAILED", v.summary, footer), accept})
		return
	}
	head, damage := w.Head, w.Damage
	accept()
	if w.Head != head || w.Damage != damage {
		w.save()
	}
}

// tellFailure tells, once, that the log cannot be followed. The plugin starts another watcher to try again.
func (w *watcher) tellFailure(err error) {
	text := message("Audit alert: the log cannot be read", err.Error(), "Run `audit-logger doctor`.")
	if w.Damage != unreadable && w.deliver(w.route.chat(), text) {
		w.Damage = unreadable
		w.save()
	}
}

// stall is a time in which events wait and the log does not grow, as on a full disk. The log itself cannot show it.
type stall struct {
	since time.Time
	told  bool
}

func (w *watcher) checkStall(grew bool) {
	waiting := w.waiting()
	if grew || waiting == 0 || w.stall.since.IsZero() {
		w.stall = stall{since: w.Now()}
	}
	if w.stall.told || w.Now().Sub(w.stall.since) < stallTime || w.isQueued("stall") {
		return
	}
	w.stall.told = true
	text := "Audit alert: recording has stopped, and " + plain.Count(waiting, "event") +
		" could not be written. Run `audit-logger doctor`."
	w.notices = append(w.notices, notice{"stall", text, func() {}})
}
