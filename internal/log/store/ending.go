package store

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/record"
)

// ending is what a writer finds at the end of the log.
type ending struct {
	last    *record.Line // the newest line that its signature vouches for
	damaged bool         // something that should not be there follows it, or is in it
	torn    []byte       // the start of a last line that has no newline
	tornAt  int64
	size    int64
	rivals  []rival
	first   int64 // the current file's first "seq"
}

// readEnding opens the window, and walks back to the last authentic line.
func (tx *Tx) readEnding(head *record.Line) (*ending, error) {
	end := &ending{}
	tx.window.more = &reverseLog{list: func() ([]*File, error) {
		files, err := names(tx.w.Home.Logs())
		return slices.DeleteFunc(files, func(f *File) bool { return f.Current() || f.Legacy() }), err
	}}
	if err := tx.openCurrent(end, head); err != nil {
		return nil, err
	}
	for end.last == nil && len(tx.window.found) < WindowSize {
		line, err := tx.window.more.previous()
		if errors.Is(err, io.EOF) {
			tx.window.close()
			break
		}
		if err != nil && !errors.Is(err, ErrLineSize) {
			return nil, err
		}
		if end.last, err = tx.w.authentic(line, head); err != nil {
			return nil, err
		}
		if end.last == nil {
			line = nil // a forged line is no one's cause
		}
		tx.window.keep(line)
		end.damaged = end.damaged || end.last == nil || !end.last.ContentMatches()
	}
	if tx.window.more != nil {
		tx.window.more.stopAt = func(f *File) bool { return coldArchive(f, tx.Now()) }
	}
	return end, nil
}

// openCurrent starts the window at the current file's last whole line, and notes the file's day.
func (tx *Tx) openCurrent(end *ending, head *record.Line) error {
	f, err := disk.OpenRead(tx.w.current)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	log := tx.window.more
	log.file, log.lines = &File{Path: tx.w.current, held: f}, newReverseFile(f, 0)
	if end.size, err = f.Seek(0, io.SeekEnd); err != nil || end.size == 0 {
		return err
	}
	if end.tornAt, err = lineStart(f, end.size); err != nil {
		return err
	}
	log.lines.offset = end.tornAt
	if end.tornAt < end.size {
		end.torn = make([]byte, min(end.size-end.tornAt, record.MaxLine))
		if _, err := f.ReadAt(end.torn, end.tornAt); err != nil {
			return err
		}
		// A whole record that lacks only its newline is kept where it is, and so are several, for a repair.
		l, err := tx.w.authentic(Unpad(end.torn), head)
		if err != nil {
			return err
		}
		if l != nil && l.ContentMatches() || RunTogether(end.torn) {
			end.torn, log.lines.offset = nil, end.size
			if err := tx.w.endLine(); err != nil {
				return err
			}
		}
	}
	if log.lines.offset > 0 {
		err = log.file.peek()
		end.first, tx.day = log.file.First, log.file.FirstDay
	}
	return err
}

// RunTogether reports whether a line holds records that have lost the line feeds between them. No crash leaves that.
func RunTogether(line []byte) bool {
	return bytes.Contains(line, []byte("}"+record.Opening)) || bytes.Contains(line, []byte("\r"+record.Opening))
}

func (w *Writer) endLine() error {
	f, _, err := disk.Open(w.current, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return err
	}
	return errors.Join(disk.Write(f, []byte{'\n'}), f.Close())
}

// lineStart returns the offset after the last newline before end.
func lineStart(f *os.File, end int64) (int64, error) {
	block := make([]byte, 1024)
	for end > 0 {
		start := max(0, end-int64(len(block)))
		if _, err := f.ReadAt(block[:end-start], start); err != nil {
			return 0, err
		}
		if i := bytes.LastIndexByte(block[:end-start], '\n'); i >= 0 {
			return start + int64(i) + 1, nil
		}
		end = start
	}
	return 0, nil
}

// authentic returns a copy of the line, split, if the chain may be extended from it.
func (w *Writer) authentic(line []byte, head *record.Line) (*record.Line, error) {
	l, err := record.Split(bytes.Clone(line))
	if err != nil {
		return nil, nil //nolint:nilerr // damage is a finding, not a failure
	}
	known, valid, err := w.check(&l)
	// With both halves of the key gone nothing can be checked. The change of key will say so.
	if valid || !known && (head == nil || bytes.Equal(head.Key, l.Key)) {
		return &l, err
	}
	return nil, err
}

// check tests a line's signature, if its key is in the folder.
func (w *Writer) check(l *record.Line) (known, valid bool, err error) {
	key, err := w.loadKey(string(l.Key))
	if err == nil {
		return true, l.SignedWith(key.Private), nil
	}
	if !errors.Is(err, keys.ErrLost) {
		return false, false, err
	}
	if keys.IsFingerprint(string(l.Key)) {
		if public, err := keys.ReadPublic(w.Keys.PublicPath(string(l.Key))); err == nil {
			return true, l.SignedBy(public[0].Key), nil
		}
	}
	return false, false, nil
}
