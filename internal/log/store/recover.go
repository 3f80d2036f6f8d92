package store

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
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

// load finds where the chain ends, and first records whatever is wrong there.
func (tx *Tx) load(current fs.FileInfo) error {
	w := tx.w
	if current == nil || current.Size() == 0 {
		if err := nameBackups(w.Home.Logs()); err != nil {
			return err
		}
	}
	head, _ := ReadHead(w.Home.Head())
	end, err := tx.readEnding(head)
	if err != nil {
		return err
	}
	if end.torn != nil && end.tornAt == 0 { // restoreTorn may have put it there after a failed rotation
		tx.window.complete()
		if err := nameBackups(w.Home.Logs()); err != nil {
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
	moved := false
	if end.last == nil && head == nil {
		moved, err = setAsideOlder(w.Home.Logs())
	} else {
		end.rivals = tx.findRivals(end, head)
		moved, err = tx.dropCopiedDay(end)
	}
	if err != nil {
		return err
	}
	if moved {
		rivals := end.rivals
		tx.window.close()
		tx.window, tx.day = window{}, ""
		if end, err = tx.readEnding(head); err != nil {
			return err
		}
		end.rivals = rivals
	}

	base, cut := tx.furthest(end, head)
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
		pins, err := pinOlder(tx.w.Home.Logs(), base)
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
		if key, err = tx.w.Keys.Newest(tx.w.retiredKeys(base)...); err != nil {
			return "", err
		}
	}
	tx.use(key)
	return lostKey, nil
}

// retiredKeys names the keys that have handed the chain on.
// A restored backup can bring one back, and no verifier would accept it.
func (w *Writer) retiredKeys(base *record.Line) (retired []string) {
	if base == nil {
		return nil
	}
	if KeyAfter(base) != string(base.Key) {
		retired = append(retired, string(base.Key))
	}
	for _, l := range w.handovers() {
		retired = append(retired, string(l.Key))
	}
	return retired
}

// handovers returns the copies of key rotations. It checks no signature.
func (w *Writer) handovers() (lines []*record.Line) {
	text, _ := os.ReadFile(filepath.Join(w.Home.Logs(), HandoverName)) // most logs have none
	for line := range bytes.Lines(text) {
		if l, err := record.Split(Unpad(line)); err == nil {
			lines = append(lines, &l)
		}
	}
	return lines
}

// KeyAfter returns the fingerprint of the key that must sign the record after l.
func KeyAfter(l *record.Line) string {
	var e record.Envelope
	if string(l.Event) == record.KeyChange && e.DecodeFields(l.Fields()) == nil && e.Action == KeyRotated {
		return e.Str("new_key")
	}
	return string(l.Key)
}
