//go:build !windows

package disk

import (
	"errors"
	"os"
	"syscall"
)

// OpenRead opens a file for reading, in a way that lets others rename and delete it.
func OpenRead(path string) (*os.File, error) { return os.Open(path) }

// IsFull reports whether an operation failed for want of space.
func IsFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }
