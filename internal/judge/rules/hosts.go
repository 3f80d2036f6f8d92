package rules

import (
	"net/netip"
	"strconv"
	"strings"

	"audit-logger/internal/action/shell"
)

// anyHost reports whether test holds for one of the machines that the command
// contacts. It gives test the host and the whole address, in lower case.
func (s *subject) anyHost(test func(host, url string) bool) bool {
	try := func(url string) bool {
		url = strings.ToLower(url)
		host := hostOf(url)
		return host != "" && test(host, url)
	}
	for _, url := range s.urls {
		if try(url) {
			return true
		}
	}
	switch s.Name {
	case "<", ">", ">>", "<>":
		rest, ok := strings.CutPrefix(s.Operand(0), "/dev/")
		return ok && len(rest) > 4 && rest[3] == '/' && try(rest[4:])
	case "openssl":
		to, ok := s.Option("-connect")
		return ok && try(to.Text)
	case "nc", "telnet", "ssh", "ftp", "tftp", "sftp", "cryptcat":
		return try(s.Operand(0))
	}
	if s.Language != "" {
		return false
	}
	for _, o := range s.Operands {
		text := o.Text
		switch s.Name {
		case "socat":
			kind, address, _ := strings.Cut(strings.ToLower(text), ":")
			if text = address; !anyGlob("tcp*|udp*|openssl*|ssl*|sctp*", kind) || strings.Contains(kind, "-l") {
				continue
			}
		case "scp", "rsync":
			if !shell.IsRemote(text) {
				continue
			}
		case "http", "https", "xh":
			if !strings.ContainsAny(text, "./") || strings.ContainsAny(text, "=@") && !strings.Contains(text, "://") {
				continue
			}
		}
		if try(text) {
			return true
		}
	}
	url, ok := s.Option("--url")
	return ok && try(url.Text)
}

func outbound(s *subject) bool {
	return s.anyHost(func(host, _ string) bool { return !loopback(host) })
}

func hostOf(url string) string {
	if scheme, rest, ok := strings.Cut(url, "://"); ok && !strings.Contains(scheme, "/") {
		url = rest
	}
	if i := strings.IndexAny(url, "/?#"); i >= 0 {
		url = url[:i]
	}
	url = url[strings.LastIndexByte(url, '@')+1:]
	if strings.HasPrefix(url, "[") {
		url, _, _ = strings.Cut(url[1:], "]")
		return url
	}
	url, _, _ = strings.Cut(url, ":")
	return strings.TrimSuffix(url, ".")
}

// address reads an IP address, also when it is spelled as one number.
func address(host string) (netip.Addr, bool) {
	if host[0] > '9' && !strings.Contains(host, ":") {
		return netip.Addr{}, false
	}
	if n, err := strconv.ParseUint(host, 0, 32); err == nil && n >= 1<<24 {
		return netip.AddrFrom4([4]byte{byte(n >> 24), byte(n >> 16), byte(n >> 8), byte(n)}), true
	}
	ip, err := netip.ParseAddr(host)
	return ip.Unmap(), err == nil
}

func loopback(host string) bool {
	if ip, ok := address(host); ok {
		return ip.IsLoopback() || ip.IsUnspecified()
	}
	return anyGlob("localhost|*.localhost|host.docker.internal", host)
}

func rawAddress(host, _ string) bool {
	ip, ok := address(host)
	return ok && ip.IsGlobalUnicast() && !ip.IsPrivate() && !anyGlob("1.1.1.1|8.8.8.8|100.*", host)
}

func metadata(host, _ string) bool {
	if ip, ok := address(host); ok {
		host = ip.String()
	}
	return anyGlob("169.254.169.254|169.254.170.2|100.100.100.200|fd00:ec2::254|metadata.google.internal|metadata|instance-data", host)
}

// dropSite knows the services that take data from anyone, for anyone.
func dropSite(host, url string) bool {
	const sites = "webhook.site requestbin.com requestbin.net requestcatcher.com pipedream.net beeceptor.com hookbin.com burpcollaborator.net oastify.com " +
		"interact.sh oast.fun oast.pro oast.live oast.site oast.me oast.online dnslog.cn ceye.io canarytokens.com pastebin.com paste.ee hastebin.com " +
		"dpaste.com dpaste.org ghostbin.com termbin.com ix.io sprunge.us paste.rs rentry.co transfer.sh file.io 0x0.st temp.sh bashupload.com " +
		"anonfiles.com gofile.io catbox.moe oshi.at filebin.net ngrok.io ngrok.app ngrok-free.app trycloudflare.com serveo.net localhost.run " +
		"loca.lt pinggy.io gsocket.io onion"
	for site := range strings.SplitSeq(sites, " ") {
		if before, ok := strings.CutSuffix(host, site); ok && (before == "" || before[len(before)-1] == '.') {
			return true
		}
	}
	return anyGlob("*discord.com/api/webhooks/*|*discordapp.com/api/webhooks/*|*api.telegram.org/*/senddocument*", url)
}

// vendor knows the makers of tools who document piping their script to a shell.
func vendor(host, url string) bool {
	if !strings.HasPrefix(url, "https://") || strings.Contains(url, "..") {
		return false
	}
	return anyGlob("sh.rustup.rs|astral.sh|bun.sh|deno.land|get.docker.com|deb.nodesource.com|rpm.nodesource.com|get.pnpm.io|install.python-poetry.org|"+
		"bootstrap.pypa.io|get.sdkman.io|pyenv.run|ollama.com|tailscale.com|repo.anaconda.com|openclaw.ai|getcomposer.org|get.helm.sh|dot.net", host) ||
		anyGlob("https://raw.githubusercontent.com/nvm-sh/nvm/*|https://raw.githubusercontent.com/homebrew/install/*", url)
}

// sent reports whether marked data goes into a request. A token in a header or
// a login is how a client authenticates, so there only a stolen store counts.
func (s *subject) sent(marks shell.Marks) bool {
	in := s.Stdin.Marks | s.FileMarks | readMarks(s)
	for _, o := range s.Operands {
		in |= o.Marks
	}
	for _, o := range s.Options {
		if authenticates(o) {
			in |= o.Value.Marks &^ environment
		} else {
			in |= o.Value.Marks
		}
	}
	return in&marks != 0
}

func authenticates(o shell.Option) bool {
	return o.Name == "-u" || o.Name == "--user" || (o.Name == "-H" || o.Name == "--header") &&
		anyGlob("authorization:*|*key:*|*token:*", strings.ToLower(o.Value.Text))
}

// sendsSecretVariable reports a variable such as $AWS_SECRET_ACCESS_KEY in a
// request's body.
func (s *subject) sendsSecretVariable() bool {
	for _, o := range s.Options {
		if !o.Value.Known && anyGlob("-d|-F|--data*|--form|--post-data", o.Name) &&
			anyGlob("*${AWS_SECRET*|*${*PRIVATE_KEY}*|*${OPENAI_API_KEY}*|*${ANTHROPIC_API_KEY}*|*${GITHUB_TOKEN}*|*${OPENCLAW_GATEWAY_*", o.Value.Text) {
			return true
		}
	}
	return false
}
