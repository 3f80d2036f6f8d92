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

	"audit-logger/internal/action"
	"audit-logger/internal/config"
	"audit-logger/internal/jq"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
)

// whenBudget is the time for all of a call's "when" filters. The plugin waits 2 s for its answer.
const whenBudget = 500 * time.Millisecond

// call is a tool call under judgement, and what has been worked out about it.
type call struct {
	*record.Envelope
	model  *action.Model
	params any
	tool   string // as rules name it
	// stored returns the form that a name takes in an envelope. It is nil where the key for that is not at hand.
	stored func(string) string

	severity   record.Opt[rules.Severity]
	deadline   time.Time
	readParams bool // a rule's answer depended on the arguments
	whenFailed bool // in the rule that was tested last
}

func newCall(model *action.Model, e *record.Envelope, params any) *call {
	return &call{model: model, Envelope: e, params: params, tool: toolName(e.Tool)}
}

// toolName folds the spellings that OpenClaw takes for one tool.
func toolName(name string) string {
	if name = strings.ToLower(name); name == "bash" {
		return "exec"
	}
	return name
}

// target is Signet's name for where a call goes. OpenClaw names an MCP tool SERVER__TOOL.
func (c *call) target() string {
	if server, _, isMCP := strings.Cut(c.Tool, "__"); isMCP {
		return "mcp://" + server
	}
	return "openclaw://"
}

type match struct {
	tool, agent, channel, sender, target condition

	params []paramCondition
	risk   rules.Severity
	when   *jq.Filter
	// personal says that "when" may read who is behind the call.
	personal bool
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
	names := map[string]*condition{"tool": &m.tool, "agent": &m.agent, "channel": &m.channel, "sender": &m.sender, "target": &m.target}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		value := new(entries[key])
		param, isParam := strings.CutPrefix(key, "params.")
		switch {
		case names[key] != nil:
			*names[key], err = parseCondition(value, false, note)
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
			err = config.AtLine(value, fmt.Errorf("unknown key %s: match takes tool, agent, sender, channel, target, params, risk and when", key))
		}
		if err != nil {
			return err
		}
	}
	for _, c := range m.tool {
		for i := range c.operands {
			c.operands[i].text = toolName(c.operands[i].text)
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
	m.personal = strings.Contains(filter, "sender") || strings.Contains(filter, "owner")
	m.when, err = jq.Compile(filter)
	return err
}

// tools returns the tool names and patterns that the match spells out.
func (m *match) tools(operators ...string) (names []string) {
	for _, c := range m.tool {
		if slices.Contains(operators, c.operator) {
			for _, o := range c.operands {
				names = append(names, o.text)
			}
		}
	}
	return names
}

func (m *match) namesWrapper() bool {
	return slices.Contains(m.tools("eq", "one_of"), record.WrapperTool)
}

// vouchesFor reports whether a call that gave this answer may be allowed. Naming the wrapper allows nothing inside it.
func (m *match) vouchesFor(c *call, a answer) bool { return a == yes && c.is(m.tool, c.tool) == yes }

// holds tests the cheap conditions first.
func (m *match) holds(c *call) answer {
	c.whenFailed = false
	a := c.is(m.tool, c.tool)
	if c.Via == record.WrapperTool && m.namesWrapper() {
		a = yes
	}
	if a == no {
		return no
	}
	if a = min(a, c.is(m.agent, c.Agent), c.is(m.channel, c.Channel)); m.target != nil {
		a = min(a, c.is(m.target, c.target()))
	}
	for _, p := range m.params {
		if a != no {
			c.readParams = true
			a = min(a, p.holdsForValue(lookUp(c.params, p.name)))
		}
	}
	if a != no && m.risk != 0 {
		a = min(a, answerOf(c.risk() >= m.risk))
	}
	if a == no || m.sender == nil && m.when == nil {
		return a
	}
	people := []string{c.Sender}
	if m.sender != nil || m.personal {
		people = append(people, c.Others()...)
	}
	return min(a, unanimous(slices.Values(people), func(person string) answer { return m.holdsFor(c, person) }))
}

// holdsFor tests what depends on the person, for one of those whose messages are in the run.
func (m *match) holdsFor(c *call, person string) answer {
	a := c.is(m.sender, person)
	if m.sender != nil && person == record.Unnamed {
		a = unsure
	}
	if a == no || m.when == nil {
		return a
	}
	if m.personal && (person == record.Unnamed || strings.Contains(person, record.Redacted)) {
		return unsure
	}
	if c.deadline.IsZero() {
		c.deadline = time.Now().Add(whenBudget)
	}
	ctx, cancel := context.WithDeadline(context.Background(), c.deadline)
	defer cancel()
	c.readParams = c.readParams || strings.Contains(m.when.String(), "params")
	matched, err := m.when.MatchValue(ctx, c.input(person))
	if err != nil {
		c.whenFailed = true // the error is dropped: it quotes the value that it failed on
		return unsure
	}
	return min(a, answerOf(matched))
}

// is tests a name from the envelope, where a user's pattern may have redacted it.
func (c *call) is(want condition, name string) answer {
	if want == nil {
		return yes
	}
	if !strings.Contains(name, record.Redacted) {
		return want.holdsForName(name)
	}
	if c.stored == nil {
		return unsure
	}
	exact := true
	for _, clause := range want {
		for _, o := range clause.operands {
			if c.stored(o.text) == name {
				return want.holdsForName(o.text)
			}
			exact = exact && slices.Contains([]string{"eq", "one_of", "not_one_of"}, clause.operator) && !strings.Contains(o.text, "*")
		}
	}
	if !exact {
		return unsure
	}
	return want.holdsForName(name)
}

// input is what "when" sees: the record as it will be, but with whole arguments and one person as the sender.
func (c *call) input(person string) map[string]any {
	input := map[string]any{"params": c.params}
	for name, value := range map[string]string{
		"ts": c.TS, "event": c.Event, "tool": c.Tool, "tool_kind": c.ToolKind, "via": c.Via, "sender": person, "also_from": c.AlsoFrom,
		"session": c.Session, "agent": c.Agent, "channel": c.Channel, "run": c.Run, "call": c.Call, "trigger": c.Trigger,
	} {
		if value != "" {
			input[name] = value
		}
	}
	if c.Owner.Set && person == c.Sender {
		input["owner"] = c.Owner.Value
	}
	return input
}

// lookUp returns an argument by its name, or else by a path with dots. Below a list, it returns a list.
func lookUp(value any, name string) any {
	switch v := value.(type) {
	case map[string]any:
		if found, ok := v[name]; ok {
			return found
		}
		if first, rest, nested := strings.Cut(name, "."); nested {
			return lookUp(v[first], rest)
		}
	case []any:
		found := make([]any, len(v))
		for i, item := range v {
			found[i] = lookUp(item, name)
		}
		return found
	}
	return nil
}

// risk returns the severity of the worst finding in the call.
func (c *call) risk() rules.Severity {
	if c.readParams = true; !c.severity.Set {
		c.severity.Set = true
		if findings := rules.Examine(c.model.Draft(c.Envelope, c.params)).Findings; len(findings) > 0 {
			c.severity.Value = findings[0].Severity
		}
	}
	return c.severity.Value
}
