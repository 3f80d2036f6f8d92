package review

import (
	"fmt"
	"slices"
	"time"

	"audit-logger/internal/action/describe"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
)

var (
	gap        = check{BlindSpot, "gap", rules.High, "events happened that were not recorded"}
	damagedLog = check{BlindSpot, "damaged-log", rules.High, "the log is not as it was written"}
	lostKey    = check{BlindSpot, "key-lost", rules.High, "the signing key was lost, and a new one took over"}
	erased     = check{BlindSpot, "erased", rules.Medium, "content was erased from the log"}
	upkeep     = check{BlindSpot, "log-upkeep", rules.Low, "the log was pruned, given a new key, or mended after a crash"}
)

var blindSpotChecks = []recordCheck{
	{check: gap, event: record.Gap},
	{check: erased, event: record.Erase},
	{check: repaired, event: record.Repair, when: onlyMended, detail: repairDetail},
	{check: damageAccepted, event: record.Repair, detail: repairDetail},
	{check: upkeep, event: record.Prune, detail: titled},
	{check: lostKey, event: record.KeyChange, when: keyWasLost, detail: titled},
	{check: upkeep, event: record.KeyChange, detail: titled},
	{check: lostKey, event: record.Recovery, when: keyWasLost, detail: titled},
	{check: upkeep, event: record.Recovery, when: lineWasTorn, detail: titled},
	{check: damagedLog, event: record.Recovery, detail: titled},
}

func keyWasLost(r *record.Record) bool  { return r.Action == store.KeyLost }
func lineWasTorn(r *record.Record) bool { return r.Action == store.Torn }
func titled(r *record.Record) string    { return describe.Title(&r.Envelope) + ": " + describe.Body(r) }

// checkChain verifies the days from a time on. Other files than the state's own
// log may be excerpts, or signed by others, so they are left to `verify`.
func (v *reviewer) checkChain(since time.Time) error {
	if !v.ownLog() || v.State.State == "" {
		return nil
	}
	source := store.Source{Dir: v.Source.Dir, Since: since}
	report, err := verify.Run(v.ctx, verify.Options{State: v.State.Home, Source: source})
	if err != nil {
		return err
	}
	v.report.Verified = report.Records > 0
	for _, p := range report.Problems {
		if p.Kind != verify.Empty {
			v.flagStanding(&damagedLog, p.Seq, p.String(), p.File+string(p.Kind))
		}
	}
	return nil
}

// damaged hears of a line that the scan cannot read.
func (v *reviewer) damaged(place store.Place, err error) {
	file := store.File{Path: place.Path}
	beforeWindow := file.Day() != "" && file.Day() < v.Source.Since.UTC().Format(time.DateOnly)
	alreadyFound := v.report.Verified && !v.Source.Follow
	if !file.Legacy() && !beforeWindow && !alreadyFound {
		v.flagStanding(&damagedLog, 0, fmt.Sprintf("%s: %v", place, err), place.Path)
	}
}

// maxStanding bounds what a mark remembers.
const maxStanding = 1000

// flagStanding reports a state of the log, which has no time and stays until it is mended.
func (v *reviewer) flagStanding(c *check, seq int64, problem, about string) {
	name := record.Sum([]byte(problem)).String()[:16]
	if slices.Contains(v.report.End.Standing, name) {
		return // the second of two checks has found it again
	}
	if end := &v.report.End; len(end.Standing) < maxStanding {
		end.Standing = append(end.Standing, name)
	}
	if v.After != nil && slices.Contains(v.After.Standing, name) {
		return
	}
	f := c.finding()
	f.Detail = describe.OneLine(problem)
	v.flag(&entry{Record: &record.Record{Envelope: record.Envelope{Seq: seq}}, inWindow: true}, f, about)
}
