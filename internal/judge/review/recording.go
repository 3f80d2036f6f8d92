package review

import (
	"slices"
	"strconv"
	"time"

	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
)

// reloadTime is the longest that a host may take to load the plugin again, for it to count as a reload.
const reloadTime = 5 * time.Second

var (
	recordingOff = check{BlindSpot, "recording-off", rules.High, "recording was switched off"}
	reloaded     = check{
		BlindSpot, "plugin-reloaded", rules.Low, "the plugin was reloaded, as it is on an install or a change of settings",
	}
	noAccess = check{
		BlindSpot, "no-conversation-access", rules.Medium,
		"runs are not recorded, so senders may be missing: run `audit-logger doctor`",
	}
)

func (v *reviewer) isUnload(e *entry) bool { return v.host(e).IsUnload(&e.Envelope) }

// checkRecording follows the switch through the whole log, because it may have
// been turned off long before the window.
func (v *reviewer) checkRecording(e *entry) {
	switch e.Event {
	case record.Recording:
		v.off = nil
		if e.Action != "off" {
			return
		}
		if !v.isUnload(e) {
			v.flagOff(e)
		}
		if !e.inWindow {
			v.off = &entry{Record: e.Clone(), inWindow: true}
		}
	case record.ToolCall, record.UserMessage, record.RunStart:
		v.off = nil
	}
}

func (v *reviewer) flagOff(e *entry) {
	f := recordingOff.finding()
	f.Detail = e.Reason
	v.flag(e, f, strconv.FormatInt(e.Seq, 10))
}

// checkStillOff reports a switch that was turned off before the window, and not since on.
func (v *reviewer) checkStillOff() {
	if v.off != nil && v.After == nil {
		f := recordingOff.finding()
		f.Reason = "recording has been off since before this review: run `audit-logger doctor`"
		v.flag(v.off, f, "")
	}
}

// checkReload holds an unload, or a start without conversation access, until
// it is clear whether it lasted. An install into a running gateway gives both.
func (v *reviewer) checkReload(e *entry) {
	switch {
	case v.isUnload(e) || e.Event == record.Gateway && e.Fact("conversation_access") == false:
		v.unsettled = append(v.unsettled, &entry{Record: e.Clone(), inWindow: e.inWindow})
	case len(v.unsettled) == 0 || e.Event == record.Stamp:
	case e.Event == record.Recording && e.Action == "on":
		v.settleBriefUnloads(e.Time())
	case e.Event == record.Gateway && e.Fact("conversation_access") == true:
		v.unsettled = slices.DeleteFunc(v.unsettled, func(start *entry) bool { return !v.isUnload(start) })
	default:
		v.settleReloads()
	}
}

func (v *reviewer) settleBriefUnloads(back time.Time) {
	var rest []*entry
	for _, e := range v.unsettled {
		if v.isUnload(e) && back.Sub(e.Time()).Abs() <= reloadTime {
			v.flag(e, reloaded.finding(), "")
		} else {
			rest = append(rest, e)
		}
	}
	v.unsettled = rest
}

// settleReloads reports what nothing has explained.
func (v *reviewer) settleReloads() {
	for _, e := range v.unsettled {
		if v.isUnload(e) {
			v.flagOff(e)
		} else {
			v.flag(e, noAccess.finding(), "")
		}
	}
	v.unsettled = nil
}

// settleOverdueReloads is for a follower, to which no further record may ever come.
func (v *reviewer) settleOverdueReloads() {
	if n := len(v.unsettled); n > 0 && time.Since(v.unsettled[n-1].Time()) > 2*reloadTime {
		v.settleReloads()
	}
}
