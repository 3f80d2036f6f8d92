package redact

import (
	"slices"
	"strings"
)

// Some secrets have no name or shape of their own, and are known by what stands near them.

// besideKeyID reads the secret that is issued with the access key's id in s[start:end], on its line or one beside it.
func (sc *scanner) besideKeyID(start, end int) {
	const reach, shortest = 160, 24
	s := sc.s
	for i := max(start-reach, sc.besideDone); i < min(len(s), end+reach); i++ {
		from := i
		i = (alnum | plusSlash).skip(s, i)
		if at(s, from-1) == '\\' && from < i {
			from++ // the letter of an escape
		}
		run := s[from:i]
		isIssued := len(run) >= shortest && len(run) <= 44 && lower.any(run) && upper.any(run) && isRandom(run)
		if isIssued && !isPath(run) && !sc.isPiped(i) {
			sc.add(from, i)
		}
		sc.besideDone = i
	}
}

// prefixed reads the tokens of issuers that are not listed: a short prefix, and a long body that is generated.
func (sc *scanner) prefixed() {
	const shortest = 32
	s := sc.s
	// Looking back from every 32nd byte finds each long word, and passes over the rest.
	for i := shortest; i < len(s); {
		start := alnum.back(s, i+1)
		if i+1-start < shortest {
			i = start + shortest - 1
			continue
		}
		end := alnum.skip(s, i)
		i = end + shortest
		from := lower.back(s, max(0, start-1))
		if at(s, from-1) == '\\' { // the letter of an escape
			from = min(from+1, start-1)
		}
		if !oneOf(at(s, start-1), "-_") || !startsWord(s, from) || oneOf(at(s, from-1), "-_./+") || base64URL.has(s, end) {
			continue
		}
		if body := s[start:end]; isIssuerPrefix(s[from:start-1]) && len(body) <= 128 && isMixed(body) && isScrambled(body) {
			sc.add(from, end)
		}
	}
}

// isIssuerPrefix reports whether a token's prefix is short, and not one that starts an id or a public key.
func isIssuerPrefix(prefix string) bool {
	switch prefix {
	case "id", "pk", "pub", "msg", "call", "req", "run", "job", "task", "file", "doc", "img", "evt", "org", "user", "sha":
		return false
	}
	return len(prefix) >= 2 && len(prefix) <= 4
}

// amongWords reads a value with spaces in it, which is a key beside its region or scheme, or else a description.
func (sc *scanner) amongWords(k kind, start, end int) {
	s := sc.s[:end]
	for i := space.skip(s, start); i < end; i = space.skip(s, i) {
		from := i
		i = space.until(s, i)
		word := s[from:i]
		if anyToken.all(word) && !isInert(word) && (isRandom(word) || k >= credential && looksSecret(word)) {
			sc.add(from, i)
		}
	}
}

// columns reads the table under a heading that has a secret's name at i, as in a CSV file or a query's result.
func (sc *scanner) columns(i int) {
	const longestHeading = 512
	s := sc.s
	if i < sc.columnsDone || sc.mode == modeLabel {
		return
	}
	lead := behind(s, i, longestHeading)
	start := i - len(lead) + strings.LastIndexByte(lead, '\n') + 1
	heading, _, hasRows := strings.Cut(ahead(s, start, longestHeading), "\n")
	sc.columnsDone = start + len(heading)
	at := strings.IndexAny(heading, ",\t|;")
	if !hasRows || at < 0 {
		return
	}
	separator := heading[at]
	var kinds []kind
	for _, cell := range cellsOf(heading, separator) {
		name := heading[cell.start:cell.end]
		if name != "" && (!isName(name) || strings.Contains(name, ".")) || name == "" && separator != '|' {
			return
		}
		kinds = append(kinds, classify(name))
	}
	if slices.Max(kinds) < credential {
		return
	}
	for start += len(heading) + 1; start < len(s); start += len(heading) + 1 {
		heading, _, _ = strings.Cut(s[start:], "\n")
		if !sc.row(start, heading, separator, kinds) {
			return
		}
		sc.columnsDone = start + len(heading)
	}
}

// row reads one line of a table, and reports whether the table goes on.
func (sc *scanner) row(start int, line string, separator byte, kinds []kind) bool {
	if line != "" && strings.Trim(line, "-+|: \r") == "" {
		return true // a rule under the heading
	}
	cells := cellsOf(line, separator)
	if len(cells) != len(kinds) {
		return false
	}
	for i, cell := range cells {
		// A list of names in source code looks like a table too, so a plain word is not enough.
		if v := line[cell.start:cell.end]; kinds[i] >= credential && !space.any(v) && (isJumble(v) || isRandom(v)) {
			sc.whole(min(kinds[i], password), start+cell.start, start+cell.end)
		}
	}
	return true
}

// cellsOf returns where each cell of a line is, without its blanks and quotes.
func cellsOf(line string, separator byte) (cells []span) {
	start, inQuotes := 0, false
	for i := 0; i <= len(line); i++ {
		if i < len(line) && (line[i] != separator || inQuotes) {
			inQuotes = inQuotes != (line[i] == '"')
			continue
		}
		cell := strings.TrimLeft(line[start:i], " \"\ufeff")
		from := i - len(cell)
		cells = append(cells, span{start: from, end: from + len(strings.TrimRight(cell, " \"\r"))})
		start = i + 1
	}
	return cells
}

// nestedValue reads the "value" in the object that is open at i, as Terraform and Pulumi print it.
func (sc *scanner) nestedValue(k kind, i int) {
	object, _, _ := strings.Cut(ahead(sc.s, i, 128), "}")
	if at := strings.Index(object, `"value":`); at >= 0 && !strings.Contains(object[:at], "{") {
		sc.quoted(k, blank.skip(sc.s, i+at+len(`"value":`)))
	}
}
