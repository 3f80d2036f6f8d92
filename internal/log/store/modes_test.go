//go:build unix

package store_test

import (
	"io/fs"
	"path/filepath"
	"syscall"
	"testing"

	"audit-logger/internal/log/logtest"
)

func TestModesIgnoreTheUmask(t *testing.T) {
	for _, umask := range []int{0, 0o277} {
		l := logtest.New(t)
		old := syscall.Umask(umask)
		l.Exec("a")
		l.NextDay()
		l.Exec("b")
		syscall.Umask(old)
		l.Must(filepath.Walk(l.State, func(path string, info fs.FileInfo, err error) error {
			if want := map[bool]fs.FileMode{true: 0o700, false: 0o600}[info.IsDir()]; path != l.State && info.Mode().Perm() != want {
				t.Errorf("umask %o: %s is %v", umask, path, info.Mode())
			}
			return err
		}))
	}
}
