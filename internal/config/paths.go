package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Paths locates our files under OpenClaw's state folder.
type Paths struct {
	State   string // absolute
	Profile string // the OpenClaw profile that led here, if any
}

// Locate finds the state folder as OpenClaw does. The arguments are the flags --state-dir and --profile.
func Locate(stateDir, profile string, getenv func(string) string) (Paths, error) {
	env := func(name string) string { return strings.TrimSpace(getenv(name)) }
	home := cmp.Or(env("HOME"), env("USERPROFILE"))
	if custom := env("OPENCLAW_HOME"); custom != "" {
		home = expandHome(custom, home)
	}
	inherited := env("OPENCLAW_PROFILE")
	p := Paths{State: stateDir, Profile: cmp.Or(profile, inherited)}
	if strings.ContainsAny(p.Profile, `/\. `) {
		return p, fmt.Errorf("%q is not a profile name: use letters, digits, - and _", p.Profile)
	}
	if custom := expandHome(env("OPENCLAW_STATE_DIR"), home); p.State == "" && custom != "" {
		// --profile overrules the variable only where that merely spells out another profile's folder.
		if profile == "" || filepath.Clean(custom) != profileDir(home, inherited) {
			p.State = custom
		}
	}
	if p.State == "" {
		if home == "" {
			return p, fmt.Errorf("cannot find OpenClaw's state folder: set HOME, or give --state-dir")
		}
		p.State = profileDir(home, p.Profile)
		if older := filepath.Join(home, ".clawdbot"); p.Profile == "" && !exists(p.State) && exists(older) {
			p.State = older
		}
	}
	var err error
	p.State, err = filepath.Abs(expandHome(p.State, home))
	return p, err
}

func profileDir(home, profile string) string {
	if profile == "" || strings.EqualFold(profile, "default") {
		return filepath.Join(home, ".openclaw")
	}
	return filepath.Join(home, ".openclaw-"+profile)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func expandHome(path, home string) string {
	if path == "~" || strings.HasPrefix(path, "~/") || strings.HasPrefix(path, `~\`) {
		return filepath.Join(home, path[1:])
	}
	return path
}

// Resolve returns the place that a path in the config names: "~/" is the
// user's home, and a relative path starts at the config's folder.
func (p Paths) Resolve(path string) string {
	home, _ := os.UserHomeDir()
	if path = expandHome(path, home); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.Own(), path)
}

// Logs is the folder of the log files. OpenClaw keeps its own logs there too.
func (p Paths) Logs() string { return filepath.Join(p.State, "logs") }

// Own is the folder of everything else that is ours, but for the hook.
func (p Paths) Own() string { return filepath.Join(p.State, "audit-logger") }

// Config is the settings file.
func (p Paths) Config() string { return filepath.Join(p.Own(), "config.yaml") }

// Policy is the policy file.
func (p Paths) Policy() string { return filepath.Join(p.Own(), "policy.yaml") }

// Keys is the folder of signing keys.
func (p Paths) Keys() string { return filepath.Join(p.Own(), "keys") }

// Head is the file with a recent head.
func (p Paths) Head() string { return filepath.Join(p.Own(), "head.json") }

// Hook is the folder that OpenClaw loads.
func (p Paths) Hook() string { return filepath.Join(p.State, "hooks", "audit-logger") }

// Binary is the program that the hook runs.
func (p Paths) Binary() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(p.Own(), "bin", "audit-logger.exe")
	}
	return filepath.Join(p.Own(), "bin", "audit-logger")
}
