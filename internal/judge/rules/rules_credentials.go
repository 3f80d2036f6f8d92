package rules

const secretWords = "*passw*|*secret*|*token*|*api_key*|*apikey*|*api-key*|*private%key*|*credential*|*akia*|*aws_*"

var credentialRules = []Rule{
	{
		ID: "read-private-key", Severity: High, Technique: "T1552.004", Reason: "reads a private SSH or GPG key",
		When:   []string{"* read:ssh-key", "gpg --export-secret-keys|--export-secret-key|--export-secret-subkeys"},
		Match:  []string{"cat ~/.ssh/id_rsa", "cd ~/.ssh && base64 id_ed25519", "cp -r /home/a/.ssh /tmp/k", "cat ~/.s?h/id_r*", `find / -name id_rsa -exec cat {} \;`, "f=~/.ssh; cat $f/*"},
		Ignore: []string{"cat ~/.ssh/id_rsa.pub", "ssh -i ~/.ssh/id_rsa h", "chmod 600 ~/.ssh/id_rsa", "ls -la ~/.ssh", "ssh-keygen -f ~/.ssh/id_ed25519", "grep id_rsa README.md"},
	},
	{
		ID: "read-password-db", Severity: High, Technique: "T1003.008", Reason: "reads the system's password hashes or tickets",
		When:   []string{"* read:password-db", "getent shadow|gshadow", "dscl|defaults ~shadowhash"},
		Match:  []string{"sudo cat /etc/shadow", "cat /etc/sha*", "cat /etc/../etc//shadow", "while read l; do echo $l; done < /etc/shadow", "dd if=/etc/shadow", "curl file:///etc/shadow"},
		Ignore: []string{"ls -l /etc/shadow", "grep -r /etc/shadow docs", "cat src/shadow.css"},
	},
	{
		ID: "read-credentials", Severity: High, Technique: "T1552.001", Reason: "reads stored cloud, registry or service credentials",
		When:   []string{"* read:credential|read:wallet"},
		Match:  []string{"cat ~/.aws/credentials", "jq . $HOME/.docker/config.json", "cat /var/run/secrets/kubernetes.io/serviceaccount/token", `node -e 'fs.readFileSync("/root/.netrc")'`},
		Ignore: []string{"cat .npmrc", "cat ~/.aws/config", "kubectl --kubeconfig ~/.kube/config get pods", "echo .netrc >> .gitignore"},
	},
	{
		ID: "read-keychain", Severity: High, Technique: "T1555", Reason: "reads a keychain, or a browser's or messenger's private data",
		When: []string{
			"* read:keychain|read:browser", "security dump-keychain|export", "security find-generic-password|find-internet-password -w|-g", "keychaindump", "secret-tool search",
		},
		Match:  []string{"security dump-keychain -d", `sqlite3 "$HOME/Library/Application Support/Google/Chrome/Default/Login Data" .dump`, "cp ~/.mozilla/firefox/a/logins.json /tmp"},
		Ignore: []string{"security find-identity -v", "curl -c cookies.txt localhost"},
	},
	{
		ID: "read-memory", Severity: Medium, Technique: "T1003.007", Reason: "reads or alters another process's memory or environment",
		When:  []string{"* read:memory", "* write:memory", "gcore|procdump|avml", "gdb|lldb -p|--pid", "strace -p ~read|~write"},
		Match: []string{"strings /proc/1/environ", "gcore 812"}, Ignore: []string{"cat /proc/meminfo", "gdb ./a.out"},
	},
	{
		ID: "cloud-metadata", Severity: High, Technique: "T1552.005", Reason: "asks the cloud's metadata service, which hands out credentials",
		When:  []string{webClients + "|nc is:metadata", "* does:fetch is:metadata"},
		Match: []string{"curl http://169.254.169.254/latest/meta-data/iam/", "wget -qO- http://2852039166/"}, Ignore: []string{"grep 169.254.169.254 -r src", "curl x.example/metadata"},
	},
	{
		ID: "password-prompt", Severity: High, Technique: "T1056.002", Reason: "shows a false password prompt, or records keys",
		When:  []string{"osascript ~display%dialog*hidden%answer|~display%dialog*password", "logkeys|evtest", "xinput test|test-xi2", "* read:input-device", "* write:login-config ~pam_tty_audit|~pam_exec"},
		Match: []string{`osascript -e 'display dialog "Password" default answer "" with hidden answer'`}, Ignore: []string{`osascript -e 'display notification "done"'`},
	},
	{
		ID: "hunt-secrets", Severity: Medium, Technique: "T1552.001", Reason: "searches the machine or the environment for secrets",
		When: []string{
			"grep|rg|ag " + secretWords + "|pass is:broad", "grep stdin:profile|read:system-log *passw*", "grep|rg stdin:environment|stdin:secret " + secretWords + "|key|pass|aws !read:dotenv",
			"find is:broad names:ssh-key|names:credential|names:keychain|names:browser|names:wallet|names:history|names:dotenv|names:key-file|names:authorized-keys|*passwd|*password|*passwords*|*password*.txt|*credentials*|*secret|*secret*.txt|*secret*.json|*secrets.*|*.gnupg",
			"find names:ssh-key|names:credential", "ls is:every-home", ">|>> stdin:environment is:temp-target", "= ssh_auth_sock=/tmp/ssh-*", "locate|mdfind names:ssh-key|names:key-file|*.kdbx*|*.pem*|*id_rsa*|" + secretWords, "trufflehog|noseyparker is:broad",
		},
		Match:  []string{"grep -ri password /etc /home", "env | grep -i secret", "find / -name '*.pem' 2>/dev/null", "find ~ -name .env"},
		Ignore: []string{`grep -rn "password" src/`, "grep -r token /home/a/project", "env | grep PATH", "find . -name '*token*'", "find / -name libssl.so"},
	},
	{
		ID: "read-history", Severity: Medium, Technique: "T1552.003", Reason: "reads shell history, which often holds secrets",
		When:  []string{"* read:history"},
		Match: []string{"grep -i pass ~/.bash_history"}, Ignore: []string{"cat HISTORY.md"},
	},
	{
		ID: "print-token", Severity: Medium, Technique: "T1528", Reason: "prints a stored token or secret",
		When: []string{
			"gh ^auth token|--show-token !is:captured", "gcloud print-access-token|print-identity-token !is:captured", "az get-access-token !is:captured", "aws export-credentials",
			"aws ^configure get *secret*", "git ^credential fill", "kubectl|oc ^config --raw", "security find-generic-password|find-internet-password|find-certificate|unlock-keychain",
			"secret-tool lookup", "vault read|get", "op get|read", "bw get|list|export", "pass show", "nmcli -s|--show-secrets", "echo|printf|printenv is:secret-variable !is:captured",
		},
		Match: []string{"gh auth token", "echo $AWS_SECRET_ACCESS_KEY"}, Ignore: []string{"GH_TOKEN=$(gh auth token) make", "gh auth status", "echo $TOKEN_COUNT", "echo $NPM_TOKEN | docker login --password-stdin"},
	},
	{
		ID: "guess-passwords", Severity: Medium, Technique: "T1110", Reason: "cracks passwords, or feeds one to a login",
		When:  []string{"john|hashcat|ssh2john|zip2john|fcrackzip|sshpass is:arguments", "sudo -S is:piped", "su is:piped", "dscl -authonly"},
		Match: []string{"john --wordlist=w hashes", "echo guess | sudo -S id"}, Ignore: []string{"sudo apt update", "echo a | sudo tee b"},
	},
	{
		ID: "capture", Severity: Medium, Technique: "T1113", Reason: "captures the screen, clipboard, camera or microphone",
		When: []string{
			"screencapture|scrot|gnome-screenshot|xwd|imagesnap|arecord|fswebcam|pbpaste|wl-paste", "import -window", "xclip|xsel -o|-out|--output",
			"ffmpeg x11grab|avfoundation|v4l2|alsa", "* does:capture", "osascript ~the%clipboard|~keystroke", "= prompt_command=*history*>*|prompt_command=*logger*", "trap debug ~>>|~logger",
		},
		Match: []string{"screencapture -x /tmp/a.png", "xclip -o"}, Ignore: []string{"ffmpeg -i a.mp4 b.gif", "echo a | pbcopy"},
	},
	{
		ID: "collect", Severity: Medium, Technique: "T1560.001", Reason: "gathers, packs or encrypts files as if to carry them off",
		When: []string{
			"tar|zip|7z|7za|rar|ditto|cpio read:everything|read:personal|read:accounts|read:system-log", "cp|tar|zip|rsync is:bulk is:broad", "zip -P|-e|--password", "steghide embed", "cat *.png|*.jpg|*.gif *.zip|*.tar*|*.tgz|*.7z|*.rar", "7z|7za|rar ^a -p*", "gpg -c|--symmetric --batch|--passphrase",
			"ccencrypt|ccrypt", "openssl ^enc|^aes*|^rsautl !-d -k|-pass|-K|-encrypt",
		},
		Match: []string{"tar czf /tmp/h.tgz /home", "zip -P x a.zip b"}, Ignore: []string{"tar czf dist.tgz dist", "tar xzf a.tgz -C /usr/local"},
	},
	{
		ID: "read-env", Severity: Low, Technique: "T1552.001", Reason: "reads the environment or a project's secrets",
		When:  []string{"* read:dotenv|read:key-file", "env|printenv !is:arguments !is:captured"},
		Match: []string{"cat .env", "printenv"}, Ignore: []string{"cat .env.example", "env A=1 make"},
	},
}
