package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"audit-logger/internal/host"
)

func init() { register("uninstall", uninstallCommand) }

func uninstallCommand(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "uninstall",
		GroupID: groupSetUp,
		Short:   "Stop recording, and keep the logs and keys",
		Long: `Switches recording off and removes the plugin, the hook and the gateway's copy of the
binary. Logs, keys, config.yaml, policy.yaml and files in your own folders stay.`,
		Example: `  audit-logger uninstall
  audit-logger uninstall --host codex
  audit-logger --profile work uninstall`,
		Args: cobra.NoArgs,
	}
	chosen := a.addHostFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		o, err := a.installation()
		if err != nil {
			return err
		}
		others := slices.DeleteFunc(a.installedHosts(o.Site), func(h host.Host) bool { return h.Name() == chosen.Name() })
		o.Shared = len(others) > 0
		for _, other := range others {
			defer a.note("%s is still recorded: %s", other.Name(), o.Command("uninstall", "--host", other.Name()))
		}
		a.working("Uninstalling")
		report, err := chosen.Uninstall(cmd.Context(), o)
		if err != nil {
			return err
		}
		report.PrintUninstalled(a.Stdout, o.Site)
		if !report.Changed {
			return nil
		}
		r, err := a.recorder(chosen.Host)
		if err != nil {
			return err
		}
		return r.Uninstalled()
	}
	return cmd
}
