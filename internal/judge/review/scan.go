package review

import (
	"bytes"
	"hash/maphash"
	"sync"
	"time"

	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// leadTime is how long before the window runs and loops are followed, so that
// one that straddles its start is seen whole.
const leadTime = time.Hour

// zone says what a record is read for.
type zone uint8

const (
	inBaseline zone = iota // only who is known, and whether recording is on
	inLead                 // everything, but nothing is reported
	inWindow
)

// entry is a record with what could be worked out from it alone.
type entry struct {
	record.Record
	zone    zone
	args    uint64 // a hash of the call's arguments, or 0 if they cannot be read
	verdict rules.Verdict
	matches []int // of the user's rules
}

// isCall leaves out the wrapper, whose real call has a record of its own.
func (e *entry) isCall() bool { return e.Event == record.ToolCall && e.Tool != record.WrapperTool }

type batch struct {
	entries []entry
	last    []byte // the last sealed line
}

func (v *reviewer) scan() error {
	source := v.Source
	source.Since = time.Time{}
	source.Damaged = v.damaged
	seed := maphash.MakeSeed()
	spare := sync.Pool{New: func() any { return &batch{} }}
	work := func(chunk *store.Chunk) *batch {
		b := spare.Get().(*batch)
		v.decode(b, chunk, seed)
		return b
	}
	return store.Scan(v.ctx, source, work, func(_ *store.Chunk, b *batch) error {
		defer spare.Put(b)
		for i := range b.entries {
			v.see(&b.entries[i])
		}
		if l, err := record.Split(b.last); err == nil {
			v.report.End.moveTo(&l)
		}
		return v.err
	})
}

func (v *reviewer) decode(b *batch, chunk *store.Chunk, seed maphash.Seed) {
	b.entries, b.last = b.entries[:0], nil
	for at, line := range chunk.Lines() {
		seq, ts := record.Peek(line)
		if seq > 0 {
			b.last = line
			if v.zoneOf(seq, string(ts)) == inBaseline && !tellsBaseline(line) {
				continue
			}
		}
		b.entries = append(b.entries, entry{})
		e := &b.entries[len(b.entries)-1]
		if err := e.Decode(line); err != nil {
			b.entries = b.entries[:len(b.entries)-1]
			if day := chunk.File.Day(); !chunk.File.Legacy() && (day == "" || day+"U" > v.since) { // U sorts after the T of any time that day
				chunk.Damaged(at, err)
			}
			continue
		}
		if t := e.Time(); !e.Sealed && !t.IsZero() {
			e.TS = record.Timestamp(t)
		}
		if e.zone = v.zoneOf(e.Seq, e.TS); e.zone != inBaseline {
			v.examine(e, seed)
		}
	}
}

func (v *reviewer) zoneOf(seq int64, ts string) zone {
	switch {
	case v.After != nil && seq > v.After.Seq, v.After == nil && ts >= v.since:
		return inWindow
	case ts >= v.lead:
		return inLead
	}
	return inBaseline
}

// tellsBaseline picks, without decoding, the sealed lines that introduce a
// person or show whether recording is on.
func tellsBaseline(line []byte) bool {
	_, rest, _ := bytes.Cut(line, []byte(`,"event":"`))
	event, _, _ := bytes.Cut(rest, []byte(`"`))
	switch string(event) {
	case record.ToolResult, record.AssistantResponse, record.LLMEnd:
		return false
	case record.ToolCall: // the first of a run, or one outside any
		envelope, _, _ := bytes.Cut(rest, []byte(`,"sig":"`))
		return !bytes.Contains(envelope, []byte(`,"parent":`))
	}
	return true
}

// examine does the part of the work that needs no other record.
func (v *reviewer) examine(e *entry, seed maphash.Seed) {
	for i, rule := range v.rules {
		if e.zone == inWindow && v.accepts(rule.filter, e) {
			e.matches = append(e.matches, i)
		}
	}
	switch e.Event {
	case record.ToolCall, record.ToolResult:
		if raw := e.Raw("params"); raw != nil {
			e.args = maphash.Bytes(seed, essence(e.Tool, raw)) | 1
		}
		if e.Event == record.ToolCall && e.args != 0 {
			e.verdict = rules.Examine(v.Model.Alone(&e.Record))
		}
	case record.Command:
		if e.Action == "bash" {
			e.verdict = rules.Examine(v.Model.Alone(&e.Record))
		}
	case record.Cron:
		switch e.Action {
		case "added", "updated":
			e.verdict = rules.Examine(v.Model.Job(&e.Record))
		case "started": // the job itself was reported when it was added
			if a := v.Model.Alone(&e.Record); a != nil {
				e.verdict = rules.Examine(a)
			}
		}
	}
}

// essence returns the part of a call's arguments that says what it does. The
// host fills in defaults around a command, and the wrapper only adds a name.
func essence(tool string, params []byte) []byte {
	want := "command"
	if tool == record.WrapperTool {
		want = "args"
	}
	found := params
	record.Walk(params, func(name, value []byte) bool {
		if string(name) != want {
			return true
		}
		if found = value; want == "args" {
			found = essence("", value)
		}
		return false
	})
	return found
}
