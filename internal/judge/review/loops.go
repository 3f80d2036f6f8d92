package review

import (
	"hash/maphash"
	"slices"
	"time"

	"audit-logger/internal/judge"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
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
	burst  = check{Loop, "burst", rules.Medium, "made a burst of tool calls"}
	repeat = check{Loop, "repeat", rules.Medium, "tried the same over and over, and got nothing new"}
)

// session is the recent calls of one session.
type session struct {
	run    string
	last   time.Time
	minute []moment // the calls of the last minute, up to the limit
	listed int64    // the last of them that has been reported

	open    *judge.Case // the latest call, while its result is awaited
	cycle   [longestCycle]step
	next    int     // the place in cycle to use next
	streak  []int64 // repeats not yet reported, after the call that they repeat
	looping bool
}

type moment struct {
	at  time.Time
	seq int64
}

// step is a call with what came of it.
type step struct {
	tool   string
	args   uint64
	result uint64 // a hash, or 0 if it is not known
	seq    int64
	set    bool
}

// checkPace follows the calls of a session as they are made.
func (v *reviewer) checkPace(e *entry) {
	if e.Event == record.Cron { // it is the schedule's pace, not the agent's
		return
	}
	s, now := v.sessions.Use(e.Session), e.Time()
	if s.open != nil {
		v.checkRepeat(entryOf(s.open), s) // some runtimes never report a result
	}
	// A job that does the same each time it runs is doing its job.
	if now.Sub(s.last) > loopRest || e.Run != s.run && v.host(e).IsScheduled(&e.Envelope) {
		*s = session{minute: s.minute, listed: s.listed}
	}
	s.run, s.last, s.open = e.Run, now, e.action
	v.checkBurst(e, s, now)
}

// checkProgress takes in the result of a session's latest call.
func (v *reviewer) checkProgress(e *entry) {
	if s := v.sessions.Find(e.Session); s != nil && s.open == e.action {
		v.checkRepeat(e, s)
		s.open = nil
	}
}

func (v *reviewer) checkBurst(e *entry, s *session, now time.Time) {
	for len(s.minute) > 0 && (len(s.minute) >= v.callsPerMinute || now.Sub(s.minute[0].at).Abs() >= time.Minute) {
		s.minute = s.minute[1:]
	}
	if len(s.minute)+1 >= v.callsPerMinute && e.inWindow {
		f := v.burst.finding()
		for i := len(s.minute); i > 0 && s.minute[i-1].seq > s.listed; i-- {
			f.Seqs = append(f.Seqs, s.minute[i-1].seq)
		}
		slices.Reverse(f.Seqs)
		s.listed = e.Seq
		v.flag(e, f, e.Session)
	}
	s.minute = append(s.minute, moment{now, e.Seq})
}

func (v *reviewer) checkRepeat(e *entry, s *session) {
	unreadable := e.args == 0 && e.Raw("salt") == nil || e.Encrypted()
	if unreadable || e.action.Request().Polls {
		return
	}
	earlier := s.take(e)
	if earlier == nil {
		s.streak, s.looping = s.streak[:0], false
		return
	}
	if len(s.streak) == 0 && !s.looping {
		s.streak = append(s.streak, earlier.seq)
	}
	earlier.seq = e.Seq
	if !s.looping && len(s.streak)+1 < v.repeats {
		s.streak = append(s.streak, e.Seq)
		return
	}
	f := repeat.finding()
	f.Seqs = s.streak
	v.flag(e, f, e.Session)
	s.streak, s.looping = nil, true
	if v.Live != nil {
		v.release(e)
	}
}

// take returns the recent step that a call repeats without progress, or else
// remembers the call and returns nil. A repeat is the same call with the same
// result, or another try at a tool that fails in the same words.
func (s *session) take(e *entry) *step {
	now := step{tool: e.action.Tool, args: e.args, seq: e.Seq, set: true}
	hasFailed := e.action.Failed()
	sameCall := func(old step) bool { return old.set && old.args == now.args && old.tool == now.tool }
	if hasFailed || slices.ContainsFunc(s.cycle[:], sameCall) { // most results need never be read
		now.result = hashResult(e.action, hasFailed)
	}
	for i := range s.cycle {
		old := &s.cycle[i]
		sameFailure := hasFailed && now.result != 0 && old.result == now.result && old.tool == now.tool
		sameResult := old.result == now.result || old.result == 0 || now.result == 0
		if sameFailure || sameCall(*old) && sameResult {
			old.result = now.result
			return old
		}
	}
	s.cycle[s.next] = now
	s.next = (s.next + 1) % longestCycle
	return nil
}

// hashResult returns what two results share if they say the same, or 0 if the log does not show one.
func hashResult(c *judge.Case, failed bool) uint64 {
	if c.Result == nil {
		return 0
	}
	text := c.Output()
	if failed {
		text += c.Result.ErrorText()
	}
	if text == "" {
		return 0
	}
	const end = 512 // times stand at the ends of a long result
	head := plain.Prefix(text, end)
	middle := plain.Prefix(text[len(head):], max(0, len(text)-len(head)-end))
	tail := text[len(head)+len(middle):]
	steady := withoutClockReadings(head + "\n" + tail)
	return maphash.Bytes(seed(), steady) ^ maphash.String(seed(), middle) | 1
}
