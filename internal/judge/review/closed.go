package review

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// The values of an ack record's "action".
const (
	ackOnce   = "once"
	ackAlways = "always"
	ackUndo   = "undo"
)

// Ack says that someone has looked at a finding. Its strings are hostile.
type Ack struct {
	// Seq and TS are its own record's.
	Seq int64  `json:"seq"`
	TS  string `json:"ts"`
	// Of is the "seq" that the finding showed.
	Of     int64  `json:"of"`
	Rule   string `json:"rule"`
	By     string `json:"by"`
	Note   string `json:"note,omitempty"`
	Always bool   `json:"always,omitempty"`

	names
	rank int // of the occurrence that was looked at, or 0 if the log does not show it
}

// names tell a finding again, also when the record that was acknowledged lies before a review's window.
// They are hashes of logged text, so a record holds them as content.
type names struct {
	group string // of all its occurrences
	deed  string // of this action by these people; "" if it is no action
}

func namesOf(e *entry, f *Finding, key groupKey) (n names) {
	hash := func(parts ...any) string { return record.Sum(fmt.Appendf(nil, "%q", parts)).String()[:32] }
	subject := ""
	if key.subject != 0 {
		subject = e.subject()
	}
	n.group = hash(f.Kind, f.Rule, key.about, subject)
	if e.action != nil && e.args != 0 {
		arguments := withoutNumbers(e.arguments().Raw("params"))
		if e.action.Tool != action.Shell {
			arguments = e.arguments().Raw("params")
		}
		n.deed = hash(f.Kind, f.Rule, e.action.Tool, arguments, e.Channel, e.Sender, e.AlsoFrom)
	}
	return n
}

func ackOf(r *record.Record) *Ack {
	rank, _ := strconv.Atoi(r.Param("rank"))
	return &Ack{
		Seq: r.Seq, TS: r.TS, Of: r.Parent, Rule: r.Rule, By: r.Str("by"), Note: r.Reason, Always: r.Action == ackAlways,
		names: names{group: r.Param("finding"), deed: r.Param("deed")}, rank: rank,
	}
}

// closes reports whether the acknowledgement is of a finding that began before it.
// A review of more days may have a worse occurrence than the one that was looked at, and that keeps it open.
func (a *Ack) closes(f *Finding) bool {
	same := a.Rule == f.Rule && f.Seq < a.Seq && (a.group == f.group || slices.Contains(f.Seqs, a.Of))
	return same && (f.Seq == a.Of || a.rank == 0 || f.rank() <= a.rank)
}

// acks holds the acknowledgements that have not been undone.
type acks struct {
	byGroup, byDeed map[string]*Ack
	byOf            map[int64][]*Ack
}

func (s *acks) any() bool { return len(s.byOf) > 0 }

func (s *acks) add(a *Ack) {
	if s.byOf == nil {
		s.byGroup, s.byDeed, s.byOf = map[string]*Ack{}, map[string]*Ack{}, map[int64][]*Ack{}
	}
	s.byGroup[a.group], s.byOf[a.Of] = a, append(s.byOf[a.Of], a)
	if a.Always && a.deed != "" {
		s.byDeed[a.deed] = a
	}
}

func (s *acks) undo(seq int64) {
	undone := func(a *Ack) bool { return a.Seq == seq }
	maps.DeleteFunc(s.byGroup, func(_ string, a *Ack) bool { return undone(a) })
	maps.DeleteFunc(s.byDeed, func(_ string, a *Ack) bool { return undone(a) })
	for of, list := range s.byOf {
		s.byOf[of] = slices.DeleteFunc(list, undone)
	}
}

// of returns the acknowledgement that covers an occurrence, or nil. One may come before a slow action has ended.
func (s *acks) of(f *Finding) *Ack {
	for _, a := range append(slices.Clip(s.byOf[f.Seq]), s.byGroup[f.group]) {
		if a != nil && a.closes(f) {
			return a
		}
	}
	return s.byDeed[f.deed]
}

// takeAck closes, or opens again, the findings so far that a record speaks of. Later occurrences are a new finding.
func (v *reviewer) takeAck(r *record.Record) {
	if r.Event != record.Ack || !r.Sealed {
		return
	}
	if r.Action == ackUndo {
		v.acks.undo(r.Parent)
		for _, g := range v.groups {
			if g.Ack != nil && g.Ack.Seq == r.Parent {
				g.Ack = nil
			}
		}
		return
	}
	a := ackOf(r)
	v.acks.add(a)
	for _, key := range slices.Collect(maps.Keys(v.groups)) {
		if g := v.groups[key]; g.Ack == nil && a.closes(g) {
			delete(v.groups, key)
			g.Ack, key.ack, key.closed = a, a.Seq, g.Seq
			v.groups[key] = g
		}
	}
}

// takeLaterAcks reads those that came after the window's end.
func (v *reviewer) takeLaterAcks() error {
	source := v.Source
	if source.Until.IsZero() || slices.ContainsFunc(source.Paths, isPipe) {
		return nil
	}
	source.Since, source.Until = source.Until, time.Time{}
	return eachAck(v.ctx, source, v.takeAck)
}

func eachAck(ctx context.Context, source store.Source, visit func(*record.Record)) error {
	source.Damaged, source.Follow = nil, false
	isAck := func(line []byte) bool { return bytes.Equal(eventOf(line), []byte(record.Ack)) }
	return store.Select(ctx, source, isAck, func(r *record.Record) error {
		visit(r)
		return nil
	})
}

// Acks returns a log's acknowledgements that have not been undone, oldest first.
func Acks(ctx context.Context, source store.Source) (all []*Ack, err error) {
	err = eachAck(ctx, source, func(r *record.Record) {
		if r.Action == ackUndo {
			all = slices.DeleteFunc(all, func(a *Ack) bool { return a.Seq == r.Parent })
		} else {
			all = append(all, ackOf(r))
		}
	})
	return all, err
}
