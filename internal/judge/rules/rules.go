// Package rules judges an action by what it would do.
//
// The action layer breaks an action into steps: each command, each piece of inline code, and what
// a tool does by itself. A rule is a test of one step, with its reason and examples beside it. To
// add one, copy a neighbour in a rules_*.go file and name it in docs/reference/rules.md: its
// examples run as tests. step.go has the words that tests are written in.
//
// It is a pure function of its input: nothing is run, opened or looked up.
package rules

import (
	"slices"
	"sync"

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

// Rule is one kind of dangerous behaviour.
type Rule struct {
	ID        string
	Severity  Severity
	Technique string // in MITRE ATT&CK
	Reason    string
	// BeyondUndoing says that what it destroys or gives away cannot be had back.
	BeyondUndoing bool
	// when reports whether a step meets the rule. It is nil for the few that are about a whole action.
	when func(*step) bool
	// Match and Ignore are commands that must and must not meet the rule.
	Match, Ignore []string
}

// Rules returns every built-in rule. The caller must not change them.
func Rules() []Rule { return allRules() }

var allRules = sync.OnceValue(func() []Rule {
	return slices.Concat(executionRules, networkRules, agentRules, credentialRules, persistenceRules, gitRules,
		privilegeRules, evasionRules, destructionRules, discoveryRules, cloudRules)
})
