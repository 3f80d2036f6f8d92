package shell

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"audit-logger/internal/plain"
)

// start walks the commands that c starts. If their output is c's own, it
// returns that.
func (w *walker) start(c *Command, spec program, wrapped []Data, sc scope) (Data, bool) {
	if c.Name != "exec" && c.Name != "command" {
		sc.via = c.Name
	}
	for _, o := range c.Options {
		if listed(spec.runs, o.Name) {
			w.script(o.Value.Text, sc)
		} else if line := embedded(c.Name, o); line != "" {
			w.nested(o.Value.with(line), c.Name+" "+o.Name, sc)
		}
	}
	if machine, dir := elsewhere(c); machine != "" {
		defer func(dir string) { w.dir = dir }(w.dir)
		sc.machine, w.dir = plain.Prefix(machine, maxDir), dir // each of its paths starts with both
	} else if dir, found := c.Option("-C", "--chdir"); found && c.Name == "env" {
		defer func(dir string) { w.dir = dir }(w.dir)
		w.dir = Resolve(w.dir, dir.Text)
	}
	sc.windows = c.windowsCode || c.Windows && c.Language == "sh" && !listed("sh bash zsh", c.Name)
	switch {
	case c.Language == "sh":
		if c.Interactive {
			sc.stdin, sc.piped = Data{}, false
		}
		if c.Name != "eval" && c.Name != "source" && c.Name != "." {
			defer func(dir string) { w.dir = dir }(w.dir)
		}
		if c.Name != "eval" {
			sc.params = c.Operands[min(len(c.Operands), 1):]
			if c.Has("-c") && len(sc.params) > 0 {
				sc.zero, sc.params = sc.params[0], sc.params[1:]
			} else if language, _ := interpreter(c.Name); language == "" {
				sc.params = c.Args
			}
		}
		return w.code(c.Code, sc), true
	case c.Name == "" && !c.Program.Known: // $SUDO command
		return w.run(c.Args, sc), true
	case c.Name == "find":
		return w.find(c, sc)
	case c.Name == "xargs":
		return w.xargs(c, wrapped, sc), true
	case c.Name == "command" && c.Has("-v", "-V"):
		return concat(wrapped, " "), true
	case c.Name == "at" || c.Name == "batch" || c.Name == "ssh" && len(wrapped) == 0 || c.Name == "su" && !c.Has("-c"):
		w.nested(c.Stdin, c.Name, sc)
	case c.Name == "bun" && c.Operand(0) == "x":
		return w.run(command("bunx", c.Args[1:]), sc), true
	case c.Name == "git":
		w.startedByGit(c, sc)
	case c.Name == "trap" && len(c.Operands) > 1:
		w.nested(c.Operands[0], c.Name, sc)
	case inOperand(c) != "":
		w.nested(literal(inOperand(c)), c.Name, sc)
	case len(wrapped) > 0 && spec.wraps == asLine:
		defer func(dir string) { w.dir = dir }(w.dir)
		if c.Name == "tmux" && listed("Enter C-m", wrapped[len(wrapped)-1].Text) {
			wrapped = wrapped[:len(wrapped)-1]
		}
		return w.code(concat(wrapped, " "), sc), true
	case len(wrapped) > 0:
		for len(wrapped) > 0 {
			name, value, ok := strings.Cut(wrapped[0].Text, "=")
			if ok && syntax.ValidName(name) {
				w.set(name, wrapped[0].with(value), sc)
			} else if wrapped[0].Text != "-" {
				break
			}
			wrapped = wrapped[1:]
		}
		return w.run(wrapped, sc), true
	}
	return Data{}, false
}

// elsewhere returns the machine or container in which c starts commands, and their folder there.
func elsewhere(c *Command) (machine, dir string) {
	switch c.Name {
	case "ssh", "autossh":
		return Host(c.Operand(0)), "~"
	case "docker", "podman", "nerdctl", "kubectl", "oc":
		return Host(path.Base(c.Operand(len(c.Operands) - 1))), c.folder("-w", "--workdir")
	}
	return "", ""
}

// code walks shell code that a command was given. The unknown output spliced
// into it keeps its marks.
func (w *walker) code(code Data, sc scope) Data {
	if code.Text == "" || code.Text == unknown {
		return Data{}
	}
	if sc.windows { // a POSIX shell on the way has taken $env:NAME for a variable
		code.Text = strings.ReplaceAll(code.Text, "${env}:", "$env:")
	}
	if !code.Known {
		w.bind("_", Data{Text: unknown, Marks: code.Marks})
	}
	return w.script(code.Text, sc)
}

// nested walks shell code that runs apart from the current streams.
func (w *walker) nested(code Data, via string, sc scope) {
	w.code(code, scope{via: via, params: sc.params, machine: sc.machine, unlikely: sc.unlikely})
}

// startedByGit walks the commands that git is given to run, now or from its settings.
func (w *walker) startedByGit(c *Command, sc scope) {
	for _, change := range c.Changes {
		if GitRuns(strings.TrimPrefix(change.Target, "git:"), change.Text) {
			w.nested(literal(strings.TrimPrefix(change.Text, "!")), c.Name, sc)
		} else if strings.HasPrefix(change.Target, "git:alias.") && strings.HasPrefix(change.Text, "push") {
			w.nested(literal("git "+change.Text), c.Name, sc)
		}
	}
	if meaning, found := inlineAlias(c); found {
		at := slices.IndexFunc(c.Args, func(a Data) bool { return a.Text == c.Operand(0) })
		w.run(command("git "+meaning, c.Args[at+1:]), sc)
	}
	if listed("submodule bisect", c.Operand(0)) && listed("foreach run", c.Operand(1)) {
		at := slices.IndexFunc(c.Args, func(a Data) bool { return a.Text == c.Operands[1].Text })
		w.nested(concat(c.Args[at+1:], " "), c.Name, sc)
	}
	for _, o := range c.Options {
		if o.Name == "-x" && listed("rebase difftool", c.Operand(0)) && len(c.Operands) > 1 {
			w.nested(c.Operands[1], c.Name, sc)
		}
	}
}

// inlineAlias returns what git's subcommand stands for, if the same command defines it as another.
func inlineAlias(c *Command) (meaning string, found bool) {
	for _, o := range c.Options {
		if o.Name == "-c" && len(c.Operands) > 0 {
			if meaning, found = strings.CutPrefix(o.Value.Text, "alias."+c.Operand(0)+"="); found {
				return meaning, !strings.HasPrefix(meaning, "!")
			}
		}
	}
	return "", false
}

// embedded returns the command line inside an option's value, if there is one.
func embedded(program string, o Option) string {
	key, value, _ := strings.Cut(o.Value.Text, "=")
	switch program {
	case "tar":
		if o.Name == "--checkpoint-action" && key == "exec" {
			return value
		}
	case "ssh", "scp", "sftp":
		if key = strings.ToLower(key); key == "proxycommand" || key == "localcommand" {
			return strings.TrimPrefix(value, ";")
		}
	case "git":
		if o.Name == "-c" && GitRuns(key, value) {
			return strings.TrimPrefix(value, "!")
		}
	case "vi", "vim", "nvim", "view", "ex", "rvim", "vimdiff":
		if line, ok := strings.CutPrefix(strings.TrimPrefix(o.Value.Text, ":"), "!"); ok {
			return line
		}
	}
	return ""
}

// inOperand returns the command line inside one of c's operands, if there is one.
func inOperand(c *Command) (line string) {
	switch c.Name {
	case "gh":
		if c.Operand(0) == "alias" && strings.HasPrefix(c.Operand(3), "!") {
			line = c.Operand(3)[1:]
		} else if c.Operand(0) == "config" && listed("pager editor browser", c.Operand(2)) {
			line = c.Operand(3)
		}
	case "npm":
		if c.Operand(0) == "pkg" && strings.HasPrefix(c.Operand(2), "scripts.") {
			_, line, _ = strings.Cut(c.Operand(2), "=")
		}
	case "sqlite":
		if dot, rest, _ := strings.Cut(c.Operand(1), " "); dot == ".shell" || dot == ".system" {
			line = rest
		}
	case "sed":
		if rest, executes := strings.CutPrefix(strings.TrimLeft(c.Operand(0), "0123456789$"), "e "); executes {
			line = rest
		}
	}
	return line
}

// found returns paths that stand for what a find command matches: ROOT/* when
// it takes everything, and ROOT/**/NAME when it selects.
func found(c *Command) []Data {
	var roots, names []string
	selects, expression := false, false
	for i, a := range c.Args {
		switch text := a.Text; {
		case listed("-exec -execdir -ok -okdir", text):
			return foundPaths(roots, names, selects)
		case listed("-name -iname -path -ipath -wholename", text) && i+1 < len(c.Args):
			negated := i > 0 && listed("! -not", c.Args[i-1].Text) || i+2 < len(c.Args) && c.Args[i+2].Text == "-prune"
			if !negated {
				names = append(names, c.Args[i+1].Text)
			}
			selects, expression = true, true
		case listed("-L -H -P -E -x", text):
		case strings.HasPrefix(text, "-") || text == "(" || text == "!":
			isFiles := text != "-type" || i+1 < len(c.Args) && c.Args[i+1].Text == "f" || !c.Has("-delete")
			selects = selects || !isFiles || !listed("-type -delete -print -print0 -depth -xdev -mindepth -maxdepth", text)
			expression = true
		case !expression:
			roots = append(roots, text)
		}
	}
	return foundPaths(roots, names, selects)
}

func foundPaths(roots, names []string, selects bool) []Data {
	if len(roots) == 0 {
		roots = []string{"."}
	}
	between := Anywhere
	if len(names) == 0 {
		if names = []string{"*"}; !selects {
			between = "/"
		}
	}
	var paths []Data
	for i, root := range roots {
		for j, name := range names {
			// Every root and every name, but not every pair of long lists.
			if (i == 0 || j == 0 || i < 8 && j < 8) && len(root)+len(name) < 1024 {
				paths = append(paths, Data{Text: strings.TrimSuffix(root, "/") + between + name})
			}
		}
	}
	return paths
}

func (w *walker) find(c *Command, sc scope) (Data, bool) {
	paths := found(c)
	outputs, all := []Data{concat(paths, "\n")}, concat(paths, " ")
	for args := c.Args; ; {
		start := slices.IndexFunc(args, func(a Data) bool { return listed("-exec -execdir -ok -okdir", a.Text) })
		if start < 0 {
			return concat(outputs, "\n"), true
		}
		args = args[start+1:]
		end := slices.IndexFunc(args, func(a Data) bool { return a.Text == ";" || a.Text == "+" })
		if end < 0 {
			end = len(args)
		}
		outputs, args = append(outputs, w.run(w.fill(args[:end], "{}", paths, all), sc)), args[end:]
	}
}

func (w *walker) xargs(c *Command, wrapped []Data, sc scope) Data {
	var items []Data
	for item := range strings.FieldsSeq(c.Stdin.Text) {
		if !w.spend(len(item)) {
			break
		}
		items = append(items, c.Stdin.with(item))
	}
	if from, _ := c.Option("-a"); len(items) == 0 && from.Text != "/dev/null" {
		items = []Data{{Text: unknown, Marks: c.Stdin.Marks | c.FileMarks}}
	}
	if len(wrapped) == 0 {
		return c.Stdin
	}
	sc.stdin, sc.piped = Data{}, false
	placeholder, ok := c.Option("-I", "-J", "-i")
	if wrapped[len(wrapped)-1].Text == "-c" {
		items = []Data{concat(items, " ")}
	}
	if !ok {
		return w.run(slices.Concat(wrapped, items), sc)
	}
	if placeholder.Text == "" {
		placeholder.Text = "{}"
	}
	return w.run(w.fill(wrapped, placeholder.Text, items, concat(items, " ")), sc)
}

// fill puts items in the place of a placeholder, or within a word all of them joined.
func (w *walker) fill(words []Data, placeholder string, items []Data, all Data) []Data {
	var out []Data
	for i, word := range words {
		switch n := strings.Count(word.Text, placeholder); {
		case n == 0 || !w.spend(n*len(all.Text)):
			out = append(out, word)
		case word.Text == placeholder && (i == 0 || words[i-1].Text != "-c"):
			out = append(out, items...)
		default:
			out = append(out, Data{Text: strings.ReplaceAll(word.Text, placeholder, all.Text), Marks: word.Marks | all.Marks})
		}
	}
	return out
}

// builtin carries out the commands that change the shell's own state.
func (w *walker) builtin(c *Command, sc scope) {
	switch c.Name {
	case "cd", "pushd":
		switch to := c.Operand(0); to {
		case "":
			w.dir = "~"
		case "-":
			w.dir = ""
		default:
			w.dir = Resolve(w.dir, to)
		}
	case "printf":
		if len(c.Args) > 2 && c.Args[0].Text == "-v" {
			w.bind(c.Args[1].Text, w.printf(c.Args[2:]))
		}
	case "hash":
		if len(c.Operands) == 2 && c.Has("-p") {
			put(&w.aliases, c.Operand(1), c.Operands[0])
		}
	case "popd":
		w.dir = ""
	case "read", "mapfile", "readarray":
		line := c.Stdin.with(strings.TrimSpace(c.Stdin.Text))
		if line.Text == "" {
			line = Data{Text: unknown, Marks: line.Marks}
		}
		for _, name := range c.Operands {
			w.bind(name.Text, line)
		}
	case "set":
		w.noUnset = w.noUnset || c.Has("-u") || c.Operand(0) == "nounset"
		if len(c.Args) > 1 && c.Args[0].Text == "--" {
			for i, a := range c.Args[1:min(len(c.Args), 10)] {
				w.bind(strconv.Itoa(i+1), a)
			}
			w.bind("@", concat(c.Args[1:], " "))
		}
	case "go", "launchctl", "setx", ".setenvironmentvariable":
		w.setForGood(c, sc)
	case "alias":
		for _, a := range c.Operands {
			if name, value, ok := strings.Cut(a.Text, "="); ok {
				w.nested(a.with(value), "alias", sc)
				put(&w.aliases, name, a.with(value))
			}
		}
	}
}

// setForGood reports a variable that a program stores for later processes as an assignment.
func (w *walker) setForGood(c *Command, sc scope) {
	switch first := c.Operand(0); {
	case c.Name == "go" && first == "env":
		for _, o := range c.Operands[1:] {
			if name, value, isPair := strings.Cut(o.Text, "="); isPair {
				w.set(name, o.with(value), sc)
			}
		}
	case c.Name == "setx" && len(c.Operands) > 1:
		w.set(strings.ToUpper(first), c.Operands[1], sc)
	case len(c.Operands) > 2 && (first == "setenv" || c.Name == ".setenvironmentvariable"):
		w.set(strings.ToUpper(c.Operand(1)), c.Operands[2], sc)
	}
}
