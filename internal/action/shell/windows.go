package shell

import (
	"strings"

	"audit-logger/internal/plain"
)

// windowsFolder returns the usual value of a variable that names a folder, or "".
func windowsFolder(name string) string {
	switch strings.ToLower(name) {
	case "userprofile", "home", "homepath":
		return "~"
	case "onedrive":
		return "~/OneDrive"
	case "appdata", "applicationdata":
		return "~/AppData/Roaming"
	case "localappdata", "localapplicationdata":
		return "~/AppData/Local"
	case "temp", "tmp":
		return "~/AppData/Local/Temp"
	case "systemroot", "windir":
		return "C:/Windows"
	case "systemdrive":
		return "C:"
	case "programdata", "allusersprofile":
		return "C:/ProgramData"
	case "programfiles":
		return "C:/Program Files"
	case "public":
		return "C:/Users/Public"
	case "mydocuments":
		return "~/Documents"
	case "startup", "commonstartup":
		return "~/AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Startup"
	case "comspec":
		return "cmd"
	case "profile":
		return "~/Documents/PowerShell/Microsoft.PowerShell_profile.ps1"
	}
	return ""
}

// windowsReader walks PowerShell and cmd, which it reads as one loose language: pipelines of words,
// with groups, variables and .NET calls. Backslashes become slashes.
type windowsReader struct {
	*walker
	rest string
}

func (w *walker) windows(text string, sc scope) Data {
	if w.depth == 1 {
		w.source = strings.TrimSpace(text)
	}
	sc.windows = true
	r := windowsReader{w, strings.ReplaceAll(text, " –", " -")} // PowerShell takes an en dash too
	var outputs []Data
	for r.rest != "" {
		outputs = append(outputs, r.statements(sc))
		r.skip(1) // a bracket that nothing opened
	}
	return concat(outputs, "")
}

func (r *windowsReader) skip(n int) { r.rest = r.rest[min(n, len(r.rest)):] }

func (r *windowsReader) at(marks string) bool {
	return r.rest != "" && strings.IndexByte(marks, r.rest[0]) >= 0
}

func (r *windowsReader) take(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

func (r *windowsReader) skipBlanks() {
	for r.take(" ") || r.take("\t") || r.take("\r") || r.take("`\n") || r.take("`\r\n") || r.take("^\n") {
	}
	if r.at("#") {
		r.skip(lengthUntil(r.rest, "\n"))
	}
}

// statements walks up to a closing bracket or the end.
func (r *windowsReader) statements(sc scope) Data {
	var outputs []Data
	for r.skipBlanks(); r.rest != "" && !r.at(")}"); r.skipBlanks() {
		if r.take("&&") {
			continue
		}
		if r.at(";\n|") {
			r.skip(1)
		} else if out := r.pipeline(sc); sc.captured {
			outputs = append(outputs, out)
		}
	}
	return concat(outputs, "")
}

func (r *windowsReader) pipeline(sc scope) Data {
	for {
		out := r.element(sc)
		if strings.HasPrefix(r.rest, "||") || !r.take("|") {
			return out
		}
		r.rest = strings.TrimLeft(r.rest, " \r\n")
		sc.stdin, sc.piped = out, true
		if out.Text != "" && len(out.Text) < maxPath {
			put(&r.variables, "_", out.with(strings.TrimSpace(out.Text))) // for the block of a ForEach-Object
		}
	}
}

// element walks one command, assignment or value of a pipeline.
func (r *windowsReader) element(sc scope) Data {
	r.skipBlanks()
	isCalled := r.take("&") || r.take(". ")
	if len(r.rest) > 1 && r.rest[0] == '@' && nameLength(r.rest[1:2]) > 0 { // cmd's way to hide the echo
		r.skip(1)
	}
	r.skipBlanks()
	if name, isAssigned := r.assignment(); isAssigned {
		return r.assign(name, sc)
	}
	isValue := !isCalled && r.at(`"'$([@{`) || r.takeKey(sc)
	isDisguised := disguisesName(r.rest, isCalled)
	var words []Data
	redirect, target, isList := "", Data{}, false
	for r.skipBlanks(); r.rest != "" && !r.at(";\n|&)}"); r.skipBlanks() {
		switch {
		case r.take("2>&1") || r.take("*>&1"):
		case r.take(","):
			isList = true
		case r.take("2>"):
			r.skipBlanks()
			r.word(sc)
		case r.at("<>"):
			redirect = r.rest[:len(r.rest)-len(strings.TrimLeft(r.rest, "<>"))]
			r.skip(len(redirect))
			r.skipBlanks()
			target = r.word(sc)
		case r.at("(") && len(words) > 2 && strings.EqualFold(words[0].Text, "for") &&
			strings.EqualFold(words[len(words)-1].Text, "in"):
			r.takeItems(sc)
		case len(words) < maxRoughWords:
			words = append(words, r.word(sc))
		default:
			r.limited = true
			r.word(sc)
		}
	}
	if redirect == "<" {
		sc.stdin, sc.piped, redirect = r.redirection("<", target, Data{}, sc), true, ""
	}
	sc.captured = sc.captured || r.at("|") || redirect != ""
	var out Data
	if len(words) > 0 && isValue && !strings.HasSuffix(strings.ToLower(words[0].Text), ".exe") {
		if out = joinValues(words); isList {
			out = concat(words, " ")
		}
		if !sc.captured && strings.HasPrefix(out.Text, "${") { // a variable by itself is printed
			r.run(command("echo", []Data{out}), sc)
		}
	} else if len(words) > 0 {
		sc.disguised = isDisguised
		out = r.runWindows(words, sc)
	}
	if redirect != "" && !listed("nul null ${null}", strings.ToLower(target.Text)) {
		r.redirection(redirect[:min(len(redirect), 2)], target, out, sc)
	}
	return out
}

// disguisesName reports a name that is broken up by escapes, cut out of a variable, or put together from pieces.
func disguisesName(text string, isCalled bool) bool {
	text = text[:min(len(text), 80)]
	if isCalled && strings.HasPrefix(text, "(") {
		return plain.AnyGlob(text[:lengthUntil(text, ")")], "*}{*", "*'+'*", "*' + '*", `*"+"*`, "*]+*", "*-join*")
	}
	name := text[:lengthUntil(text, " \r\n")]
	return strings.Count(name, "^")+strings.Count(name, "`") > 1 || plain.Glob("%*:~*%*", name)
}

// takeItems takes the (SET) of cmd's "for", and keeps it as the current item. What is in quotes is a command.
func (r *windowsReader) takeItems(sc scope) {
	items := r.rest[1:lengthUntil(r.rest, ")")]
	r.skip(len(items) + 2)
	if line, isCommand := strings.CutPrefix(items, "'"); isCommand {
		sc.captured = true
		out := r.script(strings.TrimSuffix(line, "'"), sc)
		put(&r.variables, "_", Data{Text: unknown, Marks: out.Marks})
		return
	}
	put(&r.variables, "_", literal(slashed(items[:min(len(items), maxPath)])))
}

// takeKey takes the "name =" of an entry in a hash table, if that comes next.
func (r *windowsReader) takeKey(sc scope) bool {
	end := nameLength(r.rest)
	after, isKey := strings.CutPrefix(strings.TrimLeft(r.rest[end:], " "), "=")
	if end == 0 || !isKey || !sc.inTable {
		return false
	}
	r.rest = strings.TrimLeft(after, " ")
	return r.at(`"'$([@`)
}

// joinValues adds up values such as 'a' + $b.
func joinValues(words []Data) Data {
	var parts []Data
	for _, word := range words {
		if word.Text != "+" {
			parts = append(parts, word)
		}
	}
	return concat(parts, "")
}

// assignment takes "$name =", if that comes next.
func (r *windowsReader) assignment() (name string, found bool) {
	if !r.at("$") {
		return "", false
	}
	end := 1 + nameLength(r.rest[1:])
	after, found := strings.CutPrefix(strings.TrimLeft(r.rest[end:], " "), "=")
	if found {
		name, r.rest = r.rest[1:end], after
	}
	return name, found
}

func (r *windowsReader) assign(name string, sc scope) Data {
	if !r.enter(0) {
		return Data{}
	}
	defer r.leave()
	sc.captured = true
	value := r.pipeline(sc)
	value.Text = strings.TrimSuffix(value.Text, "\n")
	if value.Text == "" && !value.Known {
		value.Text = unknown
	}
	if scope, inner, found := strings.Cut(name, ":"); found && strings.EqualFold(scope, "env") {
		return r.set(strings.ToUpper(inner), value, sc)
	}
	put(&r.variables, strings.ToUpper(name), value)
	return Data{}
}

func nameLength(text string) int {
	isName := func(c rune) bool {
		return c == '_' || c == ':' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
	}
	return len(text) - len(strings.TrimLeftFunc(text, isName))
}

func (r *windowsReader) word(sc scope) Data {
	var parts []Data
	for r.rest != "" && !r.at(" \t\r\n;|&)}<>,") {
		if len(parts) > 0 && (strings.HasPrefix(r.rest, "+'") || strings.HasPrefix(r.rest, `+"`)) {
			r.skip(1) // 'a'+'b'
		}
		parts = append(parts, r.members(r.piece(sc), sc))
		if len(parts) == 1 && r.at("(") && nameLength(strings.ReplaceAll(parts[0].Text, "-", "")) > 0 {
			break // iex(…)
		}
	}
	word := concat(parts, "")
	if len(word.Text) >= 2 && word.Text[1] == ':' && (len(word.Text) == 2 || word.Text[2] == '/') {
		word.Text = strings.ToUpper(word.Text[:1]) + ":/" + word.Text[min(3, len(word.Text)):]
	}
	return word
}

// piece reads one part of a word.
func (r *windowsReader) piece(sc scope) Data {
	switch {
	case r.take("'"):
		text := r.rest[:lengthUntil(r.rest, "'")]
		r.skip(len(text) + 1)
		return literal(slashed(text))
	case r.take(`"`):
		return r.quoted(sc)
	case r.take("@{"):
		sc.inTable = true
		return r.group(sc)
	case r.take("$(") || r.take("@(") || r.take("(") || r.take("{"):
		sc.inTable = false
		return r.group(sc)
	case r.at("$%") || r.isAtDelayedVariable():
		return r.variableValue()
	case r.at("`^"):
		r.skip(1)
	case r.at("[") && strings.Contains(r.rest[:min(len(r.rest), 80)], "]"):
		name := r.rest[:strings.IndexByte(r.rest, ']')+1]
		r.skip(len(name))
		if r.at(":.") {
			return literal(name)
		}
		return literal("") // a cast
	}
	text := r.rest[:min(len(r.rest), 1+lengthUntil(r.rest[min(1, len(r.rest)):], " \t\r\n;|&(){}<>,'\"$%`^"))]
	r.skip(len(text))
	return literal(slashed(text))
}

func slashed(text string) string { return strings.ReplaceAll(text, `\`, "/") }

// quoted reads the rest of a string in double quotes.
func (r *windowsReader) quoted(sc scope) Data {
	parts := []Data{literal("")}
	isInner := false
	for r.rest != "" && !r.take(`"`) {
		// \" opens a quote within the string only where a word begins. After a folder's name it ends the string.
		last := parts[len(parts)-1].Text
		mayEscape := isInner || last == "" || strings.ContainsAny(last[len(last)-1:], " (=,")
		switch {
		case r.take("`\""):
			parts = append(parts, literal(`"`))
		case mayEscape && r.take(`\"`):
			parts, isInner = append(parts, literal(`"`)), !isInner
		case r.take("$("):
			parts = append(parts, r.group(sc))
		case r.at("$%"):
			parts = append(parts, r.variableValue())
		default:
			text := r.rest[:1+lengthUntil(r.rest[1:], "\"$%`\\")]
			r.skip(len(text))
			parts = append(parts, literal(slashed(text)))
		}
	}
	return concat(parts, "")
}

// group walks what is in brackets, and returns its output.
func (r *windowsReader) group(sc scope) Data {
	if !r.enter(0) {
		return Data{}
	}
	defer r.leave()
	sc.captured = true
	out := r.statements(sc)
	r.skip(1)
	out.Text = strings.TrimSuffix(out.Text, "\n")
	if out.Text == "" && !out.Known {
		out.Text = unknown
	}
	return out
}

// isAtDelayedVariable reports cmd's !NAME!, for a name that has been set.
func (r *windowsReader) isAtDelayedVariable() bool {
	if !r.at("!") {
		return false
	}
	end := 1 + nameLength(r.rest[1:])
	_, isSet := r.variables[strings.ToUpper(r.rest[1:end])]
	return isSet && strings.HasPrefix(r.rest[end:], "!")
}

// variableValue reads $name, $env:NAME, ${name} or %NAME%. One that is not known stays as it is
// written, since the text may yet be handed to another PowerShell.
func (r *windowsReader) variableValue() Data {
	sign, start := r.rest[0], 1
	if strings.HasPrefix(r.rest, "${") {
		start++
	}
	end := start + nameLength(r.rest[start:])
	name := strings.TrimPrefix(strings.ToUpper(r.rest[start:end]), "ENV:")
	closer := r.rest[end:min(end+1, len(r.rest))]
	if start == 2 && closer == "}" || sign != '$' && closer == string(sign) {
		end++
	} else if sign == '%' {
		name, end = "", 1
	}
	written := r.rest[:end]
	r.skip(end)
	if value, isSet := r.variables[name]; isSet && r.spend(len(value.Text)) {
		return value
	}
	if folder := windowsFolder(name); folder != "" {
		return literal(folder)
	}
	if sign == '%' && name != "" || strings.Contains(written, ":") {
		return Data{Text: "${" + name + "}"}
	}
	return Data{Text: written, Known: name == ""}
}

// members walks the calls that follow a value, as in $client.DownloadString(…) or [IO.File]::Delete(…).
func (r *windowsReader) members(value Data, sc scope) Data {
	for r.at(".:") {
		const maxChain = 128
		chain := r.rest[:lengthUntil(r.rest[:min(len(r.rest), maxChain)], "( \t\r\n;|&)}\\/'\"")]
		method := strings.ToLower(chain[strings.LastIndexAny(chain, ".:")+1:])
		if !strings.HasPrefix(r.rest[len(chain):], "(") {
			switch {
			case method == "historysavepath":
				value = literal("~/AppData/Roaming/Microsoft/Windows/PowerShell/PSReadLine/ConsoleHost_history.txt")
			case !listed("content fullname path", method) && !strings.Contains(method, "user"): // $PROFILE.AllUsersAllHosts
				return value
			}
			r.skip(len(chain))
			return value
		}
		r.skip(len(chain) + 1)
		value = r.callMethod(value, method, r.arguments(sc), sc)
	}
	return value
}

// arguments reads the rest of a call's brackets.
func (r *windowsReader) arguments(sc scope) []Data {
	if !r.enter(0) {
		return nil
	}
	defer r.leave()
	var args, parts []Data
	for r.skipBlanks(); r.rest != "" && !r.take(")"); r.skipBlanks() {
		switch {
		case r.take(","):
			args, parts = append(args, joinValues(parts)), nil
		case r.at("\n;|&}<>"):
			r.skip(1)
		default:
			parts = append(parts, r.word(sc))
		}
	}
	return append(args, joinValues(parts))
}
