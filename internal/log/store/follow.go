package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"audit-logger/internal/log/record"
)

const pollEvery = 100 * time.Millisecond

func (s *Source) caughtUp() error {
	if s.CaughtUp == nil {
		return nil
	}
	return s.CaughtUp()
}

// follow keeps reading the source's last place. While the file only grows it
// resumes at an offset. After a rotation or rewrite it resumes by "seq".
func follow(ctx context.Context, s *Source, end *position, files []*File, pass func([]*File) error) error {
	if n := len(s.Paths); n > 0 {
		last := s.Paths[n-1]
		if isPipe(last) {
			return nil
		}
		if s.Paths = s.Paths[n-1:]; filepath.Base(last) == CurrentName {
			s.Paths = []string{filepath.Dir(last)}
		}
	}
	for {
		if err := s.caughtUp(); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollEvery):
		}
		more, err := s.since(end, files)
		more = slices.DeleteFunc(more, func(f *File) bool {
			// The current file is told by its offset, which a coarse clock cannot fool.
			old := f.offset == 0 && !f.Current() && end.seen(f)
			if old {
				release([]*File{f})
			}
			return old
		})
		if errors.Is(err, fs.ErrNotExist) || err == nil && len(more) == 0 {
			continue
		}
		if err != nil {
			return err
		}
		files = more
		if err := pass(files); err != nil {
			return err
		}
	}
}

// since returns the files that hold what came after end.
func (s *Source) since(end *position, read []*File) ([]*File, error) {
	if len(read) > 0 {
		last := read[len(read)-1]
		if growing := last.Current() || len(s.Paths) > 0 && s.Paths[0] == last.Path; growing {
			if held, size := end.reopen(last.Path); held != nil && size == end.offset {
				return nil, held.Close()
			} else if held != nil {
				last.held, last.offset = held, end.offset
				return []*File{last}, nil
			} else if !last.Current() && end.seen(last) {
				return nil, nil // an archive, which has no offset to resume at
			}
		}
	}
	if seen, err := record.Split(end.sealed); err == nil {
		newest, err := Source{Dir: s.Dir, Paths: s.Paths}.Last()
		if err != nil || newest == nil {
			return nil, err
		}
		s.After = max(s.After, seen.Seq)
		if !bytes.Equal(newest.Log, seen.Log) {
			s.After = 0
		} else if newest.Seq < seen.Seq {
			s.After, end.sealed = newest.Seq, newest.Head()
			s.report(Place{Path: read[len(read)-1].Path},
				fmt.Errorf("the log was cut back from record %d to %d", seen.Seq, newest.Seq))
		}
	} else if len(read) > 0 && read[0].Legacy() {
		// Only adopted files have been read: go on with the chain.
		files, err := s.files()
		for len(files) > 0 && files[0].Legacy() {
			files = files[1:]
		}
		return files, err
	}
	return s.files()
}
