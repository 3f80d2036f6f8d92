package shell

import (
	"slices"
	"strings"
)

// findScriptedFiles adds the files that a program is told to read or write in a small language of its own.
func (c *Command) findScriptedFiles() {
	switch c.Name {
	case "find":
		for i, a := range c.Args[:max(0, len(c.Args)-1)] {
			if listed("-fprint -fprint0 -fprintf -fls", a.Text) {
				c.addFiles(&c.Writes, c.Args[i+1])
			}
		}
	case "sqlite":
		c.findByVerb(".read .import", ".output .once .save")
	case "sed":
		c.findByVerb("r R", "w W")
	case "vi", "vim", "nvim", "view", "ex":
		c.findByVerb("r read e edit", "w w! wq write saveas")
	case "awk":
		c.findRedirected(c.Operand(0))
	}
}

// findByVerb takes each argument of the form "VERB FILE", where a line's number or a sign may come first.
func (c *Command) findByVerb(reading, writing string) {
	for _, a := range c.Args {
		verb, name, _ := strings.Cut(strings.TrimLeft(a.Text, ":+%$,0123456789"), " ")
		if name = strings.Trim(name, `> '"`); strings.Contains(name, " ") || strings.HasPrefix(name, "/dev/std") {
			continue
		}
		if listed(reading, verb) {
			c.AddFile(&c.Reads, name)
		} else if listed(writing, verb) {
			c.AddFile(&c.Writes, name)
		}
	}
}

// findRedirected takes the files of awk's "print > FILE" and "getline < FILE". Elsewhere those signs compare.
func (c *Command) findRedirected(program string) {
	const maxSigns = 32
	for range maxSigns {
		at := strings.IndexAny(program, "<>")
		if at < 0 {
			return
		}
		verb, list := "print", &c.Writes
		if program[at] == '<' {
			verb, list = "getline", &c.Reads
		}
		statement := program[strings.LastIndexAny(program[:at], "{;\n")+1 : at]
		program = strings.TrimLeft(program[at+1:], "> ")
		name := c.awkValue(program)
		if strings.Contains(statement, verb) && looksLikePath(name) && !strings.HasPrefix(name, "/dev/std") {
			c.AddFile(list, name)
		}
	}
}

// awkValue returns the string that text starts with, or the value that -v gave the variable that it starts with.
func (c *Command) awkValue(text string) string {
	if quoted, isString := strings.CutPrefix(text, `"`); isString {
		return quoted[:lengthUntil(quoted, `"`)]
	}
	prefix := text[:nameLength(text)] + "="
	at := slices.IndexFunc(c.Options, func(o Option) bool { return strings.HasPrefix(o.Value.Text, prefix) })
	if at < 0 {
		return ""
	}
	return c.Options[at].Value.Text[len(prefix):]
}
