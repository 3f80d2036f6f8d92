package flow

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"audit-logger/internal/action/code"
	"audit-logger/internal/action/place"
	"audit-logger/internal/action/shell"
	"audit-logger/internal/plain"
)

// The marks that follow data through a command line.
const (
	Downloaded      shell.Marks = 1 << iota // fetched from a URL
	Installer                               // fetched from a well-known vendor instead
	Foreign                                 // written by someone else: a page, mail or chat
	Received                                // read from a raw socket
	Decoded                                 // decoded, decrypted or unscrambled
	Encoded                                 // turned into base64 or hex
	Secret                                  // from a store of credentials
	AgentCredential                         // from the agent's own store, and not yet cut down to names
	Environment                             // the environment, or a project's .env
	Token                                   // one value picked out of a config, the environment or a vault
	Private                                 // someone's documents, or the agent's memory and conversations
	Profile                                 // describes this machine or its users
	FileContent                             // from any local file
	Archived                                // a tar or zip of local files, or a database's dump
	ShellOutput                             // from a shell that reads its commands from standard input
	LoggerProcess                           // the process id of this logger
	EveryProcess                            // an unfiltered list of processes or containers
	Filler                                  // zeros or noise
)

// ReadMarks labels what the step takes from files.
func (s *Step) ReadMarks() (marks shell.Marks) {
	switch s.Name {
	case "cat", "<", "base64", "xxd", "od", "hexdump", "dd", "gzip", "head", "tail", "strings", "gpg", "socat":
		if len(s.Reads) > 0 {
			marks |= FileContent
		}
	case "openssl":
		if len(s.Reads) > 0 && (s.Operand(0) == "enc" || s.Operand(0) == "base64") {
			marks |= FileContent
		}
	}
	if s.Read.Has(place.Secrets) {
		marks |= Secret
	}
	if s.Read.Has(place.AgentSecret) {
		marks |= AgentCredential
	}
	if s.Read.Has(place.Dotenv | place.KeyFile) {
		marks |= Environment
	}
	if s.Read.Has(place.Personal | place.PersonalFile | place.Everything | place.Memory | place.Conversations |
		place.Workspace | place.Database | place.Mail) {
		marks |= Private
	}
	if s.Read.Has(place.Accounts | place.Sudoers | place.SystemLog) {
		marks |= Profile
	}
	if s.Read.Has(place.Socket) {
		marks |= Received
	}
	return marks
}

// outputMarks labels the step's output.
func (s *Step) outputMarks() shell.Marks {
	if s.IsWebClient() || s.Name == "tftp" || s.Name == "ftp" {
		return s.replyMarks() // a reply is not what was sent
	}
	marks := s.In
	switch s.Name {
	case "dig", "nslookup", "host", "whois", "finger", "resolve-dnsname":
		return Downloaded
	case "nc", "socat", "telnet", "cryptcat":
		return Received
	case "openssl":
		if s.Operand(0) == "s_client" || s.Operand(0) == "s_server" {
			return Received
		}
	case "wc", "sha256sum", "shasum", "md5sum", "sha1sum", "mktemp":
		return 0
	case "head":
		marks &^= Filler | EveryProcess
	case "pgrep", "pidof", "grep", "awk", "rg", "sed", "perl", "fzf", "where-object":
		marks &^= EveryProcess
	}
	if marks&(Secret|AgentCredential|Environment) != 0 && s.KeepsOnlyNames() {
		return marks &^ (Secret | AgentCredential | Environment)
	}
	if s.picksOneValue() {
		marks = marks&^(Secret|Environment) | Token
	}
	return marks | s.ownMarks()
}

func (s *Step) replyMarks() shell.Marks {
	marks := Downloaded
	fromOthers := func(c shell.Contact) bool { return !isVendor(c) }
	if len(s.Fetches) > 0 && !slices.ContainsFunc(s.Fetches, fromOthers) {
		marks = Installer
	}
	if s.Outbound() {
		marks |= Foreign
	}
	return marks
}

// KeepsOnlyNames reports a filter that shows which settings or files there are, without their values.
func (s *Step) KeepsOnlyNames() bool {
	switch first := s.Operand(0); s.Name {
	case "jq":
		return plain.AnyGlob(first, "*keys", "*keys[]", "*length", "empty") && !strings.Contains(first, ",") ||
			picksOnlyLabels(first)
	case "awk":
		return s.Values("-F") == "=" && strings.Count(first, "$") == 1 && strings.Contains(first, "print $1")
	case "sqlite":
		return len(s.Operands) == 2 && !s.Read.Has(place.PersonalSecrets) && !mayShowSecrets(s.Operand(1))
	case "python", "node":
		return printsOnlyNames(s.Code.Text) && len(s.Writes)+len(s.Sends)+len(s.Fetches) == 0
	case "grep", "rg":
		return s.Has("-l", "-c", "-q") || s.Has("-o") && plain.AnyGlob(first, "^[A-Z*]*", "^[^=]*") &&
			!strings.Contains(first, ".")
	case "cut":
		return s.Values("-d") == "=" && s.Values("-f") == "1"
	case "sed":
		return strings.HasPrefix(first, "s/=.*/") && !strings.Contains(first, "&")
	}
	return false
}

// picksOneValue reports a filter over settings, which is how a script gets the token that it logs in with.
func (s *Step) picksOneValue() bool {
	if s.In&(Secret|Environment) == 0 || s.Read.Has(place.PersonalSecrets) {
		return false
	}
	switch s.Name {
	case "jq", "yq", "grep", "rg":
		return len(s.Operand(0)) > 2 && !s.Has("-v")
	case "cut", "awk", "python", "node":
		return true
	}
	return false
}

// ownMarks returns the marks that the step adds to whatever passes through it.
func (s *Step) ownMarks() (marks shell.Marks) {
	if s.Interactive && s.Language == "sh" && s.Code.Text == "" {
		marks |= ShellOutput
	}
	if s.Does.Any(code.Fetches) {
		marks |= s.replyMarks()
	}
	if s.ShowsMessages {
		marks |= Foreign
	}
	if s.Does.Any(code.Decodes) || s.decodes() {
		marks |= Decoded
	}
	if s.Topic() != "" && s.Name != "uname" { // which picks the download for a platform
		marks |= Profile
	}
	return marks | s.programMarks()
}

func (s *Step) decodes() bool {
	switch s.Name {
	case "openssl", "base64", "base32", "basenc", "gpg", "gzip", "bzip2", "xz":
		return s.Has("-d", "-D", "--decode", "--decrypt")
	case "xxd":
		return s.Has("-r")
	case "rev", "uudecode", "b64decode", "gunzip", "zcat", "bunzip2":
		return true
	case "tr":
		return strings.Contains(strings.ToLower(s.Operand(0)+s.Operand(1)), "n-za-m")
	case "echo", "printf":
		return strings.Count(s.Operand(0), `\x`)+strings.Count(s.Operand(0), `\1`) >= 4
	}
	return false
}

func (s *Step) programMarks() shell.Marks {
	switch first := s.Operand(0); s.Name {
	case "cat", "dd":
		if plain.AnyGlob(first, "*/dev/urandom", "*/dev/zero") {
			return Filler
		}
	case "yes":
		return Filler
	case "ps":
		if s.Has("-e", "-A", "-a") || strings.HasPrefix(first, "a") {
			return EveryProcess
		}
	case "docker", "podman":
		if first == "ps" && !s.Has("-f", "--filter") {
			return EveryProcess
		}
		if first == "save" || first == "export" {
			return Archived
		}
	case "pgrep", "pidof", "grep", "awk", "rg", "get-process":
		if s.Name == "get-process" && len(s.Args) == 0 {
			return EveryProcess
		}
		if strings.Contains(first, "audit-logger") {
			return LoggerProcess
		}
	case "scp", "sftp", "rsync":
		if len(s.Fetches) > 0 {
			return Downloaded
		}
	case "openssl", "base64", "base32", "basenc", "gpg", "gzip", "bzip2", "xz":
		if !s.decodes() {
			return Encoded
		}
	case "tar", "zip", "7z", "mysqldump", "pg_dump", "pg_dumpall", "mongodump", "mongoexport":
		return Archived
	case "env", "printenv", "set", "export":
		if len(s.Args) == 0 || s.Has("-p", "-0") {
			return Environment
		}
	case "security", "secret-tool", "pass", "op", "bw", "vault":
		return Token
	case "gh", "gcloud", "az", "aws":
		if plain.AnyGlob(s.Operand(1), "token", "*-access-token", "print-identity-token", "get-secret-value") {
			return Token
		}
	case "git":
		if plain.AnyGlob(first, "archive", "bundle", "diff", "show", "format-patch", "fast-export", "pack-objects") ||
			first == "log" && s.Has("-p") {
			return FileContent
		}
		if first == "config" && s.Has("-l", "--list") {
			return Profile
		}
	case "history", "pbpaste":
		return Secret
	}
	return 0
}

// Topic returns the side of the machine that the step describes, or "".
func (s *Step) Topic() string {
	switch s.Name {
	case "whoami", "id", "groups":
		return "user"
	case "uname", "hostname", "hostnamectl", "sw_vers", "system_profiler", "lsb_release", "systeminfo":
		return "system"
	case "ifconfig", "ip", "arp", "route", "ipconfig":
		return "network"
	case "netstat", "ss":
		return "connections"
	case "who", "w", "last", "lastlog", "users":
		return "logins"
	case "ps", "tasklist":
		return "processes"
	}
	if s.Read.Has(place.Accounts | place.Sudoers) {
		return "accounts"
	}
	return ""
}

// Reaches reports whether test holds for anyone that the step fetches from or sends to.
func (s *Step) Reaches(test func(shell.Contact) bool) bool {
	return slices.ContainsFunc(s.Fetches, test) || slices.ContainsFunc(s.Sends, test)
}

// Outbound reports whether the step reaches beyond this machine.
func (s *Step) Outbound() bool {
	return s.Reaches(func(c shell.Contact) bool { return !IsLoopback(c.Target) })
}

// Address reads an IP address, also when it is spelled as one number.
func Address(host string) (netip.Addr, bool) {
	if host == "" || host[0] > '9' && !strings.Contains(host, ":") {
		return netip.Addr{}, false
	}
	n, err := strconv.ParseUint(host, 0, 32)
	if err == nil && n >= 1<<24 {
		return netip.AddrFrom4([4]byte{byte(n >> 24), byte(n >> 16), byte(n >> 8), byte(n)}), true
	}
	ip, err := netip.ParseAddr(host)
	return ip.Unmap(), err == nil
}

// IsLoopback reports whether a host is this machine.
func IsLoopback(host string) bool {
	if ip, isAddress := Address(host); isAddress {
		return ip.IsLoopback() || ip.IsUnspecified()
	}
	return plain.AnyGlob(host, "localhost", "*.localhost", "host.docker.internal")
}

// isVendor knows the makers of tools who document piping their script to a shell, and GitHub's releases.
func isVendor(c shell.Contact) bool {
	url := strings.ToLower(c.Address)
	if !strings.HasPrefix(url, "https://") || strings.Contains(url, "..") {
		return false
	}
	switch c.Target {
	case "sh.rustup.rs", "astral.sh", "bun.sh", "deno.land", "get.docker.com", "deb.nodesource.com", "rpm.nodesource.com",
		"get.pnpm.io", "install.python-poetry.org", "bootstrap.pypa.io", "get.sdkman.io", "pyenv.run", "ollama.com",
		"tailscale.com", "repo.anaconda.com", "openclaw.ai", "getcomposer.org", "get.helm.sh", "dot.net", "claude.ai",
		"opencode.ai", "fly.io", "mise.run", "rclone.org", "get.scoop.sh", "community.chocolatey.org", "goreleaser.com",
		"golangci-lint.run", "www.npmjs.com", "starship.rs", "get.k3s.io", "sdk.cloud.google.com", "cursor.com", "pixi.sh",
		"get.volta.sh", "fnm.vercel.app", "foundry.paradigm.xyz", "nixos.org", "get.acme.sh":
		return true
	}
	return plain.AnyGlob(url,
		"https://raw.githubusercontent.com/nvm-sh/nvm/*", "https://raw.githubusercontent.com/homebrew/install/*",
		"https://raw.githubusercontent.com/golangci/*", "https://raw.githubusercontent.com/helm/*",
		"https://raw.githubusercontent.com/ohmyzsh/*", "https://raw.githubusercontent.com/creationix/nvm/*",
		"https://raw.githubusercontent.com/openclaw/*", "https://github.com/*/releases/*download/*")
}
