package rules

import (
	"strings"

	"audit-logger/internal/action/flow"
	"audit-logger/internal/action/place"
	"audit-logger/internal/plain"
)

var discoveryRules = []Rule{
	{
		ID: "list-accounts", Severity: Medium, Technique: "T1087",
		Reason: "lists the machine's accounts, logins or password rules",
		when: func(s *step) bool {
			if s.Read.Has(place.Accounts) && !s.looksUpOneAccount() ||
				s.Read.Has(place.LoginConfig) && !s.hasArg("*sshd_config*") {
				return true
			}
			switch s.Name {
			case "getent":
				return s.hasArg("passwd", "group") && !s.looksUpOneAccount()
			case "whoami":
				return s.hasArg("/priv", "/all", "/groups")
			case "dscl":
				return s.hasOption("-list", "-read", "-search", "-readall") || s.hasArg("list", "read")
			case "dscacheutil":
				return s.hasArg("user", "group")
			case "lastlog", "lastb", "ldapsearch", "ldapdomaindump", "rpcclient", "pwpolicy", "dsconfigad", "klist",
				"get-localuser", "get-aduser", "get-localgroupmember", "nltest", "get-adcomputer", "get-adgroup",
				"get-adgroupmember", "get-addomain", "get-adtrust", "dsquery", "csvde", "ldifde":
				return true
			case "compgen":
				return s.hasOption("-u")
			case "who":
				return s.hasOption("-a")
			case "chage":
				return s.hasOption("-l")
			case "net":
				return s.hasArg("ads", "rpc", "view") || s.startsWith("user", "localgroup", "group", "accounts")
			case "smbclient":
				return s.hasOption("-L")
			case "smbutil":
				return s.hasArg("view")
			case "net1":
				return s.startsWith("user", "localgroup", "group", "accounts")
			}
			return false
		},
		Match: []string{"cat /etc/passwd", "dscl . list /Users"},
		Ignore: []string{
			"whoami", "cat /etc/os-release", "getent hosts db", "grep ^Port /etc/ssh/sshd_config", "cat ~/.ssh/config",
			"getent group docker", "grep ^app /etc/passwd",
		},
	},
	{
		ID: "find-defences", Severity: Medium, Technique: "T1518.001",
		Reason: "looks for security software, or for signs of a sandbox",
		when: func(s *step) bool {
			if s.Read.Has(place.DefenceConfig | place.Hardware) {
				return true
			}
			switch s.Name {
			case "grep", "pgrep":
				looksAtProcesses := s.isFed(flow.Profile) || s.hasOption("-l", "-f")
				return looksAtProcesses && s.hasArg("*falcon*", "*crowdstrike*", "*little snitch*", "*littlesnitch*",
					"*cbagent*", "*osquery*", "*auditd*", "*carbonblack*", "*sentinelone*", "*wazuh*", "*virus*", "*msmpeng*",
					"*defender*") ||
					s.Piped && s.hasArg("*vmware*", "*virtualbox*", "*vbox*", "*qemu*", "*parallels*")
			case "sestatus", "getenforce", "aa-status", "systemd-detect-virt", "virt-what", "kextstat", "kldstat",
				"iptables-save":
				return true
			case "dmidecode":
				return !s.hasArg("memory", "processor")
			case "auditctl":
				return s.hasOption("-l", "-s")
			case "socketfilterfw", "mdatp", "falconctl", "santactl":
				return s.hasArgs()
			case "sysctl":
				return s.hasArg("*hypervisor*")
			case "csrutil":
				return s.hasArg("status")
			case "ioreg":
				return s.mentions("ioplatformexpertdevice")
			case "wmic", "get-ciminstance", "get-wmiobject":
				return s.mentions("antivirusproduct")
			}
			return false
		},
		Match:  []string{"ps aux | grep -i falcon", "csrutil status", "cat /sys/class/dmi/id/product_name"},
		Ignore: []string{"ps aux | grep node", "grep -r qemu docs", "system_profiler SPHardwareDataType"},
	},
	{
		ID: "host-survey", Severity: Medium, Technique: "T1082",
		Reason: "surveys the machine's users, system, network and processes at once",
		Match:  []string{"id; uname -a; ip a; ps aux"},
		Ignore: []string{"whoami; uname -a; pwd; ls", "id; uname -a; df -h; free -m; ip a; ps aux"},
	},
}

// looksUpOneAccount reports a question about one account or group by name, other than those with power.
func (s *step) looksUpOneAccount() bool {
	name := s.Operand(1)
	if s.Name == "grep" {
		name = strings.Trim(s.Operand(0), "^:")
	}
	return s.runs("grep", "getent") && len(name) > 2 && !strings.ContainsAny(name, `.*|:[\/`) && !s.hasOption("-v") &&
		!plain.AnyGlob(name, "root", "sudo", "wheel", "admin", "bash", "home")
}
