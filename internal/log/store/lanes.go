package store

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
)

// zippedAhead is how many bytes may be held while archives are unzipped before their turn.
// One gzip stream can use only one core.
const zippedAhead = 8 << 20

// lanes shares the chunks of some files out among workers, and puts them back in order. A worker reads
// its own chunk, so that it is still in the cache for the work. While one reads a file, the others read the next.
type lanes[T any] struct {
	*scanner[T]
	filter *filter
	// inTurn says that a file is opened only when the one before it has ended.
	inTurn bool

	mu      sync.Mutex // guards what follows, and the fields of each lane but its feed
	changed sync.Cond
	queue   []*File    // not opened yet
	open    []*lane[T] // oldest first
	held    int        // the bytes of their jobs
}

// lane is a file that is being read, or whose chunks wait to be emitted.
type lane[T any] struct {
	feed
	jobs []*job[T]
	busy bool  // a worker is reading from the feed
	err  error // io.EOF once the file has ended
}

type job[T any] struct {
	Chunk
	result T
	size   int // as counted in held
	done   bool
}

// pass reads files to their end.
func (sc *scanner[T]) pass(ctx context.Context, files []*File) error {
	piped := slices.ContainsFunc(files, func(f *File) bool { return f.piped })
	ls := &lanes[T]{scanner: sc, filter: newFilter(sc.source), inTurn: piped || sc.source.Follow, queue: files}
	ls.changed.L = &ls.mu
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, ls.wake)
	var running sync.WaitGroup
	for range sc.workers - 1 {
		running.Go(func() { ls.help(ctx) })
	}
	if piped {
		// A worker that waits on a pipe cannot be interrupted, so the caller is none, and none is waited for.
		defer cancel()
		go ls.help(ctx)
		return ls.lead(ctx, func() bool { return false })
	}
	defer func() {
		cancel()
		running.Wait()
		for _, l := range ls.open {
			l.close()
		}
		release(files)
	}()
	return ls.lead(ctx, ls.workOnce)
}

func (ls *lanes[T]) wake() {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.changed.Broadcast()
}

// lead emits the chunks. While none is ready it calls meanwhile, and waits if that found nothing to do.
func (ls *lanes[T]) lead(ctx context.Context, meanwhile func() bool) error {
	ls.mu.Lock()
	for ctx.Err() == nil && len(ls.open)+len(ls.queue) > 0 {
		j, err := ls.nextReady()
		if err != nil {
			ls.mu.Unlock()
			return err
		}
		if j == nil {
			if len(ls.open)+len(ls.queue) > 0 && !meanwhile() {
				ls.changed.Wait()
			}
			continue
		}
		ls.mu.Unlock()
		if err := ls.deliver(j); err != nil {
			return err
		}
		ls.mu.Lock()
		ls.recycle(j)
	}
	ls.mu.Unlock()
	return ctx.Err()
}

// nextReady takes the job whose turn it is, if that is done.
func (ls *lanes[T]) nextReady() (*job[T], error) {
	for len(ls.open) > 0 {
		first := ls.open[0]
		switch {
		case len(first.jobs) > 0 && first.jobs[0].done:
			j := first.jobs[0]
			first.jobs = slices.Delete(first.jobs, 0, 1)
			return j, nil
		case len(first.jobs) > 0 || first.err == nil:
			return nil, nil
		case !errors.Is(first.err, io.EOF):
			return nil, first.err
		}
		ls.open = slices.Delete(ls.open, 0, 1)
		ls.changed.Broadcast()
	}
	return nil, nil
}

func (ls *lanes[T]) recycle(j *job[T]) {
	ls.held -= j.size
	*j = job[T]{Chunk: Chunk{buf: j.buf, problems: j.problems[:0]}}
	ls.spare = append(ls.spare, j)
	ls.changed.Broadcast()
}

// help is a worker beside the caller.
func (ls *lanes[T]) help(ctx context.Context) {
	ls.mu.Lock()
	for ctx.Err() == nil {
		if !ls.workOnce() {
			ls.changed.Wait()
		}
	}
	ls.mu.Unlock()
}

// workOnce reads a chunk and runs the work on it, unless there is none to be had now.
// It is called with the lock held, and lets go of it meanwhile.
func (ls *lanes[T]) workOnce() bool {
	l := ls.pick()
	if l == nil {
		return false
	}
	j := ls.newJob()
	l.busy = true
	ls.mu.Unlock()
	err := l.next(&j.Chunk)
	ls.mu.Lock()
	l.busy, l.err = false, err
	if err != nil {
		ls.recycle(j)
		return true
	}
	j.size = max(len(j.Data), ls.source.ChunkSize)
	l.jobs, ls.held = append(l.jobs, j), ls.held+j.size
	ls.changed.Broadcast()
	ls.mu.Unlock()

	j.prepare(ls.filter)
	j.result = ls.work(&j.Chunk)
	ls.mu.Lock()
	j.done = true
	ls.changed.Broadcast()
	return true
}

// newJob takes the one that was used last, whose buffer may still be in a cache.
func (ls *lanes[T]) newJob() *job[T] {
	last := len(ls.spare) - 1
	if last < 0 {
		return &job[T]{}
	}
	j := ls.spare[last]
	ls.spare = ls.spare[:last]
	return j
}

// pick returns the oldest lane that can be read now, or nil.
func (ls *lanes[T]) pick() *lane[T] {
	reading := false
	for i, l := range ls.open {
		// The first has room of its own, so that the later ones cannot starve it.
		room := i == 0 && len(l.jobs) <= ls.workers || ls.hasRoom(l.file)
		if l.err == nil && !l.busy && room {
			return l
		}
		reading = reading || l.err == nil
	}
	if len(ls.queue) == 0 || reading && ls.inTurn || len(ls.open) > 0 && !ls.hasRoom(ls.queue[0]) {
		return nil
	}
	l := &lane[T]{feed: feed{source: ls.source, file: ls.queue[0], last: len(ls.queue) == 1, end: ls.end}}
	ls.open, ls.queue = append(ls.open, l), ls.queue[1:]
	return l
}

func (ls *lanes[T]) hasRoom(f *File) bool {
	room := (2*ls.workers + 2) * ls.source.ChunkSize
	if strings.HasSuffix(f.Path, ".gz") {
		room = max(room, zippedAhead)
	}
	return ls.held < room
}
