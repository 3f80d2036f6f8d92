package stamp

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"audit-logger/internal/config"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
)

const (
	// gather is how long records collect for one stamp. The rest of the promise is for trying again.
	gather = Promise / 2
	// gatherBlind stands in for it where arguments are encrypted or not stored, so that no finding can be seen.
	gatherBlind = time.Minute
	// farewell is how long a stamper that was told to stop goes on.
	farewell = 4 * time.Second
	// patience is how long a stamper that nobody looks after keeps trying a dead authority.
	patience = time.Hour

	// In paces: the least time between two requests, which doubles with each failure, and the most.
	shortestRest, longestRest = 8, 240
)

// newLock returns the lock of the state folder's one automatic stamper.
func newLock(paths config.Paths) (*flock.Flock, error) {
	return disk.NewLock(filepath.Join(paths.Own(), ".stamp.lock"))
}

// Follow stamps whatever falls due, for as long as the config names an
// authority. When ctx ends, it makes one brief attempt to stamp what is left.
func (s *Stamper) Follow(ctx context.Context) error {
	f, err := s.newFollower()
	if f == nil {
		return err
	}
	err = f.run(ctx, func() bool { return false })
	if ctx.Err() != nil {
		return s.leave(context.WithoutCancel(ctx))
	}
	return err
}

// Linger is Follow for a log that has no gateway: it ends once nothing waits, or if another stamper is at work.
func (s *Stamper) Linger(ctx context.Context) error {
	for {
		f, err := s.newFollower()
		if f == nil {
			return err
		}
		err = f.run(ctx, func() bool { return !f.lock.Locked() || f.backlog.Records == 0 || f.hopeless() })
		// A writer that saw the lock held a moment ago has left its record to us.
		if err != nil || ctx.Err() != nil || f.hopeless() || !Unattended(s.paths()) {
			return err
		}
	}
}

// Unattended reports whether records wait for a stamp, and no stamper is at work. It is quick while one is.
func Unattended(paths config.Paths) bool {
	if _, err := settings(paths); err != nil {
		return false
	}
	lock, err := newLock(paths)
	if err != nil {
		return false
	}
	// A shared lock, so that two who look at once do not take each other for a stamper.
	free, _ := lock.TryRLock()
	_ = lock.Unlock()
	return free && hasBacklog(paths.Home)
}

// leave stamps what is left. The recorder is stopping too, so it first waits for the log to rest.
func (s *Stamper) leave(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, farewell)
	defer cancel()
	for seq, tries := int64(-1), 0; seq != s.last().Seq && tries < 4; tries++ {
		seq = s.last().Seq
		time.Sleep(2 * s.pace())
	}
	if !hasBacklog(s.Writer.Home) {
		return nil
	}
	_, err := s.Stamp(ctx)
	return err
}

func (s *Stamper) pace() time.Duration { return cmp.Or(s.Pace, time.Second/4) }

// last returns the log's last line, or an empty one. An error comes up again when the backlog is read.
func (s *Stamper) last() *record.Line {
	last, _ := s.source().Last()
	return cmp.Or(last, &record.Line{})
}

// follower decides when to stamp.
type follower struct {
	*Stamper
	lock   *flock.Flock
	watch  config.Watch
	gather time.Duration

	seen    int64 // the last "seq" when backlog was read
	backlog Backlog
	due     time.Time
	finding atomic.Int64 // see watchFindings

	rest         time.Time // no request is made before it
	failures     int       // in a row
	failingSince time.Time
}

// newFollower returns nil if the config names no authority.
func (s *Stamper) newFollower() (*follower, error) {
	f := &follower{Stamper: s, watch: config.Watch{Path: s.paths().Config()}, seen: -1}
	err := f.configure()
	if errors.Is(err, ErrNoAuthority) {
		return nil, nil
	}
	if err == nil {
		f.lock, err = newLock(s.paths())
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// configure takes up an edited config.
func (f *follower) configure() error {
	if !f.watch.Changed() {
		return nil
	}
	cfg, err := settings(f.paths())
	if err != nil {
		return err
	}
	f.gather, f.rest = gather, time.Time{}
	if len(cfg.EncryptTo) > 0 || cfg.ContentFor("") == config.None {
		f.gather = gatherBlind
	}
	return nil
}

// run stamps until it is done, ctx ends or the config names no authority. While another stamper works, it waits.
func (f *follower) run(ctx context.Context, done func() bool) error {
	var watcher sync.WaitGroup
	defer watcher.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer func() { _ = f.lock.Unlock() }()
	for {
		if !f.lock.Locked() && f.takeTurn(ctx) {
			watcher.Go(func() { f.keepWatching(ctx) })
		}
		err := f.step(ctx)
		if errors.Is(err, ErrNoAuthority) {
			return nil
		}
		if err != nil || done() {
			return err
		}
		select {
		case <-time.After(f.pace()):
		case <-ctx.Done():
			return nil
		}
	}
}

// keepWatching starts over after an error, such as a file that is replaced under the reader.
func (f *follower) keepWatching(ctx context.Context) {
	for {
		err := f.watchFindings(ctx, &f.finding)
		if err != nil && ctx.Err() == nil {
			f.Note("a high finding may have to wait for its time-stamp: %v", err)
		}
		select {
		case <-time.After(longestRest * f.pace()):
		case <-ctx.Done():
			return
		}
	}
}

// takeTurn tries for longer than Unattended holds the lock.
func (f *follower) takeTurn(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, f.pace())
	defer cancel()
	locked, _ := f.lock.TryLockContext(ctx, f.pace()/4)
	return locked
}

func (f *follower) step(ctx context.Context) error {
	if err := f.configure(); err != nil || !f.lock.Locked() {
		return err
	}
	// While records wait, more of them change nothing. A token from `head --stamp` does.
	if f.backlog.Records > 0 && !f.isDue() && string(f.last().Event) != record.Stamp {
		return nil
	}
	if err := f.readBacklog(); err != nil || !f.isDue() {
		return err
	}
	_, err := f.Stamp(ctx)
	if ctx.Err() == nil {
		f.noteOutcome(err)
	}
	return f.readBacklog()
}

func (f *follower) readBacklog() error {
	seq := f.last().Seq
	if seq == f.seen {
		return nil
	}
	b, err := ReadBacklog(f.Writer.Home)
	if err != nil {
		return err
	}
	if f.backlog.Records == 0 || b.StampedSeq != f.backlog.StampedSeq {
		// Without its monotonic reading the time also passes while the machine sleeps.
		f.due = time.Now().Round(0).Add(f.gather)
	}
	if byRecord := b.Oldest.Add(f.gather); byRecord.Before(f.due) {
		f.due = byRecord
	}
	f.seen, f.backlog = seq, b
	return nil
}

// isDue wants a log's first stamp at once, so that a wrong setting shows while its author is looking.
func (f *follower) isDue() bool {
	now := time.Now()
	if f.backlog.Records == 0 || now.Before(f.rest) {
		return false
	}
	return f.backlog.StampedSeq == 0 || f.finding.Load() > f.backlog.StampedSeq || !now.Before(f.due)
}

func (f *follower) noteOutcome(err error) {
	switch {
	case err == nil && f.failures > 0:
		f.Note("time-stamping works again")
		f.failures = 0
	case err != nil && f.failures == 0:
		f.Note("%v; trying again", err)
		f.failures, f.failingSince = 1, time.Now()
	case err != nil:
		f.failures++
	}
	paces := min(shortestRest<<min(f.failures, 8), longestRest)
	f.rest = time.Now().Add(time.Duration(paces) * f.pace())
}

func (f *follower) hopeless() bool { return f.failures > 0 && time.Since(f.failingSince) > patience }
