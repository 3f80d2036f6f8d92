// Package flow breaks an action into the steps that it takes: each command, each piece of inline
// code, and what its tool does by itself. A step says what it touches, what kind of place that is,
// and where its data came from. The action's effects and the rules' findings both come from these.
package flow

import (
	"cmp"
	"strings"

	"audit-logger/internal/action/code"
	"audit-logger/internal/action/place"
	"audit-logger/internal/action/shell"
	"audit-logger/internal/plain"
)

const (
	// maxNesting bounds shell within interpreter code within shell.
	maxNesting = 4
	// maxNested bounds the bytes that such code, and all it expands to, may come to.
	maxNested = 6 << 20
	// maxFirstLine is as much of a #! line as Linux reads.
	maxFirstLine = 256
)

// Step is one thing that an action does.
type Step struct {
	*shell.Command
	// ByTool says that the tool does it by itself, with no command or code.
	ByTool bool
	// Does is what its inline code does.
	Does code.Acts
	// Read, Written and Deleted are the places of its files.
	Read, Written, Deleted place.Set
	// Recursive says that it deletes folders with all that is in them.
	Recursive bool
	// In and Out say where the data that reaches it and leaves it came from.
	In, Out shell.Marks
	// Replaced is the text that an edit takes out, for Stdin to replace.
	Replaced string
	// When says whether it runs with the action.
	When When
}

// When is when a step runs.
type When uint8

// A step runs with the action, or only through what the action leaves behind.
const (
	Now       When = iota
	Scheduled      // from the agent's own schedule
	Launched       // from a crontab, a service or a start-up file
	Saved          // from a script, if anyone runs it
)

// Setup is what the walk needs to know of the agent's own set-up.
type Setup interface {
	// Place returns the places that a resolved path has on a machine ("" is this one).
	Place(machine, path string) place.Set
	// Explain fills in what a command does, if it is a host's own program.
	Explain(c *shell.Command)
}

// Walker reports steps in the order that data flows.
type Walker struct {
	Setup Setup
	Visit func(*Step)
	// When is when the steps that it is given run.
	When When
	// Incomplete says that something nested or expanded beyond what is examined.
	Incomplete bool

	depth, nested int
	// outer is the command whose code, or whose written text, is being walked.
	outer *shell.Command
}

// Script walks a shell command line or code in another language, which starts in dir.
func (w *Walker) Script(language, text, dir string) shell.Marks {
	if language != "sh" {
		c := &shell.Command{Name: language, Language: language, Code: shell.Data{Text: text}, Dir: dir, Source: text}
		return w.Take(&Step{Command: c})
	}
	var out shell.Marks
	complete := shell.Walk(text, dir, func(c *shell.Command) shell.Marks {
		w.Setup.Explain(c)
		marks := w.Take(&Step{Command: c})
		out |= marks
		return marks
	})
	w.Incomplete = w.Incomplete || !complete
	return out
}

// Take works out the rest of a step, reports it with those inside it, and returns the marks of its output.
func (w *Walker) Take(s *Step) shell.Marks {
	if w.outer != nil {
		s.Source, s.Machine = w.outer.Source, cmp.Or(s.Machine, w.outer.Machine)
		s.Captured, s.Unlikely = s.Captured || w.outer.Captured, s.Unlikely || w.outer.Unlikely
		w.nested += 16 + len(s.Stdin.Text)
		for _, a := range s.Args {
			w.nested += 4 + len(a.Text)
		}
	}
	s.When = w.When
	s.Recursive = s.Name == "rm" && s.Has("-r", "-R", "--recursive") || s.Name == "rimraf"
	s.In = s.Inputs()
	if s.Language != "" && s.Language != "sh" && s.Code.Text != "" {
		w.within(s, s.Code.Text, w.When, func() { w.interpret(s) })
	}
	s.Read = w.placesOf(s, s.Reads)
	s.Written = w.placesOf(s, s.Writes)
	s.Deleted = w.placesOf(s, s.Deletes)
	s.In |= s.ReadMarks()
	s.Out = s.outputMarks()
	w.Visit(s)
	if s.Stdin.Text != "" && (len(s.Writes) > 0 || s.Name == "crontab") {
		w.written(s)
	}
	if s.Later != "" {
		w.within(s, s.Later, Scheduled, func() { w.Script("sh", s.Later, "") })
	}
	return s.Out
}

func (w *Walker) placesOf(s *Step, paths []string) (found place.Set) {
	for _, name := range paths {
		found |= w.Setup.Place(s.Machine, name)
	}
	return found
}

// within runs walk on text that a step holds, unless that has gone too far.
func (w *Walker) within(s *Step, text string, when When, walk func()) {
	w.nested += len(text)
	if w.depth >= maxNesting || w.nested > maxNested {
		w.Incomplete = true
		return
	}
	outer, before := w.outer, w.When
	w.depth, w.outer, w.When = w.depth+1, s.Command, max(when, before)
	walk()
	w.depth, w.outer, w.When = w.depth-1, outer, before
}

// interpret gives a step what its inline code does.
func (w *Walker) interpret(s *Step) {
	r := code.Read(s.Language, s.Code.Text)
	w.Incomplete = w.Incomplete || r.Incomplete
	s.Does, s.Recursive = r.Acts, r.DeletesTrees
	for _, name := range r.Reads {
		s.AddFile(&s.Reads, name)
	}
	for _, name := range r.Writes {
		s.AddFile(&s.Writes, name)
	}
	for _, name := range r.Deletes {
		s.AddFile(&s.Deletes, name)
	}
	for _, address := range r.Addresses {
		if r.Acts.Any(code.Uploads) {
			s.Sends = shell.AddContact(s.Sends, address)
		} else {
			s.Fetches = shell.AddContact(s.Fetches, address)
		}
	}
	for _, recipient := range r.Recipients {
		s.SendTo(recipient)
	}
	if len(s.Sends) > 0 {
		s.Sent = s.Code.Text
	}
	for _, line := range r.Commands {
		w.within(s, line, w.When, func() { s.In |= w.Script("sh", line, s.Dir) })
	}
}

// written walks text that is saved for something to run later.
func (w *Walker) written(s *Step) {
	text := s.Stdin.Text
	if s.Name == "crontab" || s.Written.Has(place.Launchers) {
		w.within(s, text, Launched, func() { w.Script("sh", launched(text), "") })
		return
	}
	first := plain.Prefix(text, maxFirstLine)
	for _, name := range s.Writes {
		if language := shell.Language(name, first); language != "" {
			w.within(s, text, Saved, func() { w.Script(language, text, "") })
			return
		}
	}
}

// launched turns the lines of a crontab or a service into plain commands.
func launched(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		switch first, rest, _ := strings.Cut(line, " "); {
		case strings.HasPrefix(line, "Exec"):
			_, line, _ = strings.Cut(line, "=")
		case strings.HasPrefix(first, "@"):
			line = strings.TrimPrefix(rest, "root ")
		case strings.Trim(first, "*/,-0123456789") == "":
			if fields := strings.SplitN(line, " ", 6); len(fields) == 6 {
				line = strings.TrimPrefix(fields[5], "root ")
			}
		}
		out.WriteString(line)
	}
	return out.String()
}

// Text returns what the step writes, as far as it is spelled out: its input, or else the code or
// the edit that makes it.
func (s *Step) Text() string {
	switch {
	case s.Language != "" && s.Language != "sh":
		return s.Code.Text
	case s.Name == "sed" || s.Name == "yq":
		return cmp.Or(s.Values("-e", "--expression"), s.Operand(0))
	}
	return s.Stdin.Text
}

// ShowsOutside reports whether the step prints a page, or other people's messages, to the agent.
func (s *Step) ShowsOutside() bool {
	if s.Out&Foreign == 0 || s.Captured || s.When != Now || s.Language == "sh" {
		return false
	}
	switch s.Name {
	case "=", "export", "tar", "unzip", "chmod", "mv", "cp":
		return false
	case "tee":
		return true
	}
	isDiscarded := s.IsWebClient() && s.Values("-o", "--output") == "/dev/null"
	return len(s.Writes) == 0 && !isDiscarded
}
