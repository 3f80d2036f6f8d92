package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"audit-logger/internal/config"
	"audit-logger/internal/host/openclaw"
	"audit-logger/internal/judge/review"
	"audit-logger/internal/log/store"
	"audit-logger/internal/manage/stamp"
	"audit-logger/internal/view/chat"
)

func init() { register("chat", newChat) }

func newChat(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:       "chat answer|watch",
		Hidden:    true,
		Short:     "For the plugin: answer /audit, with its context on stdin, or follow the log and give alerts",
		ValidArgs: []string{"answer", "watch"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		paths, err := a.paths()
		if err != nil {
			return err
		}
		log := &chat.Log{Paths: paths, Model: a.model(), Writer: a.writer(paths), Now: time.Now, Warn: a.note}
		log.Acknowledge = func(ctx context.Context, request review.Request) ([]*review.Finding, error) {
			return a.acknowledge(ctx, store.Source{Dir: paths.Logs()}, request)
		}
		log.Behind = func(cfg *config.Config) (string, error) { return stamp.Behind(paths, cfg, time.Now()) }
		if args[0] == "watch" {
			return log.Watch(cmd.Context(), a.Stdin, a.Stdout)
		}
		command, err := openclaw.ReadChatCommand(a.Stdin)
		if err != nil {
			return err
		}
		return a.printJSON(log.Answer(cmd.Context(), command))
	}
	return cmd
}
