package action

import (
	"bytes"
	"slices"
	"sync"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// Lacks has a bit for each thing that a reader wants, and a record is sure not to have.
type Lacks uint8

// Sift takes a quick look at a sealed line and its parts. It runs on several goroutines.
type Sift func(line []byte, parts *record.Line) Lacks

// of does not ask about an unsealed line, or one in a wrapper's name.
func (s Sift) of(m *Model, r *record.Record) Lacks {
	parts, err := record.Split(r.Line)
	if err != nil || m.IsWrapper(&r.Envelope) {
		return 0
	}
	return s(r.Line, &parts)
}

// sifted is a line that is to be decoded, or else what is left of a call that need not be.
type sifted struct {
	at     int
	line   []byte // nil for such a call
	parent int64
}

// sifting finds the lines of a chunk that no wanted entry is made of: each record that lacks something
// and is no part of an action, and each call that lacks the same thing as its result in the same chunk.
type sifting struct {
	sift  Sift
	tools *skimmer
	lines []sifted
	open  []dullCall
	parts record.Line
}

// dullCall is a call that lacks something, and has no result so far.
type dullCall struct {
	index int // in lines
	seq   int64
	tool  []byte
	lacks Lacks
}

// siftingDecoder returns what takes the place of decode in a walk with a sift.
func (w *walk) siftingDecoder() func([]step, *store.Chunk) []step {
	spare := &sync.Pool{New: func() any { return &sifting{sift: w.sift, tools: w.model.skimmerFor(&Filter{})} }}
	return func(steps []step, chunk *store.Chunk) []step {
		s := spare.Get().(*sifting)
		defer spare.Put(s)
		return s.decode(steps, chunk, w.Keep)
	}
}

func (s *sifting) decode(steps []step, chunk *store.Chunk, keep func([]byte) bool) []step {
	s.lines, s.open = s.lines[:0], s.open[:0]
	for at, line := range chunk.Lines() {
		if keep == nil || keep(line) {
			s.add(at, line)
		}
	}
	for _, each := range s.lines {
		if each.line == nil {
			steps = appendSkimmed(steps, each.parent)
		} else {
			steps = appendDecoded(steps, chunk, each.at, each.line)
		}
	}
	return steps
}

func (s *sifting) add(at int, line []byte) {
	var err error
	s.parts, err = record.Split(line)
	keep := true
	switch event := s.parts.Event; {
	case err != nil, string(event) == record.Approval:
		s.open = s.open[:0] // it may belong with any of them
	case string(event) == record.ToolCall:
		s.noteCall(line)
	case string(event) == record.ToolResult:
		keep = !s.dropsWithCall(line)
	case string(event) != record.Command && string(event) != record.Cron:
		keep = s.sift(line, &s.parts) == 0
	}
	if keep {
		s.lines = append(s.lines, sifted{at: at, line: line, parent: parentIn(s.parts.Fields())})
	}
}

func (s *sifting) noteCall(line []byte) {
	tool := stringField(s.parts.Fields(), `,"tool":"`)
	if len(s.open) >= maxCallsAtOnce || s.tools.judge(tool).wrapper {
		return
	}
	if lacks := s.sift(line, &s.parts); lacks != 0 {
		s.open = append(s.open, dullCall{len(s.lines), s.parts.Seq, tool, lacks})
	}
}

// dropsWithCall drops a result's call, if neither of them is needed.
func (s *sifting) dropsWithCall(line []byte) bool {
	parent, tool := parentIn(s.parts.Fields()), stringField(s.parts.Fields(), `,"tool":"`)
	i := slices.IndexFunc(s.open, func(c dullCall) bool { return c.seq == parent && bytes.Equal(c.tool, tool) })
	if i < 0 {
		isOfAnother := parent > 0 && (len(s.open) == 0 || parent < s.open[0].seq)
		if !isOfAnother {
			s.open = s.open[:0] // it may be paired with one of them by its id
		}
		return false
	}
	call := s.open[i]
	s.open = slices.Delete(s.open, i, i+1)
	if call.lacks&s.sift(line, &s.parts) == 0 {
		return false
	}
	s.lines[call.index].line = nil
	return true
}
