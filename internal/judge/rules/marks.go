package rules

import (
	"strings"

	"audit-logger/internal/action/shell"
)

// The marks that follow data through a command line, in the order of markNames.
const (
	downloaded    shell.Marks = 1 << iota // fetched from a URL
	received                              // read from a raw socket
	decoded                               // decoded, decrypted or unscrambled
	secret                                // from a store of credentials
	environment                           // the environment, or a project's .env
	profile                               // describes this machine or its users
	fileContent                           // from any local file
	archived                              // a tar or zip of local files
	shellOutput                           // from a shell that reads its commands from standard input
	installer                             // fetched from a well-known vendor
	encoded                               // turned into base64 or hex
	loggerProcess                         // the process id of this logger
	everyProcess                          // an unfiltered list of processes or containers
	filler                                // zeros or noise

	markNames = "downloaded received decoded secret environment profile file archived shell installer encoded logger processes filler"
)

// readMarks labels what a command takes from files.
func readMarks(s *subject) (marks shell.Marks) {
	read, p := s.sets[reads], places()
	switch s.Name {
	case "cat", "<", "base64", "xxd", "od", "hexdump", "dd", "gzip", "head", "tail", "strings", "gpg", "socat":
		if len(s.Reads) > 0 {
			marks |= fileContent
		}
	}
	if read&p.secrets != 0 {
		marks |= secret
	}
	if read&p.dotenv != 0 {
		marks |= environment
	}
	if read&p.profile != 0 {
		marks |= profile
	}
	if read&p.socket != 0 {
		marks |= received
	}
	return marks
}

// outputMarks labels a command's output, given the marks of its input.
func outputMarks(s *subject, in shell.Marks) shell.Marks {
	switch s.Name {
	case "cat", "dd":
		if anyGlob("/dev/urandom|/dev/zero|if=/dev/zero|if=/dev/urandom", s.Operand(0)) {
			in |= filler
		}
	case "head":
		in &^= filler | everyProcess
	case "yes":
		in |= filler
	case "curl", "wget", "fetch", "http", "https", "xh", "aria2c", "lynx", "links", "w3m", "lwp-request", "lwp-download", "get", "tftp", "ftp", "nscurl":
		// A reply is not what was sent.
		if s.anyHost(vendor) && !s.anyHost(func(host, url string) bool { return !vendor(host, url) }) {
			return installer
		}
		return downloaded
	case "ps", "docker", "podman":
		if s.Name == "ps" && (s.Has("-e", "-A", "-a") || strings.HasPrefix(s.Operand(0), "a")) || s.Operand(0) == "ps" && !s.Has("-f", "--filter") {
			in |= everyProcess
		}
	case "pgrep", "pidof", "grep", "awk", "rg", "sed", "perl", "fzf":
		in &^= everyProcess
		if strings.Contains(s.Operand(0), "audit-logger") {
			in |= loggerProcess
		}
	case "scp", "sftp", "rsync":
		if shell.IsRemote(s.Operand(0)) {
			in |= downloaded
		}
	case "dig", "nslookup", "host", "whois":
		return downloaded
	case "nc", "socat", "telnet", "cryptcat":
		return received
	case "openssl":
		if s.Operand(0) == "s_client" || s.Operand(0) == "s_server" {
			return received
		}
		fallthrough
	case "base64", "base32", "basenc", "gpg", "gzip", "bzip2", "xz":
		if s.Has("-d", "-D", "--decode", "--decrypt") {
			in |= decoded
		} else {
			in |= encoded
		}
	case "xxd":
		if s.Has("-r") {
			in |= decoded
		}
	case "rev", "uudecode", "b64decode", "gunzip", "zcat", "bunzip2":
		in |= decoded
	case "tr":
		if anyGlob("*n-za-m*", strings.ToLower(s.Operand(0)+s.Operand(1))) {
			in |= decoded
		}
	case "echo", "printf":
		if len(s.Operands) > 0 && strings.Count(s.Operand(0), `\x`)+strings.Count(s.Operand(0), `\1`) >= 4 {
			in |= decoded
		}
	case "tar", "zip", "7z", "mysqldump", "pg_dump", "mongodump":
		in |= archived
	case "env", "printenv", "set", "export":
		if len(s.Args) == 0 || s.Has("-p", "-0") {
			in |= environment
		}
	case "security", "secret-tool", "pass", "op", "history", "pbpaste":
		in |= secret
	case "wc", "sha256sum", "shasum", "md5sum", "sha1sum", "mktemp":
		return 0
	}
	if s.Interactive && s.Language == "sh" && s.Code.Text == "" {
		in |= shellOutput
	}
	if s.sets[does]&actFetch != 0 {
		in |= downloaded
	}
	if s.sets[does]&actDecode != 0 {
		in |= decoded
	}
	return in
}
