package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"audit-logger/internal/capture/recorder"
	"audit-logger/internal/config"
	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/manage/amend"
	"audit-logger/internal/manage/prune"
	"audit-logger/internal/view/transcript"
)

// hookMemory is what Go may take. The runtime needs 10 MB of it, and with much less the collector never rests.
const hookMemory = 18 << 20

func init() { register("hook", newHook) }

func newHook(a *App) *cobra.Command {
	var stream bool
	cmd := &cobra.Command{
		Use:    "hook",
		Hidden: true,
		Short:  "Record events from stdin (the host calls this)",
		Long: `Records one JSON event from stdin, and prints a reply once the record is on disk.
Exits 2 for a bad event, and 1 when a good one could not be stored. For
claude-code and codex it prints only a denial or a question, and never exits 2.`,
		Example: `  echo '{"hook":"before_tool_call","event":{"toolName":"exec","params":{"command":"ls"}}}' |
    audit-logger hook
  audit-logger hook --stream < events.jsonl`,
		Args: cobra.NoArgs,
	}
	chosen := a.addHostFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		// A soft limit: copies of a large event are collected before they pile up.
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(hookMemory))
		if stream {
			return a.recordStream(chosen.Host)
		}
		return a.recordOne(chosen.Host)
	}
	cmd.Flags().BoolVar(&stream, "stream", false, "record one event a line, until stdin closes")
	return cmd
}

func (a *App) recordStream(h host.Host) error {
	r, err := a.recorder(h)
	if err != nil {
		return err
	}
	// A gateway that shuts down signals its whole group. The end of stdin is what ends us.
	signal.Ignore(syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGPIPE)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go a.leaveStampers(ctx, *a.written)
	return r.Stream(a.Stdin, a.Stdout)
}

// recordOne leaves the exit code to the host, also after an error: to some hosts 2 means "block the call".
func (a *App) recordOne(h host.Host) error {
	reply, err := a.tryOne(h)
	if err != nil {
		reply = host.Reply{Error: err.Error()}
	}
	if trouble := cmp.Or(reply.Error, reply.Warning); trouble != "" {
		a.note("%s", trouble)
	}
	if !reply.Ship {
		a.written = nil // no authority is set, so the config need not be read again
	}
	return ExitCode(h.ExitCode(reply))
}

func (a *App) tryOne(h host.Host) (reply host.Reply, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("the event was not recorded, because of a bug: %v", fault)
		}
	}()
	r, err := a.recorder(h)
	if err != nil {
		return reply, err
	}
	return r.One(a.Stdin, a.Stdout)
}

func (a *App) recorder(h host.Host) (*recorder.Recorder, error) {
	paths, err := a.paths()
	if err != nil {
		return nil, err
	}
	r := recorder.New(h, a.writer(paths), a.model(), Version)
	r.Transcribe = func(cfg *config.Config, log string, written []*record.Envelope) error {
		return transcript.Live(transcript.Settings{Model: a.model(), Paths: paths, Config: cfg}, log, written)
	}
	r.Retain = func(ctx context.Context, writer *store.Writer, cfg *config.Config) error {
		_, err := prune.Retain(ctx, writer, cfg)
		return errors.Join(err, amend.Compress(ctx, writer, cfg))
	}
	r.Warn = func(text string) { a.note("%s", text) }
	return r, nil
}
