package redact

import (
	"path"
	"strings"

	"audit-logger/internal/action"
)

// isSecret reports whether v, the whole value of a name of kind k, should go.
func isSecret(k kind, v string) bool {
	switch {
	case k == public || isInert(v) || isSentence(v) || k < password && isTicker(v):
		return false
	case k <= doubtful:
		return anyToken.all(strings.ReplaceAll(v, "%", "")) && isRandom(v) && !isObjectPath(v)
	case k == credential && digit.all(v):
		return len(v) >= 5
	}
	return !isKeyword(v)
}

// isInert reports whether v holds no secret of its own, whatever it is called: it is a placeholder,
// or it says where a secret is or what to run. The review needs those.
func isInert(v string) bool {
	return v == "" || isPlaceholder(v) || isPath(v) || isURL(v) || isCode(v)
}

func isPlaceholder(v string) bool {
	first, last := v[0], v[len(v)-1]
	switch {
	case strings.HasPrefix(v, Mark), strings.Trim(v, "*•.…") == "", v == "__OPENCLAW_REDACTED__":
		return true
	case first == '<' && last == '>', first == '{' && last == '}' && !strings.Contains(v, `"`):
		return true
	case first == '%' && (last == '%' || len(v) == 2):
		return true
	case first == '$':
		name := strings.TrimPrefix(v[1:], "env:")
		return identifier.all(name) && (!digit.any(name) || !lower.any(name))
	}
	return false
}

// isObjectPath reports whether v is a folder and a file's name, as an object's key in a bucket is.
func isObjectPath(v string) bool {
	extension := path.Ext(v)
	return strings.Contains(v, "/") && len(extension) > 1 && len(extension) <= 5 && (lower | digit).all(extension[1:])
}

// isFiller reports whether a password only fills its place, because the user's name is the key.
func isFiller(v string) bool { return len(v) <= 1 || v == "x-oauth-basic" || v == "api_token" }

// isTicker reports whether v names a currency, as USDC and stETH do, or is a contract's address.
func isTicker(v string) bool {
	symbol := strings.TrimSuffix(v[min(lower.skip(v, 0), 3):], ".e")
	return len(symbol) >= 3 && len(symbol) <= 5 && upper.all(symbol) || len(v) == 42 && v[1] == 'x' && isAddress(v)
}

// isDollarWord reports whether v, where nothing expands it, is likelier a password such as $uperman than a variable.
func isDollarWord(v string) bool {
	return len(v) >= 6 && v[0] == '$' && alnum.all(v[1:]) && lower.any(v) && classify(v) == public
}

func isPath(v string) bool {
	v = strings.TrimPrefix(v, "@")
	for _, prefix := range [...]string{"~/", "./", "../", "$HOME/", "$PWD/", ".ssh/", ".aws/", "file:", "env:"} {
		if strings.HasPrefix(v, prefix) {
			return true
		}
	}
	if at(v, 0) == '/' {
		if !strings.ContainsAny(v[1:], "/. ") && len(v) >= 8 && isJumble(v) {
			return false // nothing at the top of a disk is named so
		}
		// One secret in 64 that is written in base64 starts with a slash too.
		return len(v) < 16 || !base64Std.all(v) || !isScrambled(v) && !isUneven(v) && !strings.Contains(v, "+")
	}
	return v == "~" || letter.has(v, 0) && strings.HasPrefix(v[1:], `:\`)
}

// isAddress reports whether v says where something goes: a mail address, an account or a phone number.
func isAddress(v string) bool {
	user, domain, isMail := strings.Cut(v, "@")
	if !isMail {
		return action.IsAddress(v)
	}
	// Passwords have an @ too, but seldom a domain after it.
	top := domain[strings.LastIndexByte(domain, '.')+1:]
	return action.IsAddress(v) && (dotted | plusSlash).all(user) && dotted.all(domain) && len(top) >= 2 && lower.all(top)
}

// isSentence reports whether v is words for a reader, which may be an instruction, and not a passphrase.
func isSentence(v string) bool {
	words, joining := 0, false
	for word := range strings.FieldsSeq(v) {
		words++
		switch strings.ToLower(word) {
		case "the", "to", "and", "of", "a", "in", "is", "for", "with", "your", "not", "previous":
			joining = true // none is in the list that wallets draw their phrases from
		}
		if joining && words >= 6 || words >= 3 && isAddress(strings.TrimRight(word, ".,")) {
			return true
		}
	}
	return false
}

func isURL(v string) bool {
	end := (alnum | plusSlash).skip(v, 0)
	return end > 0 && strings.HasPrefix(v[end:], "://")
}

// isCode reports whether a shell, given v, would plausibly do something.
func isCode(v string) bool {
	if !(space | operator | quote).any(v) && !strings.Contains(v, "$") {
		return isProgram(v, false)
	}
	// Generated passwords have brackets too, but seldom with a word between them.
	for _, pair := range [...][2]string{{"$(", ")"}, {"${", "}"}, {"<(", ")"}, {"`", "`"}, {"$IFS", ""}} {
		_, after, opened := strings.Cut(v, pair[0])
		inner, _, closed := strings.Cut(after, pair[1])
		isCall := oneOf(at(inner, (identifier|dot).skip(inner, 0)), ":([")
		if opened && closed && (space.any(inner) || anyToken.all(strings.TrimLeft(inner, "<$")) || isCall) {
			return true
		}
	}
	spaced, command := space.any(v), true
	for i := 0; i < len(v); {
		start := (space | operator | quote).skip(v, i)
		gap := v[i:start]
		i = (space | operator | quote).until(v, start)
		word := v[start:i]
		command = command || strings.ContainsAny(gap, ";&|(\n")
		switch {
		case command && isProgram(word, i < len(v) || start > 0):
			return true
		case start > 0 && (isPath(word) && len(word) > 1 && (spaced || anyToken.all(word)) || isURL(word)):
			return true
		case spaced && start > 0 && (word == "/" || at(word, 0) == '-' && (letter|dash).has(word, 1)):
			return true
		case space.any(gap) && (strings.ContainsAny(gap, "|>") || strings.Contains(gap, "&&")):
			return true
		}
		command = false
	}
	return false
}

// isProgram reports whether word is a program that the review cares about. Those that are also likely
// passwords count only in company.
func isProgram(word string, accompanied bool) bool {
	switch word {
	case "sh", "bash", "zsh", "dash", "ksh", "eval", "exec", "sudo", "su", "doas", "env", "xargs", "nohup",
		"busybox", "rm", "mv", "cp", "dd", "ln", "shred", "mkfs", "wipefs", "chmod", "chown", "chattr", "tar", "tee",
		"sed", "awk", "curl", "wget", "nc", "ncat", "netcat", "socat", "ssh", "scp", "rsync", "nmap", "base64",
		"openssl", "reboot", "shutdown", "halt", "poweroff", "kill", "pkill", "killall", "crontab", "systemctl",
		"launchctl", "iptables", "python3", "perl", "php", "osascript", "pwsh", "powershell", "printenv", "whoami",
		"audit-logger":
		return true
	case "python", "ruby", "node", "git", "docker", "kubectl", "npm", "npx", "pip", "echo", "printf", "useradd",
		"openclaw":
		return accompanied
	}
	return false
}

// isKeyword reports whether v is a constant, a type or a state, as code and status output give to secret names.
func isKeyword(v string) bool {
	if len(v) > len("not configured") {
		return false
	}
	switch strings.ToLower(v) {
	case "true", "false", "null", "nil", "none", "undefined", "yes", "no", "on", "off", "0", "1", "string", "str",
		"bytes", "int", "number", "bool", "boolean", "any", "unknown", "object", "void", "required", "optional",
		"missing", "invalid", "expired", "empty", "set", "unset", "not set", "configured", "not configured", "enabled",
		"disabled", "redacted", "hidden", "await", "new", "function", "typeof", "bearer", "basic", "write", "read":
		return true
	}
	return false
}

// isProse reports whether v is a word that follows "password" or "--token" in a sentence.
func isProse(v string) bool {
	switch v {
	case "a", "an", "the", "to", "or", "and", "for", "is", "in", "if", "of", "as", "at", "by", "with", "from",
		"when", "not", "that", "this", "was", "will", "can", "must", "flag", "option", "argument", "instead", "here",
		"there", "below", "above", "too", "now", "still", "wrong", "incorrect", "correct", "right", "valid", "weak",
		"strong", "short", "long", "blank", "fine", "ok", "good", "bad", "safe", "secure", "insecure", "gone", "lost",
		"present", "reset", "sent", "known", "shown", "given", "different", "it", "mandatory":
		return true
	}
	return false
}

// isRandom reports whether v looks made by a machine.
func isRandom(v string) bool {
	switch {
	case len(v) < 16:
		return false
	case lower.any(v) && upper.any(v):
		return isScrambled(v) || isUneven(v) || len(v) >= 32 && changes(v) > 5 && digit.any(v) && longestRun(v) >= 24
	}
	return longestRun(v) >= 12 && changes(v) > 2
}

// isUneven reports whether the case of v changes as in no identifier: often, and with many capitals.
func isUneven(v string) bool {
	capitals := 0
	for i := range len(v) {
		if upper.has(v, i) {
			capitals++
		}
	}
	return lower.any(v) && capitals*10 > len(v)*3 && changes(v) > max(1, len(v)/8)
}

// isJumble reports whether v mixes letters with digits or symbols, as chosen passwords do and words do not.
func isJumble(v string) bool {
	return letter.any(v) && (digit.any(v) || strings.ContainsAny(v, "!@#%^"))
}

func isMixed(v string) bool { return lower.any(v) && upper.any(v) && digit.any(v) }

// isScrambled tells random characters from words in camelCase or in a path.
func isScrambled(v string) bool { return changes(v)*4 > len(v) }

// changes counts the steps between lower case, capitals and digits, other than from a capital into its word.
// In random base64 that is about one step in two.
func changes(v string) int {
	n := 0
	for i := 1; i < len(v); i++ {
		a, b := classes[v[i-1]]&alnum, classes[v[i]]&alnum
		if a != b && a != 0 && b != 0 && (a != upper || b != lower || !lower.has(v, i+1)) {
			n++
		}
	}
	return n
}

// longestRun returns the length of the longest run of letters and digits.
func longestRun(v string) int {
	longest := 0
	for i := 0; i < len(v); i++ {
		start := i
		i = alnum.skip(v, i)
		longest = max(longest, i-start)
	}
	return longest
}
