// Package code works out what a piece of Python, JavaScript, Perl or the like would do, without running it.
//
// The languages are read alike, as names, strings and brackets: that is enough
// to tell a call from a mention in a string or a comment.
package code

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"

	"audit-logger/internal/action/shell"
	"audit-logger/internal/plain"
)

const (
	// maxNesting bounds code that evaluates code.
	maxNesting = 4
	// maxText bounds the bytes of all the strings that are taken from one piece of code.
	maxText = 6 << 20
	// maxSpareTokens is the longest list of tokens that is kept for the next piece of code.
	maxSpareTokens = 1024
)

// Reading is what code would do. Paths are as it spells them.
type Reading struct {
	Acts                   Acts
	Reads, Writes, Deletes []string
	// DeletesTrees says that it deletes folders with all that is in them.
	DeletesTrees bool
	// Addresses are the URLs and hosts that it reaches, and Recipients the mail addresses that it sends to.
	Addresses, Recipients []string
	// Commands are the shell command lines that it starts.
	Commands []string
	// Incomplete says that it nests or expands beyond what is examined.
	Incomplete bool
}

type reader struct {
	Reading
	language     string
	depth, spent int
	walked       []string // folders that it goes through
	removesFound bool     // it deletes files that it does not name
	mails        bool
}

// Read returns what code would do.
func Read(language, text string) Reading {
	r := reader{language: language}
	r.read(text)
	if r.removesFound {
		r.Deletes = append(r.Deletes, r.walked...)
	}
	if !r.Acts.Any(Fetches | Uploads | Connects) {
		r.Addresses = nil
	}
	if !r.mails {
		r.Recipients = nil
	}
	return r.Reading
}

func (r *reader) read(text string) {
	r.spent += len(text)
	if r.depth > maxNesting {
		r.Incomplete = true
		return
	}
	if r.language == "tclsh" && plain.Glob("*socket *exec*", text) { // Tcl runs code inside strings
		r.Acts |= OpensSocket | Evaluates
	}
	spare := spareTokens.Get().(*[]token)
	tokens := tokenize(*spare, text, r.language)
	defer func() {
		if cap(tokens) <= maxSpareTokens {
			clear(tokens[:cap(tokens)]) // they point into the text
			*spare = tokens[:0]
			spareTokens.Put(spare)
		}
	}()
	for i, t := range tokens {
		switch {
		case r.spent > maxText:
			r.Incomplete = true
			return
		case t.kind == backquoted, t.kind == quoted && r.language == "awk" && piped(tokens, i):
			r.spawn([]string{t.text})
		case t.kind == quoted:
			r.note(t.text)
		case t.kind == identifier && i >= 1 && tokens[i-1].kind == identifier && strings.HasSuffix(tokens[i-1].text, "."):
			r.call("value", t.text, tokens[i+1:]) // page.$eval
		case t.kind == identifier && i >= 2 && tokens[i-1].is("."):
			r.chained(tokens[:i-1], t.text, tokens[i+1:])
		case t.kind == identifier:
			owner, method := splitName(t.text)
			r.call(owner, method, tokens[i+1:])
		}
	}
}

func piped(tokens []token, i int) bool {
	return i > 0 && tokens[i-1].is("|") && (i < 2 || !tokens[i-2].is("|")) ||
		i+2 < len(tokens) && tokens[i+1].is("|") && tokens[i+2].text == "getline"
}

// note takes what a string tells by itself.
func (r *reader) note(text string) {
	switch {
	case len(text) > 2048:
	case strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://"):
		r.Addresses = append(r.Addresses, text)
	case strings.HasPrefix(text, "/inet/"):
		r.Acts |= OpensSocket | Connects | NamesShell
	case text == "localhost" || text == "127.0.0.1":
		r.Acts |= NamesLoopback
	case text == "base64" || text == "hex":
		r.Acts |= Decodes
	case text == "net" || text == "node:net" || text == "socket":
		r.Acts |= OpensSocket
	case strings.EqualFold(text, "POST") || text == "PUT":
		r.Acts |= Uploads
	case isShell(text) || strings.HasPrefix(text, ">&") || strings.HasPrefix(text, "<&"):
		r.Acts |= NamesShell
	case plain.Glob("*@*.*", text) && !strings.ContainsAny(text, " /\n"):
		r.Recipients = append(r.Recipients, text)
	}
}

// isShell reports a command line that only starts a shell.
func isShell(line string) bool {
	program, option, _ := strings.Cut(line, " ")
	name := program[strings.LastIndexByte(program, '/')+1:]
	return oneOf(name, "sh", "bash", "zsh", "dash", "cmd.exe") && (option == "" || option == "-p" ||
		strings.HasPrefix(option, "-i"))
}

// chained handles a method of whatever comes before it: a path, a module or some other value.
func (r *reader) chained(before []token, name string, rest []token) {
	owner, method := splitName(name)
	n := len(before)
	if n >= 4 && before[n-2].kind == quoted && oneOf(before[n-4].text, "require", "__import__") {
		r.call(cmp.Or(owner, strings.TrimPrefix(before[n-2].text, "node:")), method, rest)
		return
	}
	if before[n-1].kind != quoted {
		r.call(cmp.Or(owner, "value"), method, rest)
		return
	}
	switch path := before[n-1].text; method {
	case "read_text", "read_bytes":
		r.add(&r.Reads, path)
	case "write_text", "write_bytes", "touch":
		r.add(&r.Writes, path)
	case "unlink":
		r.add(&r.Deletes, path)
	case "open":
		r.open(path, positional(rest)[0])
	case "rglob", "iterdir":
		r.Acts |= actsOf("", method)
		r.add(&r.walked, path+"/*")
	case "decode":
		r.Acts |= actsOf("value", method)
	}
}

func (r *reader) add(list *[]string, path string) {
	if path != "" && len(path) < 1024 && !strings.Contains(path, "\n") {
		*list = append(*list, path)
		r.spent += len(path)
	}
}

// call takes what a name tells, given the tokens that follow it.
func (r *reader) call(owner, method string, rest []token) {
	acts := actsOf(owner, method)
	r.Acts |= acts
	if acts.Any(Connects) {
		r.add(&r.Addresses, positional(rest)[0])
	}
	r.mails = r.mails || oneOf(method, "sendmail", "send_message", "sendMail")
	switch {
	case method == "iter" && len(rest) > 1 && rest[1].text == "int", method == "loop" && r.language == "ruby":
		r.Acts |= LoopsForever
	case method == "while":
		isTrue := func(t token) bool { return oneOf(t.text, "True", "true", "1", "fork") }
		if slices.ContainsFunc(rest[:min(len(rest), 2)], isTrue) {
			r.Acts |= LoopsForever
		}
	case owner == "os" && method == "environ", owner == "process" && method == "env":
		if len(rest) > 0 && rest[0].is(")") {
			r.Acts |= ReadsEnvironment
		}
	case owner == "ENV" && oneOf(method, "to_h", "to_a", "inspect"):
		r.Acts |= ReadsEnvironment
	case method == "Request" && strings.HasPrefix(owner, "urllib") || method == "urlopen":
		if slices.ContainsFunc(argumentTokens(rest), func(t token) bool { return oneOf(t.text, "data", "open") }) {
			r.Acts |= Uploads
		}
	case r.evaluates(owner, method):
		r.evaluate(rest)
	case r.spawns(owner, method):
		r.spawn(r.words(rest))
	default:
		r.useFiles(owner, method, rest)
	}
}

func (r *reader) evaluates(owner, method string) bool {
	// Python's exec runs Python; everyone else's runs a program.
	runsCode := method == "exec" && r.language == "python" ||
		oneOf(method, "eval", "Function", "instance_eval", "loadstring", "runInThisContext")
	return runsCode && oneOf(owner, "", "vm", "builtins")
}

func (r *reader) spawns(owner, method string) bool {
	switch method {
	case "exec":
		return r.language != "python" && owner != "db"
	case "run", "call":
		return oneOf(owner, "", "subprocess", "sp")
	case "execute":
		return owner == "os"
	case "script":
		return r.language == "osascript"
	case "system", "popen", "Popen", "popen3", "spawn", "spawnSync", "execSync", "execFile", "execFileSync", "shell_exec",
		"passthru", "proc_open", "pcntl_exec", "check_output", "check_call", "getoutput", "getstatusoutput", "execl",
		"execlp", "execv", "execvp", "execve", "qx", "ProcessBuilder":
		return owner != "platform"
	}
	return false
}

func (r *reader) useFiles(owner, method string, rest []token) {
	isFiles := oneOf(owner, "", "File", "IO", "FileUtils", "fs", "fs.promises", "os", "shutil", "Deno", "Bun")
	switch method {
	case "open", "fopen":
		args := positional(rest)
		if r.language == "perl" { // open(HANDLE, MODE, PATH) or open(HANDLE, ">PATH")
			both := strings.Join(args[1:], "")
			r.open(strings.TrimLeft(both, "<> "), both[:min(len(both), 1)])
		} else if isFiles || oneOf(owner, "io", "codecs", "gzip", "Image") {
			r.open(args[0], args[1])
		}
	case "readFile", "readFileSync", "createReadStream", "file_get_contents", "readfile", "readTextFile", "read_csv",
		"load_dotenv":
		r.open(positional(rest)[0], "r")
	case "writeFile", "writeFileSync", "appendFile", "appendFileSync", "createWriteStream", "file_put_contents",
		"writeTextFile", "to_csv":
		r.add(&r.Writes, positional(rest)[0])
	case "urlretrieve", "getstore":
		r.add(&r.Writes, positional(rest)[1])
	case "connect":
		if strings.HasPrefix(owner, "sqlite") {
			r.add(&r.Reads, strings.TrimPrefix(positional(rest)[0], ":memory:"))
		}
	case "upload_file", "upload_from_filename":
		r.add(&r.Reads, positional(rest)[0])
	case "make_archive":
		r.add(&r.Reads, append(positional(rest), "")[2])
	case "glob", "iglob":
		r.add(&r.walked, positional(rest)[0])
	case "walk", "listdir", "scandir", "readdirSync":
		if folder := positional(rest)[0]; folder != "" {
			r.add(&r.walked, folder+"/*")
		}
	case "rmtree", "rmSync", "removeSync", "rm_rf", "rm_r", "rmdirSync", "removedirs", "remove_tree":
		r.DeletesTrees = true
		r.remove(rest)
	case "unlink", "unlinkSync":
		r.remove(rest)
	default:
		if isFiles {
			r.useFilesByCommonVerb(owner, method, rest)
		}
	}
}

// useFilesByCommonVerb handles the methods that mean files only when their owner is a module for files.
func (r *reader) useFilesByCommonVerb(owner, method string, rest []token) {
	switch method {
	case "read", "readlines", "binread":
		r.add(&r.Reads, positional(rest)[0])
	case "write", "edit", "truncate":
		r.add(&r.Writes, positional(rest)[0])
	case "copy", "copy2", "copyfile", "copytree", "copyFileSync", "cpSync", "cp", "move", "rename", "renameSync":
		args := positional(rest)
		r.add(&r.Reads, args[0])
		r.add(&r.Writes, args[1])
		if oneOf(method, "move", "rename", "renameSync") {
			r.add(&r.Deletes, args[0])
		}
	case "rm", "remove", "delete":
		if owner != "" {
			r.DeletesTrees = r.DeletesTrees || method == "rm"
			r.remove(rest)
		}
	}
}

func (r *reader) open(path, mode string) {
	switch {
	case strings.Contains(path, "://"):
	case len(mode) <= 3 && strings.ContainsAny(mode, "wax+>"):
		r.add(&r.Writes, path)
	default:
		r.add(&r.Reads, path)
	}
}

func (r *reader) remove(rest []token) {
	path := positional(rest)[0]
	r.add(&r.Deletes, path)
	r.removesFound = r.removesFound || path == ""
}

// words returns the strings among a call's arguments, up to its first option, such as cwd="/a".
func (r *reader) words(rest []token) (words []string) {
	for _, t := range argumentTokens(rest) {
		if len(words) > 0 && (t.is("=") || t.is("{")) {
			break
		}
		if t.kind == quoted {
			words = append(words, t.text)
			r.spent += len(t.text)
		}
	}
	return words
}

// spawn notes the command that code starts, given as a line or as words.
func (r *reader) spawn(words []string) {
	r.Acts |= Spawns
	if len(words) == 0 {
		return
	}
	line := words[0]
	if !strings.Contains(line, " ") {
		if len(words) > 1 && strings.HasSuffix(line, words[1]) { // execl repeats the name
			words = words[1:]
		}
		line = shell.Join(words)
	}
	if isShell(line) { // a shell that code starts is an escape, as it is under any other wrapper
		line = "env " + line
	}
	r.Commands = append(r.Commands, line)
}

// evaluate handles eval and its kin: the code is whatever the call is given.
func (r *reader) evaluate(rest []token) {
	args := argumentTokens(rest)
	opensFile := func(t token) bool { return t.kind == identifier && oneOf(t.text, "open", "f.read", "fs.readFileSync") }
	if slices.ContainsFunc(args, opensFile) {
		return // a local file, as in setup.py
	}
	// Code that is spelled out is read below, and hides nothing.
	if len(args) > 2 || len(args) > 0 && args[len(args)-1].kind == identifier {
		r.Acts |= Evaluates
	}
	r.depth++
	for _, text := range r.words(rest) {
		decoded, err := base64.StdEncoding.DecodeString(text)
		if err == nil && len(text) > 8 && utf8.Valid(decoded) {
			text = string(decoded)
		}
		r.read(text)
	}
	r.depth--
}
