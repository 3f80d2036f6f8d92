package coding

import (
	"cmp"
	"slices"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/action/shell"
	"audit-logger/internal/host"
	"audit-logger/internal/plain"
)

// The hosts' names.
const (
	ClaudeCode = "claude-code"
	Codex      = "codex"
)

// startsFact is the fact of a shell call that names the coding agents which its command starts.
const startsFact = "starts"

// Run returns the host whose program a command is, or "".
func Run(c *shell.Command) string {
	name, _, _ := strings.Cut(c.Name, "@") // npx @openai/codex@latest
	switch name {
	case "claude", "claude-code":
		return ClaudeCode
	case "codex":
		return Codex
	}
	return ""
}

// NoteStarts gives a shell call the fact by which an agent that it starts will find it.
// It returns the words that the command seems to give an agent as a prompt, or "".
func NoteStarts(call *host.Event) (prompt string) {
	command := action.ParamsOf(call.Content.Params).Command()
	mentions := func(program string) bool { return strings.Contains(command, program) }
	if !slices.ContainsFunc([]string{"claude", "codex", "acpx", "tmux"}, mentions) {
		return ""
	}
	defer func() { _ = recover() }() // text that makes the parser panic must still be recorded
	var started []string
	var given, typed string
	shell.Walk(command, "", func(c *shell.Command) shell.Marks {
		name := Run(c)
		switch {
		case c.Machine != "":
		case name != "" || c.Name == "acpx":
			given = longer(given, promptOf(c))
			if name != "" && !slices.Contains(started, name) {
				started = append(started, name)
			}
		case c.Name == "tmux":
			typed = longer(typed, keysOf(c))
		}
		return 0
	})
	call.Add(startsFact, strings.Join(started, ","))
	return cmp.Or(given, typed)
}

// promptOf returns an agent's longest argument or input, but for a single word: that is a flag or its value.
func promptOf(c *shell.Command) (prompt string) {
	for _, arg := range append(slices.Clip(c.Args), c.Stdin) {
		if strings.Contains(arg.Text, " ") {
			prompt = longer(prompt, arg.Text)
		}
	}
	return prompt
}

// keysOf returns the longest text that a tmux command types or is to paste.
func keysOf(c *shell.Command) (text string) {
	typing, previous := false, ""
	for _, arg := range c.Args {
		isKey := arg.Text == "Enter" || arg.Text == "C-m"
		if typing && !isKey && previous != "-t" && !strings.HasPrefix(arg.Text, "-") {
			text = longer(text, arg.Text)
		}
		typing = typing || arg.Text == "send-keys" || arg.Text == "send" || arg.Text == "set-buffer"
		previous = arg.Text
	}
	return text
}

func longer(a, b string) string {
	if len(b) > len(a) {
		return b
	}
	return a
}

// PromptTag returns the "text_tag" by which a prompt and the call or turn that gave it know each other, or "".
func PromptTag(h host.History, prompt string) string {
	wording := plain.Wording(prompt)
	if wording == "" {
		return ""
	}
	return h.Tag("prompt " + wording) // a reply in the same words has another
}
