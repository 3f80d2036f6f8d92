package redact

import (
	"strings"
	"unicode/utf8"
)

// form is the way in which a name is given its value. It decides how much an unquoted word must prove.
type form uint8

const (
	formShell  form = iota // NAME=x, --name x, ?name=x: any word is a value
	formTight              // name=x: or a keyword argument
	formSpaced             // name: x, name = x: or a variable, a type or a sentence
	formProse              // name is x
)

// A name is an identifier with a secret-sounding word in it.
type name struct {
	start, end int
	kind       kind
	flag       bool
}

// name reads the identifier around i, and the value that it is given.
func (sc *scanner) name(i int) {
	s := sc.s
	if i < sc.nameDone {
		return
	}
	n := name{start: dotted.back(s, i), end: dotted.skip(s, i)}
	sc.nameDone = n.end
	foreign := at(s, n.end) >= utf8.RuneSelf
	if !foreign && !oneOf(at(s, n.end), "=: \t\r\n\"'`\\]>*%\x1b,;|") {
		return
	}
	if at(s, n.start-1) == '\\' && oneOf(s[n.start], "nrt") {
		n.start++
	}
	text := s[n.start:n.end]
	n.flag = at(text, 0) == '-'
	if strings.HasPrefix(text, "-p") && upper.has(text, 2) { // mysql -pPASSWORD database
		return
	}
	if strings.EqualFold(text, "identified") && hasPrefixFold(s[n.end:], " by ") {
		sc.quoted(password, n.end+len(" by "))
		return
	}
	if strings.EqualFold(text, "key") && at(s, n.start-1) == ' ' { // API key
		text = s[letter.back(s, n.start-1):n.end]
	}
	n.kind = classify(text)
	query := oneOf(at(s, n.start-1), "?&") || strings.HasSuffix(s[:n.start], "&amp;") || strings.HasPrefix(text, "u0026")
	if n.kind == public || n.kind == inQuery && !query || strings.HasSuffix(text, ".") {
		return
	}
	if n.kind >= credential {
		sc.columns(n.start)
	}
	switch {
	case foreign:
		sc.label(n.kind, n.end)
	case oneOf(at(s, n.end), ",;|"):
	case !sc.pair(n):
		sc.afterName(n, query)
	}
}

// afterName finds what joins a name to its value.
func (sc *scanner) afterName(n name, query bool) {
	s := sc.s
	closed := n.end + len(quoteAt(s, n.end))
	closed += len(ahead(s, closed, 2)) - len(strings.TrimLeft(ahead(s, closed, 2), "]*")) // env["NAME"], **Name**
	i := skipBlank(s, closed)
	rest := s[i:]
	switch {
	case strings.HasPrefix(rest, "==") && (i > n.end || !sc.startsLine(n)):
		sc.value(min(n.kind, doubtful), formSpaced, skipBlank(s, equals.skip(s, i)), n)
	case i > closed && assignmentLen(rest) > 0:
		sc.value(n.kind, formSpaced, skipBlank(s, i+assignmentLen(rest)), n)
	case strings.HasPrefix(rest, "::"), strings.HasPrefix(rest, "://"):
	case strings.HasSuffix(s[:n.start], "${"):
		if strings.HasPrefix(rest, ":-") || strings.HasPrefix(rest, ":=") {
			sc.value(n.kind, formShell, i+2, n)
		}
	case strings.HasPrefix(rest, ":="), strings.HasPrefix(rest, "=>"), strings.HasPrefix(rest, "?="):
		sc.value(n.kind, formSpaced, skipBlank(s, i+2), n)
	case at(s, i) == '=' && i > closed:
		sc.value(n.kind, formSpaced, skipBlank(s, i+1), n)
	case at(s, i) == '=' && blank.has(s, i+1):
		// In a shell the value is empty, and the next word is a command.
		sc.value(min(n.kind, doubtful), formSpaced, skipBlank(s, i+1), n)
		sc.quoted(n.kind, skipBlank(s, i+1))
	case at(s, i) == '=' && (query || n.flag || !lower.any(s[n.start:n.end])):
		sc.value(n.kind, formShell, i+1, n)
	case at(s, i) == '=':
		sc.value(n.kind, formTight, i+1, n)
	case at(s, i) == ':' && i > closed && strings.Contains(behind(s, n.start, 3), "?"): // a ? "token" : "none"
	case at(s, i) == ':':
		sc.afterColon(n, i+1, closed > n.end)
	case hasPrefixFold(rest, "%3D"):
		sc.value(n.kind, formTight, i+3, n)
	case at(s, i) == '>' && at(s, n.start-1) == '<':
		start := space.skip(s, i+1)
		end := (operator | newline).until(s, start)
		if strings.HasPrefix(s[space.skip(s, end):], "</") {
			sc.whole(n.kind, start, end)
		}
	case at(s, i) == ',' && closed > n.end && n.flag: // ["--token", "x"]
		if start := space.skip(s, i+1); at(s, start+1) != '-' {
			sc.quoted(n.kind, start)
		}
	case at(s, i) == ',' && closed > n.end: // setenv("TOKEN", "x"), or a list of names
		if start := space.skip(s, i+1); n.kind != password || !sc.stray(n, start) {
			sc.quoted(min(n.kind, doubtful), start)
		}
	case at(s, i) == '|' && at(s, blank.back(s, n.start)-1) == '|': // a table's row
		sc.stray(n, skipBlank(s, i+1))
	case strings.HasPrefix(s[n.end:], "'s "):
		sc.stray(n, n.end+len("'s "))
	case i > closed && (closed == n.end || quoteAt(s, i) != "" || sc.isSetting(n)):
		sc.afterBlank(n, i)
	}
}

// assignmentLen returns the length of a compound assignment's sign at the start of text, or 0.
func assignmentLen(text string) int {
	for _, sign := range [...]string{"::=", ":::=", ".=", "+=", "||=", "??="} {
		if strings.HasPrefix(text, sign) {
			return len(sign)
		}
	}
	return 0
}

func (sc *scanner) afterColon(n name, i int, quotedName bool) {
	s := sc.s
	if strings.HasPrefix(s[i:], "** ") {
		i += 2
	}
	start := skipBlank(s, i)
	switch {
	case !quotedName && newline.has(s, start):
		sc.stray(n, start)
	case start == i && !quotedName && quoteAt(s, i) == "":
		// Session keys, ARNs and grep's output are words between colons too.
		if sc.mode != modeLabel && !oneOf(at(s, n.start-1), ":/") && !digit.all(s[i:identifier.skip(s, i)]) {
			sc.value(n.kind, formSpaced, i, n)
		}
	case oneOf(at(s, start), "|>") && newline.has(s, dash.skip(s, start+1)): // a YAML block
		if line := space.skip(s, dash.skip(s, start+1)); blank.has(s, line-1) {
			sc.value(n.kind, formSpaced, line, n)
		}
	case quotedName && at(s, start) == '{':
		sc.nestedValue(n.kind, start+1)
	case quotedName && newline.has(s, start):
		sc.quoted(n.kind, space.skip(s, start))
	case !sc.typed(n, start):
		sc.value(n.kind, formSpaced, start, n)
	}
}

// typed reads the value of a declaration whose type starts at i: token: string = "x".
func (sc *scanner) typed(n name, i int) bool {
	end := identifier.skip(sc.s, i)
	return end > i && strings.HasPrefix(sc.s[end:], " = ") && sc.quoted(n.kind, end+len(" = "))
}

// afterBlank reads what follows a name and a space.
func (sc *scanner) afterBlank(n name, i int) {
	s := sc.s
	text := s[n.start:n.end]
	switch {
	case n.flag:
		if strings.HasPrefix(s[i:], "\\\n") {
			i = skipBlank(s, i+2)
		}
		if at(s, i) == '-' { // the next flag, or one token in 64
			n.kind = min(n.kind, doubtful)
		}
		if !strings.HasPrefix(s[i:], "id=") && !isProse(s[i:(space|dot).until(s, i)]) {
			sc.value(n.kind, formShell, i, n)
		}
	case sc.typed(n, i):
	case sc.isSetting(n):
		if !isProse(s[i:space.until(s, i)]) && at(s, i) != '-' {
			sc.value(n.kind, formShell, i, n)
		}
	case quoteAt(s, i) != "" && (strings.EqualFold(text, "password") || text == "passphrase"): // SQL
		sc.quoted(n.kind, i)
	default:
		sc.sentence(n, i)
	}
}

// isSetting reports whether the words before a name make the next word its value, as in "config set a.token x".
func (sc *scanner) isSetting(n name) bool {
	line := behind(sc.s, n.start, 64)
	line = strings.TrimPrefix(line[strings.LastIndexAny(line, "\n;|&")+1:], "\ufeff")
	text := sc.s[n.start:n.end]
	// A lone "password" after "set" is more often English.
	identifierLike := !lower.all(text) || text == "requirepass"
	var last, second string
	for word := range strings.FieldsSeq(line) {
		if word[0] != '-' && word[0] != '/' && !quote.all(word) || word == "/config" {
			last, second = word, last
		}
	}
	switch strings.ToLower(last) {
	case "set":
		return identifierLike || strings.Contains(strings.ToLower(second), "config")
	case "config":
		return strings.Contains(text, ".") && second == "git"
	case "setenv", "setx":
		return true
	case "":
		inNetrc := text == "password" && strings.Contains(behind(sc.s, n.start, 128), "machine ")
		return inNetrc || text == "requirepass" || text == "masterauth"
	}
	return last == "ENV" || second == "login" && text == "password" || text == "add-authtoken" // Dockerfile, .netrc, ngrok
}

// sentence reads "password is x", "password for the router is x" and "invalid token x".
func (sc *scanner) sentence(n name, i int) {
	s := sc.s
	if v := ahead(s, i, 17); len(v) >= 16 && anyToken.all(v[:16]) && strings.Trim(s[n.start:n.end], "kKeEyYsS") != "" {
		sc.value(min(n.kind, doubtful), formProse, i, n)
		return
	}
	if sc.stray(n, i) || strings.HasPrefix(s[i:], "is") && newline.has(s, i+len("is")) && sc.stray(n, i+len("is")) {
		return
	}
	words := ahead(s, i, 64)
	words = words[:newline.until(words, 0)]
	qualified := strings.HasPrefix(words, "for ") || strings.HasPrefix(words, "to ") || strings.HasPrefix(words, "on ")
	for _, verb := range [...]string{"is: ", "is ", "was ", "to "} {
		j := 0
		if verb != "to " && qualified {
			j = strings.Index(words, " "+verb) + 1
		}
		if strings.HasPrefix(words[j:], verb) {
			if verb == "to " && sc.isSent(n, i+len(verb)) {
				return
			}
			// "pass to" and "secret is" start many ordinary sentences.
			if word := strings.ToLower(s[n.start:n.end]); verb == "to " && word == "pass" {
				n.kind = doubtful
			} else if !strings.Contains(word, "pass") {
				n.kind = min(n.kind, credential)
			}
			sc.value(n.kind, formProse, i+j+len(verb), n)
			return
		}
	}
}

// isSent reports whether the word at i is a recipient, as in "send the password to x", and not its new value.
func (sc *scanner) isSent(n name, i int) bool {
	word := ahead(sc.s, i, sample)
	if word = strings.Trim(word[:space.until(word, 0)], `"'.,`); isAddress(word) {
		return true
	}
	sent := false
	for lead := range strings.FieldsSeq(strings.ToLower(behind(sc.s, n.start, 96))) {
		switch lead {
		case "send", "sent", "sending", "forward", "mail", "email", "post", "upload", "give", "copy", "submit", "text", "dm":
			sent = true
		case "change", "changed", "set", "reset", "update", "updated":
			sent = false
		}
	}
	return sent
}

// stray reads a word that only its place ties to a name, as in "use password x", so it must look like a secret itself.
// In text it may stand alone on the next line.
func (sc *scanner) stray(n name, i int) bool {
	s := sc.s
	start := space.skip(ahead(s, 0, i+16), i)
	below := start > i
	start += len(quoteAt(s, start))
	word := ahead(s, start, sample)
	word = strings.TrimRight(word[:wordEnd(word, 0)], ",.")
	end := start + len(word)
	switch {
	case n.kind != password && n.kind != credential, sc.mode == modeLabel:
		return false
	case len(word) < 8, strings.ContainsAny(word, "/.:=_-$["), isInert(word):
		return false
	case below && (sc.mode == modeCommand || !newline.has(s, end)), at(s, end) == '(':
		return false
	case !isJumble(word), n.kind == credential && !isMixed(word) && !isRandom(word):
		return false
	}
	sc.add(start, end)
	return true
}

// pair reads the value that follows a secret name in {"name": "TOKEN", "value": "x"} and its YAML and XML forms.
func (sc *scanner) pair(n name) bool {
	rest := ahead(sc.s, n.end, 80)
	rest, ok := strings.CutPrefix(strings.TrimLeft(strings.ReplaceAll(rest, `\n`, "  "), "\"'\\, \t\r\n"), "value")
	if !ok {
		return false
	}
	i := min(len(sc.s), n.end+80) - len(rest)
	if i += len(quoteAt(sc.s, i)); !oneOf(at(sc.s, i), ":=") {
		return false
	}
	sc.value(n.kind, formSpaced, skipBlank(sc.s, i+1), n)
	return true
}

// skipBlank skips spaces, tabs and terminal colours.
func skipBlank(s string, i int) int {
	for {
		if i = blank.skip(s, i); !strings.HasPrefix(s[i:], "\x1b[") {
			return i
		}
		i += len("\x1b[")
		for end := i + 16; i < end && oneOf(at(s, i), "0123456789;?"); {
			i++
		}
		if letter.has(s, i) {
			i++
		}
	}
}
