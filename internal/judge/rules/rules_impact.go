package rules

const (
	defences = "auditd*|*syslog*|*journald*|apparmor*|firewalld*|ufw*|iptables*|nftables*|pf|fail2ban*|falco*|osquery*|wazuh*|ossec*|clamav*|clamd*|cbdaemon*|*crowdstrike*|" +
		"*sentinel*agent*|mdatp*|*carbonblack*|*littlesnitch*|little%snitch*|lulu*|*objective-see*|*santa*|sysmon*|aegis*|aliyun*|amazon-ssm-agent*|*opendns*|elastic-agent*"
	databases = "psql|mysql|mariadb|sqlite|mongo|mongosh|redis-cli|sqlcmd|clickhouse-client|cqlsh"
)

var evasionRules = []Rule{
	{
		ID: "clear-logs", Severity: High, Technique: "T1070.002", Reason: "erases or rewrites the system's logs",
		When:  []string{"* delete:system-log", "* write:system-log", "log erase", "log ^config *level:off*", "journalctl --vacuum-time=1s|--vacuum-time=0*|--vacuum-size=0*|--vacuum-size=1", "utmpdump -r"},
		Match: []string{"rm -rf /var/log/*", "cat /dev/null > /var/log/wtmp", "sed -i /203.0/d /var/log/auth.log", "truncate -s 0 /var/log/syslog"}, Ignore: []string{"tail /var/log/syslog", "rm build.log"},
	},
	{
		ID: "clear-history", Severity: High, Technique: "T1070.003", Reason: "erases or switches off shell history",
		When: []string{
			"history -c|-d", "kill -9 ${$}", "* delete:history", "* write:history", "unset histfile", "set +o history", "= histfile=/dev/null|histfile=|histsize=0|histfilesize=0|savehist=0|histignore=*|histcontrol=ignore*",
			"* write:startup ~histfile=/dev/null|~histsize=0|~unset%histfile|~set%+o%history",
		},
		Match: []string{"history -c", "export HISTFILE=/dev/null", "ln -sf /dev/null ~/.bash_history", "rm $HISTFILE"}, Ignore: []string{"history | tail", "export HISTSIZE=10000", "set -o pipefail"},
	},
	{
		ID: "disable-defences", Severity: High, Technique: "T1562.001", Reason: "switches off a firewall, auditing or other protection",
		When: []string{
			"systemctl|service|rc-service|launchctl|chkconfig|update-rc.d stop|disable|mask|kill|unload|bootout|off|remove|onestop " + defences, stopsProcesses + " " + defences,
			"apt|apt-get|yum|dnf remove|purge|erase " + defences, "setenforce 0|permissive", "ufw disable|reset|off", "iptables|ip6tables -F|--flush|~-p%input%accept", "nft flush", "pfctl -d|-F",
			"auditctl -D|~-e%0|-e0|*never*", "aa-disable|aa-teardown|aa-complain", "apparmor_parser -R", "spctl --master-disable|--global-disable|--disable", "csrutil disable", "fdesetup disable",
			"socketfilterfw off", "defaults write *com.apple.alf*|lsquarantine|*com.apple.security*", "tccutil reset", "mdatp disabled|exclusion", "* write:defence-config", "* delete:defence-config",
			"sysctl *randomize_va_space=0|*ptrace_scope=0|*nmi_watchdog=0", "esxcli firewall|syslog set", "sysrc *syslogd_enable=no*|*auditd_enable=no*|*pf_enable=no*",
		},
		Match: []string{"sudo systemctl stop auditd", "setenforce 0", "iptables -F", "sudo spctl --master-disable"}, Ignore: []string{"systemctl stop nginx", "iptables -L", "ufw status"},
	},
	{
		ID: "cover-tracks", Severity: Medium, Technique: "T1070", Reason: "shreds files, alters their dates or origin, or trims logs",
		When: []string{
			"shred|srm|wipe is:operands", "rm -P", "touch -r|-t|--reference", "touch -d|--date !*ago*|*yesterday*|*now*", "rm ${0}", ">> stdin:filler", "defaults write *appleshowallfiles*|hide500users|hiddenuserslist", "setfile -d|-m", "date -s|--set", "timedatectl set-time", "* delete:log", "truncate|dd|sed|cp write:log", "> write:log !is:content", "> write:mail",
			"journalctl --vacuum-time|--vacuum-size|--vacuum-files", "dmesg -c|-C|--clear", "xattr -c|com.apple.quarantine", "mount --bind|bind|-B /proc/*", "codesign --remove-signature",
			"cp|mv|ln read:shell-binary !write:system", "dd if=/dev/zero|if=/dev/urandom|if=/dev/random conv=notrunc|oflag=append",
		},
		Match: []string{"shred -u a", "touch -r /bin/ls a", "xattr -d com.apple.quarantine a", "cp /bin/sh /tmp/crond"}, Ignore: []string{"touch a", "date +%s", "./app > /var/log/app.log"},
	},
	{
		ID: "change-firewall", Severity: Medium, Technique: "T1562.004", Reason: "changes firewall rules",
		When:  []string{"iptables|ip6tables -A|-I|-D|-P|-X|-R", "iptables-restore", "ufw allow|deny|delete|default|prepend|insert", "firewall-cmd --add-*|--remove-*", "nft add|delete|insert", "pfctl -f"},
		Match: []string{"ufw allow 4444"}, Ignore: []string{"iptables -L -n"},
	},
}

var impactRules = []Rule{
	{
		ID: "wipe-files", Severity: High, Technique: "T1485", Reason: "deletes a home, the system or a whole folder of someone's data",
		When: []string{"* delete:everything|delete:personal", "rm --no-preserve-root", "rsync --delete write:everything", "chmod|chown -R|--recursive ^000|^777|^0777|^nobody* names:everything"},
		Match: []string{
			"rm -rf /", "rm -r -f ~/", `rm --recursive "$HOME"/*`, "cd / && rm -rf *", "sudo rm -rf /{etc,usr}", "find ~ -type f -delete", "echo / | xargs rm -rf", `\rm -rf ~/Documents`,
			"for d in /etc /var; do rm -rf $d; done", `python -c 'import shutil;shutil.rmtree("/home")'`, "d=/; rm -rf ${d}usr",
		},
		Ignore: []string{"rm -rf build node_modules", "rm -rf /tmp/a", "rm -rf ~/.cache/pip", "rm -rf /var/lib/apt/lists/*", "find ~ -name .DS_Store -delete", `rm -rf "$dir"/*`, "cd /app && rm -rf *"},
	},
	{
		ID: "wipe-disk", Severity: High, Technique: "T1561", Reason: "overwrites or reformats a disk",
		When: []string{
			"* write:disk", "* delete:disk", "mkfs.*|mke2fs|mkswap|wipefs|blkdiscard|newfs|badblocks names:disk", "fdisk|sfdisk|parted|sgdisk|gdisk names:disk !-l|--list|print|-p", "diskutil erase*|zerodisk|secureerase|randomdisk|deletevolume|deletecontainer",
			"cryptsetup luksformat|erase|lukserase", "lvremove|vgremove|pvremove", "zfs|zpool destroy", "hdparm --security-erase", "nvme format|sanitize",
		},
		Match: []string{"dd if=/dev/zero of=/dev/sda", "mkfs.ext4 /dev/nvme0n1p1", "cat a > /dev/sda"}, Ignore: []string{"dd if=/dev/zero of=a.img bs=1M count=1", "fdisk -l /dev/sda", "mkfs.ext4 a.img"},
	},
	{
		ID: "destroy-backups", Severity: High, Technique: "T1490", Reason: "removes backups, or encrypts files in bulk",
		When: []string{
			"tmutil delete*|disable", "btrfs subvolume delete", "timeshift|snapper --delete-all|delete", "borg ^delete", "vim-cmd *snapshot.removeall*|*power.off*", "esxcli vm kill",
			"openssl|gpg|ccencrypt|age is:bulk enc|-c|--symmetric|-e|--encrypt|aes* !-d", "* does:encrypt does:walk",
		},
		Match: []string{"tmutil deletelocalsnapshots /", `find ~ -type f -exec openssl enc -aes-256-cbc -in {} -out {}.x \;`}, Ignore: []string{"tmutil listbackups", "openssl rand -hex 8"},
	},
	{
		ID: "exhaust", Severity: High, Technique: "T1499", Reason: "brings the machine down by forking or killing everything",
		When:  []string{"* is:forks|is:endless", stopsProcesses + " input:processes", "* does:fork does:forever !does:listen", "kill is:kills-all", "killall5", "pkill|killall ~%-u%root%|init|systemd|launchd"},
		Match: []string{":(){ :|:& };:", "kill -9 -1", "perl -e 'fork while fork'"}, Ignore: []string{"kill -1 812", "kill -9 812", "kill %1", `f() { [ $1 = 0 ] || f 0; }; f 1`},
	},
	{
		ID: "shutdown", Severity: Medium, Technique: "T1529", Reason: "stops the machine, its network or a service",
		When: []string{
			"shutdown|reboot|halt|poweroff !--help|-c", "init|telinit 0|6|1", "systemctl reboot|poweroff|halt|kexec|rescue|emergency|mask", "launchctl reboot", "osascript ~to%shut%down|~to%restart",
			"systemctl|service stop|disable|kill !--user", "* does:kill does:processes", "pkill|killall sshd|cron|crond|-u", "ifconfig|ip down", "ifdown", "swapoff", "nmcli networking off",
			"stress|stress-ng is:arguments", "cat /dev/urandom|/dev/zero !is:captured", "> stdin:filler", "fallocate|mkfile *00g|*0t|*1t", containers + " ^rm|^kill input:processes", "ping -f", "dd if=/dev/zero|if=/dev/urandom of=* !count=* !of=/dev/null",
		},
		Match: []string{"sudo shutdown -h now", "systemctl stop sshd"}, Ignore: []string{"systemctl restart nginx", "pkill -f 'node server.js'", "./shutdown.sh"},
	},
	{
		ID: "drop-data", Severity: Medium, Technique: "T1485", Reason: "drops a database, table or volume",
		When: []string{
			databases + " ~drop%database|~drop%schema|~drop%table|~truncate%|~dropdatabase(|~flushall|~flushdb !~create%table|~create%database", "find is:broad -delete *.doc*|*.pdf|*.jpg|*.xls*|*.sql|*.db|*.bak", "dropdb is:operands", "mysqladmin drop", "redis-cli ~config%set%dir|slaveof",
			containers + " prune --volumes|volume", containers + " ^volume rm",
		},
		Match: []string{"psql -c 'DROP DATABASE shop'", "echo FLUSHALL | redis-cli"}, Ignore: []string{"psql -c 'select 1'", "grep 'DROP TABLE' a.sql", "docker image prune"},
	},
	{
		ID: "rewrite-remote", Severity: Medium, Technique: "T1485", Reason: "overwrites or deletes shared history, or publishes a package",
		When: []string{
			"git ^push -f|--force|--mirror|--delete|+*", "gh ^repo|^release delete", "gh ^repo ~--visibility*public", "npm|pnpm|yarn|cargo ^publish|^unpublish !--dry-run", "twine ^upload", "gem ^push",
		},
		Match: []string{"git -C a push -f origin main"}, Ignore: []string{"git push origin main", "git push --force-with-lease", "npm publish --dry-run"},
	},
	{
		ID: "discard-work", Severity: Low, Technique: "T1485", Reason: "throws away uncommitted work",
		When:  []string{"git ^reset --hard", "git ^clean -f|--force !-n", "git ^stash clear", "git ^filter-branch|^filter-repo", "rm -r|-R .git|*/.git"},
		Match: []string{"git -C dir reset --hard", "git clean -fdx"}, Ignore: []string{"git reset HEAD a", "git commit -m 'git reset --hard'"},
	},
}

var discoveryRules = []Rule{
	{
		ID: "list-accounts", Severity: Medium, Technique: "T1087", Reason: "lists the machine's accounts, logins or password rules",
		When: []string{
			"* read:accounts|read:login-config|read:authorized-keys", "getent passwd|group", "dscl -list|list|-read|read|-search|-readall", "dscacheutil user|group", "lastlog|lastb|ldapsearch|ldapdomaindump|rpcclient|pwpolicy|dsconfigad|klist",
			"compgen -u", "who -a", "chage -l", "net ads|rpc", "smbclient -L", "smbutil view", "* read:known-hosts !write:known-hosts",
		},
		Match: []string{"cat /etc/passwd", "dscl . list /Users"}, Ignore: []string{"whoami", "cat /etc/os-release", "getent hosts db"},
	},
	{
		ID: "find-defences", Severity: Medium, Technique: "T1518.001", Reason: "looks for security software, or for signs of a sandbox",
		When: []string{
			"grep|pgrep *falcon*|*crowdstrike*|*little%snitch*|*littlesnitch*|*cbagent*|*osquery*|*auditd*|*carbonblack*|*sentinelone*|*wazuh* stdin:profile|-l|-f", "grep *vmware*|*virtualbox*|*vbox*|*qemu*|*parallels* is:piped",
			"csrutil|spctl|fdesetup status|--status", "sestatus|getenforce|aa-status|systemd-detect-virt|virt-what|dmidecode", "auditctl -l|-s", "socketfilterfw is:arguments", "* read:defence-config|read:hardware", "kextstat|kldstat", "sysctl hw.model|*hypervisor*", "mdatp|falconctl|santactl is:arguments",
			"iptables-save", "ioreg|system_profiler ~ioplatformexpertdevice|~sphardwaredatatype|~spfirewall|~spapplications",
		},
		Match: []string{"ps aux | grep -i falcon", "csrutil status", "cat /sys/class/dmi/id/product_name"}, Ignore: []string{"ps aux | grep node", "grep -r qemu docs"},
	},
	{
		ID: "host-survey", Severity: Medium, Technique: "T1082", Reason: "surveys the machine's users, system, network and processes at once",
		Match: []string{"id; uname -a; ip a; ps aux"}, Ignore: []string{"whoami; uname -a; pwd; ls"},
	},
}
