package action

import (
	"cmp"
	"strings"

	"audit-logger/internal/action/flow"
	"audit-logger/internal/action/place"
	"audit-logger/internal/action/shell"
)

// maxKeptSteps is how many steps an action holds for the next reader. One with more is walked again.
const maxKeptSteps = 64

// walked is what one walk of an action found.
type walked struct {
	request    *Request // and workspace: what it was a walk of
	workspace  string
	steps      []*flow.Step
	tooMany    bool
	incomplete bool
	outside    bool
	effects    effectList
}

// Steps visits each step of the action, which visit must not change. It reports false if
// something nested or expanded beyond what is examined.
func (a *Action) Steps(visit func(*flow.Step)) (complete bool) {
	if !a.isWalked() || a.walked.tooMany {
		a.walk(visit)
		return !a.walked.incomplete
	}
	for _, s := range a.walked.steps {
		visit(s)
	}
	return !a.walked.incomplete
}

func (a *Action) isWalked() bool {
	return a.walked != nil && a.walked.request == a.Request() && a.walked.workspace == a.Workspace
}

// found returns what a walk of the action finds, and walks it if nobody has.
func (a *Action) found() *walked {
	if !a.isWalked() {
		a.walk(func(*flow.Step) {})
	}
	return a.walked
}

func (a *Action) walk(visit func(*flow.Step)) {
	w := &walked{request: a.Request(), workspace: a.Workspace}
	a.walked = w
	// Text that makes the parser panic must neither pass as harmless nor stop every reader of the log.
	defer func() { w.incomplete = recover() != nil || w.incomplete }()
	for _, e := range w.request.Effects {
		if e.Kind.OnFile() {
			e.Target = a.resolve(e.Target)
		}
		w.effects.add(e)
	}
	own := a.ownSteps(w.effects.all)
	walker := flow.Walker{Setup: a.setup(), Visit: func(s *flow.Step) {
		w.take(s)
		visit(s)
	}}
	for _, script := range w.request.Scripts {
		walker.When = flow.Now
		if script.Scheduled {
			walker.When = flow.Scheduled
		}
		walker.Script(script.Language, script.withEnv(), cmp.Or(shell.Resolve(a.Workspace, script.Dir), a.Workspace))
	}
	walker.When = flow.Now
	for _, s := range own {
		walker.Take(s)
	}
	w.incomplete = walker.Incomplete
	w.effects.index = nil // the action may be held for long
}

func (w *walked) take(s *flow.Step) {
	w.tooMany = w.tooMany || len(w.steps) == maxKeptSteps
	if w.tooMany {
		w.steps = nil
	} else {
		w.steps = append(w.steps, s)
	}
	if !s.ByTool && !s.Unlikely && s.When <= flow.Scheduled {
		w.effects.addStep(s)
		w.outside = w.outside || s.ShowsOutside()
	}
}

// withEnv returns the script's text, after lines that set its variables.
func (s Script) withEnv() string {
	if s.Language != "sh" || len(s.Env) == 0 {
		return s.Text
	}
	var lines strings.Builder
	for _, pair := range s.Env {
		name, value, _ := strings.Cut(pair, "=")
		if strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_") == "" {
			lines.WriteString(name + "=" + shell.Join([]string{value}) + "\n")
		}
	}
	return lines.String() + s.Text
}

func (a *Action) resolve(path string) string {
	if host, _ := shell.SplitRemote(path); host != "" {
		return path
	}
	return shell.Resolve(a.Workspace, path)
}

// ownSteps turns what a tool does by itself into steps: one for each text that it writes, and one for all the rest.
func (a *Action) ownSteps(effects []Effect) (steps []*flow.Step) {
	rest := &shell.Command{}
	var sources []string
	var texts Texts
	for _, e := range effects {
		source := string(e.Kind) + " " + e.Target
		switch e.Kind {
		case Write:
			if earlier, last := texts.Earlier(e), len(steps)-1; earlier != "" && steps[last].Writes[0] == earlier {
				steps[last].Writes = append(steps[last].Writes, e.Target)
				continue
			}
			c := &shell.Command{Writes: []string{e.Target}, Stdin: shell.Data{Text: e.Text, Known: true}, Source: source}
			steps = append(steps, &flow.Step{Command: c, ByTool: true, Replaced: e.Old})
			continue
		case Read:
			rest.Reads = append(rest.Reads, e.Target)
		case Delete:
			rest.Deletes = append(rest.Deletes, e.Target)
		case Fetch:
			rest.Fetches = append(rest.Fetches, shell.Contact{Target: e.Target, Address: e.Text})
		case Send:
			rest.Sends, rest.Sent = append(rest.Sends, shell.Contact{Target: e.Target, Address: e.Target}), e.Text
		case Change:
			rest.Changes = append(rest.Changes, shell.Change{Target: e.Target, Text: e.Text})
		case Run:
		}
		sources = append(sources, source)
	}
	if len(sources) > 0 {
		rest.Source = strings.Join(sources, ", ")
		steps = append(steps, &flow.Step{Command: rest, ByTool: true})
	}
	return steps
}

// Running returns the action as it would be if it ran a shell command line instead, in the same place.
func (a *Action) Running(line string) *Action {
	other := *a
	other.request = &Request{Subject: line, Scripts: []Script{{Language: "sh", Text: line}}}
	return &other
}

// Place returns what kind of file a target of the action's effects is. The agent's
// instructions, memory and skills are [place.Steering].
func (a *Action) Place(target string) place.Set { return a.setup().Place("", target) }

// Bearing returns how much a change matters to the agent's own set-up, on any host.
func (m *Model) Bearing(change Effect) (worst flow.Bearing) {
	for _, host := range m.hosts {
		worst = max(worst, host.Bearing(change))
	}
	return worst
}

// setup asks every host, since one agent can reach the files and programs of another.
type setup struct {
	hosts []Vocabulary
	roots place.Roots
}

func (a *Action) setup() setup {
	return setup{a.model.hosts, place.Roots{State: place.Key(a.model.Paths.State), Workspace: place.Key(a.Workspace)}}
}

// PlaceFor returns what kind of file a step means by a path, as it spells it.
func (a *Action) PlaceFor(s *flow.Step, path string) place.Set {
	return a.setup().Place(s.Machine, shell.Resolve(s.Dir, path))
}

// Place implements flow.Setup.
func (s setup) Place(machine, path string) place.Set {
	host, path := shell.SplitRemote(path)
	key := place.Key(path)
	if key == "" {
		return 0
	}
	roots := s.roots
	if machine != "" || host != "" {
		roots = place.Roots{} // there only the usual names hold
	}
	found := place.Of(key)
	if rest, inside := place.Under(roots.State, key); inside {
		found |= place.Own(rest)
	}
	for _, h := range s.hosts {
		found |= h.Place(key, roots)
	}
	return found
}

// Explain implements flow.Setup.
func (s setup) Explain(c *shell.Command) {
	for _, host := range s.hosts {
		host.Explain(c)
	}
}
