package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"sort"
)

const maxWorkers = 8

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
	s.ChunkSize = cmp.Or(s.ChunkSize, usualChunk)
	sc := &scanner[T]{source: &s, work: work, emit: emit, workers: min(runtime.GOMAXPROCS(0), maxWorkers)}
	if s.Follow {
		sc.end = &position{read: map[string]fs.FileInfo{}}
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
		err = follow(ctx, &s, sc.end, files, func(more []*File) error { return sc.pass(ctx, more) })
	}
	if errors.Is(err, ErrStop) || s.Follow && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// scanner is what the passes of one Scan share.
type scanner[T any] struct {
	source  *Source
	work    func(*Chunk) T
	emit    func(*Chunk, T) error
	workers int
	spare   []*job[T]
	end     *position // nil unless the source is followed

	read, total int64
}

func (sc *scanner[T]) deliver(j *job[T]) error {
	s := sc.source
	j.firstLine = j.File.lines + 1
	j.File.lines += j.newlines
	if j.Fault != nil {
		j.File.lines++
		s.report(j.Place(0), j.Fault)
	}
	sort.SliceStable(j.problems, func(a, b int) bool { return j.problems[a].at < j.problems[b].at })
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
