package action

import (
	"path"
	"strings"

	"audit-logger/internal/action/shell"
	"audit-logger/internal/log/record"
)

// Kind is a kind of effect.
type Kind string

// The kinds of effect, each with what its target is.
const (
	Run    Kind = "run"    // a program
	Read   Kind = "read"   // a path, absolute where the working folder is known; a glob stays a glob
	Write  Kind = "write"  // the same
	Delete Kind = "delete" // the same
	Fetch  Kind = "fetch"  // a host
	Send   Kind = "send"   // a host, or a recipient: an address, number, channel or account
	Change Kind = "change" // something in a service, or in the agent's own set-up
)

// OnFile reports whether the kind's target is a path.
func (k Kind) OnFile() bool { return k == Read || k == Write || k == Delete }

// Effect is one thing that an action would touch.
type Effect struct {
	Kind   Kind   `json:"kind"`
	Target string `json:"target"`
	// Text is what is written or sent, where the call spells it out.
	Text string `json:"-"`
	// Old is the text that an edit takes out, for Text to replace.
	Old string `json:"-"`
}

// Effects returns what the action touches if it runs, each thing once.
func (a *Action) Effects() []Effect {
	if !a.effects.Set {
		a.effects = record.Some(effectsOf(a.Request()))
	}
	var effects []Effect
	seen := map[Effect]bool{}
	for _, e := range a.effects.Value {
		if e.Kind.OnFile() && a.Workspace != "" && !strings.ContainsAny(e.Target[:1], "/~$") {
			e.Target = path.Join(a.Workspace, e.Target)
		}
		if key := (Effect{Kind: e.Kind, Target: e.Target}); !seen[key] {
			seen[key], effects = true, append(effects, e)
		}
	}
	return effects
}

// Outside reports whether its result is outside content: text that someone other than the user may have written.
func (a *Action) Outside() bool { return a.Request().Outside }

func effectsOf(request *Request) (effects []Effect) {
	add := func(kind Kind, targets ...string) {
		for _, target := range targets {
			if target != "" {
				effects = append(effects, Effect{Kind: kind, Target: target})
			}
		}
	}
	for _, e := range request.Effects {
		if e.Target != "" {
			effects = append(effects, e)
		}
	}
	for _, script := range request.Scripts {
		if script.Language != "sh" || script.Implied {
			continue
		}
		shell.Walk(script.Text, script.Dir, func(c *shell.Command) shell.Marks {
			if !strings.ContainsAny(c.Name, "<>=") {
				add(Run, c.Name)
			}
			add(Read, c.Reads...)
			add(Write, c.Writes...)
			add(Delete, c.Deletes...)
			return 0
		})
	}
	return effects
}
