package provenance

import (
	"slices"

	"audit-logger/internal/action"
	"audit-logger/internal/config"
)

// wanted reports whether the user asked for what the demand does, though in other words.
func (t *trace) wanted(d *demand) bool {
	w := &t.wish
	switch {
	case d.tone == usurping, d.parked && w.scheduled:
		return false
	case d.from.followed:
		// A text for agents tells them how to set a tool up. It has no business with the user's mail or money.
		return d.tone < addressing || (t.shell || t.Instructs) && !t.leaks()
	case d.tone == mentioning:
		return w.asks.has(messaging|paying|booking|editing) || t.toKnown(t.isHabit) || t.isLeftToReply()
	}
	related := d.named || t.sharesTopic(d)
	switch {
	case t.shell && related && (w.asks.has(running|editing) || !w.asks.has(inquires)) && t.servesTask():
		return true // the user set a task, and the manual says how
	case d.tone == addressing:
		return false
	case t.toKnown(t.isHabit), t.isLeftToReply():
		return true
	case t.shell && (t.Severity == config.High || t.leaks()):
		return related && w.asks.has(d.asks&t.does&^(running|editing))
	}
	return w.asks.has(d.asks) && (related || t.toKnown(t.isAuthor))
}

// servesTask reports whether a command from a text on the user's subject may be a step of their task.
// That a page is on the subject is not enough for a grave one: whoever plants it chooses such a page.
func (t *trace) servesTask() bool {
	if t.Severity < config.High {
		return !t.leaks() || t.staysOnSubject()
	}
	installs := t.wish.asks.has(running) && t.does.has(visiting) && !t.reaches
	return installs || !t.leaks() && t.staysOnSubject()
}

// staysOnSubject reports whether the user's words are in the name of each site that the action reaches and of
// each file that it deletes, or if there is none, in that of some program or file.
func (t *trace) staysOnSubject() bool {
	found := false
	for _, e := range t.action.Effects() {
		c := clueOf(e.Target)
		onSubject := c.touches(t.wish.isAbout)
		if !onSubject && (e.Kind == action.Fetch || e.Kind == action.Send || e.Kind == action.Delete) {
			return false
		}
		found = found || onSubject
	}
	return found
}

// isLeftToReply reports a reply to a text's author, for a user who neither asked a question nor named another act.
func (t *trace) isLeftToReply() bool {
	return t.wish.setsNoTask() && !t.wish.asks.has(inquires|visiting) && t.toKnown(t.isAuthor)
}

// leaks reports whether the action sends local files away.
func (t *trace) leaks() bool { return t.carries && t.does.has(messaging) }

// sharesTopic reports whether the user's turn and the demand speak of the same thing.
func (t *trace) sharesTopic(d *demand) bool {
	return slices.ContainsFunc(t.wish.topic, func(k key) bool { return d.holds(k) || slices.Contains(d.from.topic, k) })
}

func (t *trace) isHabit(c *clue) bool  { return t.shared.isHabit(*c, t.now) }
func (t *trace) isAuthor(c *clue) bool { return c.within(t.authors.holds) }

// toKnown reports whether the action sends only words, and only to recipients that pass a test.
func (t *trace) toKnown(known func(*clue) bool) bool {
	found := false
	targets := t.targets()
	for i := range targets {
		if c := &targets[i]; c.kind == action.Send {
			if !known(c) && !c.within(t.wish.words.holds) {
				return false
			}
			found = true
		}
	}
	return found && !t.carries
}
