package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"audit-logger/internal/host/openclaw/install"
	"audit-logger/internal/plain"
)

func init() { register("uninstall", uninstallCommand) }

func uninstallCommand(a *App) *cobra.Command {
	return &cobra.Command{
		Use:     "uninstall",
		GroupID: groupSetUp,
		Short:   "Stop recording, and keep the logs and keys",
		Long: `Switches recording off and removes the plugin, the hook and the gateway's copy of the
binary. Logs, keys, config.yaml, policy.yaml and files in your own folders stay.`,
		Example: `  audit-logger uninstall
  audit-logger --profile work uninstall`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			target, program, err := a.installation()
			if err != nil {
				return err
			}
			a.working("Uninstalling")
			report, err := install.Uninstall(cmd.Context(), target, program)
			if err != nil {
				return err
			}
			if !report.Changed {
				fmt.Fprintf(a.Stdout, "audit-logger is not installed in %s.\n", plain.Line(target.State))
				return nil
			}
			fmt.Fprintf(a.Stdout, "Uninstalled audit-logger. Tool calls are no longer recorded or checked against a policy.\n"+
				"The logs stay in %s, and the keys and settings in %s.\n", plain.Line(target.Logs()), plain.Line(target.Own()))
			a.printNotes(report)
			fmt.Fprintf(a.Stdout, "\n%s\n", restartAdvice(target, report))
			return nil
		},
	}
}
