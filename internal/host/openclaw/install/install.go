// Package install puts the binary, hook and plugin in OpenClaw's state folder,
// registers them with OpenClaw, and takes them out again.
//
// Each step first looks at what is there, so a repeat changes nothing and a
// run that failed midway is finished by the next.
package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"audit-logger/internal/host"
)

const otherHosts = "to record another program without OpenClaw, name it with --host"

// Install installs or upgrades. The report's notes hold even when it fails.
func Install(ctx context.Context, o host.Installation) (*host.Report, error) {
	report, t := &host.Report{}, Target{o.Site}
	p := newPlacer(t, report)
	link, err := p.prepare(o)
	if err != nil {
		return report, err
	}
	program, err := FindProgram(ctx, t)
	if errors.Is(err, errNoProgram) {
		return report, fmt.Errorf("%w\n%s", err, otherHosts)
	}
	if err != nil {
		return report, err
	}
	report.Host = "OpenClaw " + program.Version
	report.Access = []string{
		"The plugin runs inside the gateway. It sees every tool call and its result, and can block a call.",
		"It has conversation access: messages, prompts and model output.",
	}
	if err := o.PlaceOwn(report); err != nil {
		return report, err
	}
	if err := t.removePackageBinaries(); err != nil {
		return report, err
	}
	// The files go before any look at the config: OpenClaw refuses one that names a missing plugin.
	if err := p.placeHook(link); err != nil {
		return report, err
	}
	if err := p.placeBridge(ctx, program); err != nil {
		return report, err
	}
	report.Hook = host.RealPath(p.Plugin)
	if err := (registrar{program, report}).register(ctx, p.Layout); err != nil {
		return report, err
	}
	report.Next = t.restartAdvice(report)
	return report, p.tidySide()
}

func (t Target) restartAdvice(report *host.Report) string {
	if report.Restart {
		return "If the gateway is running, restart it: " + t.OpenClaw("gateway", "restart")
	}
	return "No gateway restart is needed."
}

func newPlacer(t Target, report *host.Report) *placer {
	layout := Locate(t)
	return &placer{Layout: layout, receipt: layout.Receipt(), report: report}
}

// prepare checks the options and changes nothing. It returns the real folder to link to, if any.
func (p *placer) prepare(o host.Installation) (link string, err error) {
	if !exists(o.State) {
		return "", fmt.Errorf("OpenClaw has no state folder at %s: "+
			"set OpenClaw up first, or name the right one with --profile or --state-dir\n%s", o.State, otherHosts)
	}
	if o.Link == "" {
		return "", nil
	}
	link, err = filepath.Abs(o.Link)
	if err != nil {
		return "", err
	}
	link = host.RealPath(link)
	return link, p.checkLink(link)
}

// Uninstall stops recording and removes what Install wrote in the state folder.
// Logs, keys, settings and the user's own files stay, and so does the installed binary, if it is the one running.
func Uninstall(ctx context.Context, o host.Installation) (*host.Report, error) {
	report, t := &host.Report{}, Target{o.Site}
	if !exists(t.State) {
		return report, nil
	}
	program, err := FindProgram(ctx, t)
	if err != nil {
		return report, err
	}
	p, r := newPlacer(t, report), registrar{program, report}
	err = r.unregister(ctx, p.Layout)
	if !exists(p.Plugin) && (said(err, "plugin path not found") || err == nil && p.receipt.Dir != "") {
		// OpenClaw cannot forget a plugin until its folder is back.
		p.report = &host.Report{}
		if err = p.placeHook(""); err == nil {
			err = r.unregister(ctx, p.Layout)
		}
		p.report = report
	}
	if err != nil {
		return report, err
	}
	report.Next = t.restartAdvice(report)
	if err := r.removePackages(); err != nil {
		return report, err
	}
	if err := p.removeHook(); err != nil {
		return report, err
	}
	report.Changed = report.Changed || exists(p.receiptPath())
	if err := removeFiles(t.Own(), []string{filepath.Base(p.receiptPath())}); err != nil {
		return report, err
	}
	return report, o.RemoveBinary(report)
}

// Installed reports whether there is a trace of an installation, ours or that of OpenClaw's own installer.
func Installed(site host.Site) bool {
	layout := Locate(Target{site})
	config, _ := os.ReadFile(filepath.Join(site.State, "openclaw.json")) // there may be no OpenClaw
	return exists(layout.receiptPath()) || exists(layout.Plugin) || bytes.Contains(config, []byte(ID))
}

// removeHook deletes our files from OpenClaw's own hooks folder, and from nowhere else.
func (p *placer) removeHook() error {
	at := host.RealPath(p.Main)
	if exists(at) && (p.Linked || p.sharedHooks()) {
		p.report.Note("The files in %s are yours, and stay.", at)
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
