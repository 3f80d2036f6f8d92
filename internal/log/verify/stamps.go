package verify

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// The kinds of damage that only a named authority shows.
const (
	BadToken Kind = "token" // a token does not hold, or there is none
	Late     Kind = "late"  // a record was not stamped within the limit
)

// Stamping says whose time-stamps count, and how soon they must have come.
type Stamping struct {
	// Authorities may be nil. Tokens are then counted, and not checked.
	Authorities *keys.Authorities
	// Within, if set, is the longest that a record may have waited for its first stamp.
	Within time.Duration
	// Since leaves out the waits of earlier records, such as those from before stamping was set up.
	Since time.Time
}

// Stamps is what a log's time-stamps show. Records that keep a token are not counted as waiting for one.
type Stamps struct {
	Tokens int64 `json:"tokens"`
	// Checked says that an authority was named. Without one, the rest is empty.
	Checked bool `json:"checked"`
	// Valid counts the tokens that hold for a record which was read.
	Valid int64 `json:"valid"`
	// Authorities are the subjects of the certificates that signed those. They may hold hostile text.
	Authorities []string `json:"authorities,omitempty"`
	// LastSeq is the last record that is stamped, and LastTime the authority's time for it.
	LastSeq  int64  `json:"last_seq,omitempty"`
	LastTime string `json:"last_time,omitempty"`

	Stamped   int64 `json:"stamped"`
	Unstamped int64 `json:"unstamped"`
	// MeanWait and LongestWait are the seconds from a record's "ts" to its first stamp.
	MeanWait       int64 `json:"mean_wait_s"`
	LongestWait    int64 `json:"longest_wait_s"`
	LongestWaitSeq int64 `json:"longest_wait_seq,omitempty"`
	// Limit is the longest wait that was allowed, in seconds, if one was demanded.
	Limit int64 `json:"limit_s,omitempty"`
}

// stampCheck follows which records wait for a stamp. A token stamps its head, and all that the head links back to.
type stampCheck struct {
	Stamping
	found  Stamps
	waited int64 // the sum of all waits, in seconds

	runStart int64   // the first "seq" since the last break
	recent   []link  // the latest records since then, one for each "seq"
	settled  int     // how many of them are stamped, or have moved to older
	older    waiting // records that have left recent without a stamp
	// cutOff holds the records before each break, by the hash of the last.
	// No token reaches them until a repair names that hash.
	cutOff map[string]waiting
	lost   waiting // the same, for a log in shreds
}

// link is a record that a token may yet name.
type link struct {
	dated
	hash   record.Hash
	counts bool
	joins  *waiting // what a repair record links back to
}

// followStamps takes in one record.
func (c *chain) followStamps(e *entry) {
	s := &c.stampCheck
	isToken := string(e.Event) == record.Stamp
	if isToken {
		s.found.Tokens++
	}
	if s.Authorities == nil {
		return
	}
	if n := len(s.recent); n == 0 || s.recent[n-1].seq+1 != e.Seq || !bytes.Equal(s.recent[n-1].hash[:], e.Prev) {
		s.startRun(e.Seq)
	}
	if isToken {
		c.checkToken(envelope(&e.Line))
	}
	ts, _ := time.Parse(record.TimeLayout, string(e.TS)) // a date that does not exist is then long overdue
	l := link{dated: dated{e.Seq, ts, c.place}, hash: e.hash}
	l.counts = !isToken && (ts.IsZero() || !ts.Before(s.Since))
	if string(e.Event) == record.Repair {
		l.joins = s.rejoin(envelope(&e.Line).Str("after_hash"))
	}
	s.remember(l)
}

func (s *stampCheck) startRun(seq int64) {
	if n := len(s.recent); n > 0 {
		before := s.settle(n)
		if s.cutOff == nil {
			s.cutOff = map[string]waiting{}
		}
		hash := s.recent[n-1].hash.String()
		if _, known := s.cutOff[hash]; known || len(s.cutOff) == TokenReach {
			s.lost.join(before)
		} else {
			s.cutOff[hash] = before
		}
	}
	s.runStart, s.recent, s.settled = seq, s.recent[:0], 0
}

func (s *stampCheck) rejoin(hash string) *waiting {
	before := s.cutOff[hash]
	delete(s.cutOff, hash)
	return &before
}

func (s *stampCheck) remember(l link) {
	const spare = TokenReach / 4 // so that the slice is seldom moved
	if len(s.recent) == TokenReach+spare {
		s.older = s.settle(spare)
		s.recent = slices.Delete(s.recent, 0, spare)
		s.settled -= spare
	}
	s.recent = append(s.recent, l)
}

// settle takes out what waits among the first n recent records, and before them.
func (s *stampCheck) settle(n int) waiting {
	w := s.older
	s.older = waiting{}
	for ; s.settled < n; s.settled++ {
		l := &s.recent[s.settled]
		if l.counts {
			w.add(l.dated)
		}
		if l.joins != nil {
			w.join(*l.joins)
		}
	}
	return w
}

func (c *chain) checkToken(e *record.Envelope) {
	s := &c.stampCheck
	token, err := TokenIn(e)
	var stamp keys.Stamp
	if err == nil {
		stamp, err = s.Authorities.Check(token)
	}
	head := e.Int("head_seq")
	switch {
	case err != nil:
		c.fail(BadToken, e.Seq, "the token in record %d does not hold: %v", e.Seq, err)
	case head < 1 || head >= e.Seq || e.Seq-head > TokenReach:
		c.fail(BadToken, e.Seq, "the token in record %d names record %d, which is out of its reach", e.Seq, head)
	case stamp.Hash != e.Str("head_hash") || record.Timestamp(stamp.Time) != e.Str("time"):
		c.fail(BadToken, e.Seq, "the token in record %d is for another head or time than the record says", e.Seq)
	case head < s.runStart: // its head was pruned, left out or lost, so it stamps nothing here
	case s.recent[head-s.recent[0].seq].hash.String() != stamp.Hash:
		c.fail(BadToken, e.Seq, "the token in record %d is for another head than record %d: "+
			"the log was rewritten at or before that record", e.Seq, head)
	default:
		c.stampThrough(head, stamp)
	}
}

// maxAuthorities keeps the report short when an authority makes a certificate for each token.
const maxAuthorities = 10

func (c *chain) stampThrough(head int64, stamp keys.Stamp) {
	s, found := &c.stampCheck, &c.stampCheck.found
	found.Valid++
	if !slices.Contains(found.Authorities, stamp.Authority) && len(found.Authorities) < maxAuthorities {
		found.Authorities = append(found.Authorities, stamp.Authority)
	}
	if head > found.LastSeq {
		found.LastSeq, found.LastTime = head, record.Timestamp(stamp.Time)
	}
	w := s.settle(int(head-s.recent[0].seq) + 1)
	if w.count == 0 {
		return
	}
	found.Stamped += w.count
	s.waited += w.count*stamp.Time.Unix() - w.seconds
	wait, early := stamp.Time.Sub(w.oldest.ts), w.newest.ts.Sub(stamp.Time)
	if seconds := max(0, int64(wait.Seconds())); found.LongestWaitSeq == 0 || seconds > found.LongestWait {
		found.LongestWait, found.LongestWaitSeq = seconds, w.oldest.seq
	}
	switch {
	case s.Within == 0:
	case wait > s.Within:
		c.failLate(w.oldest, "was first stamped %s later: the records from here to %d may have been rewritten, "+
			"unless stamping was down", span(wait), head)
	case early > s.Within:
		// Otherwise a false history could be stamped ahead of its time, and put in place later.
		c.failLate(w.newest, "was stamped %s before that: it was made in advance, or a clock is wrong", span(early))
	}
}

func (c *chain) failLate(d dated, format string, args ...any) {
	c.failAt(d.at, Late, d.seq, "record %d, of %s, %s", d.seq, record.Timestamp(d.ts), fmt.Sprintf(format, args...))
}

// finishStamps judges the records that no token has reached.
func (c *chain) finishStamps(now time.Time) {
	s, found := &c.stampCheck, &c.stampCheck.found
	if s.Authorities != nil || found.Tokens > 0 {
		c.Stamps = found
	}
	if s.Authorities == nil {
		return
	}
	w := s.settle(len(s.recent))
	w.join(s.lost)
	for _, before := range s.cutOff {
		w.join(before)
	}
	found.Checked, found.Unstamped, found.Limit = true, w.count, int64(s.Within.Seconds())
	found.MeanWait = max(0, s.waited/max(1, found.Stamped))
	if c.Partial { // the token for an excerpt's end lies beyond it
		now, _ = time.Parse(record.TimeLayout, c.To)
	}
	switch {
	case found.Valid == 0:
		c.add(Problem{Kind: BadToken, Message: "no record here is stamped by the given authority"})
	case s.Within > 0 && w.count > 0 && now.Sub(w.oldest.ts) > s.Within:
		c.failLate(w.oldest, "still has no stamp %s later: the log may have been rewritten from here on, "+
			"unless stamping is down", span(now.Sub(w.oldest.ts)))
	}
}

func span(d time.Duration) string { return d.Round(time.Second).String() }

// printStamps says what the time-stamps show, and what they cannot.
func (r *Report) printStamps(w io.Writer) {
	s := r.Stamps
	if s == nil {
		return
	}
	if !s.Checked {
		row(w, "Stamps", "%s, not checked: name the authority with --tsa", plain.Count(s.Tokens, "token"))
		return
	}
	row(w, "Stamps", "%s of %s valid; %s stamped, %s with no stamp", plain.Number(s.Valid),
		plain.Count(s.Tokens, "token"), plain.Count(s.Stamped, "record"), plain.Number(s.Unstamped))
	if s.Valid == 0 {
		return
	}
	for _, authority := range s.Authorities {
		row(w, "Authority", "%s", plain.Clip(cmp.Or(authority, "unnamed"), 200))
	}
	if s.Stamped > 0 {
		row(w, "Waited", "%s on average for a first stamp, and at most %s (record %d)",
			time.Duration(s.MeanWait)*time.Second, time.Duration(s.LongestWait)*time.Second, s.LongestWaitSeq)
	}
	row(w, "Last stamp", "record %d, at %s. Stamps do not show a cut end: only --head or a shipped copy does",
		s.LastSeq, s.LastTime)
	if s.Limit == 0 {
		row(w, "Note", "a log that was rewritten and stamped afresh passes too, unless you give --stamped-within")
	}
}
