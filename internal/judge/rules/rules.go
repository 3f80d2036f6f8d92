// Package rules judges shell commands and tool calls by what they would do.
//
// It is a pure function of its input: nothing is run, opened or looked up. All
// of it is safe for concurrent use.
package rules

import (
	"slices"

	"audit-logger/internal/config"
)

// Severity ranks findings. Users' own rules in the config have one too.
type Severity = config.Severity

// The severities, in rising order.
const (
	Low    = config.Low
	Medium = config.Medium
	High   = config.High
)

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
