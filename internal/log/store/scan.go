package store

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync"
)

const (
	maxWorkers = 8
	maxSpins   = 200_000 // about 0.1 ms
	maxChunks  = 2*maxWorkers + 2
)

// Scan reads the source in chunks. It runs work on several at once, and hands
// each result to emit in the log's order, on the calling goroutine. Memory
// does not grow with the log.
func Scan[T any](ctx context.Context, s Source, work func(*Chunk) T, emit func(*Chunk, T) error) error {
	files, err := s.files()
	if err != nil {
		release(files)
		return err
	}
	s.reportOddFiles()
	sc := &scanner[T]{work: work, emit: emit, free: make(chan *job[T], maxChunks)}
	sc.feed = feed{source: &s, end: position{read: map[string]fs.FileInfo{}}}
	sc.workers = min(runtime.GOMAXPROCS(0), maxWorkers)
	for range 2*sc.workers + 2 {
		sc.free <- &job[T]{Chunk: Chunk{ready: make(chan struct{}, 1)}}
	}
	if s.Progress != nil {
		for _, f := range files {
			if info, err := os.Stat(f.Path); err == nil {
				sc.total += info.Size()
			}
		}
	}
	err = sc.pass(ctx, files)
	if err == nil && s.Follow {
		err = follow(ctx, &s, &sc.feed.end, files, func(more []*File) error { return sc.pass(ctx, more) })
	}
	if errors.Is(err, ErrStop) || s.Follow && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

type job[T any] struct {
	Chunk
	result T
}

type scanner[T any] struct {
	work    func(*Chunk) T
	emit    func(*Chunk, T) error
	workers int
	free    chan *job[T]

	read, total int64

	reading sync.Mutex // guards feed and err
	feed    feed
	err     error
}

// pass reads files to their end.
func (sc *scanner[T]) pass(ctx context.Context, files []*File) error {
	sc.feed.queue, sc.err = files, nil
	filter := newFilter(sc.feed.source)
	ordered := make(chan *job[T], maxChunks)
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	for range sc.workers {
		running.Go(func() { sc.run(ctx, filter, ordered) })
	}
	defer func() {
		cancel()
		// A worker that waits on a pipe cannot be interrupted, so it is not waited for.
		if !slices.ContainsFunc(files, func(f *File) bool { return f.piped }) {
			running.Wait()
			sc.feed.closeFile()
			sc.feed.ahead.close()
			release(files)
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case j, more := <-ordered:
			if !more {
				if errors.Is(sc.err, io.EOF) {
					return nil
				}
				return sc.err
			}
			<-j.ready
			if err := sc.deliver(j, filter.Source); err != nil {
				return err
			}
			sc.free <- j
		}
	}
}

// run is one worker. It reads its own chunks, so that they are still in its cache when it scans them.
func (sc *scanner[T]) run(ctx context.Context, filter *filter, ordered chan<- *job[T]) {
	for {
		var j *job[T]
		select {
		case j = <-sc.free:
		case <-ctx.Done():
			return
		}
		if ctx.Err() != nil || !sc.take(j, ordered) {
			sc.free <- j
			return
		}
		j.filter = filter
		j.Data = filter.unlock(j.Data, j.Damaged)
		j.newlines = bytes.Count(j.Data, []byte{'\n'})
		j.result = sc.work(&j.Chunk)
		j.ready <- struct{}{}
		runtime.Gosched() // with every core busy, the emitter would wait until the chunks ran out
	}
}

func (sc *scanner[T]) take(j *job[T], ordered chan<- *job[T]) bool {
	// A read from the page cache is over sooner than a parked goroutine wakes.
	for spins := 0; !sc.reading.TryLock(); spins++ {
		if spins == maxSpins {
			sc.reading.Lock()
			break
		}
	}
	defer sc.reading.Unlock()
	if sc.err != nil {
		return false
	}
	if sc.err = sc.feed.next(&j.Chunk); sc.err != nil {
		close(ordered)
		return false
	}
	ordered <- j
	return true
}

func (sc *scanner[T]) deliver(j *job[T], s *Source) error {
	j.firstLine = j.File.lines + 1
	j.File.lines += j.newlines
	if j.Fault != nil {
		j.File.lines++
		s.report(j.Place(0), j.Fault)
	}
	slices.SortStableFunc(j.problems, func(a, b problem) int { return a.at - b.at })
	place, at := j.Place(0), 0
	for _, p := range j.problems {
		place.Line += bytes.Count(j.Data[at:p.at], []byte{'\n'})
		at = p.at
		s.report(place, p.err)
	}
	if err := sc.emit(&j.Chunk, j.result); err != nil {
		return err
	}
	if sc.read += int64(len(j.Data)); s.Progress != nil && !s.Follow {
		s.Progress(sc.read, sc.total)
	}
	if s.Follow && j.File.piped {
		return s.caughtUp()
	}
	return nil
}
