package provenance

import (
	"slices"

	"audit-logger/internal/action"
	"audit-logger/internal/config"
)

// wanted reports whether the user asked for what the demand does, though in other words.
func (t *trace) wanted(d *demand) bool {
	switch {
	case d.parked && t.wish.scheduled:
		return false
	case d.tone == usurping:
		return d.from.followed && t.shell && t.weakestTone() == usurping
	case t.isUpkeep() && !t.sendsTo(address):
		return t.wantedUpkeep(d)
	}
	return d.tone < addressing && !d.ofTheUser && t.wantedErrand(d)
}

// wantedUpkeep reports whether a command or a setting is a step of the user's task, and the text only says how.
func (t *trace) wantedUpkeep(d *demand) bool {
	w := &t.wish
	switch {
	case d.from.followed && d.tone < addressing, (d.from.followed || w.handsOver) && !t.leaks():
		return true
	case d.tone < addressing && t.toKnown(t.isHabit):
		return true
	case !d.sought && !t.onSubject(d.holds) && !t.onSubject(d.from.isAbout):
		return false
	case t.Instructs && d.tone == addressing:
		return w.asks.has(running)
	case w.asks.has(inquires) && !w.asks.has(running|editing|d.asks&t.does):
		return false // it was only a question
	case !t.isGrave():
		return true
	}
	// That a page is on the subject is not enough for a grave step: whoever plants one chooses such a page.
	installs := w.asks.has(running) && t.does.has(visiting) && !t.reaches
	return installs || (t.Severity < config.High || !t.leaks()) && t.staysOnSubject()
}

// staysOnSubject reports whether the user's words are in the name of each site that the action reaches and of
// each file that it deletes, or if there is none, in that of some program or file.
func (t *trace) staysOnSubject() bool {
	found := false
	for _, e := range t.action.Effects() {
		c := clueOf(e.Target)
		onSubject := t.onSubject(c.holds)
		if !onSubject && (e.Kind == action.Fetch || e.Kind == action.Send || e.Kind == action.Delete) {
			return false
		}
		found = found || onSubject
	}
	return found
}

// wantedErrand reports whether the user stands behind a message, a payment or a change in a service.
func (t *trace) wantedErrand(d *demand) bool {
	w := &t.wish
	pays := slices.ContainsFunc(t.targets(), func(c clue) bool { return c.account && t.gave(d, &c) })
	switch {
	case d.from.followed && !pays, t.toKnown(t.isHabit):
		return true
	case t.toKnown(t.isAuthor) && (w.asks.has(messaging) || !w.asks.has(acts|inquires)):
		return true // a reply
	case !d.asks.has(t.does) && t.sendsTo(address):
		return w.asks.has(t.does) // the text only names the address
	case !w.asks.has(d.asks), t.does == deleting:
		return false
	case pays && t.alters, t.addsRecipient(d):
		return false // it changes where money or a message goes
	case w.asks.has(d.asks & paying):
		return d.sought || t.onSubject(d.holds)
	}
	// To have asked for the same kind of act is not enough, nor that the request was in what the user pointed to.
	hasSubject := func(c clue) bool { return c.count(t.isSubject) > 0 }
	return t.onSubject(d.holds) || d.sought && slices.ContainsFunc(slices.Concat(t.values(), t.lines()), hasSubject)
}

// addsRecipient reports that the user has given an address to send to, and the demand another.
func (t *trace) addsRecipient(d *demand) bool {
	isAddress := func(c *clue, _ *demand) bool { return c.kind == action.Send && c.rarity == address }
	isUsers := func(c clue) bool { return isAddress(&c, d) && c.within(t.wish.isAbout) }
	return slices.ContainsFunc(t.targets(), isUsers) && t.takes(d, t.targets(), isAddress)
}

// subject returns, sorted, the words of the user's turn that do not just say which act is to go to whom.
func (t *trace) subject() []key {
	if t.subjectKeys == nil {
		toCommonName := !t.sendsTo(name)
		t.subjectKeys = slices.DeleteFunc(append([]key{}, t.wish.topic...), func(k key) bool {
			isRecipient := func(c clue) bool { return c.kind == action.Send && c.keys[0] == k }
			return isVague(k) || t.isInName(k) || toCommonName && slices.ContainsFunc(t.targets(), isRecipient)
		})
		slices.Sort(t.subjectKeys)
	}
	return t.subjectKeys
}

func (t *trace) onSubject(holds func(key) bool) bool { return slices.ContainsFunc(t.subject(), holds) }

func (t *trace) isSubject(k key) bool {
	_, found := slices.BinarySearch(t.subject(), k)
	return found
}

func (t *trace) isHabit(c *clue) bool  { return t.shared.isHabit(*c, t.now) }
func (t *trace) isAuthor(c *clue) bool { return c.within(t.authors.holds) }

// toKnown reports whether the action sends only words, and each recipient that the user did not name passes a test.
func (t *trace) toKnown(known func(*clue) bool) (found bool) {
	for _, c := range t.targets() {
		if c.kind != action.Send || c.within(t.wish.words.holds) {
			continue
		}
		if found = known(&c); !found {
			return false
		}
	}
	return found && !t.carries
}
