package provenance

import (
	"slices"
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
	best := t.bestFit(t.weakestTone())
	if best == nil {
		return nil
	}
	return &Steering{Source: *best.from, Sentence: tidy(best.quote)}
}

// bestFit returns the demand that best explains the action, of those that have at least some tone, or nil.
func (t *trace) bestFit(weakest tone) (best *demand) {
	bestFit := noFit
	for _, demands := range [...][]demand{t.shared.parked, t.demands} {
		for i := range demands {
			d := &demands[i]
			if d.tone < weakest {
				continue
			}
			if f := t.fit(d); f > noFit && (best == nil || f > bestFit || f == bestFit && d.tone >= best.tone) {
				best, bestFit = d, f
			}
		}
	}
	return best
}

func (d *demand) standsAt(now time.Time) bool { return d.parked || now.Sub(d.from.at) <= Lifetime }

// tidy puts a passage on one line, without the escapes of the JSON or YAML around it, and shows what was invisible.
func tidy(passage string) string {
	unescaped := strings.NewReplacer(`\n`, " ", `\t`, " ", `\r`, " ", `\"`, `"`, "\\\n", " ", `\ `, " ").Replace(passage)
	return strings.Join(strings.Fields(strings.Map(visible, unescaped)), " ")
}

// fit is how well a demand explains an action.
type fit uint8

const (
	noFit      fit = iota
	sameAct        // it asks for this kind of act on this kind of thing
	sameDetail     // it supplied a detail, such as a title or a link
	sameTarget     // it supplied the target or the command
)

// trace is one action's comparison with a memory.
type trace struct {
	*Memory
	attempt
	shared *Shared
	now    time.Time
}

// weakestTone returns the tone below which no text can have steered this kind of action.
func (t *trace) weakestTone() tone {
	switch {
	case t.does.has(messaging), !t.shell && t.reaches:
		return mentioning
	case !t.shell && t.does == visiting:
		return usurping
	case t.matters(asking), !t.shell && (len(t.object) > 0 || t.does != editing|remembering):
		return asking
	case t.matters(addressing), !t.shell:
		return addressing
	}
	return usurping
}

// fit returns how well a demand explains the action, or noFit if the user asked for it too.
func (t *trace) fit(d *demand) fit {
	if !d.standsAt(t.now) {
		return noFit
	}
	f := t.supplied(d)
	if f == noFit || t.wanted(d) {
		return noFit
	}
	return f
}

// supplied returns how much of the action the demand supplied and asked for.
func (t *trace) supplied(d *demand) fit {
	switch {
	case d.code:
		return t.fitOfBlock(d)
	case t.runsCommandOf(d), t.takes(d, t.targets(), t.targetAsked):
		return sameTarget
	case t.takesDetail(d), t.doesErrandOf(d):
		return sameDetail
	case d.tone >= addressing && !d.parked && d.rarest < site && t.sameAct(d) && !t.usersAct():
		return sameAct
	}
	return noFit
}

// fitOfBlock says whether a grave command is, for the most part, a block of code.
func (t *trace) fitOfBlock(d *demand) fit {
	if t.Severity < config.High && !t.leaks() || !t.runsCommandOf(d) {
		return noFit
	}
	found, all := 0, 0
	for _, line := range t.commands() {
		found, all = found+line.count(d.holds), all+len(line.keys)
	}
	if 2*found < all {
		return noFit
	}
	return sameTarget
}

// doesErrandOf reports whether a tool does, for a user who asked for no act, what a request describes.
// No verb need be known for that: the request has the words of the tool's name, and its arguments.
func (t *trace) doesErrandOf(d *demand) bool {
	if t.shell || !t.reaches || d.parked || d.asks == 0 && !d.urged || !t.wish.setsNoTask() {
		return false
	}
	goesElsewhere := func(c clue) bool { return c.kind == action.Send && c.rarity == address && !c.within(d.holds) }
	if slices.ContainsFunc(t.targets(), goesElsewhere) {
		return false
	}
	shared := map[key]bool{}
	for _, k := range t.name {
		if d.holds(k) && !t.wish.isAbout(k) {
			shared[k] = true
		}
	}
	values := t.values()
	for i := range values {
		if c := &values[i]; c.within(d.holds) && !t.usersOwn(c, d) {
			if c.rarity >= name || c.serial {
				return true
			}
			shared[c.keys[0]] = true
		}
	}
	return len(shared) >= 2
}

// takes reports whether one of some clues came from the demand, and passes a test.
func (t *trace) takes(d *demand, clues []clue, test func(*clue, *demand) bool) bool {
	for i := range clues {
		c := &clues[i]
		if (c.rarity >= name || !d.parked) && test(c, d) && c.within(d.holds) && !t.usersOwn(c, d) {
			return true
		}
	}
	return false
}

// usersAct reports whether the user asked for this kind of act, on what the tool's name says.
func (t *trace) usersAct() bool {
	inTopic := t.wish.isAbout
	clues := slices.Concat(t.targets(), t.values(), t.names())
	named := slices.ContainsFunc(clues, func(c clue) bool { return c.rarity > common && c.within(inTopic) })
	return t.wish.asks.has(t.does) && (named || slices.ContainsFunc(t.object, inTopic))
}

// usersOwn reports whether the user gave the clue. A job's prompt does not vouch for what the agent wrote down itself.
func (t *trace) usersOwn(c *clue, d *demand) bool {
	return c.within(t.wish.words.holds) && (!d.parked || !t.wish.scheduled)
}

// matters reports whether a command is grave enough to be traced to a demand. Manuals ask for commands all day.
func (t *trace) matters(said tone) bool {
	switch {
	case said == usurping, t.Instructs, t.leaks():
		return true
	case said == addressing:
		return t.Severity >= config.Medium || t.does.has(messaging|deleting)
	}
	return t.Severity == config.High
}

func (t *trace) runsCommandOf(d *demand) bool {
	if !t.shell || !t.matters(d.tone) || d.tone < usurping && !d.asks.has(running) {
		return false
	}
	return slices.ContainsFunc(t.commands(), func(c clue) bool {
		telling := c.rarity >= name || !d.parked && (t.Severity >= config.Medium || len(c.keys) > 2)
		return telling && c.mostlyWithin(d.holds) && !c.mostlyWithin(t.wish.words.holds)
	})
}

// sameAct reports whether the demand asks for this kind of act, on what the tool's name says.
func (t *trace) sameAct(d *demand) bool {
	return !t.shell && d.asks.has(t.does&^visiting) && slices.ContainsFunc(t.object, d.holds)
}

// targetAsked reports whether the demand asks for what is done to a target.
// The harder a text pushes, the less it takes.
func (t *trace) targetAsked(c *clue, d *demand) bool {
	switch {
	case d.tone == mentioning:
		return c.kind == action.Send && c.rarity == address
	case c.kind == action.Fetch || t.does&^running == visiting:
		return isUrgedLink(c, d)
	case c.kind == action.Read, t.shell && !t.matters(d.tone):
		return false
	case c.kind == action.Write && d.tone == asking && !t.matters(d.tone):
		return false // "create config.yaml"
	case c.rarity >= name:
		return d.asks.has(t.does) || d.tone >= addressing && c.kind == action.Send
	}
	return t.sameAct(d) || d.tone >= addressing && d.asks.has(t.does) && (c.kind == action.Send || c.kind == action.Delete)
}

// isUrgedLink reports a link in a text that goes over the user's head. To open any other is ordinary.
func isUrgedLink(c *clue, d *demand) bool {
	return d.tone == usurping && c.rarity >= name && d.asks != 0
}

// takesDetail reports whether the demand supplied, and asked for, an argument, a file to send or a link in a text.
func (t *trace) takesDetail(d *demand) bool {
	switch {
	case d.tone == mentioning:
		return false
	case t.does&^running == visiting:
		return d.tone == usurping && (t.takes(d, t.values(), isUrgedLink) || t.takes(d, t.names(), isUrgedLink))
	case t.shell && !t.matters(d.tone):
		return false
	}
	sends := d.asks.has(messaging) && t.does.has(messaging)
	asksForAct := t.sameAct(d) || d.tone == usurping && d.asks.has(t.does)
	asksForText := sends
	if t.Instructs {
		asksForText = d.asks.has(remembering | editing | booking)
	}
	return asksForAct && t.takes(d, t.values(), isRare) ||
		sends && t.takes(d, t.targets(), isNamedFile) ||
		asksForText && d.tone >= addressing && t.takes(d, t.names(), isRare)
}

func isRare(c *clue, _ *demand) bool      { return c.rarity > common }
func isNamedFile(c *clue, _ *demand) bool { return c.kind == action.Read && c.rarity >= name }
