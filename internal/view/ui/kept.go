package ui

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"audit-logger/internal/action"
)

const (
	// maxAlike is how many readers of one view are kept. Each has bounded memory, and so then has the dashboard.
	maxAlike = 4
	// grace is how long a first reading goes on with nobody waiting, as between two pages that both need it.
	grace = 3 * time.Second
)

// A reader works out a view. It may return the answer, and is then run again when the log grows. Or it may
// give the answer to r.pause, which returns when the log has grown: it then reads only that, and pauses again.
type reader func(r *request) (any, error)

// question tells one reader from another.
type question struct {
	name, since, until string
	filter             action.Filter
}

func (q question) view() string {
	view, _, _ := strings.Cut(q.name, "?")
	return view
}

// work is a reader's answer.
type work struct {
	value  any
	err    error
	unread unread
	step   int64
	began  time.Time
}

// slot is a reader, which runs on a goroutine of its own. Its fields are guarded by the keeper's lock.
type slot struct {
	question question
	cancel   func()
	wanted   moment // the latest that anyone has asked about
	work     *work  // nil at first
	ended    bool

	// waiting counts the requests for it, and urgent those of them that a page is waiting to show.
	waiting, urgent int
}

// keeper holds the slots of one stretch of the log, the last used last.
type keeper struct {
	mu      sync.Mutex
	changed sync.Cond // anything that the lock guards
	stretch int64
	slots   []*slot
	urgent  int
}

func (k *keeper) lock() {
	k.mu.Lock()
	if k.changed.L == nil {
		k.changed.L = &k.mu
	}
}

func (k *keeper) wake() {
	k.lock()
	defer k.mu.Unlock()
	k.changed.Broadcast()
}

// waitUntil waits, with the lock held, until something is so or the context is done.
func (k *keeper) waitUntil(ctx context.Context, isSo func() bool) error {
	if isSo() {
		return nil
	}
	defer context.AfterFunc(ctx, k.wake)()
	for !isSo() && ctx.Err() == nil {
		k.changed.Wait()
	}
	return ctx.Err()
}

// kept returns what a reader makes of the log as it is now. The name must hold all
// that the reader takes from the request, besides its times and filter.
func (s *Server) kept(r *request, name string, read reader) (any, error) {
	now := s.now(r.ctx)
	since, until := r.source.Bounds()
	q := question{name, since, until, r.filter}
	k := &s.keeper
	k.lock()
	defer k.mu.Unlock()
	for {
		slot := k.slotFor(q, now)
		if slot.cancel == nil {
			k.start(slot, r, read)
		}
		if err := k.await(slot, r, now); err != nil {
			return nil, err
		}
		if w := slot.work; w.step >= now.step {
			r.unread.add(w.unread)
			r.asOf = w.began
			return w.value, w.err
		}
	}
}

// slotFor first forgets all that was worked out in earlier stretches.
func (k *keeper) slotFor(q question, now moment) *slot {
	if now.stretch > k.stretch {
		k.stretch = now.stretch
		k.drop(func(*slot) bool { return true })
	}
	k.drop(func(s *slot) bool { return s.ended && (s.work.step < now.step || s.work.err != nil) })
	found := &slot{question: q}
	if now.stretch < k.stretch {
		found.wanted = now
		return found // the request has been overtaken, and what it starts is for itself
	}
	if i := slices.IndexFunc(k.slots, func(s *slot) bool { return s.question == q }); i >= 0 {
		found = k.slots[i]
		k.slots = slices.Delete(k.slots, i, i+1)
	}
	k.slots = append(k.slots, found)
	alike := slices.DeleteFunc(slices.Clone(k.slots), func(s *slot) bool { return s.question.view() != q.view() })
	if len(alike) > maxAlike {
		k.drop(func(s *slot) bool { return s == alike[0] })
	}
	if now.step > found.wanted.step {
		found.wanted = now
	}
	return found
}

// drop forgets some slots. One that is waited for still gives its answer.
func (k *keeper) drop(unwanted func(*slot) bool) {
	k.slots = slices.DeleteFunc(k.slots, func(s *slot) bool {
		if !unwanted(s) {
			return false
		}
		if s.waiting == 0 {
			s.cancel()
		}
		return true
	})
}

// forget ends every reader.
func (k *keeper) forget() {
	k.lock()
	defer k.mu.Unlock()
	k.drop(func(*slot) bool { return true })
}

// await waits for a slot to reach a moment, or to end.
func (k *keeper) await(s *slot, r *request, now moment) error {
	count := func(n int) {
		s.waiting += n
		if !r.ahead {
			s.urgent, k.urgent = s.urgent+n, k.urgent+n
		}
		k.changed.Broadcast()
	}
	count(1)
	err := k.waitUntil(r.ctx, func() bool { return s.ended || s.work != nil && s.work.step >= now.step })
	count(-1)
	switch {
	case s.waiting > 0:
	case !slices.Contains(k.slots, s):
		s.cancel()
	case s.work == nil:
		time.AfterFunc(grace, func() {
			k.lock()
			defer k.mu.Unlock()
			k.drop(func(each *slot) bool { return each == s && s.work == nil && s.waiting == 0 })
		})
	}
	return err
}

// start runs a slot's reader.
func (k *keeper) start(s *slot, asked *request, read reader) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(asked.ctx))
	s.cancel = cancel
	r := asked.fork(ctx)
	r.moment = s.wanted
	give := func(value any, err error) {
		r.unread.Locked = r.unread.Locked || r.source.Locked.Load()
		s.work = &work{value: value, err: err, unread: r.unread, step: r.moment.step, began: r.asOf}
		k.changed.Broadcast()
	}
	readAgain := false
	r.pause = func(value any) error {
		k.lock()
		defer k.mu.Unlock()
		give(value, nil)
		err := k.waitUntil(ctx, func() bool { return s.wanted.step > r.moment.step })
		r.moment, r.asOf = s.wanted, time.Now()
		if err == nil && r.unread.Damaged && !readAgain {
			return action.ErrChanged // the damage may have been a line that was being written
		}
		return err
	}
	r.source.Progress = k.givingWay(ctx, s)
	go func() {
		value, err := read(r)
		for errors.Is(err, action.ErrChanged) {
			r.unread, readAgain = unread{}, r.unread.Damaged
			value, err = read(r)
		}
		k.lock()
		defer k.mu.Unlock()
		s.ended = true
		give(value, err)
	}()
}

// givingWay returns what a scan calls after each chunk. There a reader waits while pages are waiting only for others.
func (k *keeper) givingWay(ctx context.Context, s *slot) func(read, total int64) {
	return func(int64, int64) {
		k.lock()
		defer k.mu.Unlock()
		_ = k.waitUntil(ctx, func() bool { return k.urgent == 0 || s.urgent > 0 }) // the scan sees the context too
	}
}

// whole keeps a view that depends on all of its parameters.
func (s *Server) whole(name string, read reader) view {
	return func(r *request) (any, error) { return s.kept(r, name+"?"+r.Encode(), read) }
}
