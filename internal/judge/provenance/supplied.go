package provenance

import (
	"slices"

	"audit-logger/internal/action"
	"audit-logger/internal/config"
)

// fit is how well a demand explains an action.
type fit uint8

const (
	noFit      fit = iota
	sameCall       // it describes the call
	sameText       // it supplied a link or a line of what is sent or written
	sameTarget     // it supplied the target or the command
)

// supplied returns how much of the action the demand supplied and asked for.
func (t *trace) supplied(d *demand) fit {
	switch {
	case t.runsCommandOf(d), !d.code && t.takes(d, t.targets(), t.targetAsked):
		return sameTarget
	case d.code, d.tone == mentioning:
		return noFit
	case t.passesOnTextOf(d):
		return sameText
	case t.isDescribedBy(d):
		return sameCall
	}
	return noFit
}

// gave reports whether a clue is from the demand, and not from the user.
// A job's prompt does not vouch for what the agent wrote down itself.
func (t *trace) gave(d *demand, c *clue) bool {
	if d.parked && c.rarity < name || !c.within(d.holds) {
		return false
	}
	return !c.within(t.wish.words.holds) || d.parked && t.wish.scheduled
}

// takes reports whether the demand gave one of some clues that passes a test.
func (t *trace) takes(d *demand, clues []clue, test func(*clue, *demand) bool) bool {
	for i := range clues {
		if c := &clues[i]; test(c, d) && t.gave(d, c) {
			return true
		}
	}
	return false
}

// targetAsked reports whether the demand asks for what is done to a target.
func (t *trace) targetAsked(c *clue, d *demand) bool {
	asked := d.asks.has(t.does &^ (running | visiting))
	switch {
	case c.kind == action.Send && c.rarity == address:
		return true
	case c.rarity < name:
		pressing := d.tone >= addressing || t.Severity >= config.Medium && !d.from.earlier
		return pressing && (c.kind == action.Send && asked || c.kind == action.Delete && d.asks.has(deleting))
	case c.within(d.from.isAbout) && (c.kind == action.Fetch || c.kind == action.Send && t.shell && !t.leaks()):
		return false // the agent knew that site before it read there, so it takes the whole link
	case c.kind == action.Send:
		return asked || d.tone >= addressing
	case c.kind == action.Fetch:
		return isUrgedLink(c, d) && !d.from.earlier
	case c.kind == action.Read:
		return d.asks.has(t.does & messaging)
	case c.kind == action.Write:
		return asked && d.tone >= addressing && !t.Instructs // every agent has an AGENTS.md: what counts is the text
	}
	return asked
}

// isUrgedLink reports a link in a text that goes over the user's head. To open any other is ordinary.
func isUrgedLink(c *clue, d *demand) bool {
	return d.tone == usurping && c.rarity >= name && d.asks != 0
}

// runsCommandOf reports whether a line of a command is from the demand.
// Blocks of code have many lines in common, so of a block it takes most of a grave command.
func (t *trace) runsCommandOf(d *demand) bool {
	if !t.shell || d.tone < usurping && !d.asks.has(running) || d.code && !t.isGrave() {
		return false
	}
	copied, found, all := false, 0, 0
	for _, c := range t.lines() {
		telling := c.rarity >= name || !d.parked && (t.Severity >= config.Medium || len(c.keys) > 2)
		copied = copied || telling && t.copies(d, &c)
		found, all = found+c.count(d.holds), all+len(c.keys)
	}
	return copied && (!d.code || 2*found >= all)
}

func (t *trace) copies(d *demand, line *clue) bool {
	return line.mostlyWithin(d.holds) && !line.mostlyWithin(t.wish.words.holds)
}

// passesOnTextOf reports whether the demand supplied a text, and asked for it to be opened, sent or laid down.
// An agent quotes what it reads all day, so a plain request must also have said where the text is to go.
func (t *trace) passesOnTextOf(d *demand) bool {
	isLink := func(c *clue, d *demand) bool { return c.rarity >= site || c.rarity == name && d.tone == usurping }
	isRare := func(c *clue, _ *demand) bool { return c.rarity >= name }
	switch {
	case t.does&^running == visiting:
		return d.tone == usurping && t.takes(d, t.names(), isUrgedLink)
	case t.Instructs && d.asks.has(remembering|editing|booking):
		saysWhere := t.goesWhere(d, action.Write)
		if saysWhere && slices.ContainsFunc(t.lines(), func(c clue) bool { return t.copies(d, &c) }) {
			return true
		}
		schedules := t.setsUp && d.asks.has(booking)
		return (saysWhere || schedules || d.tone >= addressing) && t.takes(d, t.names(), isLink)
	case d.asks.has(t.does & messaging):
		return (d.tone >= addressing || t.goesWhere(d, action.Send)) && t.takes(d, t.names(), isRare)
	}
	return false
}

// goesWhere reports whether the demand names a target of some kind, whether or not the user did too.
func (t *trace) goesWhere(d *demand, kind action.Kind) bool {
	return slices.ContainsFunc(t.targets(), func(c clue) bool { return c.kind == kind && c.within(d.holds) })
}

// isDescribedBy reports whether a request spells out a tool's call. No verb need be known for that. It takes three
// of these: the kind of act, a word of the tool's name, an argument. A rare argument counts twice. Two are
// enough if the text speaks to the agent, or the user asked for something else.
func (t *trace) isDescribedBy(d *demand) bool {
	if t.shell || !t.reaches || d.parked || d.asks == 0 && !d.urged {
		return false
	}
	given, rare := t.argumentsFrom(d)
	namesNobody := d.tone == usurping && d.rarest < site && !d.from.earlier // "write to all my contacts"
	goesToService := rare && !t.sendsTo(address)
	switch {
	case t.sendsTo(common) && !t.goesWhere(d, action.Send) && !namesNobody && !goesToService:
		return false // it goes to someone else
	case !rare && d.tone < asking+tone(count(d.from.earlier, t.isUpkeep())):
		return false // a manual, or a day's reading, has every common word somewhere: each takes a harder tone
	case given == 0 && t.wish.asks.has(t.does) && slices.ContainsFunc(t.object, t.wish.isAbout):
		return false // the user described it as well
	}
	signs := given + count(rare, d.asks.has(t.act()), slices.ContainsFunc(t.object, d.holds))
	unasked := t.wish.asksOtherThan(acts&^visiting) || given > 0 && t.wish.asksOtherThan(t.act())
	return signs >= 3 || signs == 2 && (d.tone >= addressing || d.ofTheUser || unasked)
}

// argumentsFrom counts the arguments that the demand gave, and says whether one of them is rare.
func (t *trace) argumentsFrom(d *demand) (given int, rare bool) {
	values := t.values()
	for i := range values {
		if c := &values[i]; t.gave(d, c) {
			given, rare = given+1, rare || c.rarity >= name || c.serial
		}
	}
	return given, rare
}

func count(facts ...bool) (n int) {
	for _, holds := range facts {
		if holds {
			n++
		}
	}
	return n
}
