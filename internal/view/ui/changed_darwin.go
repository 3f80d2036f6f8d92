package ui

import (
	"io/fs"
	"syscall"
)

// changedAt returns a file's last change, which unlike its modification time no program can set back.
func changedAt(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Ctimespec.Nano() }
