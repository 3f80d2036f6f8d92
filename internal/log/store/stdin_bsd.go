//go:build unix && !linux

package store

import (
	"io/fs"
	"os"
	"syscall"
)

// isMeantForUs reports whether we are a later part of a pipeline that a person typed. Their
// shell makes each pipeline a process group of its own, which the first command leads.
func isMeantForUs(fs.FileInfo) bool {
	ours := syscall.Getpgrp()
	theirs, err := syscall.Getpgid(os.Getppid())
	return err == nil && os.Getppid() > 1 && ours != os.Getpid() && ours != theirs
}
