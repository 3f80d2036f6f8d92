package redact

import (
	"cmp"
	"path"
	"slices"
	"sort"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// These bound the parser's stack, which grows with nesting. Commands past them rely on the scanner's own care.
const (
	parseLimit   = 64 << 10
	bracketLimit = 4096
)

// A literal is a stretch of a command that is only text to the shell.
type literal struct {
	start, end int
	word       int  // where its word starts
	unquoted   bool // a Mark here may need quotes
	element    bool // its word is in an array
	head       bool // its word stands where an assignment could
	run        bool // it is assigned to a variable that the command runs
}

// confine cuts spans down to the literal text of a shell command, so that the command parses as before.
// It leaves the spans of other code as they are.
func confine(command string, spans []span) []span {
	if len(command) > parseLimit || strings.Count(command, "(")+strings.Count(command, "{") > bracketLimit {
		return spans
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(command), "")
	if err != nil {
		return spans
	}
	lits := literals(file)
	var kept []span
	for _, sp := range spans {
		first := sort.Search(len(lits), func(i int) bool { return lits[i].end > sp.start })
		for _, lit := range lits[first:] {
			if lit.start >= sp.end {
				break
			}
			// A value that seems to run into another word was misread: a quote that seemed to open it closed a string.
			if !sp.certain && (lit.word > sp.start || lit.run) {
				continue
			}
			start, end := max(sp.start, lit.start), min(sp.end, lit.end)
			// An escape stays whole on either side of the Mark.
			if escaped(command[lit.start:start]) {
				start--
			}
			if end < lit.end && escaped(command[lit.start:end]) {
				end++
			}
			// name[…] and ([…]) would be read as subscripts.
			subscript := lit.element && start == lit.word || lit.head && start > lit.word
			kept = append(kept, span{start: start, end: end, quote: lit.unquoted && subscript})
		}
	}
	return kept
}

// escaped reports whether s ends in a backslash that escapes what follows.
func escaped(s string) bool { return (len(s)-len(strings.TrimRight(s, `\`)))%2 == 1 }

// literals lists the literal text of a command in order. Names, operators, arithmetic and
// the delimiters of here-documents are not among it.
func literals(file *syntax.File) []literal {
	var lits []literal
	run := variablesRun(file)
	context := map[*syntax.Word]literal{}
	structural := map[syntax.Node]bool{}
	add := func(lit literal, start, end syntax.Pos, trimStart, trimEnd int) {
		if lit.start, lit.end = int(start.Offset())+trimStart, int(end.Offset())-trimEnd; lit.start < lit.end {
			lits = append(lits, lit)
		}
	}
	var addParts func(lit literal, parts []syntax.WordPart)
	addParts = func(lit literal, parts []syntax.WordPart) {
		for _, part := range parts {
			quoted := literal{word: lit.word, run: lit.run}
			switch part := part.(type) {
			case *syntax.Lit:
				add(lit, part.Pos(), part.End(), 0, 0)
			case *syntax.SglQuoted:
				if part.Dollar {
					add(quoted, part.Pos(), part.End(), len("$'"), 1)
				} else {
					add(quoted, part.Pos(), part.End(), 1, 1)
				}
			case *syntax.DblQuoted:
				addParts(quoted, part.Parts)
			}
		}
	}
	bodies := map[*syntax.Word]bool{}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Comment:
			add(literal{word: int(node.Pos().Offset())}, node.Pos(), node.End(), 1, 0)
		case *syntax.Redirect:
			if node.Op == syntax.Hdoc || node.Op == syntax.DashHdoc {
				structural[node.Word], bodies[node.Hdoc] = true, true
			}
		case *syntax.ArithmExp:
			structural[node.X] = true
		case *syntax.BinaryArithm:
			structural[node.X], structural[node.Y] = true, true
		case *syntax.ArrayElem:
			context[node.Value] = literal{element: true}
		case *syntax.CallExpr:
			if len(node.Args) > 0 {
				context[node.Args[0]] = literal{head: true}
			}
		case *syntax.Assign:
			if node.Naked {
				context[node.Value] = literal{head: true}
			} else if node.Name != nil && run[node.Name.Value] {
				context[node.Value] = literal{run: true}
			}
		case *syntax.Word:
			if !structural[node] && len(node.Parts) > 0 {
				lit := context[node]
				lit.word, lit.unquoted = int(node.Pos().Offset()), !bodies[node]
				addParts(lit, node.Parts)
			}
		}
		return true
	})
	slices.SortFunc(lits, func(a, b literal) int { return cmp.Compare(a.start, b.start) })
	return lits
}

// variablesRun returns the variables whose values the command runs as code:
// $X, eval $X, sh -c "$X" and echo $X | … | sh.
func variablesRun(file *syntax.File) map[string]bool {
	run := map[string]bool{}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			if args := skipRunners(node.Args); len(args) > 0 {
				run[leadingVariable(args[0].Parts)] = true
			}
		case *syntax.BinaryCmd:
			last, ok := node.Y.Cmd.(*syntax.CallExpr)
			if node.Op != syntax.Pipe || !ok || len(last.Args) == 0 || len(skipRunners(last.Args)) > 0 {
				break
			}
			// Three stages reach back past a decoder or two.
			for stage, n := node.X, 0; n < 3; n++ {
				if pipe, ok := stage.Cmd.(*syntax.BinaryCmd); ok {
					stage = pipe.X
				} else if call, ok := stage.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 1 && (call.Args[0].Lit() == "echo" || call.Args[0].Lit() == "printf") {
					run[leadingVariable(call.Args[len(call.Args)-1].Parts)] = true
				}
			}
		}
		return true
	})
	return run
}

// skipRunners drops the leading words that run the word after them, and their flags.
func skipRunners(args []*syntax.Word) []*syntax.Word {
	for i, arg := range args {
		switch word := path.Base(arg.Lit()); word {
		case "eval", "exec", "source", "command", "sudo", "env", "nohup", "sh", "bash", "zsh", "dash", "python", "python3", "perl", "node":
		default:
			if i == 0 || word[0] != '-' || strings.HasPrefix(word, "--") {
				return args[i:]
			}
		}
	}
	return nil
}

// leadingVariable returns the name of the variable that a word starts with, if any.
func leadingVariable(parts []syntax.WordPart) string {
	if len(parts) > 0 {
		switch part := parts[0].(type) {
		case *syntax.DblQuoted:
			return leadingVariable(part.Parts)
		case *syntax.ParamExp:
			if part.Param != nil {
				return part.Param.Value
			}
		}
	}
	return ""
}
