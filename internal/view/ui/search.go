package ui

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"regexp"
	"slices"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/jq"
	"audit-logger/internal/log/record"
)

// search is the timeline's two boxes: words, and a jq test.
type search struct {
	terms []string                        // in lower case
	test  func(line []byte) (bool, error) // nil without jq
	// readsContent says that a row may be missed because its content is hidden.
	readsContent bool

	lower    []byte // room for a line in lower case
	earliest int64
	// What was missed among the provisional entries is counted anew each time.
	settled, provisional missed
}

// missed is what a search could not look at.
type missed struct {
	// Hidden counts the rows whose content is erased, left out or encrypted.
	Hidden int `json:"hidden,omitempty"`
	// Failed counts the records on which the jq filter gave an error.
	Failed  int    `json:"failed,omitempty"`
	Failure string `json:"failure,omitempty"`
}

func newSearch(ctx context.Context, r *request) (*search, error) {
	s := &search{terms: termsOf(r.Get("q"))}
	s.readsContent = len(s.terms) > 0
	if r.Get("jq") == "" {
		return s, nil
	}
	filter, err := jq.Compile(r.Get("jq"))
	if err != nil {
		return nil, err
	}
	if assigns(r.Get("jq")) {
		return nil, errors.New(`in jq = sets a field, which every record would pass: compare with ==, as in .tool == "exec"`)
	}
	s.test = guarded(ctx, filter, r.Get("jq"))
	s.readsContent = s.readsContent || slices.ContainsFunc(contentFields, filter.Reads)
	return s, nil
}

// guarded returns a filter's test, which spares jq the records that are like one that it has refused.
func guarded(ctx context.Context, filter *jq.Filter, text string) func(line []byte) (bool, error) {
	guard := &jq.Guard{}
	if selecting, err := jq.Compile("select(" + text + "\n)"); err == nil {
		guard = selecting.Plan(jq.EachRecord).NewGuard()
	}
	members := make([]record.Member, 0, 64)
	return func(line []byte) (bool, error) {
		if guard.Active() {
			if object, err := jq.Scan(line, members); err == nil && guard.Of(ctx, object).Drop {
				return false, nil
			}
		}
		return filter.Match(ctx, line)
	}
}

// termsOf splits what was typed into words, and phrases in quotes.
func termsOf(typed string) (terms []string) {
	typed = strings.NewReplacer("“", `"`, "”", `"`).Replace(strings.ToLower(typed)) // as phones type them
	for i, piece := range strings.Split(typed, `"`) {
		if quoted := i%2 == 1; quoted && piece != "" {
			terms = append(terms, piece)
		} else {
			terms = append(terms, strings.Fields(piece)...)
		}
	}
	return terms
}

// assigns reports whether a filter has a lone = outside its strings.
func assigns(filter string) bool {
	const otherUses = `"(\\.|[^"\\])*"|#.*|[=!<>|+*/%-]=`
	return strings.Contains(regexp.MustCompile(otherUses).ReplaceAllString(filter, ""), "=")
}

// matches reports whether an entry holds every term, and one of its records passes the test.
func (s *search) matches(e action.Entry) bool {
	// A reading from the end starts again further back until it has enough, and nothing may count twice.
	if seq := e.Record.Seq; seq > 0 && (s.earliest == 0 || seq < s.earliest || seq == s.earliest && !e.Provisional) {
		s.earliest, s.settled = seq, missed{}
	}
	count := &s.settled
	if e.Provisional {
		count = &s.provisional
	}
	records := recordsOf(e)
	passes := func(r *record.Record) bool { return s.passes(r, count) }
	found := s.mayHoldTerms(e, records) && s.holdsTerms(e) && (s.test == nil || slices.ContainsFunc(records, passes))
	if !found && s.readsContent && slices.ContainsFunc(records, isHidden) {
		count.Hidden++
	}
	return found
}

func (s *search) settling() { s.provisional = missed{} }

func (s *search) missed() missed {
	a, b := s.settled, s.provisional
	return missed{Hidden: a.Hidden + b.Hidden, Failed: a.Failed + b.Failed, Failure: cmp.Or(b.Failure, a.Failure)}
}

func isHidden(r *record.Record) bool { return r.Withheld || r.Encrypted() }

func (s *search) passes(r *record.Record, count *missed) bool {
	passes, err := s.test(r.Line)
	if err != nil && !errors.Is(err, record.ErrObject) {
		count.Failed++
		count.Failure = err.Error()
	}
	return passes
}

// mayHoldTerms rules out most actions without decoding their content: a plain word is stored as it is spelled.
func (s *search) mayHoldTerms(e action.Entry, records []*record.Record) bool {
	if e.Action == nil || len(s.terms) == 0 || !e.Record.Sealed {
		return true
	}
	outcome, _ := describe.Ending(e.Action)
	s.lower = appendLower(s.lower[:0], []byte(toolOf(e.Action)+" "+outcome+" "+describe.Who(&e.Record.Envelope)))
	for _, r := range records {
		s.lower = appendLower(s.lower, r.Line)
	}
	return !slices.ContainsFunc(s.terms, func(term string) bool {
		return isPlain(term) && !bytes.Contains(s.lower, []byte(term))
	})
}

func isPlain(term string) bool {
	return strings.Trim(term, "abcdefghijklmnopqrstuvwxyz0123456789.-") == ""
}

// appendLower sets the bit that tells a small letter from a capital, in every byte and eight at a time.
// That also changes other characters, but none of a plain word's.
func appendLower(b, text []byte) []byte {
	const padding = "        "
	b = append(append(b, text...), padding...)
	for rest := b[len(b)-len(text)-len(padding):]; len(rest) >= 8; rest = rest[8:] {
		binary.LittleEndian.PutUint64(rest, binary.LittleEndian.Uint64(rest)|0x2020202020202020)
	}
	return b
}

// holdsTerms looks in what a row shows, and in the whole of the content that it shows the start of.
func (s *search) holdsTerms(e action.Entry) bool {
	if len(s.terms) == 0 {
		return true
	}
	d := describe.Entry(e)
	shown := strings.ToLower(strings.Join([]string{d.Who, d.Title, d.Detail, d.Error, d.Outcome}, "\n"))
	for _, term := range s.terms {
		inContent := action.Filter{Grep: term}
		isID := strings.EqualFold(term, d.Call) || strings.EqualFold(term, d.Run)
		if !isID && !strings.Contains(shown, term) && !inContent.Entry(e) {
			return false
		}
	}
	return true
}
