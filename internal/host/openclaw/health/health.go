// Package health checks that OpenClaw loads the plugin, and that the log holds every call in OpenClaw's own ledger.
package health

import (
	"context"
	"time"

	"audit-logger/internal/host"
	"audit-logger/internal/host/openclaw/install"
	"audit-logger/internal/log/record"
)

// exam is one examination of an installation.
type exam struct {
	install.Target
	layout     install.Layout
	program    *install.Program // nil if there is no openclaw command
	version    string           // ours
	packaged   bool             // OpenClaw loads an npm package, which is then layout.Plugin
	loadedFrom string           // the folder from which OpenClaw says that it loaded the plugin
}

// Examine checks an installation. Version is this program's.
func Examine(ctx context.Context, site host.Site, version string) host.Health {
	target := install.Target{Site: site}
	program, err := install.FindProgram(ctx, target)
	e := &exam{Target: target, layout: install.Locate(target), program: program, version: version}
	var settings *install.Settings
	if err == nil {
		settings, err = program.Settings(ctx)
	}
	if err == nil {
		e.findPackage(settings.Plugins)
	}
	binary, installedVersion := e.checkBinary(ctx)
	checks := []host.Check{e.checkProgram(err).Named("openclaw"), binary.Named("binary")}
	if err == nil {
		checks = append(checks,
			e.checkHook(ctx, settings.Hooks).Named("hook"),
			e.checkPlugin(ctx, settings.Plugins).Named("plugin"),
			e.checkAccess(settings.Plugins).Named("access"))
	}
	if err == nil && settings.WhatsApp.InUse() {
		checks = append(checks, e.checkWhatsApp(settings.WhatsApp).Named("whatsapp"))
	}
	checks = append(checks, e.checkVersions(installedVersion).Named("versions"))
	installed, _ := record.ParseTime(e.layout.Receipt().Installed, time.UTC) // the zero time without a receipt
	return host.Health{Checks: checks, Files: []string{e.layout.Plugin}, Installed: installed, OpenLedger: e.openLedger}
}
