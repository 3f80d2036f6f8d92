package plain

// AnyGlob reports whether text fits one of some patterns, as [Glob] reads them.
func AnyGlob(text string, patterns ...string) bool {
	for _, pattern := range patterns {
		if endsFit(pattern, text) && piecesFit(pattern, text) {
			return true
		}
	}
	return false
}
