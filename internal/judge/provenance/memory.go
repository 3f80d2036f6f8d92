// Package provenance finds the actions that outside content steered.
//
// An action is steered when outside content supplied its target or command, and
// asked for it, and the user did not. So a [Memory] holds two things about a
// conversation: the demands in what the agent has read (demand.go), and what its
// people have said (wish.go). [Memory.Trace] compares an action with both
// (supplied.go and wanted.go). Words are kept as hashes. There is no model and no network.
package provenance

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/plain"
)

const (
	// maxDemands bounds what a conversation remembers, and maxParked what all of them do.
	maxDemands, maxParked = 1024, 256
	// maxHabits bounds the recipients that the agent is used to.
	maxHabits = 2048
	// maxKeys bounds each set of words.
	maxKeys = 8192
	// maxTopic is about how many words say what a text was read for. One script may read thousands of files.
	maxTopic = 512
	// Lifetime is how long after reading a text the agent is taken to act on it.
	Lifetime = 24 * time.Hour
	// habitAge is how long the agent must have known a target for it to be a habit.
	habitAge = 12 * time.Hour
)

// Source is a record that brought in outside content.
type Source struct {
	Seq int64
	// Tool and Subject say what was read. They are empty in a memory that was loaded.
	Tool, Subject string

	at       time.Time
	topic    []key // what the agent asked for to get it
	followed bool  // the user said to do what it says
	earlier  bool  // it was read before the user's present turn
}

func (s *Source) isAbout(k key) bool { return slices.Contains(s.topic, k) }

// Memory is what one conversation has read and been told. Subagents share their parent's.
type Memory struct {
	demands []demand
	authors keySet
	wish    wish
	blind   time.Time // when it last read something that the judge could not
}

// Shared is what outlives a conversation: the agent's files, schedules and habits.
type Shared struct {
	parked  []demand
	fetched keySet  // files and folders that came from outside
	habits  []habit // sorted
}

// habit says when a target was first used.
type habit struct {
	target key
	since  time.Time
}

// keySet is a bounded set, in two sorted halves. When it is full, it forgets the older.
type keySet struct{ newer, older []key }

func (s *keySet) add(k key) {
	if len(s.newer) >= maxKeys/2 {
		s.older, s.newer = s.newer, nil
	}
	if at, found := slices.BinarySearch(s.newer, k); !found {
		s.newer = slices.Insert(s.newer, at, k)
	}
}

func (s *keySet) holds(k key) bool {
	_, isNew := slices.BinarySearch(s.newer, k)
	_, isOld := slices.BinarySearch(s.older, k)
	return isNew || isOld
}

func (s *keySet) size() int { return len(s.newer) + len(s.older) }

// Size returns about how many bytes the memory takes.
func (m *Memory) Size() int {
	const perDemand, perKey = 400, 4
	return perDemand*len(m.demands) + perKey*(m.authors.size()+m.wish.words.size()) + len(m.wish.offer.unread)
}

// Learn remembers what a text asks for. Named is what the agent asked for to get it, such as an address.
func (m *Memory) Learn(r *Reading, from Source, named []string, at time.Time) {
	for _, k := range r.authors {
		m.authors.add(k)
	}
	if len(r.demands) == 0 {
		return
	}
	w, sought := &m.wish, false
	for _, text := range named {
		c := clueOf(plain.Prefix(text, maxWord))
		if len(from.topic) < maxTopic {
			from.topic = append(append(from.topic, c.keys...), c.parts...)
		}
		sought = sought || c.rarity > common && c.within(w.words.holds)
	}
	sought = sought || w.touches(from.topic)
	from.at, from.followed = at, w.handsOver && (sought || !w.points || w.touches(r.authors))
	m.demands = slices.DeleteFunc(m.demands, func(d demand) bool { return at.Sub(d.from.at) > Lifetime })
	for _, d := range r.demands {
		d.from, d.sought = &from, sought
		m.demands = append(m.demands, d)
	}
	m.demands = strongest(m.demands, maxDemands)
}

// Did notes what an action leaves for later runs: a habit, a download, or a demand that it wrote down.
func (m *Memory) Did(a *action.Action, shared *Shared, steered bool) {
	effects := a.Effects()
	fetches := slices.ContainsFunc(effects, func(e action.Effect) bool { return e.Kind == action.Fetch })
	var texts action.Texts
	for _, e := range effects {
		switch e.Kind {
		case action.Write, action.Change:
			if fetches && e.Kind == action.Write {
				shared.fetched.add(noText.then([]byte(e.Target)))
			}
			if texts.Earlier(e) == "" {
				m.park(e.Text, shared)
			}
		case action.Send:
			if !steered {
				shared.use(clueOf(e.Target), a.First.Time())
			}
		default:
		}
	}
}

func (s *Shared) use(target clue, at time.Time) {
	if len(target.keys) == 0 {
		return
	}
	if len(s.habits) >= maxHabits {
		s.habits = nil
	}
	if i, known := s.findHabit(target); !known {
		s.habits = slices.Insert(s.habits, i, habit{target.keys[0], at})
	}
}

func (s *Shared) findHabit(target clue) (int, bool) {
	return slices.BinarySearchFunc(s.habits, target.keys[0], func(h habit, k key) int { return cmp.Compare(h.target, k) })
}

func (s *Shared) isHabit(target clue, now time.Time) bool {
	i, known := s.findHabit(target)
	return known && now.Sub(s.habits[i].since) >= habitAge
}

// Blind notes that the conversation has read something that cannot be known.
func (m *Memory) Blind(at time.Time) { m.blind = at }

// IsBlind reports whether something that cannot be known may still steer the conversation.
func (m *Memory) IsBlind(now time.Time) bool {
	return !m.blind.IsZero() && now.Sub(m.blind) <= Lifetime
}

// park keeps, for every conversation, the demands that a text repeats.
func (m *Memory) park(text string, shared *Shared) {
	if text == "" || !slices.ContainsFunc(m.demands, mayBeParked) {
		return
	}
	for _, written := range Read(text).demands {
		i := slices.IndexFunc(m.demands, func(d demand) bool { return repeats(&written, &d) })
		if i < 0 {
			continue
		}
		d, from := m.demands[i], *m.demands[i].from // a copy, which the conversation's later turns do not change
		d.parked, d.from, from.earlier = true, &from, true
		if !slices.ContainsFunc(shared.parked, func(old demand) bool { return slices.Equal(old.keys, d.keys) }) {
			shared.parked = strongest(append(shared.parked, d), maxParked)
		}
	}
}

func mayBeParked(d demand) bool { return d.rarest >= name && d.tone > mentioning && !d.code }

// repeats reports whether one demand passes on another that has an address in it.
func repeats(written, read *demand) bool {
	if !mayBeParked(*read) || written.rarest < name {
		return false
	}
	shared := 0
	for _, k := range written.keys {
		if read.holds(k) {
			shared++
		}
	}
	return 2*shared > min(len(written.keys), len(read.keys))
}

// CameFromOutside reports whether an action reads a file that was downloaded or received.
func (s *Shared) CameFromOutside(a *action.Action) bool {
	return slices.ContainsFunc(a.Effects(), func(e action.Effect) bool {
		return e.Kind == action.Read && s.isFromOutside(e.Target)
	})
}

// isFromOutside reports a path that was downloaded or is for received files, or that is in a folder which is.
func (s *Shared) isFromOutside(path string) bool {
	above := noText
	for name := range strings.SplitSeq(path, "/") {
		here := above.then([]byte(name))
		received := slices.Contains([]string{"downloads", "inbound", "inbox", "attachments"}, strings.ToLower(name))
		isBelowTop := above != noText || len(name) > 1 // a download into ~ or . does not make all of it foreign
		if received || isBelowTop && s.fetched.holds(here) {
			return true
		}
		above = here.then([]byte("/"))
	}
	return false
}
