package store

import (
	"cmp"
	"encoding/hex"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"time"

	"gopkg.in/natefinch/lumberjack.v2"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/record"
)

// Writer appends to a log that other processes append to as well. It is for one goroutine.
type Writer struct {
	Home Home
	Keys keys.Dir
	Now  func() time.Time
	// Encode turns the logger's own content, a torn line, into stored bytes. It is where encryption applies.
	Encode func(*record.Content) ([]byte, error)

	current string
	rotator *lumberjack.Logger
	key     *keys.Key
	glanced glance
	used    bool
	tx      *Tx          // the chain's state, carried over while nobody else writes
	left    fs.FileInfo  // the current file as tx left it
	wrote   *record.Line // this writer's last record, which no restored backup makes it forget
}

// NewWriter returns a writer for the log in home. It touches nothing yet.
func NewWriter(home Home, passphrase string) *Writer {
	current := filepath.Join(home.Logs(), CurrentName)
	return &Writer{
		Home:    home,
		Keys:    keys.Dir{Path: home.Keys(), Passphrase: passphrase},
		Now:     time.Now,
		Encode:  func(c *record.Content) ([]byte, error) { return c.Encode(nil) },
		current: current,
		rotator: &lumberjack.Logger{Filename: current},
	}
}

// Update locks the log, recovers its end if need be, and runs change. When it
// returns nil, all that change appended is durable.
func (w *Writer) Update(change func(*Tx) error) error {
	return w.Home.HoldWriters(func() error { return w.update(change) })
}

func (w *Writer) update(change func(*Tx) error) error {
	info, err := os.Stat(w.current)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	tx := w.tx
	w.tx, err = nil, nil
	if tx == nil || info == nil || w.left == nil || !disk.Unchanged(w.left, info) {
		tx = &Tx{w: w, dirty: true}
		defer tx.window.close()
		err = tx.load(info)
	}
	if err == nil {
		err = change(tx)
	}
	if err == nil {
		err = tx.Commit()
	}
	if err != nil {
		tx.restoreTorn()
		return err
	}
	// A process that writes once never pays for reading the whole window.
	if w.used {
		tx.window.complete()
	}
	if tx.window.more == nil {
		w.tx = tx
	}
	w.used = true
	return nil
}

// Tx is the log while its lock is held.
type Tx struct {
	w      *Writer
	window window
	signer record.Signer
	seq    int64
	prev   record.Hash
	day    string // of the current file; "" while it has no record

	pending []byte // sealed, not yet written
	lastAt  int    // where pending's last line starts
	dirty   bool   // the file may hold bytes that are not durable, such as a killed writer's
	torn    []byte // cut from the file, and not yet durable in a record
}

// Seq returns the last record's "seq".
func (tx *Tx) Seq() int64 { return tx.seq }

// Hash returns the last record's hash.
func (tx *Tx) Hash() record.Hash { return tx.prev }

// Log returns the chain's id.
func (tx *Tx) Log() string { return tx.signer.Log }

// Key returns the key in force.
func (tx *Tx) Key() *keys.Key { return tx.w.key }

// Now returns the writer's clock.
func (tx *Tx) Now() time.Time { return tx.w.Now() }

// Recent yields the last WindowSize envelopes, newest first, with those of
// this transaction. It may pass over those in which no value is hint.
func (tx *Tx) Recent(hint string) iter.Seq[*record.Envelope] { return tx.window.recent(hint, always) }

func always(int64) bool { return true }

// RecentWhile is Recent, but ends at the first record in the files whose "seq" reaches refuses. Reaches may use tx.
func (tx *Tx) RecentWhile(hint string, reaches func(seq int64) bool) iter.Seq[*record.Envelope] {
	return tx.window.recent(hint, reaches)
}

// WithID returns the envelope among Recent that has an id, or nil.
func (tx *Tx) WithID(id string) *record.Envelope { return tx.window.withID(id) }

// Tag returns a short name for s that only the signing key's holder can compute.
func (tx *Tx) Tag(s string) string {
	return hex.EncodeToString(tx.Key().MAC("audit-logger tag\n" + s)[:3])
}

// Append seals a record. It sets Seq, and TS and ID where they are empty, and
// keeps e, which must not change afterwards. Content is from Content.Encode, or nil.
func (tx *Tx) Append(e *record.Envelope, content []byte) error {
	now := record.Timestamp(tx.Now())
	e.TS = min(cmp.Or(e.TS, now), now)
	day := e.TS[:len(time.DateOnly)]
	if tx.day != "" && (day > tx.day || tx.day > now[:len(day)]) {
		if err := tx.Rotate(); err != nil {
			return err
		}
	}
	tx.day = cmp.Or(tx.day, day)
	e.Seq = tx.seq + 1
	if e.ID == "" {
		e.ID = record.NewID()
	}
	e.MapStrings(record.Shorten)

	sealed := tx.signer.Seal(tx.pending, e, tx.prev, content)
	l, err := record.Split(sealed[len(tx.pending):])
	if err != nil {
		return err
	}
	tx.seq, tx.prev = e.Seq, l.Hash()
	tx.lastAt, tx.pending = len(tx.pending), sealed
	tx.pending = append(tx.pending, '\n')
	tx.window.add(e)
	return nil
}

// Commit makes what has been appended durable. Update calls it too.
func (tx *Tx) Commit() error {
	if len(tx.pending) == 0 && !tx.dirty {
		return nil
	}
	f, before, err := disk.Open(tx.w.current, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return err
	}
	defer f.Close()
	if err = disk.Write(f, tx.pending); err == nil {
		err = disk.Sync(f)
	}
	if err == nil && before.Size() == 0 {
		err = disk.SyncDir(tx.w.Home.Logs())
	}
	if err != nil {
		// Nothing here was acknowledged. If this fails too, the next writer finds a torn line.
		_ = disk.Truncate(tx.w.current, before.Size())
		return err
	}
	tx.w.left, _ = f.Stat()
	if len(tx.pending) > 0 {
		tx.leaveHeads(before.Size() == 0)
	}
	tx.pending, tx.dirty, tx.torn = tx.pending[:0], false, nil
	return nil
}

// ChangeKey hands the chain to another key, in a record that the old key signs.
func (tx *Tx) ChangeKey(next *keys.Key) error {
	e := &record.Envelope{Event: record.KeyChange, Action: KeyRotated}
	e.Add("new_key", next.Fingerprint)
	e.Add("public_key", hex.EncodeToString(next.Public()))
	if err := tx.Append(e, nil); err != nil {
		return err
	}
	tx.use(next)
	return nil
}

func (tx *Tx) use(key *keys.Key) {
	tx.w.key, tx.signer.Key, tx.signer.Private = key, key.Fingerprint, key.Private
}
