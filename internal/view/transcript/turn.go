package transcript

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

const (
	// reach is how many records back a turn may have begun.
	reach = 8 * store.WindowSize
	// deliveryLag is how long after its run's end a reply may be sent, and runLength how long a run may go on.
	deliveryLag = 2 * time.Minute
	runLength   = time.Hour
)

func isMessage(event string) bool { return event == record.UserMessage || event == record.Command }

// isAnswer reports whether records of a kind can add to a transcript.
func isAnswer(event string) bool { return event == record.LLMEnd || event == record.AssistantResponse }

// isTalk reports whether transcripts draw on records of a kind.
func isTalk(event string) bool {
	return isMessage(event) || isAnswer(event) || event == record.RunStart || event == record.RunInput
}

// mayBeTalk is isTalk for a line.
func mayBeTalk(line []byte) bool {
	l, err := record.Split(line)
	return err != nil || isTalk(string(l.Event))
}

// past yields the talk before a "seq", newest first.
type past func(before int64) iter.Seq[*record.Record]

// history is what came before an answer. Live or from the log, it is the same, and so is the transcript.
type history struct {
	past
	answer *record.Record
	host   action.Talk
}

// session yields the session's talk before a record, newest first, back to the "seq" in *floor.
func (h history) session(before *record.Record, floor *int64) iter.Seq[*record.Record] {
	return func(yield func(*record.Record) bool) {
		for r := range h.past(before.Seq) {
			if r.Seq < max(*floor, h.answer.Seq-reach) || r.Session == h.answer.Session && !yield(r) {
				return
			}
		}
	}
}

// turnID names a turn by its run, or else by its first record. The zero value is no turn.
type turnID struct {
	run   string
	first int64
}

// turnOf returns the turn that an answer belongs to.
func (h history) turnOf(answer *record.Record) turnID {
	switch {
	case answer.Result == record.Error || answer.Action == "tool":
		return turnID{} // not delivered, or a note on a tool's progress
	case answer.Run != "":
		return turnID{run: answer.Run}
	case answer.Parent > 0:
		return turnID{first: answer.Parent}
	}
	// The host reports some deliveries with nothing but their session.
	id, settled, floor := turnID{first: answer.Seq}, answer.Session == "", answer.Seq-store.WindowSize
	for r := range h.session(answer, &floor) {
		age := answer.Time().Sub(r.Time())
		switch recent := age < deliveryLag; {
		case settled && !recent:
			return id
		case r.Event == record.LLMEnd && recent && h.repeats(answer, r):
			return turnID{}
		case settled:
		case isMessage(r.Event):
			id.first = r.Seq
		case r.Event == record.RunStart && age < runLength, r.Event == record.LLMEnd && recent && id.first == answer.Seq:
			id, settled = turnID{run: r.Run}, true
		case isAnswer(r.Event) && (!recent || id.first != answer.Seq):
			settled = true
		}
	}
	return id
}

// repeats reports whether an answer has words, and only those of an earlier one.
func (h history) repeats(answer, earlier *record.Record) bool {
	return answer.Text() != "" && unsaid(h.host, answer.Text(), []string{earlier.Text()}) == ""
}

// turn is a conversation's records from a message up to an answer.
type turn struct {
	id       turnID
	host     action.Talk
	records  []*record.Record // oldest first
	messages map[int64]*record.Record
	start    *record.Record // of its run, if that was recorded
}

// turn gathers the turn that the answer belongs to, or returns nil.
func (h history) turn() *turn {
	id := h.turnOf(h.answer)
	if id == (turnID{}) {
		return nil
	}
	t := &turn{id: id, host: h.host, messages: map[int64]*record.Record{}}
	floor, causes := id.first, map[int64]bool{}
	take := func(r *record.Record) {
		t.records, causes[r.Parent] = append(t.records, r), true
		if r.Event == record.RunStart {
			t.start, floor = r, r.Seq-store.WindowSize // an earlier attempt may precede it
		}
		if r.Parent > 0 && floor > 0 && r.Event != record.RunStart {
			floor = min(floor, r.Parent)
		}
	}
	take(h.answer)
	for r := range h.session(h.answer, &floor) {
		switch {
		case isMessage(r.Event) && (causes[r.Seq] || id.run == "" && h.answer.Parent == 0):
			t.messages[r.Seq] = r
			if !slices.ContainsFunc(t.records, joinedBy(r)) {
				t.records = append(t.records, r)
			}
			if t.start != nil && r.Seq == t.start.Parent || t.start == nil && r.Seq == h.answer.Parent {
				floor = r.Seq
			}
		case isAnswer(r.Event) && h.turnOf(r) == id, !isAnswer(r.Event) && id.run != "" && r.Run == id.run:
			take(r)
		}
	}
	slices.Reverse(t.records)
	return t
}

func joinedBy(message *record.Record) func(*record.Record) bool {
	return func(r *record.Record) bool { return r.Event == record.RunInput && r.Parent == message.Seq }
}

func (t *turn) occasion() action.Occasion {
	return t.host.Occasion(&cmp.Or(t.start, t.records[0]).Envelope)
}

// prompted reports whether the run's prompt is the only record of what was asked.
// It is not when a message has the words, or when the host wrote it to pass on another run's result.
func (t *turn) prompted() bool {
	if t.start.Parent > 0 && t.start.Job == "" || t.occasion().Relayed {
		return false
	}
	return !slices.ContainsFunc(t.records, func(r *record.Record) bool {
		return r.Event == record.RunInput && r.Parent > 0 && r.Parent < t.start.Seq && r.Text() != "" && strings.Contains(t.start.Text(), r.Text())
	})
}

// interrupted reports whether another turn has been answered since a record of this one.
func (h history) interrupted(t *turn, since *record.Record) bool {
	for r := range h.past(h.answer.Seq) {
		if r.Seq <= since.Seq {
			break
		}
		if isAnswer(r.Event) && !slices.Contains(t.records, r) {
			return true
		}
	}
	return false
}
