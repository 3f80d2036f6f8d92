package store

import (
	"bytes"
	"errors"
	"fmt"
	"iter"

	"filippo.io/age"

	"audit-logger/internal/log/record"
)

// Why a stretch of a file gave no line.
var (
	ErrLineSize = errors.New("line is over the limit of 4 MiB")
	errNoTime   = errors.New(`no readable "ts", so --since and --until leave it out`)
	errReturns  = fmt.Errorf("%w: its records end in carriage returns, not line feeds", record.ErrObject)
)

// Chunk is a run of whole lines from one file. Its memory is reused once it has been emitted.
type Chunk struct {
	File *File
	// Data is the bytes as stored, but decrypted where the source has identities.
	// Only a file's last line can lack its newline.
	Data []byte
	// Fault, if set, takes the place of Data: a line too long to hold, or a file that broke off.
	// It is reported through Source.Damaged.
	Fault error

	filter    *filter
	buf       []byte
	newlines  int
	firstLine int
	problems  []problem
}

type problem struct {
	at  int
	err error
}

// filter is a Source's bounds, in the form that is cheapest to test.
type filter struct {
	*Source
	since, until string
	bounded      bool
}

func newFilter(s *Source) *filter {
	f := &filter{Source: s}
	f.since, f.until = s.Bounds()
	f.bounded = f.since != "" || f.until != "" || s.After > 0
	return f
}

// prepare readies a chunk that has been read for the work on it.
func (c *Chunk) prepare(f *filter) {
	c.filter = f
	c.Data = f.unlock(c.Data, c.Damaged)
	c.newlines = bytes.Count(c.Data, []byte{'\n'})
}

// Lines yields each wanted line, cleaned as by Admit, with its offset in Data.
func (c *Chunk) Lines() iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for at := 0; at < len(c.Data); {
			n := bytes.IndexByte(c.Data[at:], '\n')
			if n < 0 {
				n = len(c.Data) - at
			}
			if line := c.Admit(at, at+n); line != nil && !yield(at, line) {
				return
			}
			at += n + 1
		}
	}
}

// Admit returns the line Data[start:end] without a byte order mark or
// surrounding space. It returns nil if that is blank or out of the source's bounds.
func (c *Chunk) Admit(start, end int) []byte {
	// A file of such records is one line, which would pass for its first record.
	if c.newlines <= 1 && bytes.Contains(c.Data[start:end], []byte("}\r{")) {
		c.Damaged(start, errReturns)
		return nil
	}
	line, err := c.filter.admit(c.Data[start:end])
	if err != nil {
		c.Damaged(start, err)
	}
	return line
}

func (f *filter) admit(line []byte) ([]byte, error) {
	line = Unpad(line)
	if len(line) == 0 {
		return nil, nil
	}
	if !f.bounded {
		return line, nil
	}
	seq, ts := record.Peek(line)
	if seq == 0 {
		var r record.Record
		if r.Decode(line) != nil {
			return line, nil //nolint:nilerr // whoever decodes it reports it
		}
		t := r.Time()
		if t.IsZero() && (f.since != "" || f.until != "") {
			return nil, errNoTime
		}
		seq, ts = r.Seq, []byte(record.Timestamp(t))
	}
	if seq > 0 && seq <= f.After || string(ts) < f.since || f.until != "" && string(ts) >= f.until {
		return nil, nil
	}
	return line, nil
}

// Damaged notes that the line at an offset in Data cannot be read. The source hears of it in order.
func (c *Chunk) Damaged(at int, err error) { c.problems = append(c.problems, problem{at, err}) }

// Place returns the file and line of an offset in Data. It is known only while the chunk is emitted.
func (c *Chunk) Place(at int) Place {
	return Place{c.File.Path, c.firstLine + bytes.Count(c.Data[:at], []byte{'\n'})}
}

// ageMark is how every "enc" starts: age's header, in base64.
const ageMark = "YWdlLWVuY3J5cHRpb24"

// unlock returns data with each encrypted line decrypted, where the identities can.
func (f *filter) unlock(data []byte, damaged func(at int, err error)) []byte {
	nothingToLearn := len(f.Identities) == 0 && (f.Locked == nil || f.Locked.Load())
	if nothingToLearn || !bytes.Contains(data, []byte(ageMark)) {
		return data
	}
	var out []byte
	for raw := range bytes.Lines(data) {
		line, _ := f.admit(bytes.TrimSuffix(raw, []byte{'\n'}))
		if l, err := record.Split(line); err == nil && l.Encrypted() {
			if len(f.Identities) == 0 {
				f.Locked.Store(true)
				break
			}
			opened, err := l.Decrypt(f.Identities)
			if _, foreign := errors.AsType[*age.NoIdentityMatchError](err); err == nil {
				raw = append(opened, raw[len(bytes.TrimSuffix(raw, []byte{'\n'})):]...)
			} else if !foreign {
				damaged(len(out), fmt.Errorf("cannot decrypt: %w", err))
			} else if f.Locked != nil {
				f.Locked.Store(true)
			}
		}
		if len(f.Identities) > 0 {
			out = append(out, raw...)
		}
	}
	if len(f.Identities) == 0 {
		return data
	}
	return out
}
