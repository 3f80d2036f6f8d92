package memory

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

const (
	notePrefix = "note-"
	// sweptName is the file whose age says when old notes were last removed.
	sweptName = "swept"
	// sweepEvery is how often that is done.
	sweepEvery = 24 * time.Hour
	// noteLife is how long a silent session keeps its note.
	noteLife = 30 * 24 * time.Hour
	// stampSize is the bytes of the "seq" that a note's file starts with.
	stampSize = 8
)

// note is a listener's state of one session.
type note struct {
	seq  int64 // the last record that it takes in
	data []byte
}

// A note belongs to a record's session, or to its run where it has no session.
func scopeOf(e *record.Envelope) string { return cmp.Or(e.Session, e.Run) }

func (m *Memory) noteName(scope string) string {
	return notePrefix + hex.EncodeToString(m.derive("note " + scope)[:16])
}

// Note returns what Keep was last given for the session of e, or for its run if it has no session.
//
// Whole is false if that misses an earlier record: the file was lost, edited or
// put back, or nobody was listening. It is said once, so a listener keeps the doubt in
// its data. A session that is new has no data, and is whole.
func (m *Memory) Note(e *record.Envelope) (data []byte, whole bool) {
	scope := scopeOf(e)
	if scope == "" {
		return nil, true
	}
	n := m.loadNote(m.noteName(scope))
	for r := range m.Recent(scope) {
		if scopeOf(r) == scope && r.Seq != e.Seq {
			return n.data, r.Seq <= n.seq && n.seq <= m.tx.Seq()
		}
	}
	return n.data, true
}

// Keep stores the note that takes in e, a record that has just been appended. A
// listener calls it for every record, also one that changes nothing, because that
// is how Note knows that none was missed. Data should be small, and hold hashes in place of text.
func (m *Memory) Keep(e *record.Envelope, data []byte) {
	scope := scopeOf(e)
	if scope == "" {
		return
	}
	if m.notes == nil {
		m.notes = map[string]*note{}
	}
	m.notes[m.noteName(scope)] = &note{e.Seq, data}
}

func (m *Memory) loadNote(name string) *note {
	if n := m.notes[name]; n != nil {
		return n
	}
	text := m.Read(name)
	if len(text) < stampSize {
		return &note{}
	}
	return &note{int64(binary.BigEndian.Uint64(text)), text[stampSize:]}
}

func (m *Memory) saveNotes() (err error) {
	if len(m.notes) == 0 {
		return nil
	}
	for name, n := range m.notes {
		stamp := binary.BigEndian.AppendUint64(nil, uint64(n.seq))
		err = cmp.Or(err, m.Write(name, stamp, n.data))
	}
	m.notes = nil
	return errors.Join(err, m.sweep())
}

// sweep removes, once a day, the notes of sessions that have long been silent.
func (m *Memory) sweep() error {
	swept, err := os.Stat(filepath.Join(m.dir(), sweptName))
	if err == nil && time.Since(swept.ModTime()).Abs() < sweepEvery {
		return nil
	}
	entries, err := os.ReadDir(m.dir())
	for _, entry := range entries {
		info, infoErr := entry.Info()
		if infoErr == nil && strings.HasPrefix(entry.Name(), notePrefix) && time.Since(info.ModTime()) > noteLife {
			err = cmp.Or(err, os.Remove(filepath.Join(m.dir(), entry.Name())))
		}
	}
	return errors.Join(err, m.Write(sweptName, nil))
}

// SharedNote is the name, for Read and Write, of what a listener keeps for all sessions.
const SharedNote = notePrefix + "shared"

// ForgetNotes removes every note, with the hashes in it. Listeners work them out again from the log.
func ForgetNotes(home store.Home) error {
	dir := New(home).dir()
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), notePrefix) {
			err = cmp.Or(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
