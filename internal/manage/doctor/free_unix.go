//go:build !windows

package doctor

import "syscall"

// freeBytes returns the room that an ordinary user has left on a folder's disk.
func freeBytes(dir string) (uint64, error) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(dir, &disk)
	return disk.Bavail * uint64(disk.Bsize), err
}
