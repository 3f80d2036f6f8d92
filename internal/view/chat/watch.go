package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"audit-logger/internal/config"
	"audit-logger/internal/host"
	"audit-logger/internal/judge/provenance"
	"audit-logger/internal/judge/review"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
)

const (
	tickEvery = time.Second
	// settleTime is how far the mark trails the reader: review holds some findings back to see whether they last.
	settleTime = 30 * time.Second
	// farewellLife is how long a former chat that cannot be reached is tried.
	farewellLife = 7 * day
)

var (
	errOff   = errors.New("alerts are off")
	errAgain = errors.New("the review must start again")
)

// watcher follows the log. All of it runs on the reader's goroutine, between two reads.
type watcher struct {
	*Log
	state
	send    func(Message) error
	waiting func() int64

	route  *route
	routed int64 // the "seq" up to which routes have been followed
	config *config.Config
	file   fs.FileInfo // the config's, when it was read

	started, ticked time.Time
	// seen is where the log ended at the last tick, which the reader has passed by the next.
	seen review.Mark
	// settling becomes the mark once it has rested, since rested.
	settling review.Mark
	rested   time.Time

	findings findings
	notices  []notice
	retries  map[host.Chat]retry

	checked time.Time
	stall   stall
}

func (l *Log) watch(ctx context.Context, send func(Message) error, waiting func() int64) error {
	// An old and a new gateway overlap at a restart.
	lock, err := disk.NewLock(filepath.Join(l.Paths.Own(), "alerts.lock"))
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }() // the end of the process lets go of it too
	if _, err := lock.TryLockContext(ctx, tickEvery/4); err != nil {
		return err
	}
	w := &watcher{Log: l, state: l.loadState(), send: send, waiting: waiting, retries: map[host.Chat]retry{}}
	if err := w.resume(); err != nil {
		return err
	}
	if w.route.on() {
		// A plugin that has been switched off can tell so only on a channel that it has got ready before.
		_ = send(Message{Chat: w.route.chat()}) // each real message tries again
	}
	for {
		err := w.follow(ctx)
		if errors.Is(err, errAgain) {
			continue
		}
		if err != nil && ctx.Err() == nil && w.route.on() {
			w.tellFailure(err)
		}
		return err
	}
}

// resume catches up with the routes before any finding is sent, so that a former chat gets none.
func (w *watcher) resume() error {
	w.route = parseRoute([]byte(w.Route))
	if w.route != nil && !w.signed(w.route.sealed) {
		w.sayFarewell("Alerts to this chat have stopped: the key that signed for them is gone, or the record was forged.")
		w.route, w.Route = nil, ""
		w.save()
	}
	routes, err := w.routesAfter(0)
	for _, r := range routes {
		if r.follows(w.route) {
			w.adopt(r)
		}
	}
	if w.isOver() {
		return cmp.Or(err, errOff)
	}
	return nil // a log that cannot be read is for follow to find
}

func (w *watcher) isOver() bool { return !w.route.on() && len(w.Farewells) == 0 }

// adopt puts a route in force.
func (w *watcher) adopt(r *route) {
	if w.route.on() && r.chat() != w.route.chat() {
		what := "switched off"
		if r.on() {
			what = "moved to another chat"
		}
		who := fmt.Sprintf("by %s:%s, in record %d", r.Channel, r.Sender, r.Seq)
		w.sayFarewell(message("Alerts to this chat were "+what, who, "If that was no owner, see /audit."))
	}
	if !w.route.on() {
		w.Mark, w.Told, w.findings, w.notices = r.mark(), nil, findings{}, nil
		w.Head, w.Damage, w.settling = "", "", review.Mark{}
	}
	if r.Action != record.AlertsUnchanged {
		w.Digest = time.Time{}
	}
	w.route, w.Route = r, string(r.line.Head())
	w.save()
}

func (w *watcher) sayFarewell(text string) {
	if w.route.on() {
		w.Farewells = append(w.Farewells, farewell{Chat: w.route.chat(), Text: text, Time: w.Now()})
	}
}

// follow reviews the log from the mark on, as it grows.
func (w *watcher) follow(ctx context.Context) error {
	w.file, _ = os.Stat(w.Paths.Config()) // there may be none
	w.config, _ = w.settings()            // the digest names a fault
	end, err := review.End(w.source())
	if err != nil {
		return err
	}
	if end != nil && isBehind(*end, w.Mark) {
		w.rewind(*end)
	}
	o, err := w.options(ctx, w.Mark.Time.Add(-provenance.Lifetime))
	if err != nil {
		return err
	}
	o.After, o.Live = new(w.Mark), w.hear
	o.Source.Follow, o.Source.CaughtUp = true, func() error { return w.tick(ctx) }
	w.started, w.seen, w.settling, w.routed = w.Now(), review.Mark{}, review.Mark{}, 0
	_, err = review.Run(ctx, o)
	return err
}

// isBehind reports a log that no longer reaches a mark, because it was cut or replaced.
func isBehind(end, mark review.Mark) bool { return end.Log != mark.Log || end.Seq < mark.Seq }

// rewind takes the mark back, since it would hide new records.
func (w *watcher) rewind(end review.Mark) {
	if end.Log != w.Mark.Log {
		end.Seq, w.Acks, w.AcksRead = 0, nil, 0
	}
	w.Mark, w.Told, w.checked = end, nil, time.Time{}
}

// tick does what is due, when the reader has caught up.
func (w *watcher) tick(ctx context.Context) error {
	now := w.Now()
	if now.Sub(w.ticked).Abs() < tickEvery {
		return nil
	}
	w.ticked = now
	end, err := review.End(w.source())
	if err != nil {
		return err
	}
	read := w.seen
	w.seen = *cmp.Or(end, &review.Mark{})
	if w.route.on() {
		w.deliverFindings()
		w.checkStall(w.seen.Seq != read.Seq)
		w.checkChain(ctx)
		w.checkDigest(ctx)
		w.deliverNotices()
	}
	mark := w.Mark.Seq
	if err := w.followRoutes(read); err != nil {
		return err
	}
	if w.Mark.Seq != mark { // they were switched off, and on again
		return errAgain
	}
	w.deliverFarewells()
	w.advance(read)
	switch {
	case w.isOver():
		return errOff
	case read.Seq > 0 && isBehind(w.seen, read), w.seen.Seq > 0 && isBehind(w.seen, w.Mark):
		w.Told = slices.DeleteFunc(w.Told, func(t told) bool { return t.Seq > w.seen.Seq })
		w.checked = time.Time{}
		return errAgain
	case w.configChanged(), now.Sub(w.started).Abs() > day: // a review that is full tells findings apart less well
		return errAgain
	}
	return nil
}

// followRoutes takes in the routes that the reader has passed, so that the old chat first hears what led to a change.
func (w *watcher) followRoutes(read review.Mark) error {
	if read.Seq <= w.routed {
		return nil
	}
	routes, err := w.routesAfter(w.routed)
	for _, r := range routes {
		if r.Seq <= read.Seq && r.follows(w.route) {
			w.adopt(r)
		}
	}
	w.routed = read.Seq
	return err
}

// advance moves the mark past what has been read, has rested and has been delivered.
func (w *watcher) advance(read review.Mark) {
	if w.Now().Sub(w.rested).Abs() < settleTime || len(w.findings.unsent) > 0 {
		return
	}
	if w.settling.Seq > w.Mark.Seq {
		w.Mark = w.settling
		w.Told = slices.DeleteFunc(w.Told, func(t told) bool { return t.Seq <= w.Mark.Seq })
		w.save()
	}
	w.settling, w.rested = read, w.Now()
}

func (w *watcher) configChanged() bool {
	now, _ := os.Stat(w.Paths.Config())
	if now == nil || w.file == nil {
		return (now == nil) != (w.file == nil)
	}
	return !now.ModTime().Equal(w.file.ModTime()) || now.Size() != w.file.Size()
}
