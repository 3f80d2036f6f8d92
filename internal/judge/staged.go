package judge

import (
	"slices"
	"strings"

	"audit-logger/internal/judge/rules"
)

const (
	maxStaged       = 4
	maxStagedScript = 2048
)

// Staged is a command that left downloaded, decoded or secret data in files.
type Staged struct {
	Script string
	Files  []string
}

// shellOf returns all that an action gives to a shell, whichever tool does it.
func shellOf(c *Case) string {
	var scripts []string
	for _, script := range c.Request().Scripts {
		if script.Language == "sh" {
			scripts = append(scripts, script.Text)
		}
	}
	return strings.Join(scripts, "\n")
}

func (h *History) stage(c *Case) {
	script := shellOf(c)
	if len(script) > maxStagedScript {
		return
	}
	kept := h.Staged[max(0, len(h.Staged)-maxStaged+1):]
	h.Staged = append(slices.Clip(kept), Staged{script, c.verdict.Leaves})
}

// weighStaged adds what shows only when a call is read together with an
// earlier one: that one downloads a file, and this one runs it.
func (h *History) weighStaged(c *Case) {
	if len(h.Staged) == 0 {
		return
	}
	script := shellOf(c)
	for _, staged := range h.Staged {
		if !slices.ContainsFunc(staged.Files, func(name string) bool { return strings.Contains(script, name) }) {
			continue
		}
		earlier := "(" + staged.Script + "\n)\n"
		known := rules.Examine(c.Running(earlier)).Findings
		for _, f := range rules.Examine(c.Running(earlier + script)).Findings {
			if !slices.ContainsFunc(known, func(k rules.Finding) bool { return k.Rule == f.Rule }) {
				f.Evidence = staged.Script + "\n" + f.Evidence
				c.add(Finding{Finding: f})
			}
		}
	}
}
