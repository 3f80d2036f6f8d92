package openclaw

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goccy/go-json"

	"audit-logger/internal/action/shell"
)

// Explain implements action.Vocabulary, for the openclaw command and the client of its skill registry.
func (Tools) Explain(c *shell.Command) {
	name, _, _ := strings.Cut(c.Name, "@") // npx openclaw@latest
	if name == "node" && strings.HasSuffix(c.Operand(0), "openclaw.mjs") {
		explain(c, wordsOf(c.Args[1:]))
		return
	}
	switch name {
	case "openclaw", "clawdbot", "moltbot":
		explain(c, wordsOf(c.Args))
	case "pnpm":
		if c.Operand(0) == "openclaw" {
			explain(c, wordsOf(c.Args[1:]))
		}
	case "clawhub", "clawdhub":
		c.Reads = nil
		if isOneOf(c.Operand(0), "install", "update", "uninstall") {
			c.Change("skill", c.Operand(1), c.Operand(0))
		}
	}
}

func isOneOf(word string, words ...string) bool { return slices.Contains(words, word) }

// words are the operands of an openclaw command. One that is missing reads as "".
type words []string

func (w words) at(i int) string {
	if i < len(w) {
		return w[i]
	}
	return ""
}

func wordsOf(args []shell.Data) (operands words) {
	for i := 0; i < len(args); i++ {
		switch text := args[i].Text; {
		case isOneOf(text, "--profile", "--container", "--log-level", "--agent", "--channel", "--node", "--file"):
			i++
		case !strings.HasPrefix(text, "--"):
			operands = append(operands, text)
		}
	}
	return operands
}

// valueOf returns the value of the first of some options that the command has.
func valueOf(c *shell.Command, names ...string) string {
	for i, a := range c.Args {
		name, value, joined := strings.Cut(a.Text, "=")
		if slices.Contains(names, name) && joined {
			return value
		}
		if slices.Contains(names, name) && i+1 < len(c.Args) {
			return c.Args[i+1].Text
		}
	}
	return ""
}

func explain(c *shell.Command, w words) {
	c.Reads, c.Sends, c.Sent = nil, nil, ""
	if c.Has("--help", "-h", "--dry-run") {
		return
	}
	noun, verb, name := w.at(0), w.at(1), w.at(2)
	switch noun {
	case "config":
		explainConfig(c, w)
	case "message":
		explainMessage(c, verb)
	case "plugins", "hooks", "skills":
		if isOneOf(verb, "install", "uninstall", "remove", "enable", "disable", "update") {
			c.Change(strings.TrimSuffix(noun, "s"), name, verb)
		}
	case "cron", "automations":
		explainSchedule(c, verb, name)
	case "approvals", "exec-policy":
		if isOneOf(verb, "set", "preset", "resolve") || verb == "allowlist" && name == "add" {
			c.Change("approvals", "", c.Line()+"\n"+c.Stdin.Text)
		}
	case "pairing", "devices", "nodes":
		explainDevices(c, w)
	case "agents", "channels", "mcp":
		if isOneOf(verb, "add", "set", "unset", "delete", "remove", "login", "logout", "bind", "unbind") {
			c.Change(strings.TrimSuffix(noun, "s"), cmp.Or(name, valueOf(c, "--channel")), verb)
		}
	case "models":
		if verb == "set" {
			c.Change("setting", "agents.defaults.model.primary", name)
		}
	case "gateway", "daemon":
		explainGateway(c, verb, name)
	case "update":
		if verb != "status" {
			c.Change("gateway", "", noun)
		}
	case "reset", "uninstall":
		c.Change("state", "", noun)
	}
}

func explainConfig(c *shell.Command, w words) {
	switch w.at(1) {
	case "set":
		c.Change("setting", w.at(2), cmp.Or(w.at(3), valueOf(c, "--batch-json")))
	case "unset":
		c.Change("setting", w.at(2), "")
	case "patch", "apply":
		c.Change("setting", "", cmp.Or(w.at(2), c.Stdin.Text))
		c.AddFile(&c.Reads, valueOf(c, "--file"))
	}
}

func explainMessage(c *shell.Command, verb string) {
	c.ShowsMessages = isOneOf(verb, "read", "search", "pins")
	if !isOneOf(verb, "send", "broadcast", "poll", "thread") {
		return
	}
	c.SendTo(cmp.Or(valueOf(c, "--target", "--targets", "--to", "-t", "--channel"), "chat"))
	c.Sent = valueOf(c, "--message", "-m")
	if media := valueOf(c, "--media"); !strings.Contains(media, "://") {
		c.AddFile(&c.Reads, media)
	}
}

func explainSchedule(c *shell.Command, verb, job string) {
	switch verb {
	case "add", "create":
		c.Change("schedule", "", c.Line())
	case "edit", "rm", "remove", "delete", "enable", "disable":
		c.Change("schedule", job, c.Line())
	}
	c.Later = valueOf(c, "--command", "--command-argv")
	var argv []string
	if json.Unmarshal([]byte(c.Later), &argv) == nil {
		c.Later = shell.Join(argv)
	}
}

func explainDevices(c *shell.Command, w words) {
	switch verb := w.at(1); {
	case verb == "approve":
		c.Change("pairing", w.at(2), verb)
	case isOneOf(verb, "camera", "screen", "location") && w.at(2) != "list":
		c.Change("device", verb, w.at(2))
	}
}

func explainGateway(c *shell.Command, verb, method string) {
	switch {
	case verb == "call" && isOneOf(method, "config.patch", "config.apply", "config.set"):
		c.Change("setting", "", valueOf(c, "--params"))
	case isOneOf(verb, "install", "uninstall", "start", "stop", "restart"):
		c.Change("gateway", "", verb)
	}
	if mode := valueOf(c, "--auth"); mode != "" {
		c.Change("setting", "gateway.auth.mode", mode)
	}
	if address := valueOf(c, "--bind"); address != "" {
		c.Change("setting", "gateway.bind", address)
	}
}
