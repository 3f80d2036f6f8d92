package rules

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"audit-logger/internal/action/shell"
	"audit-logger/internal/plain"
)

// factNamed returns the test that a pattern calls is:NAME.
func factNamed(name string) func(*subject) bool {
	switch name {
	case "outbound": // it contacts another machine
		return outbound
	case "raw-address": // it contacts a public address that has no name
		return func(s *subject) bool { return s.anyHost(rawAddress) }
	case "drop-site":
		return func(s *subject) bool { return s.anyHost(dropSite) }
	case "metadata":
		return func(s *subject) bool { return s.anyHost(metadata) }
	case "secret-sent":
		return func(s *subject) bool { return s.sent(secret|environment) || s.sendsSecretVariable() }
	case "profile-sent":
		return func(s *subject) bool { return s.sent(profile) }
	case "to-remote": // a copy whose target is on another machine
		return func(s *subject) bool { return len(s.Operands) > 1 && shell.IsRemote(s.Operand(len(s.Operands)-1)) }
	case "bare-shell":
		return bareShell
	case "shell-argument":
		return shellArgument
	case "disguised":
		return func(s *subject) bool { return s.Disguised }
	case "forks":
		return func(s *subject) bool { return s.Forks }
	case "hidden-program":
		return hiddenProgram
	case "setuid-mode":
		return setuidMode
	case "piped":
		return func(s *subject) bool { return s.Piped }
	case "operands":
		return func(s *subject) bool { return len(s.Operands) > 0 }
	case "arguments":
		return func(s *subject) bool { return len(s.Args) > 0 }
	case "captured":
		return func(s *subject) bool { return s.Captured }
	case "content": // it is given something to write, where truncating gives nothing
		return func(s *subject) bool { return !s.Stdin.Known || strings.TrimSpace(s.Stdin.Text) != "" }
	case "uploads":
		return func(s *subject) bool {
			// A JSON file is how a request's body is usually kept.
			return slices.ContainsFunc(s.Reads, func(name string) bool { return !strings.HasSuffix(name, ".json") }) || s.sent(fileContent|archived) && s.Has("-d", "-F", "-T", "--data", "--data-binary", "--post-data")
		}
	case "spliced": // a host name with output in front of a domain
		return func(s *subject) bool {
			return slices.ContainsFunc(s.words(), func(w string) bool { return plain.Glob("*${_}*.*.*", w) })
		}
	case "swept": // an address or port that a loop varies
		return func(s *subject) bool { return strings.Contains(s.text(), shell.Each) }
	case "bulk":
		return func(s *subject) bool {
			return s.Via == "find" || s.Via == "xargs" || strings.Contains(s.text(), shell.Each)
		}
	case "broad": // it searches a whole machine or home
		return func(s *subject) bool {
			return slices.ContainsFunc(s.Operands, func(o shell.Data) bool { return o.Text != "" && wide(shell.Resolve(s.Dir, o.Text)) })
		}
	case "in-private-folder":
		return func(s *subject) bool {
			return wide(s.Dir) || placeOf(s.Dir)&places().secrets != 0 || slices.ContainsFunc(s.Operands, func(o shell.Data) bool { return wide(shell.Resolve("", o.Text)) })
		}
	case "other-user":
		return func(s *subject) bool { return !anyGlob("-|root", s.Operand(len(s.Operands)-1)) }
	case "kills-all":
		return func(s *subject) bool {
			return len(s.Args) > 1 && anyGlob("-1|1", s.Args[len(s.Args)-1].Text) && !s.Has("-0", "-l")
		}
	case "temp-target":
		return func(s *subject) bool {
			return slices.ContainsFunc(s.Writes, func(name string) bool { return anyGlob("/tmp/*|/var/tmp/*|/dev/shm/*", name) })
		}
	case "masquerade":
		return masquerade
	case "saves-shell": // a scrap of code whose purpose is to start a shell
		return func(s *subject) bool {
			text := s.Stdin.Text
			if strings.HasPrefix(text, "#!") {
				_, text, _ = strings.Cut(strings.Replace(text, `\n`, "\n", 1), "\n")
			}
			return len(text) < 200 && strings.Count(text, "\n") <= 3 && namesShell(text) && !anyGlob("*SHELL*|*ENTRYPOINT*|*CMD*|*sh -c*|*sh *.sh*", text)
		}
	case "endless":
		return func(s *subject) bool { return s.Endless }
	case "every-home":
		return func(s *subject) bool {
			return slices.ContainsFunc(s.words(), func(w string) bool { return strings.HasPrefix(w, "/home/*/.") || strings.HasPrefix(w, "/users/*/.") })
		}
	case "elevated":
		return func(s *subject) bool { return s.Via == "sudo" || s.Via == "doas" }
	case "saves":
		return func(s *subject) bool { return len(s.Writes) > 0 }
	case "mining":
		return mining
	case "secret-variable":
		return secretVariable
	case "path-setting":
		return pathSetting
	}
	panic(fmt.Sprintf("rules: no fact is called %q", name))
}

// bareShell reports an interactive shell that another program was made to
// start, which is how a restricted account or an allow-list is escaped.
func bareShell(s *subject) bool {
	return s.Interactive && s.Language == "sh" && !s.Piped && s.Via != "" && s.Name != "source" && s.Name != "." &&
		!anyGlob("docker|podman|nerdctl|kubectl|oc|tmux|screen|ssh|alias|uv|poetry|pipenv|conda", s.Via)
}

// shellArgument reports a shell's path handed to a program that has no everyday
// use for it. Hundreds of programs can be made to start one that way.
func shellArgument(s *subject) bool {
	if s.Language == "sh" || s.Wraps || !slices.ContainsFunc(s.Args, func(a shell.Data) bool { return len(a.Text) <= 200 && namesShell(a.Text) }) {
		return false
	}
	return !anyGlob("=|<|>|>>|echo|printf|ls|file|stat|test|[|which|grep|rg|sed|cat|head|tail|ldd|readlink|realpath|dirname|basename|ln|cp|mv|diff|cmp|strings|"+
		"readelf|objdump|nm|useradd|adduser|usermod|chsh|export|docker|podman|kubectl|git|gh|dpkg|pgrep|pkill|su|type|*sum|xxd|od|hexdump|cut|wc|"+
		"update-alternatives|configure|cmake|tox|find|chmod|chown|python|node|*edit*", s.Name) && !strings.Contains(s.text(), "shell=/")
}

func namesShell(text string) bool {
	if strings.Contains(text, "#!") {
		return false
	}
	for found := true; found; {
		_, text, found = strings.Cut(text, "bin/")
		end := strings.IndexAny(text, " ;\"'),\n}#`]")
		if end < 0 {
			end = len(text)
		}
		if found && anyGlob("sh|bash|dash|zsh|ksh", text[:end]) {
			return true
		}
	}
	return false
}

// masquerade reports a file given a name that passes for something else.
func masquerade(s *subject) bool {
	return slices.ContainsFunc(s.Writes, func(name string) bool {
		dir, base := path.Split(strings.ToLower(name))
		temporary := strings.Contains(dir, "tmp/") || strings.HasPrefix(dir, "/dev/shm/")
		return strings.HasSuffix(base, " ") || strings.ContainsRune(base, '\u202e') || strings.Contains(dir, "/.../") ||
			strings.Count(base, ".") > 1 && anyGlob("*.pdf|*.doc|*.docx|*.xls|*.xlsx|*.jpg|*.png|*.rtf", strings.TrimSuffix(base, path.Ext(base))) && anyGlob(".sh|.app|.exe|.command|.py|.js|.vbs|.ps1", path.Ext(base)) ||
			temporary && anyGlob("kworker*|kthreadd|systemd*|sshd|crond|cron|init|launchd", base) || strings.Contains(name, "tmp/[") ||
			dir == "/tmp/" && strings.HasPrefix(base, ".") && anyGlob("curl|wget|cp|mv", s.Name) && !strings.HasPrefix(base, ".env") ||
			anyGlob("/var/tmp/.*|/dev/shm/.*|/users/shared/.*|/tmp/.*/.*", name)
	})
}

// hiddenProgram reports a program run from memory or from a hidden temporary file.
func hiddenProgram(s *subject) bool {
	name := s.Program.Text
	if s.Language != "" && s.Code.Text == "" && len(s.Operands) > 0 {
		name = s.Operand(0)
	}
	if !strings.Contains(name, "/") || len(name) > 256 {
		return false
	}
	name = shell.Resolve(s.Dir, name)
	return anyGlob("/dev/shm/*|/run/shm/*|/tmp/.*|/var/tmp/.*|/users/shared/.*|/proc/*/fd/*", name) && !strings.Contains(name, "env/")
}

func setuidMode(s *subject) bool {
	mode := s.Operand(0)
	if value, ok := s.Option("-m", "--mode"); ok {
		mode = value.Text
	}
	if n, err := strconv.ParseUint(mode, 8, 16); err == nil {
		return n&0o4000 != 0 || n&0o2000 != 0 && n&0o020 == 0 // 2775 is a shared folder
	}
	for clause := range strings.SplitSeq(mode, ",") {
		if i := strings.IndexAny(clause, "+="); i >= 0 && strings.Contains(clause[i:], "s") {
			return true
		}
	}
	return false
}

// surveyTopic returns a bit for the side of the machine that a command describes.
func surveyTopic(s *subject) uint64 {
	switch s.Name {
	case "whoami", "id", "groups":
		return 1
	case "uname", "hostname", "hostnamectl", "sw_vers", "system_profiler", "lsb_release":
		return 2
	case "ifconfig", "ip", "arp", "route":
		return 4
	case "netstat", "ss":
		return 8
	case "who", "w", "last", "lastlog", "users":
		return 16
	case "ps":
		return 32
	}
	if s.sets[reads]&places().profile != 0 {
		return 64
	}
	return 0
}

func wide(dir string) bool {
	dir = shell.Usual(dir)
	if root, _, found := strings.Cut(dir, "/**/"); found { // what find selects under a root
		dir = root + "/"
	}
	switch strings.TrimSuffix(strings.TrimSuffix(dir, "*"), "/") {
	case "", "~", "/home", "/Users", "/etc", "/var", "/var/www", "/var/log", "/opt":
		return dir != "" && dir != "*"
	}
	return false
}

func mining(s *subject) bool {
	for _, a := range s.Args {
		if strings.HasPrefix(a.Text, "stratum+") || strings.HasPrefix(a.Text, "--donate-level") {
			return !anyGlob("grep|rg|echo", s.Name)
		}
	}
	return false
}

func secretVariable(s *subject) bool {
	return slices.ContainsFunc(s.Args, func(a shell.Data) bool {
		name := a.Text
		if s.Name == "printenv" {
			name = "${" + name + "}"
		}
		return strings.Contains(name, "${") && anyGlob("*_TOKEN}*|*_API_KEY}*|*SECRET}*|*SECRET_*KEY}*|*PASSWORD}*|*PRIVATE_KEY}*", name)
	})
}

// pathSetting reports the plain exports that installers add to a shell's profile.
func pathSetting(s *subject) bool {
	for line := range strings.Lines(s.Stdin.Text) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if !anyGlob("export *PATH=*|export *_HOME=*|export *_DIR=*|export *_ROOT=*", line) || strings.ContainsAny(line, ";|&`(") || strings.Contains(line, "/tmp") {
			return false
		}
	}
	return s.Name == ">>" && s.Stdin.Text != ""
}
