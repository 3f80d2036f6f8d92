package policy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"audit-logger/internal/config"
	"audit-logger/internal/jq"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
)

// whenBudget is the time for all of a call's "when" filters. The plugin waits 2 s for its answer.
const whenBudget = 500 * time.Millisecond

type match struct {
	tool, agent, channel, sender, target condition

	params []paramCondition
	risk   rules.Severity
	when   *jq.Filter
}

type paramCondition struct {
	name string
	condition
}

func (m *match) parse(node *yaml.Node, note noter) error {
	entries, err := members(node, "match")
	if err != nil {
		return err
	}
	named := map[string]*condition{
		"tool": &m.tool, "agent": &m.agent, "channel": &m.channel, "sender": &m.sender, "target": &m.target,
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		value := new(entries[key])
		param, isParam := strings.CutPrefix(key, "params.")
		switch {
		case named[key] != nil:
			*named[key], err = parseCondition(value, false, note)
		case isParam:
			err = m.addParam(param, value, note)
		case key == "params":
			err = m.addParams(value, note)
		case key == "risk":
			m.risk, err = config.ParseSeverity(resolve(value).Value)
			err = config.AtLine(value, err)
		case key == "when":
			err = config.AtLine(value, m.parseWhen(resolve(value).Value))
		default:
			const keys = "tool, agent, sender, channel, target, params, risk and when"
			err = config.AtLine(value, fmt.Errorf("unknown key %s: match takes %s", key, keys))
		}
		if err != nil {
			return err
		}
	}
	for _, c := range m.tool {
		for i := range c.operands {
			c.operands[i].text = strings.ToLower(c.operands[i].text)
		}
	}
	return nil
}

func (m *match) addParams(node *yaml.Node, note noter) error {
	entries, err := members(node, "params")
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if err := m.addParam(name, new(entries[name]), note); err != nil {
			return err
		}
	}
	return err
}

func (m *match) addParam(name string, node *yaml.Node, note noter) error {
	c, err := parseCondition(node, true, note)
	m.params = append(m.params, paramCondition{name, c})
	return err
}

func (m *match) parseWhen(filter string) (err error) {
	if strings.TrimSpace(filter) == "" {
		return errors.New("when takes a jq expression, in quotes")
	}
	m.when, err = jq.Compile(filter)
	return err
}

// namesTool reports whether the match asks for a tool by this very name.
func (m *match) namesTool(name string) bool {
	return name != "" && slices.Contains(m.tool.texts(opEq, opOneOf), strings.ToLower(name))
}

// vouchesFor reports whether a call that gave this answer may be allowed. Naming a wrapper allows nothing inside it.
func (m *match) vouchesFor(c *call, a answer) bool { return a == yes && m.holdsForTool(c) == yes }

func (m *match) holdsForTool(c *call) answer {
	if m.tool == nil {
		return yes
	}
	if strings.Contains(c.Tool, record.Redacted) {
		return c.is(m.tool, c.Tool)
	}
	return m.tool.holdsForNames(c.tool)
}

// holds tests the cheap conditions first.
func (m *match) holds(c *call) answer {
	c.whenFault = nil
	a := yes
	for _, test := range [...]func(*match, *call) answer{
		(*match).holdsForPlace, (*match).holdsForParams, (*match).holdsForRisk, (*match).holdsForPeople,
	} {
		a = min(a, test(m, c))
		if a == no {
			break
		}
	}
	return a
}

// holdsForPlace tests the tool, and where it was called.
func (m *match) holdsForPlace(c *call) answer {
	a := m.holdsForTool(c)
	if m.namesTool(c.via) {
		a = yes
	}
	if m.target != nil {
		a = min(a, c.is(m.target, c.target()))
	}
	return min(a, c.is(m.agent, c.Agent), c.is(m.channel, c.Channel))
}

func (m *match) holdsForParams(c *call) answer {
	a := yes
	for _, p := range m.params {
		c.readParams = true
		a = min(a, unanimous(slices.Values(c.argument(p.name)), p.holdsForValue))
	}
	return a
}

func (m *match) holdsForRisk(c *call) answer {
	if m.risk == 0 {
		return yes
	}
	c.readParams = true
	return answerOf(c.action.Severity() >= m.risk)
}

// whenIsPersonal reports whether "when" may read who is behind the call.
func (m *match) whenIsPersonal() bool {
	return m.when != nil && (m.when.Reads("sender") || m.when.Reads("owner"))
}

func (m *match) holdsForPeople(c *call) answer {
	people := []string{c.Sender}
	if m.sender != nil || m.whenIsPersonal() {
		people = append(people, c.Others()...)
	}
	return unanimous(slices.Values(people), func(person string) answer {
		a := c.isPerson(m.sender, person)
		if a == no || m.when == nil {
			return a
		}
		return min(a, m.holdsWhen(c, person))
	})
}

// holdsWhen runs "when" for one of those whose messages are in the run.
func (m *match) holdsWhen(c *call, person string) answer {
	if m.whenIsPersonal() && (person == record.Unnamed || strings.Contains(person, record.Redacted)) {
		return unsure
	}
	if c.deadline.IsZero() {
		c.deadline = time.Now().Add(whenBudget)
	}
	ctx, cancel := context.WithDeadline(context.Background(), c.deadline)
	defer cancel()
	c.readParams = c.readParams || m.when.Reads("params")
	matched, err := m.when.MatchValue(ctx, c.input(person, m.when.Fields("params")))
	if err != nil {
		c.whenFault = err
		return unsure
	}
	return answerOf(matched)
}
