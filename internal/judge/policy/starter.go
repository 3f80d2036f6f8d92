package policy

import (
	_ "embed" // for the starter
	"fmt"
	"os"
	"path/filepath"

	"audit-logger/internal/log/disk"
)

//go:embed starter.yaml
var starter []byte

// WriteStarter writes a short policy to start from, and never over a file.
func WriteStarter(path string) (*Policy, error) {
	if _, err := os.Lstat(path); err == nil {
		return nil, fmt.Errorf("%s exists: name another file, as in `audit-logger policy init starter.yaml`", path)
	}
	if err := disk.MkdirAll(filepath.Dir(path)); err != nil {
		return nil, err
	}
	if err := disk.WriteFile(path, starter); err != nil {
		return nil, err
	}
	return Parse(starter)
}
