package review

import (
	"cmp"
	"fmt"
	"slices"

	"audit-logger/internal/action/describe"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
)

var (
	gap          = check{BlindSpot, "gap", rules.High, "events happened that were not recorded"}
	recordingOff = check{BlindSpot, "recording-off", rules.High, "recording was switched off"}
	damagedLog   = check{BlindSpot, "damaged-log", rules.High, "the log is not as it was written"}
	lostKey      = check{BlindSpot, "key-lost", rules.High, "the signing key was lost, and a new one took over"}
	erased       = check{BlindSpot, "erased", rules.Medium, "content was erased from the log"}
	unexamined   = check{BlindSpot, "not-examined", rules.Medium, "calls could not be judged without their arguments"}
	noAccess     = check{BlindSpot, "no-conversation-access", rules.Medium, "runs are not recorded, so senders may be missing: run `audit-logger doctor`"}
	upkeep       = check{BlindSpot, "log-upkeep", rules.Low, "the log was pruned, given a new key, or mended after a crash"}
)

func (v *reviewer) checkBlindSpots(e *entry) {
	switch e.Event {
	case record.Gap:
		v.flag(e, gap.finding(), e.Action+e.Reason)
	case record.Erase:
		v.flag(e, erased.finding(), "")
	case record.Recovery, record.KeyChange, record.Prune:
		c := upkeep
		if e.Action == store.KeyLost {
			c = lostKey
		} else if e.Event == record.Recovery && e.Action != store.Torn {
			c = damagedLog
		}
		f := c.finding()
		f.Detail = describe.OneLine(describe.Title(&e.Envelope) + ": " + describe.Body(&e.Record))
		v.flag(e, f, e.Event+e.Action)
	case record.ToolCall:
		if e.args != 0 || !e.Sealed || !e.runsShell() && !e.Encrypted() && !e.Withheld {
			return
		}
		f, why := unexamined.finding(), cmp.Or(describe.Hidden(&e.Record), describe.Unrecorded)
		if f.Detail = "content " + why; why == describe.Encrypted {
			f.Detail += ": give --identity FILE"
		}
		v.flag(e, f, why)
	}
}

// checkRecording follows the switch through the whole log, because it may have
// been turned off long before the window.
func (v *reviewer) checkRecording(e *entry) {
	switch e.Event {
	case record.Recording:
		if v.off = nil; e.Action != "off" {
			return
		}
		if !isUnload(e) {
			v.flagOff(e)
		}
		if e.zone != inWindow {
			v.off = &entry{Record: *e.Clone(), zone: inWindow}
		}
	case record.ToolCall, record.UserMessage, record.RunStart:
		v.off = nil
	}
}

func (v *reviewer) flagOff(e *entry) {
	f := recordingOff.finding()
	f.Detail = e.Reason
	v.flag(e, f, fmt.Sprint(e.Seq))
}

// stillOff reports a switch that was turned off before the window, and not since on.
func (v *reviewer) stillOff() {
	if v.off != nil && v.After == nil {
		f := recordingOff.finding()
		f.Reason = "recording has been off since before this review: `openclaw hooks enable audit-logger`"
		v.flag(v.off, f, "")
	}
}

// checkChain verifies the days under review. Other files than the state's own
// log may be excerpts, or signed by others, so they are left to `verify`.
func (v *reviewer) checkChain() error {
	if len(v.Source.Paths) > 0 || v.State.State == "" {
		return nil
	}
	source := store.Source{Dir: v.Source.Dir, Since: v.Source.Since, Until: v.Source.Until}
	report, err := verify.Run(v.ctx, verify.Options{State: v.State.Home, Source: source})
	if err != nil {
		return err
	}
	v.report.Verified = report.Records > 0
	for _, p := range report.Problems {
		// A recovery record speaks for itself when the scan reaches it.
		if p.Kind != verify.Empty && p.Kind != verify.Recovery {
			v.standing(p.Seq, p.String(), p.File+string(p.Kind))
		}
	}
	return nil
}

// damaged hears of a line that the scan cannot read.
func (v *reviewer) damaged(place store.Place, err error) {
	if !v.report.Verified || v.Source.Follow {
		v.standing(0, fmt.Sprintf("%s: %v", place, err), place.Path)
	}
}

// standing reports damage, which has no time and stays until it is mended.
func (v *reviewer) standing(seq int64, problem, about string) {
	name := record.Sum([]byte(problem)).String()[:16]
	if end := &v.report.End; len(end.Standing) < 1000 {
		end.Standing = append(end.Standing, name)
	}
	if v.After != nil && slices.Contains(v.After.Standing, name) {
		return
	}
	e := &entry{zone: inWindow}
	e.Seq = seq
	f := damagedLog.finding()
	f.Detail = describe.OneLine(problem)
	v.flag(e, f, about)
}
