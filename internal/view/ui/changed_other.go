//go:build !linux && !darwin

package ui

import "io/fs"

// changedAt returns a file's last change. An edit that sets it back shows once the answers are too old to keep.
func changedAt(info fs.FileInfo) int64 { return info.ModTime().UnixNano() }
