package ship

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"audit-logger/internal/log/record"
)

// keyLength is that of an item's key: the chain's id, and "seq" in 15 digits.
const keyLength = 32 + 15

// sorter puts records in order by chain and "seq", in bounded memory: it writes
// sorted runs to a file, and merges them. Each item is a key and then the line,
// so that byte order is the right one, and copies of a record lie side by side.
type sorter struct {
	file     *os.File
	runBytes int

	items [][]byte
	size  int
	ends  []int64 // of the runs in file
}

func (s *sorter) add(l *record.Line, line []byte) error {
	item := append(append(fmt.Appendf(make([]byte, 0, keyLength+len(line)+1), "%s%015d", l.Log, l.Seq), line...), '\n')
	if s.items, s.size = append(s.items, item), s.size+len(item); s.size < s.runBytes {
		return nil
	}
	return s.spill()
}

func (s *sorter) spill() error {
	slices.SortFunc(s.items, bytes.Compare)
	w := bufio.NewWriterSize(s.file, 64<<10)
	for _, item := range s.items {
		_, _ = w.Write(item) // Flush has the error
	}
	err := w.Flush()
	end, seekErr := s.file.Seek(0, io.SeekCurrent)
	s.items, s.size, s.ends = nil, 0, append(s.ends, end)
	return errors.Join(err, seekErr)
}

type run struct {
	*bufio.Reader
	item []byte
}

// each calls visit with every line that was added, in order. Visit may keep it.
func (s *sorter) each(visit func(line []byte) error) error {
	if err := s.spill(); err != nil {
		return err
	}
	var runs []*run // by their next item
	next := func(r *run) (err error) {
		if r.item, err = r.ReadBytes('\n'); errors.Is(err, io.EOF) {
			return nil
		}
		at, _ := slices.BinarySearchFunc(runs, r, func(a, b *run) int { return bytes.Compare(a.item, b.item) })
		runs = slices.Insert(runs, at, r)
		return err
	}
	start := int64(0)
	for _, end := range s.ends {
		if err := next(&run{Reader: bufio.NewReaderSize(io.NewSectionReader(s.file, start, end-start), 16<<10)}); err != nil {
			return err
		}
		start = end
	}
	for len(runs) > 0 {
		first := runs[0]
		runs = slices.Delete(runs, 0, 1)
		if err := visit(first.item[keyLength : len(first.item)-1]); err != nil {
			return err
		}
		if err := next(first); err != nil {
			return err
		}
	}
	return nil
}
