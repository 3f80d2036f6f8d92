package policy

import (
	"maps"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/judge"
	"audit-logger/internal/log/record"
)

// call is an action that a policy is asked about, and what has been worked out about it.
type call struct {
	*record.Envelope
	action *judge.Case
	// wrapper says that it only hands a call on. Its tool and its arguments are then its own, and not those inside.
	wrapper bool
	tool    names
	via     string // the wrapper that it came through
	params  func() any
	// stored returns the form that a name takes in an envelope. It is nil where the key for that is not at hand.
	stored func(string) string

	deadline   time.Time
	readParams bool   // a rule's answer depended on the arguments
	endless    string // a rule whose "when" had to be stopped

	// Of the rule that was tested last:
	whenFault error
	finding   *judge.Finding // the one that it matched
	doubted   bool           // it matched because the history is not known
}

func newCall(c *judge.Case) *call {
	made := &call{Envelope: &c.First.Envelope, action: c, via: c.First.Via, params: c.Params}
	if c.Model().IsWrapper(made.Envelope) {
		made.via = c.First.Tool
	}
	made.tool = toolNames(c.Host(), c.Tool)
	return made
}

func toolNames(host action.Vocabulary, tool string) names {
	all := only(strings.ToLower(tool))
	for _, name := range host.Names(tool) {
		if strings.Contains(name, ":") {
			all.qualified = append(all.qualified, name)
		} else {
			all.plain = append(all.plain, name)
		}
	}
	return all
}

// newWrapperCall returns a wrapper's own call.
func newWrapperCall(e *record.Envelope, c *judge.Case, params func() any) *call {
	return &call{Envelope: e, action: c, wrapper: true, tool: only(strings.ToLower(e.Tool)), params: params}
}

// target is Signet's name for where a call goes.
func (c *call) target() string {
	host := c.action.Host()
	if server := host.Server(c.action.Tool); server != "" && !c.wrapper {
		return "mcp://" + server
	}
	return host.Name() + "://"
}

// isPerson tests one of the people behind the call, whom a rule may name as ID or as CHANNEL:ID.
func (c *call) isPerson(want condition, id string) answer {
	if want == nil {
		return yes
	}
	id, known := c.unredacted(want, id)
	switch {
	case !known || id == record.Unnamed:
		return unsure
	case id == "":
		return want.holdsForNames(only(""))
	case c.Channel != "":
		return want.holdsForNames(names{plain: []string{id}, qualified: []string{c.Channel + ":" + id}})
	}
	// With no channel on record, it may be the one that the rule names.
	possible := only(id)
	for _, text := range want.texts() {
		if channel, _, found := strings.Cut(text, ":"); found {
			possible.qualified = append(possible.qualified, channel+":"+id)
		}
	}
	return unanimous(slices.Values([]names{only(id), possible}), want.holdsForNames)
}

// is tests a name from the envelope.
func (c *call) is(want condition, name string) answer {
	if want == nil {
		return yes
	}
	name, known := c.unredacted(want, name)
	if !known {
		return unsure
	}
	return want.holdsForNames(only(name))
}

// unredacted returns a name that a user's pattern has redacted, if the condition
// spells it out. It is not known if a part of the name could decide.
func (c *call) unredacted(want condition, name string) (_ string, known bool) {
	if !strings.Contains(name, record.Redacted) {
		return name, true
	}
	if c.stored == nil {
		return name, false
	}
	for _, text := range want.texts() {
		_, id, _ := strings.Cut(text, ":")
		for _, candidate := range [...]string{text, id} {
			if c.stored(candidate) == name {
				return candidate, true
			}
		}
	}
	return name, want.isExact()
}

// spellings returns the names under which the call's tool reads an argument: in camel case, and in snake case.
func (c *call) spellings(name string) []string {
	all := []string{name}
	if !strings.Contains(name, "_") && name == strings.ToLower(name) {
		return all
	}
	for _, known := range c.action.Host().Arguments(c.action.Tool) {
		if known != name && action.SnakeCase(known) == action.SnakeCase(name) {
			all = append(all, known)
		}
	}
	return all
}

// argument returns the values that the call gives an argument, under any of its spellings.
func (c *call) argument(path string) (values []any) {
	name, _, _ := strings.Cut(path, ".")
	for _, spelling := range c.spellings(name) {
		if value := lookUp(c.params(), spelling+path[len(name):]); value != nil {
			values = append(values, value)
		}
	}
	return values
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

// whenFields are all that "when" is given.
var whenFields = []string{
	"params", "ts", "event", "tool", "tool_kind", "via", "sender", "owner", "also_from",
	"session", "agent", "channel", "run", "call", "trigger",
}

// input is what "when" sees: the record as it will be, but with whole arguments and one person as the sender.
// The arguments that it asks for are there under its own spelling.
func (c *call) input(person string, asked []string) map[string]any {
	input := map[string]any{"params": c.respelled(asked)}
	tool := c.action.Tool
	if c.wrapper {
		tool = c.Tool
	}
	for name, value := range map[string]string{
		"ts": c.TS, "event": c.Event, "tool": tool, "tool_kind": c.ToolKind, "via": c.via,
		"sender": person, "also_from": c.AlsoFrom, "session": c.Session, "agent": c.Agent,
		"channel": c.Channel, "run": c.Run, "call": c.Call, "trigger": c.Trigger,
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

func (c *call) respelled(asked []string) any {
	params, isObject := c.params().(map[string]any)
	if !isObject {
		return c.params()
	}
	for _, name := range asked {
		if values := c.argument(name); params[name] == nil && len(values) > 0 {
			params = maps.Clone(params)
			params[name] = values[0]
		}
	}
	return params
}
