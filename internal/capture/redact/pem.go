package redact

import "strings"

const (
	// keyLine is the least length of a full line of key. PEM has 64 characters, OpenSSH 70.
	keyLine = 32
	// keyGap is the most that may stand between two lines of a key: PEM headers, quotes, line numbers, file names.
	keyGap = 256
)

// privateKey reads the key beside the marker s[start:end]. It takes only base64, never all up to an END line,
// since a forged BEGIN line would then hide whatever followed.
func (sc *scanner) privateKey(start, end int) {
	lead := behind(sc.s, start, 32)
	lead = lead[(upper|digit|blank).back(lead, len(lead)):]
	switch {
	case start < sc.keyDone:
	case strings.Contains(lead, "END "):
		sc.keyBefore(dash.back(sc.s, start-len(lead)))
	case strings.Contains(lead, "BEGIN ") || sc.s[end-1] == ':':
		sc.keyAfter(end)
	}
}

// keyAfter reads a key's body from i on.
func (sc *scanner) keyAfter(i int) {
	s := sc.s
	last, lines := i, 0
	for {
		start := base64Std.until(s, i)
		if start == len(s) || start-last > keyGap {
			break
		}
		if s[start-1] == '\\' && oneOf(s[start], "nrt") {
			i = start + 1
			continue
		}
		i = base64Std.skip(s, start)
		for strings.HasPrefix(s[i:], `\/`) {
			i = base64Std.skip(s, i+1)
		}
		run := s[start:i]
		if s[start-1] == '-' && (run == "END" || run == "BEGIN") {
			if run == "END" && lines > 0 {
				i += len(" ENCRYPTED PRIVATE")
			}
			break
		}
		adjacent := isLineBreak(strings.TrimLeft(s[last:start], "-"))
		if sc.isPiped(i) || !isKeyLine(run) && !sc.endsKey(run, i, adjacent, lines) {
			continue
		}
		// In a command each line keeps its own Mark, so that a shell sees as many lines as before.
		if lines > 0 && adjacent && sc.mode != modeCommand {
			start = last
		}
		sc.addCertain(start, i)
		last, lines = i, lines+1
	}
	sc.keyDone = i
}

// isPiped reports whether the word that ends at i may be a payload on its way to a decoder.
func (sc *scanner) isPiped(i int) bool {
	return sc.mode == modeCommand && at(sc.s, (quote|blank).skip(sc.s, i)) == '|'
}

func isKeyLine(run string) bool {
	return len(run) >= keyLine && (!strings.Contains(run, "/") || isScrambled(run))
}

// endsKey reports whether a short run, which ends at end, is the last line of a key or what a cut left of one.
func (sc *scanner) endsKey(run string, end int, adjacent bool, lines int) bool {
	// A word in lower case is more likely a command than the end of a key.
	if !upper.any(run) && !strings.HasSuffix(run, "=") && (sc.mode == modeCommand || isCode(run) || isPath(run)) {
		return false
	}
	rest := ahead(sc.s, end, 64)
	if between, _, ok := strings.Cut(rest, "-----END"); ok && !letter.any(unescapeBreaks(between)) {
		return lines > 0 && at(rest, 0) != ':' && (adjacent && len(run) > 3 || !digit.all(run)) || adjacent && len(run) >= 12
	}
	scrambled := len(run) >= 8 && isScrambled(run)
	if lines == 0 {
		return adjacent && scrambled
	}
	beforeChecksum := len(run)%4 == 0 && strings.HasPrefix(strings.TrimSpace(rest), "=") // PGP's
	return scrambled || len(run)%4 == 0 && strings.HasSuffix(run, "=") ||
		adjacent && upper.any(run) && (rest == "" || beforeChecksum)
}

// keyBefore reads the lines of base64 before an END line that had no BEGIN, as tail prints them.
func (sc *scanner) keyBefore(end int) {
	for first := true; ; first = false {
		lineEnd := space.back(sc.s, end)
		start := base64Std.back(sc.s, lineEnd)
		run := sc.s[start:lineEnd]
		if lineEnd == end || !space.has(sc.s, start-1) || !isKeyLine(run) && (!first || len(run)%4 != 0 || !upper.any(run)) {
			return
		}
		sc.addCertain(start, lineEnd)
		end = start
	}
}

func isLineBreak(s string) bool { return space.all(unescapeBreaks(s)) }

// unescapeBreaks turns line breaks that are written as escapes, at any depth, into spaces.
func unescapeBreaks(s string) string {
	for _, escape := range [...]string{`\n`, `\r`, `\`} {
		s = strings.ReplaceAll(s, escape, " ")
	}
	return s
}
