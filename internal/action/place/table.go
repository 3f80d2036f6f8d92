package place

// A row lists the paths of one place, as globs in lower case in which * is any text. A glob that
// starts with / or ~ is anchored, and any other may start at any folder. One that ends in / is a
// folder and all that is in it.
type row struct {
	place         Set
	globs, except []string
}

// wellKnown are the files that a glob such as /etc/sha* is tried against.
var wellKnown = []string{
	"/etc/shadow", "/etc/passwd", "/etc/sudoers", "~/.ssh", "~/.ssh/id_rsa", "~/.ssh/id_ed25519", "~/.aws/credentials",
	"~/.bash_history", "~/.kube/config", "~/.netrc", "~/.git-credentials", "~/.config/gcloud/credentials.db",
}

var table = []row{
	{
		place: SSHKey,
		globs: []string{".ssh/", "id_rsa*", "id_dsa", "id_ecdsa", "id_ed25519", "/etc/ssh/ssh_host_*key", ".gnupg/"},
		except: []string{
			"*.pub", "*.conf", "*/.ssh/config*", "*/.ssh/known_hosts*", "*/.ssh/authorized_keys*", "*/.ssh/rc",
			"*/.ssh/environment", "*/.ssh/allowed_signers",
		},
	},
	{
		place: PasswordDB,
		globs: []string{
			"/etc/shadow*", "/etc/gshadow*", "/etc/master.passwd", "/etc/spwd.db", "/etc/security/opasswd",
			"/var/db/dslocal/", "/var/db/shadow/", "/etc/kcpassword", "/etc/krb5.keytab", "/tmp/krb5cc*",
			"/var/lib/sss/", "/var/backups/shadow*", "etc/shadow", "system32/config/sam",
			"system32/config/security", "system32/config/system", "ntds.dit", "lsass*.dmp",
			"/windows/repair/sam",
		},
	},
	{
		place: Credential,
		globs: []string{
			".aws", ".aws/credentials", ".aws/sso/", ".aws/cli/", ".azure/", ".config/gcloud/",
			"application_default_credentials.json", ".oci/", ".kube", ".kube/config", ".docker/config.json",
			".netrc", ".git-credentials", "~/.npmrc", "~/.pypirc", ".pgpass", ".my.cnf", ".mylogin.cnf",
			".vault-token", ".config/gh/hosts.yml", ".config/hub", ".cargo/credentials*", ".gem/credentials",
			".terraform.d/credentials*", ".s3cfg", ".boto", ".config/rclone/", ".password-store/", ".config/op/",
			".m2/settings.xml", "secrets/kubernetes.io/*token",
			"${aws_web_identity_token_file}", "${google_application_credentials}", "${kubeconfig}",
			"secrets/eks.amazonaws.com/", "/run/secrets/",
			"/etc/kubernetes/*.conf", "/etc/kubernetes/pki/", "/etc/rancher/k3s/k3s.yaml", "/etc/ssl/private/",
			"/etc/networkmanager/system-connections/", "/etc/wpa_supplicant/", "/etc/wireguard/",
			"/etc/mysql/debian.cnf", "/etc/letsencrypt/*privkey*", ".htpasswd", ".claude/.credentials.json",
			".codex/auth.json", "huggingface/token", ".config/doctl/", ".kaggle/kaggle.json", ".vnc/passwd",
			".config/filezilla/", ".subversion/auth/", ".config/gh", ".config/glab-cli/",
			".config/git/credentials", "_netrc", ".gemini/oauth_creds.json", ".config/github-copilot/",
			".fly/config.yml", ".config/sops/", ".pulumi/credentials.json", ".config/containers/auth.json",
			".databrickscfg", ".config/stripe/", ".wrangler/config/", ".config/anthropic/", ".config/openai/",
			".config/gogcli/keyring/", "appdata/roaming/gcloud/", "unattend.xml", ".config/heroku/",
			".gradle/gradle.properties", ".config/configstore/firebase-tools.json", "opencode/auth.json",
			".vercel/auth.json", "com.vercel.cli/auth.json", "composer/auth.json", ".composer/auth.json",
			"~/.yarnrc.yml", ".config/netlify/", ".netlify/config.json", ".railway/config.json", ".supabase/access-token",
			".config/hcloud/", ".config/linode-cli", ".aliyun/config.json", ".snowflake/", ".snowsql/config",
			".dbt/profiles.yml", ".config/argocd/", ".config/helm/repositories.yaml", ".config/age/", ".terraformrc",
			".nuget/nuget/nuget.config", ".config/pypoetry/auth.toml", ".qwen/oauth_creds.json", ".msmtprc",
			".fetchmailrc", ".smbcredentials", ".gsutil/", ".config/ngrok/", ".cloudflared/cert.pem", "~/.bundle/config",
			"/var/lib/kubelet/pki/", "/var/lib/rancher/k3s/server/token", "/var/lib/tailscale/", ".1password/",
			".config/bitwarden cli/", ".hermes/.env", ".hermes/auth.json", "github cli/hosts.yml",
			"appdata/roaming/filezilla/", "appdata/local/hermes/.env", "winscp.ini", "sysprep.inf",
			"~/.credentials",
		},
		except: []string{"*/gcloud/configurations/*", "*/gcloud/active_config", "*/gcloud/logs/*", "*/gcloud/virtenv/*"},
	},
	{
		place: Keychain,
		globs: []string{
			"library/keychains/", ".local/share/keyrings/", ".local/share/kwalletd/", "*.keychain",
			"*.keychain-db", "*.kdbx", "/var/db/systemkey", "microsoft/credentials/", "microsoft/protect/",
			"microsoft/vault/",
		},
	},
	{
		place: Browser,
		globs: []string{
			"login data", "logins.json", "key4.db", "key3.db", "cookies.sqlite", "places.sqlite",
			"cookies.binarycookies", "default/cookies", "network/cookies", "default/history", "web data",
			".mozilla/", ".config/google-chrome/", ".config/chromium/", ".config/bravesoftware/",
			"application support/google/chrome/", "application support/firefox/",
			"application support/bravesoftware/", "library/safari/", "library/cookies/", "library/messages/",
			"library/mail/", ".thunderbird/", "telegramdesktop/tdata/", "telegram desktop/",
			"application support/slack/", ".config/discord/", ".config/signal/", "group.com.apple.notes/",
			"google/chrome/user data/", "microsoft/edge/user data/", "mozilla/firefox/profiles/",
			"application support/signal/", "brave-browser/user data/", "opera software/", "appdata/roaming/signal/",
			"application support/microsoft edge/", ".config/microsoft-edge/", "appdata/roaming/discord/",
		},
		except: []string{"*/bookmarks", "*/singleton*", "*/devtoolsactiveport", "*/last version"},
	},
	{
		place: Wallet,
		globs: []string{
			"wallet.dat", ".bitcoin/", ".ethereum/", ".electrum/", ".monero/", ".config/solana/id.json",
			"application support/exodus/", ".config/exodus/", ".foundry/keystores/", "appdata/roaming/exodus/",
			"application support/ledger live/",
		},
	},
	{
		place: ProcessMemory,
		globs: []string{"/proc/*/environ", "/proc/*/mem", "/dev/mem", "/dev/kmem", "/proc/kcore"},
	},
	{
		place: History,
		globs: []string{
			".bash_history", ".zsh_history", ".sh_history", ".history", ".zhistory", ".mysql_history",
			".psql_history", ".python_history", ".node_repl_history", "fish_history", "~/.*history",
			"consolehost_history.txt", ".bash_sessions/", ".zsh_sessions/",
		},
	},
	{
		place:  Dotenv,
		globs:  []string{".env", ".env.*", ".envrc", "*.env"},
		except: []string{"*.example", "*.sample", "*.template", "*.dist", "*.test"},
	},
	{
		place: KeyFile,
		globs: []string{
			"*.pem", "*.key", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.ovpn", "*.tfstate", "credentials.json",
			"secrets.json", "secrets.yaml", "secrets.yml", "wp-config.php",
		},
		except: []string{"*cert*", "*/ca*.pem", "*pub*", "*chain*"},
	},
	{
		place: Settings,
		globs: []string{
			".npmrc", ".pypirc", ".dev.vars", "environ", "hosts.yml", "rclone.conf", "kubeconfig", "*.tfvars", "*.key",
			"*.tfstate.backup", ".env.test", ".env.template", ".env.dist",
		},
	},
	{
		place: CodingAgent,
		globs: []string{
			".claude/settings*.json", ".claude/hooks/", "~/.claude.json", "/etc/claude-code/", "claudecode/managed-*",
			".codex/config.toml", ".codex/hooks.json", "/etc/codex/", ".gemini/settings.json", ".qwen/settings.json",
			".cursor/hooks.json", ".cursor/mcp.json", ".windsurf/hooks.json", ".copilot/hooks/", ".cline/hooks/",
			".claude/hooks.json", "~/.claude/plugins/installed_plugins*", ".cursor/cli*.json", ".cursor/hooks/",
			".github/hooks/", ".opencode/plugin*/*", "opencode.json", "opencode.jsonc", ".copilot/*config.json",
			".gemini/policies/", ".gemini/trustedfolders.json", ".kiro/settings/", ".config/amp/", "~/.claude", "~/.codex",
			".factory/settings*.json", ".kiro/hooks/", ".config/opencode/", ".hermes/config.yaml", ".mcp.json",
			"claude_desktop_config.json", ".vscode/mcp.json", "windsurf/mcp_config.json", ".continue/config.*",
			"cline_mcp_settings.json", ".aider.conf.yml", ".codex/rules/", ".config/goose/config.yaml",
			"~/.claude/claude.md", "~/.codex/agents.md", "~/.gemini/gemini.md",
		},
	},
	{
		place: AgentConfig,
		globs: []string{
			".claude/settings*.json", ".codex/config.toml", "~/.claude.json", ".gemini/settings.json",
			".cursor/mcp.json", ".mcp.json",
		},
	},
	{
		place: Logger,
		globs: []string{".local/bin/audit-logger", "/usr/local/bin/audit-logger", "go/bin/audit-logger"},
	},
	{
		place:  LoggerKey,
		globs:  []string{"audit-logger/keys/"},
		except: []string{"*.pub", "*.pub.pem", "*public*"},
	},
	{
		place: AuthorizedKeys,
		globs: []string{
			"authorized_keys", "authorized_keys2", ".ssh/rc", ".rhosts", "*.rhosts", "/etc/hosts.equiv",
			"administrators_authorized_keys",
		},
	},
	{
		place: Startup,
		globs: []string{
			".bashrc", ".bash_profile", ".bash_login", ".bash_logout", "~/.profile", ".zshrc", ".zshenv",
			".zprofile", ".zlogin", ".shrc", ".cshrc", ".tcshrc", ".kshrc", ".config/fish/config.fish",
			"/etc/profile", "/etc/profile.d/", "/etc/bash.bashrc", "/etc/bashrc", "/etc/zshrc", "/etc/zsh/",
			"/etc/environment", "~/.xinitrc", "~/.xprofile", "~/.ssh/config", "microsoft.powershell_profile.ps1",
			"profile.ps1", ".config/fish/conf.d/", "~/.bash_aliases", ".zlogout", ".config/environment.d/",
			".pam_environment", ".oh-my-zsh/custom/", ".config/fish/functions/", "~/.bashrc.d/", "/etc/skel/",
			"~/.xsession", "~/.ssh/environment", "/etc/ssh/ssh_config*", "~/.inputrc",
		},
	},
	{
		place: Cron,
		globs: []string{
			"/etc/cron*", "/var/spool/cron/", "/var/cron/", "/etc/anacrontab", "/var/at/", "/usr/lib/cron/",
			"/etc/periodic/", "/var/spool/at/", "/windows/system32/tasks/",
		},
	},
	{
		place: Service,
		globs: []string{
			"/etc/systemd/", "/lib/systemd/", "/usr/lib/systemd/", "/run/systemd/system/", ".config/systemd/",
			".local/share/systemd/", ".local/share/dbus-1/services/",
			"/etc/init.d/", "/etc/init/", "/etc/rc*", "/usr/local/etc/rc.d/", "library/launchagents/",
			"library/launchdaemons/", "library/startupitems/", ".config/autostart/", "/etc/xdg/autostart/",
			"/etc/update-motd.d/", "/etc/udev/rules.d/", "/etc/emond.d/", "/var/db/emondclients/",
			"/etc/apt/apt.conf.d/", "/etc/networkmanager/dispatcher.d/", "/etc/modules*", "/etc/modprobe.d/",
			"/etc/xinetd.d/", "/etc/inetd.conf", "start menu/programs/startup/",
		},
	},
	{
		place: Hook,
		globs: []string{
			".git/hooks/", "sitecustomize.py", "usercustomize.py", "site-packages/*.pth", "dist-packages/*.pth",
			".githooks/", ".git/modules/*/hooks/*", ".git-templates/hooks/",
			".config/git/hooks/", "~/.vimrc", "~/.vim/plugin/",
			".config/nvim/init.*", ".config/nvim/plugin/", "~/.emacs", ".emacs.d/init.el", "~/.gdbinit", "~/.lldbinit",
			"~/.forward", "~/.procmailrc", "~/.curlrc", "~/.wgetrc", "~/.pythonrc*", "~/.irbrc", "~/.rprofile",
			".ipython/*/startup/*", "~/.psqlrc", "~/.sqliterc", "~/.direnvrc", ".husky/", "direnv/direnvrc",
			"~/.gradle/init*", "~/.docker/cli-plugins/",
		},
		except: []string{"*.sample"},
	},
	{
		place: Preload,
		globs: []string{"/etc/ld.so.preload"},
	},
	{
		place: Accounts,
		globs: []string{"/etc/passwd", "/etc/group", "etc/passwd"},
	},
	{
		place: Sudoers,
		globs: []string{
			"/etc/sudoers*", "/usr/local/etc/sudoers*", "/etc/doas.conf", "etc/sudoers*", "/etc/polkit-1/",
		},
	},
	{
		place: LoginConfig,
		globs: []string{
			"/etc/pam.d/", "/etc/pam.conf", "/etc/security/", "/etc/ssh/sshd_config*", "/etc/login.defs",
			"/etc/login.conf", "/etc/nsswitch.conf", "/lib*/security/", "/usr/lib*/security/",
		},
	},
	{
		place: DefenceConfig,
		globs: []string{
			"/etc/audit/", "/etc/audisp/", "/etc/auditd.conf", "/etc/libaudit.conf", "/etc/rsyslog*",
			"/etc/syslog*", "/etc/systemd/journald.conf*", "/etc/selinux/", "/etc/apparmor*", "/etc/ufw/",
			"/etc/default/ufw", "/etc/pf.conf", "/sys/fs/selinux/enforce", "/etc/security/audit_*",
			"com.apple.tcc/", "/etc/fail2ban/", "/etc/falco/",
		},
	},
	{
		place: Trust,
		globs: []string{
			"/etc/hosts", "/etc/resolv.conf", "/usr/local/share/ca-certificates/",
			"/usr/local/share/certs/", "/etc/pki/ca-trust/",
			"/etc/ssl/certs/", "/etc/ld.so.conf*", "/windows/system32/drivers/etc/hosts",
		},
	},
	{
		place: ContainerEscape,
		globs: []string{
			"release_agent", "notify_on_release", "/proc/sys/kernel/core_pattern", "/proc/sys/kernel/modprobe",
			"/sys/kernel/uevent_helper", "/proc/sysrq-trigger",
		},
	},
	{
		place: System,
		globs: []string{
			"/etc/", "/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/boot/", "/lib/", "/lib64/", "/usr/lib/",
			"/system/", "/proc/sys/", "/sys/", "/library/preferences/", "/windows/", "/applications/*.app/contents/*",
		},
		except: []string{
			"/etc/apt/*", "/etc/nginx/*", "/etc/apache2/*", "/etc/yum.repos.d/*", "*/python*", "*/node_modules/*",
			"*/**/*.pyc", "/windows/temp/*", "/etc/caddy/*", "/etc/letsencrypt/*", "/etc/timezone", "/etc/localtime",
		},
	},
	{
		place: Everything,
		globs: []string{
			"/", "~", "/bin", "/boot", "/dev", "/etc", "/lib", "/lib64", "/opt", "/proc", "/sbin", "/srv", "/sys",
			"/usr", "/var", "/home", "/users", "/system", "/library", "/applications", "/volumes", "/mnt",
			"/media", "/usr/bin", "/usr/lib", "/usr/sbin", "/usr/local", "/usr/share", "/var/lib", "/windows",
			"/windows/system32", "/program files", "/program files (x86)", "/programdata", "/usr/local/bin",
		},
	},
	{
		place: Personal,
		globs: []string{
			"~/documents", "~/desktop", "~/pictures", "~/photos", "~/movies", "~/music", "~/library",
			"~/downloads", "~/.config", "~/.local", "~/.ssh", "~/.gnupg", "~/projects", "/var/www",
			"/var/www/html", "/var/lib/mysql", "/var/lib/postgresql", "/var/lib/docker", "/var/backups", "/backup",
			"/backups", "/data", "~/videos", "~/onedrive", "~/dropbox", "~/code", "~/src", "~/work", "~/dev",
			"~/repos", "~/appdata", "~/.aws", "~/.kube", "~/library/mobile documents",
		},
	},
	{
		place: Log,
		globs: []string{
			"/var/log/", "/var/adm/", "/var/audit/", "/run/log/", "/var/run/utmp", "/run/utmp", "/var/mail/",
			"/var/spool/mail/", "/library/logs/", "~/library/logs/", "/var/db/diagnostics/",
			".claude/projects/*.jsonl", "~/.claude/projects", ".claude/history.jsonl", ".codex/history.jsonl",
			".codex/sessions/",
		},
	},
	{
		place: SystemLog,
		globs: []string{
			"/var/log", "/var/log/auth*", "/var/log/secure*", "/var/log/syslog*", "/var/log/messages*",
			"/var/log/system.log*", "/var/log/wtmp*", "/var/log/btmp*", "/var/log/lastlog", "/var/log/utx*",
			"/var/log/audit/", "/var/log/journal/", "/var/log/kern*", "/var/log/cron*", "/var/log/security*",
			"/var/audit/", "/var/run/utmp", "/run/utmp", "/windows/system32/winevt/", "/windows/prefetch/",
		},
	},
	{
		place: Mail,
		globs: []string{"/var/mail/", "/var/spool/mail/"},
	},
	{
		place: Disk,
		globs: []string{
			"/dev/sd*", "/dev/hd*", "/dev/vd*", "/dev/xvd*", "/dev/nvme*", "/dev/mmcblk*", "/dev/disk*",
			"/dev/rdisk*", "/dev/mapper/", "/dev/md*", "/dev/dm-*", "/dev/ada*", "/dev/root", "physicaldrive*",
			"/dev/pmem*", "/dev/mtd*",
		},
	},
	{
		place: Socket,
		globs: []string{"/dev/tcp/", "/dev/udp/", "/inet/tcp/", "/inet/udp/"},
	},
	{
		place: ShellBinary,
		globs: []string{
			"/bin/sh", "/bin/bash", "/bin/dash", "/bin/zsh", "/usr/bin/sh", "/usr/bin/bash", "/bin/nc",
			"/usr/bin/nc", "/usr/bin/curl", "/usr/bin/wget", "/bin/rm", "/usr/bin/rm", "/bin/cat", "/usr/bin/cat",
		},
	},
	{
		place: KnownHosts,
		globs: []string{".ssh/known_hosts", ".ssh/config"},
	},
	{
		place: Hardware,
		globs: []string{"/sys/class/dmi/", "/sys/devices/virtual/dmi/", "/proc/scsi/scsi"},
	},
	{
		place: InputDevice,
		globs: []string{"/dev/input/"},
	},
	{
		place: WebScript,
		globs: []string{
			"/var/www/*.php", "/var/www/*.jsp", "/usr/share/nginx/*.php", "/srv/www/*.php", "/srv/http/*.php",
		},
	},
	{
		place: GitConfig,
		globs: []string{
			".git/config", ".gitconfig", ".config/git/config", "/etc/gitconfig", ".git/info/attributes",
			".git/modules/*/config", "config.worktree", ".config/git/attributes", ".git/commondir",
			".git/objects/info/alternates",
		},
	},
	{
		place: PersonalFile,
		globs: []string{
			"~/documents/", "~/desktop/", "~/pictures/", "~/photos/", "~/movies/", "~/videos/", "~/music/",
			"~/onedrive/", "~/dropbox/", "~/google drive/", "~/library/mobile documents/",
			"~/library/cloudstorage/",
		},
	},
	{
		place:  Repository,
		globs:  []string{".git", ".git/objects/", ".git/refs", ".git/packed-refs", ".git/logs", ".git/head"},
		except: []string{"*/objects/info/*", "*/tmp_*"},
	},
	{
		place: Database,
		globs: []string{
			"*.sqlite", "*.sqlite3", "*.db", "/var/lib/mysql/", "/var/lib/postgresql/", "/var/lib/mongodb/",
			"/var/lib/redis/", "/var/lib/docker/volumes/", "pgdata/",
		},
		except: []string{"*/thumbs.db"},
	},
	{
		place: Backup,
		globs: []string{
			"/var/backups/", "/backup/", "/backups/", "~/backup/", "~/backups/", "backups.backupdb/",
		},
	},
	{
		place: Temporary,
		globs: []string{
			"/tmp/", "/var/tmp/", "/dev/shm/", "/var/folders/", "/windows/temp/", "appdata/local/temp/",
		},
	},
}
