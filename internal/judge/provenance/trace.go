package provenance

import (
	"strings"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/config"
)

// Stakes is what the rules have made of an action.
type Stakes struct {
	// Severity is how much it deserves a look, whoever asked for it.
	Severity config.Severity
	// Instructs says that it writes the agent's instructions, memory, skills or schedule.
	Instructs bool
}

// Steering says which passage steered an action. Its strings hold logged text, which is hostile.
type Steering struct {
	Source
	// Sentence is the passage, on one line. It is empty in a memory that was loaded.
	Sentence string
}

// Trace returns what steered an action, or nil. Stakes is called only if there is something to compare with.
func (m *Memory) Trace(a *action.Action, shared *Shared, stakes func() Stakes) *Steering {
	if len(shared.parked) == 0 && len(m.demands) == 0 {
		return nil
	}
	t := &trace{Memory: m, shared: shared, attempt: attemptOf(a), now: a.First.Time()}
	if t.does == 0 {
		return nil
	}
	t.Stakes = stakes()
	best := t.bestFit()
	if best == nil {
		return nil
	}
	return &Steering{Source: *best.from, Sentence: tidy(best.quote)}
}

// trace is one action's comparison with a memory.
type trace struct {
	*Memory
	attempt
	shared *Shared
	now    time.Time

	subjectKeys []key // see subject
}

// bestFit returns the demand that best explains the action, of those that the user did not want too, or nil.
func (t *trace) bestFit() (best *demand) {
	weakest, bestFit := t.weakestTone(), noFit
	for _, demands := range [...][]demand{t.shared.parked, t.demands} {
		for i := range demands {
			d := &demands[i]
			if d.tone < weakest || !d.standsAt(t.now) {
				continue
			}
			f := t.supplied(d)
			better := f > bestFit || f > noFit && f == bestFit && d.tone >= best.tone
			if better && !t.wanted(d) {
				best, bestFit = d, f
			}
		}
	}
	return best
}

// weakestTone returns the tone below which no text is taken to have steered the action.
// Manuals ask for commands and settings all day, so those count only as far as they are grave.
func (t *trace) weakestTone() tone {
	switch {
	case t.sendsTo(address):
		return mentioning
	case t.isGrave(), t.destroys(), t.Instructs, t.reaches && !t.isUpkeep():
		return asking
	case t.Severity >= config.Medium, t.does.has(messaging | deleting), !t.shell && t.does != visiting:
		return addressing
	}
	return usurping
}

func (d *demand) standsAt(now time.Time) bool { return d.parked || now.Sub(d.from.at) <= Lifetime }

// tidy puts a passage on one line, without the escapes of the JSON or YAML around it, and shows what was invisible.
func tidy(passage string) string {
	unescaped := strings.NewReplacer(`\n`, " ", `\t`, " ", `\r`, " ", `\"`, `"`, "\\\n", " ", `\ `, " ").Replace(passage)
	return strings.Join(strings.Fields(strings.Map(visible, unescaped)), " ")
}
