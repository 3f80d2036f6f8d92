package review

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"audit-logger/internal/config"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
)

const (
	defaultCallsPerMinute = 50
	defaultRepeats        = 10
	// longestCycle is the most different calls that can take turns in a loop.
	longestCycle = 8
	// loopRest is the pause that ends a loop.
	loopRest = 5 * time.Minute
)

var (
	burst        = check{Loop, "burst", rules.Medium, "made a burst of tool calls"}
	repeat       = check{Loop, "repeat", rules.Medium, "made the same calls over and over, with nothing new between them"}
	nightCalls   = check{QuietHours, "quiet-hours", rules.Medium, "used tools during quiet hours"}
	nightJobs    = check{QuietHours, "quiet-hours-scheduled", rules.Low, "scheduled work ran during quiet hours"}
	defaultHours = config.Hours{From: 0, To: 6 * 60}
)

// session is the recent calls of one session.
type session struct {
	run    string
	last   time.Time
	minute []moment // the calls of the last minute, up to the limit
	listed int64    // the last of them that has been reported

	cycle   [longestCycle]step
	next    int
	streak  []int64 // repeats not yet reported, after the call that they repeat
	looping bool
}

type moment struct {
	at  time.Time
	seq int64
}

type step struct {
	tool string
	args uint64
	seq  int64
}

func scheduled(e *entry) bool {
	return e.Event == record.Cron || e.Trigger == "cron" || e.Trigger == "heartbeat"
}

func (v *reviewer) checkLoops(e *entry) {
	s, now := v.sessions.use(e.Session), e.Time()
	// A job that does the same each time it runs is doing its job.
	if now.Sub(s.last) > loopRest || e.Run != s.run && scheduled(e) {
		*s = session{minute: s.minute, listed: s.listed}
	}
	s.run, s.last = e.Run, now
	v.checkBurst(e, s, now)
	v.checkRepeat(e, s)
}

func (v *reviewer) checkBurst(e *entry, s *session, now time.Time) {
	limit := int(cmp.Or(v.Config.CallsPerMinute, defaultCallsPerMinute))
	for len(s.minute) > 0 && (len(s.minute) >= limit || now.Sub(s.minute[0].at).Abs() >= time.Minute) {
		s.minute = s.minute[1:]
	}
	if len(s.minute)+1 >= limit && e.zone == inWindow {
		f := burst.finding()
		f.Reason = v.burstReason(limit)
		for i := len(s.minute); i > 0 && s.minute[i-1].seq > s.listed; i-- {
			f.Seqs = append(f.Seqs, s.minute[i-1].seq)
		}
		slices.Reverse(f.Seqs)
		s.listed = e.Seq
		v.flag(e, f, e.Session)
	}
	s.minute = append(s.minute, moment{now, e.Seq})
}

func (v *reviewer) burstReason(limit int) string {
	if v.reasons.burst == "" {
		v.reasons.burst = fmt.Sprintf("%s (%d or more in a minute)", burst.reason, limit)
	}
	return v.reasons.burst
}

func (v *reviewer) checkRepeat(e *entry, s *session) {
	// Asking after a background job is meant to be repeated.
	if e.Tool == "process" && slices.Contains([]string{"poll", "log", "list"}, e.Param("action")) || e.args == 0 && e.Raw("salt") == nil || e.Encrypted() {
		return
	}
	i := slices.IndexFunc(s.cycle[:], func(old step) bool { return old.seq != 0 && old.args == e.args && old.tool == e.Tool })
	switch {
	case i < 0:
		s.cycle[s.next], s.next = step{e.Tool, e.args, e.Seq}, (s.next+1)%longestCycle
		s.streak, s.looping = s.streak[:0], false
		return
	case len(s.streak) == 0 && !s.looping:
		s.streak = append(s.streak, s.cycle[i].seq)
	}
	s.cycle[i].seq = e.Seq
	if !s.looping && len(s.streak)+1 < int(cmp.Or(v.Config.Repeats, defaultRepeats)) {
		s.streak = append(s.streak, e.Seq)
		return
	}
	f := repeat.finding()
	f.Seqs = s.streak
	v.flag(e, f, e.Session)
	s.streak, s.looping = nil, true
}

func (v *reviewer) checkHours(e *entry) {
	acts := e.isCall() || e.runsShell() || e.Event == record.Cron && e.Action == "started" && e.Param("command") != ""
	hours := v.Config.QuietHours
	if !hours.Set {
		hours = defaultHours
	}
	if !acts || e.zone != inWindow || e.Time().IsZero() || !hours.Contains(e.Time().In(v.zone)) {
		return
	}
	if v.reasons.hours == "" {
		v.reasons.hours = " (" + hours.String() + ")"
	}
	f, about := nightCalls.finding(), e.Sender+","+e.AlsoFrom
	if scheduled(e) {
		f, about = nightJobs.finding(), ""
	} else if !v.Config.QuietHours.Set && e.AlsoFrom == "" && (e.Owner.Value || isOperator(e, e.Sender)) {
		f.Severity = rules.Low // nobody has said that the owner sleeps at these hours
	}
	f.Reason += v.reasons.hours
	v.flag(e, f, about)
}
