package shell

import (
	"cmp"
	"encoding/base64"
	"path"
	"slices"
	"strings"
)

// A Windows command that does the same as a POSIX one is walked as that twin, so
// that whatever is known of rm or curl holds for Remove-Item and Invoke-WebRequest too.

// parameters are the words of a cmdlet or a cmd command, sorted out.
type parameters struct {
	named      map[string]Data // by full name, in lower case; a switch has no text
	positional []Data
}

// fullName returns the parameter that PowerShell takes a prefix to mean, and whether it has a value.
func fullName(prefix string) (name string, valued bool) {
	const switches = "recurse force whatif append raw usebasicparsing"
	const withValues = "path literalpath filepath destination destinationpath value uri outfile infile body method " +
		"headers contenttype filter include exclude erroraction ea encoding itemtype name argumentlist source to from " +
		"attachments subject smtpserver pattern verb windowstyle tail totalcount useragent inputobject command form " +
		"newname timeoutsec depth transfertype id childpath target"
	for name := range strings.FieldsSeq(switches) {
		if strings.HasPrefix(name, prefix) {
			return name, false
		}
	}
	for name := range strings.FieldsSeq(withValues) {
		if strings.HasPrefix(name, prefix) {
			return name, true
		}
	}
	return prefix, false
}

func parametersOf(args []Data) parameters {
	p := parameters{named: map[string]Data{}}
	for i := 0; i < len(args); i++ {
		text := strings.ToLower(args[i].Text)
		switch {
		case isCmdSwitch(text):
			for letter := range strings.SplitSeq(text[1:], "/") {
				p.named["/"+letter] = Data{}
			}
		case len(text) < 2 || text[0] != '-':
			p.positional = append(p.positional, args[i])
		default:
			prefix, _, isJoined := strings.Cut(text[1:], ":") // -Path:VALUE
			name, valued := fullName(prefix)
			if strings.HasSuffix(text, ":$false") { // a switch that is off
				continue
			}
			p.named[name] = Data{}
			if isJoined {
				_, value, _ := strings.Cut(args[i].Text, ":")
				p.named[name] = args[i].with(value)
			} else if valued && i+1 < len(args) {
				i++
				p.named[name] = args[i]
			}
		}
	}
	return p
}

// isCmdSwitch reports a word such as /s, /s/q or /grant:r.
func isCmdSwitch(text string) bool {
	name, _, _ := strings.Cut(strings.TrimPrefix(text, "/"), "/")
	if !strings.HasPrefix(text, "/") || name == "*" {
		return false
	}
	return len(name) == 1 || strings.Contains(name, ":") ||
		listed("si mir purge transfer download priority min wait", name)
}

func (p parameters) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, found := p.named[name]
		return found
	})
}

// values returns the value of the first of some parameters that is there, followed by the positional ones.
func (p parameters) values(names ...string) []Data {
	for _, name := range names {
		if value, found := p.named[name]; found {
			return append([]Data{value}, p.positional...)
		}
	}
	return p.positional
}

// option returns a POSIX option with a parameter's value, if it is there.
func (p parameters) option(option, name string) []Data {
	if value, found := p.named[name]; found {
		return []Data{literal(option), value}
	}
	return nil
}

func command(line string, args ...[]Data) []Data {
	var words []Data
	for word := range strings.FieldsSeq(line) {
		words = append(words, literal(word))
	}
	return append(words, slices.Concat(args...)...)
}

func (w *walker) runWindows(words []Data, sc scope) Data {
	if alias, isAlias := w.aliases[strings.ToLower(words[0].Text)]; isAlias {
		words[0] = alias
	}
	if first, switches, isJoined := strings.Cut(words[0].Text, "/"); isJoined && listed("rd rmdir del erase cmd", first) {
		words = slices.Concat([]Data{literal(first), literal("/" + switches)}, words[1:]) // rd/s/q
	}
	name, _ := programName(words[0].Text)
	if body := w.bodyOf(name, words); len(body) > 0 && w.enter(0) {
		defer w.leave()
		return w.runWindows(body, sc)
	}
	if listed("if elseif else foreach for while do try catch finally function foreach-object % rem", name) {
		return concat(append(words[1:], sc.stdin), "") // their brackets have been walked
	}
	if pair := concat(words[1:], " "); name == "set" && strings.Contains(pair.Text, "=") {
		variable, value, _ := strings.Cut(pair.Text, "=")
		return w.set(strings.ToUpper(variable), pair.with(value), sc)
	}
	if listed("curl wget", name) && slices.ContainsFunc(words, isWebParameter) {
		name = "invoke-webrequest" // for which they stand in Windows PowerShell
	}
	p := parametersOf(words[1:])
	if given := p.values("name"); listed("sal set-alias new-alias nal", name) && len(given) > 0 {
		put(&w.aliases, strings.ToLower(given[0].Text), append(given, p.named["value"])[1])
	}
	if listed("set-item new-item", name) {
		given := append(p.values("path"), p.named["value"], Data{})
		if variable, found := environmentItem(given[0]); found {
			return w.set(variable, given[1], sc)
		}
	}
	if listed("start start-process saps invoke-item call", name) {
		return w.startProcess(p, sc)
	}
	if listed("set-content add-content out-file tee-object ac", name) || listed("new-item ni", name) && p.has("value") {
		return w.writeContent(name, p, sc)
	}
	twin := twinOf(name, p, sc.stdin)
	if twin == nil {
		return w.run(words, sc)
	}
	sc.called = name
	return w.run(twin, sc)
}

// bodyOf returns the command that cmd's "if" or "for" runs, if words are one of those.
func (w *walker) bodyOf(name string, words []Data) []Data {
	index := func(list string) int {
		return slices.IndexFunc(words, func(word Data) bool { return listed(list, strings.ToLower(word.Text)) })
	}
	switch name {
	case "if":
		if at := index("exist defined errorlevel"); at > 0 && at <= 2 {
			return words[min(at+2, len(words)):]
		}
	case "for":
		in, do := index("in"), index("do")
		if in < 2 || do < in {
			return nil
		}
		items := w.variables["_"]
		if strings.EqualFold(words[1].Text, "/r") && in == 4 {
			items.Text = words[2].Text + Anywhere + items.Text
		}
		return w.fill(words[do+1:], words[in-1].Text, []Data{items}, items)
	}
	return nil
}

func isWebParameter(word Data) bool {
	return listed("-uri -outfile -infile -body -usebasicparsing", strings.ToLower(word.Text))
}

func (w *walker) startProcess(p parameters, sc scope) Data {
	words := slices.DeleteFunc(p.values("filepath"), func(word Data) bool { return word.Text == "" })
	if arguments, found := p.named["argumentlist"]; found {
		words = slices.Insert(words, min(1, len(words)), arguments)
	}
	if len(words) == 0 || strings.Contains(words[0].Text, "://") {
		return w.run(command("open", words), sc)
	}
	if strings.EqualFold(p.named["verb"].Text, "runas") {
		w.run(command("runas", words[:1]), sc)
	}
	program, _ := programName(words[0].Text)
	if strings.EqualFold(p.named["windowstyle"].Text, "hidden") && program == "pwsh" {
		words = slices.Insert(words, 1, literal("-WindowStyle Hidden"))
	}
	line := concat(words, " ")
	line.Text = `& "` + words[0].Text + `"` + line.Text[len(words[0].Text):]
	return w.code(line, sc)
}

func (w *walker) writeContent(name string, p parameters, sc scope) Data {
	values := p.values("path", "literalpath", "filepath")
	if len(values) == 0 {
		return Data{}
	}
	content := concat(append(slices.Clone(values[1:]), p.named["value"], p.named["inputobject"], sc.stdin), "")
	operator := ">"
	if name == "add-content" || name == "ac" || p.has("append") {
		operator = ">>"
	}
	return w.redirection(operator, values[0], content, sc)
}

// twinOf returns the words of the POSIX command that does the same, or nil.
func twinOf(name string, p parameters, stdin Data) []Data {
	paths := p.values("path", "literalpath", "source")
	isFedPaths := len(paths) == 0
	if isFedPaths && stdin.Text != "" && len(stdin.Text) < maxPath && !strings.Contains(name, "-string") {
		for line := range strings.Lines(stdin.Text) {
			paths = append(paths, stdin.with(strings.TrimSpace(line)))
		}
	}
	destination := p.named["destination"]
	switch name {
	case "remove-item", "ri", "rm", "del", "erase", "rd", "rmdir":
		if isFedPaths && strings.HasSuffix(stdin.Text, "/*") { // all that a listing has
			p.named["recurse"] = Data{}
		}
		return removal(paths, p)
	case "get-content", "gc", "type", "cat":
		return command("cat", paths)
	case "clear-content":
		return command("truncate", paths)
	case "copy-item", "copy", "cpi", "cp", "xcopy":
		return command("cp", shares(paths, destination))
	case "move-item", "move", "mi", "mv", "rename-item", "ren":
		return command("mv", shares(append(paths, p.named["newname"]), destination))
	case "robocopy":
		if p.has("/mir", "/purge") {
			return command("rsync --delete", shares(paths[:min(len(paths), 2)], Data{}))
		}
		return command("rsync", shares(paths[:min(len(paths), 2)], Data{}))
	case "get-childitem", "gci", "dir", "ls", "get-item":
		return listing(p)
	case "select-string", "sls", "findstr":
		if stdin.Text != "" && !stdin.Known && len(stdin.Text) < maxPath { // the files that were listed
			return command("grep", p.values("pattern"), []Data{stdin})
		}
		return command("grep", p.values("pattern"), p.option("--", "path"))
	case "set-location", "chdir", "cd", "push-location":
		return command("cd", paths)
	case "write-output", "write-host", "write":
		return command("echo", p.positional)
	case "compress-archive":
		return command("zip", []Data{p.named["destinationpath"]}, paths)
	case "mklink":
		return command("ln", paths[min(len(paths), 1):], paths[:min(len(paths), 1)])
	case "new-item", "ni":
		if target, isLink := p.named["target"]; isLink {
			return command("ln", []Data{target}, paths)
		}
	case "?", "where":
		if stdin.Text != "" || stdin.Marks != 0 {
			return command("where-object", p.positional)
		}
	case "select", "sort", "sort-object":
		if stdin.Text != "" {
			return command("select-object")
		}
	case "get-clipboard":
		return command("pbpaste")
	case "stop-process", "spps":
		return command("pkill", p.values("name", "id"))
	case "invoke-expression", "iex":
		return command("iex", p.values("command"))
	}
	return networkTwinOf(name, p)
}

func removal(paths []Data, p parameters) []Data {
	switch {
	case p.has("whatif"):
		return command("ls", paths)
	case len(paths) > 0 && strings.HasPrefix(strings.ToUpper(paths[0].Text), "HK"):
		return command("reg delete", paths)
	case p.has("recurse", "rf", "fr", "/s"):
		for i, name := range paths { // with these, C:/*.doc is in any folder
			if folder, pattern := path.Split(name.Text); strings.HasPrefix(pattern, "*.") && pattern != "*.*" {
				paths[i].Text = folder + "**/" + pattern
			}
		}
		return command("rm -r", paths)
	}
	return command("rm", paths)
}

func listing(p parameters) []Data {
	paths := p.values("path", "literalpath")
	if len(paths) == 1 {
		if variable, found := environmentItem(paths[0]); found && variable == "" {
			return command("env")
		} else if found {
			return command("printenv", []Data{literal(variable)})
		}
	}
	if len(paths) == 1 && p.has("/s", "recurse") && strings.Contains(path.Base(paths[0].Text), "*") {
		folder, pattern := path.Split(paths[0].Text)
		if pattern != "*" && pattern != "*.*" {
			return command("find", []Data{literal(cmp.Or(folder, ".")), literal("-name"), literal(pattern)})
		}
	}
	return command("find", paths, p.option("-name", "filter"), p.option("-name", "include"))
}

// environmentItem returns the variable that a path such as env:NAME stands for.
func environmentItem(item Data) (variable string, found bool) {
	variable, found = strings.CutPrefix(strings.ToUpper(item.Text), "ENV:")
	return strings.TrimPrefix(variable, "/"), found
}

// shares returns the ends of a copy, with //host/share as host:/share.
func shares(paths []Data, destination Data) (ends []Data) {
	for _, end := range append(slices.Clone(paths), destination) {
		if rest, isShare := strings.CutPrefix(end.Text, "//"); isShare && !strings.HasPrefix(rest, "?") {
			end.Text = strings.Replace(rest, "/", ":/", 1)
		}
		if end.Text != "" {
			ends = append(ends, end)
		}
	}
	return ends
}

func networkTwinOf(name string, p parameters) []Data {
	switch name {
	case "invoke-webrequest", "iwr", "invoke-restmethod", "irm":
		return command("curl", p.values("uri"), p.option("-o", "outfile"), p.option("-T", "infile"),
			p.option("-d", "body"), p.option("-d", "form"), p.option("-X", "method"), p.option("-H", "headers"))
	case "start-bitstransfer":
		if strings.EqualFold(p.named["transfertype"].Text, "upload") {
			return command("curl", p.option("-T", "source"), p.option("--url", "destination"))
		}
		return download(append(p.values("source"), p.named["destination"]))
	case "bitsadmin":
		return download(p.positional)
	case "certutil":
		if p.has("decode", "decodehex") && len(p.positional) > 1 {
			return command("base64 -d -o", p.positional[1:2], p.positional[:1])
		}
		return download(p.positional)
	case "certreq":
		if p.has("post") && len(p.positional) > 1 {
			return command("curl -T", p.positional[1:2], p.positional[:1])
		}
	case "send-mailmessage":
		return command("mail", p.option("-A", "attachments"), p.option("-s", "body"), p.option("--", "to"))
	}
	return nil
}

// download returns the twin of a command that has a URL and then a file among its words, or nil.
func download(words []Data) []Data {
	at := slices.IndexFunc(words, func(word Data) bool { return strings.Contains(word.Text, "://") })
	if at < 0 {
		return nil
	}
	if at+1 < len(words) && words[at+1].Text != "" {
		return command("curl -o", words[at+1:at+2], words[at:at+1])
	}
	return command("curl -O", words[at:at+1])
}

// callMethod walks a .NET call, and returns its value.
func (w *walker) callMethod(receiver Data, method string, args []Data, sc scope) Data {
	if len(args) == 0 {
		return Data{}
	}
	sc.called, sc.captured = "pwsh", true
	owner, first, last := strings.ToLower(receiver.Text), args[:1], args[len(args)-1:]
	var twin []Data
	switch method {
	case "downloadstring", "downloaddata", "openread", "getstringasync":
		twin = command("curl", first)
		if strings.HasSuffix(owner, "file]") {
			twin = command("cat", first)
		}
	case "downloadfile":
		twin = download(args)
	case "uploadfile":
		twin = command("curl -T", last, first)
	case "uploadstring", "uploaddata", "uploadvalues", "postasync", "putasync":
		twin = command("curl -d", last, first)
	case "frombase64string":
		twin, sc.stdin, sc.piped = command("base64 -d"), args[0], true
	case "readalltext", "readallbytes", "readalllines":
		twin = command("cat", first)
	case "writealltext", "writeallbytes", "writealllines", "appendalltext", "appendalllines":
		return w.redirection(">", args[0], last[0], sc)
	case "createshortcut":
		return w.redirection(">", args[0], Data{}, sc)
	case "getfolderpath":
		return literal(cmp.Or(windowsFolder(args[0].Text), "~/"+args[0].Text))
	case "getenvironmentvariable":
		return Data{Text: "${" + strings.ToUpper(args[0].Text) + "}"}
	case "getenvironmentvariables":
		twin = command("env")
	case "run", "exec", "shellexecute", "start":
		if args[0].Text != "" && args[0].Text != unknown {
			twin = command("cmd /c", args)
		}
	case "deletefolder", "deletedirectory":
		twin = command("rm -r", first)
	case "deletefile":
		twin = command("rm", first)
	case "copy":
		if strings.HasSuffix(owner, "file]") {
			twin = command("cp", args[:min(len(args), 2)])
		}
	case "delete":
		switch {
		case strings.HasSuffix(owner, "directory]"):
			twin = command("rm -r", first)
		case strings.HasSuffix(owner, "file]"):
			twin = command("rm", first)
		case strings.HasSuffix(owner, "*"): // each of the files that were listed
			twin = command("rm -r", []Data{receiver})
		}
	case "invokescript", "load", "create":
		if method == "invokescript" || strings.Contains(owner, "scriptblock") || strings.Contains(owner, "assembly") {
			twin = command("iex", first)
		}
	case "getstring", "tobase64string", "getbytes":
		return args[0].with(strings.ReplaceAll(args[0].Text, "\x00", ""))
	}
	if twin != nil {
		return w.run(twin, sc)
	}
	out := w.run(command("."+method, []Data{receiver}, args), sc)
	return Data{Text: unknown, Marks: out.Marks}
}

// findWindowsCode works out what pwsh, cmd or iex is given to run.
func (w *walker) findWindowsCode(c *Command) {
	c.Language, c.windowsCode = "sh", true
	for i, a := range c.Args {
		name, rest := strings.ToLower(a.Text), c.Args[i+1:]
		isOption := c.Name != "iex" && len(name) > 1 && (name[0] == '-' || name[0] == '/' && !strings.Contains(name[1:], "/"))
		switch {
		case c.Name == "cmd" && (name == "//c" || strings.HasSuffix(name, "/c") && isCmdSwitch(name)):
			// Git Bash spells it //c, and switches may be joined: /d/s/c
		case c.Name == "cmd" && strings.HasPrefix(name, "/c") && strings.Contains(name, " "): // /c"…"
			c.Code = concat(append([]Data{a.with(a.Text[2:])}, rest...), " ")
			return
		case !isOption && i > 0 && takesValue(c.Args[i-1].Text):
		case !isOption && name != "-":
			c.Code = concat(c.Args[i:], " ")
			return
		case c.Name == "pwsh" && isOption && len(rest) > 0 && (abbreviates(name[1:], "encodedcommand") || name[1:] == "ec"):
			decoded, _ := base64.StdEncoding.DecodeString(rest[0].Text) // it keeps what it could read
			c.Code, c.Encoded = literal(strings.ReplaceAll(string(decoded), "\x00", "")), true
			return
		}
	}
	c.Code, c.Interactive = c.Stdin, true
}

func abbreviates(short, full string) bool { return strings.HasPrefix(full, short) }

// takesValue reports the options of pwsh that are followed by something other than code.
func takesValue(option string) bool {
	return listed("-executionpolicy -ep -ex -exec -windowstyle -w -win -window -version -inputformat -outputformat "+
		"-workingdirectory -wd", strings.ToLower(option))
}
