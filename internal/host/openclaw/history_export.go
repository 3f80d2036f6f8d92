package openclaw

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"

	"audit-logger/internal/host"
	"audit-logger/internal/host/openclaw/install"
	"audit-logger/internal/plain"
)

// maxExports is how many run at once. Each is a Node process of some hundred megabytes.
const maxExports = 4

// IsDatabase implements host.Exporter.
func (Host) IsDatabase(path string) bool { return filepath.Base(path) == "openclaw-agent.sqlite" }

// Export implements host.Exporter.
func (Host) Export(ctx context.Context, site host.Site, database, folder string, note func(string, ...any)) error {
	// OpenClaw runs the plugins of the state folder that it is aimed at, so only the user aims it.
	agent := agentAbove(database)
	own := filepath.Join(site.State, "agents", agent, "agent", filepath.Base(database))
	if absolute, err := filepath.Abs(database); err != nil || host.RealPath(absolute) != host.RealPath(own) {
		return errors.New("only OpenClaw reads it, and it is in another state folder: name that with --state-dir")
	}
	program, err := install.FindProgram(ctx, install.Target{Site: site})
	if err != nil || !program.KeepsSessionsInDatabase() {
		return err
	}
	var listed struct{ Sessions []struct{ Key string } }
	if err := program.JSON(ctx, &listed, "sessions", "--agent="+agent, "--limit=all"); err != nil {
		return err
	}
	if n := len(listed.Sessions); n > 0 {
		note("OpenClaw is exporting %s of agent %s, which takes some seconds each, and leaves earlier sessions out",
			plain.Count(n, "session"), agent)
	}
	var running sync.WaitGroup
	slots := make(chan struct{}, min(runtime.GOMAXPROCS(0), maxExports))
	failures := make([]error, len(listed.Sessions))
	for i, session := range listed.Sessions {
		slots <- struct{}{}
		if ctx.Err() != nil {
			break
		}
		running.Go(func() {
			defer func() { <-slots }()
			failures[i] = program.JSON(ctx, new(struct{}), "sessions", "export-trajectory", "--agent="+agent,
				"--session-key="+session.Key, "--workspace="+folder, fmt.Sprintf("--output=%06d", i))
		})
	}
	running.Wait()
	return errors.Join(failures...)
}
