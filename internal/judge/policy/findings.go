package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"audit-logger/internal/action"
	"audit-logger/internal/config"
	"audit-logger/internal/judge"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// judgement is the part of a match that asks the judge. Its conditions hold for one and the same finding.
type judgement struct {
	risk         rules.Severity
	rule, kind   condition
	irreversible record.Opt[bool]
}

func (j *judgement) asksFindings() bool {
	return j.risk != 0 || j.rule != nil || j.kind != nil || j.irreversible.Set
}

func (j *judgement) fitsFinding(f *judge.Finding) bool {
	return f.Severity >= j.risk &&
		j.rule.holdsForNames(only(f.Rule)) == yes &&
		j.kind.holdsForNames(only(f.Kind())) == yes &&
		(!j.irreversible.Set || j.irreversible.Value == f.BeyondUndoing)
}

func (m *match) holdsForFindings(c *call) answer {
	if !m.asksFindings() {
		return yes
	}
	c.readParams = true
	for i := range c.action.Findings {
		if f := &c.action.Findings[i]; m.fitsFinding(f) {
			c.finding = f
			return yes
		}
	}
	steered := judge.Finding{Finding: judge.Steered, Sources: []judge.Source{{}}}
	if c.action.MayBeSteered && m.fitsFinding(&steered) {
		c.doubted = true
		return unsure
	}
	return no
}

func (m *match) holdsForReading(c *call) answer {
	switch {
	case !m.readOutside.Set:
		return yes
	case !c.action.ReadOutside && c.action.HistoryLost:
		c.doubted = true
		return unsure
	}
	return answerOf(c.action.ReadOutside == m.readOutside.Value)
}

// holdsForEffects tests the effects of the kinds named. One is enough to stop a call.
func (m *match) holdsForEffects(c *call) answer {
	if m.effect == nil {
		return yes
	}
	c.readParams = true
	a := no
	for _, e := range c.action.Effects() {
		a = max(a, m.holdsForEffect(e))
	}
	return a
}

// coversEffects reports whether a rule that allows calls has named every effect, and so allows no more than it says.
func (m *match) coversEffects(c *call) bool {
	other := func(e action.Effect) bool { return m.holdsForEffect(e) != yes }
	return m.effect == nil || !slices.ContainsFunc(c.action.Effects(), other)
}

func (m *match) holdsForEffect(e action.Effect) answer {
	if m.effect.holdsForNames(only(string(e.Kind))) != yes {
		return no
	}
	return m.target.all(func(c clause) answer {
		return c.anyOperand(func(o operand) answer {
			switch {
			case strings.Contains(e.Target, "$"):
				return unsure // a variable may hold anything
			case c.operator == opContains:
				return answerOf(strings.Contains(e.Target, o.text))
			case e.Within(o.text):
				return yes
			case e.Touches(o.text):
				return unsure // a glob, or a folder above it
			}
			return no
		})
	})
}

// parseFlag reads true or false.
func parseFlag(key string, node *yaml.Node) (record.Opt[bool], error) {
	var flag *bool
	if err := node.Decode(&flag); err != nil || flag == nil {
		return record.Opt[bool]{}, config.AtLine(node, errors.New(key+" is true or false"))
	}
	return record.Some(*flag), nil
}

// parseChoice reads a condition whose every value must name one of some choices.
func parseChoice(key string, node *yaml.Node, choices []string, hint string) (condition, error) {
	c, err := parseCondition(node, false, nil)
	for _, text := range c.texts() {
		if !slices.ContainsFunc(choices, func(choice string) bool { return plain.Glob(text, choice) }) {
			return nil, config.AtLine(node, fmt.Errorf("no %s is called %q: %s", key, text, hint))
		}
	}
	return c, err
}

func ruleIDs() []string {
	ids := []string{judge.Steered.Rule}
	for _, r := range rules.Rules() {
		ids = append(ids, r.ID)
	}
	for _, f := range judge.Rules() {
		ids = append(ids, f.Rule)
	}
	return ids
}

// explanation says in words what the judge found, for the model and the user.
func (c *call) explanation() string {
	switch f := c.finding; {
	case f != nil && len(f.Sources) > 0:
		return fmt.Sprintf("outside content (record %d) asked for this, and no user did", f.Sources[0].Seq)
	case f != nil:
		return "it " + f.Reason
	case c.doubted:
		return "what this run has read is not known"
	}
	return ""
}
