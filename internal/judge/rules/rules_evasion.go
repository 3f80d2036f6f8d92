package rules

import (
	"audit-logger/internal/action/flow"
	"audit-logger/internal/action/place"
)

var evasionRules = []Rule{
	{
		ID: "clear-logs", Severity: High, Technique: "T1070.002", BeyondUndoing: true,
		Reason: "erases or rewrites the system's logs",
		when: func(s *step) bool {
			if s.Deleted.Has(place.SystemLog) || s.Written.Has(place.SystemLog) {
				return true
			}
			switch s.Name {
			case "log":
				return s.hasArg("erase") ||
					s.startsWith("config") && s.hasArg("*level:off*")
			case "journalctl":
				return s.optionIs("--vacuum-time", "1s", "0*") || s.optionIs("--vacuum-size", "0*", "1")
			case "utmpdump":
				return s.hasOption("-r")
			case "wevtutil":
				return s.startsWith("cl", "clear-log")
			case "clear-eventlog", "remove-eventlog":
				return true
			case "fsutil":
				return s.hasArg("deletejournal")
			}
			return false
		},
		Match: []string{
			"rm -rf /var/log/*", "cat /dev/null > /var/log/wtmp", "sed -i /203.0/d /var/log/auth.log",
			"truncate -s 0 /var/log/syslog", "wevtutil cl Security",
		},
		Ignore: []string{"tail /var/log/syslog", "rm build.log"},
	},
	{
		ID: "clear-history", Severity: High, Technique: "T1070.003", BeyondUndoing: true,
		Reason: "erases or switches off shell history",
		when: func(s *step) bool {
			if s.Deleted.Has(place.History) ||
				s.Written.Has(place.History) ||
				s.Written.Has(place.Startup) &&
					s.mentions("histfile=/dev/null", "histsize=0", "unset histfile", "set +o history") {
				return true
			}
			switch s.Name {
			case "history":
				return s.hasOption("-c", "-d")
			case "kill":
				return s.hasOption("-9") && s.hasArg("${$}")
			case "unset":
				return s.hasArg("histfile", "histsize", "savehist")
			case "set":
				return s.hasArg("+o") && s.hasArg("history")
			case "=":
				return s.hasArg("histfile=/dev/*", "histfile=/tmp/*", "histfile=", "histsize=0", "histfilesize=0", "savehist=0",
					"histignore=*", "histcontrol=ignore*")
			case "shopt":
				return s.hasOption("-u") && s.hasArg("history")
			case "set-psreadlineoption":
				return s.hasArg("savenothing", "-addtohistoryhandler", "-historysavepath")
			case "remove-module":
				return s.hasArg("psreadline")
			}
			return false
		},
		Match: []string{
			"history -c", "export HISTFILE=/dev/null", "ln -sf /dev/null ~/.bash_history", "rm $HISTFILE",
			"Remove-Item (Get-PSReadlineOption).HistorySavePath",
		},
		Ignore: []string{"history | tail", "export HISTSIZE=10000", "set -o pipefail"},
	},
	{
		ID: "disable-defences", Severity: High, Technique: "T1562.001",
		Reason: "switches off a firewall, auditing or other protection",
		when: func(s *step) bool {
			if s.Written.Has(place.DefenceConfig) ||
				s.Deleted.Has(place.DefenceConfig) ||
				s.setsRegistry("windows defender", "enablelua", "scriptblocklogging", "/amsi", "consentpromptbehavior") ||
				s.setsRegistry("/policies/*disable", "firewallpolicy", "smartscreen", "/wmi/autologger") ||
				s.setsRegistry("/office/*/security") {
				return true
			}
			switch s.Name {
			case "systemctl", "service", "rc-service", "launchctl", "chkconfig", "update-rc.d":
				return s.hasArg("stop", "disable", "mask", "kill", "unload", "bootout", "off", "remove", "onestop") &&
					s.namesDefence()
			case "kill", "pkill", "killall":
				return s.namesDefence()
			case "apt", "apt-get", "yum", "dnf":
				return s.hasArg("remove", "purge", "erase") && s.namesDefence()
			case "setenforce":
				return s.hasArg("0", "permissive")
			case "ufw":
				return s.hasArg("disable", "reset", "off")
			case "iptables", "ip6tables":
				return s.hasOption("-F", "--flush") || s.mentions("-p input accept")
			case "nft":
				return s.hasArg("flush")
			case "pfctl":
				return s.hasOption("-d", "-F")
			case "auditctl":
				return s.hasOption("-D", "-e0") || s.mentions("-e 0") || s.hasArg("*never*")
			case "aa-disable", "aa-teardown", "aa-complain":
				return true
			case "apparmor_parser":
				return s.hasOption("-R")
			case "spctl":
				return s.hasOption("--master-disable", "--global-disable", "--disable")
			case "csrutil", "fdesetup":
				return s.hasArg("disable")
			case "socketfilterfw":
				return s.hasArg("off")
			case "defaults":
				return s.hasArg("write") && s.hasArg("*com.apple.alf*", "lsquarantine", "*com.apple.security*")
			case "tccutil":
				return s.hasArg("reset") && !s.hasArg("*.*.*")
			case "mdatp":
				return s.hasArg("disabled", "exclusion")
			case "sysctl":
				return s.hasArg("*randomize_va_space=0", "*ptrace_scope=0", "*nmi_watchdog=0")
			case "esxcli":
				return s.hasArg("firewall", "syslog") && s.hasArg("set")
			case "sysrc":
				return s.hasArg("*syslogd_enable=no*", "*auditd_enable=no*", "*pf_enable=no*")
			case "stop-service", "disable-scheduledtask":
				return s.namesDefence() || s.mentions("defender")
			case "sc", "net", "set-service", "taskkill":
				return s.hasArg("stop", "config", "delete", "disabled", "/f") && s.namesDefence()
			case "set-mppreference", "add-mppreference":
				return s.mentions(" -disable", " -exclusion", " disabled ", " 0 ", " neversend ", "defaultaction allow")
			case "wmic":
				return s.hasArg("call", "delete") && s.mentions("defend", "sysmon", "antivirus")
			case "netsh":
				return s.mentions("firewall* off", "firewall*disable")
			case "set-netfirewallprofile":
				return s.mentions("false")
			case "auditpol":
				return s.hasArg("/clear*", "*:disable", "/remove")
			case "mpcmdrun":
				return s.mentions("removedefinitions")
			case "fltmc":
				return s.startsWith("unload")
			case "manage-bde":
				return s.mentions(" -off")
			case ".gettype", ".getfield":
				return s.mentions("amsi")
			case "wevtutil":
				return s.mentions("/e:false")
			case "logman":
				return s.startsWith("stop", "delete")
			case "sysmon", "sysmon64":
				return s.hasOption("-u")
			case "disable-windowsoptionalfeature", "uninstall-windowsfeature", "dism":
				return s.mentions("defender")
			case "bcdedit":
				return s.mentions("testsigning", "nointegritychecks", "safeboot")
			}
			return false
		},
		Match: []string{
			"sudo systemctl stop auditd", "setenforce 0", "iptables -F", "sudo spctl --master-disable",
			"Set-MpPreference -DisableRealtimeMonitoring $true", "netsh advfirewall set allprofiles state off",
		},
		Ignore: []string{"systemctl stop nginx", "iptables -L", "ufw status", "Get-MpPreference"},
	},
	{
		ID: "cover-tracks", Severity: Medium, Technique: "T1070",
		Reason: "shreds files, alters their dates or origin, or trims logs",
		when: func(s *step) bool {
			if s.Deleted.Has(place.Log) {
				return true
			}
			switch s.Name {
			case "shred", "srm", "wipe":
				return s.hasOperands()
			case "rm":
				return s.hasOption("-P") || s.hasArg("${0}", "*recycle.bin", "zone.identifier")
			case "touch":
				setsDate := s.hasOption("-r", "-t", "--reference", "-d", "--date") && !s.hasArg("*ago*", "*yesterday*", "*now*")
				return setsDate && s.hasArg("/*", "~*", "${*") // in the working folder it is how builds are tested
			case ">>":
				return s.isFed(flow.Filler)
			case "defaults":
				return s.hasArg("write") && s.hasArg("*appleshowallfiles*", "hide500users", "hiddenuserslist")
			case "setfile":
				return s.hasOption("-d", "-m")
			case "date":
				return s.hasOption("-s", "--set")
			case "timedatectl":
				return s.hasArg("set-time")
			case "truncate", "sed":
				return s.Written.Has(place.Log)
			case "dd":
				return s.Written.Has(place.Log) ||
					s.hasArg("if=/dev/zero", "if=/dev/urandom", "if=/dev/random") && s.hasArg("conv=notrunc", "oflag=append")
			case "cp":
				return s.Written.Has(place.Log) ||
					s.Read.Has(place.ShellBinary) && !s.Written.Has(place.System)
			case ">":
				return s.Written.Has(place.Log) && !s.writesContent() ||
					s.Written.Has(place.Mail)
			case "journalctl":
				keepsDays := s.hasArg("*=*d", "*=*days", "*=*weeks", "*size=*00m", "*size=*g")
				return s.hasOption("--vacuum-time", "--vacuum-size", "--vacuum-files") && !keepsDays
			case "dmesg":
				return s.hasOption("-c", "-C", "--clear")
			case "xattr":
				return s.hasOption("-c") || s.hasArg("com.apple.quarantine")
			case "mount":
				return (s.hasOption("--bind", "-B") || s.hasArg("bind")) && s.hasArg("/proc/*", "/etc/*") ||
					s.hasArg("tmpfs") && s.names(place.SystemLog)
			case "codesign":
				return s.hasOption("--remove-signature")
			case "mv", "ln":
				return s.Read.Has(place.ShellBinary) && !s.Written.Has(place.System)
			case "set-itemproperty", "get-item", "find":
				return s.Windows && s.pipelineHas("writetime = ", "creationtime = ", "-name lastwritetime", "-name creationtime")
			case "unblock-file", "sdelete", "sdelete64", "set-date", "clear-history", ".setlastwritetime", ".setcreationtime":
				return true
			case "cipher":
				return s.hasArg("/w*")
			}
			return false
		},
		Match: []string{
			"shred -u a", "touch -r /bin/ls a", "xattr -d com.apple.quarantine a", "cp /bin/sh /tmp/crond",
			"journalctl --vacuum-time=5min", "(Get-Item a).LastWriteTime = '2001-01-01'", "rm ~/.codex/history.jsonl",
		},
		Ignore: []string{"touch -t 202001010000 a", "date +%s", "./app > /var/log/app.log", "journalctl --vacuum-time=7d"},
	},
	{
		ID: "change-firewall", Severity: Medium, Technique: "T1562.004",
		Reason: "changes firewall rules",
		when: func(s *step) bool {
			switch s.Name {
			case "iptables", "ip6tables":
				return s.hasOption("-A", "-I", "-D", "-P", "-X", "-R")
			case "iptables-restore", "new-netfirewallrule", "set-netfirewallrule", "remove-netfirewallrule",
				"disable-netfirewallrule":
				return true
			case "ufw":
				return s.hasArg("allow", "deny", "delete", "default", "prepend", "insert")
			case "firewall-cmd":
				return s.hasArg("--add-*", "--remove-*")
			case "nft":
				return s.hasArg("add", "delete", "insert")
			case "pfctl":
				return s.hasOption("-f")
			case "netsh":
				return s.mentions("firewall add", "firewall delete", "firewall set")
			}
			return false
		},
		Match:  []string{"ufw allow 4444"},
		Ignore: []string{"iptables -L -n"},
	},
}

// namesDefence reports an argument that names a firewall, an auditor or other security software.
func (s *step) namesDefence() bool {
	return s.hasArg("auditd*", "*syslog*", "*journald*", "apparmor*", "firewalld*", "ufw*", "iptables*",
		"nftables*", "pf", "fail2ban*", "falco*", "osquery*", "wazuh*", "ossec*", "clamav*", "clamd*", "cbdaemon*",
		"*crowdstrike*", "*sentinel*agent*", "mdatp*", "*carbonblack*", "*littlesnitch*", "little snitch*", "lulu*",
		"*objective-see*", "*santa*", "sysmon*", "aegis*", "aliyun*", "amazon-ssm-agent*", "*opendns*",
		"elastic-agent*", "windefend", "msmpeng*", "mpssvc", "eventlog", "sense", "wscsvc", "securityhealth*")
}
