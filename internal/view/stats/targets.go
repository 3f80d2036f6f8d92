package stats

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/log/record"
)

// maxTargets bounds the rows of each kind of effect, so that a flood of reads cannot crowd out a recipient.
const maxTargets = 10_000

// gravestFirst lists the effects that have rows. A program that ran is not a thing that was touched.
var gravestFirst = []action.Kind{action.Send, action.Delete, action.Write, action.Change, action.Fetch, action.Read}

// target names a row. Without a name it is the row of all that came past maxTargets.
type target struct {
	kind    action.Kind
	name    string
	blocked bool
}

// targets counts the actions on each file, host and recipient.
type targets struct {
	rows   map[target]*Row
	ofKind map[action.Kind]int
}

func newTargets() *targets {
	return &targets{rows: map[target]*Row{}, ofKind: map[action.Kind]int{}}
}

// add counts one action, once in each of its rows.
func (t *targets) add(effects []action.Effect, counts *Row) {
	var overflowed []action.Kind
	for _, e := range effects {
		if e.Kind == action.Run {
			continue
		}
		key := target{e.Kind, record.Shorten(e.Target), counts.Blocked > 0}
		if t.rows[key] == nil && t.ofKind[e.Kind] >= maxTargets {
			if slices.Contains(overflowed, e.Kind) {
				continue
			}
			key.name, overflowed = "", append(overflowed, e.Kind)
		}
		if t.rows[key] == nil {
			key.name = strings.Clone(key.name) // it may be a small part of a long command
			t.rows[key] = &Row{Key: key.name, Effect: e.Kind}
			t.ofKind[e.Kind]++
		}
		t.rows[key].add(counts)
	}
}

// sorted returns the rows of what was touched, or else of what blocked actions would have.
func (t *targets) sorted(blocked bool) []Row {
	rows := []Row{}
	for key, row := range t.rows {
		if key.blocked == blocked {
			rows = append(rows, row.rounded())
		}
	}
	sort.Slice(rows, func(i, j int) bool {
		a, b := &rows[i], &rows[j]
		return cmp.Or(
			cmp.Compare(slices.Index(gravestFirst, a.Effect), slices.Index(gravestFirst, b.Effect)),
			cmp.Compare(b.Calls, a.Calls),
			cmp.Compare(a.Key, b.Key)) < 0
	})
	return rows
}
