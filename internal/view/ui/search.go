package ui

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/jq"
	"audit-logger/internal/log/record"
)

// search is the timeline's two boxes: words, and a jq test.
type search struct {
	terms []string // in lower case
	clues []clue
	test  func(line []byte) (bool, error) // nil without jq
	// readsContent says that a row may be missed because its content is hidden.
	readsContent bool
	// readsClock says that a row may pass at one time, and not at another.
	readsClock bool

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
	s.clues, s.readsContent = cluesOf(s.terms), len(s.terms) > 0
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
	s.readsClock = regexp.MustCompile(`\bnow\b`).MatchString(r.Get("jq"))
	return s, nil
}

// guarded returns a filter's test, which spares jq the records that are like one that it has refused.
// It is safe for concurrent use.
func guarded(ctx context.Context, filter *jq.Filter, text string) func(line []byte) (bool, error) {
	selecting, err := jq.Compile("select(" + text + "\n)")
	if err != nil {
		return func(line []byte) (bool, error) { return filter.Match(ctx, line) }
	}
	plan := selecting.Plan(jq.EachRecord)
	guards := &sync.Pool{New: func() any { return &lineGuard{Guard: plan.NewGuard()} }}
	return func(line []byte) (bool, error) {
		guard := guards.Get().(*lineGuard)
		defer guards.Put(guard)
		if guard.Active() && guard.drops(ctx, line) {
			return false, nil
		}
		return filter.Match(ctx, line)
	}
}

// lineGuard is a guard that is given one line at a time.
type lineGuard struct {
	*jq.Guard
	members [64]record.Member
}

func (g *lineGuard) drops(ctx context.Context, line []byte) bool {
	g.SearchLine(line)
	if end, verdict := g.OfLine(ctx, 0); end > 0 {
		return verdict.Drop
	}
	object, err := jq.Scan(line, g.members[:0])
	return err == nil && g.Of(ctx, object).Drop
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
	count := &s.settled
	if e.Provisional {
		count = &s.provisional
	}
	records := recordsOf(e)
	passes := func(r *record.Record) bool { return s.passes(r, count) }
	found := s.mayHoldTerms(records) && s.holdsTerms(e) && (s.test == nil || slices.ContainsFunc(records, passes))
	if !found && s.readsContent && slices.ContainsFunc(records, isHidden) {
		count.Hidden++
	}
	return found
}

func (s *search) anew() { s.settled = missed{} }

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

// maxSifted is how many clues are looked for in every line.
const maxSifted = 3

// sift returns one that leaves out no entry that matches or is missed, or nil.
func (s *search) sift() action.Sift {
	if len(s.clues) == 0 && (s.test == nil || len(s.terms) > 0) {
		return nil
	}
	return func(line []byte, parts *record.Line) (lacks action.Lacks) {
		isWithheld := parts.Digest != nil && parts.Content == nil
		if s.readsContent && (isWithheld || parts.Encrypted()) {
			return 0
		}
		if len(s.clues) == 0 {
			passes, err := s.test(line)
			return lacksUnless(passes || err != nil)
		}
		for i, c := range s.clues[:min(len(s.clues), maxSifted)] {
			lacks |= lacksUnless(c.mayBeIn(line, parts)) << i
		}
		return lacks
	}
}

func lacksUnless(has bool) action.Lacks {
	if has {
		return 0
	}
	return 1
}

// mayHoldTerms rules out most entries without decoding their content.
func (s *search) mayHoldTerms(records []*record.Record) bool {
	return !slices.ContainsFunc(s.clues, func(c clue) bool {
		return !slices.ContainsFunc(records, func(r *record.Record) bool {
			parts, err := record.Split(r.Line)
			return err != nil || c.mayBeIn(r.Line, &parts)
		})
	})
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
