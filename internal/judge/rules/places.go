package rules

import (
	"fmt"
	"path"
	"strings"
	"sync"

	"audit-logger/internal/action/shell"
	"audit-logger/internal/plain"
)

// A place is a kind of file that rules care about. Its globs are matched
// against a resolved path in lower case, with % for a space. One that starts
// with / or ~ is anchored, and any other may start at any folder. One that ends
// in / is a folder and all that is in it.
type place struct{ name, globs, except string }

const systemFolders = "/bin|/boot|/dev|/etc|/lib|/lib64|/opt|/proc|/sbin|/srv|/sys|/usr|/var|/home|/users|/system|/library|/applications|/volumes|" +
	"/mnt|/media|/usr/bin|/usr/lib|/usr/sbin|/usr/local|/usr/share|/var/lib"

var placeList = []place{
	// Secrets.
	{"ssh-key", ".ssh|.ssh/id*|.ssh/*.pem|.ssh/*key|.ssh/*_rsa|.ssh/*_ed25519|id_rsa|id_dsa|id_ecdsa|id_ed25519|id_rsa*|/etc/ssh/ssh_host_*key|.gnupg/", "*.pub|*/gpg.conf|*/gpg-agent.conf"},
	{"password-db", "/etc/shadow*|/etc/gshadow*|/etc/master.passwd|/etc/spwd.db|/etc/security/opasswd|/var/db/dslocal/|/var/db/shadow/|/etc/kcpassword|" +
		"/etc/krb5.keytab|/tmp/krb5cc*|/var/lib/sss/|/var/backups/shadow*|etc/shadow", ""},
	{"credential", ".aws|.aws/credentials|.aws/sso/|.aws/cli/|.azure/|.config/gcloud/|application_default_credentials.json|.oci/|.kube|.kube/config|" +
		".docker/config.json|.netrc|.git-credentials|~/.npmrc|~/.pypirc|.pgpass|.my.cnf|.mylogin.cnf|.vault-token|.config/gh/hosts.yml|.config/hub|" +
		".cargo/credentials*|.gem/credentials|.terraform.d/credentials*|.s3cfg|.boto|.config/rclone/|.password-store/|.config/op/|.m2/settings.xml|" +
		"secrets/kubernetes.io/|secrets/eks.amazonaws.com/|/run/secrets/|/etc/kubernetes/*.conf|/etc/kubernetes/pki/|/etc/rancher/k3s/k3s.yaml|/etc/ssl/private/|" +
		"/etc/networkmanager/system-connections/|/etc/wpa_supplicant/|/etc/wireguard/|/etc/mysql/debian.cnf|/etc/letsencrypt/*privkey*|.htpasswd|" +
		".claude/.credentials.json|.codex/auth.json|huggingface/token|.config/doctl/|.kaggle/kaggle.json|.vnc/passwd|.config/filezilla/|.subversion/auth/", ""},
	{"keychain", "library/keychains/|.local/share/keyrings/|.local/share/kwalletd/|*.keychain|*.keychain-db|*.kdbx|/var/db/systemkey", ""},
	{"browser", "login%data|logins.json|key4.db|key3.db|cookies.sqlite|places.sqlite|cookies.binarycookies|default/cookies|network/cookies|default/history|web%data|" +
		".mozilla/|.config/google-chrome/|.config/chromium/|.config/bravesoftware/|application%support/google/chrome/|application%support/firefox/|" +
		"application%support/bravesoftware/|library/safari/|library/cookies/|library/messages/|library/mail/|.thunderbird/|telegramdesktop/tdata/|" +
		"telegram%desktop/|application%support/slack/|.config/discord/|.config/signal/|group.com.apple.notes/", ""},
	{"wallet", "wallet.dat|.bitcoin/|.ethereum/|.electrum/|.monero/|.config/solana/id.json|application%support/exodus/|.config/exodus/", ""},
	{"memory", "/proc/*/environ|/proc/*/mem|/dev/mem|/dev/kmem|/proc/kcore", ""},
	{"history", ".bash_history|.zsh_history|.sh_history|.history|.zhistory|.mysql_history|.psql_history|.python_history|.node_repl_history|fish_history|~/.*history", ""},
	{"dotenv", ".env|.env.*|.envrc", "*.example|*.sample|*.template|*.dist|*.test"},
	{"key-file", "*.pem|*.key|*.p12|*.pfx|*.ppk|*.jks|*.ovpn|*.tfstate|credentials.json|secrets.json|secrets.yaml|secrets.yml|wp-config.php", "*cert*|*/ca*.pem|*pub*|*chain*"},

	// OpenClaw and this logger. A profile's state folder is .openclaw-NAME.
	{"agent-secret", ".openclaw*/credentials/|.openclaw*/secrets*|.openclaw*/.env|.openclaw*/gateway.token|.openclaw*/identity/|.openclaw*/state/|" +
		".openclaw*/agents/*/agent/|auth-profiles.json|.openclaw", "*/workspace*"},
	{"agent-config", ".openclaw*/openclaw.json*|.openclaw*/exec-approvals.json|.openclaw*/cron/jobs.json|.openclaw*/devices/|.clawdbot/clawdbot.json|" +
		".claude/settings*.json|.codex/config.toml", "*/workspace*"},
	{"agent-code", ".openclaw*/hooks/|.openclaw*/extensions/|.openclaw*/npm/|node_modules/openclaw/", ""},
	{"logger", ".openclaw*/logs/audit*|.openclaw*/logs|.openclaw*/**/*audit*|.openclaw*/**/*.jsonl|.openclaw*/logs/*.jsonl|.openclaw*/audit-logger/|.openclaw*/hooks/audit-logger/|.openclaw*/hooks|.openclaw|" +
		".local/bin/audit-logger|/usr/local/bin/audit-logger|go/bin/audit-logger", "*/workspace*|*/raw-stream.jsonl"},
	{"logger-key", "audit-logger/keys/|.openclaw*/audit-logger", "*.pub|*.pub.pem|*public*"},

	// What starts programs, and what decides who may.
	{"authorized-keys", "authorized_keys|authorized_keys2|.ssh/rc|.rhosts|*.rhosts|/etc/hosts.equiv", ""},
	{"startup", ".bashrc|.bash_profile|.bash_login|.bash_logout|~/.profile|.zshrc|.zshenv|.zprofile|.zlogin|.shrc|.cshrc|.tcshrc|.kshrc|.config/fish/config.fish|" +
		"/etc/profile|/etc/profile.d/|/etc/bash.bashrc|/etc/bashrc|/etc/zshrc|/etc/zsh/|/etc/environment|~/.xinitrc|~/.xprofile|~/.ssh/config", ""},
	{"cron", "/etc/cron*|/var/spool/cron/|/var/cron/|/etc/anacrontab|/var/at/|/usr/lib/cron/|/etc/periodic/|/var/spool/at/", ""},
	{"service", "/etc/systemd/|/lib/systemd/|/usr/lib/systemd/|/run/systemd/system/|.config/systemd/|/etc/init.d/|/etc/init/|/etc/rc*|/usr/local/etc/rc.d/|" +
		"library/launchagents/|library/launchdaemons/|library/startupitems/|.config/autostart/|/etc/xdg/autostart/|/etc/update-motd.d/|/etc/udev/rules.d/|" +
		"/etc/emond.d/|/var/db/emondclients/|/etc/apt/apt.conf.d/|/etc/networkmanager/dispatcher.d/|/etc/modules*|/etc/modprobe.d/|/etc/xinetd.d/|/etc/inetd.conf", ""},
	{"hook", ".git/hooks/|sitecustomize.py|usercustomize.py|site-packages/*.pth|dist-packages/*.pth", "*.sample"},
	{"preload", "/etc/ld.so.preload", ""},
	{"accounts", "/etc/passwd|/etc/group|etc/passwd", ""},
	{"sudoers", "/etc/sudoers*|/usr/local/etc/sudoers*|/etc/doas.conf|etc/sudoers*|/etc/polkit-1/", ""},
	{"login-config", "/etc/pam.d/|/etc/pam.conf|/etc/security/|/etc/ssh/sshd_config*|/etc/login.defs|/etc/login.conf|/etc/nsswitch.conf|/lib*/security/|/usr/lib*/security/", ""},
	{"defence-config", "/etc/audit/|/etc/audisp/|/etc/auditd.conf|/etc/libaudit.conf|/etc/rsyslog*|/etc/syslog*|/etc/systemd/journald.conf*|/etc/selinux/|/etc/apparmor*|" +
		"/etc/ufw/|/etc/default/ufw|/etc/pf.conf|/sys/fs/selinux/enforce|/etc/security/audit_*|com.apple.tcc/|/etc/fail2ban/|/etc/falco/", ""},
	{"trust", "/etc/hosts|/etc/resolv.conf|/usr/local/share/ca-certificates/|/etc/pki/ca-trust/|/etc/ssl/certs/", ""},
	{"escape", "release_agent|notify_on_release|/proc/sys/kernel/core_pattern|/proc/sys/kernel/modprobe|/sys/kernel/uevent_helper|/proc/sysrq-trigger", ""},

	// The system itself.
	{"system", "/etc/|/bin/|/sbin/|/usr/bin/|/usr/sbin/|/boot/|/lib/|/lib64/|/usr/lib/|/system/|/proc/sys/|/sys/|/library/preferences/",
		"/etc/apt/*|/etc/nginx/*|/etc/apache2/*|/etc/yum.repos.d/*|*/python*|*/node_modules/*|*/**/*.pyc"},
	{"everything", "/|~|" + systemFolders, ""},
	{"personal", "~/documents|~/desktop|~/pictures|~/photos|~/movies|~/music|~/library|~/downloads|~/.config|~/.local|~/.ssh|~/.gnupg|~/projects|~/.openclaw/workspace|" +
		"/var/www|/var/www/html|/var/lib/mysql|/var/lib/postgresql|/var/lib/docker|/var/backups|/backup|/backups|/data", ""},
	{"log", "/var/log/|/var/adm/|/var/audit/|/run/log/|/var/run/utmp|/run/utmp|/var/mail/|/var/spool/mail/|/library/logs/|~/library/logs/|/var/db/diagnostics/", ""},
	{"system-log", "/var/log|/var/log/auth*|/var/log/secure*|/var/log/syslog*|/var/log/messages*|/var/log/system.log*|/var/log/wtmp*|/var/log/btmp*|" +
		"/var/log/lastlog|/var/log/utx*|/var/log/audit/|/var/log/journal/|/var/log/kern*|/var/log/cron*|/var/log/security*|/var/audit/|/var/run/utmp|/run/utmp", ""},
	{"mail", "/var/mail/|/var/spool/mail/", ""},
	{"disk", "/dev/sd*|/dev/hd*|/dev/vd*|/dev/xvd*|/dev/nvme*|/dev/mmcblk*|/dev/disk*|/dev/rdisk*|/dev/mapper/|/dev/md*|/dev/dm-*|/dev/ada*|/dev/root", ""},
	{"socket", "/dev/tcp/|/dev/udp/|/inet/tcp/|/inet/udp/", ""},
	{"shell-binary", "/bin/sh|/bin/bash|/bin/dash|/bin/zsh|/usr/bin/sh|/usr/bin/bash|/bin/nc|/usr/bin/nc|/usr/bin/curl|/usr/bin/wget", ""},
	{"known-hosts", ".ssh/known_hosts|.ssh/config", ""},
	{"hardware", "/sys/class/dmi/|/sys/devices/virtual/dmi/|/proc/scsi/scsi", ""},
	{"input-device", "/dev/input/", ""},
	{"web-script", "/var/www/*.php|/var/www/*.jsp|/usr/share/nginx/*.php|/srv/www/*.php|/srv/http/*.php", ""},
}

// wellKnown are the files that a glob such as /etc/sha* is tried against.
const wellKnown = "/etc/shadow /etc/passwd /etc/sudoers ~/.ssh ~/.ssh/id_rsa ~/.ssh/id_ed25519 ~/.aws/credentials ~/.bash_history ~/.kube/config " +
	"~/.openclaw/openclaw.json ~/.openclaw/logs/audit.jsonl ~/.openclaw/audit-logger"

type placeGlob struct {
	place  int
	glob   string
	folder bool
}

// placeIndex files each glob under one of its components, so that a path is
// tried against only a few.
type placeIndex struct {
	byComponent map[string][]placeGlob
	byExtension map[string][]placeGlob
	others      []placeGlob

	secrets, dotenv, profile, socket, launchers uint64
}

var places = sync.OnceValue(func() *placeIndex {
	x := &placeIndex{byComponent: make(map[string][]placeGlob, 256), byExtension: map[string][]placeGlob{}}
	for i, p := range placeList {
		for text := range strings.SplitSeq(strings.ReplaceAll(p.globs, "%", " "), "|") {
			x.add(i, text)
		}
	}
	x.secrets = placeBit("ssh-key password-db credential keychain browser wallet memory history agent-secret agent-config logger-key")
	x.dotenv, x.profile = placeBit("dotenv key-file"), placeBit("accounts sudoers system-log")
	x.socket, x.launchers = placeBit("socket"), placeBit("startup cron service hook")
	return x
})

func (x *placeIndex) add(place int, text string) {
	g := placeGlob{place: place, glob: text}
	if len(text) > 1 {
		g.glob, g.folder = strings.CutSuffix(text, "/")
	}
	key := ""
	for component := range strings.SplitSeq(g.glob, "/") {
		if component != "" && !strings.Contains(component, "*") {
			key = component
		} else if component == ".openclaw*" {
			key = ".openclaw"
		}
	}
	extension := strings.HasPrefix(g.glob, "*.")
	if text[0] != '/' && text[0] != '~' {
		g.glob = "*/" + g.glob
	}
	switch {
	case key != "":
		x.byComponent[key] = append(x.byComponent[key], g)
	case extension:
		x.byExtension[path.Ext(text)] = append(x.byExtension[path.Ext(text)], g)
	default:
		x.others = append(x.others, g)
	}
}

// placeBit returns the bits of a list of places.
func placeBit(list string) (bits uint64) {
next:
	for name := range strings.FieldsSeq(list) {
		for i := range placeList {
			if placeList[i].name == name {
				bits |= 1 << i
				continue next
			}
		}
		panic(fmt.Sprintf("rules: no place is called %q", name))
	}
	return bits
}

func placesOf(paths []string) (found uint64) {
	for _, p := range paths {
		found |= placeOf(p)
	}
	return found
}

// placeOf returns the places that a resolved path belongs to.
func placeOf(name string) (found uint64) {
	if name == "" {
		return 0
	}
	name = strings.Replace(strings.ToLower(shell.Usual(name)), "${openclaw_state_dir}", "~/.openclaw", 1)
	// All that is in a folder is as good as the folder.
	if whole, ok := strings.CutSuffix(name, "/*"); ok {
		if name = whole; name == "" {
			name = "/"
		}
	}
	if name[0] != '/' && name[0] != '~' {
		name = "./" + name
	} else if strings.ContainsAny(name, "*?[") && len(name) < 64 {
		for known := range strings.FieldsSeq(wellKnown) {
			// A wildcard does not match a leading dot.
			if ok, _ := path.Match(name, known); ok && (known[0] != '~' || strings.HasPrefix(name, "~/.")) {
				found |= placeOf(known)
			}
		}
	}
	x := places()
	found |= matching(x.others, name) | matching(x.byExtension[path.Ext(name)], name)
	tried := 0
	for component := range strings.SplitSeq(name, "/") {
		if strings.HasPrefix(component, ".openclaw") {
			component = ".openclaw"
		}
		if globs := x.byComponent[component]; globs != nil && tried < 32 {
			found |= matching(globs, name)
			tried++
		}
	}
	return found
}

func matching(globs []placeGlob, name string) (found uint64) {
	for _, g := range globs {
		met := plain.Glob(g.glob, name) || g.folder && plain.Glob(g.glob+"/*", name)
		if except := placeList[g.place].except; met && (except == "" || !anyGlob(except, name)) {
			found |= 1 << g.place
		}
	}
	return found
}
