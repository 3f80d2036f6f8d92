package trace

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/action/describe"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// Entry is a message, a call with its result, or something that befell the recording.
type Entry struct {
	describe.Description
	// ResultSeq is the result that gave a call its outcome.
	ResultSeq int64 `json:"result_seq,omitempty"`
	// Error is what a call that failed said.
	Error string `json:"error,omitempty"`
	// Late marks the result of a call that has already been shown without one.
	Late bool `json:"late,omitempty"`

	seen    time.Time
	shown   bool
	wrapped bool // it is a wrapper in which a tool ran
}

// Filter picks entries. Its zero value picks them all.
type Filter struct {
	// Tool is a name or a glob pattern.
	Tool string
	// Sender also matches those who had joined a run.
	Sender string
	// Session is any part of a session key, between colons.
	Session string
	// Errors picks only what failed or was blocked.
	Errors bool
}

// All is the count that asks Tail for every entry.
const All = -1

// patience is how long a follower holds a call back, so that a quick one takes one line.
const patience = time.Second

// Tail emits the last count entries, oldest first, and then new ones if the source follows.
// Unless count is All, standard input must have been spooled.
func Tail(ctx context.Context, s store.Source, f Filter, count int, emit func(*Entry) error) error {
	p := &pairer{errors: f.Errors, emit: emit, calls: map[int64]*Entry{}}
	if count != All {
		newest, err := backlog(s, f, count, p)
		if err != nil || !s.Follow {
			return err
		}
		s = s.Onward(newest.Seq, newest.Time())
	}
	caughtUp := s.CaughtUp
	s.CaughtUp = func() error {
		if err := p.flush(time.Now().Add(-patience)); err != nil || caughtUp == nil {
			return err
		}
		return caughtUp()
	}
	err := store.Select(ctx, s, f.mayMatch(), func(r *record.Record) error {
		if !f.matches(r) || count != All && r.Seq == 0 {
			return nil
		}
		p.add(newEntry(r))
		return p.flush(time.Time{})
	})
	return cmp.Or(err, p.flush(time.Now().Add(patience)))
}

// backlog emits the last count entries, and returns the source's newest record.
func backlog(s store.Source, f Filter, count int, p *pairer) (newest record.Envelope, err error) {
	var (
		found    []*Entry
		sure     int                // how many of them are certain to be entries
		awaited  = map[int64]int{}  // the parents of what was found, each with its number of results
		wrappers = map[int64]bool{} // those of them in which a tool may have run
		lowest   int64
		mayMatch = f.mayMatch()
	)
	err = s.Backward(func(line []byte) bool {
		seq, _ := record.Peek(line)
		_, isParent := awaited[seq]
		return newest.Seq == 0 || sure >= count || isParent || len(wrappers) > 0 || mayMatch(line) && (!f.Errors || mayHaveFailed(line))
	}, func(r *record.Record) error {
		if newest.Seq == 0 {
			newest = r.Envelope
		}
		results, isParent := awaited[r.Seq]
		delete(awaited, r.Seq)
		delete(wrappers, r.Seq)
		_, level := describe.Outcome(&r.Envelope)
		wanted := sure < count && (!f.Errors || level.Bad())
		if r.Event != record.ToolCall {
			sure += results // they had no call, and stand alone
		} else if isParent {
			wanted = true
		}
		if (wanted || wrappers[r.Parent]) && f.matches(r) {
			found = append(found, newEntry(r))
			linked := isCall(r.Event) && r.Parent > 0
			if linked {
				awaited[r.Parent] += 0
				lowest = min(cmp.Or(lowest, r.Parent), r.Parent)
			}
			switch result := r.Event == record.ToolResult; {
			case linked && result && r.Tool == record.WrapperTool:
				wrappers[r.Parent] = true
			case linked && result:
				awaited[r.Parent]++
			case wanted && r.Tool != record.WrapperTool:
				sure++
			}
		}
		return stopIf(sure >= count && (len(awaited) == 0 || r.Seq <= lowest))
	})
	if err != nil {
		return newest, err
	}
	emit := p.emit
	var entries []*Entry
	p.emit = func(e *Entry) error {
		entries = append(entries, e)
		return nil
	}
	for _, e := range slices.Backward(found) {
		p.add(e)
	}
	err = p.flush(time.Now().Add(patience))
	p.emit = emit
	for _, e := range entries[max(0, len(entries)-count):] {
		if err == nil {
			err = emit(e)
		}
	}
	return newest, err
}

func isCall(event string) bool { return event == record.ToolCall || event == record.ToolResult }

func (f Filter) mayMatch() func(line []byte) bool {
	tool := f.Tool
	if at := strings.IndexAny(tool, `*?[\`); at >= 0 {
		tool = tool[:at]
	}
	sender, _, _ := strings.Cut(f.Sender, ",")
	tests := [...]func([]byte) bool{Mentions(tool), Mentions(sender), Mentions(f.Session)}
	return func(line []byte) bool { return tests[0](line) && tests[1](line) && tests[2](line) }
}

// mayHaveFailed passes over the commonest records that cannot have.
func mayHaveFailed(line []byte) bool {
	l, err := record.Split(line)
	if err != nil {
		return true
	}
	fields := string(l.Fields())
	switch string(l.Event) {
	case record.ToolCall:
		return strings.Contains(fields, `deny"`)
	case record.ToolResult:
		return !strings.Contains(fields, `"result":"success"`)
	case record.UserMessage, record.RunStart, record.LLMEnd:
		return false
	}
	return true
}

func (f Filter) matches(r *record.Record) bool {
	switch r.Event {
	case record.RunStart, record.RunInput, record.LLMEnd, record.Session, record.Subagent, record.Unknown:
		return false
	}
	if f.Tool != "" {
		if glob, _ := path.Match(f.Tool, r.Tool); r.Tool == "" || !glob && r.Tool != f.Tool {
			return false
		}
	}
	return (f.Sender == "" || r.Sender == f.Sender || slices.Contains(r.Others(), f.Sender)) &&
		(f.Session == "" || strings.Contains(":"+r.Session+":", ":"+f.Session+":"))
}

func newEntry(r *record.Record) *Entry {
	e := &Entry{Description: describe.Record(r), seen: time.Now()}
	if r.Event == record.ToolResult {
		if e.Level.Bad() {
			e.Error = e.Detail
		}
		e.Detail = describe.OneLine(describe.Subject(r))
	}
	return e
}

// pairer joins calls and results, and keeps entries in order.
type pairer struct {
	errors bool
	emit   func(*Entry) error
	queue  []*Entry
	calls  map[int64]*Entry // without a result yet, by "seq"
}

func (p *pairer) add(e *Entry) {
	call := p.calls[e.Parent]
	if call != nil && isCall(e.Event) && call.Tool == record.WrapperTool && e.Tool != call.Tool {
		call.wrapped, call = true, nil
	}
	switch {
	case e.Event == record.ToolCall && e.Seq > 0:
		if p.calls[e.Seq] = e; len(p.calls) > 4*store.WindowSize {
			for seq := range p.calls {
				if seq < e.Seq-2*store.WindowSize {
					delete(p.calls, seq)
				}
			}
		}
	case e.Event == record.ToolResult && call != nil:
		delete(p.calls, call.Seq)
		if call.wrapped || call.shown && call.Level == describe.Blocked {
			return
		}
		// The result has the arguments as they ran.
		e.Detail = cmp.Or(e.Detail, call.Detail)
		if e.Late = call.shown; !e.Late {
			if call.Level != describe.Blocked {
				call.Outcome, call.Level, call.Error = e.Outcome, e.Level, e.Error
			}
			call.ResultSeq, call.Detail = e.Seq, e.Detail
			if !call.seen.IsZero() {
				return
			}
			e = call // it was passed over while it had not failed
		}
	}
	p.queue = append(p.queue, e)
}

// flush emits the entries that are complete, or were seen before a time.
func (p *pairer) flush(before time.Time) error {
	for len(p.queue) > 0 {
		e := p.queue[0]
		if p.calls[e.Seq] == e && !e.wrapped && e.seen.After(before) && len(p.queue) < store.WindowSize {
			return nil
		}
		p.queue, e.seen = p.queue[1:], time.Time{}
		if e.shown = !e.wrapped && (!p.errors || e.Level.Bad()); e.shown {
			if err := p.emit(e); err != nil {
				return err
			}
		}
	}
	return nil
}
