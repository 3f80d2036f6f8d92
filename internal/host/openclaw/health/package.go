package health

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"audit-logger/internal/host"
	"audit-logger/internal/host/openclaw/install"
)

// findPackage turns the examination to the npm package, if that is what OpenClaw loads.
func (e *exam) findPackage(s install.PluginSettings) {
	packages := e.Packages()
	if len(packages) > 0 && !s.Links(e.layout) {
		e.packaged, e.layout.Plugin = true, packages[0]
	}
}

// hookless reports whether a package hears commands by itself. One that took over from install leaves that to the hook.
func (e *exam) hookless() bool {
	holdsHook := func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, "relay.js"))
		return err == nil
	}
	return e.packaged && !holdsHook(e.layout.Main) && !holdsHook(e.layout.Side)
}

// isLinkedFolder reports whether dir is one that install gives to OpenClaw.
func (e *exam) isLinkedFolder(dir string) bool {
	dir = host.RealPath(dir)
	return dir == host.RealPath(e.layout.Main) || dir == host.RealPath(e.layout.Side)
}

// checkBinary allows for a package that no gateway has loaded yet, and so has not copied its binary.
func (e *exam) checkBinary(ctx context.Context) (check host.Check, version string) {
	check, version = e.CheckBinary(ctx)
	bin := filepath.Join(e.layout.Plugin, "bin")
	_, packedErr := os.Stat(bin)
	_, placedErr := os.Stat(e.Binary())
	if e.packaged && packedErr == nil && placedErr != nil {
		check = host.Finding(host.Fail, e.OpenClaw("gateway", "restart"),
			"%s is missing: the package copies it from %s when the gateway loads it, if it is for this system",
			e.Binary(), bin)
	}
	return check, version
}

// mend returns the command that mends a setting: for a package OpenClaw's own, since install would replace it.
func (e *exam) mend(args ...string) string {
	if e.packaged {
		return e.OpenClaw(args...)
	}
	return e.Command("install")
}

func (e *exam) checkPackageHook(s install.HookSettings) host.Check {
	if s.Off() {
		return host.Finding(host.Warn, e.OpenClaw("config", "set", "hooks.internal.enabled", "true"),
			"hooks.internal.enabled is false, so /new, /reset and /stop are recorded only as messages; "+
				"the fix starts your other hooks too")
	}
	return host.Fine("part of the package in %s", e.layout.Plugin)
}

// outdated returns the plugin's files that are not this binary's. A package has a package.json of its own.
func (e *exam) outdated() []string {
	isPackagesOwn := func(name string) bool { return e.packaged && name == "package.json" }
	return slices.DeleteFunc(install.Outdated(e.layout.Plugin), isPackagesOwn)
}

// checkHiddenPackage is for a package beside a link.
func (e *exam) checkHiddenPackage(dir string) host.Check {
	return host.Finding(host.Warn, e.Command("install"),
		"OpenClaw loads %s, not the package in %s; the fix removes the package. To use the package, "+
			"take that folder out of plugins.load.paths, and install the package again", e.layout.Plugin, dir)
}
