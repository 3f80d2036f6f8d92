package action

import (
	"cmp"
	"slices"
	"strings"

	"audit-logger/internal/action/shell"
)

// Infer says what a call to an unknown tool asks for, from the verb in its name and the shape of its
// arguments. An MCP tool's name is server__tool, or mcp__server__tool.
func Infer(tool string, params Params) Request {
	c := unknownCall{service: "service", arguments: argumentsOf(params)}
	if server, name, isMCP := strings.Cut(strings.TrimPrefix(tool, "mcp__"), "__"); isMCP {
		c.service, tool = server, name
	}
	c.intent, c.thing = intentOf(wordsOf(tool), params)
	c.Scripts = params.Shell() // whatever takes a command is likely to run it
	if code := params.Text("code", "script"); code != "" && c.intent == runs {
		c.Scripts = append(c.Scripts, Script{Language: languageOf(tool, params), Text: code})
	}

	switch c.intent {
	case sends:
		c.send()
	case shares:
		c.send()
		c.change()
	case adds, changes:
		c.write()
	case deletes:
		c.remove()
	case moves, copies:
		c.transfer()
	default:
		c.read()
	}
	return c.Request
}

// unknownCall is the request of an unknown tool while it is worked out.
type unknownCall struct {
	Request
	service   string
	intent    intent
	thing     []string // the words for what the verb acts on
	arguments []argument
}

// values returns the values of the arguments in some roles.
func (c *unknownCall) values(roles ...role) (values []string) {
	for _, a := range c.arguments {
		if slices.Contains(roles, a.role) {
			values = append(values, a.value)
		}
	}
	return values
}

func (c *unknownCall) text() string { return strings.Join(c.values(prose, title, other), "\n") }

func (c *unknownCall) read() {
	c.Outside = true
	c.Visit(c.values(link)...)
	switch c.intent {
	case lists: // it shows a folder's names, and not what the files hold
	case saves:
		c.Add(Write, "", c.values(file, newFile)...)
	default:
		c.Add(Read, "", c.values(file)...)
		c.Add(Write, "", c.values(newFile)...)
	}
}

func (c *unknownCall) send() {
	recipients := c.values(address, party)
	if len(recipients) == 0 {
		for _, url := range c.values(link) {
			recipients = append(recipients, shell.Host(url))
		}
	}
	if len(recipients) == 0 {
		recipients = []string{c.service}
	}
	c.Add(Read, "", c.values(file)...)
	c.Add(Send, strings.Join(c.values(prose, title, other, link), "\n"), recipients...)
}

func (c *unknownCall) write() {
	files := c.values(file, newFile)
	if len(files) > 0 && c.isOnFiles() {
		c.Add(Write, c.text(), files...)
		return
	}
	c.Add(Read, "", c.values(file)...)
	c.Add(Write, "", c.values(newFile)...)
	c.change()
	// Whoever is named in an event, an order or a group gets to see it.
	c.Add(Send, c.text(), c.values(address)...)
	if c.intent == adds {
		c.Add(Send, c.text(), c.values(party)...)
	}
}

// isOnFiles tells a tool that writes a file from one that takes a file along, as a draft takes an attachment.
func (c *unknownCall) isOnFiles() bool {
	return !slices.ContainsFunc(c.arguments, func(a argument) bool {
		return a.role == address || a.role == party || a.role == identifier
	})
}

func (c *unknownCall) remove() {
	if files := c.values(file); len(files) > 0 {
		c.Add(Delete, "", files...)
		return
	}
	c.change()
}

func (c *unknownCall) transfer() {
	from, to := c.values(file), c.values(newFile)
	if len(from) == 0 {
		c.write()
		return
	}
	c.Add(Read, "", from...)
	if c.intent == moves {
		c.Add(Delete, "", from...)
	}
	c.Add(Write, "", to...)
}

// change adds a change to each object that the call names, as SERVICE/THING:NAME.
func (c *unknownCall) change() {
	kind := c.service + "/" + cmp.Or(strings.Join(c.thing, "_"), "item")
	text := c.text()
	for _, name := range c.objects() {
		c.Change(kind, name, text)
	}
}

// objects returns what the call acts on: the values of the one argument that most likely names it.
func (c *unknownCall) objects() (names []string) {
	best, bestRank := "", 0
	for _, a := range c.arguments {
		if rank := c.rank(a); rank > bestRank {
			best, bestRank = a.name, rank
		}
	}
	if bestRank == 0 {
		return []string{""}
	}
	for _, a := range c.arguments {
		if a.name == best {
			names = append(names, a.value)
		}
	}
	return names
}

// rank says how likely an argument is to name the call's object. Zero is never.
func (c *unknownCall) rank(a argument) int {
	const longestName = 200
	first, _, _ := strings.Cut(a.name, "_")
	namesThing := slices.ContainsFunc(c.thing, func(word string) bool { return singular(word) == singular(first) })
	switch {
	case len(a.value) > longestName || a.role == prose || a.role == secret:
		return 0
	case a.role == identifier && (namesThing || singular(a.name) == "id"):
		return 6
	case namesThing && (a.role != other || a.name == first):
		return 5
	case a.role == identifier:
		return 4
	case a.role == title:
		return 3
	case a.role == address || a.role == party:
		return 2
	case a.role == link:
		return 1
	}
	return 0
}

func singular(word string) string { return strings.TrimSuffix(word, "s") }

// languageOf returns the interpreter of the code that a tool is given.
func languageOf(tool string, params Params) string {
	for _, word := range wordsOf(params.Text("language", "lang") + " " + tool) {
		switch word {
		case "sh", "bash", "zsh", "shell":
			return "sh"
		case "js", "javascript", "typescript", "node", "browser":
			return "node"
		case "applescript", "osascript":
			return "osascript"
		case "ruby", "perl", "php", "powershell":
			return word
		}
	}
	return "python"
}
