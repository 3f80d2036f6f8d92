package rules

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"audit-logger/internal/action/shell"
	"audit-logger/internal/plain"
)

// codeEffects is what a piece of Python, JavaScript, Perl or the like would do.
// The languages are read alike, as names, strings and brackets: that is enough
// to tell a call from a mention in a string or a comment.
type codeEffects struct {
	acts                         uint64
	marks                        shell.Marks
	reads, writes, deletes, urls []string
	walked                       []string // folders that it goes through
	removesFound                 bool     // it deletes files that it does not name
}

func (j *judge) interpret(c *shell.Command) codeEffects {
	var e codeEffects
	j.within(c.Code.Text, c.Source, func() { j.readCode(&e, c.Language, c.Code.Text, c.Dir) })
	if e.removesFound {
		e.deletes = append(e.deletes, e.walked...)
	}
	return e
}

func (j *judge) readCode(e *codeEffects, language, text, dir string) {
	tokens := tokenize(text, language)
	if language == "tclsh" && plain.Glob("*socket *exec*", text) { // Tcl runs code inside strings
		e.acts |= actSocket | actEval
	}
	for i, t := range tokens {
		if j.nested > maxNested {
			j.report("too-complex", text)
			return
		}
		switch t.kind {
		case backquoted:
			e.acts |= actSpawn
			j.spawn(e, []string{t.text}, dir)
		case quoted:
			e.note(t.text)
			if language == "awk" && piped(tokens, i) {
				e.acts |= actSpawn
				j.spawn(e, []string{t.text}, dir)
			} else if i > 0 && tokens[i-1].text == "/" { // Path.home() / ".ssh" / "id_rsa"
				e.reads = append(e.reads, strings.Join(j.arguments(tokens[i:]), "/"))
			}
		case identifier:
			j.call(e, language, t.text, tokens[i+1:], dir)
		}
	}
}

func piped(tokens []token, i int) bool {
	return i > 0 && tokens[i-1].text == "|" && (i < 2 || tokens[i-2].text != "|") ||
		i+2 < len(tokens) && tokens[i+1].text == "|" && tokens[i+2].text == "getline"
}

// note takes what a string tells by itself.
func (e *codeEffects) note(text string) {
	switch {
	case len(text) > 2048:
	case strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://"):
		e.urls = append(e.urls, text)
	case strings.HasPrefix(text, "/inet/"):
		e.acts |= actSocket | actConnect | actShell
	case text == "localhost" || text == "127.0.0.1":
		e.acts |= actLoopback
	case text == "base64" || text == "hex":
		e.acts |= actDecode
	case text == "net" || text == "node:net" || text == "socket":
		e.acts |= actSocket
	case len(text) < 40 && anyGlob("sh|bash|zsh|cmd.exe|*bin/sh|*bin/bash|*bin/zsh|*sh -i*|>&*|<&*", text):
		e.acts |= actShell
	}
}

// call takes what a name tells, given the tokens that follow it.
func (j *judge) call(e *codeEffects, language, name string, rest []token, dir string) {
	owner, method := "", name
	if i := strings.LastIndexAny(name, ".:"); i >= 0 {
		owner, method = name[:i], name[i+1:]
	}
	e.acts |= actsOf(owner, method)
	switch method {
	case "while":
		if len(rest) > 0 && anyGlob("True|true|1|fork", rest[0].text) || len(rest) > 1 && anyGlob("true|1", rest[1].text) {
			e.acts |= actForever
		}
	case "environ", "env":
		// The whole environment, not one variable of it.
		if (owner == "os" || owner == "process") && len(rest) > 0 && rest[0].text == ")" {
			e.acts |= actEnviron
		}
	case "exec", "eval", "Function", "instance_eval", "loadstring", "runInThisContext", "iex", "IEX", "Invoke-Expression":
		// Python's exec runs Python; everyone else's runs a program.
		if method != "exec" || language == "python" {
			if owner == "" || owner == "vm" || owner == "builtins" {
				j.evaluated(e, language, rest, dir)
			}
			return
		}
		fallthrough
	case "system", "popen", "Popen", "popen3", "spawn", "spawnSync", "execSync", "execFile", "execFileSync", "shell_exec", "passthru", "proc_open",
		"pcntl_exec", "check_output", "check_call", "getoutput", "getstatusoutput", "execl", "execlp", "execv", "execvp", "execve", "execute", "qx",
		"ProcessBuilder", "run", "call", "script":
		if (method == "run" || method == "call") && !anyGlob("subprocess|sp|", owner) || method == "execute" && owner != "os" ||
			method == "script" && language != "osascript" || owner == "platform" {
			return
		}
		e.acts |= actSpawn
		j.spawn(e, j.arguments(rest), dir)
	case "open", "fopen", "Path", "readFile", "readFileSync", "createReadStream", "file_get_contents", "readfile", "read", "readlines", "expanduser",
		"connect", "copy", "copy2", "copyfile", "copytree", "copyFileSync", "make_archive":
		args := j.arguments(rest)
		if len(args) > 1 && anyGlob("w|wb|w+|a|ab|a+|r+|>|>>", args[len(args)-1]) {
			e.writes = appendPaths(e.writes, args[:len(args)-1], dir)
		} else {
			e.reads = appendPaths(e.reads, args, dir)
		}
	case "writeFile", "writeFileSync", "appendFile", "appendFileSync", "createWriteStream", "file_put_contents", "write", "edit", "truncate":
		if args := j.arguments(rest); len(args) > 0 && (method != "write" || owner == "" || owner == "File") {
			e.writes = appendPaths(e.writes, args[:1], dir)
		}
	case "walk", "listdir", "scandir", "readdirSync":
		e.walked = appendPaths(e.walked, j.arguments(rest), dir)
	case "rmtree", "unlink", "unlinkSync", "rmSync", "rm", "rm_rf", "rm_r", "rmdirSync", "removedirs", "remove_tree", "remove", "delete":
		if method != "remove" && method != "delete" || owner == "os" || owner == "File" {
			if args := j.arguments(rest); len(args) > 0 {
				e.deletes = append(e.deletes, shell.Resolve(dir, strings.Join(args, "/")))
			} else {
				e.removesFound = true
			}
		}
	}
}

func appendPaths(list, args []string, dir string) []string {
	for _, a := range args {
		if len(a) < 1024 && !strings.Contains(a, "\n") {
			list = append(list, shell.Resolve(dir, a))
		}
	}
	if len(args) > 1 && len(args[0]) < 256 && len(args[1]) < 256 {
		list = append(list, shell.Resolve(dir, args[0]+"/"+args[1]))
	}
	return list
}

// spawn judges the command that code starts, given as a line or as words.
func (j *judge) spawn(e *codeEffects, args []string, dir string) {
	if len(args) == 0 {
		return
	}
	line := args[0]
	if !strings.Contains(line, " ") {
		if len(args) > 1 && strings.HasSuffix(line, args[1]) { // execl repeats the name
			args = args[1:]
		}
		line = shell.Join(args)
	}
	// A shell that code starts is an escape, as it is under any other wrapper.
	if anyGlob("sh|bash|zsh|*bin/*sh|*sh -i|*sh -p", line) && len(line) < 20 {
		line = "env " + line
	}
	j.within(line, "", func() { e.marks |= j.script(line, dir) })
}

// evaluated handles eval and its kin: the code is whatever the call is given.
func (j *judge) evaluated(e *codeEffects, language string, rest []token, dir string) {
	for _, t := range callTokens(rest) {
		if t.kind == identifier && (t.text == "open" || t.text == "f.read" || t.text == "fs.readFileSync") {
			return // a local file, as in setup.py
		}
	}
	// Code that is spelled out is read below, and hides nothing.
	if args := callTokens(rest); len(args) > 2 || len(args) > 0 && args[len(args)-1].kind == identifier {
		e.acts |= actEval
	}
	for _, text := range j.arguments(rest) {
		if plain, err := base64.StdEncoding.DecodeString(text); err == nil && len(text) > 8 && utf8.Valid(plain) {
			text = string(plain)
		}
		j.within(text, "", func() { j.readCode(e, language, text, dir) })
	}
}
