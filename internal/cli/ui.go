package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"audit-logger/internal/config"
	"audit-logger/internal/judge/review"
	"audit-logger/internal/log/record"
	"audit-logger/internal/view/ui"
)

func init() { register("ui", newUI) }

func newUI(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "ui [FILE...]",
		GroupID: groupRead,
		Short:   "Open a dashboard in the browser",
		Long: `Serves a dashboard on this machine only, and prints the link to open. The link
holds a random token that is new at each start. Press Ctrl-C to stop.`,
		Example: `  audit-logger ui
  audit-logger ui --port 8080 --identity ~/age.key
  audit-logger ui --key owner.pub copied-logs/`,
	}
	read, filter, trust := addReadFlags(cmd), addFilterFlags(cmd), addTrustFlags(cmd)
	port := cmd.Flags().Int("port", 7433, "listen on this `port` of 127.0.0.1; 0 for any that is free")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if err := filter.Check(); err != nil {
			return err
		}
		server := ui.Server{Model: a.model(), Filter: *filter, Token: record.NewID()}
		if server.Verify, err = a.verifyOptions(trust); err != nil {
			return err
		}
		server.Paths = config.Paths{Home: server.Verify.State}
		if server.Source, err = a.source(read, args); err != nil {
			return err
		}
		if own := server.Source; len(own.Paths) == 0 {
			own.Progress, own.Damaged = nil, nil
			server.Acknowledge = func(ctx context.Context, request review.Request) error {
				request.By = localUser()
				_, err := a.acknowledge(ctx, own, request)
				return err
			}
		}
		done, err := server.Source.Spool()
		if err != nil {
			return err
		}
		defer done()
		if _, err := server.Source.Last(); err != nil {
			return err
		}
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(judgeMemory))
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		return server.Serve(ctx, *port, func(link string) { fmt.Fprintln(a.Stdout, link) })
	}
	return cmd
}
