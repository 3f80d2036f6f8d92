package summary

import (
	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/log/record"
)

// maxDecisions bounds memory and time.
const maxDecisions = 500

// tally gathers what neither the totals nor the review hold.
type tally struct {
	decisions []*decision
	unsorted  int64 // actions past maxDecisions
	undecided int64
	settings  settings

	gaps, erasures, damage, prunes, keyChanges table
	switchedOff                                int64
	// stampedThrough is the latest record that a token says it stamps.
	stampedThrough int64
}

// decision is the actions on which one rule of one policy gave a verdict, and that got the same answer.
type decision struct {
	verdict, rule, answer, policy string
	actions, first                int64
	firstTS                       string
}

func (t *tally) addAction(a *action.Action) error {
	call := a.First
	if call.Decision == "" {
		t.undecided++
		return nil
	}
	rule, policy, answer := call.Rule, call.Policy, ""
	if a.Approval != nil {
		answer = a.Approval.Action
	}
	for _, d := range t.decisions {
		if d.rule == rule && d.verdict == call.Decision && d.answer == answer && d.policy == policy {
			d.actions++
			return nil
		}
	}
	if len(t.decisions) == maxDecisions {
		t.unsorted++
		return nil
	}
	t.decisions = append(t.decisions, &decision{call.Decision, rule, answer, policy, 1, call.Seq, call.TS})
	return nil
}

func (t *tally) addRecord(r *record.Record, _ *action.Action, _ any) error {
	switch r.Event {
	case record.Settings:
		t.settings.add(r)
	case record.Stamp:
		t.stampedThrough = max(t.stampedThrough, r.Int("head_seq"))
	case record.Recording:
		if r.Action == "off" {
			t.switchedOff++
		}
		t.gaps.addRecord(r)
	case record.Gap:
		t.gaps.addRecord(r)
	case record.Erase:
		t.erasures.addRecord(r)
	case record.Recovery:
		t.damage.addRecord(r)
	case record.Prune:
		t.prunes.addRecord(r)
	case record.KeyChange:
		t.keyChanges.addRecord(r)
	}
	return nil
}

func (t *table) addRecord(r *record.Record) {
	t.add(place(r.Seq, r.TS), logged(describe.Title(&r.Envelope)), logged(describe.Body(r)))
}

// records writes a table that addRecord has filled, or says that there are none.
func (p *page) records(t *table, none string) {
	if t.isEmpty() {
		p.say("%s", none)
	}
	p.table(t, "Record", "What", "Details")
}
