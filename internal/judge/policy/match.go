package policy

import (
	"cmp"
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
	"audit-logger/internal/log/record"
)

// whenBudget is the time for all of a call's "when" filters. The plugin waits 2 s for its answer.
const whenBudget = 500 * time.Millisecond

type match struct {
	tool, agent, channel, sender, session, trigger condition
	// With an effect, target is its target. Without one, it is Signet's name for the server.
	effect, target     condition
	owner, readOutside record.Opt[bool]
	judgement

	params []paramCondition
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
		"session": &m.session, "trigger": &m.trigger,
	}
	flags := map[string]*record.Opt[bool]{
		"owner": &m.owner, "read_outside": &m.readOutside, "irreversible": &m.irreversible,
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		value := new(entries[key])
		param, isParam := strings.CutPrefix(key, "params.")
		switch {
		case named[key] != nil:
			*named[key], err = parseCondition(value, false, note)
		case flags[key] != nil:
			*flags[key], err = parseFlag(key, value)
		case key == "rule":
			m.rule, err = parseChoice(key, value, ruleIDs(), "`audit-logger review --rules` lists those of commands")
		case key == "kind":
			m.kind, err = parseChoice(key, value, []string{"injection", "command"}, "use injection or command")
		case key == "effect":
			kinds := []string{"run", "read", "write", "delete", "fetch", "send", "change"}
			m.effect, err = parseChoice(key, value, kinds, "use "+strings.Join(kinds, ", "))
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
			const keys = "tool, agent, sender, owner, channel, session, trigger, params, effect, target, " +
				"risk, rule, kind, irreversible, read_outside and when"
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
func (m *match) vouchesFor(c *call, a answer) bool {
	return a == yes && m.holdsForTool(c) == yes && m.coversEffects(c)
}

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
	c.whenFault, c.finding, c.doubted = nil, nil, false
	a := yes
	for _, test := range [...]func(*match, *call) answer{
		(*match).holdsForPlace, (*match).holdsForOccasion, (*match).holdsForParams, (*match).holdsForEffects,
		(*match).holdsForReading, (*match).holdsForFindings, (*match).holdsForPeople,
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
	if m.target != nil && m.effect == nil {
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

// holdsForOccasion tests the session, and what set the run off.
func (m *match) holdsForOccasion(c *call) answer {
	a := c.is(m.session, c.Session)
	switch {
	case m.trigger == nil:
		return a
	case c.Trigger == "" && c.Parent == 0:
		return min(a, unsure) // the run's start is not known
	}
	return min(a, c.is(m.trigger, cmp.Or(c.Trigger, "user")))
}

// holdsForOwner tests one of the people behind a call. The host says who is an owner only of the first.
func (m *match) holdsForOwner(c *call, person string) answer {
	switch {
	case !m.owner.Set:
		return yes
	case c.action.Host().IsOperator(c.Channel, person):
		return answerOf(m.owner.Value)
	case person == c.Sender && c.Owner.Set:
		return answerOf(c.Owner.Value == m.owner.Value)
	case person == "":
		return no // a job is nobody's
	}
	return unsure
}

// whenIsPersonal reports whether "when" may read who is behind the call.
func (m *match) whenIsPersonal() bool {
	return m.when != nil && (m.when.Reads("sender") || m.when.Reads("owner"))
}

func (m *match) holdsForPeople(c *call) answer {
	people := []string{c.Sender}
	if m.sender != nil || m.owner.Set || m.whenIsPersonal() {
		people = append(people, c.Others()...)
	}
	return unanimous(slices.Values(people), func(person string) answer {
		a := min(c.isPerson(m.sender, person), m.holdsForOwner(c, person))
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
