package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"audit-logger/internal/log/store"
	"audit-logger/internal/view/agenttool"
)

func init() { register("agent-tool", newAgentTool) }

func newAgentTool(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:    "agent-tool why|search --session=KEY",
		Hidden: true,
		Short:  "Answer the plugin's audit_why and audit_search, with the model's arguments on stdin",
		Args:   cobra.ExactArgs(1),
	}
	key := cmd.Flags().String("session", "", "the session `key` that the host gave")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		paths, err := a.paths()
		if err != nil {
			return err
		}
		session := agenttool.Session{Model: a.model(), Source: store.Source{Dir: paths.Logs()}, Key: *key}
		answer, err := session.Answer(cmd.Context(), args[0], a.Stdin)
		if err == nil {
			_, err = fmt.Fprint(a.Stdout, answer)
		}
		return err
	}
	return cmd
}
