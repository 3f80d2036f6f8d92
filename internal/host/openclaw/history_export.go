package openclaw

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"audit-logger/internal/host"
	"audit-logger/internal/host/openclaw/install"
	"audit-logger/internal/plain"
)

// maxExports is how many run at once. Each is a Node process of some hundred megabytes.
const maxExports = 4

//go:embed history_copy.mjs
var copyScript string

// IsDatabase implements host.Exporter.
func (Host) IsDatabase(path string) bool { return filepath.Base(path) == "openclaw-agent.sqlite" }

// Export implements host.Exporter.
func (Host) Export(ctx context.Context, site host.Site, database, folder string, note func(string, ...any)) error {
	copies := filepath.Join(folder, "agents", cmp.Or(agentAbove(database), "main"), "sessions")
	leftOut, err := copyTranscripts(ctx, database, copies)
	switch {
	case err != nil:
		return cmp.Or(os.RemoveAll(copies), exportEach(ctx, site, database, folder, note))
	case leftOut != "":
		return errors.New(plain.Line(strings.ReplaceAll(leftOut, "\n", ", ")))
	}
	return nil
}

// copyTranscripts reads all sessions at once, earlier ones too, if the database has the layout that it knows.
func copyTranscripts(ctx context.Context, database, folder string) (leftOut string, err error) {
	database, err = filepath.Abs(database)
	if err := cmp.Or(err, os.MkdirAll(folder, 0o700)); err != nil {
		return "", err
	}
	node := exec.CommandContext(ctx, "node", "--input-type=module", "-", database, folder)
	node.Stdin = strings.NewReader(copyScript)
	said, err := node.Output()
	return strings.TrimSpace(string(said)), err
}

// exportEach has OpenClaw export the current session of each key, which takes a process for each.
func exportEach(ctx context.Context, site host.Site, database, folder string, note func(string, ...any)) error {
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
