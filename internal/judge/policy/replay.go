package policy

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	"audit-logger/internal/action"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/plain"
)

// Tally is what a replay found. It leaves out the wrappers that passed.
type Tally struct {
	Calls, Denied, Asked int
	// Blind calls were not judged: a rule reads arguments that the log does not show.
	Blind int
	// ByRule counts the denied and asked calls by their rule, which is "" for the default action.
	ByRule map[string]int
}

func eachCall(ctx context.Context, source store.Source, visit func(*record.Record) error) error {
	mayBeCall := func(line []byte) bool { return bytes.Contains(line, []byte(`"`+record.ToolCall+`"`)) }
	return store.Select(ctx, source, mayBeCall, func(r *record.Record) error {
		if r.Event != record.ToolCall {
			return nil
		}
		return visit(r)
	})
}

// Replay judges a log's calls as if the policy had been in force, and calls stopped for each that it would not allow.
func (p *Policy) Replay(ctx context.Context, model *action.Model, source store.Source, stopped func(*record.Record, Verdict) error) (Tally, error) {
	tally, counts := Tally{ByRule: map[string]int{}}, memoryLedger{}
	needsParams := slices.ContainsFunc(p.rules, func(r *rule) bool { return r.match.params != nil || r.match.risk != 0 || r.match.when != nil })
	var deniedWrapper int64
	err := eachCall(ctx, source, func(r *record.Record) error {
		if r.Via != "" && r.Parent == deniedWrapper {
			return nil // it would never have been made
		}
		c := newCall(model, &r.Envelope, nil)
		if needsParams {
			c.params = r.Params()
		}
		v := p.judge(c, r.Time(), counts)
		if r.Tool == record.WrapperTool {
			if v.Decision == Allow {
				return nil
			}
			deniedWrapper = r.Seq
		}
		tally.Calls++
		switch {
		case c.readParams && c.params == nil:
			tally.Blind++
			return nil
		case v.Decision == Allow:
			return nil
		case v.Decision == Ask:
			tally.Asked++
		default:
			tally.Denied++
		}
		tally.ByRule[v.Rule]++
		return stopped(r, v)
	})
	return tally, err
}

// Warnings returns what is valid, but may not do what its author thinks. It reads the log for the names of tools.
func (p *Policy) Warnings(ctx context.Context, source store.Source) ([]string, error) {
	unseen := map[string]bool{}
	asks := p.Default == Ask
	for _, r := range p.rules {
		for _, name := range r.match.tools("eq", "one_of", "not_one_of") {
			unseen[name] = true
		}
		asks = asks || r.decision == Ask || r.limit != nil && r.limit.decision == Ask
	}
	seen := map[string]bool{}
	if len(unseen) > 0 {
		err := eachCall(ctx, source, func(r *record.Record) error {
			if !seen[r.Tool] {
				seen[r.Tool] = true
				maps.DeleteFunc(unseen, func(pattern string, _ bool) bool { return plain.Glob(pattern, toolName(r.Tool)) })
			}
			if len(unseen) == 0 {
				return store.ErrStop
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	warnings := slices.Clone(p.notes)
	for _, r := range p.rules {
		for _, name := range r.match.tools("eq", "one_of", "not_one_of") {
			if unseen[name] {
				warnings = append(warnings, fmt.Sprintf("rule %s: the log has never seen a tool named %q", r.id, name))
			}
		}
		if p.Default == Deny && r.limit != nil && r.decision == "" && !slices.ContainsFunc(p.rules, (*rule).admits) {
			warnings = append(warnings, fmt.Sprintf(`rule %s: a limit allows nothing, and default_action is deny: write "action: allow" beside it`, r.id))
		}
	}
	if asks {
		warnings = append(warnings, "under cron nobody can approve, so require_approval means denial there")
	}
	return warnings, nil
}

func (r *rule) admits() bool { return r.decision == Allow || r.decision == Ask }
