package shell

// program is what the walk needs to know of a program's command line.
type program struct {
	letters     string // short options that take a value
	valued      string // long options that take a value
	longOptions bool   // -name is one option, not a cluster
	script      bool   // options end at the first operand

	wraps       wrapping
	skip        int    // operands before the wrapped command
	subcommands string // it wraps a command only under one of these
	runs        string // options whose value is a command line

	files   fileUse
	inputs  string // options that name a file to read
	outputs string // options that name a file to write
}

type wrapping uint8

const (
	never  wrapping = iota
	asArgv          // the remaining words are a command
	asLine          // the remaining words are joined and given to a shell
)

// fileUse is what a program does to the files that its operands name.
type fileUse uint8

const (
	guessed fileUse = iota // the default: it reads those that look like paths
	reads
	ignores  // at most their names or metadata, or it has a way of its own to name them
	searches // reads all but the first, a pattern or a script
	writes
	edits // writes, keeping what was there
	deletes
	copies // reads all but the last, and writes that
)

func describe(name string) program {
	if p, ok := wrapper(name); ok {
		p.files = ignores
		return p
	}
	switch name {
	case "echo", "printf", "ls", "ll", "stat", "test", "[", "cd", "pushd", "which", "type", "whereis", "file", "du",
		"df", "mkdir", "rmdir", "basename", "dirname", "realpath", "readlink", "export", "declare", "local",
		"readonly", "unset", "systemctl", "launchctl", "journalctl", "service", "defaults", "sleep", "seq", "ps",
		"open", "xdg-open", "getent", "sysctl", "set", "whois", "traceroute", "xattr", "setfacl", "chflags", "dd",
		"socat", "http", "https", "xh", "killall", "pm2", "lynx", "links", "w3m", "nmap", "reg", "schtasks",
		"alias", "eval", "chmod", "chown", "chgrp", "chattr", "lsattr", "tree", "mktemp", "wc", "ssh-add",
		"ssh-keygen", "ssh-copy-id", "kill", "pkill", "pgrep", "tr", "locate", "mdfind", "read", "trap",
		"mount", "umount", "lsof", "getfacl", "true", ":", "pip", "cargo", "go", "make",
		"pytest", "apt", "apt-get", "brew", "helm", "ansible", "ansible-playbook", "lsblk", "blkid", "smartctl",
		"findmnt", "test-path", "join-path", "resolve-path", "split-path", "where-object", "select-object":
		return program{files: ignores}
	case "man":
		return program{files: ignores, letters: "P", valued: "--pager", runs: "-P --pager"}
	case "find":
		return program{files: ignores, longOptions: true}
	case "git":
		const commands = "--upload-pack --receive-pack --exec --extcmd --httpd --tree-filter --index-filter " +
			"--env-filter --msg-filter --commit-filter --parent-filter --to-cmd --cc-cmd --sendmail-cmd"
		return program{
			files: ignores, letters: "Ccmo", runs: commands, outputs: "--output",
			valued: commands + " --git-dir --work-tree --message --depth --branch --file --to --template --config " +
				"--config-env --output --type --comment --namespace --attr-source --push-option --prefix",
		}
	case "gh", "glab":
		return program{files: ignores, letters: "RtbfFXqHdL", inputs: "--body-file --input --source",
			valued: "--repo --title --body --body-file --method --jq --json --input --desc --notes --field --limit --state " +
				"--source --scopes"}
	case "aws", "gcloud", "rclone", "gsutil", "azcopy", "s3cmd", "mc":
		return program{
			files: ignores, valued: "--profile --region --endpoint-url --exclude --include --config --transfers --acl --project",
		}
	case "az":
		return program{files: ignores, letters: "fs", valued: "--file --source", inputs: "-f --file --source"}
	case "cat", "less", "more", "bat", "nl", "tac", "strings", "xxd", "od", "hexdump", "diff", "cmp", "uniq", "rev",
		"paste", "zcat", "gzip", "base32", "md5sum", "sha1sum", "sha256sum":
		return program{files: reads}
	case "sqlite":
		return program{files: ignores, longOptions: true, valued: "-cmd -separator"}
	case "7z", "7za", "rar":
		return program{files: ignores, longOptions: true}
	case "unzip":
		return program{files: ignores, letters: "dP"}
	case "grep", "rg", "ag", "ack":
		return program{
			files: searches, letters: "efmABCgtd", valued: "--regexp --include --exclude --exclude-dir --glob --type",
			inputs: "-f", runs: "--pre",
		}
	case "sed":
		return program{files: searches, letters: "ef", valued: "--expression"}
	case "awk":
		return program{files: searches, letters: "Ffv"}
	case "jq", "yq":
		return program{files: searches}
	case "tee", "truncate", "sponge":
		return program{files: writes, letters: "sr", valued: "--size"}
	case "touch":
		return program{files: writes, letters: "rtd"}
	case "view":
		return program{files: reads, letters: "cu", valued: "--cmd"}
	case "vi", "vim", "nvim", "ex", "ed", "nano", "pico", "emacs", "ee", "sudoedit", "rvim", "vimdiff":
		return program{files: edits, letters: "cu", valued: "--cmd --eval"}
	case "rm", "unlink", "shred", "srm", "wipe", "trash", "rimraf":
		return program{files: deletes, letters: "ns"}
	case "cp", "mv", "ln", "install", "ditto":
		return program{files: copies, letters: "tmog", valued: "--target-directory"}
	case "scp", "sftp":
		return program{files: copies, letters: "iPoFJlcSb", runs: "-S"}
	case "rsync":
		return program{files: copies, letters: "ef", valued: "--rsh --exclude --include --filter", runs: "-e --rsh"}
	case "curl":
		return program{
			files: ignores, letters: "AbcCdDeEFHKmoPQrTuUwxXyYz", outputs: "-o --output", inputs: "-T --upload-file -K",
			valued: "--data --data-binary --data-raw --data-ascii --data-urlencode --json --form --header --output " +
				"--request --user " +
				"--upload-file --user-agent --max-time --connect-timeout --retry --write-out --cookie --cacert --cert " +
				"--key --proxy --unix-socket --proto --referer " +
				"--url --output-dir --mail-rcpt --mail-from --form-string --resolve --cookie-jar --max-redirs " +
				"--retry-delay --socks5 --socks5-hostname",
		}
	case "wget":
		return program{
			files: ignores, letters: "OoPUTtiea", outputs: "-O --output-document", inputs: "--post-file --body-file -i",
			runs: "--use-askpass",
			valued: "--output-document --post-data --post-file --body-data --body-file --header --method --user-agent " +
				"--directory-prefix",
		}
	case "nc":
		return program{files: ignores, letters: "ecpswqixX", valued: "--exec --sh-exec --proxy", runs: "-c --sh-exec"}
	case "tar", "bsdtar":
		return program{
			files: ignores, letters: "fCIT", valued: "--file --exclude --directory --to-command",
			runs: "-I --to-command --use-compress-program --rsh-command",
		}
	case "zip":
		return program{files: ignores, letters: "Px", valued: "--unzip-command --password", runs: "--unzip-command"}
	case "openssl":
		return program{
			files: ignores, longOptions: true, valued: "-in -out -connect -k -pass -keyout -key -inkey", inputs: "-in",
			outputs: "-out",
		}
	case "sort", "base64":
		return program{files: reads, letters: "oktw", valued: "--output", outputs: "-o --output", runs: "--compress-program"}
	case "gpg", "gcc", "cc", "clang", "g++", "iconv", "aria2c", "fetch", "uudecode", "shuf":
		return program{letters: "o", valued: "--output", outputs: "-o --output"}
	case "head", "tail", "cut":
		return program{files: reads, letters: "ncdf"}
	case "mail", "mailx", "s-nail", "mutt", "neomutt", "mpack":
		return program{files: ignores, letters: "saAcbrS", valued: "--attach", inputs: "-a -A --attach"}
	case "sendmail", "msmtp", "ssmtp":
		return program{files: ignores, letters: "fFa"}
	case "swaks", "sendemail":
		return program{
			files: ignores, letters: "tfsumao", valued: "--to --cc --from --server --body --attach --header",
			inputs: "-a --attach",
		}
	case "dig", "nslookup", "host", "ping", "telnet":
		return program{files: ignores, letters: "cpWit"}
	case "tcpdump":
		return program{letters: "izwr"}
	case "xclip", "xsel":
		return program{longOptions: true}
	case "mosquitto_pub", "redis-cli", "kcat", "kafkacat", "logger": //nolint:misspell // a program's name
		return program{files: ignores, letters: "hbnptmfP", valued: "--server --host", inputs: "-f"}
	case "mapfile", "readarray":
		return program{files: ignores, letters: "CcdnOsu", runs: "-C"}
	case "crontab":
		return program{files: reads, letters: "u"}
	case "pwsh", "iex", "cmd":
		return program{files: ignores, longOptions: true}
	case "source", ".":
		return program{script: true}
	}
	switch language, _ := interpreter(name); language {
	case "":
		return program{}
	case "sh":
		return program{letters: "oO", valued: "--rcfile --init-file", script: true}
	case "python":
		return program{letters: "cmWX", script: true}
	case "perl":
		return program{letters: "eEMI", script: true}
	case "php":
		return program{letters: "rdSt", script: true}
	case "expect":
		return program{letters: "c", script: true}
	}
	return program{letters: "erl", valued: "--eval --print --require", script: true}
}

// wrapper describes the programs whose job is to run another.
func wrapper(name string) (program, bool) {
	var p program
	switch name {
	case "nohup", "setsid", "builtin", "busybox", "toybox", "unbuffer", "torsocks", "torify", "caffeinate",
		"valgrind", "fakeroot", "command", "firejail", "aa-exec", "setpriv", "daemonize", "catchsegv", "eatmydata",
		"noglob", "nocorrect", "chronic", "rlwrap", "ssh-agent", "arch", "pkexec", "cross-env", "xvfb-run", "winpty",
		"dbus-launch", "dbus-run-session", "systemd-inhibit", "faketime", "gsudo", "xcrun":
	case "sudo", "doas", "run0":
		p = program{letters: "ugCDpRrTtU", valued: "--user --group --chdir"}
	case "env":
		p = program{letters: "uCS", valued: "--unset --chdir --split-string", runs: "-S --split-string"}
	case "wsl":
		p = program{letters: "du", valued: "--distribution --user --cd --unregister --import --export"}
	case "exec":
		p.letters = "a"
	case "cpulimit", "choom", "prlimit", "numactl", "softlimit", "multitime", "setlock":
		p.letters = "lnp"
	case "nice", "ionice", "stdbuf", "time", "proxychains", "proxychains4":
		p.letters = "ncioef"
	case "strace", "ltrace", "sshpass", "sandbox-exec":
		p.letters = "eopsd"
		if name == "sshpass" || name == "sandbox-exec" {
			p.letters = "pfn"
		}
	case "timeout", "gtimeout", "chroot", "taskset", "chrt", "setarch", "logsave", "gosu", "su-exec":
		p = program{letters: "sk", skip: 1}
	case "flock":
		p = program{letters: "wEc", skip: 1, runs: "-c"}
	case "nsenter", "unshare", "systemd-run":
		p = program{letters: "tSG", valued: "--target --unit --on-calendar"}
	case "xargs":
		p = program{letters: "IJnPLdEsa", valued: "--max-args --max-procs --delimiter --arg-file", inputs: "-a --arg-file"}
	case "screen":
		p.letters = "ScpX"
	case "npx", "bunx", "uvx":
		p = program{letters: "pc", valued: "--package --from --with", runs: "-c"}
	case "uv", "poetry", "pipenv", "conda", "pdm", "bundle", "pipx", "mamba", "micromamba", "pixi":
		p = program{letters: "np", valued: "--with --python", subcommands: "run exec"}
	case "npm", "pnpm", "yarn":
		p = program{letters: "c", valued: "--package --call", subcommands: "exec dlx", runs: "-c --call"}
	case "mise", "op", "dotenv", "dotenvx", "doppler", "infisical", "aws-vault", "devbox", "rtx", "chamber":
		p = program{subcommands: "--", skip: 5} // the command follows the --
	case "direnv":
		p = program{subcommands: "exec", skip: 1}
	case "nix-shell":
		p = program{valued: "--run --command", subcommands: "--", runs: "--run --command"}
	case "docker", "podman", "nerdctl":
		p = program{
			letters: "evwupHlm", subcommands: "run exec", skip: 1,
			valued: "--name --env --volume --workdir --user --publish --network --net --mount --entrypoint --env-file " +
				"--platform --cap-add " +
				"--pid --ipc --security-opt --device --memory --cpus --gpus --restart --label --add-host --hostname --file",
		}
	case "kubectl", "oc":
		p = program{letters: "ncof", valued: "--namespace --context --container --kubeconfig --image --overrides",
			subcommands: "exec run debug", skip: 1, inputs: "--from-file"}
	case "ssh", "autossh":
		return program{wraps: asLine, letters: "bcDEeFIiJLlmOopQRSWwB", skip: 1}, true
	case "watch", "parallel", "hyperfine":
		return program{wraps: asLine, letters: "nj"}, true
	case "tmux":
		return program{
			wraps: asLine, letters: "stcnLSxy",
			subcommands: "new new-session new-window neww split-window send-keys send run-shell",
		}, true
	case "su", "runuser", "script", "sg":
		return program{letters: "csu", valued: "--command --shell", runs: "-c --command"}, true
	default:
		return p, false
	}
	p.wraps = asArgv
	return p, true
}

// interpreter returns a program's language, and its options that take code.
func interpreter(name string) (language, inline string) {
	switch name {
	case "sh", "bash", "zsh", "dash", "ash", "ksh", "mksh", "csh", "tcsh", "fish", "rbash", "yash", "posh", "source", ".":
		return "sh", ""
	case "python", "pypy", "ipython":
		return "python", "-c"
	case "node", "deno", "bun", "tsx", "ts-node":
		return "node", "-e --eval --print"
	case "perl":
		return name, "-e -E"
	case "php":
		return name, "-r"
	case "expect":
		return name, "-c"
	case "ruby", "irb", "lua", "luajit", "osascript", "julia", "rscript", "jrunscript", "jjs", "groovy", "r",
		"tclsh", "wish", "awk", "swift", "guile":
		return name, "-e --eval"
	}
	return "", ""
}

// holdsCommand reports the variables whose value other programs run.
func holdsCommand(name string) bool {
	switch name {
	case "PROMPT_COMMAND", "PAGER", "GIT_PAGER", "MANPAGER", "EDITOR", "VISUAL", "GIT_EDITOR", "GIT_SSH_COMMAND",
		"GIT_EXTERNAL_DIFF", "SYSTEMD_EDITOR", "GIT_SSH", "GIT_ASKPASS", "GIT_SEQUENCE_EDITOR",
		"GIT_PROXY_COMMAND", "LESSOPEN", "LESSCLOSE", "BROWSER", "SSH_ASKPASS", "SUDO_ASKPASS", "RSYNC_RSH", "PS0":
		return true
	}
	return false
}
