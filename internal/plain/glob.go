package plain

import "strings"

// Glob reports whether text fits a pattern in which * stands for any text. It never backtracks.
// path.Match would give / [ and \ a meaning, and ids and commands hold those.
func Glob(pattern, text string) bool {
	return endsFit(pattern, text) && piecesFit(pattern, text)
}

// endsFit turns most texts away by their first or last byte.
func endsFit(pattern, text string) bool {
	if pattern == "" || text == "" {
		return true
	}
	first, last := pattern[0], pattern[len(pattern)-1]
	return (first == '*' || first == text[0]) && (last == '*' || last == text[len(text)-1])
}

func piecesFit(pattern, text string) bool {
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
