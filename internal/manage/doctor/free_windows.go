package doctor

import "golang.org/x/sys/windows"

// freeBytes returns the room that this user has left on a folder's disk.
func freeBytes(dir string) (free uint64, err error) {
	name, err := windows.UTF16PtrFromString(dir)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	}
	return free, err
}
