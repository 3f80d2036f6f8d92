package coding

import (
	"context"
	"slices"
	"strings"

	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
)

// Examine implements host.Host.
func (s Setup) Examine(ctx context.Context, site host.Site, version string) host.Health {
	reinstall := site.Command("install", "--host", s.Host)
	binary, installed := site.CheckBinary(ctx)
	switch {
	case binary.Status != host.OK:
		binary.Fix = reinstall
	case installed != version:
		binary = host.Finding(host.Warn, reinstall, "the hooks run version %s, and this is %s", installed, version)
	}
	health := host.Health{Checks: []host.Check{binary.Named("binary")}, Installed: s.receipt(site).Installed}
	add := func(c host.Check) { health.Checks = append(health.Checks, c.Named(s.Program)) }

	file, err := s.readSettings(site)
	if err != nil {
		add(host.Finding(host.Fail, "", "%v", err))
		return health
	}
	health.Files = []string{file.path}
	command := s.command(site)
	missing := slices.DeleteFunc(s.events(), func(event string) bool { return file.runs(event, command) })
	if len(missing) > 0 {
		add(host.Finding(host.Fail, reinstall, "%s lacks our hook for %s", file.path, strings.Join(missing, ", ")))
		return health
	}
	add(s.Check(ctx, file.path, command))
	health.OpenLedger = func(context.Context, host.Period) host.Ledger { return &sighting{setup: s} }
	return health
}

// sighting stands in for a ledger, which these agents do not keep: it says when one of their calls was last recorded.
type sighting struct {
	setup Setup
	last  string
}

func (s *sighting) See(r *record.Record) {
	if r.Event == record.ToolCall {
		s.last = strings.Clone(r.TS)
	}
}

func (s *sighting) Compare(int) host.Comparison {
	check := host.Fine("the last call of %s was recorded at %s", s.setup.Title, s.last)
	if s.last == "" {
		check = host.Finding(host.Warn, "", "no call of %s is recorded yet: have it run a command", s.setup.Title)
	}
	return host.Comparison{Checks: []host.Check{check.Named("capture")}}
}
