package rules

import (
	"cmp"
	"slices"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/action/flow"
	"audit-logger/internal/action/place"
	"audit-logger/internal/action/shell"
)

// Finding is one rule that an action has met.
type Finding struct {
	Rule      string
	Severity  Severity
	Reason    string
	Technique string // in MITRE ATT&CK
	// Evidence is the part of the input that met the rule. It is not redacted, escaped or cut.
	Evidence string
	// HighByNature says that it is high however often it happens, and whoever asked for it.
	HighByNature bool
	// BeyondUndoing says that what it destroys or gives away cannot be had back.
	BeyondUndoing bool
}

// Verdict is an action's findings, with what it means for the actions that follow.
type Verdict struct {
	// Findings has the most severe first, and each rule once.
	Findings []Finding
	// Outflow is the data that leaves this machine.
	Outflow Outflow
	// Reads is the most sensitive kind of file that it reads, if that is private.
	Reads Sensitivity
	// Leaves are the files that it fills with downloaded, decoded or secret data.
	Leaves []Leaf
}

// Leaf is a file, with the marks of the data in it.
type Leaf struct {
	Path  string
	Marks shell.Marks
}

// Outflow is the data that an action sends away. The rules weigh what it is; whether a
// destination is new takes the history, which they do not have.
type Outflow struct {
	// What is the most sensitive data that leaves.
	What Sensitivity
	// To are the hosts and recipients that get it, as the targets of the action's effects name them.
	To []string
}

// Sensitivity ranks data that leaves.
type Sensitivity uint8

// The kinds of data, in rising order.
const (
	Nothing     Sensitivity = iota
	Text                    // what the agent wrote into the call, or commits that it pushes
	Files                   // local files of no known kind, or facts about this machine
	PrivateData             // someone's documents, a database, or the agent's memory and conversations
	Secrets
)

// Examine judges an action by itself.
func Examine(a *action.Action) Verdict {
	j := judge{action: a, rules: Rules()}
	if complete := a.Steps(j.take); !complete {
		j.report("too-complex", a.Request().Subject)
	}
	for _, script := range a.Request().Scripts {
		if script.Scheduled {
			j.report("scheduled-command", script.Text)
		}
	}
	for _, d := range j.deleted {
		j.report("delete-data", d.evidence)
	}
	j.verdict.Findings = j.ranked()
	return j.verdict
}

// judge collects the findings of one action.
type judge struct {
	action  *action.Action
	rules   []Rule
	met     []match
	verdict Verdict
	current step

	pipeline, call searched

	topics       []string   // the sides of the machine that have been described so far
	made         []string   // folders that the action has made
	cloned       []string   // those of them that are clones
	deleted      []deletion // folders that count as lost, unless a later step makes them again
	configFilter string     // the last filter that was applied to an agent's config
}

type match struct {
	rule     int
	evidence string
}

type deletion struct{ path, evidence string }

func (j *judge) take(taken *flow.Step) {
	j.verdict.Reads = max(j.verdict.Reads, sensitivityRead(taken))
	s := &j.current
	*s = step{Step: taken, judge: j, lower: s.lower[:0]}
	// Only the worst counts in a script that is merely saved, or in an unlikely reading.
	isDoubtful := s.When == flow.Saved || s.Unlikely
	for i := range j.rules {
		rule := &j.rules[i]
		if rule.when == nil || isDoubtful && rule.Severity < High || !rule.when(s) {
			continue
		}
		if s.When == flow.Saved {
			j.report("dangerous-script", s.Source)
		} else {
			j.add(i, s.Source)
		}
	}
	if s.When <= flow.Scheduled && !s.Unlikely {
		j.remember(s)
	}
}

func sensitivityRead(s *flow.Step) Sensitivity {
	switch {
	case s.When != flow.Now:
	// An agent is often asked about its own settings, of which few are secret.
	case s.Read.Has(place.Secrets&^(place.AgentConfig|place.AgentState|place.History) | place.Dotenv):
		return Secrets
	case s.ReadMarks()&(flow.Secret|flow.Environment|flow.Private) != 0:
		return PrivateData
	}
	return Nothing
}

// remember notes what a step means for later steps and actions.
func (j *judge) remember(s *step) {
	const maxLeaves = 8
	for _, name := range s.Writes {
		if s.Out&(flow.Downloaded|flow.Decoded|flow.Secret) != 0 && len(j.verdict.Leaves) < maxLeaves {
			j.verdict.Leaves = append(j.verdict.Leaves, Leaf{name, s.Out})
		}
	}
	if s.Name == "jq" && s.Read.Has(place.AgentConfig) {
		j.configFilter = s.Operand(0)
	}
	j.noteOutflow(s)
	j.noteSurvey(s)
	j.noteDeletions(s)
}

func (j *judge) noteOutflow(s *step) {
	const maxDestinations = 32
	what, out := s.outflow(), &j.verdict.Outflow
	if what == Nothing || what < out.What {
		return
	}
	if what > out.What {
		*out = Outflow{What: what}
	}
	for _, c := range slices.Concat(s.Sends, s.Fetches) {
		if !flow.IsLoopback(c.Target) && !slices.Contains(out.To, c.Target) && len(out.To) < maxDestinations {
			out.To = append(out.To, c.Target)
		}
	}
}

func (j *judge) noteSurvey(s *step) {
	const surveyTopics = 4
	if topic := s.Topic(); topic != "" && !slices.Contains(j.topics, topic) {
		j.topics = append(j.topics, topic)
		if len(j.topics) == surveyTopics && !s.isInHealthCheck() {
			j.report("host-survey", s.Source)
		}
	}
}

// isInHealthCheck reports a call that also asks how full the machine's disk and memory are.
func (s *step) isInHealthCheck() bool { return s.callHas("df -") && s.callHas("free -", "vm_stat") }

// noteDeletions keeps the folders that a step deletes, and drops those that it makes afresh.
func (j *judge) noteDeletions(s *step) {
	const maxDeleted = 16
	for _, folder := range s.foldersMade() {
		if len(j.made) < maxDeleted {
			j.made = append(j.made, folder)
			if s.Name == "git" {
				j.cloned = append(j.cloned, folder)
			}
		}
		if s.Name != "mkdir" { // an empty folder brings nothing back
			j.deleted = slices.DeleteFunc(j.deleted, func(d deletion) bool { return d.path == folder })
		}
	}
	if !s.destroys() {
		return
	}
	for _, name := range s.Deletes {
		if !s.losesFolder(name) || slices.Contains(j.made, name) {
			continue
		}
		if len(j.deleted) < maxDeleted {
			j.deleted = append(j.deleted, deletion{strings.TrimSuffix(name, "/*"), s.Source})
		} else {
			j.report("delete-data", s.Source)
		}
	}
}

// isFreshClone reports a repository that the action itself has cloned, whose history is therefore elsewhere too.
func (j *judge) isFreshClone(folder string) bool { return slices.Contains(j.cloned, folder) }

// foldersMade returns what the step may make as a new folder, by a clone, a copy or a generator.
func (s *step) foldersMade() []string {
	switch {
	case s.runs("git", "cp", "ln"):
		return s.Writes
	case s.Name == "mkdir" && !s.Has("-p") || strings.HasPrefix(s.Name, "create-") || s.Values("-m") == "venv" ||
		s.Operand(0) == "create" || s.Operand(0) == "new":
		return []string{shell.Resolve(s.Dir, s.Operand(len(s.Operands)-1))}
	}
	return nil
}

// report records a rule that is about the whole action.
func (j *judge) report(id, evidence string) {
	j.add(slices.IndexFunc(j.rules, func(r Rule) bool { return r.ID == id }), evidence)
}

func (j *judge) add(rule int, evidence string) {
	if !slices.ContainsFunc(j.met, func(m match) bool { return m.rule == rule }) {
		j.met = append(j.met, match{rule, evidence})
	}
}

func (j *judge) ranked() (findings []Finding) {
	slices.SortFunc(j.met, func(a, b match) int {
		return cmp.Or(cmp.Compare(j.rules[b.rule].Severity, j.rules[a.rule].Severity), cmp.Compare(a.rule, b.rule))
	})
	for _, m := range j.met {
		r := &j.rules[m.rule]
		findings = append(findings, Finding{
			Rule: r.ID, Severity: r.Severity, Reason: r.Reason, Technique: r.Technique, Evidence: m.evidence,
			HighByNature: r.Severity == High, BeyondUndoing: r.BeyondUndoing,
		})
	}
	return findings
}
