package doctor

import (
	"errors"

	"audit-logger/internal/capture/redact"
	"audit-logger/internal/config"
	"audit-logger/internal/host"
	"audit-logger/internal/judge/policy"
	"audit-logger/internal/judge/review"
	"audit-logger/internal/log/record"
	"audit-logger/internal/manage/ship"
	"audit-logger/internal/plain"
)

// checkConfig puts each setting to the use that it is for, since some faults show only then.
func (e *exam) checkConfig() host.Check {
	cfg, err := config.Load(e.Config())
	if err == nil {
		err = tryStoring(cfg)
	}
	if err != nil {
		return host.Finding(host.Fail, edit(e.Config()), "only envelopes are recorded: %v", err)
	}
	if err := cfg.Faults(); err != nil {
		return host.Finding(host.Fail, edit(e.Config()), "%v", err)
	}
	if err := review.CheckSettings(cfg.Review); err != nil {
		return host.Finding(host.Fail, edit(e.Config()), "review cannot run: %v", err)
	}
	if cfg.Ship.Endpoint != "" {
		noVariables := func(string) string { return "" } // the gateway has its own
		_, err = ship.NewSettings(e.Paths, cfg.Ship, noVariables, e.Version)
	}
	if err != nil {
		return host.Finding(host.Fail, edit(e.Config()), "ship cannot run: %v", err)
	}
	return host.Fine("content: %s", cfg.Content)
}

func tryStoring(cfg *config.Config) error {
	if _, err := redact.New(cfg.Patterns()); err != nil {
		return err
	}
	_, err := (&record.Content{Text: "trial"}).Encode(cfg.Recipients())
	return err
}

func (e *exam) checkPolicy() host.Check {
	p, err := policy.Load(e.Policy())
	switch {
	case errors.Is(err, policy.ErrNone):
		return host.Fine("none, so calls are recorded but never stopped")
	case err != nil:
		return host.Finding(host.Fail, edit(e.Policy()), "every tool call is being denied: %v", err)
	}
	return host.Fine("%s", plain.Count(p.Rules(), "rule"))
}
