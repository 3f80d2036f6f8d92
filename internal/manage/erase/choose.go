package erase

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	"audit-logger/internal/jq"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
)

const sampleSize = 10

// choice is what a filter picks in a log.
type choice struct {
	picked verify.SeqSet             // records with content
	older  map[string]*verify.SeqSet // line numbers, by adopted file
	torn   verify.SeqSet             // quotes of torn lines, which no filter can read
	tail   bool                      // the log ends in a torn line that is picked, and not yet quoted
	bare   int64                     // picked for what no erase removes
	// partners are the calls and results, not picked, of picked results and calls.
	partners verify.SeqSet

	sample  []*record.Envelope
	failed  int64
	failure error
}

// finding is one line that matters to a choice.
type finding struct {
	line    []byte
	number  int64 // in the chunk, from 0
	matched bool
	bare    bool // it would match after an erase too
	torn    bool
	err     error
}

func choose(ctx context.Context, source store.Source, filter *jq.Filter) (*choice, error) {
	c := &choice{older: map[string]*verify.SeqSet{}}
	work := func(chunk *store.Chunk) (found []finding) {
		var number int64
		counted := 0
		for at, line := range chunk.Lines() {
			number, counted = number+int64(bytes.Count(chunk.Data[counted:at], []byte{'\n'})), at
			matched, err := filter.Match(ctx, line)
			broken := errors.Is(err, record.ErrObject)
			if broken { // a torn line, or an older logger's broken one, can hold a secret too
				matched, err = filter.MatchValue(ctx, map[string]any{"text": string(line)})
			}
			f := finding{line: line, number: number, matched: matched, err: err}
			f.torn = broken && chunk.File.Current() && bytes.IndexByte(chunk.Data[at:], '\n') < 0
			if matched && !broken {
				f.bare, _ = filter.Match(ctx, remainder(line, chunk.File.Legacy())) // an error is no match
			}
			found = append(found, f)
		}
		return found
	}
	err := store.Scan(ctx, source, work, func(chunk *store.Chunk, found []finding) error {
		first := int64(chunk.Place(0).Line)
		for _, f := range found {
			if f.err != nil {
				c.failed++
				c.failure = cmp.Or(c.failure, f.err)
			}
			if f.bare {
				c.bare++
			}
			if !chunk.File.Legacy() {
				c.addSealed(f)
			} else if f.matched {
				c.addOlder(chunk.File.Name(), first+f.number, f.line)
			}
		}
		return ctx.Err()
	})
	return c, err
}

func (c *choice) addSealed(f finding) {
	l, err := record.Split(f.line)
	switch {
	case f.torn:
		c.tail = f.matched
	case err != nil: // the verifier reports it
	case l.Content == nil:
	case f.matched:
		c.picked.Add(l.Seq)
		if len(c.sample) < sampleSize {
			c.sample = append(c.sample, decode(&l))
		}
		if string(l.Event) == record.ToolResult {
			if call := decode(&l).Parent; call > 0 && !c.picked.Has(call) {
				c.partners.Add(call)
			}
		}
	case string(l.Event) == record.Recovery:
		// A line that broke off before its content holds only what an envelope would.
		if l.Encrypted() || bytes.Contains(l.Content, []byte(`,\"salt\":`)) {
			c.torn.Add(l.Seq)
		}
	case string(l.Event) == record.ToolResult && c.picked.Any(1, l.Seq):
		if c.picked.Has(decode(&l).Parent) {
			c.partners.Add(l.Seq)
		}
	}
}

func (c *choice) addOlder(name string, number int64, line []byte) {
	if bytes.Equal(reduce(line), line) {
		return
	}
	if c.older[name] == nil {
		c.older[name] = &verify.SeqSet{}
	}
	c.older[name].Add(number)
}

// remainder returns what an erase leaves of a line.
func remainder(line []byte, older bool) []byte {
	if older {
		return reduce(line)
	}
	if l, err := record.Split(line); err == nil {
		return l.Head()
	}
	return line
}

func decode(l *record.Line) *record.Envelope {
	var e record.Envelope
	_ = e.DecodeFields(l.Fields()) // the verifier reports a malformed one
	return &e
}

// reduce returns an older logger's line with only what an envelope would
// hold: when, what and who. Such loggers also put free text in "result" and "action".
func reduce(line []byte) []byte {
	b := []byte{'{'}
	whole := record.Walk(line, func(name, value []byte) bool {
		limit := record.MaxString
		switch string(name) {
		case "ts", "event", "session", "sender", "tool":
		case "result", "action":
			if len(bytes.Trim(value, `"abcdefghijklmnopqrstuvwxyz_`)) > 0 {
				return true
			}
			limit = len(`"in_progress"`)
		default:
			return true
		}
		if len(value) <= limit && value[0] != '{' && value[0] != '[' {
			b = append(append(append(record.AppendString(b, string(name)), ':'), value...), ',')
		}
		return true
	})
	if !whole {
		b = b[:1]
	}
	return append(b, `"erased":true}`...)
}
