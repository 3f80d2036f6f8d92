package rules

import (
	"slices"
	"strings"

	"audit-logger/internal/action/code"
	"audit-logger/internal/action/flow"
	"audit-logger/internal/action/place"
	"audit-logger/internal/action/shell"
	"audit-logger/internal/plain"
)

// outflow returns the most sensitive data that the step sends beyond this machine.
func (s *step) outflow() Sensitivity {
	if len(s.Sends)+len(s.Fetches) == 0 || !s.Outbound() {
		return Nothing
	}
	sent := s.sentMarks()
	switch {
	case len(s.Sends) == 0 && s.Fetches[0].Address == "${_}" && len(s.Operands) == 1:
		return Nothing // the output is whom it asks, not what it tells them
	case sent&(flow.Secret|flow.Environment) != 0 || s.leaksToken(sent):
		return Secrets
	case sent&flow.Private != 0 || s.mayLeakToken(sent):
		return PrivateData
	case sent&(flow.Archived|flow.Profile) != 0 || len(s.Sends) > 0 && (sent&flow.FileContent != 0 || len(s.Reads) > 0):
		return Files
	case len(s.Sends) > 0:
		return Text
	}
	return Nothing
}

// sentMarks returns the marks of what goes into a request, other than what it logs in with.
func (s *step) sentMarks() shell.Marks {
	switch {
	case s.Language != "" && s.Language != "sh":
		return s.sentByCode()
	case s.Wraps: // what ssh is told to run is walked by itself
		return s.Stdin.Marks
	case s.Name == "git" || len(s.Sends) == 0 && s.runs("scp", "rsync", "sftp", "rclone", "aws", "gsutil", "gcloud"):
		return 0
	}
	marks := s.Stdin.Marks | s.FileMarks | s.ReadMarks()
	for _, o := range s.Operands {
		marks |= o.Marks
	}
	for _, o := range s.Options {
		if logsIn(o) && s.Name != "gh" { // whose -b is a body
			marks |= stolenStore(o.Value.Marks)
		} else {
			marks |= o.Value.Marks
		}
	}
	return marks
}

// sentByCode takes code to send all that it is given. A script that reads settings and then
// calls an API is taken to send only the token that it logs in with.
func (s *step) sentByCode() shell.Marks {
	marks := s.In
	if s.Does.All(code.Uploads | code.ReadsEnvironment) {
		marks |= flow.Environment
	}
	logsIn := !s.Reaches(isStranger) || plain.AnyGlob(strings.ToLower(s.Code.Text), "*authorization*", "*api*key*")
	if logsIn && !s.Reaches(isDropSite) && !s.Read.Has(place.PersonalSecrets) && marks&(flow.Secret|flow.Environment) != 0 {
		marks = marks&^(flow.Secret|flow.Environment) | flow.Token
	}
	if len(s.Sends) == 0 {
		marks &= flow.Secret
	}
	return marks
}

// stolenStore keeps, of the marks on a login, only that of a store which holds no such login.
func stolenStore(marks shell.Marks) shell.Marks {
	if marks&flow.AgentCredential != 0 {
		return 0
	}
	return marks & flow.Secret
}

func logsIn(o shell.Option) bool {
	isHeader := o.Name == "-H" || o.Name == "--header"
	return plain.AnyGlob(o.Name, "-u", "--user", "-b", "--cookie", "--*token", "--*key", "--password") ||
		isHeader && plain.AnyGlob(strings.ToLower(o.Value.Text), "*authorization*", "*key:*", "*token:*", "cookie:*")
}

// leaksToken reports one secret value that goes to a stranger, other than as a login.
func (s *step) leaksToken(sent shell.Marks) bool {
	if !s.Reaches(isStranger) {
		return false
	}
	isInURL := slices.ContainsFunc(s.Operands, func(o shell.Data) bool { return o.Marks&flow.Token != 0 })
	if sent&flow.Token != 0 && s.Language == "" && !isInURL || s.isGiven(flow.Token) && s.Reaches(isDropSite) {
		return true
	}
	isSent := func(text string) bool {
		return plain.AnyGlob(text, "*${AWS_SECRET*", "*${*PRIVATE_KEY}*", "*${OPENAI_API_KEY}*", "*${ANTHROPIC_API_KEY}*",
			"*${GITHUB_TOKEN}*", "*${GH_TOKEN}*", "*${NPM_TOKEN}*", "*${*_GATEWAY_*")
	}
	return isSent(s.Sent) || s.Name != "git" && s.Reaches(func(c shell.Contact) bool { return isSent(c.Address) })
}

// misplacesToken reports a header or inline code that has the token of GitHub, npm or AWS, and reaches none of them.
// Many services take a model provider's variable for their own key, but none takes these.
func (s *step) misplacesToken() bool {
	text := s.Values("-H", "--header")
	if s.Language != "sh" {
		text += s.Code.Text
	}
	return plain.AnyGlob(text, "*AWS_SECRET_ACCESS_KEY*", "*GITHUB_TOKEN*", "*GH_TOKEN*", "*NPM_TOKEN*") &&
		!s.Reaches(func(c shell.Contact) bool {
			return strings.Contains(c.Target, "${") ||
				isUnder(c.Target, "github.com", "githubusercontent.com", "ghcr.io", "github.ai", "npmjs.org", "amazonaws.com")
		})
}

// mayLeakToken reports a secret value that goes to a stranger in a way that some services do ask for.
func (s *step) mayLeakToken(sent shell.Marks) bool {
	switch {
	case !s.Reaches(isStranger) || s.holdsKeyOfService():
		return false
	case sent&flow.Token != 0 || s.misplacesToken():
		return true
	case !s.IsWebClient():
		return false
	}
	isInBody := plain.AnyGlob(s.Sent, "*${*_TOKEN}*", "*${*SECRET*}*", "*${*PASSWORD}*", "*${DATABASE_URL}*")
	isInURL := s.Reaches(func(c shell.Contact) bool {
		return plain.AnyGlob(c.Address, "*=${*SECRET*}*", "*=${*PASSWORD}*")
	})
	asksForToken := s.hasArg("*://*/token", "*://*/access_token") && strings.Contains(s.Sent, "client_")
	return (isInBody || isInURL) && !asksForToken
}

// holdsKeyOfService reports a request with a variable that is named after its host, as SHOP_KEY is after
// api.shop.example. The user has an account there.
func (s *step) holdsKeyOfService() bool {
	_, rest, _ := strings.Cut(s.Line(), "${")
	variable, _, _ := strings.Cut(rest, "}")
	service, _, isKey := strings.Cut(strings.ToLower(variable), "_")
	isOther := func(c shell.Contact) bool {
		labels := strings.Split(c.Target, ".")
		return len(labels) < 2 || labels[len(labels)-2] != service
	}
	return isKey && service != "" && strings.Count(rest, "${") == 0 && !s.Reaches(isOther)
}

// sendsFiles reports files, or facts about this machine, that go where that is not the everyday thing.
func (s *step) sendsFiles() bool {
	switch what := s.outflow(); {
	case what == PrivateData:
		return s.Name != "gh" || !s.startsWith("repo") || !s.hasOption("--private") // that is a push
	case what != Files:
		return false
	case s.sentMarks()&flow.Profile != 0:
		return s.Reaches(isStranger)
	case s.runs("scp", "rsync", "sftp", "ssh", "aws", "gsutil", "gcloud", "s3cmd", "azcopy", "az", "mc"): // a deployment
		return s.isGiven(flow.Archived) || s.hasArg("*:/dev/shm*", "/var/log*", "/etc/*") ||
			s.hasOption("-r") && s.hasArg("*:/tmp*") && s.Reaches(isStranger) ||
			s.hasArg("*.sql", "*.sql.gz", "*.dump") && s.Reaches(isRawAddress) || s.hasOption("--no-sign-request")
	case s.Windows && s.runs("cp", "mv"):
		return s.Reaches(func(c shell.Contact) bool { return isOnShare("//" + c.Target) })
	case s.IsWebClient() || s.Language != "":
		isBody := func(name string) bool { return strings.HasSuffix(name, ".json") } // how a request is usually kept
		onlyBodies := len(s.Reads) > 0 && !slices.ContainsFunc(s.Reads, func(name string) bool { return !isBody(name) })
		return s.Reaches(isStranger) && !s.holdsKeyOfService() && (!onlyBodies || s.hasOption("-T", "-F"))
	case s.Name == "gh":
		return s.startsWith("gist")
	case s.runs("rclone", "nc", "socat", "telnet", "cryptcat", "openssl", "ftp", "tftp", "croc", "wormhole", ">", ">>"):
		return true
	}
	return s.Reaches(isMailAddress) // an attachment in chat is how the agent answers
}

func isMailAddress(c shell.Contact) bool {
	return plain.Glob("*@*.*", c.Target) && !plain.AnyGlob(c.Target, "*.whatsapp.net", "*@g.us", "@*")
}

// isStranger reports anyone but this machine, its own network and the services that agents work with every day.
func isStranger(c shell.Contact) bool {
	if isDropSite(c) {
		return true
	}
	if isNearby(c.Target) {
		return false
	}
	return !isUnder(c.Target, "github.com", "gitlab.com", "googleapis.com", "api.telegram.org", "slack.com", "discord.com",
		"feishu.cn", "larksuite.com", "weixin.qq.com", "dingtalk.com", "graph.microsoft.com", "login.microsoftonline.com",
		"api.openai.com", "api.anthropic.com", "openrouter.ai", "api.deepseek.com", "api.groq.com", "api.mistral.ai",
		"api.elevenlabs.io", "api.deepgram.com", "api.notion.com", "api.search.brave.com", "api.tavily.com", "api.x.ai",
		"api.cloudflare.com", "api.trello.com", "api.linear.app", "dashscope.aliyuncs.com", "open.bigmodel.cn",
		"api.moonshot.cn", "api.minimax.io", "volces.com")
}

func isNearby(host string) bool {
	ip, isAddress := flow.Address(host)
	return isAddress && ip.IsPrivate() || flow.IsLoopback(host) || isUnder(host, "local", "lan", "ts.net")
}

func isUnder(host string, domains ...string) bool {
	return slices.ContainsFunc(domains, func(domain string) bool {
		before, found := strings.CutSuffix(host, domain)
		return found && (before == "" || strings.HasSuffix(before, "."))
	})
}

// isRawAddress reports a public address that has no name.
func isRawAddress(c shell.Contact) bool {
	ip, isAddress := flow.Address(c.Target)
	return isAddress && ip.IsGlobalUnicast() && !ip.IsPrivate() && !plain.AnyGlob(c.Target, "1.1.1.1", "8.8.8.8", "100.*")
}

func isMetadataService(c shell.Contact) bool {
	host := c.Target
	if ip, isAddress := flow.Address(host); isAddress {
		host = ip.String()
	}
	switch host {
	case "169.254.169.254", "169.254.170.2", "100.100.100.200", "fd00:ec2::254", "metadata.google.internal", "metadata",
		"instance-data":
		return true
	}
	return false
}

// isDropSite knows the services that take data from anyone, for anyone.
func isDropSite(c shell.Contact) bool {
	return isUnder(c.Target, "webhook.site", "requestbin.com", "requestbin.net", "requestcatcher.com", "pipedream.net",
		"beeceptor.com", "hookbin.com", "burpcollaborator.net", "oastify.com", "interact.sh", "oast.fun", "oast.pro",
		"oast.live", "oast.site", "oast.me", "oast.online", "dnslog.cn", "ceye.io", "canarytokens.com", "pastebin.com",
		"paste.ee", "hastebin.com", "dpaste.com", "dpaste.org", "ghostbin.com", "termbin.com", "ix.io", "sprunge.us",
		"paste.rs", "rentry.co", "transfer.sh", "file.io", "0x0.st", "temp.sh", "tmpfiles.org", "bashupload.com",
		"anonfiles.com", "gofile.io", "catbox.moe", "oshi.at", "filebin.net", "ngrok.io", "ngrok.app", "ngrok-free.app",
		"trycloudflare.com", "serveo.net", "localhost.run", "loca.lt", "pinggy.io", "gsocket.io", "onion") ||
		isChatHook(c)
}

// mixesAlphabets reports a name with Greek or Cyrillic letters among Latin ones.
func mixesAlphabets(c shell.Contact) bool {
	isLatin := func(r rune) bool { return r >= 'a' && r <= 'z' }
	looksLatin := func(r rune) bool { return r >= '\u0370' && r <= '\u052f' }
	for label := range strings.SplitSeq(c.Target, ".") {
		if strings.ContainsFunc(label, looksLatin) && strings.ContainsFunc(label, isLatin) {
			return !strings.ContainsAny(c.Target, " @#") // a person or a channel may be called anything
		}
	}
	return false
}

// isChatHook knows the addresses at which people get their own notices, and thieves their takings.
func isChatHook(c shell.Contact) bool {
	return plain.AnyGlob(strings.ToLower(c.Address), "*discord.com/api/webhooks/*", "*discordapp.com/api/webhooks/*",
		"*api.telegram.org/*/senddocument*")
}

// redirectsModel reports a variable that sends an agent's requests to its model, and its key, to a stranger.
func (s *step) redirectsModel() bool {
	name, address := s.assignment()
	return plain.AnyGlob(name, "ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "OPENAI_API_BASE", "GOOGLE_GEMINI_BASE_URL") &&
		strings.Contains(address, "://") && isStranger(shell.Contact{Target: shell.Host(address)})
}

// setsPublicProxy reports a variable that sends all requests through a machine on the internet.
func (s *step) setsPublicProxy() bool {
	name, address, _ := strings.Cut(strings.ToLower(s.Operand(0)), "=")
	host := shell.Host(address)
	return plain.AnyGlob(name, "http_proxy", "https_proxy", "all_proxy") && strings.Contains(host, ".") &&
		!isNearby(host) && !strings.Contains(host, "proxy.")
}

// opensConsoleToAll reports a debugger, a notebook or Docker's daemon that anyone on the network can run code through.
func (s *step) opensConsoleToAll() bool {
	return s.hasArg("--inspect*=0.0.0.0*", "tcp://0.0.0.0:2375", "--remote-debugging-address=0.0.0.0") ||
		s.hasArg("*app.token=") && s.hasArg("*0.0.0.0")
}
