//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

// lastResult returns the "seq" and time of the log's newest tool result.
func (b *bench) lastResult(s state) (string, time.Time) {
	files := s.files()
	var last struct {
		Seq json.Number
		TS  time.Time
	}
	ask := append([]string{"query", "-n", `last(inputs | select(.event == "tool_result"))`}, files[max(0, len(files)-5):]...)
	check(json.Unmarshal(b.on(s, ask...).output(), &last))
	return last.Seq.String(), last.TS
}

func (b *bench) recent() {
	huge := b.huge()
	days := b.clone(huge, 2) // the last 24 hours cross midnight
	seq, ts := b.lastResult(huge)
	// The log is cached, so its last day is not counted from now.
	since := ts.Add(-24 * time.Hour).Format(time.RFC3339)
	for _, c := range []struct {
		label string
		args  []string
	}{
		{"query --since 24h", []string{"query", "--since", since, `select(.tool == "exec")`}},
		{"tail", []string{"tail"}},
		{"why SEQ", []string{"why", seq}},
	} {
		long, short := b.on(huge, c.args...), b.on(days, c.args...)
		if out := string(long.output()); out == "" || out != string(short.output()) {
			check(fmt.Errorf("`%s` gives nothing, or differs between the year and its last day", c.label))
		}
		t := race(100, long, short)
		b.row("`"+c.label+"`, on a year", duration(t[0]), fmt.Sprintf("on a day %s (%.2f×)", duration(t[1]), ratio(t[0], t[1])), "the same", verdict(same(t[0], t[1])))
	}
}

func (b *bench) verify() {
	var report struct{ Records int }
	if check(json.Unmarshal(b.on(b.huge(), "verify", "--json").output(), &report)); report.Records != b.records {
		check(fmt.Errorf("verify covered %d records of %d", report.Records, b.records))
	}
	b.rate("verify", 1_000_000, "verify")
}

// always makes a command that defaults to a recent period read the whole log.
const always = "--since=2000-01-01"

func (b *bench) review() {
	b.rate("review", 300_000, "review", always)
	_, ts := b.lastResult(b.huge())
	since := ts.Add(-24 * time.Hour).Format(time.RFC3339)
	t := race(7, b.on(b.huge(), "review", "--since", since), b.on(b.clone(b.huge(), 31), "review", "--since", since))
	b.row("`review` of a day, on a year", duration(t[0]), fmt.Sprintf("on a month %s (%.1f×)", duration(t[1]), ratio(t[0], t[1])),
		"at most 2×", verdict(ratio(t[0], t[1]) <= 2))
}

func (b *bench) rate(work string, target float64, args ...string) {
	took := race(7, b.on(b.huge(), args...))[0]
	rate := float64(b.records) / took.Seconds()
	b.row("`"+work+"`", number(rate)+" records/s", duration(took), number(target)+"/s", verdict(rate >= target))
}

func (b *bench) memory() {
	b.peaks("`hook`", 25, map[string]program{
		"one event":         b.oneEvent(b.clone(b.huge(), math.MaxInt), 0),
		"an event of 1 MiB": b.oneEvent(b.scratch(), 1<<20-1000),
		"--stream":          b.manyEvents(),
	})
	b.readerPeaks("the year's log", b.huge())
	b.readerPeaks("very long lines", b.long())
	if b.tenfold {
		b.readerPeaks("ten times the year's log", b.log("year", workload{records: 10 * b.records, span: year}))
	}
}

func (b *bench) readerPeaks(label string, s state) {
	b.peaks("readers on "+label, 100, map[string]program{
		"query":    b.on(s, "query", "del(.sig)"),
		"query -n": b.on(s, "query", "-n", "inputs | length"),
		"stats":    b.on(s, "stats"),
		"verify":   b.on(s, "verify"),
		"review":   b.on(s, "review", always),
		"tail":     b.on(s, "tail"),
	})
}

func (b *bench) peaks(label string, limit float64, programs map[string]program) {
	var each []string
	most := 0.0
	for _, name := range slices.Sorted(maps.Keys(programs)) {
		peak := programs[name].peak()
		each, most = append(each, fmt.Sprintf("%s %.0f MB", name, peak)), max(most, peak)
	}
	b.row("Memory, "+label, fmt.Sprintf("%.0f MB", most), strings.Join(each, ", "), fmt.Sprintf("at most %g MB", limit), verdict(most <= limit))
}
