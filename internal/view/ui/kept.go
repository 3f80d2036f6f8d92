package ui

import (
	"context"
	"slices"
	"sync"
	"time"

	"audit-logger/internal/action"
)

const (
	maxKept = 16
	// quickWork is the longest that a reader is kept waiting for what the log has gained.
	quickWork = 150 * time.Millisecond
	// rest is how many times as long as a slow view took passes before it is worked out again.
	rest = 3
	// maxAge is how long a view is trusted on the word of the files' times alone.
	maxAge = time.Minute
)

// work is what a view has worked out from the log.
type work struct {
	value  any
	unread unread
	growth int64
	began  time.Time
	took   time.Duration
}

// question tells one piece of work from another.
type question struct {
	name, since, until string
	filter             action.Filter
}

// slot holds the latest work for one question.
type slot struct {
	question question
	mu       sync.Mutex
	work     *work
	renewing bool
}

// keeper holds the slots of one edition of the log, the last used last.
type keeper struct {
	mu      sync.Mutex
	edition int64
	slots   []*slot
}

// slotFor first forgets all that was worked out from earlier editions.
func (k *keeper) slotFor(q question, edition int64) *slot {
	k.mu.Lock()
	defer k.mu.Unlock()
	if edition > k.edition {
		k.edition, k.slots = edition, nil
	}
	found := &slot{question: q}
	if i := slices.IndexFunc(k.slots, func(s *slot) bool { return s.question == q }); i >= 0 {
		found = k.slots[i]
		k.slots = slices.Delete(k.slots, i, i+1)
	} else if len(k.slots) == maxKept {
		k.slots = slices.Delete(k.slots, 0, 1)
	}
	k.slots = append(k.slots, found)
	return found
}

// forget drops what is kept under a name.
func (k *keeper) forget(name string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.slots = slices.DeleteFunc(k.slots, func(s *slot) bool { return s.question.name == name })
}

// kept answers a question from what has been worked out before, unless the log has been changed since.
// If the log has only grown, a slow view is given as it was, marked as behind, while it is worked out again.
// The name must hold all that compute takes from the request, besides its times and filter.
func (s *Server) kept(r *request, name string, compute view) (any, error) {
	now := s.version()
	since, until := r.source.Bounds()
	slot := s.keeper.slotFor(question{name, since, until, r.filter}, now.Edition)
	slot.mu.Lock()
	defer slot.mu.Unlock()
	old := slot.work
	switch {
	case old != nil && old.growth >= now.Growth && time.Since(old.began) < maxAge+10*old.took:
	case old != nil && old.took > s.patience():
		r.behind = true
		if !slot.renewing && time.Since(old.began) > (1+rest)*old.took {
			slot.renewing = true
			go slot.renew(r.fork(context.WithoutCancel(r.ctx)), now, compute)
		}
	default:
		fresh, err := workOut(r.fork(r.ctx), now, compute)
		if err != nil {
			return nil, err
		}
		slot.work = fresh
	}
	r.unread.add(slot.work.unread)
	r.asOf = slot.work.began
	return slot.work.value, nil
}

func (s *Server) patience() time.Duration {
	if s.impatient {
		return 0
	}
	return quickWork
}

func (s *slot) renew(r *request, now version, compute view) {
	fresh, _ := workOut(r, now, compute) // without it, the next request meets the error itself
	s.mu.Lock()
	defer s.mu.Unlock()
	s.work, s.renewing = fresh, false
}

func workOut(r *request, now version, compute view) (*work, error) {
	began := time.Now()
	value, err := compute(r)
	if err != nil {
		return nil, err
	}
	r.unread.Locked = r.unread.Locked || r.source.Locked.Load()
	return &work{value: value, unread: r.unread, growth: now.Growth, began: began, took: time.Since(began)}, nil
}

// whole keeps a view that depends on all of its parameters.
func (s *Server) whole(name string, compute view) view {
	return func(r *request) (any, error) { return s.kept(r, name+"?"+r.Encode(), compute) }
}
