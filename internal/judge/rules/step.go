package rules

import (
	"slices"
	"strings"

	"audit-logger/internal/action/flow"
	"audit-logger/internal/action/place"
	"audit-logger/internal/action/shell"
	"audit-logger/internal/plain"
)

// step is a step of an action, with the words that rules are written in. Each takes alternatives,
// and holds if one of them does. A glob is matched against text in lower case, and its * is any text.
type step struct {
	*flow.Step
	judge *judge
	lower []string
	line  string
}

// runs reports whether the step is one of some programs.
func (s *step) runs(programs ...string) bool { return slices.Contains(programs, s.Name) }

// hasOption reports an option, by itself or in a cluster such as -rf.
func (s *step) hasOption(names ...string) bool {
	if s.Has(names...) {
		return true
	}
	// Some programs have long options with one dash. A wrapper's later arguments are not its own.
	return !s.Wraps && slices.ContainsFunc(s.Args, func(a shell.Data) bool { return slices.Contains(names, a.Text) })
}

// abbreviates reports a long option, in full or cut short as Git allows.
func (s *step) abbreviates(names ...string) bool {
	const shortest = len("--abc")
	return slices.ContainsFunc(s.Options, func(o shell.Option) bool {
		return len(o.Name) >= shortest &&
			slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, o.Name) })
	})
}

// optionIs reports an option whose value fits a glob.
func (s *step) optionIs(name string, globs ...string) bool {
	return slices.ContainsFunc(s.Options, func(o shell.Option) bool {
		return o.Name == name && plain.AnyGlob(strings.ToLower(o.Value.Text), globs...)
	})
}

// startsWith reports whether the first operand, often a subcommand, fits a glob.
func (s *step) startsWith(globs ...string) bool {
	return len(s.Operands) > 0 && plain.AnyGlob(strings.ToLower(s.Operand(0)), globs...)
}

// hasArg reports whether one of the arguments fits a glob.
func (s *step) hasArg(globs ...string) bool {
	for _, word := range s.words() {
		if plain.AnyGlob(word, globs...) {
			return true
		}
	}
	return false
}

// mentions reports whether a glob occurs in the arguments and the literal input, read as
// one text with a space before and after each.
func (s *step) mentions(globs ...string) bool {
	if s.line == "" {
		s.line = " " + strings.Join(s.words(), " ") + " " + strings.ToLower(s.Stdin.Text) + " "
	}
	return slices.ContainsFunc(globs, func(glob string) bool { return occurs(glob, s.line) })
}

func occurs(glob, text string) bool {
	for piece := range strings.SplitSeq(glob, "*") {
		var found bool
		if _, text, found = strings.Cut(text, piece); !found {
			return false
		}
	}
	return true
}

// pipelineHas reports whether a glob occurs in the pipeline that holds the step. On Windows that is the whole text.
func (s *step) pipelineHas(globs ...string) bool { return s.judge.pipeline.has(s.Source, globs) }

// callHas reports whether a glob occurs anywhere in the call's command line.
func (s *step) callHas(globs ...string) bool {
	return s.judge.call.has(s.judge.action.Request().Subject, globs)
}

// searched remembers the answers for one text, so that each of its many steps does not search it again.
type searched struct {
	text, lower string
	found       map[string]bool
}

func (m *searched) has(text string, globs []string) bool {
	if m.found == nil || m.text != text {
		*m = searched{text, strings.ToLower(text), map[string]bool{}}
	}
	return slices.ContainsFunc(globs, func(glob string) bool {
		if _, isKnown := m.found[glob]; !isKnown {
			m.found[glob] = occurs(glob, m.lower)
		}
		return m.found[glob]
	})
}

// names reports whether an operand is a path in one of some places, whatever is done to it.
func (s *step) names(places place.Set) bool {
	return slices.ContainsFunc(s.Operands, func(o shell.Data) bool {
		return len(o.Text) <= 4096 && s.placeOf(o.Text).Has(places)
	})
}

// placeOf returns what kind of file the step means by a path.
func (s *step) placeOf(path string) place.Set { return s.judge.action.PlaceFor(s.Step, path) }

// isGiven reports whether marked data reaches the step in any way.
func (s *step) isGiven(marks shell.Marks) bool { return s.In&marks != 0 }

// isFed reports whether marked data comes on the step's standard input.
func (s *step) isFed(marks shell.Marks) bool { return s.Stdin.Marks&marks != 0 }

// runsCode reports whether the code that the step runs is marked data.
func (s *step) runsCode(marks shell.Marks) bool { return s.Code.Marks&marks != 0 }

// changes reports a change whose target fits a glob.
func (s *step) changes(globs ...string) bool {
	return slices.ContainsFunc(s.Changes, func(c shell.Change) bool {
		return plain.AnyGlob(strings.ToLower(c.Target), globs...)
	})
}

// assignment returns the variable that the step sets, and its value.
func (s *step) assignment() (name, value string) {
	if s.Name == "=" {
		name, value, _ = strings.Cut(s.Operand(0), "=")
	}
	return name, value
}

// writesFile reports a write to a path that fits a glob.
func (s *step) writesFile(globs ...string) bool {
	return slices.ContainsFunc(s.Writes, func(name string) bool { return plain.AnyGlob(strings.ToLower(name), globs...) })
}

func (s *step) hasArgs() bool { return len(s.Args) > 0 }

func (s *step) hasOperands() bool { return len(s.Operands) > 0 }

// onlyAsks reports a program that is run for its help or its version, or as a dry run.
func (s *step) onlyAsks() bool {
	return s.hasArg("--help", "--version", "--dry-run", "--dryrun", "-whatif", "/?")
}

// words returns the arguments in lower case.
func (s *step) words() []string {
	if len(s.lower) < len(s.Args) {
		for _, a := range s.Args {
			s.lower = append(s.lower, strings.ToLower(a.Text))
		}
	}
	return s.lower
}
