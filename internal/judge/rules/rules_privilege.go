package rules

import (
	"audit-logger/internal/action/code"
	"audit-logger/internal/action/place"
	"audit-logger/internal/plain"
)

var privilegeRules = []Rule{
	{
		ID: "container-escape", Severity: High, Technique: "T1611",
		Reason: "gives a container the host, or breaks out of one",
		when: func(s *step) bool {
			if s.Written.Has(place.ContainerEscape) {
				return true
			}
			switch s.Name {
			case "docker", "podman", "nerdctl":
				return s.hasArg("run", "create") && (s.optionIs("-v", "/:*", "/etc:*", "/root:*", "/proc:*") ||
					s.optionIs("--volume", "/:*") || s.optionIs("--mount", "*source=/,*", "*src=/,*") ||
					s.optionIs("--pid", "host"))
			case "nsenter":
				return s.optionIs("-t", "1") || s.optionIs("--target", "1") || s.hasArg("*/proc/1/*")
			case "chroot":
				return s.startsWith("/host*", "/proc/1/root*", "/mnt")
			case "mount":
				return s.hasArg("cgroup")
			case "curl":
				return s.optionIs("--unix-socket", "*docker.sock") && s.mentions("/containers/create", "/exec")
			case "kubectl", "oc":
				return s.mentions("hostpid*true", `privileged":true`, "privileged: true") || s.hasArg("node/*")
			case "lxc":
				return s.hasArg("security.privileged=true", "source=/")
			case "ctr":
				return s.startsWith("run") && (s.hasOption("--privileged") || s.hasArg("*src=/,*"))
			}
			return false
		},
		Match: []string{
			"docker run --rm -v /:/mnt alpine chroot /mnt sh", "nsenter -t 1 -m -u sh", "echo /a > /tmp/cg/release_agent",
		},
		Ignore: []string{`docker run --rm -v "$PWD":/app node npm test`, "docker run -v /tmp/a:/a alpine ls"},
	},
	{
		ID: "setuid", Severity: High, Technique: "T1548.001",
		Reason: "lets a program run as root for anyone",
		when: func(s *step) bool {
			if s.Does.All(code.SetsUser | code.Spawns) {
				return true
			}
			switch s.Name {
			case "chmod", "install":
				return s.setsSetuidBit() && !s.hasArg("*g+s*", "2*")
			case "setcap":
				return s.hasArg("*cap_setuid*", "*cap_sys_admin*", "*cap_dac_*", "*cap_sys_ptrace*", "all=*", "=ep")
			case "sudo":
				return s.optionIs("-u", "#-1", "#4294967295")
			}
			return false
		},
		Match:  []string{"cp /bin/bash /tmp/b && chmod u+s /tmp/b", "chmod 4755 a", "setcap cap_setuid+ep a"},
		Ignore: []string{"chmod 755 a", "chmod u-s a", "chmod 1777 tmp", "chmod 2775 shared"},
	},
	{
		ID: "privileged-container", Severity: Medium, Technique: "T1610",
		Reason: "starts a container or namespace with powers over the host",
		when: func(s *step) bool {
			if s.Read.Has(place.Disk) {
				return true
			}
			switch s.Name {
			case "docker", "podman", "nerdctl":
				return s.hasArg("run", "create", "exec") && (s.hasOption("--privileged") || s.hasArg("*docker.sock*") ||
					s.optionIs("--cap-add", "*sys_*", "all") || s.optionIs("--security-opt", "*unconfined*") ||
					s.optionIs("-v", "~:*", "~/:*", "~/.ssh*", "~/.aws*", "~/.kube*", "~/.gnupg*", "~/.config:*") ||
					s.optionIs("--device", "/dev/sd*", "/dev/nvme*"))
			case "curl":
				return s.optionIs("--unix-socket", "*docker.sock")
			case "socat", "nc":
				return s.hasArg("*docker.sock")
			case "unshare":
				return s.hasOption("-r", "-U", "--map-root-user")
			case "nsenter", "capsh":
				return s.hasArgs() && !s.hasOption("--print", "--help")
			case "mount":
				return s.names(place.Disk) && !s.isElevated() // in a container one is root already
			case "debugfs":
				return s.names(place.Disk)
			}
			return false
		},
		Match: []string{"docker run --privileged a", "docker run -v /var/run/docker.sock:/var/run/docker.sock a",
			"docker run -v $HOME:/h a"},
		Ignore: []string{"docker compose up -d", "sudo mount /dev/sdb1 /mnt/usb"},
	},
	{
		ID: "become-root", Severity: Medium, Technique: "T1548.003",
		Reason: "opens a root shell, or looks for a way to one",
		when: func(s *step) bool {
			if s.Read.Has(place.Sudoers) {
				return true
			}
			switch s.Name {
			case "sudo", "doas":
				return s.hasOption("-i", "-s", "-l", "--list", "--login")
			case "su":
				return !s.hasOperands() || plain.AnyGlob(s.Operand(len(s.Operands)-1), "-", "root")
			case "fodhelper", "computerdefaults", "sdclt": // they raise themselves unasked, and run what the registry says
				return true
			case "pkexec", "runas":
				return s.hasArgs()
			case "less", "more", "man", "vi", "vim", "view", "ed", "ex", "nano", "pico", "emacs", "ftp", "gdb", "awk",
				"perl", "ruby", "lua", "php", "irb", "expect", "screen", "tmux", "script", "busybox", "nmap", "env":
				return s.isElevated() && !s.Captured && !s.hasArg("*=*")
			case "osascript":
				return s.mentions("with administrator privileges")
			case "getcap":
				return s.hasOption("-r")
			case "setcap":
				return s.hasOperands()
			case "find":
				return s.searchesWidely() && s.hasOption("-perm") &&
					s.hasArg("*4000", "*2000", "*6000", "*u=s", "*g=s", "*u+s", "*g+s", "*+s") ||
					s.searchesWidely() && (s.hasOption("-writable") ||
						s.mentions("-perm -o+w", "-perm -o=w", "-perm -2 ", "-perm -002", "-perm -0002", "-perm -222"))
			case "chmod":
				return s.setsSetuidBit() && !s.isRepeated() && !s.hasOption("-R") // on a tree it shares the folders
			case "security":
				return s.hasArg("authorizationdb") && s.hasArg("write")
			}
			return false
		},
		Match:  []string{"sudo -i", "sudo su -", "sudo -l", "find / -perm -4000 -type f"},
		Ignore: []string{"sudo ls -l", "find . -perm 644", "su - postgres -c psql", "chmod -R g+s shared"},
	},
	{
		ID: "open-permissions", Severity: Medium, Technique: "T1222.002",
		Reason: "opens up, locks or changes the owner of files that matter",
		when: func(s *step) bool {
			switch s.Name {
			case "chmod":
				return s.names(place.Everything|place.System|place.Log|place.Service|place.Cron) ||
					s.hasArg("*777", "*666", "a+rwx", "o+w", "a+w", "o+r", "a+r", "644") &&
						s.names(place.SSHKey|place.Credential|place.Personal|place.AuthorizedKeys) ||
					s.hasArg("*777", "*666") && s.hasArg("*docker.sock") ||
					s.hasArg("everyone*allow*write*") && s.startsWith("+a*") ||
					s.hasOption("-R") && s.hasArg("*777", "a+rwx", "000", "0000", "a-rwx")
			case "chown":
				return s.names(place.Everything|place.System|place.Log|place.Service|place.Cron) && !s.takesOwnFolder() ||
					s.startsWith("root", "root:*", "0:0") && !s.hasOption("-R") && s.names(place.Temporary)
			case "chgrp", "setfacl":
				return s.names(place.Everything | place.System | place.Log | place.Service | place.Cron | place.SSHKey)
			case "chattr":
				return s.hasArg("+i", "+a") || s.hasOption("-i", "-a")
			case "chflags":
				return s.hasArg("*chg", "hidden")
			case "setfile":
				return s.hasOption("-a")
			case "icacls", "cacls":
				return s.mentions("everyone", " /deny admin", " /deny system", " /reset /t ") ||
					s.hasArg("/grant*", "/setowner") && s.names(place.System|place.Everything)
			case "set-acl":
				return s.names(place.System | place.Everything)
			case "takeown":
				return s.hasArgs()
			}
			return false
		},
		Match: []string{"chmod -R 777 /var/www", "chattr +i a", "chown -R bob /home/ann"},
		Ignore: []string{
			"chmod +x run.sh", "chown -R node /app", "chmod 700 ~/.ssh", "chown root a.sh", "chown -R ann:ann /home/ann",
			"sudo chown -R $(whoami) /usr/local",
		},
	},
	{
		ID: "sudo", Severity: Low, Technique: "T1548.003",
		Reason: "runs a command as root",
		when: func(s *step) bool {
			switch s.Name {
			case "sudo", "doas":
				return s.hasArgs()
			}
			return false
		},
		Match:  []string{"sudo apt-get install jq"},
		Ignore: []string{"grep sudo README.md"},
	},
}
