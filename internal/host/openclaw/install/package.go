package install

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Packages returns the copies of the plugin that OpenClaw's own installer has unpacked, the latest first.
// It keeps an npm package's earlier versions for a while.
func (t Target) Packages() []string {
	var dirs []string
	for _, pattern := range []string{"extensions/" + ID, "npm/projects/" + ID + "*/node_modules/" + ID + "*"} {
		names, _ := fs.Glob(os.DirFS(t.State), pattern) // the patterns are well formed
		for _, name := range names {
			dir := filepath.Join(t.State, name)
			if holdsPlugin(dir) && !isLink(dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	slices.SortFunc(dirs, func(a, b string) int { return modified(b).Compare(modified(a)) })
	return dirs
}

// Links reports whether OpenClaw loads a folder of the layout, and so no package.
func (p PluginSettings) Links(l Layout) bool { return p.Loads(l.Main) || p.Loads(l.Side) }

// removePackageBinaries keeps a plugin that loads during an install from copying a package's binary over ours.
// The package records on, with our binary, until the link replaces it.
func (t Target) removePackageBinaries() error {
	for _, dir := range t.Packages() {
		if err := os.RemoveAll(filepath.Join(dir, "bin")); err != nil {
			return err
		}
	}
	return nil
}

// removePackages deletes the packages that OpenClaw's installer has left behind.
func (r registrar) removePackages() error {
	for _, dir := range r.Packages() {
		if parent := filepath.Dir(dir); filepath.Base(parent) == "node_modules" {
			dir = filepath.Dir(parent) // the npm project that OpenClaw made for this package alone
		}
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
		r.report.Changed = true
	}
	return nil
}

// replacePackages links the plugin in place of any package.
// `openclaw plugins uninstall` would stop the recording meanwhile, and drop the plugin's settings.
func (r registrar) replacePackages(ctx context.Context, dir string) error {
	if len(r.Packages()) == 0 {
		return r.addPlugin(ctx, dir)
	}
	// OpenClaw refuses to link while an unpacked archive is there. It comes back if the link fails.
	unpacked, aside := filepath.Join(r.State, "extensions", ID), filepath.Join(r.Own(), "replaced-package")
	if err := os.RemoveAll(aside); err != nil {
		return err
	}
	inTheWay := slices.Contains(r.Packages(), unpacked)
	if inTheWay {
		if err := os.Rename(unpacked, aside); err != nil {
			return err
		}
	}
	err := r.addPlugin(ctx, dir)
	if err != nil && inTheWay {
		err = errors.Join(err, os.Rename(aside, unpacked))
	}
	if err != nil {
		return err
	}
	r.report.Note("This replaces the package that `openclaw plugins install` put in. Its settings stay.")
	return errors.Join(os.RemoveAll(aside), r.removePackages())
}

func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
