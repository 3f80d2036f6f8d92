package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/judge/policy"
	"audit-logger/internal/plain"
)

// Checked is the result of `policy check` on a sound file.
type Checked struct {
	OK       bool     `json:"ok"`
	File     string   `json:"file"`
	Name     string   `json:"name"`
	Hash     string   `json:"policy"`
	Rules    int      `json:"rules"`
	Warnings []string `json:"warnings"`

	byDefault string
}

// NewChecked describes a sound policy file.
func NewChecked(p *policy.Policy, file string, warnings []string) Checked {
	return Checked{true, file, p.Name, p.Hash, p.Rules(), append([]string{}, warnings...), p.Default}
}

func (c Checked) String() string {
	verb := map[string]string{policy.Allow: "allows", policy.Ask: "asks", policy.Deny: "denies"}[c.byDefault]
	var b strings.Builder
	fmt.Fprintf(&b, "OK: %s has %s, and by default it %s\n", plain.Line(c.File), plain.Count(c.Rules, "rule"), verb)
	fmt.Fprintf(&b, "Its hash in records is %s\n", c.Hash)
	for _, warning := range c.Warnings {
		fmt.Fprintf(&b, "warning: %s\n", plain.Line(warning))
	}
	return b.String()
}

// Stopped is a call that a policy would have stopped.
type Stopped struct {
	Seq     int64  `json:"seq"`
	TS      string `json:"ts"`
	Tool    string `json:"tool"`
	Sender  string `json:"sender,omitempty"`
	Session string `json:"session,omitempty"`
	policy.Verdict
	Params any `json:"params,omitempty"`

	at      time.Time
	subject string
}

// NewStopped describes an action with the verdict on it.
func NewStopped(a *action.Action, v policy.Verdict) Stopped {
	r := a.First
	return Stopped{r.Seq, r.TS, a.Tool, r.Sender, r.Session, v, a.Params(), r.Time(), a.Subject()}
}

func (s Stopped) String() string {
	return fmt.Sprintf("#%-6d %s  %-4s  %s  %s  %s %s\n",
		s.Seq, s.at.Local().Format(time.DateTime), s.Decision, ruleLabel(s.Rule),
		plain.Clip(cmp.Or(s.Sender, "-"), 40), plain.Clip(s.Tool, 60), plain.Clip(s.subject, 100))
}

func ruleLabel(id string) string { return plain.Line(cmp.Or(id, "(default_action)")) }

// Tally sums up a replay, with the rule that stopped most first.
func Tally(t policy.Tally) string {
	var b strings.Builder
	if len(t.ByRule) > 0 {
		b.WriteString("\n")
	}
	fmt.Fprintf(&b, "Of %s, %s would have been denied and %s held for approval.\n",
		plain.Count(t.Calls, "call"), plain.Number(t.Denied), plain.Number(t.Asked))
	mostFirst := func(a, b string) int { return cmp.Or(t.ByRule[b]-t.ByRule[a], strings.Compare(a, b)) }
	for _, id := range slices.SortedFunc(maps.Keys(t.ByRule), mostFirst) {
		fmt.Fprintf(&b, "%9s  %s\n", plain.Number(t.ByRule[id]), ruleLabel(id))
	}
	return b.String()
}

// TallyNotes says what a replay could not judge.
func TallyNotes(t policy.Tally) (notes []string) {
	if t.Blind > 0 {
		const why = " could not be judged: a rule reads arguments that the log does not show"
		notes = append(notes, plain.Count(t.Blind, "call")+why)
	}
	if t.OutOfReach > 0 {
		const why = ": a shell command from chat or a schedule, or a call that the host reports only afterwards"
		notes = append(notes, "no policy can stop "+plain.Count(t.OutOfReach, "call")+why)
	}
	return notes
}

// Starter says that a starter policy has been written, before its replay.
func Starter(path string, inForce bool) string {
	effect := "It is not in force until you copy it to policy.yaml."
	if inForce {
		effect = "It applies from the next tool call."
	}
	return fmt.Sprintf("Wrote %s. %s\n\nIn the last 7 days:\n", plain.Line(path), effect)
}
