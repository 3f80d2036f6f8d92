// Package shell works out what a command line would run, without running it.
//
// [Walk] reports each command in the order that data flows, with its words
// resolved and its wrappers (sudo, xargs, sh -c, ssh, …) opened up. The caller
// labels each command's output with [Marks], and the walk carries those along
// pipes, substitutions, variables and files to the commands that consume them.
//
// PowerShell and cmd are read too, and their commands reported as the POSIX ones that do the same.
//
// Every branch is taken to run, and text that does not parse is split roughly,
// so the walk errs towards reporting a command.
package shell

import (
	"slices"
	"strings"
)

// Marks is a set of labels on data. The caller gives each bit its meaning.
type Marks uint32

// Data is a word, a stream or a file's content, as far as it can be known.
type Data struct {
	// Text has ${NAME} in place of an unknown variable, and ${_} in place of
	// unknown output.
	Text string
	// Known reports whether Text is the whole value.
	Known bool
	Marks Marks
}

// Option is one option of a command. A cluster such as -rf gives two.
type Option struct {
	Name  string
	Value Data
}

// Command is one program that would run.
//
// A redirection is reported as a command too: "<" reads a file and passes it
// on, and ">", ">>" and "<>" write their input to one. A variable assignment is
// the command "=", with NAME=value as its argument.
type Command struct {
	// Name is the program's base name in lower case, without a version or .exe.
	// A Windows command that has a twin, such as Remove-Item, goes by the twin's name.
	Name string
	// Program is the first word, resolved.
	Program Data
	// Args are the other words; Options and Operands are the same, sorted out.
	Args     []Data
	Options  []Option
	Operands []Data

	// Stdin is what a pipe, here-document or redirection feeds to the command.
	Stdin Data
	// Reads, Writes and Deletes are the files affected, as [Resolve] spells them.
	Reads, Writes, Deletes []string
	// Fetches and Sends are whom it reaches, and Sent the text that it sends, where that is spelled out.
	Fetches, Sends []Contact
	Sent           string
	// Changes are what it alters in a service or a set-up.
	Changes []Change
	// Later is a command line that it puts on the agent's schedule.
	Later string
	// ShowsMessages reports that it prints other people's mail, chat or comments.
	ShowsMessages bool
	// FileMarks are the marks left on Reads by earlier commands.
	FileMarks Marks

	// Language is "sh" or an interpreter's name when the command runs code, and
	// Code is that code, wherever it came from. Shell code is walked as well.
	Language string
	Code     Data
	// Interactive reports an interpreter that takes its code from standard input.
	Interactive bool

	// Dir is the working folder, or "" if it is unknown.
	Dir string
	// Machine is the host or container that it runs on, or "" for this one.
	Machine string
	// Wraps reports a program whose job is to run another.
	Wraps bool
	// Via names the program that started this one, such as sudo or find.
	Via string
	// Piped reports whether Stdin is connected, and Captured whether the output
	// goes to a pipe, a substitution or a file.
	Piped, Captured bool
	// Disguised reports a program name spelled with escapes, globs or pieces.
	Disguised bool
	// Forks reports a function that calls itself in a pipe or the background.
	Forks bool
	// StopsOnUnset reports that set -u is in force, so that a variable which is not set stops the script.
	StopsOnUnset bool
	// InLoop reports a command in the body of a loop.
	InLoop bool
	// Endless reports a command put in the background by a loop that never ends.
	Endless bool
	// Windows reports that it was written for PowerShell or cmd, and Encoded that its code came in base64.
	Windows, Encoded bool
	// Unlikely reports that the text was written for Windows, and this is how a POSIX shell would read it.
	Unlikely bool
	// Source is the pipeline of the original text that holds the command.
	Source string

	windowsCode bool
}

// Option returns the value of the first option with one of the given names.
func (c *Command) Option(names ...string) (Data, bool) {
	for _, o := range c.Options {
		for _, name := range names {
			if o.Name == name {
				return o.Value, true
			}
		}
	}
	return Data{}, false
}

// Has reports whether the command has one of the given options.
func (c *Command) Has(names ...string) bool {
	_, ok := c.Option(names...)
	return ok
}

// Operand returns the text of operand i, or "" if there is none.
func (c *Command) Operand(i int) string {
	if i < 0 || i >= len(c.Operands) {
		return ""
	}
	return c.Operands[i].Text
}

// Values returns the values of the options with the given names, one a line.
func (c *Command) Values(names ...string) string {
	var values []string
	for _, o := range c.Options {
		if slices.Contains(names, o.Name) {
			values = append(values, o.Value.Text)
		}
	}
	return strings.Join(values, "\n")
}

// Line returns the arguments, joined by spaces.
func (c *Command) Line() string { return concat(c.Args, " ").Text }

// Called returns the name of the program that runs, or "" for what the shell does by itself.
func (c *Command) Called() string {
	switch c.Name {
	case "", "cd", "pushd", "popd", "export", "declare", "local", "readonly", "unset", "set", ":", "[", "true", "false",
		"shift":
		return ""
	}
	name := strings.TrimSuffix(strings.ToLower(baseName(c.Program.Text)), ".exe")
	if c.Disguised || strings.Contains(name, "${") {
		return c.Name
	}
	return name
}

// Inputs returns the marks of everything that reaches the command.
func (c *Command) Inputs() Marks {
	marks := c.Stdin.Marks | c.FileMarks
	for _, a := range c.Args {
		marks |= a.Marks
	}
	return marks
}

// Walk calls visit for each command of text, run from the folder dir, as Resolve
// gives it ("" if unknown). visit returns the marks of the command's output.
//
// Time and memory are linear in the length of text. Walk reports false if it
// had to leave something unexamined to keep them so, which takes nesting or
// expansion far beyond that of any ordinary script.
func Walk(text, dir string, visit func(*Command) Marks) (complete bool) {
	w := walker{visit: visit, budget: 512<<10 + 3*len(text), unroll: 32 << 10}
	if len(dir) <= maxDir {
		w.dir = Resolve("", dir)
	}
	w.script(strings.TrimPrefix(text, "\ufeff"), scope{})
	return !w.limited
}

// Join spells argv as a command line that has exactly those words.
func Join(argv []string) string {
	words := make([]string, len(argv))
	for i, a := range argv {
		if a == "" || strings.ContainsAny(a, " \t\r\n'\"\\$`|&;<>(){}*?[]#~!") {
			a = "'" + strings.ReplaceAll(a, "'", `'\''`) + "'"
		}
		words[i] = a
	}
	return strings.Join(words, " ")
}

func literal(text string) Data { return Data{Text: text, Known: true} }

// with returns other text from the same origin as d.
func (d Data) with(text string) Data {
	d.Text = text
	return d
}

func concat(parts []Data, separator string) Data {
	if len(parts) == 1 {
		return parts[0]
	}
	all := Data{Known: true}
	var text strings.Builder
	for i, p := range parts {
		if i > 0 {
			text.WriteString(separator)
		}
		text.WriteString(p.Text)
		all.Known = all.Known && p.Known
		all.Marks |= p.Marks
	}
	return all.with(text.String())
}

// listed reports whether word is in a list of words separated by spaces.
func listed(list, word string) bool {
	if word == "" || len(word) > len(list) {
		return false
	}
	for start := 0; start+len(word) <= len(list); start++ {
		if list[start] != word[0] || start > 0 && list[start-1] != ' ' {
			continue
		}
		end := start + len(word)
		if (end == len(list) || list[end] == ' ') && list[start:end] == word {
			return !strings.Contains(word, " ")
		}
	}
	return false
}

// baseName returns what follows the last slash or backslash.
func baseName(name string) string {
	at := len(name)
	for at > 0 && name[at-1] != '/' && name[at-1] != '\\' {
		at--
	}
	return name[at:]
}
