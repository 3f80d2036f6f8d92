//go:build unix

package amend

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// checkOwner refuses sudo: files that root made would lock the gateway out of its own log.
func checkOwner(dir string) error {
	info, err := os.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return checkOwner(filepath.Dir(dir))
	}
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && os.Geteuid() == 0 && stat.Uid != 0 {
		return fmt.Errorf("%s belongs to user %d, who could not open files made by root: "+
			"run this as that user", dir, stat.Uid)
	}
	return nil
}
