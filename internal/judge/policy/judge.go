package policy

import (
	"cmp"
	"fmt"
	"time"

	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// Verdict is a policy's answer. Its reason never holds an argument's value: it is stored in the envelope.
type Verdict struct {
	Decision string `json:"decision"`
	Rule     string `json:"rule,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

// judge decides a call, and counts it against its limits unless it is denied.
func (p *Policy) judge(c *call, now time.Time, counts ledger) Verdict {
	if c.Tool == record.WrapperTool {
		return p.judgeWrapper(c)
	}
	var verdict Verdict
	var within []allowance
	for _, r := range p.rules {
		if r.limit == nil && severity(r.decision) <= severity(verdict.Decision) {
			continue // it could change nothing, and may be costly to test
		}
		matches := r.match.holds(c)
		if matches == no {
			continue
		}
		decision, over := r.decision, false
		if r.limit != nil {
			a := r.allowance(c)
			var err error
			if over, err = a.spent(counts, now); err != nil {
				return uncounted(err)
			} else if over {
				decision = r.limit.decision
			} else {
				within = append(within, a)
			}
		}
		if decision == Allow && !r.match.vouchesFor(c, matches) {
			continue
		}
		if severity(decision) > severity(verdict.Decision) {
			if verdict = r.verdict(c, decision, over); decision == Deny {
				return verdict
			}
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

// judgeWrapper lets the wrapper pass, unless a rule denies it by name. The call
// inside is judged next, under its real name, so it is asked about and counted once.
func (p *Policy) judgeWrapper(c *call) Verdict {
	for _, r := range p.rules {
		if r.decision == Deny && r.match.namesWrapper() && r.match.holds(c) != no {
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
		v.Reason = fmt.Sprintf("rate limit of %s in %g s reached", plain.Count(r.limit.calls, "call"), r.limit.window.Seconds())
		if r.decision == "" {
			v.Reason = cmp.Or(r.reason, v.Reason)
		}
	case decision == Ask:
		v.Reason = cmp.Or(r.reason, "policy rule "+r.id+" requires approval")
	default:
		v.Reason = cmp.Or(r.reason, "denied by policy rule "+r.id)
	}
	if c.whenFailed {
		v.Reason += ` (the rule's "when" failed on this call, which counts as a match)`
	}
	return v
}

func uncounted(err error) Verdict {
	return Verdict{Decision: Deny, Reason: "the policy's rate limit cannot be counted: " + err.Error()}
}
