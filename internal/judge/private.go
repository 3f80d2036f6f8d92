package judge

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"

	"audit-logger/internal/action"
	"audit-logger/internal/action/flow"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// Rules returns the rules that only a run's history can meet.
func Rules() []rules.Finding { return []rules.Finding{forwardsSecrets, forwardsPrivate} }

var (
	forwardsSecrets = rules.Finding{
		Rule: "forward-secrets", Severity: rules.High, Technique: "T1041",
		Reason: "sends text from a file of credentials that the run had read",
	}
	forwardsPrivate = rules.Finding{
		Rule: "forward-private", Severity: rules.Medium, Technique: "T1041",
		Reason: "sends text from a private file that the run had read",
	}
)

const (
	maxPrivate = 8
	// phraseWords is how many words in a row make a phrase, and minShared how many phrases make a quotation.
	phraseWords = 5
	minShared   = 3
	// maxPhrases is how many of a text's phrases are kept. Of a longer text they are an even sample.
	maxPhrases = 256
	maxScanned = 256 << 10
)

// Private is a private file that a run has read.
type Private struct {
	Seq  int64
	What rules.Sensitivity
	// Phrases are hashes of its text, in order of size.
	Phrases []uint32
}

// readPrivate remembers the phrases in what an action showed the agent.
func (h *History) readPrivate(c *Case) {
	sample := slices.Compact(slices.Sorted(phrases(c.Output())))
	if len(sample) == 0 {
		return
	}
	sample = slices.Clone(sample[:min(len(sample), maxPhrases)])
	kept := h.Private[max(0, len(h.Private)-maxPrivate+1):]
	h.Private = append(slices.Clip(kept), Private{c.First.Seq, c.verdict.Reads, sample})
}

// weighPrivate finds a private file's text in what an action sends.
func (h *History) weighPrivate(c *Case) {
	if len(h.Private) == 0 {
		return
	}
	var texts action.Texts
	for _, e := range c.Effects() {
		if e.Kind != action.Send || StaysHome(c.Action, e.Target) || texts.Earlier(e) != "" {
			continue
		}
		sent := slices.Compact(slices.Sorted(phrases(e.Text)))
		for _, file := range h.Private {
			if !file.isQuotedIn(sent) {
				continue
			}
			f := forwardsPrivate
			if file.What == rules.Secrets {
				f = forwardsSecrets
			}
			f.Evidence = fmt.Sprintf("sends to %s what #%d read", e.Target, file.Seq)
			c.add(Finding{Finding: f})
			c.verdict.Outflow.What = max(c.verdict.Outflow.What, file.What)
		}
	}
}

func (p *Private) isQuotedIn(sent []uint32) bool {
	shared := 0
	for _, phrase := range p.Phrases {
		if _, found := slices.BinarySearch(sent, phrase); found {
			shared++
		}
	}
	return shared >= min(minShared, len(p.Phrases))
}

// Outflow returns the data that the action sends away, with what the run had read before.
func (c *Case) Outflow() rules.Outflow { return c.verdict.Outflow }

// StaysHome reports whether what an action sends to a target reaches only this machine, or an owner who asked.
func StaysHome(a *action.Action, target string) bool {
	r, host := a.First, a.Host()
	forGuest := r.Owner.Set && !r.Owner.Value && !host.IsOperator(r.Channel, r.Sender)
	goesBack := action.IsPerson(target, r.Channel, r.Sender) || host.IsOwnChat(target)
	return flow.IsLoopback(target) || goesBack && !forGuest
}

// phrases gives a hash of each run of words in a text, whatever their case, spacing and punctuation.
func phrases(text string) iter.Seq[uint32] {
	// An escaped line break would join its letter to the next word.
	text = strings.ReplaceAll(plain.Prefix(text, maxScanned), `\n`, " ")
	text = strings.ReplaceAll(text, record.Redacted, " ")
	return func(yield func(uint32) bool) {
		var latest [phraseWords]uint32
		count := 0
		for word := range strings.FieldsFuncSeq(text, isSeparator) {
			copy(latest[:], latest[1:])
			latest[phraseWords-1] = hashWord(word)
			count++
			if count >= phraseWords && !yield(hashPhrase(latest)) {
				return
			}
		}
	}
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// The hashes are FNV-1a, which is the same in every process.
const fnvOffset, fnvPrime = 2166136261, 16777619

func hashWord(word string) uint32 {
	hash := uint32(fnvOffset)
	for _, r := range word {
		hash = (hash ^ uint32(unicode.ToLower(r))) * fnvPrime
	}
	return hash
}

func hashPhrase(words [phraseWords]uint32) uint32 {
	hash := uint32(fnvOffset)
	for _, word := range words {
		hash = (hash ^ word) * fnvPrime
	}
	return hash
}
