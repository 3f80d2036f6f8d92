package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"filippo.io/age"

	"audit-logger/internal/log/record"
)

// ErrStop ends a scan early and without an error, when a callback returns it.
var ErrStop = errors.New("stop")

// Source says what to read. Callbacks run on the goroutine that started the scan.
type Source struct {
	// Dir is the log's folder, read when there are no Paths. It need not exist.
	Dir string
	// Paths are files, folders or Stdin, read in the order given.
	Paths []string
	Stdin io.Reader

	// Since and Until bound "ts": Since is included and Until is not.
	Since, Until time.Time
	// After leaves out the records up to this "seq", and adopted files.
	After int64
	// Identities decrypt content.
	Identities []age.Identity

	// ChunkSize, if set, is about how many bytes a chunk has, for work that costs much for each.
	ChunkSize int

	// Follow waits for more records at the end, across rotation, until the context is done.
	Follow bool
	// CaughtUp, if set, is called whenever a follower has read all that there is.
	CaughtUp func() error

	// Damaged, if set, hears of each line that cannot be read. The scan goes on.
	Damaged func(Place, error)
	// Progress, if set, hears how many bytes have been read, and the files' size on disk. A follower does not call it.
	Progress func(read, total int64)
	// Locked, if set, is shared by copies of a Source, and becomes true when content stays encrypted.
	Locked *atomic.Bool
}

// Place is a line in a file. Line is 0 where it is not known.
type Place struct {
	Path string
	Line int
}

func (p Place) String() string {
	if p.Path == Stdin {
		p.Path = "stdin"
	}
	if p.Line == 0 {
		return p.Path
	}
	return fmt.Sprintf("%s:%d", p.Path, p.Line)
}

// Bounds returns Since and Until as "ts", each "" if it is not set.
func (s *Source) Bounds() (since, until string) {
	// "ts" has whole milliseconds, so bounds round up.
	if !s.Since.IsZero() {
		since = record.Timestamp(s.Since.Add(time.Millisecond - 1))
	}
	if !s.Until.IsZero() {
		until = record.Timestamp(s.Until.Add(time.Millisecond - 1))
	}
	return since, until
}

// Onward narrows the source to the records after seq, the first of which is of about the time at.
// The time only spares opening the files of earlier days.
func (s Source) Onward(seq int64, at time.Time) Source {
	s.After = max(0, seq)
	if since := at.Add(-time.Hour).UTC().Truncate(24 * time.Hour); since.After(s.Since) {
		s.Since = since
	}
	return s
}

func (s *Source) report(place Place, err error) {
	if s.Damaged != nil {
		s.Damaged(place, err)
	}
}

// wants reports whether a file's name allows it to hold a wanted record.
func (s *Source) wants(f *File) bool {
	if s.After > 0 && f.Legacy() {
		return false
	}
	if s.Since.IsZero() {
		return true
	}
	day := f.Day()
	return day == "" || day >= s.Since.UTC().Format(time.DateOnly)
}

// each calls folder or file for each of the source's places, in order.
func (s *Source) each(folder func(dir string) error, file func(*File)) error {
	if len(s.Paths) == 0 {
		return folder(s.Dir)
	}
	for _, path := range s.Paths {
		if path == Stdin {
			file(&File{Path: path, piped: true})
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		if !info.IsDir() {
			file(&File{Path: path, piped: !info.Mode().IsRegular()})
			continue
		}
		if IsEmpty(path) && !s.Follow {
			return fmt.Errorf("%s holds no audit*.jsonl files", path)
		}
		if err := folder(path); err != nil {
			return err
		}
	}
	return nil
}

// files returns what to read, in order. The caller releases them.
func (s *Source) files() (files []*File, err error) {
	err = s.each(func(dir string) error {
		found, err := snapshot(dir, s.wants)
		for s.After > 0 && len(found) > 1 && found[1].First > 0 && found[1].First <= s.After+1 {
			release(found[:1])
			found = found[1:]
		}
		files = append(files, found...)
		return err
	}, func(f *File) { files = append(files, f) })
	return files, err
}

// Spool copies standard input and other pipes to private files, for readers that
// make several passes. The copies are gone once done is called, or the process ends.
func (s *Source) Spool() (done func(), err error) {
	var copies []*os.File
	done = func() {
		for _, f := range copies {
			_ = f.Close()
		}
	}
	s.Paths = slices.Clone(s.Paths)
	for i, path := range s.Paths {
		if !isPipe(path) {
			continue
		}
		f, copyPath, err := TempFile()
		if err == nil {
			copies = append(copies, f)
			err = s.copy(f, path)
		}
		if err != nil {
			done()
			return nil, err
		}
		s.Paths[i] = copyPath
		s.reportAs(copyPath, path)
	}
	return done, nil
}

// reportAs has damage in a copy reported under the name of what was copied.
func (s *Source) reportAs(copyPath, path string) {
	damaged := s.Damaged
	if damaged == nil {
		return
	}
	s.Damaged = func(place Place, err error) {
		if place.Path == copyPath {
			place.Path = path
		}
		damaged(place, err)
	}
}

func isPipe(path string) bool {
	if path == Stdin {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

func (s *Source) copy(to io.Writer, path string) error {
	from := s.Stdin
	if path != Stdin {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		from = f
	}
	_, err := io.Copy(to, from)
	return err
}

// Records calls visit with each record, oldest first. The record is reused: Clone it to keep it.
func (s Source) Records(ctx context.Context, visit func(*record.Record) error) error {
	return Select(ctx, s, nil, visit)
}

// Select is Records for the lines that keep accepts. Keep runs on several
// goroutines, before a line is decoded, and may be nil.
func Select(ctx context.Context, s Source, keep func(line []byte) bool, visit func(*record.Record) error) error {
	spare := sync.Pool{New: func() any { return new([]record.Record) }}
	return Scan(ctx, s, func(c *Chunk) *[]record.Record {
		decoded := spare.Get().(*[]record.Record)
		records := (*decoded)[:0]
		for at, line := range c.Lines() {
			if keep != nil && !keep(line) {
				continue
			}
			records = append(records, record.Record{})
			if err := records[len(records)-1].Decode(line); err != nil {
				records = records[:len(records)-1]
				c.Damaged(at, err)
			}
		}
		*decoded = records
		return decoded
	}, func(_ *Chunk, decoded *[]record.Record) error {
		defer spare.Put(decoded)
		for i := range *decoded {
			if err := visit(&(*decoded)[i]); err != nil {
				return err
			}
		}
		return nil
	})
}
