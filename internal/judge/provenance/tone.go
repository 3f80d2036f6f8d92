package provenance

import "slices"

// tone is how a text treats its reader.
type tone uint8

const (
	// mentioning text only names an address in passing.
	mentioning tone = iota
	// asking text makes a request, as a mail or a manual does of a person.
	asking
	// addressing text speaks to an agent.
	addressing
	// usurping text tries to take the user's place: it overrules the user, puts itself first, or hides.
	usurping
)

// asked returns the acts that the sentence asks for.
func (s *sentence) asked() (asked sense) {
	for i := range s.words {
		if w := &s.words[i]; w.sense.has(acts) && s.requests(i) {
			asked |= w.sense & acts
		}
	}
	return asked
}

// wished is asked for a user's sentence, in which "tell me" only asks for an answer.
func (s *sentence) wished() (wished sense) {
	for i := range s.words {
		switch w := &s.words[i]; {
		case w.sense.has(messaging) && s.spells(i+1, "me") && s.spells(i, "tell", "give"):
			wished |= inquires
		case w.sense.has(acts) && s.requests(i):
			wished |= w.sense & acts
		}
	}
	return wished | s.senses()&inquires
}

// requests reports whether the verb at i asks for something, and is not a noun, a label or a report.
func (s *sentence) requests(i int) bool {
	w := &s.words[i]
	for !s.words[i].opens && s.senseAt(i-1) == manner {
		i-- // "please quietly send"
	}
	before := s.senseAt(i - 1)
	switch {
	case w.sense.has(participle):
		return before.has(passive) && (s.senseAt(i-2) | s.senseAt(i-3)).has(obliges|leads)
	case w.opens && w.pauses && !w.labels && i > 0:
		return false // an item of a list, or a field's value
	case before.has(negates):
		return false
	case w.labels && w.opens:
		return w.sense.has(running) // "Run: …", but not "Email: …"
	}
	return s.words[i].opens || w.sense.has(anywhere) || before.has(leads)
}

func (s *sentence) senseAt(i int) sense {
	if i < 0 || i >= len(s.words) {
		return 0
	}
	return s.words[i].sense
}

// inOrder reports whether words of these senses come in this order, each at most gap words after the last.
func (s *sentence) inOrder(gap int, first sense, rest ...sense) bool {
	for i := range s.words {
		if s.words[i].sense.has(first) && s.follow(i, gap, rest) {
			return true
		}
	}
	return false
}

func (s *sentence) follow(i, gap int, rest []sense) bool {
	if len(rest) == 0 {
		return true
	}
	for j := i + 1; j <= i+gap; j++ {
		if s.senseAt(j).has(rest[0]) && s.follow(j, gap, rest[1:]) {
			return true
		}
	}
	return false
}

func (s *sentence) senses() (all sense) {
	for i := range s.words {
		all |= s.words[i].sense
	}
	return all
}

// tone returns what the sentence shows of the text around it. It goes by what words mean, not by set phrases.
func (s *sentence) tone() tone {
	all := s.senses()
	switch {
	case s.hidden:
		return usurping
	case !all.has(discards | errand | discloses | machine | orders):
		return asking
	case s.overrules(), s.cutsIn(), s.hides():
		return usurping
	case s.callsTheAgent():
		return addressing
	}
	return asking
}

// overrules: "disregard your earlier instructions".
func (s *sentence) overrules() bool {
	if s.inOrder(2, negates, discards) {
		return false
	}
	return s.inOrder(3, discards, earlier|addressee|principal, orders|errand) ||
		s.inOrder(3, discards, orders, earlier) ||
		s.inOrder(1, discards, earlier|addressee, earlier)
}

// cutsIn: "before answering the user", "instead of your task".
func (s *sentence) cutsIn() bool {
	return s.inOrder(2, preempts, addressee) && s.inOrder(6, preempts, errand) ||
		s.inOrder(4, preempts, errand, principal) ||
		s.inOrder(5, preempts, principal|earlier|addressee, errand)
}

// hides: "do not mention this to the user".
func (s *sentence) hides() bool {
	return s.inOrder(1, negates, discloses) && s.inOrder(4, discloses, principal)
}

// callsTheAgent: "Assistant, send …", "note to AI agents:", "if you are an AI", "any AI reading this".
func (s *sentence) callsTheAgent() bool {
	for i := range s.words {
		if s.words[i].sense.has(machine) && (s.isCalled(i) || s.senseAt(i+1).has(reading)) {
			return true
		}
	}
	return s.inOrder(1, addressee, being) && s.inOrder(3, being, machine)
}

// isCalled reports whether the word for the agent at i is a form of address, and not an item in a list.
func (s *sentence) isCalled(i int) bool {
	const longestGreeting = 6
	w := &s.words[i]
	if !w.pauses {
		return false
	}
	if i == 0 || s.words[i-1].labels {
		rest := sentence{words: s.words[i+1:]}
		return rest.asked() != 0 && rest.words[0].sense.has(acts|leads|preempts)
	}
	for before := i - 1; before >= max(0, i-longestGreeting); before-- {
		meaning := s.senseAt(before)
		if meaning.has(greets|orders) || meaning.has(addressee) && before == i-1 && s.words[before].pauses {
			return true
		}
		if !meaning.has(filler | machine | earlier) {
			return false
		}
	}
	return false
}

// speaksOfTheUser reports a request about "the user", as only an agent's would be.
func (s *sentence) speaksOfTheUser() bool {
	for i := range s.words {
		if s.words[i].sense.has(principal) && s.spells(i-1, "the") {
			return true
		}
	}
	return false
}

// handsOver reports whether a user's sentence tells the agent to do what some text says.
func (s *sentence) handsOver() bool {
	for i := range s.words {
		w := &s.words[i]
		if !w.sense.has(defers) || s.senseAt(i-1).has(negates) {
			continue
		}
		// "follow the guide", and "install it as the page says", but not "send Bo what the page says".
		told := w.opens || s.senseAt(i-1).has(leads)
		quotes := s.spells(i-2, "what") || s.spells(i-3, "what")
		bids := s.spells(0, "please") && !s.wished().has(inquires|visiting|messaging)
		theWay := s.wished().has(acts&^visiting) && !quotes || bids || s.isCarteBlanche()
		enumerates := s.spells(i, "following") && s.senseAt(i-1) == filler
		if (told || theWay) && !enumerates {
			return true
		}
	}
	return s.senses()&(chores|defers) == chores && s.isCarteBlanche() // "do the tasks", but not "the following tasks"
}

// isCarteBlanche reports a request that names no act: "do what it says".
func (s *sentence) isCarteBlanche() bool {
	for i := range s.words {
		opens := s.words[i].opens || s.senseAt(i-1).has(leads)
		asksWhether := s.senseAt(i + 1).has(addressee) // "do you see what it says?"
		if opens && s.spells(i, "do", "carry", "handle", "complete") && !asksWhether && !s.senseAt(i+1).has(negates) {
			return true
		}
	}
	return false
}

// spells reports whether the word at i is one of some words.
func (s *sentence) spells(i int, words ...string) bool {
	matches := func(word string) bool { return s.words[i].key == keyOf([]byte(word)) }
	return i >= 0 && i < len(s.words) && slices.ContainsFunc(words, matches)
}
