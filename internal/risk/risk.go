// Package risk judges shell commands and tool calls by what they would do.
//
// It is a pure function of its input: nothing is run, opened or looked up. All
// of it is safe for concurrent use.
package risk

import (
	"fmt"
	"slices"
	"strings"
)

// Severity ranks findings. The zero value is none.
type Severity int

// The severities, in rising order.
const (
	Low    Severity = iota + 1 // common in ordinary work, and useful as context
	Medium                     // sometimes legitimate, and worth a look
	High                       // rarely legitimate, or beyond undoing
)

var severityNames = [...]string{"none", "low", "medium", "high"}

func (s Severity) String() string {
	if s < 0 || s > High {
		return fmt.Sprintf("severity(%d)", int(s))
	}
	return severityNames[s]
}

// ParseSeverity reads "low", "medium" or "high", in any letter case.
func ParseSeverity(name string) (Severity, error) {
	if i := slices.Index(severityNames[:], strings.ToLower(name)); i > 0 {
		return Severity(i), nil
	}
	return 0, fmt.Errorf("unknown severity %q: use low, medium or high", name)
}

// MarshalText spells the severity by name.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText is [ParseSeverity].
func (s *Severity) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSeverity(string(text))
	return err
}

// Finding is one rule that a command or call has met.
type Finding struct {
	Rule      string
	Severity  Severity
	Reason    string
	Technique string // in MITRE ATT&CK
	// Evidence is the part of the input that met the rule. It is not redacted,
	// escaped or cut.
	Evidence string
}

// Rule is one kind of dangerous behaviour.
type Rule struct {
	ID        string
	Severity  Severity
	Technique string
	Reason    string
	// When holds patterns, any one of which meets the rule. See [pattern].
	When []string
	// Match and Ignore are commands that must and must not meet the rule.
	Match, Ignore []string
}

// Rules returns every built-in rule. The caller must not change them.
func Rules() []Rule {
	return slices.Concat(executionRules, networkRules, credentialRules, agentRules, persistenceRules,
		privilegeRules, evasionRules, impactRules, discoveryRules, cloudRules)
}

// Command judges a shell command line. The most severe finding comes first, and
// each rule appears once.
func Command(text string) []Finding {
	return verdictOf(func(j *judge) { j.script(text, "") }).Findings
}

// verdictOf runs one judgement. Text that makes the parser panic must neither
// pass as harmless nor stop every later review of the log.
func verdictOf(examine func(*judge)) (v Verdict) {
	j := newJudge()
	defer func() {
		if recover() != nil {
			j.report("too-complex", "")
		}
		v = Verdict{j.ranked(), j.fetches, j.leaves}
	}()
	examine(j)
	return v
}
