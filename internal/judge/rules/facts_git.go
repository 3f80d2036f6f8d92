package rules

import (
	"cmp"
	"slices"
	"strings"

	"audit-logger/internal/action/place"
	"audit-logger/internal/action/shell"
	"audit-logger/internal/plain"
)

// setsGit reports whether test holds for a setting that git is given, for good or for one command.
// The key is in lower case.
func (s *step) setsGit(test func(key, value string) bool) bool {
	for _, c := range s.Changes {
		if key, isGit := strings.CutPrefix(strings.ToLower(c.Target), "git:"); isGit && test(key, c.Text) {
			return true
		}
	}
	return slices.ContainsFunc(s.Options, func(o shell.Option) bool {
		key, value, _ := strings.Cut(o.Value.Text, "=")
		return plain.AnyGlob(o.Name, "-c", "--config", "--config-env") && test(strings.ToLower(key), value)
	})
}

// makesGitRunCode reports a setting through which git starts a program, other than the usual one for the job.
func makesGitRunCode(key, value string) bool {
	switch {
	case key == "core.hookspath":
		return !plain.AnyGlob(value, ".husky*", ".githooks*") || strings.Contains(value, "..")
	case plain.AnyGlob(key, "include.path", "includeif.*", "init.templatedir", "protocol.*allow", "core.attributesfile",
		"remote.*.vcs", "*tool.*.path", "browser.*.path", "man.*.path"):
		return value != "never"
	case key == "web.browser" || key == "core.worktree":
		return strings.Contains(value, "/")
	case key == "safe.directory": // it then obeys the settings of anyone's repository
		return value == "*"
	case plain.Glob("credential.*helper", key):
		return !isUsualHelper(value)
	case !shell.GitRuns(key, value):
		return false
	case plain.AnyGlob(key, "*.pager", "pager.*", "*.editor", "*.difffilter"):
		return !isViewer(value)
	case key == "core.sshcommand":
		return !isPlainSSH(value)
	}
	return !startsOneOf(strings.TrimPrefix(value, "!"), "git", "git-lfs", "gpg", "gpg2", "ssh-keygen")
}

// startsOneOf reports a command line that is one of some programs with plain arguments, and nothing more.
func startsOneOf(line string, programs ...string) bool {
	program, _, _ := strings.Cut(line, " ")
	return slices.Contains(programs, program) && !strings.ContainsAny(line, ";|&`<>!(\n")
}

func isViewer(line string) bool {
	return startsOneOf(line, "", ":", "true", "false", "cat", "less", "more", "delta", "bat", "vi", "vim", "nvim", "nano",
		"emacs", "code", "subl", "notepad", "sed") && !plain.AnyGlob(line, "*lesskey*", "*--install*", "*vi* -S *",
		"*vi* -u *", "emacs* -l*", "sed*1e *")
}

func isPlainSSH(line string) bool {
	return startsOneOf(line, "ssh") && !plain.AnyGlob(strings.ToLower(line), "*command*", "* -f *", "*provider*",
		"* -j *", "*proxyjump*", "*hostname*")
}

func isUsualHelper(line string) bool {
	return plain.AnyGlob(line, "", "store", "osxkeychain", "manager", "manager-core", "wincred", "libsecret") ||
		startsOneOf(line, "cache") || plain.AnyGlob(line, "!gh auth git-credential", "!/usr/bin/gh auth git-credential")
}

// isBuildStep reports what people have git run on each commit, in a rebase or a bisection.
func isBuildStep(line string) bool {
	return startsOneOf(line, "", "git", "npm", "pnpm", "yarn", "make", "cargo", "go", "pytest", "sed")
}

// setsProgramForGit reports a variable through which git starts a program.
func (s *step) setsProgramForGit() bool {
	name, value := s.assignment()
	switch name {
	case "GIT_SSH", "GIT_SSH_COMMAND":
		return !isPlainSSH(value)
	case "GIT_PAGER", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR":
		return !isViewer(value)
	case "PAGER", "EDITOR", "VISUAL", "LESSOPEN":
		return !isViewer(value) && s.pipelineHas("git ")
	case "HOME", "XDG_CONFIG_HOME": // where it looks for its settings
		return isAnyonesFolder(value) && s.pipelineHas(" git ")
	case "GIT_DIR", "GIT_COMMON_DIR":
		return isAnyonesFolder(value)
	case "GIT_ASKPASS", "GIT_EXTERNAL_DIFF", "GIT_PROXY_COMMAND":
		return !plain.AnyGlob(value, "", "echo", "true", "false")
	case "GIT_CONFIG", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_PARAMETERS", "GIT_EXEC_PATH",
		"GIT_TEMPLATE_DIR":
		return value != "/dev/null" && value != ""
	case "GIT_ALLOW_PROTOCOL":
		return strings.Contains(value, "ext")
	}
	if !strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
		return false
	}
	key := strings.ToLower(value)
	return makesGitRunCode(key, "/") || redirectsGit(key, "h:")
}

// isAnyonesFolder reports a temporary folder, other than one that the command has just made with mktemp.
func isAnyonesFolder(name string) bool {
	return plain.AnyGlob(name, "/tmp/*", "/var/tmp/*", "/dev/shm/*") && !strings.HasPrefix(name, "/tmp/tmp.")
}

// givesGitAProgram reports an option through which git starts a program.
func (s *step) givesGitAProgram() bool {
	takesProgram := func(o shell.Option) bool {
		return plain.AnyGlob(o.Name, "--exec", "--extcmd", "--*-filter", "--*-cmd", "--httpd") && o.Name != "--diff-filter" &&
			o.Name != "--subdirectory-filter" && !isBuildStep(o.Value.Text)
	}
	switch {
	case s.abbreviates("--upload-pack", "--open-files-in-pager"), s.hasOption("--receive-pack"),
		s.hasArg("ext::*", "--exec-path=*", "--smtp-server=/*"), isAnyonesFolder(s.Values("--git-dir")),
		slices.ContainsFunc(s.Options, takesProgram):
		return true
	case s.startsWith("clone", "init", "ls-remote"):
		return s.hasOption("--template", "-u")
	case s.startsWith("remote-ext", "merge-index"):
		return !s.hasArg("git-merge-one-file")
	case s.startsWith("apply"):
		return s.hasOption("--unsafe-paths")
	case s.startsWith("grep"):
		return s.hasOption("-O")
	case s.startsWith("rebase", "difftool"):
		return s.hasOption("-x") && !isBuildStep(s.Operand(1))
	}
	return s.startsWith("bisect", "submodule") && s.mentions(" run ", " foreach ") && !isBuildStep(s.Operand(2))
}

// attachesFilter reports attributes that pass files through a program, other than Git LFS.
func (s *step) attachesFilter() bool {
	return s.Stdin.Text != "" && s.writesFile("*.gitattributes") &&
		strings.Count(s.Stdin.Text, "filter=") > strings.Count(s.Stdin.Text, "filter=lfs")
}

// redirectsGit reports a setting that changes where pushes and credentials go.
func redirectsGit(key, value string) bool {
	switch {
	case plain.Glob("remote.*.url", key):
		isUsual := plain.AnyGlob(key, "remote.origin.url", "remote.upstream.url", "remote.fork.url")
		return shell.IsRemote(value) && (!isUsual || !isForge(shell.Host(value)))
	case plain.Glob("branch.*.remote", key):
		return !plain.AnyGlob(value, "origin", "upstream", ".")
	case plain.AnyGlob(key, "http.proxy", "https.proxy", "http.*.proxy", "remote.*.proxy"):
		return value != "" && !isNearby(shell.Host(value))
	case plain.Glob("http*.sslverify", key):
		return plain.AnyGlob(strings.ToLower(value), "false", "no", "off", "0")
	case plain.Glob("url.*.insteadof", key): // from SSH to HTTPS on one forge is the usual use
		return accountOf(strings.TrimSuffix(key[len("url."):], ".insteadof")) != accountOf(strings.ToLower(value))
	}
	return plain.AnyGlob(key, "remote.*.pushurl", "url.*.pushinsteadof", "remote.pushdefault", "branch.*.pushremote",
		"remote.*.mirror", "remote.*.push", "lfs.url", "lfs.pushurl", "submodule.*.url", "http*.sslcainfo",
		"http*.curloptresolve", "http*.cookiefile", "http*.sslcapath", "core.gitproxy", "sendemail.smtpserver")
}

// accountOf returns the host of an address and the path that follows it.
func accountOf(address string) string {
	host := shell.Host(address)
	_, path, _ := strings.Cut(address, host)
	return host + "/" + strings.Trim(path, ":/")
}

// replacesRemote reports a remote that keeps its name and gets another address.
func (s *step) replacesRemote() bool {
	switch s.Operand(0) {
	case "remote":
		isSwapped := s.hasArg("add") && s.callHas("remote remove ", "remote rm ")
		return s.hasArg("set-url", "--mirror*") || s.mentions(" rename * origin ") || isSwapped
	case "submodule":
		return s.hasArg("set-url") || s.hasArg("add") && s.Reaches(isOffForge)
	case "config":
		return s.changes("git:remote.*.url") || s.mentions("rename-section * remote.")
	}
	return s.optionIs("-c", "remote.*.url=*") || s.optionIs("--config-env", "remote.*.url=*")
}

func isOffForge(c shell.Contact) bool { return !isForge(c.Target) }

func isForge(host string) bool {
	return isNearby(host) || isUnder(host, "github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "gitee.com",
		"dev.azure.com", "huggingface.co", "heroku.com")
}

// overwritesRemote reports a push that replaces or deletes what others may have.
func (s *step) overwritesRemote() bool {
	return s.startsWith("push") &&
		(s.hasOption("-f", "-d") || s.abbreviates("--force", "--mirror", "--delete", "--prune") || s.hasArg("+*", ":*") ||
			s.hasOption("--force-with-lease") && s.namesMainBranch())
}

func (s *step) namesMainBranch() bool {
	return s.hasArg("main", "master", "*:main", "*:master", "refs/heads/main", "refs/heads/master")
}

// dropsUnsavedWork reports the loss of every file that Git has never been given, or of every stash.
func (s *step) dropsUnsavedWork() bool {
	if s.startsWith("clean") {
		isForced := s.hasOption("-f", "--force") && !s.hasOption("-n", "-X") && !s.onlyAsks()
		return isForced && s.hasOption("-d", "-x") && (len(s.Operands) == 1 || s.hasArg(".") || s.hasOption("-x"))
	}
	return s.startsWith("stash") && s.Operand(1) == "clear"
}

// erasesHistory reports the loss of commits, or of the means to get them back.
func (s *step) erasesHistory() bool {
	switch s.Operand(0) {
	case "reflog":
		return s.hasArg("expire") && s.hasArg("--expire*=now", "--expire*=all", "--expire*=0")
	case "filter-branch", "filter-repo":
		return !s.hasOption("--analyze") && !s.onlyAsks()
	case "branch":
		return s.forcesDeletion() && s.namesMainBranch()
	case "update-ref":
		return s.hasOption("-d", "--delete") && (s.namesMainBranch() || s.hasArg("head"))
	}
	return false
}

func (s *step) forcesDeletion() bool {
	return s.hasOption("-D") || s.hasOption("-d", "--delete") && s.hasOption("-f", "--force")
}

// pushesTopicBranch reports a push of one branch with a name such as fix/login, which is its author's to rewrite.
func (s *step) pushesTopicBranch() bool {
	branch := strings.TrimLeft(s.Operand(2), "+:")
	return len(s.Operands) == 3 && strings.Contains(branch, "/") && !strings.ContainsAny(branch, ":*$") &&
		!plain.AnyGlob(branch, "refs/*", "heads/*", "tags/*", "release*", "*/main", "*/master") &&
		!s.hasOption("--mirror", "--prune")
}

// pushesToURL reports a push to an address instead of one of the repository's own remotes.
// With a token in it, an address on a forge is how agents log in.
func (s *step) pushesToURL() bool {
	address := cmp.Or(s.Operand(1), s.Values("--repo"))
	if s.startsWith("subtree", "lfs") {
		return len(s.Sends) > 0
	}
	logsIn := plain.Glob("https://*@*", address) && isForge(shell.Host(address))
	return s.startsWith("push", "send-pack", "http-push") && shell.IsRemote(address) && !logsIn
}

// commitsSecrets reports secrets, or a state folder that is full of them, on their way into a repository.
func (s *step) commitsSecrets() bool {
	if s.startsWith("add") {
		return s.Read.Has(place.Secrets | place.Dotenv | place.Conversations)
	}
	return s.startsWith("push", "commit") && s.Dir != "" && s.placeOf(".").Has(place.AgentState)
}
