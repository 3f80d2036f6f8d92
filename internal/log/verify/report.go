package verify

import (
	"fmt"
	"slices"
	"time"

	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/plain"
)

// Scope says how much a report speaks for.
type Scope string

// The scopes.
const (
	Whole   Scope = "whole"   // from the log's start, or its last prune, to its end
	Range   Scope = "range"   // only the days from Since on
	Partial Scope = "partial" // an excerpt, from which content may be withheld
)

// Kind is a kind of damage.
type Kind string

// The kinds of damage. docs/reference/format.md gives the rule behind each.
const (
	Empty     Kind = "empty"
	Framing   Kind = "framing"
	Unsigned  Kind = "unsigned"
	Signature Kind = "signature"
	Sequence  Kind = "sequence"
	Link      Kind = "link"
	Key       Kind = "key"
	Content   Kind = "content"
	Name      Kind = "name"
	Start     Kind = "start"
	Pin       Kind = "pin"
	BadHead   Kind = "head"
	// Unprovable is a given head that lies before the first record: it is neither confirmed nor refuted.
	Unprovable Kind = "unprovable"
)

// Problem is one reason why the log does not verify. Its strings may hold hostile text.
type Problem struct {
	Kind Kind   `json:"kind"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	Seq  int64  `json:"seq,omitempty"`
	// More is how many lines straight after this one have the same kind of damage.
	More    int    `json:"more,omitempty"`
	Message string `json:"message"`
}

func (p Problem) String() string {
	s := fmt.Sprintf("%s: %s", p.Kind, p.Message)
	if p.File != "" {
		s = fmt.Sprintf("%s: %s", store.Place{Path: p.File, Line: p.Line}, s)
	}
	if p.More > 0 {
		s += fmt.Sprintf(" (and %s after it)", plain.Count(p.More, "line"))
	}
	return s
}

// Signer is a key and the unbroken run of records that it signed.
type Signer struct {
	Fingerprint string `json:"fingerprint"`
	// Name and Owner are the unsigned notes in the key's file.
	Name  string `json:"name,omitempty"`
	Owner string `json:"owner,omitempty"`
	// Trust is "named" (by the verifier), "local" (in the state's own folder),
	// "rotated" (handed the chain by a trusted key) or "none".
	Trust    string `json:"trust"`
	FirstSeq int64  `json:"first_seq"`
	LastSeq  int64  `json:"last_seq"`

	Public keys.Public `json:"-"`
}

// Span is one file of the chain.
type Span struct {
	Path, Day         string
	FirstSeq, LastSeq int64
	Records           int64
	LastHash, NextKey string // what a prune that ends here must state
	Damaged           bool
}

// Report is what a check covered and found. Only OK says that it passed.
type Report struct {
	OK    bool   `json:"ok"`
	Scope Scope  `json:"scope"`
	Log   string `json:"log,omitempty"`

	Records  int64  `json:"records"`
	FirstSeq int64  `json:"first_seq,omitempty"`
	LastSeq  int64  `json:"last_seq,omitempty"`
	From     string `json:"from,omitempty"` // the earliest "ts"
	To       string `json:"to,omitempty"`   // the latest
	Files    int    `json:"files"`

	Keys       []Signer `json:"keys"`
	Signatures int64    `json:"signatures_checked"`
	Heads      int      `json:"heads_found"` // of those given
	// OwnHead is the "seq" in head.json, if the log holds that record.
	OwnHead int64 `json:"own_head,omitempty"`

	// Stamps is nil if the log has no token and no authority was named. Bundle is nil without one.
	Stamps *Stamps `json:"stamps,omitempty"`
	Bundle *Member `json:"bundle,omitempty"`

	Erased    int64 `json:"erased"`
	Withheld  int64 `json:"withheld"`
	Shown     int64 `json:"with_content"`
	Encrypted int64 `json:"encrypted"`
	// Pruned is the last "seq" that a signed prune gave up.
	Pruned int64 `json:"pruned"`
	// PrunedDamaged counts the files that, by the prunes' own account, did not verify when they went.
	PrunedDamaged int64 `json:"pruned_damaged_files"`
	Gaps          int64 `json:"gaps"`
	LostEvents    int64 `json:"lost_events"`
	OlderFiles    int   `json:"older_files"`
	OlderLines    int64 `json:"older_lines"` // unsigned, in adopted files

	// Accepted lists what the owner has signed for in repairs. It passes, but it is damage.
	Accepted []Acceptance `json:"accepted"`

	Problems     []Problem `json:"problems"`
	MoreProblems int       `json:"more_problems,omitempty"`
	// Notes are things that a reader should know, and that are no damage.
	Notes []string `json:"notes"`

	// Head is the last record with a good signature, without its content.
	Head *record.Line `json:"-"`
	// LastOwn is the "seq" of the last record that can change how others are judged, as an erase or a repair does.
	LastOwn int64 `json:"-"`
	// The rest is for the commands that change or copy the log.
	Strays      []string           `json:"-"` // files beside the log's that look like copies
	Unaccounted Unaccounted        `json:"-"`
	Spans       []Span             `json:"-"`
	Pins        map[string]*Pinned `json:"-"` // by file name
	Handovers   []*record.Line     `json:"-"` // the rotations that led to the key in force
	Trusted     map[string]Signer  `json:"-"` // by fingerprint
	Intact      SeqSet             `json:"-"` // records whose content is there, and as signed
	Struck      SeqSet             `json:"-"` // records that an erase names
	Lingering   SeqSet             `json:"-"` // those of them that still have content
}

const maxProblems = 100

// Summary says in one line what was found. It is safe for a terminal.
func (r *Report) Summary() string {
	if !r.OK {
		s := r.Problems[0].String()
		if more := len(r.Problems) - 1 + r.MoreProblems; more > 0 {
			s += fmt.Sprintf("; and %s", plain.Count(more, "more problem"))
		}
		return plain.Line(s)
	}
	s := fmt.Sprintf("%s verified, %s", plain.Count(r.Records, "record"), r.Days())
	switch r.Scope {
	case Range:
		s += " (only that range, not the whole log)"
	case Partial:
		s += " (an excerpt, not the whole log)"
	}
	if slices.ContainsFunc(r.Accepted, func(a Acceptance) bool { return a.Action != Mended }) {
		s += ", with damage that a repair accepted"
	}
	return s
}

// SoundThrough reports whether all damage lies beyond the record after seq.
func (r *Report) SoundThrough(seq int64) bool {
	next := slices.IndexFunc(r.Spans, func(s Span) bool { return s.FirstSeq > seq })
	if next < 0 || slices.ContainsFunc(r.Spans[:next], func(s Span) bool { return s.Damaged }) {
		return r.OK
	}
	return !slices.ContainsFunc(r.Problems, func(p Problem) bool {
		at := slices.IndexFunc(r.Spans, func(s Span) bool { return s.Path == p.File })
		// The next file's first line is what shows that the one before it is complete.
		return at < next || at == next && p.Line <= 1
	})
}

// Days returns the dates that were covered.
func (r *Report) Days() string {
	if r.From == "" {
		return ""
	}
	from, to := r.From[:len(time.DateOnly)], r.To[:len(time.DateOnly)]
	if from == to {
		return from
	}
	return from + " to " + to
}

func (r *Report) add(p Problem) {
	for i := len(r.Spans) - 1; i >= 0; i-- {
		if r.Spans[i].Path == p.File {
			r.Spans[i].Damaged = true
			break
		}
	}
	if n := len(r.Problems); n > 0 && p.Kind != Key { // those differ from line to line
		last := &r.Problems[n-1]
		if last.Kind == p.Kind && last.File == p.File && last.Line > 0 && last.Line+last.More+1 == p.Line {
			last.More += 1 + p.More
			return
		}
	}
	if len(r.Problems) == maxProblems {
		r.MoreProblems++
		return
	}
	r.Problems = append(r.Problems, p)
}

func (r *Report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}
