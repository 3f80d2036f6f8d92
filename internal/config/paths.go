package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"audit-logger/internal/log/store"
)

// Paths locates our files under the state folder.
type Paths struct{ store.Home }

// PathsIn returns the paths under a state folder.
func PathsIn(state string) Paths { return Paths{store.Home{State: state}} }

// ExpandHome replaces a leading ~ with a home folder.
func ExpandHome(path, home string) string {
	if path == "~" || strings.HasPrefix(path, "~/") || strings.HasPrefix(path, `~\`) {
		return filepath.Join(home, path[1:])
	}
	return path
}

// Resolve returns the place that a path in the config names: "~/" is the
// user's home, and a relative path starts at the config's folder.
func (p Paths) Resolve(path string) string {
	home, _ := os.UserHomeDir()
	if path = ExpandHome(path, home); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.Own(), path)
}

// Config is the settings file, as it is spelt at present.
func (p Paths) Config() string { return p.yamlFile("config.yaml") }

// Policy is the policy file, as it is spelt at present.
func (p Paths) Policy() string { return p.yamlFile("policy.yaml") }

// Recap is what /audit keeps of the log's old days.
func (p Paths) Recap() string { return filepath.Join(p.Own(), "recap.json") }

func (p Paths) yamlFile(name string) string {
	path, _ := Find(filepath.Join(p.Own(), name)) // whoever reads the file hears of the error
	return path
}

// Find returns which of a file's two spellings, .yaml and .yml, exists. With an
// error it returns path: fs.ErrNotExist for neither, and another for both.
// A link to nowhere exists: it is a file that was lost, not the lack of one.
func Find(path string) (string, error) {
	_, err := os.Lstat(path)
	other := otherSpelling(path)
	if _, otherErr := os.Lstat(other); otherErr != nil {
		return path, err
	}
	if errors.Is(err, fs.ErrNotExist) {
		return other, nil
	}
	return path, fmt.Errorf("there are both %s and %s: keep one", path, filepath.Base(other))
}

// otherSpelling returns "" for a file that is not the config or the policy.
func otherSpelling(path string) string {
	switch filepath.Base(path) {
	case "config.yaml", "policy.yaml":
		return strings.TrimSuffix(path, "yaml") + "yml"
	case "config.yml", "policy.yml":
		return strings.TrimSuffix(path, "yml") + "yaml"
	}
	return ""
}

// Binary is the program that the hook runs.
func (p Paths) Binary() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(p.Own(), "bin", "audit-logger.exe")
	}
	return filepath.Join(p.Own(), "bin", "audit-logger")
}
