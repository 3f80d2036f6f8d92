package doctor

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/host/openclaw/install"
)

// Most faults are mended by install, which unlike `openclaw hooks enable` starts no other hook.

func (e *exam) checkHost(host *install.Host, err error) Check {
	_, failed := errors.AsType[*install.HostError](err)
	_, folderErr := os.Stat(e.layout.Plugin)
	switch {
	case err == nil:
		return fine("%s, with its state in %s", cmp.Or(host.Version, "an unknown version"), e.State)
	case host == nil && !failed:
		return finding(Fail, "npm install --global openclaw", "%v", err)
	case folderErr != nil && e.layout.Receipt().Installed != "":
		return finding(Fail, e.ours("install"), "the plugin's folder is gone, and %v", err)
	}
	return finding(Fail, e.theirs("doctor"), "%v", err)
}

func (e *exam) checkBinary(ctx context.Context) Check {
	if _, err := e.installedVersion(ctx); errors.Is(err, fs.ErrNotExist) {
		return finding(Fail, e.ours("install"), "%s is missing, so nothing is recorded", e.Binary())
	} else if err != nil {
		return finding(Fail, e.ours("install"), "%s does not run: %v", e.Binary(), err)
	}
	return fine("%s", e.Binary())
}

func (e *exam) installedVersion(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, e.Binary(), "--version")
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	version, ours := strings.CutPrefix(strings.TrimSpace(string(out)), install.ID+" version ")
	if err == nil && !ours {
		err = errors.New("it is some other program")
	}
	return version, err
}

func (e *exam) checkHook(ctx context.Context, host *install.Host, s install.HookSettings) Check {
	dir := e.layout.Discovered()
	if _, err := os.Stat(dir); err != nil && host.FindsInWorkspace(ctx, e.layout) {
		dir = e.layout.Main
	}
	for _, name := range []string{"HOOK.md", "handler.js"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			return finding(Fail, e.ours("install"), "OpenClaw cannot find the hook: %s has no %s", dir, name)
		}
	}
	switch entry := s.Entries[install.ID]; {
	case entry.Off():
		return finding(Fail, e.ours("install"), "the hook is disabled, so nothing is recorded")
	case !entry.On() && s.Off():
		return finding(Fail, e.ours("install"), "hooks.internal.enabled is false, so nothing is recorded")
	case !entry.On():
		return finding(Warn, e.ours("install"), "the hook is not enabled by name, so OpenClaw may not load it")
	case s.Off():
		return finding(Warn, e.theirs("hooks", "enable", install.ID),
			"hooks.internal.enabled is false, so /new, /reset and /stop are recorded only as messages; the fix starts your other hooks too")
	}
	return fine("enabled, in %s", dir)
}

func (e *exam) checkPlugin(ctx context.Context, host *install.Host, s install.PluginSettings) Check {
	fix, why := e.ours("install"), s.Barred()
	switch {
	case s.Off():
		fix, why = e.theirs("config", "set", "plugins.enabled", "true"), "plugins.enabled is false"
	case !s.Loads(e.layout.Plugin):
		why = "the plugin is not registered"
	case why != "":
	case s.Entries[install.ID].Off():
		why = "the plugin is disabled"
	default:
		// The config is right. OpenClaw may still refuse the folder, or fail on its code.
		fix, why = e.tryPlugin(ctx, host)
	}
	if why != "" {
		return finding(Fail, fix, "no tool call is recorded: %s", why)
	}
	return fine("registered, enabled, and OpenClaw can load it")
}

// tryPlugin has OpenClaw load the plugin, and says why if that leaves tool calls unheard.
func (e *exam) tryPlugin(ctx context.Context, host *install.Host) (fix, why string) {
	type hook struct{ Name string }
	var loaded struct {
		Plugin     struct{ Status, Error string }
		TypedHooks []hook
	}
	inspect := []string{"plugins", "inspect", install.ID, "--runtime"}
	if err := host.JSON(ctx, &loaded, inspect...); err != nil {
		why = err.Error()
	} else if !slices.Contains(loaded.TypedHooks, hook{"before_tool_call"}) {
		why = "OpenClaw cannot load the plugin: " + cmp.Or(loaded.Plugin.Error, "its status is "+loaded.Plugin.Status)
	}
	if len(install.Outdated(e.layout.Plugin)) > 0 {
		return e.upgrade(), why
	}
	return e.theirs("plugins", "doctor"), why
}

func (e *exam) checkAccess(s install.PluginSettings) Check {
	if !s.Entries[install.ID].Hooks.AllowConversationAccess {
		return finding(Fail, e.ours("install"), "the plugin has no conversation access, so runs, model output and some senders are not recorded")
	}
	return fine("the plugin has conversation access")
}

// upgrade returns the command that brings the binary and the hook's files to this version.
func (e *exam) upgrade() string {
	if dir := e.layout.UsersCopy(); dir != "" && len(install.Outdated(dir)) > 0 {
		return e.ours("install", "--link", dir)
	}
	return e.ours("install")
}

func (e *exam) checkVersions(ctx context.Context) Check {
	installed, err := e.installedVersion(ctx)
	if err != nil {
		return finding(Warn, e.ours("install"), "there is no binary to compare")
	}
	if installed != e.Version {
		return finding(Warn, e.upgrade(), "the gateway's binary is %s, and this one is %s", installed, e.Version)
	}
	if names := install.Outdated(e.layout.Plugin); len(names) > 0 {
		return finding(Warn, e.upgrade(), "these files in %s are not the binary's: %s", e.layout.Plugin, strings.Join(names, ", "))
	}
	return fine("the binary, hook and plugin are all %s", installed)
}
