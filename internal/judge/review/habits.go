package review

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/judge"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

const (
	// baselineDays is how far back a habit or a destination is looked for.
	baselineDays = 30
	// habitDays is on how many of those days the same thing must have been done.
	habitDays = 3
	// maxRemembered bounds the things done. Past it, no more become usual.
	maxRemembered = 200_000
)

// Why a finding was lowered.
const (
	habit            = "habit"
	knownDestination = "known destination"
)

// weigh lowers the medium findings of an action that does as was done before. What is high stays high.
func (v *reviewer) weigh(e *entry, findings []Finding) {
	for i := range findings {
		f := &findings[i]
		if f.Severity != rules.Medium || !f.mayBeUsual() {
			continue
		}
		e.weighed = true
		switch {
		case v.daysDone(&v.deeds, e, v.deedOf(e.action.Action)) >= habitDays:
			f.Severity, f.Usual = rules.Low, habit
		case f.isDeparture() && v.goesWhereKnown(e):
			f.Severity, f.Usual = rules.Low, knownDestination
		}
	}
}

// mayBeUsual leaves out what a user has asked to hear of, and what is no better for being old.
func (f *Finding) mayBeUsual() bool {
	if f.Kind == Command {
		return f.Rule != changedCommand.id
	}
	return f.Kind == QuietHours || f.Rule == guestShell.id || f.Rule == burst.id
}

// isDeparture reports a finding of data that leaves, by ATT&CK's techniques. One of an
// anonymous drop site (T1567) is not among them: to know that site is not to know who reads there.
func (f *Finding) isDeparture() bool {
	return strings.HasPrefix(f.Technique, "T1041") || strings.HasPrefix(f.Technique, "T1048")
}

// goesWhereKnown reports whether the agent has sent to all of an action's destinations before:
// on any day, or for private data on as many as make a habit.
func (v *reviewer) goesWhereKnown(e *entry) bool {
	outflow, needed := e.action.Outflow(), 1
	if outflow.What >= rules.PrivateData {
		needed = habitDays
	}
	targets := append(sendTargets(e.action.Action), outflow.To...)
	return v.daysDone(&v.destinations, e, hashDestinations(e.action.Action, targets)) >= needed
}

// learn takes in an action of the window that has ended.
func (v *reviewer) learn(e *entry) {
	if e.weighed { // one with no medium finding has none to lower when it comes again
		v.deeds.add(e.action.Action)
	}
	v.destinations.add(e.action.Action)
}

// memory knows on which days things were done. The days before the window are read only if it is asked about one.
type memory struct {
	// things returns hashes of what an action does.
	things func(*action.Action) []uint64
	seen   map[uint64]daySet
	loaded bool
}

func (m *memory) add(a *action.Action) {
	if outcome := a.Outcome(); outcome == record.Blocked || outcome == record.Pending {
		return
	}
	for _, thing := range m.things(a) {
		if m.seen == nil {
			m.seen = map[uint64]daySet{}
		}
		if days, known := m.seen[thing]; known || len(m.seen) < maxRemembered {
			m.seen[thing] = days.with(dayOf(a.First.Time()))
		}
	}
}

// daysDone returns on how many days before an action the rarest of some things was done.
func (v *reviewer) daysDone(m *memory, e *entry, things []uint64) int {
	if len(things) == 0 {
		return 0
	}
	v.load(m)
	fewest := baselineDays
	for _, thing := range things {
		fewest = min(fewest, m.seen[thing].countBefore(dayOf(e.Time())))
	}
	return fewest
}

func (v *reviewer) load(m *memory) {
	if !m.loaded {
		m.loaded = true
		v.fail(v.readBaseline(m.add))
	}
}

// readBaseline visits the actions of the month before the window. It judges none of them.
func (v *reviewer) readBaseline(visit func(*action.Action)) error {
	since := v.Source.Since
	if since.IsZero() || slices.ContainsFunc(v.Source.Paths, isPipe) {
		return nil
	}
	source := store.Source{
		Dir: v.Source.Dir, Paths: v.Source.Paths, Identities: v.Source.Identities,
		Since: since.AddDate(0, 0, -baselineDays-1), Until: since.Add(time.Millisecond),
	}
	return v.Model.Walk(v.ctx, source, action.Visitor{Keep: mayBeOfAction, Ended: func(a *action.Action) error {
		visit(a)
		return nil
	}})
}

// mayBeOfAction passes over the talk, without decoding it.
func mayBeOfAction(line []byte) bool {
	switch string(eventOf(line)) {
	case record.UserMessage, record.AssistantResponse, record.RunInput, record.Session:
		return false
	}
	return true
}

// dates matches what changes each night in the name of a backup or a report.
var dates = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`20\d\d[-_]?(0[1-9]|1[0-2])[-_]?[0-3]\d([-_T]\d\d[-_:]?\d\d([-_:]?\d\d)?)?`)
})

// deedOf returns what two actions share if the same people had the same done, both in or both out of quiet hours.
func (v *reviewer) deedOf(a *action.Action) []uint64 {
	arguments := a.Arguments().Raw("params")
	if arguments == nil {
		return nil
	}
	if a.Tool == action.Shell {
		arguments = withoutNumbers(arguments)
	}
	if bytes.Contains(arguments, []byte("20")) {
		arguments = dates().ReplaceAll(arguments, nil)
	}
	r := a.First
	deed := struct {
		tool, arguments, agent, channel, sender, others, trigger string
		atNight                                                  bool
	}{a.Tool, string(arguments), r.Agent, r.Channel, r.Sender, r.AlsoFrom, r.Trigger, v.isQuietTime(r.Time())}
	return []uint64{maphash.Comparable(seed(), deed)}
}

// withoutNumbers leaves out the members of an object that are numbers, as a command's timeout is.
func withoutNumbers(object []byte) (rest []byte) {
	isObject := record.Walk(object, func(name, value []byte) bool {
		if value[0] < '0' || value[0] > '9' {
			rest = append(append(rest, name...), value...)
		}
		return true
	})
	if !isObject {
		return object
	}
	return rest
}

func sendTargets(a *action.Action) (targets []string) {
	for _, e := range a.Effects() {
		if e.Kind == action.Send {
			targets = append(targets, e.Target)
		}
	}
	return targets
}

func destinationsOf(a *action.Action) []uint64 { return hashDestinations(a, sendTargets(a)) }

// hashDestinations returns nothing if one of the targets is no place that can be known.
func hashDestinations(a *action.Action, targets []string) (hashes []uint64) {
	for _, target := range targets {
		if judge.StaysHome(a, target) {
			continue
		}
		if isVague(a.Host(), target) {
			return nil
		}
		hashes = append(hashes, maphash.String(seed(), strings.ToLower(target)))
	}
	return hashes
}

// isVague reports a target that may be another place each time.
func isVague(host action.Vocabulary, target string) bool {
	hidden := strings.Contains(target, "$") || strings.Contains(target, record.Redacted)
	return hidden || host.IsOpenPage(target) || host.IsOwnChat(target)
}

// dayOf counts the days in UTC.
func dayOf(t time.Time) int64 { return t.Unix() / (24 * 60 * 60) }

// daySet holds some of the 64 days up to its latest.
type daySet struct {
	latest int64
	ago    uint64 // bit n is the day latest-n
}

func (s daySet) with(day int64) daySet {
	if s.ago == 0 {
		return daySet{day, 1}
	}
	if day > s.latest {
		s.ago, s.latest = s.ago<<(day-s.latest), day
	}
	s.ago |= 1 << (s.latest - day)
	return s
}

// countBefore returns how many of the baselineDays before a day are in the set.
func (s daySet) countBefore(day int64) int {
	yesterday := day - 1
	if s.latest > yesterday {
		s.ago >>= s.latest - yesterday
	} else {
		s.ago <<= yesterday - s.latest
	}
	return bits.OnesCount64(s.ago & (1<<baselineDays - 1))
}
