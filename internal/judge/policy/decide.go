package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"audit-logger/internal/jq"
	"audit-logger/internal/plain"
)

// Verdict is a policy's answer. Its reason never holds an argument's value: it is stored in the envelope.
type Verdict struct {
	Decision string `json:"decision"`
	Rule     string `json:"rule,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

// decide decides a call, and counts it against its limits unless it is denied.
func (p *Policy) decide(c *call, now time.Time, counts ledger) Verdict {
	if c.wrapper {
		return p.decideWrapper(c)
	}
	var verdict Verdict
	var within []allowance
	for _, r := range p.rules {
		if r.limit == nil && severity(r.decision) <= severity(verdict.Decision) {
			continue // it could change nothing, and may be costly to test
		}
		matches := r.holds(c)
		if matches == no {
			continue
		}
		decision, over, err := r.decisionNow(c, now, counts)
		if err != nil {
			return uncounted(err)
		}
		if r.limit != nil && !over {
			within = append(within, r.allowance(c))
		}
		if decision == Allow && !r.match.vouchesFor(c, matches) {
			continue
		}
		if severity(decision) > severity(verdict.Decision) {
			verdict = r.verdict(c, decision, over)
		}
		if decision == Deny {
			return verdict
		}
	}
	if verdict.Decision == "" {
		verdict = p.byDefault()
	}
	if verdict.Decision != Deny {
		for _, a := range within {
			if err := counts.add(a, now); err != nil {
				return uncounted(err)
			}
		}
	}
	return verdict
}

func (r *rule) holds(c *call) answer {
	a := r.match.holds(c)
	if isEndless(c.whenFault) && c.endless == "" { // the later ones only found the time used up
		c.endless = r.id
	}
	return a
}

func isEndless(err error) bool {
	return errors.Is(err, jq.ErrRunaway) || errors.Is(err, context.DeadlineExceeded)
}

// decisionNow returns what a rule says of a call that it matches, and whether the call is past the rule's limit.
func (r *rule) decisionNow(c *call, now time.Time, counts ledger) (decision string, over bool, err error) {
	if r.limit != nil {
		over, err = r.allowance(c).spent(counts, now)
	}
	if over {
		return r.limit.decision, true, err
	}
	return r.decision, false, err
}

// decideWrapper lets a wrapper pass, unless a rule denies it by name. The call
// inside is judged next, under its real name, so it is asked about and counted once.
func (p *Policy) decideWrapper(c *call) Verdict {
	for _, r := range p.rules {
		if r.decision == Deny && r.match.namesTool(c.Tool) && r.holds(c) != no {
			return r.verdict(c, Deny, false)
		}
	}
	return Verdict{Decision: Allow}
}

func (p *Policy) byDefault() Verdict {
	switch p.Default {
	case Deny:
		return Verdict{Decision: Deny, Reason: "no rule of the policy allows this call"}
	case Ask:
		return Verdict{Decision: Ask, Reason: "no rule of the policy allows this call without approval"}
	}
	return Verdict{Decision: Allow}
}

func (r *rule) verdict(c *call, decision string, overLimit bool) Verdict {
	v := Verdict{Decision: decision, Rule: r.id}
	switch {
	case decision == Allow:
		return v
	case overLimit:
		calls := plain.Count(r.limit.calls, "call")
		v.Reason = fmt.Sprintf("rate limit of %s in %g s reached", calls, r.limit.window.Seconds())
		if r.decision == "" {
			v.Reason = cmp.Or(r.reason, v.Reason)
		}
	case decision == Ask:
		v.Reason = cmp.Or(r.reason, "policy rule "+r.id+" requires approval")
	default:
		v.Reason = cmp.Or(r.reason, "denied by policy rule "+r.id)
	}
	if why := c.explanation(); why != "" && !overLimit {
		v.Reason += ": " + why
	}
	// Any other error is left out: it quotes the value that it failed on.
	switch {
	case c.endless == r.id:
		v.Reason += ` (the rule's "when" failed to end on this call, which counts as a match)`
	case c.whenFault != nil:
		v.Reason += ` (the rule's "when" failed on this call, which counts as a match)`
	}
	return v
}

func uncounted(err error) Verdict {
	return Verdict{Decision: Deny, Reason: "the policy's rate limit cannot be counted: " + err.Error()}
}

// deniesByName reports whether a rule that denies calls spells out this tool.
func (p *Policy) deniesByName(tool string) bool {
	return slices.ContainsFunc(p.rules, func(r *rule) bool { return r.decision == Deny && r.match.namesTool(tool) })
}
