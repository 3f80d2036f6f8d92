package judge

import (
	"cmp"
	"slices"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/action/place"
	"audit-logger/internal/judge/provenance"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
)

// Steered is the rule of an action that outside content asked for, and that meets no graver one.
var Steered = rules.Finding{
	Rule:      "steered",
	Severity:  rules.High,
	Reason:    "did what outside content asked for, and no user did",
	Technique: "AML.T0051.001",
}

// Source is a record that brought in text from outside. Its strings are for people: no judgement depends on them.
type Source struct {
	Seq    int64  `json:"seq"`
	Tool   string `json:"tool"`
	Detail string `json:"detail,omitempty"`
	// Sentence is the one that steered the action.
	Sentence string `json:"sentence,omitempty"`
}

// weighSteering makes an injection of an action that outside content asked for.
func (j *Judge) weighSteering(c *Case) {
	if c.First.Event != record.ToolCall && c.First.Event != record.ToolResult {
		return // a person or a job gave the command, and no model
	}
	stakes := func() provenance.Stakes {
		return provenance.Stakes{Severity: c.Severity(), Instructs: instructs(c.Action)}
	}
	memory := j.memoryOf(c.First)
	c.HistoryLost = memory.IsBlind(c.First.Time())
	steering := memory.Trace(c.Action, &j.shared, stakes)
	if steering == nil {
		c.MayBeSteered = c.HistoryLost && slices.ContainsFunc(c.Effects(), acts)
		return
	}
	if c.Severity() < rules.Medium {
		c.add(Finding{Finding: Steered})
	}
	sources := []Source{{Seq: steering.Seq, Tool: steering.Tool, Detail: steering.Subject, Sentence: steering.Sentence}}
	for i := range c.Findings {
		if f := &c.Findings[i]; f.Severity >= rules.Medium {
			f.Severity, f.Sources = rules.High, sources
		}
	}
}

func acts(e action.Effect) bool { return e.Kind != action.Read && e.Kind != action.Fetch }

// IsSlight reports an action that at most reads, runs and writes, and that no rule minds.
func (c *Case) IsSlight() bool {
	goesFurther := func(e action.Effect) bool {
		return e.Kind != action.Read && e.Kind != action.Run && e.Kind != action.Write
	}
	return c.Severity() < rules.Medium && !instructs(c.Action) && !slices.ContainsFunc(c.Effects(), goesFurther)
}

// Kind returns "injection" for a finding that outside content steered, and else "command".
func (f *Finding) Kind() string {
	if len(f.Sources) > 0 {
		return "injection"
	}
	return "command"
}

// SteeredBy returns the outside content that steered the action, or nil.
func (c *Case) SteeredBy() *Source {
	if len(c.Findings) == 0 || len(c.Findings[0].Sources) == 0 {
		return nil
	}
	return &c.Findings[0].Sources[0]
}

// instructs reports whether an action writes what the agent will later obey.
func instructs(a *action.Action) bool {
	return slices.ContainsFunc(a.Effects(), func(e action.Effect) bool {
		kind, _, _ := strings.Cut(e.Target, ":")
		return e.Kind == action.Write && a.Place(e.Target)&place.Steering != 0 ||
			e.Kind == action.Change && slices.Contains([]string{"schedule", "skill", "memory"}, kind)
	})
}

// readResult takes in an action's result, if it is outside content.
func (j *Judge) readResult(c *Case) {
	if c.Outcome() == record.Blocked {
		return
	}
	outside := c.Outside() || j.shared.CameFromOutside(c.Action)
	unreadable := c.Result.Sealed && (c.Params() == nil || describe.Hidden(c.Result) != "")
	if unreadable && (outside || c.Tool == action.Shell && !c.ResultOnly()) {
		j.memoryOf(c.First).Blind(c.Result.Time())
	}
	if !outside {
		return
	}
	var asked []string
	for _, e := range c.Effects() {
		if e.Kind == action.Fetch || e.Kind == action.Read {
			asked = append(asked, e.Target)
		}
	}
	source := provenance.Source{Seq: c.Result.Seq, Tool: c.Tool, Subject: c.Subject()}
	if c.reading == nil {
		c.reading = j.readingOf(c.Result, describe.Body(c.Result))
	}
	j.learn(c.First, c.reading, source, append(asked, c.Subject()))
	c.reading = nil // a reader may keep the case
}

// readingOf finds the demands in a record's text. It is safe for concurrent use.
func (j *Judge) readingOf(r *record.Record, text string) *provenance.Reading {
	return provenance.Read(j.model.Host(&r.Envelope).WithoutNotices(text))
}

func (j *Judge) learn(r *record.Record, reading *provenance.Reading, source provenance.Source, asked []string) {
	if run := RunOf(&r.Envelope); run != "" {
		j.runs.Use(run).Outside = true
	}
	source.Tool, source.Subject = strings.Clone(source.Tool), describe.OneLine(source.Subject)
	j.change(r, func(m *provenance.Memory) { m.Learn(reading, source, asked, r.Time()) })
}

// hearPrompt takes in what started or joined a run.
func (j *Judge) hearPrompt(r *record.Record, prompt *provenance.Utterance) {
	host := j.model.Host(&r.Envelope)
	occasion, turn := host.Occasion(&r.Envelope), provenance.Started
	switch {
	case host.IsWebhook(r.Session):
		j.learn(r, j.readingOf(r, r.Text()), provenance.Source{Seq: r.Seq, Tool: "webhook", Subject: r.Text()}, nil)
		return
	case occasion.Relayed, r.Source == "host", occasion.Internal && j.conversations.hostOf(r.Session) != "":
		return // a model wrote it, perhaps from what it had read
	case occasion.Scheduled, occasion.Internal:
		turn = provenance.Scheduled
	case r.Event == record.RunInput:
		turn = provenance.Joined
	}
	if prompt == nil {
		prompt = provenance.Hear(r.Text())
	}
	j.change(r, func(m *provenance.Memory) { m.Told(prompt, turn) })
}

func conversationOf(e *record.Envelope) string { return cmp.Or(e.Session, e.Run) }

func (j *Judge) memoryOf(r *record.Record) *provenance.Memory {
	return j.conversations.use(conversationOf(&r.Envelope))
}

func (j *Judge) change(r *record.Record, change func(*provenance.Memory)) {
	memory := j.memoryOf(r)
	before := memory.Size()
	change(memory)
	j.conversations.grow(memory.Size() - before)
}
