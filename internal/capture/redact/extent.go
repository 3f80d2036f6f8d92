package redact

import "strings"

// sample is how much of a long unquoted value is judged.
const sample = 256

// value reads the value at i, quoted or not.
func (sc *scanner) value(k kind, f form, i int, n name) {
	s := sc.s
	if oneOf(at(s, i), "bfru$[") && quoteAt(s, i+1) != "" { // b"x", $'x', ["x"]
		i++
	}
	switch {
	case sc.quoted(k, i):
	case k == authHeader:
		sc.authorization(i, f)
	case k == cookies:
		sc.cookies(i)
	default:
		sc.bare(k, f, i, n)
	}
}

// quoteAt returns the quote at i, with the backslashes that nesting in other strings has put before it.
func quoteAt(s string, i int) string {
	j := i
	for j < i+7 && at(s, j) == '\\' {
		j++
	}
	if !quote.has(s, j) {
		return ""
	}
	return s[i : j+1]
}

// closingQuote returns where the string that q opened before i ends on this line, or -1.
func closingQuote(s string, i int, q string) int {
	depth, mark := len(q)-1, q[len(q)-1]
	splices := 0 // counted, or every quote in a line of them would read to its end
	for slashes := 0; i < len(s) && s[i] != '\n'; i++ {
		switch {
		case s[i] == '\\':
			slashes++
			continue
		case strings.HasPrefix(s[i:], `'\''`) && q == "'" && splices < 8:
			i, splices = i+3, splices+1
		case s[i] == mark && slashes < depth:
			return -1
		case s[i] == mark && slashes%(2*depth+2) == depth:
			return i - depth
		}
		slashes = 0
	}
	return -1
}

// quoted reads the quoted value at i, and reports whether there is a quote.
func (sc *scanner) quoted(k kind, i int) bool {
	s := sc.s
	q := quoteAt(s, i)
	if q == "" {
		return false
	}
	if q == "`" && sc.mode == modeCommand {
		return true
	}
	start := i + len(q)
	if strings.HasPrefix(s[i:], `"""`) {
		start += 2
	}
	end := closingQuote(s, start, q)
	unexpanded := q == "'" || strings.HasSuffix(strings.TrimRight(behind(s, i, 4), " "), `":`)
	switch {
	case end < 0 || sc.closesString(i, q, s[start:end]):
		// Cut short, or in doubt: only a plain word is safe to take.
		if end = anyToken.skip(s, start); end-start >= 4 && k != cookies && s[start] != '+' {
			sc.whole(k, start, end)
		}
	case k == password && unexpanded && isDollarWord(s[start:end]):
		sc.add(start, end)
	case k != credential || !space.any(s[start:end]):
		sc.whole(k, start, end)
	case !isInert(s[start:end]):
		sc.amongWords(k, start, end)
	}
	return true
}

// closesString reports whether the quote at i more likely ends a string, as in print("password: " + x + "!").
// What follows it up to the next quote, v, is then code.
func (sc *scanner) closesString(i int, q, v string) bool {
	if !(space | operator | quote).any(v) && !oneOf(at(v, 0), ",+") {
		return false
	}
	if blank.has(v, 0) {
		return true
	}
	line := behind(sc.s, i, sample)
	line = line[strings.LastIndexByte(line, '\n')+1:]
	if q == "'" && sc.mode != modeCommand && alnum.has(v, 0) {
		return false // an apostrophe would upset the count
	}
	return (strings.Count(line, q)-strings.Count(line, `\`+q))%2 == 1
}

// whole judges s[start:end], which is all of a value.
func (sc *scanner) whole(k kind, start, end int) {
	v := sc.s[start:end]
	switch {
	case k == authHeader && blank.any(v):
		sc.authorization(start, formShell)
	case k == cookies && strings.Contains(v, "="):
		sc.cookies(start)
	case k == cookies:
		sc.whole(doubtful, start, end)
	case isSecret(k, v):
		sc.add(start, end)
	case k >= doubtful && space.any(v) && !isInert(v):
		sc.amongWords(k, start, end)
	case k >= credential && at(v, anyToken.skip(v, 0)) == '$': // "literal${MORE}"
		sc.whole(doubtful, start, start+anyToken.skip(v, 0))
	}
}

// wordEnd returns the end of the unquoted word at i. A substitution ends it too.
func wordEnd(s string, i int) int {
	for ; i < len(s); i++ {
		switch c := s[i]; {
		case classes[c]&(space|quote|operator) != 0, c == '$' && oneOf(at(s, i+1), "({'\""):
			return i
		case c == '\\':
			if !oneOf(at(s, i+1), "!$&;|<>()#*?/") {
				return i
			}
			i++
		}
	}
	return i
}

// bare reads the unquoted value at i.
func (sc *scanner) bare(k kind, f form, i int, n name) {
	s := sc.s
	if sc.lastBare.holds(i) {
		return
	}
	head := ahead(s, i, sample)
	if k == password && isAppPassword(head) {
		sc.add(i, i+appPasswordLen)
		return
	}
	end := i + wordEnd(head, 0)
	long := end == i+sample
	if comma := strings.IndexByte(s[i:end], ','); comma >= 0 && strings.ContainsAny(s[i+comma:end], "=:") {
		end, long = i+comma, false // the next pair
	}
	if !long {
		end = i + len(trimEnd(s[i:end], f))
	}
	if k == password && !long && (f == formProse || sc.startsLine(n)) {
		word := sc.loneWord(f, i)
		noise := isNoise(word)
		if !noise && isInert(word) {
			word = ""
		}
		if noise || isGeneratedPassword(word) {
			sc.add(i, i+len(word))
			return
		} else if i < end && end < i+len(word) && continuesPassword(word, end-i) {
			end = i + len(word)
		}
	}
	v := s[i:end]
	isVariable := at(v, 0) == '$' && (letter|underscore).has(v, 1) && !digit.any(v)
	if v == "" || oneOf(v[0], "{[=") || isVariable || !isSecret(k, v) || sc.isExpression(k, f, i, end, n) {
		return
	}
	if long {
		end = wordEnd(s, i)
	}
	sc.add(i, end)
	if !operator.any(v) {
		sc.lastBare = span{start: i, end: end}
	}
}

const appPasswordLen = len("abcd efgh ijkl mnop")

// isAppPassword reports whether text starts with the four groups of four letters that Google issues.
func isAppPassword(text string) bool {
	for i := 0; i < appPasswordLen; i += 5 {
		if lower.skip(text, i) != i+4 || i > 0 && text[i-1] != ' ' || isProse(text[i:i+4]) {
			return false
		}
	}
	return !alnum.has(text, blank.skip(text, appPasswordLen))
}

// trimEnd drops the punctuation that belongs to the text around a value.
func trimEnd(v string, f form) string {
	cutset := ",}]"
	if f == formProse || f == formSpaced {
		cutset = ",}].:;"
	}
	return strings.TrimRight(v, cutset)
}

// startsLine reports whether only indentation, a line number or "export" stands before the name.
func (sc *scanner) startsLine(n name) bool {
	line := behind(sc.s, n.start, 64)
	line = line[strings.LastIndexByte(line, '\n')+1:]
	return len(line) < 64 && !(letter | quote | operator).any(strings.TrimSuffix(line, "export "))
}

// loneWord returns the text from i to the next space if it ends its line or is in a sentence. There, as in
// a .env file or a chat message, a password may hold characters that would end it in a shell.
func (sc *scanner) loneWord(f form, i int) string {
	line := ahead(sc.s, i, sample)
	n := space.until(line, 0)
	if f != formProse && !newline.has(line, blank.skip(line, n)) || strings.ContainsAny(line[:n], "\"'`\\") {
		return ""
	}
	return strings.TrimRight(trimEnd(line[:n], f), ";")
}

// isNoise reports whether word changes between cases, digits and symbols so often that its
// likeness to a path or to code is chance. A real path, program or substitution in it still counts.
func isNoise(word string) bool {
	if len(word) < 12 || !lower.any(word) || !upper.any(word) || !strings.ContainsAny(word, "!@#%^&*?+)") ||
		strings.ContainsAny(word, ";|<>{~.") || strings.Contains(word, "$(") || strings.Contains(word, "$IFS") {
		return false
	}
	steps := 0
	for i := range len(word) {
		if classes[word[i]]&alnum != classes[at(word, i-1)]&alnum {
			steps++
		}
		if end := (lower | digit).skip(word, i+1); !alnum.has(word, i) && !alnum.has(word, end) &&
			(word[i] == '/' && end > i+3 || oneOf(word[i], "&(") && isProgram(word[i+1:end], true)) {
			return false
		}
	}
	return steps*2 >= len(word)
}

// isGeneratedPassword reports whether word is a jumble of letters and symbols, rather than code or a list of pairs.
func isGeneratedPassword(word string) bool {
	if len(word) < 8 || !lower.any(word) || !upper.any(word) {
		return false
	}
	for i := range len(word) {
		if end := letter.skip(word, i+1); oneOf(word[i], ";&,") && end > i+3 && at(word, end) == '=' {
			return false
		}
	}
	// Code without spaces has = only between a call's brackets.
	stray := strings.Contains(word, "=") && !strings.HasSuffix(word, ")")
	return stray || strings.ContainsAny(word, "@#%^") || isScrambled(word) || isUneven(word)
}

// continuesPassword reports whether word[n:] is more of a password, and not a call's arguments or another pair.
func continuesPassword(word string, n int) bool {
	call := word[n] == '(' && oneOf(word[len(word)-1], "()")
	return !call && alnum.any(word[n:]) && !strings.Contains(word[n:], "=")
}

// isExpression reports whether the unquoted s[i:end] is more likely a piece of code or of a sentence than a value.
func (sc *scanner) isExpression(k kind, f form, i, end int, n name) bool {
	s := sc.s
	v := s[i:end]
	ident := strings.TrimLeft(v, "*&!@:-")
	j := strings.IndexByte(ident, '[')
	if j > 0 && (j == len(ident)-1 || oneOf(at(s, end), "]") || f != formShell && !digit.any(ident[:j])) {
		return (identifier | dot).all(ident[:j]) // env["X"], list[str]
	}
	ident = strings.ReplaceAll(ident, "?.", ".")
	if !(identifier | dot).all(ident) || digit.has(ident, 0) || isRandom(ident) || len(ident) >= 10 && isUneven(ident) {
		isWord := f == formProse && (letter | dash | plusSlash).all(v) && !isRandom(v)
		return f != formShell && (len(v) < 4 || !alnum.any(v) || isWord)
	}
	next := at(s, end)
	if next == '(' || next == '<' && f != formShell && upper.has(v, 0) {
		return true
	}
	member := strings.Contains(ident, ".")
	if f == formShell {
		return member && oneOf(next, ",)")
	}
	// password=self.password, token = accessToken
	field := strings.HasPrefix(s[n.start:n.end], "self.") || strings.HasPrefix(s[n.start:n.end], "this.")
	writtenAsCode := !lower.all(ident) || strings.EqualFold(ident, s[n.start:n.end]) || oneOf(next, ",)")
	if field || !digit.any(v) && (member || writtenAsCode && classify(ident) != public) {
		return true
	}
	if len(ident) < 4 && (f != formTight || oneOf(next, ",;)}")) || member && oneOf(next, ",;)") {
		return true
	}
	if digit.any(v) {
		return false
	}
	if f == formTight {
		return oneOf(next, ",)")
	}
	return !sc.isValueWord(k, f, v, end, n)
}

// isValueWord reports whether v, a word without digits that ends at end, stands where only a value would.
func (sc *scanner) isValueWord(k kind, f form, v string, end int, n name) bool {
	s := sc.s
	after := blank.skip(s, end)
	last := newline.has(s, after) || oneOf(at(s, after), `#"'\`)
	if f == formProse {
		lead := strings.ToLower(behind(s, n.start, 24))
		owned := strings.Contains(lead, "my ") || strings.Contains(" "+lead, " our ")
		for _, suffix := range [...]string{"ed", "ing", "ly", "ble"} {
			if strings.HasSuffix(v, suffix) {
				return false
			}
		}
		stated := owned && strings.HasPrefix(s[n.end:], " is")
		endsClause := (last || oneOf(at(s, end), ".,")) && !strings.HasPrefix(s[n.end:], " to")
		return k == password && !isProse(v) && (stated || endsClause)
	}
	unlikeVariable := len(v) >= 8 && (lower.all(v) || !lower.any(s[n.start:n.end])) || len(v) >= 24 && letter.all(v)
	return last && !isProse(v) && (k == password || unlikeVariable)
}
