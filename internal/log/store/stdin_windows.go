package store

import "io/fs"

// isMeantForUs cannot tell here who made stdin.
func isMeantForUs(fs.FileInfo) bool { return false }
