package shell

import (
	"slices"
	"strings"

	"audit-logger/internal/plain"

	"mvdan.cc/sh/v3/syntax"
)

// walker is the state of one imagined shell. Subshells share it: a variable
// that outlives its subshell can only reveal more.
type walker struct {
	visit     func(*Command) Marks
	variables map[string]Data
	aliases   map[string]Data
	functions map[string]*function
	files     map[string]*file
	remotes   map[string]string // git's, by name
	dir       string
	source    string
	temps     int
	noUnset   bool // set -u
	branches

	depth   int
	budget  int // bytes left to parse or expand
	unroll  int // bytes of statements left to walk again, for a loop or another value
	limited bool
}

type function struct {
	body   *syntax.Stmt
	text   string
	size   int
	active bool
}

// scope is what a statement inherits from those around it.
type scope struct {
	text                         string // the script that positions refer to
	stdin                        Data
	params                       []Data // $1, $2, …
	zero                         Data   // $0
	called                       string // the Windows command for which the next one stands
	via, machine                 string
	piped, captured, concurrent  bool
	looping, forever, background bool
	disguised                    bool
	windows, unlikely            bool
	inTable                      bool // of PowerShell's: @{…}
}

func (w *walker) spend(n int) bool {
	if n > w.budget {
		w.limited = true
		return false
	}
	w.budget -= n
	return true
}

func (w *walker) enter(cost int) bool {
	if w.depth >= maxDepth || !w.spend(cost) {
		w.limited = true
		return false
	}
	w.depth++
	return true
}

func (w *walker) leave() { w.depth-- }

// newCommand returns a command with what it inherits from its surroundings.
func (w *walker) newCommand(args []Data, sc scope) *Command {
	return &Command{
		Args: args, Dir: w.dir, Machine: sc.machine, Via: sc.via, Source: w.source,
		Windows: sc.windows, Unlikely: sc.unlikely, StopsOnUnset: w.noUnset,
	}
}

func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}

func (w *walker) stmts(list []*syntax.Stmt, sc scope) Data {
	var outputs []Data
	for _, s := range list {
		if out := w.everyWay(s, sc); sc.captured {
			outputs = append(outputs, out)
		}
	}
	return concat(outputs, "")
}

// stmt walks one statement and returns its output.
func (w *walker) stmt(s *syntax.Stmt, sc scope) Data {
	if s == nil {
		return Data{}
	}
	sc.concurrent, sc.background = sc.concurrent || s.Background, sc.background || s.Background
	if _, chained := s.Cmd.(*syntax.BinaryCmd); !chained {
		w.locate(s, sc)
	}
	inner := sc
	for _, r := range s.Redirs {
		if in, ok := w.input(r, sc); ok {
			inner.stdin, inner.piped = in, true
			if r.N != nil {
				w.store(descriptors+r.N.Value, in, false)
			}
		} else if r.N == nil || r.N.Value == "1" {
			inner.captured = true
		}
	}
	out := w.command(s.Cmd, inner)
	for _, r := range s.Redirs {
		w.output(r, out, sc)
	}
	return out
}

// locate notes where in the original text the walk is.
func (w *walker) locate(node syntax.Node, sc scope) {
	if w.depth == 1 && !sc.piped && (!sc.captured || w.source == "") {
		end := offset(node.End(), sc.text)
		w.source = sc.text[min(offset(node.Pos(), sc.text), end):end]
	}
}

func (w *walker) command(cmd syntax.Command, sc scope) Data {
	switch c := cmd.(type) {
	case *syntax.CallExpr:
		return w.call(c, sc)
	case *syntax.BinaryCmd:
		return w.chain(c, sc)
	case *syntax.Subshell:
		defer func(dir string) { w.dir = dir }(w.dir)
		return w.stmts(c.Stmts, sc)
	case *syntax.Block:
		return w.stmts(c.Stmts, sc)
	case *syntax.IfClause:
		var outputs []Data
		for ; c != nil; c = c.Else {
			outputs = append(outputs, w.stmts(c.Cond, sc), w.branch(c.Then, sc))
		}
		return concat(outputs, "")
	case *syntax.WhileClause:
		sc.looping, sc.forever, sc.background = true, endless(c, sc.text), false
		return w.branch(slices.Concat(c.Cond, c.Do), sc)
	case *syntax.ForClause:
		return w.loop(c, sc)
	case *syntax.CaseClause:
		w.word(c.Word, sc)
		var outputs []Data
		for _, item := range c.Items {
			for _, pattern := range item.Patterns {
				w.word(pattern, sc)
			}
			outputs = append(outputs, w.branch(item.Stmts, sc))
		}
		return concat(outputs, "")
	case *syntax.FuncDecl:
		// The body is walked here too, because a later command line may call it.
		f := &function{body: c.Body, text: sc.text, active: true}
		if c.Name != nil && c.Body != nil {
			f.size = offset(c.End(), sc.text) - offset(c.Pos(), sc.text)
			put(&w.functions, c.Name.Value, f)
		}
		w.maybe(func() Data { return w.stmt(c.Body, sc) })
		f.active = false
	case *syntax.DeclClause:
		return w.declare(c, sc)
	case *syntax.TimeClause:
		return w.stmt(c.Stmt, sc)
	case *syntax.CoprocClause:
		return w.stmt(c.Stmt, sc)
	case nil:
		if !sc.piped {
			return literal("")
		}
		return sc.stdin // $(<file)
	default:
		w.substitutions(c, sc)
	}
	return Data{}
}

// endless reports a short "while true" that neither rests nor leaves.
func endless(c *syntax.WhileClause, text string) bool {
	start := offset(c.WhilePos, text)
	loop := text[start:max(start, offset(c.DonePos, text))]
	return len(loop) < 256 && plain.AnyGlob(loop, "while true*", "while :*", "while [ 1 ]*", "until false*") &&
		!strings.Contains(loop, "sleep") && !strings.Contains(loop, "break") && !strings.Contains(loop, "wait")
}

func isPipe(c *syntax.BinaryCmd) bool { return c.Op == syntax.Pipe || c.Op == syntax.PipeAll }

// chain walks a pipeline or an && list. Both lean left without limit, so they
// are flattened by a loop.
func (w *walker) chain(c *syntax.BinaryCmd, sc scope) Data {
	list := append(make([]*syntax.Stmt, 0, 8), c.Y)
	operators := append(make([]syntax.BinCmdOperator, 0, 8), c.Op)
	first := c.X
	for {
		left, ok := first.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(left) != isPipe(c) || len(first.Redirs) > 0 {
			break
		}
		list, operators, first = append(list, left.Y), append(operators, left.Op), left.X
	}
	list = append(list, first)
	slices.Reverse(list)
	if !isPipe(c) {
		slices.Reverse(operators)
		return w.conditions(list, operators, sc)
	}
	w.locate(c, sc)
	captured := sc.captured
	sc.concurrent = true
	for i, s := range list {
		sc.captured = captured || i < len(list)-1
		sc.stdin, sc.piped = w.stmt(s, sc), true
	}
	return sc.stdin
}

// conditions walks statements that are joined by && and ||. Those after the same operator are one branch.
func (w *walker) conditions(list []*syntax.Stmt, operators []syntax.BinCmdOperator, sc scope) Data {
	outputs := append(make([]Data, 0, 4), w.stmts(list[:1], sc))
	for list = list[1:]; len(list) > 0; {
		n := 1
		for n < len(list) && operators[n] == operators[0] {
			n++
		}
		outputs = append(outputs, w.branch(list[:n], sc))
		list, operators = list[n:], operators[n:]
	}
	return concat(outputs, "")
}

func (w *walker) loop(c *syntax.ForClause, sc scope) Data {
	sc.looping = true
	iter, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		w.substitutions(c.Loop, sc)
		return w.stmts(c.Do, sc)
	}
	items := w.fields(iter.Items, sc)
	size := max(1, offset(c.DonePos, sc.text)-offset(c.DoPos, sc.text))
	if len(items) == 1 && (items[0].Text == unknown || strings.Contains(items[0].Text, "..")) {
		items[0] = Data{Text: Each, Marks: items[0].Marks}
	}
	if len(items) == 0 || len(items)*size > w.unroll {
		all := concat(items, " ")
		if all.Text == "" {
			all = Data{Text: unknown}
		}
		items = []Data{all}
	} else {
		w.unroll -= len(items) * size
	}
	var outputs []Data
	for _, item := range items {
		w.bind(iter.Name.Value, item)
		outputs = append(outputs, w.stmts(c.Do, sc))
	}
	return concat(outputs, "")
}

// substitutions walks the commands inside a node whose value does not matter.
func (w *walker) substitutions(node syntax.Node, sc scope) {
	syntax.Walk(node, func(n syntax.Node) bool {
		word, ok := n.(*syntax.Word)
		if ok {
			w.word(word, sc)
		}
		return !ok
	})
}

func (w *walker) declare(c *syntax.DeclClause, sc scope) Data {
	words := []Data{literal(c.Variant.Value)}
	for _, a := range c.Args {
		switch {
		case !a.Naked:
			words = append(words, w.assign(a, sc))
		case a.Name != nil:
			words = append(words, literal(a.Name.Value))
		default:
			words = append(words, w.word(a.Value, sc))
		}
	}
	return w.run(words, sc)
}

// assign carries out an assignment, and returns it as NAME=value.
func (w *walker) assign(a *syntax.Assign, sc scope) Data {
	value := w.word(a.Value, sc)
	if a.Index != nil {
		w.substitutions(a.Index, sc)
	}
	if a.Array != nil {
		var items []Data
		for _, e := range a.Array.Elems {
			items = append(items, w.word(e.Value, sc))
		}
		value = concat(items, " ")
	}
	if a.Name == nil {
		return value
	}
	if a.Append {
		value = concat([]Data{w.variable(a.Name.Value, sc), value}, "")
	}
	return w.set(a.Name.Value, value, sc)
}

func (w *walker) set(name string, value Data, sc scope) Data {
	w.bind(name, value)
	pair := value.with(name + "=" + value.Text)
	args := []Data{pair}
	c := w.newCommand(args, sc)
	c.Name, c.Operands = "=", args
	w.visit(c)
	if holdsCommand(name) {
		w.nested(value, "env", sc)
	}
	return pair
}

// input returns what a redirection feeds to its command, if it is of that kind.
func (w *walker) input(r *syntax.Redirect, sc scope) (Data, bool) {
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		return w.heredoc(r, sc), true
	case syntax.WordHdoc:
		return w.word(r.Word, sc), true
	case syntax.RdrIn:
		return w.redirection("<", w.word(r.Word, sc), Data{}, sc), true
	case syntax.RdrInOut:
		return w.redirection("<>", w.word(r.Word, sc), Data{}, sc), true
	case syntax.DplIn:
		name := descriptors + w.word(r.Word, sc).Text
		return w.load(name), w.stored(name) != nil
	}
	return Data{}, false
}

func (w *walker) output(r *syntax.Redirect, out Data, sc scope) {
	operator := ">"
	switch r.Op {
	case syntax.AppOut, syntax.AppAll:
		operator = ">>"
	case syntax.RdrOut, syntax.RdrAll, syntax.RdrClob, syntax.DplOut:
	default:
		return
	}
	if r.N != nil && r.N.Value == "2" {
		out = Data{}
	}
	sc.stdin = out // for >(command)
	target := w.word(r.Word, sc)
	if target.Text != "/dev/null" && (r.Op != syntax.DplOut || strings.Trim(target.Text, "0123456789-") != "") {
		w.redirection(operator, target, out, sc)
	}
}

func (w *walker) redirection(operator string, target, in Data, sc scope) Data {
	args := []Data{target}
	c := w.newCommand(args, sc)
	c.Name, c.Operands, c.Stdin = operator, args, in
	path := Resolve(w.dir, target.Text)
	if socket, found := strings.CutPrefix(path, "/dev/"); found && listed("tcp/ udp/", socket[:min(len(socket), 4)]) {
		c.reach(socket[4:], operator[0] == '>')
		c.Sent = in.Text
	}
	if operator[0] == '<' {
		content := w.load(path)
		c.Captured = true
		c.Reads, c.FileMarks = []string{path}, content.Marks
		content.Marks = w.visit(c)
		return content
	}
	c.Writes, c.Piped = []string{path}, true
	in.Marks = w.visit(c)
	w.store(path, in, operator == ">>")
	return in
}
