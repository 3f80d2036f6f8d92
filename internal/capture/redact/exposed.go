package redact

import "strings"

// exposed finds the secrets in output that is known to hold some, whatever its layout. It reads each line
// as fields, of which one may be the label of the next. Labels stay, and so do sentences, code, paths and
// addresses, since the review needs those.
func (sc *scanner) exposed() {
	if value := strings.TrimSpace(sc.s); sc.mode == modeAllSecret && isLoneValue(value) {
		start := strings.Index(sc.s, value)
		sc.add(start, start+len(value))
		return
	}
	var above string // the label on an earlier line that has had no value yet
	for start := 0; start < len(sc.s); {
		end := len(sc.s)
		if i := indexFrom(sc.s, '\n', start); i >= 0 {
			end = i
		}
		above = sc.exposedLine(start, end, above)
		start = end + 1
	}
}

// isLoneValue reports whether output is one bare value, which may hold anything that would part fields.
func isLoneValue(output string) bool {
	if output == "" || strings.ContainsAny(output, "\n\t\x00") || oneOf(output[0], `{["`) || isPlainValue(output) {
		return false
	}
	name, _, isAssigned := strings.Cut(output, "=")
	label, _, isLabelled := strings.Cut(output, ": ")
	return (!isAssigned || !(upper | underscore).all(name)) && (!isLabelled || !isRowName(label))
}

// A field is a quoted string, or text up to the next separator.
type field struct {
	start, end int
	next       int  // where to go on reading
	isLabel    bool // a colon or an equals sign follows
}

// exposedLine reads one line, and returns the label of a list that it leaves open.
func (sc *scanner) exposedLine(start, end int, above string) string {
	label, first, inList := above, true, false
	for i := start; i < end; {
		f := nextField(sc.s[:end], i, label != above && label != "")
		text := sc.s[f.start:f.end]
		if gap := sc.s[i:f.start]; strings.ContainsAny(gap, "]{") && inList {
			label, inList = above, false
		} else if strings.Contains(gap, "[") && !strings.Contains(gap, "{") {
			inList = true
		}
		i = f.next
		switch {
		case text == "":
			continue
		case f.isLabel:
			sc.exposedWords(f.start, f.end, true)
			label = text
		case first && isRowName(text) && hasNextCell(sc.s[:end], f.end):
			label = text
		default:
			sc.exposedValue(label, f.start, f.end)
			if !inList {
				label = above
			}
		}
		first = false
	}
	switch line := strings.TrimSpace(sc.s[start:end]); {
	case strings.HasSuffix(line, "["):
		return label
	case strings.Contains(line, "]"):
		return ""
	}
	return above
}

// nextField reads the field of a line at or after i. An unquoted value runs on over what would end a label.
func nextField(line string, i int, isValue bool) field {
	i = skipSeparators(line, i)
	if q := quoteAt(line, i); q != "" {
		if end := closingQuote(line, i+len(q), q); end >= 0 {
			after := blank.skip(line, end+len(q))
			isLabel := oneOf(at(line, after), ":=")
			if isLabel {
				after++
			}
			return field{start: i + len(q), end: end, next: after, isLabel: isLabel}
		}
		// No later quote is tried either, which keeps the work linear.
		return field{start: i + len(q), end: len(line), next: len(line)}
	}
	for end := i; end < len(line); end++ {
		c, next := line[end], at(line, end+1)
		endsLabel := c == ':' && (space|quote).has(line, end+1) || c == '=' && !space.has(line, end+1) && next != '='
		endsLabel = endsLabel || c == '=' && at(line, end-1) == ' '
		switch {
		case endsLabel && !isValue && isName(strings.TrimRight(line[i:end], " ")):
			return field{start: i, end: blank.back(line, end), next: end + 1, isLabel: true}
		case c == '\t' || c == '\r' || c == ' ' && oneOf(next, " |") || strings.HasPrefix(line[end:], " │"),
			c == ',' && (space|quote).has(line, end+1):
			return field{start: i, end: end, next: end + 1}
		case c == ':' || c == '=':
			isValue = true // a name has neither
		}
	}
	return field{start: i, end: max(i, blank.back(line, len(line))), next: len(line)}
}

// skipSeparators skips what parts fields: blanks, brackets, a list's dash and a table's rules.
func skipSeparators(line string, i int) int {
	for i < len(line) {
		switch c := line[i]; {
		case c == 0x1b:
			i = max(i+1, skipBlank(line, i))
		case strings.HasPrefix(line[i:], "│"), strings.HasPrefix(line[i:], "\ufeff"):
			i += len("│")
		case space.has(line, i), oneOf(c, "-|") && space.has(line, i+1):
			i++
		case oneOf(c, ",{}[]") && (space.has(line, i+1) || quoteAt(line, i+1) != "" || oneOf(at(line, i+1), ",{}[]")):
			i++
		default:
			return i
		}
	}
	return i
}

// isName reports whether text could be a label: a few words, and nothing generated.
func isName(text string) bool {
	if len(text) > maxName || text == "" || strings.Count(text, " ") > 4 {
		return false
	}
	return (dotted | blank | plusSlash).all(text)
}

func isRowName(text string) bool { return isName(text) && !looksSecret(text) }

func hasNextCell(line string, i int) bool { return skipSeparators(line, i) < len(line) }

// exposedValue judges one value, which may have a label.
func (sc *scanner) exposedValue(label string, start, end int) {
	v := sc.s[start:end]
	switch {
	case describesValue(label):
	case oneOf(v[0], "{[") && strings.Contains(v, `"`) && sc.depth < 2: // JSON in a string
		sc.depth++
		sc.exposedLine(start+1, end, "")
		sc.depth--
	case sc.mode == modeAllSecret && !isPlainValue(v) && (label != "" || !isNotice(v)):
		sc.add(start, end)
	default:
		sc.exposedWords(start, end, false)
	}
}

// exposedWords replaces the words that look like secrets. In a label they must look made by a machine.
func (sc *scanner) exposedWords(start, end int, inLabel bool) {
	s := sc.s[:end]
	for i := (space | quote).skip(s, start); i < end; i = (space | quote).skip(s, i) {
		from := i
		i = (space | quote).until(s, i)
		word := strings.TrimRight(s[from:i], `,;.\`)
		// In KEY=value and a,b each part is judged by itself.
		if name, value, found := strings.Cut(word, "="); found && isRowName(name) && strings.Trim(value, "=") != "" {
			if describesValue(name) {
				continue
			}
			word, from = value, from+len(name)+1
		}
		if isURL(word) {
			sc.exposedURL(from, from+len(word))
			continue
		}
		for part := range strings.SplitSeq(word, ",") {
			if looksSecret(part) && (!inLabel || isRandom(part)) {
				sc.add(from, from+len(part))
			}
			from += len(part) + 1
		}
	}
}

// exposedURL replaces what is generated in an address's path and query, as in a webhook's. The host stays.
func (sc *scanner) exposedURL(start, end int) {
	s := sc.s[:end]
	host := start + strings.Index(s[start:], "://") + len("://")
	for i := indexFrom(s, '/', host); i >= 0 && i < end; i++ {
		from := i
		i = base64URL.skip(s, i)
		if part := s[from:i]; isRandom(part) || isUUID(part) {
			sc.add(from, i)
		}
	}
}

// looksSecret reports whether a word is generated, or is letters, digits and symbols as people choose them.
func looksSecret(word string) bool {
	if len(word) < 8 || isPlainValue(word) || isHostName(word) {
		return false
	}
	if isRandom(word) && (longestRun(word) >= 12 || !strings.ContainsAny(word, ":/.")) || isUUID(word) {
		return true
	}
	// Versions, locales, hosts and models' names have digits too.
	hasParts := strings.ContainsAny(word, ".-_/:=()[]")
	hasSymbols := strings.ContainsAny(word, "!#%^&*") && !strings.Contains(word, ":")
	return (!hasParts || hasSymbols) && isJumble(word)
}

// isPlainValue reports what stays even where all values are secret.
func isPlainValue(v string) bool {
	switch {
	case !alnum.any(v) && len(v) < 8, digit.all(v) && len(v) < 3:
		return true
	case strings.Trim(v, "-=+|─━┌┐└┘├┤┬┴┼ ") == "": // a table's rule
		return true
	case isKeyword(v), isDate(v), isAddress(v), isSentence(v):
		return true
	case strings.HasPrefix(v, "arn:"), strings.HasPrefix(v, "sha256:"):
		return true
	}
	return isInert(v) && !isNoise(v)
}

// isNotice reports whether a line without a label is a program's own remark, and not a passphrase.
func isNotice(line string) bool {
	return strings.Contains(line, " ") && (upper.has(line, 0) || !alnum.has(line, 0) || strings.HasSuffix(line, "."))
}

func isDate(v string) bool {
	return len(v) >= 10 && len(v) <= 40 && v[4] == '-' && v[7] == '-' && digit.all(v[:4]+v[5:7]+v[8:10])
}

func isHostName(v string) bool {
	dotAt := strings.LastIndexByte(v, '.')
	return dotAt > 0 && len(v)-dotAt > 2 && lower.all(v[dotAt+1:]) && (lower | digit | dash | dot).all(v)
}

func isUUID(v string) bool {
	return len(v) == 36 && v[8] == '-' && v[13] == '-' && strings.Trim(v, "0123456789abcdefABCDEF-") == ""
}

// describesValue reports whether a label makes its value a fact about a secret, or about something else.
func describesValue(label string) bool {
	if label == "" || classify(label) >= credential {
		return false
	}
	var buf [maxName]byte
	words := nameWords{name: behind(label, len(label), maxName), buf: buf[:]}
	switch last := words.pop(); string(last) {
	case "key", "keys", "token", "env", "url", "uri", "endpoint":
		return label == "Key" // a table's heading
	case "id":
		owner := string(words.pop())
		return owner != "session" && owner != "secret" // these open something by themselves
	case "from", "to", "channel", "channels", "users", "alias":
		return true
	case "uid", "uuid", "kind", "namespace", "username", "user", "login", "title", "label", "category", "purpose",
		"date", "time", "timestamp", "created", "updated", "expires", "expiration", "duration", "stages", "status",
		"region", "host", "hostname", "port", "image", "digest", "sha", "commit", "hash", "error", "warning", "vault",
		"identifier", "target", "destination", "object", "reference", "project", "tenant", "subscription", "slug", "model":
		return true
	default:
		return describesSecret(last)
	}
}
