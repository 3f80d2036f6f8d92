package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"audit-logger/internal/action/describe"
	"audit-logger/internal/host"
	"audit-logger/internal/log/keys"
	"audit-logger/internal/manage/doctor"
	"audit-logger/internal/plain"
)

func init() { register("doctor", doctorCommand) }

func doctorCommand(a *App) *cobra.Command {
	var since string
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "doctor",
		GroupID: groupSetUp,
		Short:   "Check that tool calls are really being recorded",
		Long: `Checks the installation and the log, and gives the command that fixes each problem.
With the gateway running, it compares the log with OpenClaw's own ledger of tool
calls, and names those that the log lacks. It changes nothing. Without --host it
examines every host that is installed.

Exits 1 when a check fails. Warnings alone exit 0.`,
		Example: `  audit-logger doctor
  audit-logger doctor --since 24h
  audit-logger doctor --json | jq '.missing[]'`,
		Args: cobra.NoArgs,
	}
	chosen := a.addHostFlag(cmd)
	cmd.Flags().Lookup("host").DefValue = ""
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		o, err := a.examination(chosen.Host, since)
		if err != nil {
			return err
		}
		if installed := a.installedHosts(o.Site); len(installed) > 0 && !cmd.Flags().Changed("host") {
			o.Hosts = installed
		}
		a.working("Checking")
		report := doctor.Examine(cmd.Context(), o)
		if asJSON {
			err = a.printJSON(report)
		} else {
			report.Print(a.Stdout, describe.Style{Colour: a.colour()})
		}
		if err == nil && !report.OK {
			return ExitFinding
		}
		return err
	}
	cmd.Flags().StringVar(&since, "since", "",
		"compare calls from this `time` on: 24h, 7d, a date or a timestamp (default: since the install, up to 30 days)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func (a *App) examination(h host.Host, since string) (o doctor.Options, err error) {
	o = doctor.Options{
		Hosts:      []host.Host{h},
		Model:      a.model(),
		Version:    Version,
		Passphrase: a.Getenv(keys.PassphraseVar),
		Now:        time.Now(),
		Progress:   a.showProgress(),
	}
	if o.Progress != nil {
		o.Paging = func(rows int) { a.note("read %s of the host's ledger", plain.Count(rows, "row")) }
	}
	o.Since, err = parseWhen(since, false)
	if err != nil {
		return o, fmt.Errorf("--since: %w", err)
	}
	if o.Since.After(o.Now) {
		return o, fmt.Errorf("--since %s is in the future, so no call would be compared", since)
	}
	o.Site, err = a.site()
	return o, err
}
