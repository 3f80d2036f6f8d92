package install

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"audit-logger/internal/host"

	"github.com/goccy/go-json"
)

// patch is a piece of OpenClaw's config, which it merges into the rest.
type patch map[string]any

// set puts a value at a path of keys.
func (p patch) set(value any, path ...string) {
	for _, key := range path[:len(path)-1] {
		if p[key] == nil {
			p[key] = patch{}
		}
		p = p[key].(patch)
	}
	p[path[len(path)-1]] = value
}

func (p patch) setPaths(paths []string) {
	p.set(append([]string{}, paths...), "plugins", "load", "paths")
}

// registrar changes OpenClaw's config, and notes in a Report what that means for the user.
type registrar struct {
	*Program
	report *host.Report
}

// register brings OpenClaw's config to what recording needs, and makes no call for what is so already.
//
// It never runs `openclaw hooks enable`: that also sets the master switch, which can start other hooks.
func (r registrar) register(ctx context.Context, layout Layout) error {
	s, err := r.Settings(ctx)
	if err != nil {
		return err
	}
	if s.Plugins.Off() {
		return fmt.Errorf("OpenClaw has all plugins switched off, and only a plugin hears tool calls\n"+
			"switching them on may start others too; if you agree, run this, and then install again:\n  %s",
			r.OpenClaw("config", "set", "plugins.enabled", "true"))
	}
	changes := patch{}
	if err := r.selectHook(ctx, s.Hooks, changes); err != nil {
		return err
	}
	entry := s.Plugins.Entries[ID]
	if !entry.On() || !entry.Hooks.AllowConversationAccess {
		changes.set(true, "plugins", "entries", ID, "enabled")
		changes.set(true, "plugins", "entries", ID, "hooks", "allowConversationAccess")
	}
	if err := r.selectFolder(ctx, layout, s.Plugins, changes); err != nil {
		return err
	}
	if err := r.apply(ctx, changes); err != nil {
		return err
	}
	return r.openWhatsApp(ctx, layout, s.WhatsApp)
}

// selectFolder has OpenClaw load the plugin from the layout's folder.
//
// The installer both records a link and lists it in plugins.load.paths. The record is enough, and a package replaces
// it. A listed folder would outrank that package, so it stays listed only where there is no record.
func (r registrar) selectFolder(ctx context.Context, layout Layout, s PluginSettings, changes patch) error {
	others := slices.DeleteFunc(slices.Clone(s.Load.Paths), layout.names)
	listed := append(slices.Clip(others), layout.Plugin)
	switch {
	case !s.Loads(layout.Plugin) || s.Barred() != "" || len(r.Packages()) > 0:
		if err := r.replacePackages(ctx, layout.Plugin); err != nil {
			changes.set(listed, "plugins", "load", "paths")
			if len(s.Allow) > 0 && !slices.Contains(s.Allow, ID) {
				changes.set(append(s.Allow, ID), "plugins", "allow")
			}
			return byHand(err, changes)
		}
		changes.setPaths(others)
	case samePath(s.tracked, layout.Plugin) && len(others) < len(s.Load.Paths):
		changes.setPaths(others)
	case s.lists(layout.unused()):
		changes.setPaths(listed)
	}
	return nil
}

// selectHook adds what switches our hook on and leaves each other hook as it is.
func (r registrar) selectHook(ctx context.Context, s HookSettings, changes patch) error {
	if r.narrows(s) {
		names, err := r.unnamedHooks(ctx)
		if err != nil {
			return err
		}
		for _, name := range names {
			changes.set(true, "hooks", "internal", "entries", name, "enabled")
		}
		if len(names) > 0 {
			r.report.Note("OpenClaw ran every hook that it found, and stops doing so once one is named. "+
				"To keep them on, these are now named too: %s. "+
				"A hook that you add later needs `openclaw hooks enable`.",
				strings.Join(names, ", "))
		}
	}
	if s.Off() {
		r.report.Note("hooks.internal.enabled is false, and stays so. The plugin records without it, " +
			"but /new, /reset and /stop are recorded only as messages, not as OpenClaw carries them out.")
	}
	if !s.Entries[ID].On() {
		changes.set(true, "hooks", "internal", "entries", ID, "enabled")
	}
	return nil
}

// addPlugin goes through OpenClaw's installer, which applies the operator's
// install policy, records consent, and sees to plugins.allow and plugins.deny.
func (r registrar) addPlugin(ctx context.Context, dir string) error {
	link := []string{"plugins", "install", "--link", dir}
	if !r.early() {
		err := r.write(ctx, nil, append(link, "--force", "--accept-capabilities")...)
		if !said(err, "does not recognize option") {
			return err
		}
	}
	return r.write(ctx, nil, link...)
}

// unregister switches recording off, which the log records, and then removes the plugin.
//
// The hook's entry stays, as false: without it a selection can become open-ended and start other hooks.
func (r registrar) unregister(ctx context.Context, layout Layout) error {
	s, err := r.Settings(ctx)
	if err != nil {
		return err
	}
	if entry, named := s.Hooks.Entries[ID]; named && !entry.Off() {
		changes := patch{}
		changes.set(false, "hooks", "internal", "entries", ID, "enabled")
		if err := r.apply(ctx, changes); err != nil {
			return err
		}
	}
	if err := r.closeWhatsApp(ctx, layout, s.WhatsApp); err != nil {
		return err
	}
	uninstall := []string{"plugins", "uninstall", ID, "--force"}
	switch {
	case s.Plugins.Links(layout):
		uninstall = append(uninstall, "--keep-files")
	case len(r.Packages()) == 0:
		return nil
	}
	refused := r.write(ctx, nil, uninstall...)
	var after PluginSettings
	if err := r.get(ctx, "plugins", &after); err != nil {
		return err
	}
	changes := patch{}
	if after.Links(layout) || refused != nil && s.Plugins.Links(layout) {
		// OpenClaw's uninstaller refuses a path that was added by hand, and some included files.
		// The path must go all the same: one that leads nowhere can stop the gateway.
		changes.setPaths(slices.DeleteFunc(after.Load.Paths, layout.names))
		changes.set(nil, "plugins", "entries", ID)
		if i := slices.Index(after.Allow, ID); i >= 0 && len(after.Allow) > 1 {
			changes.set(slices.Delete(after.Allow, i, i+1), "plugins", "allow")
		}
	} else if refused != nil {
		return refused
	}
	if len(s.Plugins.Allow) > 0 && len(after.Allow) == 0 {
		changes.set(s.Plugins.Allow, "plugins", "allow")
		r.report.Note("plugins.allow still names %s, its only entry, because an empty list allows every plugin.", ID)
	}
	return r.apply(ctx, changes)
}

func (r registrar) apply(ctx context.Context, changes patch) error {
	merge := func(p patch) error {
		text, _ := json.Marshal(p) // maps, strings and booleans always encode
		return r.write(ctx, text, "config", "patch", "--stdin")
	}
	if len(changes) == 0 {
		return nil
	}
	err := merge(changes)
	if len(changes) > 1 && said(err, "include") {
		// One write cannot span two files, and each section may have its own.
		if err = merge(patch{"plugins": changes["plugins"]}); err == nil {
			err = merge(patch{"hooks": changes["hooks"]})
		}
	}
	return byHand(err, changes)
}

// byHand tells the owner of a config that OpenClaw will not write what to put in it.
func byHand(err error, changes patch) error {
	if !said(err, "include", "immutable", "READONLY", "read-only", "Nix") {
		return err
	}
	text, _ := json.MarshalIndent(changes, "", "  ")
	return fmt.Errorf("%w\nmerge this into OpenClaw's config yourself (null removes a key), "+
		"then run the command again:\n%s", err, text)
}

// write runs a command that changes the config, and heeds what it says about that.
func (r registrar) write(ctx context.Context, stdin []byte, args ...string) error {
	stdout, stderr, err := r.run(ctx, stdin, args...)
	if err != nil {
		return err
	}
	r.report.Changed = true
	if strings.Contains(stdout, "Restart the gateway") {
		r.report.Restart = true
	}
	if strings.Contains(stderr, "strip JSON5 comments") {
		r.report.Note("OpenClaw drops comments when it writes its config. " +
			"The earlier versions are beside it, as .bak files.")
	}
	return nil
}
