package summary

import (
	"audit-logger/internal/action/describe"
	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
	"audit-logger/internal/view/stats"
)

func (s *summary) writeActivity() {
	total := s.totals.Total
	s.section("Totals, and who was active")
	s.say("An action is one thing that the agent tried, such as a command. There were %s: %s failed, %s were "+
		"blocked, and %s have no result here. People sent %s, and the agent ran %s.",
		plain.Count(total.Calls, "action"), plain.Number(total.Errors), plain.Number(total.Blocked),
		plain.Number(total.NoResult), plain.Count(total.Messages, "message"), plain.Count(total.Runs, "time"))
	if total.InputTokens+total.OutputTokens > 0 {
		s.say("Models read %s and wrote %s.", plain.Count(total.InputTokens, "token"), plain.Number(total.OutputTokens))
	}
	if total.Cost > 0 {
		s.say("The host put their cost at %s.", describe.Cost(total.Cost))
	}
	s.writeActors(stats.Sender, "Sender", "No sender: a schedule, the terminal, or not known")
	s.writeActors(stats.Agent, "Agent", "Not known")

	var tools table
	for _, row := range s.totals.Groups[stats.Tool] {
		tools.add(named(row.Key, "Not known"), number(row.Calls), number(row.Errors), number(row.Blocked))
	}
	s.table(&tools, "Tool", "Actions", "Failed", "Blocked")
}

func (s *summary) writeActors(by stats.Dimension, heading, nameless string) {
	var t table
	for _, row := range s.totals.Groups[by] {
		t.add(named(row.Key, nameless), number(row.Messages), number(row.Runs),
			number(row.Calls), number(row.Errors), number(row.Blocked))
	}
	s.table(&t, heading, "Messages", "Runs", "Actions", "Failed", "Blocked")
}

func named(name, nameless string) cell {
	if name == "" {
		return words(nameless)
	}
	return logged(name)
}

func (s *summary) writeDecisions() {
	s.section("Policy decisions")
	if s.tally.undecided > 0 {
		s.say("No policy decided on %s.", plain.Count(s.tally.undecided, "action"))
	} else if len(s.tally.decisions) == 0 {
		s.say("There were no actions to decide on.")
	}
	var t table
	for _, verdict := range [...]string{record.Deny, record.Ask, record.Allow} {
		for _, d := range s.tally.decisions {
			if d.verdict == verdict {
				t.add(brief(verdict), named(d.rule, "No one rule"), logged(d.answer), logged(plain.Prefix(d.policy, 12)),
					place(d.first, d.firstTS), number(d.actions))
			}
		}
	}
	s.table(&t, "Decision", "Rule", "Answer", "Policy", "First", "Actions")
	if s.tally.unsorted > 0 {
		s.warn("Not counted above, because there were too many kinds: the decisions on %s.",
			plain.Count(s.tally.unsorted, "action"))
	}
}
