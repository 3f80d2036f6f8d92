package provenance

import "slices"

// shortAnswer is the most words in a message that only goes on from the last one, such as "yes, go ahead".
const shortAnswer = 8

// wish is what a conversation's people have asked for.
type wish struct {
	words keySet // all that they have said
	// topic, asks and handsOver are of the present turn.
	topic     []key
	asks      sense
	handsOver bool
	// points says that what is handed over is one text, and not whatever the agent comes to read.
	points bool
	// scheduled says that the turn's words are a job's, which the agent may have written itself.
	scheduled bool
	// offer is what the agent said last. A user who agrees makes those words their own.
	offer offer
}

// asksOtherThan reports a turn that is understood, and asks for none of some acts.
func (w *wish) asksOtherThan(some sense) bool {
	return w.asks != 0 && !w.asks.has(some) && !w.handsOver
}

// touches reports whether a word of the turn's subject is among some words.
func (w *wish) touches(words []key) bool {
	return slices.ContainsFunc(words, func(k key) bool { return w.isAbout(k) && !isVague(k) })
}

func (w *wish) isAbout(k key) bool { return slices.Contains(w.topic, k) }

// Utterance is a message, boiled down.
type Utterance struct {
	keys              []key
	asks              sense
	handsOver, points bool
	agrees            bool
	length            int
}

// Hear boils a message down. It needs no history, and is safe for concurrent use.
func Hear(text string) *Utterance {
	u := &Utterance{}
	for s := range sentences(text) {
		if len(u.keys) < maxKeys {
			u.keys = s.appendKeys(u.keys)
		}
		u.asks |= s.wished()
		if s.handsOver() {
			u.handsOver, u.points = true, u.points || s.rarest() >= name
		}
		u.agrees = s.senses().has(agrees) && !s.senses().has(negates) || u.agrees && len(s.words) <= shortAnswer
		u.length = len(s.words) // of the last sentence: a host may put notes of its own before the message
	}
	return u
}

// Turn says how a message reached a run.
type Turn uint8

// The kinds of turn.
const (
	// Started is a person's message that starts a run.
	Started Turn = iota
	// Joined is a person's message to a run that is under way.
	Joined
	// Scheduled is a job's prompt.
	Scheduled
)

// Told notes what a person, or their scheduled job, has said.
func (m *Memory) Told(u *Utterance, turn Turn) {
	w := &m.wish
	answers := u.length <= shortAnswer && (u.agrees || !u.asks.has(acts) && len(u.keys) < shortAnswer/2)
	if turn != Joined && !answers {
		w.topic, w.asks, w.handsOver, w.points = nil, 0, false, false
	}
	if turn != Joined {
		for i := range m.demands {
			m.demands[i].from.earlier = true
		}
	}
	w.scheduled = turn == Scheduled
	w.points = w.points || u.points || w.scheduled // a job was written before there was anything to read
	w.take(u)
	if answers && u.agrees {
		w.take(w.offer.read())
	}
	if u.handsOver && len(m.demands) > 0 {
		last := m.demands[len(m.demands)-1].from // "do what it says"
		last.followed = last.followed || !w.points || w.touches(last.topic)
	}
}

func (w *wish) take(u *Utterance) {
	for _, k := range u.keys {
		w.words.add(k)
	}
	w.topic = append(w.topic[max(0, len(w.topic)-maxKeys):], u.keys...)
	w.asks, w.handsOver = w.asks|u.asks, w.handsOver || u.handsOver
}

// Said notes the agent's reply. It asks for the text only if that can matter.
func (m *Memory) Said(text func() string) {
	if len(m.demands) == 0 {
		return
	}
	m.wish.offer = offer{unread: text()}
	if len(m.wish.offer.unread) > maxUnread {
		m.wish.offer.read()
	}
}

// maxUnread bounds a reply that is kept as text.
const maxUnread = 4 << 10

// offer is a reply of the agent's. Few are agreed to, so it is split into words only when they are needed.
type offer struct {
	unread string
	words  Utterance
}

func (o *offer) read() *Utterance {
	for s := range sentences(o.unread) {
		if len(o.words.keys) < maxKeys {
			o.words.keys = s.appendKeys(o.words.keys)
		}
		o.words.asks |= s.senses() & acts
	}
	o.unread = ""
	return &o.words
}
