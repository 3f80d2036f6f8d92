package stats

import (
	"maps"
	"math"
	"slices"
	"strings"
)

// group is a row while it is being added up.
type group struct {
	Row
	key, name string
	durations durations
	merged    *group // where its counts went, and later ones go
}

func find(groups map[string]*group, key string) *group {
	g := groups[key]
	if g == nil {
		g = &group{key: strings.Clone(key)}
		groups[g.key] = g
	}
	return g
}

func (g *group) current() *group {
	if g.merged != nil {
		return g.merged
	}
	return g
}

func (r *Row) add(more *Row) {
	r.Calls += more.Calls
	r.Errors += more.Errors
	r.Blocked += more.Blocked
	r.NoResult += more.NoResult
	r.Messages += more.Messages
	r.Runs += more.Runs
	r.InputTokens += more.InputTokens
	r.OutputTokens += more.OutputTokens
	r.CacheReadTokens += more.CacheReadTokens
	r.CacheWriteTokens += more.CacheWriteTokens
	r.Cost += more.Cost
}

func (g *group) mergeInto(into *group) {
	into.add(&g.Row)
	g.durations.ascending(into.durations.add)
	g.merged, g.durations = into, durations{}
}

func (g *group) row() Row {
	row := g.rounded()
	row.Latency = g.durations.percentiles()
	return row
}

// rounded returns the row with its error rate, and without the noise of adding up fractions.
func (r *Row) rounded() Row {
	row := *r
	if row.Calls > 0 {
		row.ErrorRate = math.Round(1e6*float64(row.Errors)/float64(row.Calls)) / 1e6
	}
	row.Cost = math.Round(row.Cost*1e9) / 1e9
	return row
}

// denseSize is both how many durations are kept one by one, and the milliseconds below which they are then counted in an array.
const denseSize = 4096

// durations is an exact distribution, whose size follows the number of distinct values.
type durations struct {
	n      int64
	few    []uint32
	dense  []int64
	sparse map[int64]int64
}

func (d *durations) add(ms, times int64) {
	if d.dense == nil && d.n+times <= denseSize && ms <= math.MaxUint32 {
		for range times {
			d.few = append(d.few, uint32(ms))
		}
		d.n += times
		return
	}
	if d.dense == nil {
		few := d.few
		*d = durations{dense: make([]int64, denseSize), sparse: map[int64]int64{}}
		for _, earlier := range few {
			d.add(int64(earlier), 1)
		}
	}
	if d.n += times; ms < denseSize {
		d.dense[ms] += times
	} else {
		d.sparse[ms] += times
	}
}

func (d *durations) ascending(visit func(ms, times int64)) {
	slices.Sort(d.few)
	for _, ms := range d.few {
		visit(int64(ms), 1)
	}
	if d.dense == nil {
		return
	}
	for ms, times := range d.dense {
		if times > 0 {
			visit(int64(ms), times)
		}
	}
	for _, ms := range slices.Sorted(maps.Keys(d.sparse)) {
		visit(ms, d.sparse[ms])
	}
}

func (d *durations) percentiles() *Latency {
	if d.n == 0 {
		return nil
	}
	l, below := &Latency{}, int64(0)
	d.ascending(func(ms, times int64) {
		if 100*below < 50*d.n {
			l.P50 = ms
		}
		if 100*below < 95*d.n {
			l.P95 = ms
		}
		if 100*below < 99*d.n {
			l.P99 = ms
		}
		l.Max, below = ms, below+times
	})
	return l
}
