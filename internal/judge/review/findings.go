package review

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"time"

	"audit-logger/internal/action/describe"
	"audit-logger/internal/judge"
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
	Policy     Kind = "policy"
	Custom     Kind = "custom"
	Sender     Kind = "sender"
	Loop       Kind = "loop"
	QuietHours Kind = "quiet_hours"
)

var kinds = []Kind{Injection, BlindSpot, Command, Policy, Custom, Sender, Loop, QuietHours}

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
	// Usual says why it is low and not medium: it is a habit, or goes to a known destination.
	Usual string `json:"usual,omitempty"`
	// PolicyRule is the rule of the policy that stopped it.
	PolicyRule string `json:"policy_rule,omitempty"`

	Count int64 `json:"count"`
	// Blocked is how many of those times it was stopped.
	Blocked int64    `json:"blocked,omitempty"`
	Seqs    []int64  `json:"seqs"`
	First   string   `json:"first,omitempty"`
	Last    string   `json:"last,omitempty"`
	Who     []string `json:"who,omitempty"`

	// Seq and TS are of its worst occurrence, which the remaining fields describe.
	Seq     int64  `json:"seq,omitempty"`
	TS      string `json:"ts,omitempty"`
	Session string `json:"session,omitempty"`
	Tool    string `json:"tool,omitempty"`
	// Name is what the first of Who calls themselves.
	Name string `json:"name,omitempty"`
	// Detail is the start of the command, message or other subject.
	Detail string `json:"detail,omitempty"`
	// Evidence is the part of a longer command that met the rule.
	Evidence string `json:"evidence,omitempty"`
	// Untrusted is the outside content that steered an injection.
	Untrusted []judge.Source `json:"untrusted,omitempty"`
	// Ack is set once someone has closed it.
	Ack *Ack `json:"ack,omitempty"`

	names
	harm  harm       // of the worst occurrence
	told  time.Time  // when Live last heard of it
	named []*Finding // its occurrences on the records that Options names
}

// flagged is an occurrence on its way to a group.
type flagged struct {
	// Of the findings, the worst that is not silenced is reported, and names the others.
	findings []Finding
	// about and subject say which occurrences of a rule are the same finding.
	about   string
	subject uint64
}

// groupKey says which findings are the same one.
type groupKey struct {
	kind     Kind
	rule     string
	about    string
	subject  uint64
	severity rules.Severity // set where a worse finding is another finding
	// ack and closed part what an acknowledgement covers from what comes after it.
	ack, closed int64
}

// flag reports that an action or a record met a check. Those about the same thing are grouped.
func (v *reviewer) flag(e *entry, f Finding, about string) {
	if e.inWindow {
		v.submit(e, flagged{findings: []Finding{f}, about: about})
	}
}

// submit applies the filter. An action's findings wait for release, because its result may be what passes it.
func (v *reviewer) submit(e *entry, o flagged) {
	switch {
	case e.action != nil:
		v.weigh(e, o.findings)
		e.waiting = append(e.waiting, o)
	case o.findings[0].Kind == BlindSpot || v.Filter.IsZero() || v.Filter.Record(v.Model, e.Record):
		v.admit(e, o)
	}
}

// release reports an action's findings, if it passes the filter.
func (v *reviewer) release(e *entry) {
	if !e.action.Picked {
		return
	}
	for _, o := range e.waiting {
		v.admit(e, o)
	}
	e.waiting = nil
}

// admit applies the silences.
func (v *reviewer) admit(e *entry, o flagged) {
	heard := slices.DeleteFunc(o.findings, func(f Finding) bool { return v.silenced(e, &f) })
	if len(heard) == 0 {
		return
	}
	sort.SliceStable(heard, func(a, b int) bool { return heard[a].Severity > heard[b].Severity })
	f := &heard[0]
	for _, lesser := range heard[1:] {
		f.Also = append(f.Also, lesser.Rule)
	}
	key := groupKey{kind: f.Kind, rule: f.Rule, about: o.about, subject: o.subject}
	if f.Kind == Command || f.Usual != "" {
		key.severity = f.Severity
	}
	if f.Kind == Injection {
		key.about = judge.RunOf(&e.Envelope)
	}
	if len(f.Who) == 0 {
		f.Name = v.called.Of(e.Channel, e.Sender)
	}
	e.complete(f)
	if v.acks.any() {
		f.names = namesOf(e, f, key)
	}
	if f.Ack = v.acks.of(f); f.Ack != nil {
		key.ack = f.Ack.Seq
	}
	v.add(e, f, key)
}

// complete makes a finding of one occurrence. Its Seqs may hold earlier ones that only now turn out to be part of it.
func (e *entry) complete(f *Finding) {
	f.Count, f.Seq, f.TS = 1+int64(len(f.Seqs)), e.Seq, judge.TimeOf(e.Record)
	f.First, f.Last, f.harm = f.TS, f.TS, e.harm()
	if e.Seq > 0 {
		f.Seqs = append(f.Seqs, e.Seq)
	}
	if c := e.action; c != nil && f.Kind == Command && c.Rewritten() {
		f.Seqs = append(f.Seqs, c.Result.Seq)
	}
	if e.action != nil && e.action.Outcome() == record.Blocked {
		f.Blocked = 1
	}
	if who := describe.Who(&e.Envelope); len(f.Who) == 0 && who != "" {
		f.Who = []string{who}
	}
}

// add puts an occurrence in its group.
func (v *reviewer) add(e *entry, f *Finding, key groupKey) {
	ownKey := key
	if v.groups[key] == nil && len(v.groups) >= maxGroups {
		key = groupKey{kind: key.kind, rule: key.rule, severity: f.Severity, ack: key.ack}
	}
	g := v.groups[key]
	if g == nil {
		g = &Finding{Seqs: []int64{}, First: f.First}
		v.groups[key] = g
	}
	isNews := v.Live != nil && f.Ack == nil && (f.Severity > g.Severity || f.harm > g.harm || e.Time().Sub(g.told) >= pause)
	isWorst := cmp.Or(cmp.Compare(f.rank(), g.rank()), cmp.Compare(g.Seq, f.Seq)) > 0
	isNamed := slices.Contains(v.named, f.Seq)
	if isNamed {
		g.named = append(g.named, f)
	}
	if isWorst || isNews || isNamed {
		f.names = namesOf(e, f, ownKey)
		e.describe(f)
	}
	if isWorst {
		g.show(f)
	}
	v.count(g, f)
	if isNews && v.err == nil {
		g.told = e.Time()
		f.Seqs = append([]int64{}, f.Seqs...)
		v.fail(v.Live(f))
	}
}

// show makes an occurrence the one that its group shows.
func (g *Finding) show(f *Finding) {
	all := *g
	*g = *f
	g.Count, g.Blocked, g.Seqs, g.First, g.Last, g.told = all.Count, all.Blocked, all.Seqs, all.First, all.Last, all.told
	g.Who, g.named = slices.Clone(f.Who), all.named
	g.addWho(all.Who)
}

func (v *reviewer) count(g, f *Finding) {
	g.Count += f.Count
	g.Blocked += f.Blocked
	g.First, g.Last = min(g.First, f.First), max(g.Last, f.Last)
	g.addWho(f.Who)
	if v.listed < maxSeqs || len(g.Seqs) == 0 {
		g.Seqs = append(g.Seqs, f.Seqs...)
		v.listed += len(f.Seqs)
	}
}

func (g *Finding) addWho(people []string) {
	for _, who := range people {
		if len(g.Who) < maxWho && !slices.Contains(g.Who, who) {
			g.Who = append(g.Who, who)
		}
	}
}

// describe fills in what a finding is about.
func (e *entry) describe(f *Finding) {
	f.Session, f.Tool = e.Session, e.tool()
	if f.Detail == "" {
		f.Detail = describe.OneLine(e.subject())
	}
	f.Evidence = describe.OneLine(f.Evidence)
	if f.Evidence == f.Detail {
		f.Evidence = ""
	}
}

func (e *entry) tool() string {
	switch {
	case e.Event == record.Cron, e.Event == record.Command && e.action != nil:
		return describe.Title(&e.Envelope) // which says more than that it is a shell
	case e.action != nil:
		return e.action.Tool
	}
	return e.Tool
}

func (e *entry) subject() string {
	if e.action == nil || e.Event == record.Cron {
		return describe.Body(e.Record)
	}
	return e.action.Subject()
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
