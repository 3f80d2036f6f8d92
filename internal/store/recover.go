package store

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"audit-logger/internal/disk"
	"audit-logger/internal/keys"
	"audit-logger/internal/plain"
	"audit-logger/internal/record"
)

// The values of "action" in recovery and key_change records.
const (
	Torn       = "torn"
	Damaged    = "damaged"
	Cut        = "cut"
	KeyRotated = "rotated"
	KeyLost    = "lost"
)

// maxTorn is how much of a torn line its record quotes: what fits even if every byte needs an escape.
const maxTorn = record.MaxContent / 7

// ending is what a writer finds at the end of the log.
type ending struct {
	last    *record.Line // the newest line that its signature vouches for
	damaged bool         // something that should not be there follows it, or is in it
	torn    []byte       // the start of a last line that has no newline
	tornAt  int64
	size    int64
}

// load finds where the chain ends, and first records whatever is wrong there.
func (tx *Tx) load(current fs.FileInfo) error {
	w := tx.w
	if current == nil || current.Size() == 0 {
		if err := nameBackups(w.Paths.Logs()); err != nil {
			return err
		}
	}
	head, _ := ReadHead(w.Paths.Head())
	end, err := tx.readEnding(head)
	if err != nil {
		return err
	}
	if end.torn != nil && end.tornAt == 0 { // restoreTorn may have put it there after a failed rotation
		tx.window.complete()
		if err := nameBackups(w.Paths.Logs()); err != nil {
			return err
		}
	}
	if head != nil && (end.last == nil || !bytes.Equal(head.Envelope, end.last.Envelope)) {
		if known, valid, err := w.check(head); err != nil {
			return err
		} else if known && !valid {
			head = nil
		}
	}
	if end.last == nil && head == nil {
		if renamed, err := setAsideOlder(w.Paths.Logs()); err != nil {
			return err
		} else if renamed {
			tx.window.close()
			tx.window, tx.day = window{}, ""
			if end, err = tx.readEnding(nil); err != nil {
				return err
			}
		}
	}

	base := end.last
	cut := head != nil && (base == nil || !bytes.Equal(head.Log, base.Log) || head.Seq > base.Seq ||
		head.Seq == base.Seq && !bytes.Equal(head.Envelope, base.Envelope))
	if cut {
		base = head
	}
	lostKey, err := tx.resume(base)
	if err != nil {
		return err
	}
	return tx.recordFindings(end, base, cut, lostKey)
}

// recordFindings writes the logger's own records about the end of the log.
func (tx *Tx) recordFindings(end *ending, base *record.Line, cut bool, lostKey string) error {
	var content []byte
	if end.torn != nil {
		quoted := plain.Prefix(strings.ToValidUTF8(string(end.torn), "\ufffd"), maxTorn)
		var err error
		if content, err = tx.w.Encode(&record.Content{Text: quoted}); err != nil {
			return err
		}
		if err := disk.Truncate(tx.w.current, end.tornAt); err != nil {
			return err
		}
		tx.torn = end.torn
	}
	var findings []*record.Envelope
	if lostKey != "" {
		e := &record.Envelope{Event: record.KeyChange, Action: KeyLost}
		e.Add("old_key", lostKey)
		findings = append(findings, e)
	}
	if end.damaged || cut {
		e := &record.Envelope{Event: record.Recovery, Action: Cut}
		if end.damaged {
			e.Action = Damaged
		}
		if base != nil {
			e.Add("expected_seq", base.Seq)
			e.Add("expected_hash", base.Hash().String())
		}
		if end.last != nil {
			e.Add("found_seq", end.last.Seq)
		}
		findings = append(findings, e)
	} else if base == nil || string(base.Event) == record.Adopt {
		pins, err := pinOlder(tx.w.Paths.Logs(), base)
		if err != nil {
			return err
		}
		findings = append(findings, pins...)
	}
	for _, e := range findings {
		if err := tx.Append(e, nil); err != nil {
			return err
		}
	}
	if end.torn == nil {
		return nil
	}
	e := &record.Envelope{Event: record.Recovery, Action: Torn}
	e.Add("bytes", end.size-end.tornAt)
	return tx.Append(e, content)
}

// restoreTorn puts a torn line back when its record could not be written, for the next writer to find.
func (tx *Tx) restoreTorn() {
	if tx.torn == nil {
		return
	}
	if f, _, err := disk.Open(tx.w.current, os.O_WRONLY|os.O_APPEND); err == nil {
		_ = disk.Write(f, tx.torn)
		_ = f.Close()
	}
}

// readEnding opens the window, and walks back to the last authentic line.
func (tx *Tx) readEnding(head *record.Line) (*ending, error) {
	end := &ending{}
	tx.window.more = &reverseLog{list: func() ([]*File, error) {
		files, err := names(tx.w.Paths.Logs())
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
	return end, nil
}

// openCurrent starts the window at the current file's last whole line, and notes the file's day.
func (tx *Tx) openCurrent(end *ending, head *record.Line) error {
	f, err := os.Open(tx.w.current)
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
		// A whole record that lacks only its newline is kept where it is.
		if l, err := tx.w.authentic(end.torn, head); err != nil {
			return err
		} else if l != nil && l.ContentMatches() {
			end.torn, log.lines.offset = nil, end.size
			if err := tx.w.endLine(); err != nil {
				return err
			}
		}
	}
	if log.lines.offset > 0 {
		err = log.file.peek()
		tx.day = log.file.FirstDay
	}
	return err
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

// loadKey spares a long-lived writer the passphrase's cost, but does not sign with a key whose file is gone.
func (w *Writer) loadKey(fingerprint string) (*keys.Key, error) {
	if w.key != nil && w.key.Fingerprint == fingerprint {
		if _, err := os.Stat(w.Keys.PrivatePath(fingerprint)); err == nil {
			return w.key, nil
		}
	}
	key, err := w.Keys.Load(fingerprint)
	if err == nil {
		w.key = key
	}
	return key, err
}

// resume takes up the chain after base, or starts one. If the key in force is lost, it returns that key's name.
func (tx *Tx) resume(base *record.Line) (lostKey string, err error) {
	var key *keys.Key
	if base == nil {
		tx.signer.Log, tx.prev = record.NewID(), record.Zero()
	} else {
		tx.signer.Log, tx.seq, tx.prev = string(base.Log), base.Seq, base.Hash()
		inForce := KeyAfter(base)
		if key, err = tx.w.loadKey(inForce); errors.Is(err, keys.ErrLost) {
			lostKey = inForce
		} else if err != nil {
			return "", err
		}
	}
	if key == nil {
		if key, err = tx.w.Keys.Newest(); err != nil {
			return "", err
		}
	}
	tx.use(key)
	return lostKey, nil
}

// KeyAfter returns the fingerprint of the key that must sign the record after l.
func KeyAfter(l *record.Line) string {
	var e record.Envelope
	if string(l.Event) == record.KeyChange && e.DecodeFields(l.Fields()) == nil && e.Action == KeyRotated {
		return e.Str("new_key")
	}
	return string(l.Key)
}
