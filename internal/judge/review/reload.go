package review

import (
	"slices"
	"time"

	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
)

// reloadTime is the longest that OpenClaw may take to load the plugin again, for it to count as a reload.
const reloadTime = 5 * time.Second

var reloaded = check{BlindSpot, "plugin-reloaded", rules.Low, "OpenClaw reloaded the plugin, as it does on an install or a change of settings"}

// isUnload tells the plugin's being unloaded, which may be half of a reload, from the owner's switch.
func isUnload(e *entry) bool {
	return e.Event == record.Recording && e.Action == "off" && e.Reason == "plugin replacement"
}

// checkReload holds an unload, or a start without conversation access, until
// it is clear whether it lasted. An install into a running gateway gives both.
func (v *reviewer) checkReload(e *entry) {
	switch {
	case isUnload(e) || e.Event == record.Gateway && e.Fact("conversation_access") == false:
		v.held = append(v.held, &entry{Record: *e.Clone(), zone: e.zone})
	case len(v.held) == 0:
	case e.Event == record.Recording && e.Action == "on":
		v.held = slices.DeleteFunc(v.held, func(off *entry) bool {
			brief := isUnload(off) && e.Time().Sub(off.Time()).Abs() <= reloadTime
			if brief {
				v.flag(off, reloaded.finding(), "")
			}
			return brief
		})
	case e.Event == record.Gateway && e.Fact("conversation_access") == true:
		v.held = slices.DeleteFunc(v.held, func(start *entry) bool { return !isUnload(start) })
	default:
		v.releaseHeld()
	}
}

// releaseHeld reports what nothing has explained.
func (v *reviewer) releaseHeld() {
	for _, e := range v.held {
		if isUnload(e) {
			v.flagOff(e)
		} else {
			v.flag(e, noAccess.finding(), "")
		}
	}
	v.held = nil
}

// releaseOverdue is for a follower, to which no further record may ever come.
func (v *reviewer) releaseOverdue() {
	if n := len(v.held); n > 0 && time.Since(v.held[n-1].Time()) > 2*reloadTime {
		v.releaseHeld()
	}
}
