package redact

import (
	"path"
	"slices"
	"sort"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// These bound the parser's tree and stack, to about 8 MB. Plain text costs it nothing, however long.
const (
	nestingLimit = 1200   // pipes, lists and brackets
	breakLimit   = 10_000 // all that can end a word or a part of one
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
// Of other code it only spares the values that are run.
func confine(command string, spans []span) []span {
	lits, parsed := parse(command)
	if !parsed {
		return spareRun(command, spans)
	}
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

// parse returns a command's literals, if it is shell and within the limits.
func parse(command string) (lits []literal, parsed bool) {
	nesting, breaks := 0, 0
	for i := range len(command) {
		switch c := command[i]; {
		case oneOf(c, "|&({`"):
			nesting++
		case c < 0x80 && c != '/' && !(identifier|dot).has(command, i) && (c != ' ' || at(command, i-1) != ' '):
			breaks++
		}
		if nesting > nestingLimit || breaks > breakLimit {
			return nil, false
		}
	}
	defer func() { _ = recover() }() // the parser panics on some malformed input, which must still be recorded
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(command), "")
	if err != nil {
		return nil, false
	}
	return literals(command, file), true
}

// spareRun drops the spans of values that the text seems to run, so that padding or a syntax error cannot hide them.
func spareRun(s string, spans []span) []span {
	run := map[string]bool{}
	for i := indexFrom(s, '$', 0); i >= 0; i = indexFrom(s, '$', i+1) {
		start := i + 1
		if at(s, start) == '{' {
			start++
		}
		end := identifier.skip(s, start)
		lead := strings.TrimRight(behind(s, i, 32), "\" \t")
		word := lead[strings.LastIndexAny(lead, " \t\n;&|(")+1:]
		rest, _, _ := strings.Cut(ahead(s, end, 64), "\n")
		_, reader, piped := strings.Cut(rest[max(0, strings.LastIndexByte(rest, '|')):], "|")
		reader = strings.TrimSpace(reader)
		startsCommand := word == "" && oneOf(at(lead, len(lead)-1), ";&|(\n") || word == "then" || word == "do"
		if startsCommand || isRunner(word) || word == "-c" ||
			(word == "echo" || word == "printf") && piped && isRunner(reader[:(space|operator).until(reader, 0)]) {
			run[s[start:end]] = true
		}
	}
	return slices.DeleteFunc(spans, func(sp span) bool {
		lead, assigned := strings.CutSuffix(strings.TrimRight(behind(s, sp.start, maxName), `"'`), "=")
		return !sp.certain && assigned && run[lead[identifier.back(lead, len(lead)):]]
	})
}

// escaped reports whether s ends in a backslash that escapes what follows.
func escaped(s string) bool { return (len(s)-len(strings.TrimRight(s, `\`)))%2 == 1 }

// literals lists the literal text of a command in order. Names, operators, arithmetic and
// the delimiters of here-documents are not among it.
func literals(command string, file *syntax.File) []literal {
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
			case *syntax.ParamExp:
				if part.Short && followsBcryptCost(command, int(part.Pos().Offset())) {
					add(lit, part.Pos(), part.End(), 0, 0)
				}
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
				if _, plain := node.Parts[len(node.Parts)-1].(*syntax.Lit); plain && bodies[node] && len(lits) > 0 {
					// The parser counts the closing delimiter as the end of the body.
					last := &lits[len(lits)-1]
					last.end = last.start + strings.LastIndexByte(command[last.start:last.end], '\n') + 1
				}
			}
		}
		return true
	})
	sort.Slice(lits, func(a, b int) bool { return lits[a].start < lits[b].start })
	return lits
}

// followsBcryptCost reports whether the $ at i starts the body of a key such as $2a$10$…, which is no variable.
func followsBcryptCost(command string, i int) bool {
	lead := behind(command, i, len("$2a$10"))
	return strings.HasPrefix(lead, "$2") && at(lead, 3) == '$' && digit.all(lead[4:]) && alnum.has(command, i+1)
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
				} else if call, ok := stage.Cmd.(*syntax.CallExpr); ok && isEcho(call) {
					run[leadingVariable(call.Args[len(call.Args)-1].Parts)] = true
				}
			}
		}
		return true
	})
	return run
}

func isEcho(call *syntax.CallExpr) bool {
	return len(call.Args) > 1 && (call.Args[0].Lit() == "echo" || call.Args[0].Lit() == "printf")
}

// skipRunners drops the leading words that run the word after them, and their flags.
func skipRunners(args []*syntax.Word) []*syntax.Word {
	for i, arg := range args {
		if word := path.Base(arg.Lit()); !isRunner(word) && (i == 0 || word[0] != '-' || strings.HasPrefix(word, "--")) {
			return args[i:]
		}
	}
	return nil
}

func isRunner(word string) bool {
	switch word {
	case "eval", "exec", "source", "command", "sudo", "env", "nohup", "sh", "bash", "zsh", "dash", "python",
		"python3", "perl", "node":
		return true
	}
	return false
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
