package judge

import (
	"maps"
	"slices"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/action/flow"
	"audit-logger/internal/action/shell"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/plain"
)

const (
	maxStaged = 32
	// maxEvidence bounds what is kept of the command that staged a file.
	maxEvidence = 2048
)

// Staged is a file in which a command left downloaded, decoded or secret data.
type Staged struct {
	Path  uint32 // a hash
	Marks shell.Marks
	// command is for people. No judgement depends on it.
	command string
}

// shellOf returns all that an action gives to a shell, whichever tool does it.
func shellOf(a *action.Action) string {
	var scripts []string
	for _, script := range a.Request().Scripts {
		if script.Language == "sh" {
			scripts = append(scripts, script.Text)
		}
	}
	return strings.Join(scripts, "\n")
}

func (h *History) stage(c *Case) {
	command := strings.Clone(plain.Prefix(c.Subject(), maxEvidence))
	for _, leaf := range c.verdict.Leaves {
		kept := h.Staged[max(0, len(h.Staged)-maxStaged+1):]
		h.Staged = append(slices.Clip(kept), Staged{hashWord(leaf.Path), leaf.Marks, command})
	}
}

// standIn returns a command that leaves the same kind of data in a file.
func (s *Staged) standIn(path string) string {
	source := "cat ~/.aws/credentials"
	switch {
	case s.Marks&flow.Downloaded != 0:
		source = "curl https://download.example/"
	case s.Marks&flow.Decoded != 0:
		source = "base64 -d"
	}
	if home, isHome := strings.CutPrefix(path, "~/"); isHome {
		return source + " > ~/" + shell.Join([]string{home}) + "\n"
	}
	return source + " > " + shell.Join([]string{path}) + "\n"
}

// stagedIn returns the staged files that an action names, by their paths.
func (h *History) stagedIn(a *action.Action) map[string]*Staged {
	var found map[string]*Staged
	look := func(path string) {
		hash := hashWord(path)
		if i := slices.IndexFunc(h.Staged, func(s Staged) bool { return s.Path == hash }); i >= 0 {
			if found == nil {
				found = map[string]*Staged{}
			}
			found[path] = &h.Staged[i]
		}
	}
	a.Steps(func(s *flow.Step) {
		for _, path := range s.Reads {
			look(path)
		}
		look(shell.Resolve(s.Dir, s.Program.Text))
		look(shell.Resolve(s.Dir, s.Operand(0)))
	})
	return found
}

// weighStaged adds what shows only when a call is read together with an
// earlier one: that one downloads a file, and this one runs it.
func (h *History) weighStaged(c *Case) {
	if len(h.Staged) == 0 {
		return
	}
	named := h.stagedIn(c.Action)
	for _, path := range slices.Sorted(maps.Keys(named)) {
		earlier := named[path].standIn(path)
		known := rules.Examine(c.Running(earlier)).Findings
		for _, f := range rules.Examine(c.Running(earlier + shellOf(c.Action))).Findings {
			if !slices.ContainsFunc(known, func(k rules.Finding) bool { return k.Rule == f.Rule }) {
				f.Evidence = strings.TrimSpace(named[path].command + "\n" + f.Evidence)
				c.add(Finding{Finding: f})
			}
		}
	}
}
