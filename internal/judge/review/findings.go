package review

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"audit-logger/internal/action/describe"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
)

// Kind is a family of findings.
type Kind string

// The kinds, in the order that findings of one severity are ranked.
const (
	Injection  Kind = "injection"
	BlindSpot  Kind = "blind_spot"
	Command    Kind = "command"
	Custom     Kind = "custom"
	Sender     Kind = "sender"
	Loop       Kind = "loop"
	QuietHours Kind = "quiet_hours"
)

var kinds = []Kind{Injection, BlindSpot, Command, Custom, Sender, Loop, QuietHours}

const (
	// maxGroups and maxSeqs bound memory. Past them, findings of one rule share a
	// group, and are counted without being listed.
	maxGroups = 20_000
	maxSeqs   = 1_000_000
	maxWho    = 5
	// pause is how long a live finding must rest before it is news again.
	pause = 10 * time.Minute
)

// Finding is one thing that deserves a look, however often it happened. Its
// strings hold logged text, which is hostile.
type Finding struct {
	Kind      Kind           `json:"kind"`
	Rule      string         `json:"rule"`
	Severity  rules.Severity `json:"severity"`
	Reason    string         `json:"reason"`
	Technique string         `json:"technique,omitempty"`
	// Also names the lesser rules that the same command met.
	Also []string `json:"also,omitempty"`

	Count int64 `json:"count"`
	// Blocked is how many of those times it was stopped.
	Blocked int64   `json:"blocked,omitempty"`
	Seqs    []int64 `json:"seqs"`
	First   string  `json:"first,omitempty"`
	Last    string  `json:"last,omitempty"`

	Who     []string `json:"who,omitempty"`
	Session string   `json:"session,omitempty"`
	Tool    string   `json:"tool,omitempty"`
	// Detail is the start of the command, message or other subject.
	Detail string `json:"detail,omitempty"`
	// Evidence is the part of a longer command that met the rule.
	Evidence string `json:"evidence,omitempty"`
	// Untrusted is the outside content that the run had read, the latest first.
	Untrusted []Content `json:"untrusted,omitempty"`

	seq  int64     // of the record that Detail is from
	told time.Time // when Live last heard of it
}

// Content is a record that brought in text from outside.
type Content struct {
	Seq    int64  `json:"seq"`
	Tool   string `json:"tool"`
	Detail string `json:"detail,omitempty"`
}

// groupKey says which findings are the same one.
type groupKey struct {
	kind     Kind
	rule     string
	about    string
	subject  uint64
	severity rules.Severity // set where a worse finding is another finding
}

// check is a rule of review's own.
type check struct {
	kind     Kind
	id       string
	severity rules.Severity
	reason   string
}

// finding starts a finding of this rule.
func (c *check) finding() Finding {
	return Finding{Kind: c.kind, Rule: c.id, Severity: c.severity, Reason: c.reason}
}

// flag reports that a record met a check. Those about the same thing are grouped.
func (v *reviewer) flag(e *entry, f Finding, about string) *Finding {
	if e.zone != inWindow || v.silenced(e, f.Kind, f.Rule) {
		return nil
	}
	return v.add(e, &f, groupKey{kind: f.Kind, rule: f.Rule, about: about})
}

// add puts one more occurrence in a group, which it returns.
func (v *reviewer) add(e *entry, f *Finding, key groupKey) *Finding {
	g := v.groups[key]
	if g == nil && len(v.groups) >= maxGroups {
		key = groupKey{kind: key.kind, rule: key.rule, severity: f.Severity}
		g = v.groups[key]
	}
	worse := g == nil || f.Severity > g.Severity
	if g == nil {
		g = new(Finding)
		*g = *f
		g.Seqs, g.Who = []int64{}, nil
		v.groups[key] = g
		v.describe(g, e)
	} else if worse {
		g.Severity, g.Reason = f.Severity, f.Reason
	}
	for _, seq := range f.Seqs {
		v.list(g, seq)
	}
	v.list(g, e.Seq)
	g.Count += 1 + int64(len(f.Seqs))
	g.First, g.Last = min(cmp.Or(g.First, e.TS), e.TS), max(g.Last, e.TS)
	if e.Decision == "deny" || e.Result == record.Blocked {
		g.Blocked++
	}
	if len(f.Who) == 0 {
		f.Who = []string{describe.Who(&e.Envelope)}
	}
	if who := f.Who[0]; who != "" && len(g.Who) < maxWho && !slices.Contains(g.Who, who) {
		g.Who = append(g.Who, who)
	}
	if v.Live != nil && v.err == nil && (worse || e.Time().Sub(g.told) >= pause) {
		g.told = e.Time()
		v.tell(e, *f)
	}
	return g
}

// tell passes a single occurrence to Live.
func (v *reviewer) tell(e *entry, f Finding) {
	v.describe(&f, e)
	f.Count, f.First, f.Last = 1+int64(len(f.Seqs)), e.TS, e.TS
	if f.Seqs = append([]int64{}, f.Seqs...); e.Seq > 0 {
		f.Seqs = append(f.Seqs, e.Seq)
	}
	if e.Decision == "deny" {
		f.Blocked = 1
	}
	if f.Who[0] == "" {
		f.Who = nil
	}
	v.err = v.Live(&f)
}

func (v *reviewer) list(g *Finding, seq int64) {
	if seq > 0 && (v.seqs < maxSeqs || len(g.Seqs) == 0) {
		g.Seqs = append(g.Seqs, seq)
		v.seqs++
	}
}

// describe fills in what the finding is about from its first record.
func (v *reviewer) describe(f *Finding, e *entry) {
	f.seq, f.Session, f.Tool = e.Seq, e.Session, cmp.Or(f.Tool, e.Tool)
	if f.Detail == "" {
		f.Detail = describe.OneLine(v.subject(e))
	}
	if f.Evidence = describe.OneLine(f.Evidence); f.Evidence == f.Detail {
		f.Evidence = ""
	}
}

func (v *reviewer) subject(e *entry) string {
	if e.Event != record.ToolCall && e.Event != record.ToolResult {
		return describe.Body(&e.Record)
	}
	return v.Model.Alone(&e.Record).Subject()
}

// ranked orders the findings: by severity, then kind, then what was not stopped,
// then the latest.
func (v *reviewer) ranked() []*Finding {
	v.dropFirstOwners()
	stopped := func(f *Finding) int64 { return f.Blocked / f.Count }
	findings := slices.AppendSeq([]*Finding{}, maps.Values(v.groups))
	for _, f := range findings {
		slices.Sort(f.Seqs)
	}
	slices.SortFunc(findings, func(a, b *Finding) int {
		return cmp.Or(
			cmp.Compare(b.Severity, a.Severity),
			cmp.Compare(slices.Index(kinds, a.Kind), slices.Index(kinds, b.Kind)),
			cmp.Compare(stopped(a), stopped(b)),
			cmp.Compare(b.Last, a.Last), slices.Compare(b.Seqs, a.Seqs),
			cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Detail, b.Detail), slices.Compare(a.Who, b.Who),
		)
	})
	return findings
}

// Worst returns the highest severity found, or zero.
func (r *Report) Worst() rules.Severity {
	if len(r.Findings) == 0 {
		return 0
	}
	return r.Findings[0].Severity
}
