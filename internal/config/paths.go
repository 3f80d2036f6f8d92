package config

import (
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

// Config is the settings file.
func (p Paths) Config() string { return filepath.Join(p.Own(), "config.yaml") }

// Policy is the policy file.
func (p Paths) Policy() string { return filepath.Join(p.Own(), "policy.yaml") }

// Binary is the program that the hook runs.
func (p Paths) Binary() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(p.Own(), "bin", "audit-logger.exe")
	}
	return filepath.Join(p.Own(), "bin", "audit-logger")
}
