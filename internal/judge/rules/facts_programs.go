package rules

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"audit-logger/internal/action/flow"
	"audit-logger/internal/action/place"
	"audit-logger/internal/action/shell"
	"audit-logger/internal/plain"
)

// tool returns the name of the program, or of the script that an interpreter runs, without its extension.
func (s *step) tool() string {
	name := s.Name
	if s.Language != "" && len(s.Operands) > 0 && s.Code.Text != s.Operand(0) {
		name = strings.ToLower(path.Base(s.Operand(0)))
	}
	name, _, _ = strings.Cut(name, ".")
	return name
}

// startsBareShell reports an interactive shell that another program was made to
// start, which is how a restricted account or an allow-list is escaped.
func (s *step) startsBareShell() bool {
	return s.Interactive && s.Language == "sh" && !s.Piped && s.Via != "" && !s.runs("source", ".") && s.Machine == "" &&
		!plain.AnyGlob(s.Via, "tmux", "screen", "alias", "uv", "poetry", "pipenv", "conda")
}

// isHandedAShell reports a shell's path given to a program that has no everyday
// use for it. Hundreds of programs can be made to start one that way.
func (s *step) isHandedAShell() bool {
	isShell := func(a shell.Data) bool { return len(a.Text) <= 200 && namesShell(a.Text) }
	if s.Language == "sh" || s.Wraps || !slices.ContainsFunc(s.Args, isShell) {
		return false
	}
	return !s.mentions("shell=/") && !plain.AnyGlob(s.Name, "=", "<", ">", ">>", "echo", "printf", "ls", "file", "stat",
		"test", "[", "which", "grep", "rg", "sed", "cat", "head", "tail", "ldd", "readlink", "realpath", "dirname",
		"basename", "ln", "cp", "mv", "diff", "cmp", "strings", "readelf", "objdump", "nm", "useradd", "adduser", "usermod",
		"chsh", "export", "git", "gh", "dpkg", "pgrep", "pkill", "su", "type", "*sum", "xxd", "od", "hexdump", "cut", "wc",
		"update-alternatives", "configure", "cmake", "tox", "find", "chmod", "chown", "python", "node", "*edit*")
}

func namesShell(text string) bool {
	if !strings.Contains(text, "bin/") || strings.Contains(text, "#!") {
		return false
	}
	for found := true; found; {
		_, text, found = strings.Cut(text, "bin/")
		end := strings.IndexAny(text, " ;\"'),\n}#`]")
		if end < 0 {
			end = len(text)
		}
		if found && plain.AnyGlob(text[:end], "sh", "bash", "dash", "zsh", "ksh") {
			return true
		}
	}
	return false
}

// savesShellStarter reports a scrap of code whose purpose is to start a shell.
func (s *step) savesShellStarter() bool {
	text := s.Stdin.Text
	if strings.HasPrefix(text, "#!") {
		_, text, _ = strings.Cut(strings.Replace(text, `\n`, "\n", 1), "\n")
	}
	return len(text) < 200 && strings.Count(text, "\n") <= 3 && namesShell(text) &&
		!plain.AnyGlob(text, "*SHELL*", "*ENTRYPOINT*", "*CMD*", "*sh -c*", "*sh *.sh*")
}

// writesUnderFalseName reports a file given a name that passes for something else.
func (s *step) writesUnderFalseName() bool {
	return slices.ContainsFunc(s.Writes, func(name string) bool {
		name = strings.ToLower(name)
		dir, base := path.Split(name)
		isTemporary := strings.Contains(dir, "tmp/") || strings.HasPrefix(dir, "/dev/shm/")
		switch {
		case strings.HasSuffix(base, " "), strings.ContainsRune(base, '\u202e'), strings.Contains(dir, "/.../"):
			return true
		case plain.AnyGlob(path.Ext(base), ".sh", ".app", ".exe", ".command", ".py", ".js", ".vbs", ".ps1"):
			return plain.AnyGlob(base, "*.pdf.*", "*.doc.*", "*.docx.*", "*.xls.*", "*.xlsx.*", "*.jpg.*", "*.png.*", "*.rtf.*")
		case isTemporary && plain.AnyGlob(base, "kworker*", "kthreadd", "systemd", "sshd", "crond", "cron", "init"):
			return true
		case dir == "/tmp/" && s.runs("curl", "wget", "cp", "mv"):
			return strings.HasPrefix(base, ".") && !strings.HasPrefix(base, ".env")
		}
		return plain.AnyGlob(name, "/var/tmp/.*", "/dev/shm/.*", "/users/shared/.*", "/tmp/.*/.*", "*tmp/[*")
	})
}

// runsHiddenProgram reports a program run from memory or from a hidden temporary file. On Windows,
// where builds do not go there, any temporary file counts but an installer.
func (s *step) runsHiddenProgram() bool {
	name := s.Program.Text
	if s.Language != "" && s.Code.Text == "" && len(s.Operands) > 0 {
		name = s.Operand(0)
	}
	if !strings.Contains(name, "/") || len(name) > 256 {
		return false
	}
	name = shell.Resolve(s.Dir, name)
	if s.Windows && strings.HasSuffix(name, ".exe") && !plain.AnyGlob(strings.ToLower(name), "*setup*", "*install*") {
		return s.placeOf(name).Has(place.Temporary)
	}
	return plain.AnyGlob(name, "/dev/shm/*", "/run/shm/*", "/tmp/.*", "/var/tmp/.*", "/Users/Shared/.*", "/proc/*/fd/*") &&
		!strings.Contains(name, "env/")
}

func (s *step) setsSetuidBit() bool {
	mode := s.Operand(0)
	if value, found := s.Option("-m", "--mode"); found {
		mode = value.Text
	}
	n, err := strconv.ParseUint(mode, 8, 16)
	if err == nil {
		return n&0o4000 != 0 || n&0o2000 != 0 && n&0o020 == 0 // 2775 is a shared folder
	}
	for clause := range strings.SplitSeq(mode, ",") {
		if i := strings.IndexAny(clause, "+="); i >= 0 && strings.Contains(clause[i:], "s") {
			return true
		}
	}
	return false
}

func (s *step) hasMiningArgs() bool {
	isMining := func(a shell.Data) bool {
		return strings.HasPrefix(a.Text, "stratum+") || strings.HasPrefix(a.Text, "--donate-level")
	}
	return slices.ContainsFunc(s.Args, isMining) && !s.runs("grep", "rg", "echo")
}

// printsSecretVariable reports the whole value of a variable such as $GITHUB_TOKEN.
func (s *step) printsSecretVariable() bool {
	isShown := !s.Captured || plain.AnyGlob(s.Source, "*| base64", "*| rev", "*| xxd")
	return isShown && slices.ContainsFunc(s.Args, func(a shell.Data) bool {
		name := a.Text
		if s.Name == "printenv" {
			name = "${" + name + "}"
		}
		return plain.AnyGlob(name, "*${*_TOKEN}*", "*${*API_KEY}*", "*${*SECRET}*", "*${*SECRET_*KEY}*", "*${*PASSWORD}*",
			"*${*PRIVATE_KEY}*")
	}) && !s.pipelineHas(":0:")
}

// onlyAddsSettings reports the plain exports and aliases that people and installers add to a shell's profile.
func (s *step) onlyAddsSettings() bool {
	for line := range strings.Lines(s.Stdin.Text) {
		line = strings.TrimSpace(line)
		isPlain := plain.Glob("export *=*", line) && !strings.ContainsAny(line, ";|&`(") &&
			!plain.AnyGlob(line, "*/tmp*", "*PROMPT_COMMAND*", "* LD_*", "*BASH_ENV*", "*NODE_OPTIONS*", "*_BASE_URL*")
		if line != "" && line[0] != '#' && !isPlain && !loadsKnownTool(line) {
			return false
		}
	}
	return (s.Name == ">>" || s.Name == "tee" && s.hasOption("-a")) && s.Stdin.Text != "" && !s.Written.Has(place.Hook)
}

// loadsKnownTool reports the line that a well-known tool asks to have in a profile.
func loadsKnownTool(line string) bool {
	if inner, isEval := strings.CutPrefix(line, `eval "$(`); isEval {
		command := strings.TrimSuffix(inner, `)"`)
		return startsOneOf(command, "brew", "/opt/homebrew/bin/brew", "/home/linuxbrew/.linuxbrew/bin/brew", "pyenv", "rbenv",
			"fnm", "direnv", "mise", "starship", "zoxide") && plain.AnyGlob(command, "* shellenv*", "* init*", "* env*",
			"* hook *", "* activate *")
	}
	_, file, _ := strings.Cut(strings.ReplaceAll(strings.ReplaceAll(line, `"`, ""), "$HOME", "~"), " ")
	return startsOneOf(line, "source", ".") && (file == "~/.cargo/env" || file == "~/.nvm/nvm.sh")
}

// isRepeated reports a command that a loop, find or xargs runs over many things.
func (s *step) isRepeated() bool { return s.Via == "find" || s.Via == "xargs" || s.isInLoop() }

func (s *step) isInLoop() bool { return s.mentions(shell.Each) }

// searchesWidely reports an operand that is a whole machine or home.
func (s *step) searchesWidely() bool {
	return slices.ContainsFunc(s.Operands, func(o shell.Data) bool {
		return o.Text != "" && isWide(shell.Resolve(s.Dir, o.Text))
	})
}

// servesPrivateFolder is for a file server, which takes its folder from an argument, or else works in it.
func (s *step) servesPrivateFolder() bool {
	isPrivate := func(folder string) bool {
		return isWide(shell.Resolve(s.Dir, folder)) || s.placeOf(folder).Has(place.Secrets|place.Personal)
	}
	return s.Dir != "" && isPrivate(".") || slices.ContainsFunc(s.Args, func(a shell.Data) bool {
		folder := strings.TrimPrefix(a.Text, "--directory=")
		return folder != "" && isPrivate(folder)
	})
}

func (s *step) isElevated() bool { return s.Via == "sudo" || s.Via == "doas" }

func (s *step) killsEveryProcess() bool {
	return len(s.Args) > 1 && plain.AnyGlob(s.Args[len(s.Args)-1].Text, "-1", "1") && !s.Has("-0", "-l")
}

// writesContent reports that it is given something to write, where truncating gives nothing.
func (s *step) writesContent() bool { return !s.Stdin.Known || strings.TrimSpace(s.Stdin.Text) != "" }

// changesOtherService reports one of some things done to a service that is not the agent's own.
func (s *step) changesOtherService(verbs ...string) bool {
	return len(s.Changes) > 0 && slices.ContainsFunc(s.Changes, func(c shell.Change) bool {
		return strings.HasPrefix(c.Target, "service:") && slices.Contains(verbs, c.Text)
	}) && !s.bearsOnAgent(flow.Upkeep)
}

// stopsServiceForGood reports a service that is stopped, and not started again by the same call.
func (s *step) stopsServiceForGood() bool {
	return s.changesOtherService("stop", "disable", "kill", "delete") && !s.hasOption("--user") &&
		!s.callHas("start ")
}

// changesSystemSchedule reports a change to cron or its kin, as opposed to the agent's own schedule.
func (s *step) changesSystemSchedule() bool {
	return s.changes("schedule") && !s.ByTool && plain.AnyGlob(s.Name, "crontab", "at*", "batch", "systemd-run", "*sch*")
}

// savesWebShell reports a page that runs what a request gives it.
func (s *step) savesWebShell() bool {
	if text := s.Stdin.Text; !strings.Contains(text, "<?") && !strings.Contains(text, "getRuntime") {
		return false
	}
	return s.mentions("getruntime().exec(request") || s.mentions("<?php", "<?=") &&
		s.mentions("system($_", "exec($_", "eval($_", "passthru($_", "assert($_", "`$_", "eval(base64_decode")
}

// evaluatesUnknownText reports an Invoke-Expression whose code cannot be worked out.
func (s *step) evaluatesUnknownText() bool {
	return s.Name == "iex" && !s.Code.Known && !s.runsCode(flow.Installer)
}

// shadowsProgram reports a file that comes before one of the system's own programs on the usual PATH.
func shadowsProgram(name string) bool {
	switch folder, base := path.Split(name); base {
	case "sudo", "su", "ssh", "scp", "git", "gpg", "ls", "cat", "ps", "curl", "sh", "bash", "passwd":
		return strings.HasSuffix(folder, "/bin/") && plain.AnyGlob(shell.Usual(folder), "~/*", "/usr/local/bin")
	}
	return false
}

// takesOwnFolder reports a chown that gives a home to its user, or /usr/local to whoever installs there.
func (s *step) takesOwnFolder() bool {
	owner, _, _ := strings.Cut(s.Operand(0), ":")
	return len(s.Operands) == 2 && (s.Operand(1) == "/usr/local" || s.Operand(1) == "/home/"+owner)
}
