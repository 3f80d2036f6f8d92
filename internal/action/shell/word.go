package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// unknown stands for output that cannot be worked out.
const unknown = "${_}"

// Each stands for the variable of a loop over a range or over unknown output.
const Each = "${each}"

// fields expands words into arguments.
func (w *walker) fields(words []*syntax.Word, sc scope) []Data {
	out := make([]Data, 0, len(words))
	for _, word := range words {
		out = w.split(out, word, sc)
	}
	return out
}

// split appends the fields of one word: unquoted expansions break at spaces,
// and braces multiply.
func (w *walker) split(out []Data, word *syntax.Word, sc scope) []Data {
	pieces := make([]Data, 0, 4)
	braces := false
	end := func() {
		if len(pieces) > 0 && braces {
			out = w.braces(out, concat(pieces, ""))
		} else if len(pieces) > 0 {
			out = append(out, concat(pieces, ""))
		}
		pieces = pieces[:0]
	}
	for _, part := range word.Parts {
		value := w.part(part, false, sc)
		if lit, ok := part.(*syntax.Lit); ok {
			braces = braces || strings.Contains(lit.Value, "{")
		}
		if !splits(part) {
			pieces = append(pieces, value)
			continue
		}
		for text := value.Text; text != ""; {
			i := strings.IndexAny(text, " \t\n")
			if i < 0 {
				pieces = append(pieces, value.with(text))
				break
			}
			if i > 0 {
				pieces = append(pieces, value.with(text[:i]))
			}
			end()
			text = text[i+1:]
		}
	}
	end()
	return out
}

func splits(part syntax.WordPart) bool {
	switch p := part.(type) {
	case *syntax.ParamExp, *syntax.CmdSubst:
		return true
	case *syntax.DblQuoted: // "$@" and "${array[@]}"
		if len(p.Parts) == 1 {
			e, ok := p.Parts[0].(*syntax.ParamExp)
			return ok && e.Param != nil && (e.Param.Value == "@" || e.Index != nil)
		}
	}
	return false
}

// braces appends the expansions of a{b,c}d, innermost first.
func (w *walker) braces(out []Data, word Data) []Data {
	for queue := []string{word.Text}; len(queue) > 0; queue = queue[1:] {
		text := queue[0]
		from, to := braceList(text)
		if from < 0 || !w.spend((len(text)+8)*(1+strings.Count(text[from:to], ","))) {
			out = append(out, word.with(text))
			continue
		}
		for item := range strings.SplitSeq(text[from+1:to], ",") {
			queue = append(queue, text[:from]+item+text[to+1:])
		}
	}
	return out
}

// braceList finds the first {…,…}. One with quotes or colons is JSON.
func braceList(text string) (from, to int) {
	from, comma := -1, false
	for i := range len(text) {
		switch text[i] {
		case '{':
			from, comma = i, false
		case ',':
			comma = true
		case '"':
			from = -1
		case '}':
			if from >= 0 && comma {
				return from, i
			}
			from = -1
		}
	}
	return -1, -1
}

// word expands a word without splitting it.
func (w *walker) word(word *syntax.Word, sc scope) Data {
	if word == nil {
		return literal("")
	}
	return w.parts(word.Parts, false, sc)
}

func (w *walker) heredoc(r *syntax.Redirect, sc scope) Data {
	if r.Hdoc == nil {
		return literal("")
	}
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return literal(r.Hdoc.Lit())
	}
	return w.parts(r.Hdoc.Parts, true, sc)
}

func (w *walker) parts(parts []syntax.WordPart, quoted bool, sc scope) Data {
	if len(parts) == 1 {
		return w.part(parts[0], quoted, sc)
	}
	values := make([]Data, len(parts))
	for i, p := range parts {
		if quoted && w.isSetTooLate(p, parts[:min(i, 8)]) {
			values[i] = literal("")
		} else {
			values[i] = w.part(p, quoted, sc)
		}
	}
	return concat(values, "")
}

// isSetTooLate reports a variable that is set only earlier in the same string, by a command that has
// not run yet. In ssh host "D=/a; rm -r $D/*" this shell expands $D, to nothing.
func (w *walker) isSetTooLate(part syntax.WordPart, before []syntax.WordPart) bool {
	p, isVariable := part.(*syntax.ParamExp)
	if !isVariable || p.Param == nil || p.Exp != nil {
		return false
	}
	if _, isSet := w.variables[p.Param.Value]; isSet {
		return false
	}
	return slices.ContainsFunc(before, func(earlier syntax.WordPart) bool {
		lit, isText := earlier.(*syntax.Lit)
		if !isText {
			return false
		}
		_, after, sets := strings.Cut(" "+lit.Value[:min(len(lit.Value), 1024)], " "+p.Param.Value+"=")
		return sets && (strings.ContainsAny(after, ";\n") || strings.Contains(after, "&&"))
	})
}

func (w *walker) part(part syntax.WordPart, quoted bool, sc scope) Data {
	switch p := part.(type) {
	case *syntax.Lit:
		return literal(unquote(p.Value, quoted))
	case *syntax.SglQuoted:
		if p.Dollar {
			return literal(Unescape(p.Value))
		}
		return literal(p.Value)
	case *syntax.DblQuoted:
		return w.parts(p.Parts, true, sc)
	case *syntax.ParamExp:
		return w.parameter(p, sc)
	case *syntax.CmdSubst:
		out := w.capture(p.Stmts, sc)
		if out.Text = strings.TrimRight(out.Text, "\n"); out.Text == "" && !out.Known {
			out.Text = unknown
		}
		return out
	case *syntax.ProcSubst:
		sc.piped = sc.piped || p.Op == syntax.CmdOut
		name := w.temporary(descriptors + "6")
		w.store(name, w.capture(p.Stmts, sc), false)
		return literal(name)
	case *syntax.ExtGlob:
		return literal("*")
	}
	w.substitutions(part, sc)
	return Data{Text: unknown}
}

func (w *walker) capture(list []*syntax.Stmt, sc scope) Data {
	defer func(dir string) { w.dir = dir }(w.dir)
	sc.captured = true
	return w.stmts(list, sc)
}

func (w *walker) temporary(prefix string) string {
	w.temps++
	return prefix + strconv.Itoa(w.temps)
}

func unquote(text string, quoted bool) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\", text[i+1]) >= 0) {
			i++
		}
		out = append(out, text[i])
	}
	return string(out)
}

func (w *walker) variable(name string, sc scope) Data {
	w.noteRead(name)
	value, ok := w.variables[name]
	switch n, digit := strings.IndexByte("123456789", name[0]), len(name) == 1; {
	case ok:
	case (name == "@" || name == "*") && !w.limited:
		value = concat(sc.params, " ")
	case digit && n >= 0 && n < len(sc.params):
		value = sc.params[n]
	case name == "IFS":
		return literal(" ")
	case name == "HOME":
		return literal("~")
	case name == "PWD":
		return literal(Resolve(w.dir, "."))
	case name == "0" && sc.zero.Text != "":
		value = sc.zero
	case name == "SHELL" || name == "BASH":
		return literal("/bin/sh")
	case name == "HISTFILE":
		return literal("~/.bash_history")
	default:
		return Data{Text: "${" + name + "}"}
	}
	if !w.spend(len(value.Text)) {
		return Data{Text: unknown, Marks: value.Marks}
	}
	return value
}

func (w *walker) parameter(p *syntax.ParamExp, sc scope) Data {
	if p.Param == nil || p.Param.Value == "" || p.Length {
		w.number(p.Index, sc)
		return Data{Text: unknown}
	}
	value := w.variable(p.Param.Value, sc)
	if p.Index != nil {
		if i, ok := w.number(p.Index, sc); ok && value.Known {
			if items := strings.Fields(value.Text); i >= 0 && i < len(items) {
				value.Text = items[i]
			}
		}
	}
	if p.Excl && value.Known && value.Text != "" {
		value = w.variable(value.Text, sc)
	}
	switch {
	case p.Slice != nil:
		from, _ := w.number(p.Slice.Offset, sc)
		length, bounded := w.number(p.Slice.Length, sc)
		if from == 0 && length == 1 && listed("HOME PATH PWD", p.Param.Value) {
			return literal("/")
		}
		if value.Known && from >= 0 && from <= len(value.Text) {
			if value.Text = value.Text[from:]; bounded && length >= 0 && length < len(value.Text) {
				value.Text = value.Text[:length]
			}
		}
	case p.Repl != nil:
		old, with, n := w.word(p.Repl.Orig, sc).Text, w.word(p.Repl.With, sc).Text, 1
		if p.Repl.All {
			n = strings.Count(value.Text, old)
		}
		if value.Known && old != "" && w.spend(n*len(with)) {
			value.Text = strings.Replace(value.Text, old, with, n)
		}
	case p.Exp != nil:
		value = modified(value, p.Exp.Op, w.word(p.Exp.Word, sc))
		if p.Exp.Op == syntax.AssignUnset || p.Exp.Op == syntax.AssignUnsetOrNull {
			w.bind(p.Param.Value, value)
		}
	}
	return value
}

func modified(value Data, op syntax.ParExpOperator, operand Data) Data {
	switch op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if operand.Text != "" && (value.Text == "" || !value.Known && value.Marks == 0) {
			return operand
		}
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		if !value.Known {
			value.Text = unknown // but not empty
		}
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		return operand
	case syntax.RemSmallPrefix, syntax.RemLargePrefix:
		value.Text = strings.TrimPrefix(value.Text, operand.Text)
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		value.Text = strings.TrimSuffix(value.Text, operand.Text)
	case syntax.LowerAll:
		value.Text = strings.ToLower(value.Text)
	}
	return value
}

func (w *walker) number(expr syntax.ArithmExpr, sc scope) (int, bool) {
	if word, ok := expr.(*syntax.Word); ok {
		n, err := strconv.Atoi(w.word(word, sc).Text)
		return n, err == nil
	}
	if expr != nil {
		w.substitutions(expr, sc)
	}
	return 0, false
}
