package shell

import (
	"path"
	"slices"
	"strings"

	"audit-logger/internal/plain"

	"mvdan.cc/sh/v3/syntax"
)

func (w *walker) call(c *syntax.CallExpr, sc scope) Data {
	words := w.fields(c.Args, sc)
	for _, a := range c.Assigns {
		// IFS=… before a command is for that command alone.
		if len(words) == 0 || a.Name == nil || a.Name.Value != "IFS" {
			w.assign(a, sc)
		}
	}
	if len(words) == 0 {
		return literal("")
	}
	if words[0].Text == "${0}" {
		words[0] = literal("/bin/sh")
	}
	sc.disguised = disguised(c.Args[0]) || w.breaksAtIFS(c.Args[0], words[0].Text)
	return w.run(words, sc)
}

// breaksAtIFS reports a command that stands in one value, and that a changed IFS takes apart.
func (w *walker) breaksAtIFS(word *syntax.Word, value string) bool {
	separators := w.variables["IFS"]
	return separators.Known && len(word.Parts) == 1 && splits(word.Parts[0]) && !strings.Contains(value, "${") &&
		strings.ContainsAny(value, separators.Text[:min(len(separators.Text), 16)])
}

// disguised reports spellings of a program's name that only serve to hide it.
func disguised(word *syntax.Word) bool {
	pieces := 0
	if last, isText := word.Parts[len(word.Parts)-1].(*syntax.Lit); isText && last.Value == ":" {
		return false // a line of JSON
	}
	for _, part := range word.Parts {
		switch p := part.(type) {
		case *syntax.Lit:
			if strings.Contains(p.Value, "/") {
				pieces = -len(word.Parts) // "$dir"/tool is ordinary
			}
		case *syntax.SglQuoted:
			if p.Dollar && strings.Contains(p.Value, `\`) {
				return true
			}
			pieces++
		case *syntax.DblQuoted:
			if len(p.Parts) == 0 {
				pieces++
			} else if lit, ok := p.Parts[0].(*syntax.Lit); ok && len(lit.Value) <= 2 && len(p.Parts) == 1 {
				pieces++
			}
		case *syntax.CmdSubst:
			if printsLiteral(p) {
				pieces++
			}
		case *syntax.ParamExp:
			if p.Param != nil && p.Param.Value == "IFS" {
				return true
			}
		}
	}
	return pieces > 0 && len(word.Parts) > 1
}

// printsLiteral reports a substitution such as $(printf it), which says nothing that plain text would not.
func printsLiteral(s *syntax.CmdSubst) bool {
	if len(s.Stmts) != 1 {
		return false
	}
	call, isCall := s.Stmts[0].Cmd.(*syntax.CallExpr)
	return isCall && len(call.Args) == 2 && listed("echo printf", call.Args[0].Lit()) && call.Args[1].Lit() != ""
}

// run reports one command and whatever it starts, and returns its output.
func (w *walker) run(words []Data, sc scope) Data {
	if len(words) == 0 || !w.enter(0) {
		return Data{}
	}
	defer w.leave()
	c := w.newCommand(words[1:], sc)
	c.Program, c.Stdin, c.Piped, c.Captured = words[0], sc.stdin, sc.piped, sc.captured
	c.InLoop, c.Endless = sc.looping, sc.forever && sc.background
	var globbed bool
	c.Name, globbed = programName(words[0].Text)
	c.Disguised, sc.disguised = sc.disguised || globbed, false
	if verb, isPart := strings.CutPrefix(c.Name, "git-"); isPart && listed("push config remote filter-repo", verb) {
		c.Name, c.Args = "git", command(verb, c.Args) // Git's subcommands are programs too
	}
	// Each reader of a stream pays for it: a block may hand it to thousands.
	if !w.spend(len(sc.stdin.Text) / 8) {
		c.Stdin.Text, sc.stdin.Text = "", ""
	}
	if alias, ok := w.aliases[words[0].Text]; ok {
		delete(w.aliases, words[0].Text)
		defer put(&w.aliases, words[0].Text, alias)
		sc.params = c.Args
		return w.script(alias.Text+` "$@"`, sc)
	}
	f := w.functions[words[0].Text]
	c.Forks = f != nil && f.active && sc.concurrent && len(c.Args) == 0

	spec := describe(c.Name)
	if sc.called != "" {
		c.Program, sc.called = literal(sc.called), ""
	} else if sc.windows && spec.files == guessed && strings.Contains(c.Name, "-") {
		spec.longOptions = true // a cmdlet
	}
	rest := c.sortArgs(spec)
	w.findCode(c)
	c.findFiles(spec)
	c.findContacts()
	c.findChanges()
	if spec.files == guessed {
		c.FindMessage()
	}
	if c.Name == "git" {
		w.followRemotes(c)
	}
	content := w.content(c)
	marks := w.visit(c)

	out := w.evaluate(c, content, sc)
	out.Marks = 0 // the visitor says what passes through
	if inner, ok := w.start(c, spec, rest, sc); ok {
		out = inner
	}
	if f != nil && !f.active && w.enter(f.size) {
		f.active, sc.params, sc.text = true, c.Args, f.text
		out = w.stmt(f.body, sc)
		f.active = false
		w.leave()
	}
	out.Marks |= marks
	appends := c.Name == "tee" && c.Has("-a")
	for _, name := range c.Writes {
		if spec.files == copies {
			w.store(name, Data{Text: content.Text, Known: content.Known, Marks: out.Marks}, false)
		} else if spec.files != edits && c.Name != "touch" {
			w.store(name, out, appends)
		}
	}
	return out
}

// programName reduces the first word to the name that rules know it by.
func programName(word string) (name string, globbed bool) {
	name = baseName(word)
	if strings.Contains(name, "${") { // an unset variable adds nothing: cu${x}rl
		var kept strings.Builder
		for piece := range strings.SplitSeq(name, "${") {
			kept.WriteString(piece[strings.IndexByte(piece, '}')+1:])
		}
		name = kept.String()
	}
	name = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), ".exe"), ".cmd")
	if at := strings.IndexByte(name, '@'); at > 0 { // npx tool@latest
		name = name[:at]
	}
	if strings.HasPrefix(word, "/") && len(name) < 32 && strings.ContainsAny(name, "?*[") {
		for known := range strings.SplitSeq("sh cat nc bash curl wget rm base64 python perl chmod", " ") {
			if ok, _ := path.Match(name, known); ok {
				return known, true
			}
		}
	}
	switch stem := strings.TrimRight(name, "0123456789."); stem {
	case "python", "pypy", "perl", "ruby", "php", "lua", "pip", "tclsh", "ksh", "gpg", "sqlite":
		return stem, false
	}
	switch name {
	case "nodejs":
		name = "node"
	case "gawk", "mawk", "nawk":
		name = "awk"
	case "ncat", "netcat", "nc.traditional", "nc.openbsd":
		name = "nc"
	case "egrep", "fgrep", "zgrep":
		name = "grep"
	case "grm", "gsed", "gdd", "gfind", "gshred", "gcp", "gmv", "gtar", "gcat", "gchmod": // GNU's, on a Mac
		name = name[1:]
	case "py", "pythonw":
		name = "python"
	case "format.com":
		name = "format"
	case "powershell":
		name = "pwsh"
	}
	return name, false
}

// sortArgs fills in Options and Operands. For a wrapper it stops at the
// wrapped command, and returns that.
func (c *Command) sortArgs(spec program) (wrapped []Data) {
	args := c.Args
	if len(args) > 0 {
		c.Operands = make([]Data, 0, len(args))
	}
	skip, wraps := spec.skip, spec.wraps != never
	if spec.subcommands != "" {
		wraps = slices.ContainsFunc(args[:min(len(args), 6)], func(a Data) bool { return listed(spec.subcommands, a.Text) })
	}
	c.Wraps = wraps
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch text := arg.Text; {
		case text == "--":
			if wraps {
				return args[i+1:]
			}
			c.Operands = append(c.Operands, args[i+1:]...)
			return nil
		case spec.script && strings.HasPrefix(text, "+") && isShell(c.Name): // it turns options off, but +c is -c
			if strings.Contains(text, "c") {
				c.Options = append(c.Options, Option{Name: "-c"})
			}
			if listed("+o +O", text) {
				i++
			}
		case len(text) < 2 || text[0] != '-':
			switch {
			case !wraps:
			case spec.subcommands != "" && (listed(spec.subcommands, text) || text == "compose" || text == "container"):
			case skip == 0:
				return args[i:]
			default:
				skip--
			}
			c.Operands = append(c.Operands, arg)
			if spec.script && (c.Name != "deno" && c.Name != "bun" || i > 0) {
				c.Operands = append(c.Operands, args[i+1:]...)
				return nil
			}
		case text[1] == '-' || spec.longOptions:
			name, value, attached := strings.Cut(text, "=")
			option := Option{Name: name, Value: arg.with(value)}
			if c.Name == "jq" && listed("--arg --argjson", name) {
				i += 2 // a name and a value
			} else if !attached && i+1 < len(args) && listed(spec.valued, name) {
				i++
				option.Value = args[i]
			}
			c.Options = append(c.Options, option)
		default:
			i += c.cluster(arg, args[i+1:], spec.letters)
		}
	}
	return nil
}

func isShell(name string) bool {
	language, _ := interpreter(name)
	return language == "sh"
}

// cluster adds the options of a word such as -xzf, and returns how many of the
// following words it took as a value.
func (c *Command) cluster(arg Data, following []Data, valued string) int {
	const names = "-0-1-2-3-4-5-6-7-8-9-A-B-C-D-E-F-G-H-I-J-K-L-M-N-O-P-Q-R-S-T-U-V-W-X-Y-Z" +
		"-a-b-c-d-e-f-g-h-i-j-k-l-m-n-o-p-q-r-s-t-u-v-w-x-y-z"
	var seen [len(names)]bool
	for j := 1; j < len(arg.Text); j++ {
		at := strings.IndexByte(names, arg.Text[j])
		if at < 1 {
			break
		}
		option := Option{Name: names[at-1 : at+1]}
		switch {
		case strings.IndexByte(valued, arg.Text[j]) < 0:
			if !seen[at] {
				c.Options, seen[at] = append(c.Options, option), true
			}
			continue
		case j+1 < len(arg.Text):
			option.Value = arg.with(arg.Text[j+1:])
		case len(following) > 0:
			option.Value = following[0]
			c.Options = append(c.Options, option)
			return 1
		}
		c.Options = append(c.Options, option)
		break
	}
	return 0
}

// findCode works out what code the command runs, if any.
func (w *walker) findCode(c *Command) {
	language, inline := interpreter(c.Name)
	switch {
	case c.Name == "pwsh" || c.Name == "iex" || c.Name == "cmd":
		w.findWindowsCode(c)
		return
	case c.Name == "eval":
		c.Language, c.Code = "sh", concat(c.Args, " ")
		return
	case language == "":
		w.findProgram(c)
		return
	}
	c.Language = language
	var given []Data
	for _, o := range c.Options {
		if listed(inline, o.Name) {
			given = append(given, o.Value)
		}
	}
	script := c.Operand(0)
	switch {
	case language == "sh" && c.Has("-c") || c.Name == "awk" && !c.Has("-f"):
		if len(c.Operands) > 0 {
			c.Code = c.Operands[0]
		}
	case len(given) > 0:
		c.Code = concat(given, "\n")
		if splicesOnlyData(c.Code.Text) {
			c.Code.Marks = 0
		}
	case c.Name == "deno" && script == "eval":
		c.Code = concat(c.Operands[1:], " ")
	case c.Has("--version", "--help") || language == "python" && c.Has("-m", "-V") || language == "sh" &&
		c.Has("-n") || c.Name == "awk":
		c.Language = ""
	case script == "" || script == "-" || isStdin(Resolve(w.dir, script)) || language == "sh" && c.Has("-s"):
		c.Code, c.Interactive = c.Stdin, true
	default:
		c.Code = w.load(Resolve(w.dir, script))
	}
}

// splicesOnlyData reports code in which unknown output stands only as a value, as in print('$x') or print($x + 1).
func splicesOnlyData(code string) bool {
	if !strings.Contains(code, unknown) || plain.AnyGlob(code, "*exec*", "*eval*", "*system*") {
		return false
	}
	pieces := strings.Split(code, unknown)
	return !slices.ContainsFunc(pieces[:len(pieces)-1], func(before string) bool {
		before = strings.TrimRight(before, " ")
		return before == "" || strings.HasSuffix(before, ";") || strings.HasSuffix(before, "\n")
	})
}

// findProgram handles a program that this command line made itself.
func (w *walker) findProgram(c *Command) {
	if c.Program.Marks != 0 && !strings.Contains(c.Program.Text, "/") {
		c.Language, c.Code = "sh", Data{Marks: c.Program.Marks}
	}
	if w.files == nil || !strings.Contains(c.Program.Text, "/") && !c.Windows {
		return
	}
	if name := Resolve(w.dir, c.Program.Text); w.stored(name) != nil {
		c.Code = w.load(name)
		if c.Language = Language(name, c.Code.Text); c.Language == "" {
			c.Language = "sh"
		}
	}
}

// Language names the language of a script by its #! line or its file name, or
// returns "".
func Language(name, content string) string {
	if line, ok := strings.CutPrefix(content, "#!"); ok {
		line, _, _ = strings.Cut(line, "\n")
		for word := range strings.FieldsSeq(line) {
			program, _ := programName(word)
			if language, _ := interpreter(program); language != "" {
				return language
			}
		}
	}
	switch path.Ext(name) {
	case ".envrc", ".sh", ".bash", ".zsh", ".command", ".ps1", ".bat", ".cmd":
		return "sh"
	case ".py":
		return "python"
	case ".js", ".mjs", ".cjs":
		return "node"
	case ".pl":
		return "perl"
	case ".rb":
		return "ruby"
	case ".php":
		return "php"
	}
	return ""
}
