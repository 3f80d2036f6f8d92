package shell

import (
	"cmp"
	"slices"
	"strings"
)

// Contact is a machine or a person that a command reaches.
type Contact struct {
	// Target is a host, or a recipient: an address, number, channel or account.
	Target string
	// Address is the whole URL, or whatever else the command spells it as.
	Address string
}

func (c *Command) fetch(address string) { c.Fetches = AddContact(c.Fetches, address) }

func (c *Command) send(address string) { c.Sends = AddContact(c.Sends, address) }

// AddContact adds the host of an address to a list, if it has one.
func AddContact(list []Contact, address string) []Contact {
	host := Host(address)
	if host == "" || len(host) > 255 || strings.ContainsAny(host, " \n\"'") || strings.HasPrefix(address, "file:") {
		return list
	}
	return append(list, Contact{Target: host, Address: address})
}

// SendTo adds recipients, which may be separated by commas.
func (c *Command) SendTo(recipients string) {
	for recipient := range strings.SplitSeq(recipients, ",") {
		if _, address, hasName := strings.Cut(recipient, "<"); hasName {
			recipient, _, _ = strings.Cut(address, ">")
		}
		if recipient = strings.TrimSpace(recipient); recipient != "" && len(recipient) < 256 {
			c.Sends = append(c.Sends, Contact{Target: recipient, Address: recipient})
		}
	}
}

// reach adds an address that is sent to, or else fetched from.
func (c *Command) reach(address string, sends bool) {
	if sends {
		c.send(address)
	} else {
		c.fetch(address)
	}
}

// IsWebClient reports a program whose job is to ask for a URL.
func (c *Command) IsWebClient() bool {
	switch c.Name {
	case "curl", "wget", "http", "https", "xh", "nscurl", "fetch", "aria2c", "axel", "lynx", "links", "elinks", "w3m",
		"lwp-request", "lwp-download":
		return true
	}
	return false
}

// findContacts fills in whom c reaches. Copies have done so already.
func (c *Command) findContacts() {
	if c.IsWebClient() {
		c.findRequests()
		return
	}
	switch c.Name {
	case "nc", "telnet", "cryptcat", "ftp", "tftp", "lftp", "sftp", "ssh", "autossh", "mosh", "plink", "smbclient":
		if !c.Has("-l", "--listen") || c.Name == "ssh" {
			c.reach(c.Operand(0), c.Piped && !c.Has("-z"))
			c.Sent = c.Stdin.Text
		}
	case "websocat", "wscat", "grpcurl", "sshfs":
		c.reach(c.Operand(0), c.Piped)
	case "mosquitto_pub", "redis-cli", "kcat", "kafkacat", "logger": //nolint:misspell // a program's name
		server, _ := c.Option("-h", "-b", "-n", "--host", "--server")
		c.reach(server.Text, c.Piped || len(c.Reads) > 0)
	case "az":
		if c.Operand(0) == "storage" && strings.HasPrefix(c.Operand(2), "upload") {
			c.send("core.windows.net")
		}
	case "surge":
		c.send("surge.sh")
	case "ipfs":
		if c.Operand(0) == "add" {
			c.send("ipfs")
		}
	case "ssh-copy-id":
		c.send(c.Operand(len(c.Operands) - 1))
	case "openssl":
		to, _ := c.Option("-connect")
		c.reach(to.Text, c.Piped && strings.TrimSpace(c.Stdin.Text) != "" || c.Stdin.Marks != 0)
	case "socat":
		for _, o := range c.Operands {
			kind, address, _ := strings.Cut(strings.ToLower(o.Text), ":")
			if listed("tcp udp openssl ssl sctp", strings.TrimRight(strings.TrimSuffix(kind, "-connect"), "46")) {
				c.reach(address, c.Piped || len(c.Reads) > 0)
			}
		}
	case "dig", "nslookup", "host", "ping", "ping6", "whois", "drill", "traceroute", "resolve-dnsname",
		"finger":
		for _, o := range c.Operands {
			if strings.ContainsAny(o.Text, ".$") {
				c.fetch(o.Text)
			}
		}
	case "git":
		c.findRepositories()
	case "gh", "glab":
		c.findPosts()
	case "docker", "podman":
		if registry, _, found := strings.Cut(c.Operand(1), "/"); c.Operand(0) == "push" {
			if !found || !strings.ContainsAny(registry, ".:") {
				registry = "docker.io"
			}
			c.send(registry)
		}
	case "mail", "mailx", "s-nail", "mutt", "neomutt", "sendmail", "msmtp", "ssmtp", "swaks", "sendemail", "mpack":
		c.findMail()
	case "pip", "pipx", "uv", "npm", "pnpm", "yarn", "gem", "cargo", "deno", "kubectl", "yt-dlp", "ffmpeg", "open",
		"xdg-open", "svn", "hg", "summarize", "mshta", "msiexec", "regsvr32":
		for _, a := range c.Args {
			if scheme, _, isURL := strings.Cut(a.Text, "://"); isURL && !c.Wraps {
				c.fetch(a.Text[strings.LastIndexByte(scheme, '=')+1:]) // after any --option=
			}
		}
	}
}

// findRequests handles a web client.
func (c *Command) findRequests() {
	var body []string
	sends := false
	for _, o := range c.Options {
		switch {
		case c.Name == "curl" && listed("-d -F --json --form --form-string", o.Name),
			strings.HasPrefix(o.Name, "--data"), o.Name == "--post-data", o.Name == "--body-data":
			sends, body = true, append(body, o.Value.Text)
		case c.Name == "curl" && o.Name == "-T", listed("--upload-file --post-file --body-file", o.Name):
			sends = true
		case listed("-X --request --method", o.Name):
			sends = sends || changesState(o.Value.Text)
		case o.Name == "--mail-rcpt":
			c.SendTo(o.Value.Text)
		}
	}
	urls := c.Operands
	if listed("http https xh", c.Name) && len(urls) > 0 { // [METHOD] URL ITEM…
		if method := urls[0].Text; len(urls) > 1 && (changesState(method) || listed("GET HEAD get head", method)) {
			sends, urls = changesState(method), urls[1:]
		}
		for _, item := range urls[1:] {
			if strings.ContainsAny(item.Text, "=@") && !strings.Contains(item.Text, "==") {
				sends, body = true, append(body, item.Text)
			}
		}
		sends, urls = sends || c.Piped, urls[:1]
	}
	sends = sends && !c.Has("-G", "--get")
	for _, url := range urls {
		if strings.ContainsAny(url.Text, ".:/$") || len(urls) == 1 {
			c.reach(url.Text, sends)
		}
	}
	url, _ := c.Option("--url")
	c.reach(url.Text, sends)
	if sends {
		c.Sent = strings.TrimSpace(strings.Join(body, "\n") + "\n" + c.Stdin.Text)
	}
}

func changesState(method string) bool {
	return listed("POST PUT PATCH DELETE", strings.ToUpper(method))
}

// findRepositories handles git. A remote whose URL is not known is named as git names it.
func (c *Command) findRepositories() {
	switch repository := c.Operand(1); c.Operand(0) {
	case "push", "send-pack", "http-push":
		repository = cmp.Or(repository, c.Values("--repo"))
		if IsRemote(repository) {
			c.send(repository)
		} else if !Anchored(repository) && !strings.HasPrefix(repository, ".") || strings.HasPrefix(repository, "$") {
			c.SendTo(cmp.Or(repository, "origin"))
		}
	case "subtree", "lfs":
		if repository == "push" && IsRemote(c.Operand(2)) {
			c.send(c.Operand(2))
		}
	case "send-email":
		to, _ := c.Option("--to")
		c.SendTo(to.Text)
	case "clone", "fetch", "pull", "ls-remote", "submodule":
		for _, o := range c.Operands[1:] {
			if strings.Contains(o.Text, "://") || IsRemote(o.Text) && strings.Contains(o.Text, "@") {
				c.fetch(o.Text)
			}
		}
	}
}

// followRemotes makes a push go to the URL that an earlier command of the line gave its remote.
func (w *walker) followRemotes(c *Command) {
	for _, change := range c.Changes {
		if key, isRemote := strings.CutPrefix(change.Target, "git:remote."); isRemote {
			name, _, _ := strings.Cut(key, ".")
			put(&w.remotes, name, change.Text)
		}
	}
	if len(c.Sends) == 1 && IsRemote(w.remotes[c.Sends[0].Target]) {
		c.Sends = AddContact(nil, w.remotes[c.Sends[0].Target])
	}
}

// findPosts handles the clients of GitHub and GitLab.
func (c *Command) findPosts() {
	site := "github.com"
	if c.Name == "glab" {
		site = "gitlab.com"
	}
	method, _ := c.Option("-X", "--method")
	switch noun, verb := c.Operand(0), c.Operand(1); {
	case noun == "gist" && listed("create new", verb):
		c.send("gist." + site)
		c.addFiles(&c.Reads, c.Operands[2:]...)
	case noun == "release" && listed("create upload", verb):
		c.send(site)
		c.addFiles(&c.Reads, c.Operands[min(3, len(c.Operands)):]...)
	case listed("issue pr mr repo", noun) && listed("create comment edit review note merge close", verb),
		noun == "api" && (changesState(method.Text) || verb != "graphql" && method.Text == "" && c.Has("-f", "-F")):
		c.send(site)
		c.Sent = c.Values("-t", "--title", "-b", "--body", "-f")
	case noun == "api" || noun == "search" || listed("view list diff", verb):
		c.fetch(site)
		c.ShowsMessages = listed("api search issue pr mr gist repo", noun)
	}
}

// findMail handles the classic mail programs.
func (c *Command) findMail() {
	for _, o := range c.Operands {
		if strings.Contains(o.Text, "@") || !looksLikePath(o.Text) {
			c.SendTo(o.Text)
		} else {
			c.addFiles(&c.Reads, o)
		}
	}
	for _, o := range c.Options {
		if listed("-c -b -t --to --cc", o.Name) && strings.Contains(o.Value.Text, "@") {
			c.SendTo(o.Value.Text)
		}
	}
	c.findHeaders(c.Stdin.Text)
	c.ShowsMessages = len(c.Sends) == 0 && !c.Piped && listed("mail mailx mutt", c.Name)
	c.Sent = strings.TrimSpace(c.Values("-s", "--body") + "\n" + c.Stdin.Text)
}

// findHeaders adds the recipients that a message names at its top.
func (c *Command) findHeaders(message string) {
	for line := range strings.Lines(message) {
		name, value, isHeader := strings.Cut(line, ":")
		if !isHeader {
			return
		}
		if listed("to cc bcc", strings.ToLower(name)) {
			c.SendTo(value)
		}
	}
}

// FindMessage handles the many mail and chat programs that are used as PROGRAM … send --to WHO.
func (c *Command) FindMessage() {
	verbs := c.Operands[:min(len(c.Operands), 4)]
	at := slices.IndexFunc(verbs, func(o Data) bool {
		return listed("send reply forward post tweet dm broadcast publish share upload", strings.TrimPrefix(o.Text, "+"))
	})
	if at < 0 && !strings.Contains(c.Name, "send") && !c.hasRecipient() {
		c.ShowsMessages = isMessenger(c.Name) && len(c.Operands) > 0 && !listed("auth account help version", c.Operand(0))
		return
	}
	var attached []string
	var body strings.Builder
	for i, a := range c.Args {
		name, value, joined := strings.Cut(a.Text, "=")
		if !joined && i+1 < len(c.Args) {
			value = c.Args[i+1].Text
		}
		switch strings.ToLower(name) {
		case "--to", "--cc", "--bcc", "--recipient", "--recipients", "--target", "--targets", "--chat", "--chat-id",
			"--room", "--number", "--phone", "--email", "-to":
			c.SendTo(value)
		case "--attach", "--attachment", "--attachments", "--file", "--media", "--image", "--body-file", "--document":
			if !strings.Contains(value, "://") {
				c.AddFile(&attached, value)
			}
		case "--subject", "--title", "--body", "--text", "--message", "--caption", "-m":
			body.WriteString(value + "\n")
		}
	}
	c.findHeaders(c.Stdin.Text)
	if len(c.Sends) == 0 && isMessenger(c.Name) {
		c.findBareRecipients(at)
	}
	if len(c.Sends) > 0 {
		c.Sent = strings.TrimSpace(c.Sent + body.String() + c.Stdin.Text)
		c.Reads = append(slices.DeleteFunc(c.Reads, func(name string) bool { return slices.Contains(attached, name) }),
			attached...)
	}
}

// hasRecipient reports an option that names a mail address to send to.
func (c *Command) hasRecipient() bool {
	for i, a := range c.Args {
		if a.Text == "--to" && i+1 < len(c.Args) && strings.Contains(c.Args[i+1].Text, "@") {
			return true
		}
	}
	return false
}

// findBareRecipients looks among the operands after the verb. If none is one, the service stands for them.
func (c *Command) findBareRecipients(verb int) {
	for _, o := range c.Operands[verb+1:] {
		c.findHeaders(o.Text)
		if o.Text != "" && !strings.ContainsAny(o.Text, " \n") && (strings.Contains(o.Text, "@") || o.Text[0] == '+' ||
			o.Text[0] == '#') {
			c.SendTo(o.Text)
		} else if c.Sent == "" {
			c.Sent = o.Text
		}
	}
	if len(c.Sends) == 0 {
		c.SendTo(c.Name)
	}
}

func isMessenger(name string) bool {
	switch name {
	case "gog", "gws", "himalaya", "notmuch", "mu", "imsg", "wacli", "signal-cli", "telegram-send", "tg", "slack",
		"slackcat", "bird", "xurl", "toot", "ntfy", "matrix-commander", "croc", "wormhole", "ffsend", "blogwatcher":
		return true
	}
	return false
}
