package install

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"audit-logger/internal/host"
)

// Settings is the part of OpenClaw's config that decides whether the logger runs.
type Settings struct {
	Hooks    HookSettings
	Plugins  PluginSettings
	WhatsApp *WhatsAppSettings // nil where it is not configured
}

// Switch is an "enabled" setting, which may be unset.
type Switch struct{ Enabled *bool }

// On reports whether the switch is set to true.
func (s Switch) On() bool { return s.Enabled != nil && *s.Enabled }

// Off reports whether the switch is set to false.
func (s Switch) Off() bool { return s.Enabled != nil && !*s.Enabled }

// HookSettings is hooks.internal. Its own switch is the master switch.
type HookSettings struct {
	Switch
	Entries map[string]Switch
	Load    struct{ ExtraDirs []string }
}

// PluginSettings is plugins.
type PluginSettings struct {
	Switch
	Allow, Deny []string
	Load        struct{ Paths []string }
	Entries     map[string]struct {
		Switch
		Hooks struct{ AllowConversationAccess bool }
	}

	tracked string // the folder in the installer's record, which is not in the config
}

// Settings reads the sections at once, because each call takes seconds.
func (h *Program) Settings(ctx context.Context) (*Settings, error) {
	var s Settings
	var tracked string
	reads := [...]func() error{
		func() error { return h.get(ctx, "hooks.internal", &s.Hooks) },
		func() error { return h.get(ctx, "plugins", &s.Plugins) },
		func() error { return h.get(ctx, "channels.whatsapp", &s.WhatsApp) },
	}
	var failures [len(reads)]error
	var reading sync.WaitGroup
	for i, read := range reads {
		reading.Go(func() { failures[i] = read() })
	}
	var trackedErr error
	reading.Go(func() { tracked, trackedErr = h.findTracked(ctx) })
	reading.Wait()
	for i, read := range reads {
		if failures[i] == nil {
			continue
		}
		// Two first calls can collide over OpenClaw's state database, so only a lone failure counts.
		if err := read(); err != nil {
			return &s, err
		}
	}
	if trackedErr != nil {
		tracked, _ = h.findTracked(ctx) // without it the plugin counts as not linked, and linking again does no harm
	}
	s.Plugins.tracked = tracked
	return &s, nil
}

// findTracked returns the folder that OpenClaw's installer has on record for the plugin, or "".
func (h *Program) findTracked(ctx context.Context) (string, error) {
	var found struct{ Install struct{ InstallPath string } }
	err := h.JSON(ctx, &found, "plugins", "inspect", ID)
	if said(err, "Plugin not found") {
		return "", nil
	}
	return found.Install.InstallPath, err
}

func (h *Program) get(ctx context.Context, path string, into any) error {
	err := h.JSON(ctx, into, "config", "get", path)
	if said(err, "valid but unset", "Config path not found") {
		return nil
	}
	return err
}

// Loads reports whether OpenClaw looks for the plugin in dir.
func (p PluginSettings) Loads(dir string) bool { return samePath(p.tracked, dir) || p.lists(dir) }

func (p PluginSettings) lists(dir string) bool {
	return slices.ContainsFunc(p.Load.Paths, func(path string) bool { return samePath(path, dir) })
}

// Barred names the list that keeps the plugin out, if one does.
func (p PluginSettings) Barred() string {
	switch {
	case slices.Contains(p.Deny, ID):
		return "plugins.deny lists it"
	case len(p.Allow) > 0 && !slices.Contains(p.Allow, ID):
		return "plugins.allow does not list it"
	}
	return ""
}

// samePath compares a configured path with ours by name, so that a link and its target differ.
func samePath(configured, dir string) bool {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(configured, "~/") {
		configured = home + configured[1:]
	}
	return filepath.Clean(configured) == dir
}

// narrows reports whether a first named entry would switch off hooks that now run unnamed.
func (h *Program) narrows(s HookSettings) bool {
	extra := slices.ContainsFunc(s.Load.ExtraDirs, func(dir string) bool { return strings.TrimSpace(dir) != "" })
	return !h.early() && s.On() && len(s.Entries) == 0 && !extra
}

// unnamedHooks returns the other hooks that an open-ended selection has on.
func (h *Program) unnamedHooks(ctx context.Context) ([]string, error) {
	var report struct {
		Hooks []struct {
			Name     string
			Disabled bool
		}
	}
	err := h.JSON(ctx, &report, "hooks", "list")
	if said(err, "--agent") {
		// Agents differ only in their workspace hooks, which never run unnamed. Any agent will do.
		var agents map[string]any
		if h.get(ctx, "agents.entries", &agents) == nil {
			for agent := range agents {
				err = h.JSON(ctx, &report, "hooks", "list", "--agent", agent)
				break
			}
		}
	}
	var names []string
	for _, hook := range report.Hooks {
		if !hook.Disabled && hook.Name != ID {
			names = append(names, hook.Name)
		}
	}
	return names, err
}

// FindsInWorkspace reports whether OpenClaw discovers a linked hook by itself,
// because it lies in the agent's workspace.
func (h *Program) FindsInWorkspace(ctx context.Context, l Layout) bool {
	var hook struct{ BaseDir string }
	dir := host.RealPath(l.Main)
	if !l.Linked || filepath.Base(filepath.Dir(dir)) != "hooks" {
		return false
	}
	err := h.JSON(ctx, &hook, "hooks", "info", ID)
	return err == nil && hook.BaseDir == dir
}
