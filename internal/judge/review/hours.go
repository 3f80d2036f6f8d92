package review

import (
	"time"

	"audit-logger/internal/config"
	"audit-logger/internal/judge/rules"
)

var (
	nightCalls   = check{QuietHours, "quiet-hours", rules.Medium, "used tools during quiet hours"}
	nightJobs    = check{QuietHours, "quiet-hours-scheduled", rules.Low, "scheduled work ran during quiet hours"}
	defaultHours = config.Hours{From: 0, To: 6 * 60}
)

func (v *reviewer) isQuietTime(t time.Time) bool {
	return !t.IsZero() && v.hours.Contains(t.In(v.zone()))
}

func (v *reviewer) checkHours(e *entry) {
	if !e.inWindow || !v.isQuietTime(e.Time()) {
		return
	}
	host := v.host(e)
	if host.IsScheduled(&e.Envelope) {
		v.flag(e, v.nightJobs.finding(), "")
		return
	}
	f := v.nightCalls.finding()
	ownerAlone := e.AlsoFrom == "" && (e.Owner.Value || host.IsOperator(e.Channel, e.Sender))
	if ownerAlone && !v.hours.Set {
		f.Severity = rules.Low // nobody has said that the owner sleeps at these hours
	}
	v.flag(e, f, e.Sender+","+e.AlsoFrom)
}
