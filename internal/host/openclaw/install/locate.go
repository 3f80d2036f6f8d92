package install

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"audit-logger/internal/config"
	"audit-logger/internal/host"
)

// FindSite finds the state folder as OpenClaw does. The arguments are the flags --state-dir and --profile.
func FindSite(stateDir, profile string, getenv func(string) string) (host.Site, error) {
	env := func(name string) string { return strings.TrimSpace(getenv(name)) }
	home := cmp.Or(env("HOME"), env("USERPROFILE"))
	if custom := env("OPENCLAW_HOME"); custom != "" {
		home = config.ExpandHome(custom, home)
	}
	inherited := env("OPENCLAW_PROFILE")
	p := host.Site{Paths: config.PathsIn(stateDir), Profile: cmp.Or(profile, inherited), Named: stateDir != ""}
	if strings.ContainsAny(p.Profile, `/\. `) {
		return p, fmt.Errorf("%q is not a profile name: use letters, digits, - and _", p.Profile)
	}
	if custom := config.ExpandHome(env("OPENCLAW_STATE_DIR"), home); p.State == "" && custom != "" {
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
	p.State, err = filepath.Abs(config.ExpandHome(p.State, home))
	return p, err
}

func profileDir(home, profile string) string {
	if profile == "" || strings.EqualFold(profile, "default") {
		return filepath.Join(home, ".openclaw")
	}
	return filepath.Join(home, ".openclaw-"+profile)
}
