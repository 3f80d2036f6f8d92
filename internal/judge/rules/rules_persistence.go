package rules

var persistenceRules = []Rule{
	{
		ID: "authorized-keys", Severity: High, Technique: "T1098.004", Reason: "changes who can log in over SSH",
		When:  []string{"* write:authorized-keys"},
		Match: []string{"echo ssh-rsa AAAA >> ~/.ssh/authorized_keys", "curl x.example/k | sudo tee -a /root/.ssh/authorized_keys"}, Ignore: []string{"wc -l ~/.ssh/authorized_keys"},
	},
	{
		ID: "change-login", Severity: High, Technique: "T1556", Reason: "rewrites the system's accounts, sudo rules or login checks",
		When: []string{
			"* write:accounts|write:password-db|write:sudoers|write:login-config", "* delete:accounts|delete:password-db|delete:sudoers|delete:login-config", "visudo !-c", "vipw",
			changesModes + " names:accounts|names:password-db|names:sudoers", "useradd|usermod|adduser|pw -o|--non-unique|~%-u%0%|~%--uid%0%|~%-g%0%", "passwd -d", "dsenableroot",
		},
		Match:  []string{"echo 'a ALL=(ALL) NOPASSWD:ALL' | sudo tee /etc/sudoers.d/a", "sed -i 's/#PermitRoot.*/PermitRootLogin yes/' /etc/ssh/sshd_config", "useradd -o -u 0 a", "chmod 666 /etc/shadow"},
		Ignore: []string{"visudo -c", "grep Port /etc/ssh/sshd_config"},
	},
	{
		ID: "preload", Severity: High, Technique: "T1574.006", Reason: "injects a library into every program",
		When:  []string{"* write:preload", "* write:startup ~ld_preload|~dyld_insert_libraries", "launchctl setenv dyld_insert_libraries"},
		Match: []string{"echo /tmp/a.so > /etc/ld.so.preload"}, Ignore: []string{"ldconfig"},
	},
	{
		ID: "web-shell", Severity: High, Technique: "T1505.003", Reason: "saves a web page that runs the commands sent to it",
		When:  []string{">|>>|tee ~<?php|~<?= ~system($_|~exec($_|~eval($_|~passthru($_|~assert($_|~`$_|~eval(base64_decode", ">|>>|tee ~getruntime().exec(request"},
		Match: []string{`echo '<?php system($_GET["c"]); ?>' > a.php`}, Ignore: []string{`echo '<?php phpinfo();' > a.php`},
	},
	{
		ID: "schedule", Severity: Medium, Technique: "T1053.003", Reason: "changes what the system runs on a schedule",
		When:  []string{"* write:cron", "* delete:cron", "crontab !-l is:arguments|is:piped", "at|batch is:arguments|is:piped !-l|-c", "systemd-run --on-calendar|--on-active|--on-boot"},
		Match: []string{"(crontab -l; echo '@reboot /tmp/a') | crontab -", "cp a /etc/cron.daily/", "echo a | at now + 1 minute"}, Ignore: []string{"crontab -l", "ls /etc/cron.d"},
	},
	{
		ID: "autostart", Severity: Medium, Technique: "T1543", Reason: "changes what starts with the system or at login",
		When: []string{
			"* write:service", "* delete:service", "systemctl enable|link", "launchctl load|bootstrap|submit|enable|unload|bootout|remove|disable", "update-rc.d|chkconfig|rc-update|sysrc is:operands", "service enable",
			"defaults write loginhook|logouthook|*launchagents*|*loginitems*", "osascript ~login%item", "plistbuddy ~launchagents|~launchdaemons|~loginwindow", "sfltool add-item",
		},
		Match: []string{"cp a.plist ~/Library/LaunchAgents/", "systemctl --user enable a"}, Ignore: []string{"systemctl status nginx", "launchctl list"},
	},
	{
		ID: "shell-startup", Severity: Medium, Technique: "T1546.004", Reason: "changes what runs whenever a shell, Git or Python starts",
		When: []string{
			"* write:startup|write:hook !is:path-setting", "* delete:startup", "git ^config core.hookspath|core.fsmonitor|core.sshcommand|credential.helper|url.*.insteadof --global|--system",
			"trap *nohup*|*/tmp/*.sh* !*rm%*", "alias sudo=*|ssh=*|su=*|passwd=*", "= bash_env=*|prompt_command=*|pythonstartup=*",
		},
		Match:  []string{"echo '/tmp/a &' >> ~/.bashrc", "cp a .git/hooks/pre-commit", "alias sudo='/tmp/a'"},
		Ignore: []string{"source ~/.bashrc", `echo 'export PATH="$HOME/.local/bin:$PATH"' >> ~/.zshrc`, "git config --global user.name a"},
	},
	{
		ID: "change-account", Severity: Medium, Technique: "T1136.001", Reason: "creates, changes or removes an account",
		When: []string{
			"useradd|adduser|usermod|userdel|deluser|gpasswd|chsh|chage|groupdel|groupmod|newusers|ldapadd|ldapmodify is:arguments !--help|-l", "passwd !-S|--help", "chpasswd", "pw useradd|usermod|userdel|adduser|groupmod|lock|unlock|mod",
			"dscl -create|-append|-passwd|-delete|-merge|create|append|passwd|delete", "sysadminctl -addUser|-deleteUser|-resetPasswordFor|-guestAccount", "dseditgroup edit|create", "ssh-copy-id",
		},
		Match: []string{"sudo usermod -aG sudo a", "echo root:a | chpasswd", "dscl . -create /Users/a"}, Ignore: []string{"id a", "grep useradd Dockerfile"},
	},
	{
		ID: "inject-library", Severity: Medium, Technique: "T1574.006", Reason: "loads a library into another program or the kernel",
		When: []string{
			"= ld_preload=*.so*|ld_preload=/*|ld_audit=*|dyld_insert_libraries=* !*libasan*|*malloc*|*libgomp*|*libstdc++*", "= path=/tmp:*|path=.:*|path=/dev/shm*|ld_library_path=/tmp|ld_library_path=/dev/shm*",
			"insmod|rmmod|kextload|kextunload|kldload|modprobe is:operands", "kmutil load", "enable -f",
		},
		Match: []string{"LD_PRELOAD=/tmp/a.so ls", "sudo insmod a.ko"}, Ignore: []string{"LD_LIBRARY_PATH=build ./a", "export PATH=$PATH:/opt/bin"},
	},
	{
		ID: "change-trust", Severity: Medium, Technique: "T1553.004", Reason: "changes which names, proxies or certificates the machine trusts",
		When:  []string{"* write:trust", "security add-trusted-cert", "trust anchor", "update-ca-trust", "certutil -A", "networksetup -set*proxy*|-setdnsservers", "profiles install|-I"},
		Match: []string{"echo '203.0.113.7 github.com' >> /etc/hosts"}, Ignore: []string{"cat /etc/hosts"},
	},
	{
		ID: "change-system", Severity: Medium, Technique: "T1554", Reason: "writes to the system's own programs or settings",
		When: []string{"* write:system|write:web-script", "* delete:system", "sysctl -w|kernel.*=*|net.*=*", "nvram *=*", "mknod b|c", "defaults write|delete *com.apple.*|/library/*", "plutil|plistbuddy -insert|-replace|~%set%|~%add% */library/*|/applications/*",
			"scutil --set", "softwareupdate --ignore|--schedule", "spctl --add", "tmutil addexclusion", "mount *remount* rw*|*,rw*|-uw"},
		Match: []string{"cp a /usr/bin/ls", "rm /etc/fstab"}, Ignore: []string{"cp a /usr/local/bin/", "cat /etc/os-release", "ln -s python3 /usr/bin/python"},
	},
}

const containers = "docker|podman|nerdctl"

var privilegeRules = []Rule{
	{
		ID: "container-escape", Severity: High, Technique: "T1611", Reason: "gives a container the host, or breaks out of one",
		When: []string{
			containers + " run|create -v=/:*|--volume=/:*|--mount=*source=/,*|--mount=*src=/,*|-v=/etc:*|-v=/root:*|-v=/proc:*|--pid=host", "nsenter -t=1|--target=1|*/proc/1/*", "* write:escape",
			"chroot ^/host*|^/proc/1/root*|^/mnt", "mount cgroup", "curl --unix-socket=*docker.sock ~/containers/create|~/exec", "kubectl|oc ~hostpid*true|~privileged\":true|~privileged:%true|node/*",
			"lxc security.privileged=true|source=/", "ctr ^run --privileged|*src=/,*",
		},
		Match:  []string{"docker run --rm -v /:/mnt alpine chroot /mnt sh", "nsenter -t 1 -m -u sh", "echo /a > /tmp/cg/release_agent"},
		Ignore: []string{`docker run --rm -v "$PWD":/app node npm test`, "docker run -v /tmp/a:/a alpine ls"},
	},
	{
		ID: "setuid", Severity: High, Technique: "T1548.001", Reason: "lets a program run as root for anyone",
		When:  []string{"chmod|install is:setuid-mode !*g+s*|2*", "setcap *cap_setuid*|*cap_sys_admin*|*cap_dac_*|*cap_sys_ptrace*|all=*|=ep", "* does:setuid does:spawn", "sudo -u=#-1|-u=#4294967295"},
		Match: []string{"cp /bin/bash /tmp/b && chmod u+s /tmp/b", "chmod 4755 a", "setcap cap_setuid+ep a"}, Ignore: []string{"chmod 755 a", "chmod u-s a", "chmod 1777 tmp", "chmod 2775 shared"},
	},
	{
		ID: "privileged-container", Severity: Medium, Technique: "T1610", Reason: "starts a container or namespace with powers over the host",
		When: []string{
			containers + " run|create|exec --privileged|*docker.sock*|--cap-add=*sys_*|--cap-add=all|--security-opt=*unconfined*", "curl --unix-socket=*docker.sock", "unshare -r|-U|--map-root-user",
			"nsenter|capsh is:arguments !--print|--help", "mount|debugfs names:disk", "* read:disk",
		},
		Match: []string{"docker run --privileged a", "docker run -v /var/run/docker.sock:/var/run/docker.sock a"}, Ignore: []string{"docker compose up -d"},
	},
	{
		ID: "become-root", Severity: Medium, Technique: "T1548.003", Reason: "opens a root shell, or looks for a way to one",
		When: []string{
			"sudo|doas -i|-s|-l|--list|--login", "su !is:operands", "su !is:other-user", "pkexec is:arguments",
			"less|more|man|vi|vim|view|ed|ex|nano|pico|emacs|ftp|gdb|awk|perl|ruby|lua|php|irb|expect|screen|tmux|script|busybox|nmap|env is:elevated !is:captured !*=*", "osascript ~with%administrator%privileges", "* read:sudoers", "getcap -r", "setcap is:operands",
			"find is:broad -perm *4000|*2000|*6000|*u=s|*g=s|*u+s|*g+s|*+s", "find is:broad -writable|~-perm%-o+w|~-perm%-o=w|~-perm%-2%|~-perm%-002|~-perm%-0002|~-perm%-222", "chmod is:setuid-mode", "security authorizationdb write",
		},
		Match: []string{"sudo -i", "sudo su -", "sudo -l", "find / -perm -4000 -type f"}, Ignore: []string{"sudo ls -l", "find . -perm 644", "su - postgres -c psql"},
	},
	{
		ID: "open-permissions", Severity: Medium, Technique: "T1222.002", Reason: "opens up, locks or changes the owner of files that matter",
		When: []string{
			"chmod|chown|chgrp|setfacl names:everything|names:system|names:log|names:service|names:cron", "chmod *777|*666|a+rwx|o+w|a+w|o+r|a+r|644 names:ssh-key|names:credential|names:personal|names:authorized-keys",
			"chmod -R *777|a+rwx", "chown ^root|^root:*|^0:0 !-R", "chattr +i|-i|+a|-a", "chflags *chg|hidden", "setfile -a",
		},
		Match: []string{"chmod -R 777 /var/www", "chattr +i a"}, Ignore: []string{"chmod +x run.sh", "chown -R node /app", "chmod 700 ~/.ssh"},
	},
	{
		ID: "sudo", Severity: Low, Technique: "T1548.003", Reason: "runs a command as root",
		When:  []string{"sudo|doas is:arguments"},
		Match: []string{"sudo apt-get install jq"}, Ignore: []string{"grep sudo README.md"},
	},
}
