package redact

import (
	"slices"
	"strings"
)

// A program takes a secret under a flag whose name does not say so.
type program struct {
	name  string
	after string // a word that must come before the flag
	flags string // separated by spaces
	style style
}

type style uint8

const (
	separate  style = iota // -p x, -px, --flag=x
	attached               // only -px: a word after -p is something else
	detached               // only -k x: -key is another flag
	leading                // as separate, but flags end at the first operand, which starts another command
	afterUser              // -u user:x
	cookieJar              // -b name=x, where a value without = is a file
)

var programs = [...]program{
	{"curl", "", "-u -U --user --proxy-user -su -sSu", afterUser},
	{"curl", "", "-b", cookieJar},
	{"curl", "", "--oauth2-bearer", separate},
	{"mysql", "", "-p", attached},
	{"mariadb", "", "-p", attached},
	{"sshpass", "", "-p", leading},
	{"redis-cli", "", "-a", separate},
	{"mongo", "", "-p", detached},
	{"sqlcmd", "", "-P", separate},
	{"ldap", "", "-w", separate},
	{"mosquitto_", "", "-P", separate}, //nolint:misspell // the MQTT broker's name
	{"docker", "login", "-p", separate},
	{"podman", "login", "-p", separate},
	{"helm", "login", "-p", separate},
	{"az login", "", "-p", separate},
	{"oc login", "", "-p", separate},
	{"twine", "upload", "-p", separate},
	{"openssl", "", "-k -K", detached},
	{"openssl", "", "-pass -passin -passout", afterUser},
	{"zip", "", "-P", separate},
	{"unzip", "", "-P", separate},
	{"7z ", "", "-p", attached},
	{"ssh-keygen", "", "-N -P", separate},
	{"gh secret", "set", "-b --body", separate},
	{"security add-", "", "-w", separate},
	{"security unlock-", "", "-p", separate},
}

// secrets calls found for each of a program's arguments that ends in a secret, with the offset at which that starts.
func (p *program) secrets(args []string, found func(arg, offset int)) {
	first := 0
	if p.after != "" {
		if first = slices.Index(args, p.after); first < 0 {
			return
		}
	}
	for i := first; i < len(args); i++ {
		if at(args[i], 0) != '-' {
			if p.style == leading {
				return
			}
			continue
		}
		for flag := range strings.FieldsSeq(p.flags) {
			rest, ok := strings.CutPrefix(args[i], flag)
			offset := len(flag)
			switch {
			case ok && rest == "" && p.style != attached && i+1 < len(args):
				i, offset = i+1, 0
			case ok && len(flag) > 2 && at(rest, 0) == '=':
				offset++
			case !ok || len(flag) > 2 || rest == "" || p.style == detached:
				continue
			}
			if n := p.style.publicPrefix(args[i][offset:]); n >= 0 {
				found(i, offset+n)
			}
			break
		}
	}
}

// publicPrefix returns how much of a flag's value is not secret, or -1 if none of it is.
func (st style) publicPrefix(v string) int {
	switch {
	case at(v, 0) == '-':
		return -1
	case st == afterUser:
		user, secret, ok := strings.Cut(v, ":")
		if !ok || user == "env" || user == "file" || user == "fd" {
			return -1
		}
		if isFiller(secret) && isRandom(user) { // an API key as the user
			return 0
		}
		return len(user) + 1
	case st == cookieJar && !strings.Contains(v, "="):
		return -1
	}
	return 0
}

// program reads the arguments of programs[rule], whose name is s[start:end].
func (sc *scanner) program(rule, start, end int) {
	s, p := sc.s, &programs[rule]
	if start < sc.programDone[rule] || !startsWord(s, start) || strings.HasSuffix(s[:start], "-name ") {
		return
	}
	var argsBuf [16]string
	var startsBuf [16]int
	args, starts := argsBuf[:0], startsBuf[:0]
	i := base64URL.skip(s, blank.back(s, end)) // mysqldump, mongosh
	for {
		gap := i
		for i = blank.skip(s, i); strings.HasPrefix(s[i:], "\\\n"); {
			i = blank.skip(s, i+2)
		}
		end := argumentEnd(s, i)
		if i == gap || end == i {
			break
		}
		if q := quoteAt(s, i); q != "" && end-i >= 2*len(q) && strings.HasSuffix(s[:end], q) {
			args, starts = append(args, s[i+len(q):end-len(q)]), append(starts, i+len(q))
		} else {
			args, starts = append(args, s[i:end]), append(starts, i)
		}
		i = end
	}
	// The same program may start again inside a quoted argument, but not many times over.
	sc.programDone[rule] = i - min(i-start, sample)
	p.secrets(args, func(arg, offset int) {
		start, end := starts[arg]+offset, starts[arg]+len(args[arg])
		if p.style == cookieJar {
			sc.cookies(start)
		} else if !sc.quoted(password, start) {
			sc.whole(password, start, end)
		}
	})
}

// argumentEnd returns the end of the shell word at i, with its quoted parts.
func argumentEnd(s string, i int) int {
	for {
		i = wordEnd(s, i)
		q := quoteAt(s, i)
		switch {
		case strings.HasPrefix(s[i:], "${"):
			i += 2
		case at(s, i) == '$' && quote.has(s, i+1):
			i++
		case q == "" || q == "`":
			return i
		default:
			end := closingQuote(s, i+len(q), q)
			if end < 0 {
				return i
			}
			i = end + len(q)
		}
	}
}

// pipedSecret reads the argument of echo at i, if it is piped to a program that wants a password.
func (sc *scanner) pipedSecret(i int) {
	if strings.HasPrefix(sc.s[i:], "-n ") {
		i += len("-n ")
	}
	line := ahead(sc.s, i, sample)
	end := argumentEnd(line, 0)
	reader, piped := strings.CutPrefix(line[blank.skip(line, end):], "|")
	if !piped {
		return
	}
	reader = reader[:(operator|newline).until(reader, 0)]
	signs := [...]string{
		"sudo -S", "--password-stdin", "--with-token", "chpasswd", "passwd --stdin", "--passphrase-fd 0",
	}
	for _, sign := range signs {
		if !strings.Contains(reader, sign) {
			continue
		}
		start := len(quoteAt(line, 0))
		if end -= start; sign == "chpasswd" {
			start += strings.IndexByte(line[start:], ':') + 1
		}
		if start < end {
			sc.whole(password, i+start, i+end)
		}
		return
	}
}
