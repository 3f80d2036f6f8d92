package memory

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"time"

	"audit-logger/internal/log/record"
)

const (
	// maxHeld bounds the envelopes that are carried, and with that the cost of an event. A run needs about three.
	maxHeld = 4096
	// maxSpare is how far they are made up with those that are only likely to be asked for.
	maxSpare = 512

	maxOpenCalls    = 256 // of a run
	maxPeople       = 64  // who joined a run: about as many as "also_from" can name
	maxSpawnRecords = 4   // of a subagent
	maxWaiting      = 8   // messages of one sender in one session
	latestRecords   = 16  // of an open run, by which a hook that comes late is known for a repeat

	// How long something may be silent before it is dropped. A run that is at work never is.
	overtakenLife = 24 * time.Hour
	waitingLife   = time.Hour
	endedLife     = 10 * time.Minute
)

// rank orders what is carried. When there is no room, the last ranks go first.
type rank int

const (
	calling   rank = iota // an open run that awaits a result
	open                  // any other open run, a running job, and the gateway's state
	queued                // messages behind an open run
	overtaken             // a run with no end whose session or gateway has moved on; a subagent that may report back
	waiting               // messages for which no run has started yet
	spare                 // an open run's latest records, and a run that has just ended
)

// group is envelopes that are carried together or not at all.
type group struct {
	rank    rank
	lastSeq int64
	records []*record.Envelope
	// openAt is the last "ts" of the open run that is lost with it, if one is.
	openAt string
}

// olderThan reports whether a "ts" lies more than some time before the checkpoint.
func (s *survey) olderThan(age time.Duration, ts string) bool {
	if s.cutoffs[age] == "" {
		s.cutoffs[age] = record.Timestamp(s.now.Add(-age))
	}
	return ts < s.cutoffs[age]
}

// choose returns what to carry, oldest first, and the last "ts" of any open run for which there was no room.
func (s *survey) choose() (chosen []*record.Envelope, lostAt string) {
	groups := s.groups()
	sort.Slice(groups, func(i, j int) bool {
		a, b := groups[i], groups[j]
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(b.lastSeq, a.lastSeq), compareRecords(a, b)) < 0
	})
	bySeq := map[int64]*record.Envelope{}
	room := maxHeld
	for i, g := range groups {
		if g.rank == spare && (i == 0 || groups[i-1].rank != spare) {
			room = min(room, len(bySeq)+maxSpare)
		}
		if len(bySeq)+len(g.records) > room {
			lostAt = max(lostAt, g.openAt)
			continue
		}
		for _, e := range g.records {
			bySeq[e.Seq] = e
		}
	}
	return slices.SortedFunc(maps.Values(bySeq), compareSeq), lostAt
}

func compareSeq(a, b *record.Envelope) int { return cmp.Compare(a.Seq, b.Seq) }

// compareRecords settles ties, so that the order of a map never shows.
func compareRecords(a, b group) int { return slices.CompareFunc(a.records, b.records, compareSeq) }

func (s *survey) groups() []group {
	groups := make([]group, 0, 2*len(s.runs)+len(s.sessions))
	for _, e := range present(s.gateway, s.recording) {
		groups = append(groups, group{rank: open, lastSeq: e.Seq, records: present(e)})
	}
	for _, start := range s.jobs {
		if !s.olderThan(overtakenLife, start.TS) {
			groups = append(groups, group{rank: open, lastSeq: start.Seq, records: present(start)})
		}
	}
	for key, r := range s.runs {
		groups = append(groups, s.groupsOfRun(key, r)...)
	}
	for _, in := range s.sessions {
		groups = append(groups, s.groupsOfSession(in)...)
	}
	return groups
}

func (s *survey) groupsOfRun(key runKey, r *run) []group {
	// A call is always kept with its result, which is newer.
	needed := slices.Concat(present(r.start, r.end), r.spawns, r.inputs, r.calls, newest(r.records, 1))
	g := group{lastSeq: r.lastSeq, records: needed}
	switch {
	case key.id == "" && len(r.calls) == 0:
		return nil
	case key.id != "" && s.isAtWork(r):
		return s.groupsAtWork(r, g)
	case (r.open || len(r.spawns) > 0) && !s.olderThan(overtakenLife, r.lastTS):
		g.rank = overtaken
	case !s.olderThan(endedLife, r.lastTS):
		g.rank = spare
	default:
		return nil
	}
	return []group{g}
}

func (s *survey) groupsAtWork(r *run, g group) []group {
	g.rank = open
	if len(r.calls) > 0 {
		g.rank = calling
	}
	if r.start != nil || len(r.spawns) > 0 { // without either, we knew no more than its next call will say
		g.openAt = r.lastTS
	}
	latest := group{rank: spare, lastSeq: s.checkpoint + stride + r.lastSeq} // ahead of every run that has ended
	latest.records = slices.Concat(g.records, newest(r.records, latestRecords))
	return []group{g, latest}
}

// isAtWork reports whether a run has no end, and nothing says that it died without one.
func (s *survey) isAtWork(r *run) bool {
	in := s.sessions[r.session]
	replaced := in != nil && in.run != nil && in.run != r
	restarted := s.gateway != nil && s.gateway.Seq > r.lastSeq
	return r.open && !replaced && !restarted
}

// groupsOfSession also keeps the last record of a busy session, by which a note is known to be whole.
func (s *survey) groupsOfSession(in *session) []group {
	g := group{rank: queued, lastSeq: in.last.Seq, records: slices.Clone(in.waiting)}
	busy := in.run != nil && s.isAtWork(in.run)
	switch {
	case busy:
	case len(in.waiting) > 0 && !s.olderThan(waitingLife, in.last.TS):
		g.rank = waiting
	default:
		return nil
	}
	if in.last.Run == "" && in.last.Event != record.ToolCall {
		g.records = append(g.records, in.last)
	}
	if len(g.records) == 0 {
		return nil
	}
	return []group{g}
}

func present(records ...*record.Envelope) []*record.Envelope {
	return slices.DeleteFunc(records, func(e *record.Envelope) bool { return e == nil })
}
