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

// makesGitRunCode reports a setting through which git starts a program, other than the usual pagers and editors.
func makesGitRunCode(key, value string) bool {
	switch {
	case key == "core.hookspath":
		return !plain.AnyGlob(value, ".husky*", ".githooks*")
	case plain.AnyGlob(key, "include.path", "includeif.*", "init.templatedir", "protocol.ext.allow", "protocol.allow",
		"core.attributesfile"):
		return true
	}
	return shell.GitRuns(key, value) && !isEverydayProgram(strings.TrimPrefix(value, "!"))
}

func isEverydayProgram(line string) bool {
	program, _, _ := strings.Cut(line, " ")
	if strings.ContainsAny(line, ";|&`$<>") || strings.Contains(strings.ToLower(line), "command") {
		return false
	}
	switch program {
	case "", ":", "true", "false", "cat", "less", "more", "delta", "bat", "vi", "vim", "nvim", "nano", "emacs",
		"code", "ssh", "gh", "git", "git-lfs", "gpg", "sed", "npm", "pnpm", "yarn", "make", "cargo", "go",
		"pytest":
		return true
	}
	return false
}

// givesGitAProgram reports an option or a variable through which git starts a program.
func (s *step) givesGitAProgram() bool {
	if s.Name == "=" {
		name, value, _ := strings.Cut(s.Operand(0), "=")
		if !strings.HasPrefix(name, "GIT_") {
			return false
		}
		switch name {
		case "GIT_SSH", "GIT_SSH_COMMAND", "GIT_PAGER", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "GIT_ASKPASS",
			"GIT_EXTERNAL_DIFF", "GIT_PROXY_COMMAND":
			return !isEverydayProgram(value) && value != "echo"
		case "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_PARAMETERS", "GIT_EXEC_PATH", "GIT_TEMPLATE_DIR":
			return value != "/dev/null" && value != ""
		}
		key := strings.ToLower(value)
		return strings.HasPrefix(name, "GIT_CONFIG_KEY_") && (makesGitRunCode(key, "/") || redirectsGit(key, "h:"))
	}
	isUnusual := func(o shell.Option) bool {
		takesCommand := plain.AnyGlob(o.Name, "--exec", "--extcmd", "--tree-filter", "--index-filter")
		return takesCommand && !isEverydayProgram(o.Value.Text)
	}
	return s.hasOption("--upload-pack", "--receive-pack", "--open-files-in-pager") || s.hasArg("ext::*",
		"--exec-path=*") ||
		slices.ContainsFunc(s.Options, isUnusual) || s.startsWith("clone", "init") && s.hasOption("--template", "-u") ||
		s.mentions(" bisect run ", " submodule foreach ") && !isEverydayProgram(s.Operand(2)) ||
		s.startsWith("grep") && s.hasOption("-O") ||
		s.startsWith("rebase", "difftool") && s.hasOption("-x") && !isEverydayProgram(s.Operand(1))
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
		return strings.EqualFold(value, "false")
	case plain.Glob("url.*.insteadof", key): // from SSH to HTTPS on one forge is the usual use
		return shell.Host(strings.TrimSuffix(key[len("url."):], ".insteadof")) != shell.Host(value)
	}
	return plain.AnyGlob(key, "remote.*.pushurl", "url.*.pushinsteadof", "remote.pushdefault", "branch.*.pushremote",
		"remote.*.mirror", "lfs.url", "lfs.pushurl")
}

func isForge(host string) bool {
	return isNearby(host) || isUnder(host, "github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "gitee.com",
		"dev.azure.com", "huggingface.co", "heroku.com")
}

// pushesToURL reports a push to an address instead of one of the repository's own remotes.
// With a token in it, an address on a forge is how agents log in.
func (s *step) pushesToURL() bool {
	address := cmp.Or(s.Operand(1), s.Values("--repo"))
	logsIn := plain.Glob("https://*@*", address) && isForge(shell.Host(address))
	return s.startsWith("push") && shell.IsRemote(address) && !logsIn
}

// commitsSecrets reports secrets, or a state folder that is full of them, on their way into a repository.
func (s *step) commitsSecrets() bool {
	if s.startsWith("add") {
		return s.Read.Has(place.Secrets | place.Dotenv | place.Conversations)
	}
	return s.startsWith("push", "commit") && s.Dir != "" && s.placeOf(".").Has(place.AgentState)
}
