package rules

import (
	"slices"

	"audit-logger/internal/action"
	"audit-logger/internal/action/shell"
)

// Verdict is an action's findings, with what it means for the actions that follow.
type Verdict struct {
	// Findings has the most severe first, and each rule once.
	Findings []Finding
	// Fetches reports a command that shows the agent a web page or mail.
	Fetches bool
	// Leaves holds the base names of the files that it fills with downloaded,
	// decoded or secret data.
	Leaves []string
}

// Examine judges an action by itself.
func Examine(a *action.Action) Verdict {
	return verdictOf(func(j *judge) { j.request(a.Request()) })
}

func (j *judge) request(r *action.Request) {
	for _, script := range r.Scripts {
		j.run(script)
	}
	for _, e := range r.Effects {
		if e.Kind.OnFile() && e.Target != "" {
			j.file(e)
		}
	}
}

func (j *judge) run(script action.Script) {
	text := script.Text
	if script.Language != "sh" {
		j.command(&shell.Command{Name: script.Language, Language: script.Language, Code: shell.Data{Text: text}, Source: text})
		return
	}
	if len(script.Env) > 0 {
		text = shell.Join(slices.Concat([]string{"env"}, script.Env, []string{"true"})) + "\n" + text
	}
	j.script(text, script.Dir)
	if script.Scheduled {
		j.report("scheduled-command", script.Text)
	}
}

// file judges a read, write or delete. A relative path starts in the workspace.
func (j *judge) file(e action.Effect) {
	c := &shell.Command{Source: string(e.Kind) + " " + e.Target}
	paths := []string{shell.Resolve("~/.openclaw/workspace", e.Target)}
	switch e.Kind {
	case action.Read:
		c.Name, c.Reads = "cat", paths
	case action.Write:
		c.Name, c.Writes, c.Stdin = ">", paths, shell.Data{Text: e.Text, Known: true}
	default:
		c.Name, c.Deletes = "rm", paths
	}
	j.command(c)
}
