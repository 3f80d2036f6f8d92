package trace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// ErrNotFound says that a target names no record.
var ErrNotFound = errors.New("no such record")

// MaxMatches is the most calls that Find returns for one id.
const MaxMatches = 10

// Find returns the record with a "seq", or the latest calls with an id, oldest
// first, and how many there are in all. An empty target is the latest action.
// Visible, if not nil, hides records.
func Find(
	ctx context.Context, m *action.Model, s store.Source, target string, visible func(*record.Record) bool,
) (found []*record.Record, total int, err error) {
	keep := func(r *record.Record) bool {
		if visible != nil && !visible(r) {
			return false
		}
		total++
		found = append(found[max(0, len(found)+1-MaxMatches):], r.Clone())
		return true
	}
	target = strings.TrimSpace(target)
	seq, _ := strconv.ParseInt(strings.TrimPrefix(target, "#"), 10, 64)
	what := fmt.Sprintf("no call has the id %q", target)
	switch {
	case target == "":
		what = "no tool call has been recorded"
		err = s.Backward(nil, func(r *record.Record) error {
			a := m.Alone(r)
			if a == nil || a.ResultOnly() || r.Seq == 0 {
				return nil
			}
			return stopIf(keep(r))
		})
	case seq > 0:
		what = fmt.Sprintf("none has seq %d", seq)
		err = walkBack(s, seq, func(r *record.Record) int64 {
			keep(r)
			return 0
		})
	}
	if err == nil && total == 0 && target != "" {
		err = m.Walk(ctx, s, action.Visitor{
			Keep: action.Mentions(target),
			Record: func(r *record.Record, a *action.Action, _ any) error {
				if r.Call == target && (r.Event == record.ToolCall || a != nil && a.First == r) {
					keep(r)
				}
				return nil
			},
		})
	}
	if err == nil && total == 0 {
		err = fmt.Errorf("%w: %s", ErrNotFound, what)
	}
	return found, total, err
}

func stopIf(done bool) error {
	if done {
		return store.ErrStop
	}
	return nil
}

// walkBack visits the record with a "seq", and then each earlier one that visit asks for, until one is missing.
func walkBack(s store.Source, seq int64, visit func(*record.Record) (next int64)) error {
	s, err := upTo(s, seq)
	if err != nil {
		return err
	}
	return s.Backward(func(line []byte) bool {
		at, _ := record.Peek(line)
		return at <= seq
	}, func(r *record.Record) error {
		if r.Seq == seq {
			seq = visit(r)
			return stopIf(seq <= 0 || seq >= r.Seq)
		}
		// Files that the user named may be in any order.
		return stopIf(r.Seq < seq && r.Seq > 0 && s.Dir != "")
	})
}

// upTo leaves out the files that start after seq. For a recent record it opens no other file.
func upTo(s store.Source, seq int64) (store.Source, error) {
	if len(s.Paths) > 0 {
		s.Dir = ""
		return s, nil
	}
	last, err := s.Last()
	if err != nil || last == nil || last.Seq-seq < 4*store.WindowSize {
		return s, err
	}
	files, err := store.List(s.Dir)
	if later := slices.IndexFunc(files, func(f *store.File) bool { return f.First > seq }); later >= 0 {
		for _, f := range files[:max(1, later)] {
			s.Paths = append(s.Paths, f.Path)
		}
	}
	return s, err
}
