package redact

import "strings"

// authorization reads the value of an Authorization header, and leaves its scheme.
func (sc *scanner) authorization(i int, f form) {
	s := sc.s
	end := base64URL.skip(s, i)
	switch strings.ToLower(ahead(s[:end], i, 20)) {
	case "digest", "oauth", "aws4-hmac-sha256", "signature":
		line := ahead(s, end, 2*sample)
		line = line[:newline.until(line, 0)]
		if !strings.Contains(strings.TrimRight(line, "=\"' "), "=") {
			sc.bare(doubtful, formShell, blank.skip(s, end), name{})
		}
		for _, field := range [...]string{"response=", "ignature="} {
			if j := strings.Index(line, field); j >= 0 {
				sc.value(credential, formShell, end+j+len(field), name{})
			}
		}
	case "bearer", "basic", "token", "bot", "negotiate", "ntlm", "apikey", "api-key", "key", "ssws", "splunk":
		start := blank.skip(s, end)
		if start > end && !isProse(s[start:letter.skip(s, start)]) || digit.any(ahead(s, start, 8)) {
			sc.bare(credential, formShell, start, name{})
		}
	default:
		sc.bare(credential, f, i, name{})
		if end > i && at(s, end) == ' ' {
			sc.bare(doubtful, formShell, end+1, name{})
		}
	}
}

// cookies reads name=value pairs, and leaves the names and a cookie's attributes.
func (sc *scanner) cookies(i int) {
	s := sc.s
	if sc.lastCookies.holds(i) {
		return
	}
	sc.lastCookies = span{start: i}
	for first := true; ; first = false {
		eq := dotted.skip(s, i)
		if eq == i || at(s, eq) != '=' {
			if first {
				sc.bare(doubtful, formShell, i, name{})
			}
			return
		}
		start := eq + 1
		q := quoteAt(s, start)
		end := wordEnd(s, start+len(q))
		if !strings.HasPrefix(s[end:], q) {
			q, end = "", start
		}
		switch strings.ToLower(s[i:eq]) {
		case "path", "domain", "expires", "max-age", "samesite":
		default:
			if !isInert(s[start+len(q) : end]) {
				sc.add(start+len(q), end)
			}
		}
		sc.lastCookies.end = end + len(q)
		if at(s, sc.lastCookies.end) != ';' {
			return
		}
		i = blank.skip(s, sc.lastCookies.end+1)
	}
}
