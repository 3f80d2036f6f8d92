// Package install puts the binary, hook and plugin in OpenClaw's state folder,
// registers them with OpenClaw, and takes them out again.
//
// Each step first looks at what is there, so a repeat changes nothing and a
// run that failed midway is finished by the next.
package install

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"audit-logger/internal/config"
	"audit-logger/internal/log/disk"
)

// Options says what to install, and where.
type Options struct {
	Target
	Program string         // the binary to copy
	Link    string         // the folder for the hook's files; empty for the usual one
	Content config.Content // Unset keeps the current setting
}

// Report tells what an install or uninstall did.
type Report struct {
	HostVersion string
	Hook        string // the real folder of the hook's files
	Changed     bool
	Restart     bool     // a running gateway needs one
	Notes       []string // what the user should know besides
}

func (r *Report) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.Notes, text) {
		r.Notes = append(r.Notes, text)
	}
}

// Install installs or upgrades. The report's notes hold even when it fails.
func Install(ctx context.Context, o Options) (*Report, error) {
	report := &Report{}
	p := newPlacer(o.Target, report)
	link, settings, err := p.prepare(o)
	if err != nil {
		return report, err
	}
	host, err := FindHost(ctx, o.Target)
	if err != nil {
		return report, err
	}
	report.HostVersion = host.Version
	// The user may have made the folder, for a config. It is about to hold a key.
	if err := cmp.Or(disk.MkdirAll(o.Own()), os.Chmod(o.Own(), 0o700)); err != nil { //nolint:gosec // a folder
		return report, err
	}
	// The setting goes first, so that nothing is ever stored that it forbids.
	if settings != nil {
		if err := disk.WriteFile(realPath(o.Config()), settings); err != nil {
			return report, err
		}
		report.Changed = true
	}
	if err := p.placeBinary(o.Program); err != nil {
		return report, err
	}
	// The files go before any look at the config: OpenClaw refuses one that names a missing plugin.
	if err := p.placeHook(link); err != nil {
		return report, err
	}
	if err := p.placeBridge(ctx, host); err != nil {
		return report, err
	}
	report.Hook = realPath(p.Plugin)
	if err := (registrar{host, report}).register(ctx, p.Layout); err != nil {
		return report, err
	}
	return report, p.tidySide()
}

func newPlacer(t Target, report *Report) *placer {
	layout := Locate(t)
	return &placer{Layout: layout, receipt: layout.Receipt(), report: report}
}

// prepare checks the options and changes nothing. It returns the real folder to link to, and the new config.yaml.
func (p *placer) prepare(o Options) (link string, settings []byte, err error) {
	if !exists(o.State) {
		return "", nil, fmt.Errorf("OpenClaw has no state folder at %s: set OpenClaw up first, or name the right one with --profile or --state-dir", o.State)
	}
	if o.Link != "" {
		if link, err = filepath.Abs(o.Link); err != nil {
			return "", nil, err
		}
		link = realPath(link)
		if err := p.checkLink(link); err != nil {
			return "", nil, err
		}
	}
	if o.Content != config.Unset {
		settings, err = withContent(o.Config(), o.Content.String())
	}
	return link, settings, err
}

// Uninstall stops recording and removes what Install wrote in the state folder.
// Logs, keys, settings and the user's own files stay, and so does program, if it is the installed binary.
func Uninstall(ctx context.Context, t Target, program string) (*Report, error) {
	report := &Report{}
	if !exists(t.State) {
		return report, nil
	}
	host, err := FindHost(ctx, t)
	if err != nil {
		return report, err
	}
	p, r := newPlacer(t, report), registrar{host, report}
	err = r.unregister(ctx, p.Layout)
	if said(err, "plugin path not found") && !exists(p.Plugin) {
		// OpenClaw refuses to touch its config until the folder is back.
		p.report = &Report{}
		if err = p.placeHook(""); err == nil {
			err = r.unregister(ctx, p.Layout)
		}
		p.report = report
	}
	if err != nil {
		return report, err
	}
	if err := p.removeHook(); err != nil {
		return report, err
	}
	report.Changed = report.Changed || exists(p.receiptPath())
	if err := removeFiles(t.Own(), []string{filepath.Base(p.receiptPath())}); err != nil {
		return report, err
	}
	if realPath(program) == realPath(t.Binary()) {
		report.note("%s stays, because it is the program that you ran and it reads the logs.", t.Binary())
		return report, nil
	}
	name := filepath.Base(t.Binary())
	return report, removeFiles(filepath.Dir(t.Binary()), []string{name, name + ".old"})
}

// removeHook deletes our files from OpenClaw's own hooks folder, and from nowhere else.
func (p *placer) removeHook() error {
	at := realPath(p.Main)
	if exists(at) && (p.Linked || p.sharedHooks()) {
		p.report.note("The files in %s are yours, and stay.", at)
	}
	if p.sharedHooks() {
		return nil
	}
	written := slices.Concat(p.receipt.Files, embedded().names())
	if err := removeFiles(p.Side, written); err != nil {
		return err
	}
	switch {
	case p.Linked && p.receipt.Link && (at == p.receipt.Dir || !exists(at)):
		return os.Remove(p.Main)
	case !p.Linked && (at == p.receipt.Dir || holdsPlugin(at)):
		return removeFiles(at, written)
	}
	return nil
}
