package judge

import (
	"bytes"
	"context"
	"slices"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/judge/provenance"
	"audit-logger/internal/log/memory"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

const (
	// runsKept is how many of a conversation's runs, with those of its subagents, keep their history.
	runsKept = 32
	// rebuildTime bounds the reading of the log for a lost note. A tool call may be waiting.
	rebuildTime = time.Second
)

// Keeper makes the judges of the records that one writer appends.
type Keeper struct {
	Model *action.Model
	// last is the note that was saved last, as these bytes. The next record is most likely of its session.
	last  note
	bytes []byte
}

// Live is a judge for one record as it is being written. It takes up the
// history of the record's conversation from the writers' memory, and puts it
// back, so it is the same in one process and in many.
type Live struct {
	*Judge
	keeper *Keeper
	notes  *memory.Memory
	scope  record.Envelope // the record's session and run
	note   note
	// savedShared is what outlives conversations, as it was read.
	savedShared []byte
}

// note is what is kept of a session.
type note struct {
	host         string // for a subagent, the session whose note holds the rest
	conversation *provenance.Memory
	runs         []namedHistory // the latest last
	size         int            // of its bytes, when it was read
}

type namedHistory struct {
	run string
	*History
}

func (n *note) pass(c *memory.Codec) {
	c.ID(&n.host)
	if n.host != "" {
		return
	}
	n.conversation.Pass(c)
	memory.List(c, &n.runs, func(h *namedHistory, c *memory.Codec) {
		if c.Reading {
			h.History = &History{}
		}
		c.ID(&h.run)
		h.pass(c)
	})
}

func (h *History) pass(c *memory.Codec) {
	c.Flags(&h.Outside)
	memory.List(c, &h.Staged, func(s *Staged, c *memory.Codec) {
		memory.Number(c, &s.Path)
		memory.Number(c, &s.Marks)
	})
	memory.List(c, &h.Private, func(p *Private, c *memory.Codec) {
		memory.Number(c, &p.Seq)
		memory.Number(c, &p.What)
		memory.Hashes(c, &p.Phrases)
	})
}

func (n *note) encode() []byte {
	const growth = 256 // so that a little more does not copy it all
	c := &memory.Codec{Data: make([]byte, 0, n.size+growth)}
	n.pass(c)
	return c.Data
}

// readNote returns the note of a record's session, and whether it takes in all of its earlier records.
func (k *Keeper) readNote(notes *memory.Memory, e *record.Envelope) (n note, whole bool) {
	data, whole := notes.Note(e)
	if len(data) > 0 && bytes.Equal(data, k.bytes) {
		n, k.last, k.bytes = k.last, note{}, nil // it is about to change
		n.size = len(data)
		return n, whole
	}
	n.conversation = &provenance.Memory{}
	if len(data) == 0 {
		return n, whole
	}
	c := &memory.Codec{Data: data, Reading: true}
	n.pass(c)
	n.size = len(data)
	return n, whole && !c.Short
}

// Resume returns the judge of a record. What the memory has lost is worked out again from the log.
func (k *Keeper) Resume(notes *memory.Memory, e *record.Envelope) *Live {
	scope := record.Envelope{Seq: e.Seq, Session: e.Session, Run: e.Run}
	l := &Live{Judge: New(k.Model), keeper: k, notes: notes, scope: scope}
	var whole bool
	l.note, whole = k.readNote(notes, e)
	if host := l.note.host; whole && host != "" {
		l.note, whole = k.readNote(notes, &record.Envelope{Session: host})
		l.note.host = host
		whole = whole && l.note.runs != nil
	}
	l.savedShared = notes.Read(memory.SharedNote)
	if !whole {
		l.rebuild(e.Time())
	}
	l.shared.Pass(&memory.Codec{Data: l.savedShared, Reading: true})
	l.conversations.put(conversationOf(e), conversation{memory: l.note.conversation, host: l.note.host})
	for _, h := range l.note.runs {
		*l.runs.Use(h.run) = *h.History
	}
	return l
}

// rebuild judges the last day of the log, for its history. If that cannot be done, the conversation is in doubt.
func (l *Live) rebuild(now time.Time) {
	ctx, cancel := context.WithTimeout(context.Background(), rebuildTime)
	defer cancel()
	key := conversationOf(&l.scope)
	var runs []*record.Envelope
	pass := func(*Case) error { return nil }
	visitor := Visitor{Began: pass, Ended: pass, Record: func(r *record.Record, _ Zone, _ *Case, _ any) error {
		if r.Run != "" && conversationOf(&r.Envelope) == key && (len(runs) == 0 || runs[len(runs)-1].Run != r.Run) {
			runs = append(runs, &record.Envelope{Run: r.Run})
		}
		return nil
	}}
	past := New(l.model)
	err := past.walk(ctx, Scope{Source: store.Source{Dir: l.model.Paths.Logs(), Since: now}, Brief: true}, visitor)
	l.note = note{conversation: past.conversations.use(key)}
	if err != nil {
		l.note.conversation.Blind(now)
	}
	for _, e := range runs {
		l.note.remember(e.Run, past.runs.Find(e.Run))
	}
}

func (n *note) remember(run string, h *History) {
	if h == nil {
		return
	}
	n.runs = slices.DeleteFunc(n.runs, func(kept namedHistory) bool { return kept.run == run })
	n.runs = append(n.runs[max(0, len(n.runs)-runsKept+1):], namedHistory{run, h})
}

// Take takes in a record that has been written, and is no call. A call is weighed, and then Started.
func (l *Live) Take(r *record.Record) {
	a := l.model.Alone(r)
	switch {
	case a == nil:
		l.Hear(r)
	case a.ResultOnly() && !l.model.IsWrapper(&r.Envelope):
		l.Ended(Examine(a))
	}
}

// Save puts the history back, once the record has been appended.
func (l *Live) Save(e *record.Envelope) error {
	if len(l.note.runs) == 0 {
		l.note.remember("", &History{}) // so that a subagent can tell this note from a missing one
	}
	for _, run := range []string{RunOf(e), e.ChildRun} {
		l.note.remember(run, l.runs.Find(run))
	}
	l.note.conversation = l.conversations.use(conversationOf(e))
	host, own := l.note.host, l.note
	own.host = ""
	saved := own.encode()
	l.keeper.last, l.keeper.bytes = own, saved
	if host == "" {
		l.notes.Keep(e, saved)
	} else {
		l.notes.Keep(e, l.note.encode())
		l.notes.Keep(&record.Envelope{Seq: e.Seq, Session: host}, saved)
	}
	if child := l.conversations.hostOf(e.ChildSession); child != "" {
		l.notes.Keep(&record.Envelope{Seq: e.Seq, Session: e.ChildSession}, (&note{host: child}).encode())
	}

	c := &memory.Codec{}
	l.shared.Pass(c)
	if bytes.Equal(c.Data, l.savedShared) {
		return nil
	}
	return l.notes.Write(memory.SharedNote, c.Data)
}
