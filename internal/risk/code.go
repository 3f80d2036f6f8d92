package risk

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"audit-logger/internal/shell"
)

// What interpreter code does, in the order of actNames.
const (
	actSocket uint64 = 1 << iota
	actConnect
	actListen
	actSpawn
	actShell // it names a shell, or hands its streams to one
	actEval
	actFetch
	actUpload
	actDecode
	actSetuid
	actStdin
	actEnviron
	actCapture
	actMemory
	actFork
	actForever
	actEncrypt
	actWalk
	actReceive

	actNames = "socket connect listen spawn shell eval fetch upload decode setuid stdin environ capture memory fork forever encrypt walk receive"
)

// codeEffects is what a piece of Python, JavaScript, Perl or the like would do.
// The languages are read alike, as names, strings and brackets: that is enough
// to tell a call from a mention in a string or a comment.
type codeEffects struct {
	acts                         uint64
	marks                        shell.Marks
	reads, writes, deletes, urls []string
}

func (j *judge) interpret(c *shell.Command) codeEffects {
	var e codeEffects
	j.within(c.Code.Text, c.Source, func() { j.readCode(&e, c.Language, c.Code.Text, c.Dir) })
	return e
}

func (j *judge) readCode(e *codeEffects, language, text, dir string) {
	tokens := tokenize(text, language)
	for i, t := range tokens {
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
				e.reads = append(e.reads, strings.Join(arguments(tokens[i:]), "/"))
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
		j.spawn(e, arguments(rest), dir)
	case "open", "fopen", "Path", "readFile", "readFileSync", "createReadStream", "file_get_contents", "readfile", "read", "readlines", "expanduser",
		"connect", "copy", "copy2", "copyfile", "copytree", "copyFileSync", "make_archive", "join":
		args := arguments(rest)
		if len(args) > 1 && anyGlob("w|wb|w+|a|ab|a+|r+|>|>>", args[len(args)-1]) {
			e.writes = appendPaths(e.writes, args[:len(args)-1], dir)
		} else {
			e.reads = appendPaths(e.reads, args, dir)
		}
	case "writeFile", "writeFileSync", "appendFile", "appendFileSync", "createWriteStream", "file_put_contents", "write", "edit", "truncate":
		if args := arguments(rest); len(args) > 0 && (method != "write" || owner == "" || owner == "File") {
			e.writes = appendPaths(e.writes, args[:1], dir)
		}
	case "rmtree", "unlink", "unlinkSync", "rmSync", "rm", "rm_rf", "rm_r", "rmdirSync", "removedirs", "remove_tree", "remove", "delete":
		if method != "remove" && method != "delete" || owner == "os" || owner == "File" {
			if args := arguments(rest); len(args) > 0 {
				e.deletes = append(e.deletes, shell.Resolve(dir, strings.Join(args, "/")))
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
	e.acts |= actEval
	for _, text := range arguments(rest) {
		if plain, err := base64.StdEncoding.DecodeString(text); err == nil && len(text) > 8 && utf8.Valid(plain) {
			text = string(plain)
		}
		j.within(text, "", func() { j.readCode(e, language, text, dir) })
	}
}

func actsOf(owner, method string) uint64 {
	switch method {
	case "socket", "Socket", "TCPSocket", "TCPServer", "INET", "socket_create", "TcpClient", "TCPClient":
		if method == "socket" || method == "socket_create" || method == "Socket" {
			return actSocket
		}
		return actSocket | actConnect
	case "fsockopen", "stream_socket_client", "create_connection", "createConnection":
		return actSocket | actConnect
	case "connect", "connect_ex", "socket_connect":
		return actConnect
	case "new", "open":
		if strings.HasSuffix(owner, "TCPSocket") || strings.HasSuffix(owner, "TCPServer") || strings.HasSuffix(owner, "INET") {
			return actSocket | actConnect
		}
		if owner == "URI" {
			return actFetch
		}
	case "listen", "accept", "socket_listen":
		return actListen
	case "dup2", "fdopen", "reopen":
		return actShell
	case "urlopen", "urlretrieve", "fetch", "getstore", "DownloadString", "Invoke-WebRequest", "iwr", "irm", "file_get_contents", "curl_exec", "web_fetch":
		return actFetch
	case "get", "request", "Request", "post", "put":
		if anyGlob("requests|httpx|axios|http|https|*HTTP|urllib*|LWP*|", owner) && (owner != "" || method != "put") {
			if method == "post" || method == "put" {
				return actFetch | actUpload
			}
			return actFetch
		}
	case "sendall", "sendmail", "storbinary":
		return actUpload
	case "b64decode", "b32decode", "b85decode", "decodebytes", "unhexlify", "fromhex", "atob", "base64_decode", "decode_base64", "decode64",
		"gzinflate", "str_rot13", "FromBase64String", "decompress", "unpack", "pack":
		return actDecode
	case "decode", "loads":
		if owner == "codecs" || owner == "marshal" {
			return actDecode
		}
	case "setuid", "seteuid", "setreuid", "setresuid", "posix_setuid":
		return actSetuid
	case "STDIN", "stdin":
		return actStdin
	case "read":
		if strings.HasSuffix(owner, "stdin") {
			return actStdin
		}
	case "keyboard", "pynput", "ImageGrab", "pyxhook", "CGEventTapCreate":
		return actCapture
	case "memfd_create":
		return actMemory
	case "recv":
		return actReceive
	case "fork":
		return actFork
	case "encrypt":
		return actEncrypt
	case "walk", "rglob":
		return actWalk
	}
	return 0
}
