package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"audit-logger/internal/config"
	"audit-logger/internal/manage/companion"
	"audit-logger/internal/manage/ship"
	"audit-logger/internal/manage/stamp"
)

// duties are what the plugin's companion process does.
func (a *App) duties(paths config.Paths) []companion.Duty {
	return []companion.Duty{a.shipping(paths), a.stamper(paths).Follow}
}

// accompany is that process. It runs for as long as stdin is open and the config asks for a duty.
func (a *App) accompany(ctx context.Context) error {
	paths, err := a.paths()
	if err != nil {
		return err
	}
	ctx, cancel := untilSignal(ctx)
	defer cancel()
	signal.Ignore(syscall.SIGPIPE) // a gateway that has gone reads no notes
	go func() {
		_, _ = io.Copy(io.Discard, a.Stdin)
		cancel()
	}()
	companion.Run(ctx, time.Second, a.note, a.duties(paths)...)
	return nil
}

func untilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}

func (a *App) shipping(paths config.Paths) companion.Duty {
	settings := func() (*ship.Settings, error) {
		cfg, err := config.Load(paths.Config(), config.ShipSection)
		if err != nil {
			return nil, err
		}
		// The gateway's own OTEL endpoint is for its telemetry, and no consent to get this log.
		if cfg.Ship.Endpoint == "" {
			return nil, ship.ErrNoEndpoint
		}
		return ship.NewSettings(paths, cfg.Ship, a.Getenv, Version)
	}
	return func(ctx context.Context) error {
		shipper := &ship.Shipper{Paths: paths, Settings: settings, Follow: true, Stop: ctx.Done(), Note: a.note}
		_, err := shipper.Run(context.WithoutCancel(ctx))
		if errors.Is(err, ship.ErrNoEndpoint) {
			return nil
		}
		return err
	}
}

func (a *App) stamper(paths config.Paths) *stamp.Stamper {
	return &stamp.Stamper{Writer: a.writer(paths), Model: a.model(), Note: a.note}
}

// leaveStamper sees to it that what this process wrote gets its stamp, also where no plugin keeps a companion.
func (a *App) leaveStamper(paths config.Paths) {
	if a.Detach == nil || !stamp.Unattended(paths) {
		return
	}
	if err := a.Detach("--state-dir", paths.State, "head", "--"+whenDueFlag); err != nil {
		a.note("the new records will not be time-stamped: %v", err)
	}
}

// leaveStampers does the same for a process that goes on writing, until ctx ends.
func (a *App) leaveStampers(ctx context.Context, paths config.Paths) {
	ticks := time.Tick(5 * time.Second)
	for {
		select {
		case <-ticks:
			a.leaveStamper(paths)
		case <-ctx.Done():
			return
		}
	}
}
