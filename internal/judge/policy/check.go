package policy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// Faults returns an error that names each rule that can never match as it is meant to.
// The gate still works with such a file: the other rules hold, and a host may gain an argument.
func (p *Policy) Faults(model *action.Model) error {
	var faults []error
	for _, r := range p.rules {
		for _, fault := range r.match.faults(model) {
			faults = append(faults, fmt.Errorf("rule %s: %s", r.id, fault))
		}
	}
	return errors.Join(faults...)
}

func (m *match) faults(model *action.Model) (faults []string) {
	for _, c := range slices.Concat(m.tool, m.agent, m.channel, m.sender, m.target) {
		if len(c.operands) == 0 && c.operator != opNotOneOf {
			faults = append(faults, "it can never match: a list of names is empty")
		}
	}
	known := m.arguments(model)
	exists := func(path string) bool {
		name, _, _ := strings.Cut(path, ".")
		return known == nil || slices.Contains(known, name)
	}
	lacks := func(name string) string {
		tools := strings.Join(m.tool.texts(opEq, opOneOf), " or ")
		return fmt.Sprintf("no call of %s has the argument %q: use one of %s", tools, name, strings.Join(known, ", "))
	}
	for _, p := range m.params {
		if !exists(p.name) {
			faults = append(faults, "it can never match: "+lacks(p.name))
		}
	}
	if m.when == nil {
		return faults
	}
	if m.whenRunsAway() {
		faults = append(faults, `"when" does not end, and so counts as a match on every call`)
	}
	for _, name := range m.when.Fields() {
		if !slices.Contains(whenFields, name) {
			given := strings.Join(whenFields, ", ")
			faults = append(faults, fmt.Sprintf(`"when" reads .%s, which it is never given: it has %s`, name, given))
		}
	}
	// A filter may try several spellings, of which one is enough.
	if asked := m.when.Fields("params"); len(asked) > 0 && !slices.ContainsFunc(asked, exists) {
		faults = append(faults, `"when" reads nothing: `+lacks(asked[0]))
	}
	return faults
}

// whenRunsAway tries "when" on a plain call.
func (m *match) whenRunsAway() bool {
	ctx, cancel := context.WithTimeout(context.Background(), whenBudget)
	defer cancel()
	sample := map[string]any{"tool": action.Shell, "sender": "1", "params": map[string]any{"command": "ls"}}
	_, err := m.when.MatchValue(ctx, sample)
	return isEndless(err)
}

// arguments returns those of the tools that the match names, or nil if a call that it matches may have any.
func (m *match) arguments(model *action.Model) (all []string) {
	for _, tool := range m.tool.texts(opEq, opOneOf) {
		var known []string
		for _, host := range model.Hosts() {
			known = append(known, host.Arguments(tool)...)
		}
		if len(known) == 0 || isWrapper(model, tool) {
			return nil
		}
		all = append(all, known...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func isWrapper(model *action.Model, tool string) bool {
	return slices.ContainsFunc(model.Hosts(), func(host action.Vocabulary) bool { return host.IsWrapper(tool) })
}

// Warnings returns what is valid, but may not do what its author thinks. It reads the log for the names of tools.
func (p *Policy) Warnings(ctx context.Context, model *action.Model, source store.Source) ([]string, error) {
	unseen, err := p.unseenTools(ctx, model, source)
	if err != nil {
		return nil, err
	}
	warnings := slices.Clone(p.notes)
	for _, r := range p.rules {
		warn := func(format string, args ...any) {
			warnings = append(warnings, "rule "+r.id+": "+fmt.Sprintf(format, args...))
		}
		for _, name := range r.match.tool.texts() {
			if unseen[name] {
				warn("the log has never seen a tool named %q", name)
			}
			if r.decision != Deny && len(r.match.params) > 0 && isWrapper(model, name) {
				warn("its params are those of the tool that %s calls, not its own", name)
			}
		}
		if p.Default == Deny && r.limit != nil && r.decision == "" && !slices.ContainsFunc(p.rules, (*rule).admits) {
			warn(`a limit allows nothing, and default_action is deny: write "action: allow" beside it`)
		}
	}
	if p.Default == Ask || slices.ContainsFunc(p.rules, (*rule).asks) {
		warnings = append(warnings, "under cron nobody can approve, so asking means denial there")
	}
	return warnings, nil
}

func (r *rule) admits() bool { return r.decision == Allow || r.decision == Ask }
func (r *rule) asks() bool   { return r.decision == Ask || r.limit != nil && r.limit.decision == Ask }

// unseenTools returns the names and patterns in the rules that fit no call in the log.
func (p *Policy) unseenTools(ctx context.Context, model *action.Model, source store.Source) (map[string]bool, error) {
	unseen := map[string]bool{}
	for _, r := range p.rules {
		for _, name := range r.match.tool.texts(opEq, opOneOf, opNotOneOf) {
			unseen[name] = true
		}
	}
	if len(unseen) == 0 {
		return unseen, nil
	}
	seen := map[string]bool{}
	mayBeCall := func(line []byte) bool { return bytes.Contains(line, []byte(`"`+record.ToolCall+`"`)) }
	err := store.Select(ctx, source, mayBeCall, func(r *record.Record) error {
		if r.Event != record.ToolCall || seen[r.Tool] {
			return nil
		}
		seen[r.Tool] = true
		tool := toolNames(model.Host(&r.Envelope), r.Tool)
		maps.DeleteFunc(unseen, func(pattern string, _ bool) bool {
			return condition{{opEq, []operand{{text: pattern}}}}.holdsForNames(tool) == yes
		})
		if len(unseen) == 0 {
			return store.ErrStop
		}
		return nil
	})
	return unseen, err
}
