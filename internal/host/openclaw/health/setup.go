package health

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"audit-logger/internal/host"
	"audit-logger/internal/host/openclaw/install"
)

// Most faults are mended by install, which unlike `openclaw hooks enable` starts no other hook.

func (e *exam) checkProgram(err error) host.Check {
	_, failed := errors.AsType[*install.ProgramError](err)
	_, folderErr := os.Stat(e.layout.Plugin)
	switch {
	case err == nil:
		return host.Fine("%s, with its state in %s", cmp.Or(e.program.Version, "an unknown version"), e.State)
	case e.program == nil && !failed:
		return host.Finding(host.Fail, "npm install --global openclaw", "%v", err)
	case folderErr != nil && e.layout.Receipt().Installed != "":
		return host.Finding(host.Fail, e.Command("install"), "the plugin's folder is gone, and %v", err)
	}
	return host.Finding(host.Fail, e.OpenClaw("doctor"), "%v", err)
}

func (e *exam) checkHook(ctx context.Context, s install.HookSettings) host.Check {
	if e.hookless() {
		return e.checkPackageHook(s)
	}
	dir := e.layout.Discovered()
	if _, err := os.Stat(dir); err != nil && e.program.FindsInWorkspace(ctx, e.layout) {
		dir = e.layout.Main
	}
	for _, name := range []string{"HOOK.md", "handler.js"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			return host.Finding(host.Fail, e.Command("install"), "OpenClaw cannot find the hook: %s has no %s", dir, name)
		}
	}
	switch entry := s.Entries[install.ID]; {
	case entry.Off():
		return host.Finding(host.Fail, e.Command("install"), "the hook is disabled, so nothing is recorded")
	case !entry.On() && s.Off():
		return host.Finding(host.Fail, e.Command("install"), "hooks.internal.enabled is false, so nothing is recorded")
	case !entry.On():
		return host.Finding(host.Warn, e.Command("install"), "the hook is not enabled by name, so OpenClaw may not load it")
	case s.Off():
		return host.Finding(host.Warn, e.OpenClaw("hooks", "enable", install.ID),
			"hooks.internal.enabled is false, so /new, /reset and /stop are recorded only as messages; "+
				"the fix starts your other hooks too")
	}
	return host.Fine("enabled, in %s", dir)
}

func (e *exam) checkPlugin(ctx context.Context, s install.PluginSettings) host.Check {
	fix, why := e.Command("install"), s.Barred()
	switch {
	case s.Off():
		fix, why = e.OpenClaw("config", "set", "plugins.enabled", "true"), "plugins.enabled is false"
	case !e.packaged && !s.Loads(e.layout.Plugin):
		why = "the plugin is not registered"
	case why != "":
	case s.Entries[install.ID].Off():
		fix, why = e.mend("plugins", "enable", install.ID), "the plugin is disabled"
	default:
		// The config is right. OpenClaw may still refuse the folder, or fail on its code.
		fix, why = e.tryPlugin(ctx)
	}
	if why != "" {
		return host.Finding(host.Fail, fix, "no tool call is recorded: %s", why)
	}
	packages := e.Packages()
	if !e.packaged && len(packages) > 0 {
		return e.checkHiddenPackage(packages[0])
	}
	if e.packaged && e.loadedFrom != "" && e.isLinkedFolder(e.loadedFrom) {
		return host.Finding(host.Warn, e.OpenClaw("plugins", "registry", "--refresh"),
			"OpenClaw's plugin registry still names %s, not the package; restart the gateway after the fix", e.loadedFrom)
	}
	return host.Fine("registered, enabled, and OpenClaw can load it")
}

// tryPlugin has OpenClaw load the plugin, and says why if that leaves tool calls unheard.
func (e *exam) tryPlugin(ctx context.Context) (fix, why string) {
	type hook struct{ Name string }
	var loaded struct {
		Plugin     struct{ Status, Error, RootDir string }
		TypedHooks []hook
	}
	inspect := []string{"plugins", "inspect", install.ID, "--runtime"}
	if err := e.program.JSON(ctx, &loaded, inspect...); err != nil {
		why = err.Error()
	} else if !slices.Contains(loaded.TypedHooks, hook{"before_tool_call"}) {
		why = "OpenClaw cannot load the plugin: " + cmp.Or(loaded.Plugin.Error, "its status is "+loaded.Plugin.Status)
	}
	e.loadedFrom = loaded.Plugin.RootDir
	if len(e.outdated()) > 0 {
		return e.upgrade(), why
	}
	return e.OpenClaw("plugins", "doctor"), why
}

func (e *exam) checkAccess(s install.PluginSettings) host.Check {
	if !s.Entries[install.ID].Hooks.AllowConversationAccess {
		setting := "plugins.entries." + install.ID + ".hooks.allowConversationAccess"
		return host.Finding(host.Fail, e.mend("config", "set", setting, "true"),
			"the plugin has no conversation access, so runs, model output and some senders are not recorded")
	}
	return host.Fine("the plugin has conversation access")
}

func (e *exam) checkWhatsApp(s *install.WhatsAppSettings) host.Check {
	if unset := s.Unset(); unset != "" {
		return host.Finding(host.Fail, e.Command("install"), "WhatsApp messages are not recorded: %s must be true", unset)
	}
	return host.Fine("it passes its messages on")
}

// upgrade returns the command that brings the binary and the hook's files to this version.
func (e *exam) upgrade() string {
	if dir := e.layout.UsersCopy(); dir != "" && len(install.Outdated(dir)) > 0 {
		return e.Command("install", "--link", dir)
	}
	return e.Command("install")
}

func (e *exam) checkVersions(installed string) host.Check {
	if installed == "" {
		return host.Finding(host.Warn, e.Command("install"), "there is no binary to compare")
	}
	if installed != e.version {
		return host.Finding(host.Warn, e.upgrade(), "the gateway's binary is %s, and this one is %s", installed, e.version)
	}
	if names := e.outdated(); len(names) > 0 {
		return host.Finding(host.Warn, e.upgrade(),
			"these files in %s are not the binary's: %s", e.layout.Plugin, strings.Join(names, ", "))
	}
	return host.Fine("the binary, hook and plugin are all %s", installed)
}
