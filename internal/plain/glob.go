package plain

import "strings"

// Glob reports whether text fits a pattern in which * stands for any text. It never backtracks.
// path.Match would give / [ and \ a meaning, and ids and commands hold those.
func Glob(pattern, text string) bool {
	first, pattern, wild := strings.Cut(pattern, "*")
	if !wild {
		return first == text
	}
	text, ok := strings.CutPrefix(text, first)
	for ok {
		piece, rest, more := strings.Cut(pattern, "*")
		if !more {
			return strings.HasSuffix(text, piece)
		}
		_, text, ok = strings.Cut(text, piece)
		pattern = rest
	}
	return false
}
