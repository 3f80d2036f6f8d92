package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"audit-logger/internal/action/describe"
	"audit-logger/internal/log/keys"
	"audit-logger/internal/manage/doctor"
	"audit-logger/internal/plain"
)

// missingShown keeps a long outage from flooding the terminal.
const missingShown = 20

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
calls, and names those that the log lacks. It changes nothing.

Exits 1 when a check fails. Warnings alone exit 0.`,
		Example: `  audit-logger doctor
  audit-logger doctor --since 24h
  audit-logger doctor --json | jq '.missing[]'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			o := doctor.Options{Version: Version, Passphrase: a.Getenv(keys.PassphraseVar), Now: time.Now(), Progress: a.showProgress()}
			if o.Since, err = parseWhen(since, false); err != nil {
				return fmt.Errorf("--since: %w", err)
			}
			if o.Since.After(o.Now) {
				return fmt.Errorf("--since %s is in the future, so no call would be compared", since)
			}
			if o.Target, _, err = a.installation(); err != nil {
				return err
			}
			if a.working("Checking"); o.Progress != nil {
				o.Paging = func(rows int) { a.note("read %s of OpenClaw's ledger", plain.Count(rows, "row")) }
			}
			report := doctor.Examine(cmd.Context(), o)
			if asJSON {
				err = a.printJSON(report)
			} else {
				a.printExamination(report)
			}
			if err == nil && !report.OK {
				return ExitFinding
			}
			return err
		},
	}
	cmd.Flags().StringVar(&since, "since", "", "compare calls from this `time` on: 24h, 7d, a date or a timestamp (default: since the install, up to 30 days)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func (a *App) printExamination(report *doctor.Report) {
	const indent = "                "
	style := describe.Style{Colour: a.colour()}
	inks := map[doctor.Status]describe.Ink{doctor.OK: describe.Green, doctor.Warn: describe.Yellow, doctor.Fail: describe.Red}
	count := map[doctor.Status]int{}
	for _, c := range report.Checks {
		count[c.Status]++
		status := style.Paint(inks[c.Status], fmt.Sprintf("%-4s", c.Status))
		fmt.Fprintf(a.Stdout, "%s  %-8s  %s\n", status, c.Name, strings.ReplaceAll(plain.Block(c.Detail), "\n", "\n"+indent))
		if c.Fix != "" {
			fmt.Fprintf(a.Stdout, "%sfix: %s\n", indent, plain.Line(c.Fix))
		}
	}
	if len(report.Missing) > 0 {
		fmt.Fprintln(a.Stdout, "\nCalls that the log lacks:")
	}
	hidden := max(0, len(report.Missing)-missingShown)
	if hidden > 0 {
		fmt.Fprintf(a.Stdout, "  %s, which --json lists, and then:\n", plain.Count(hidden, "earlier one"))
	}
	for _, c := range report.Missing[hidden:] {
		fmt.Fprintf(a.Stdout, "  %s  %s  %s  run %s\n", c.TS, plain.Line(c.Tool), plain.Line(c.Session), plain.Line(c.Run))
	}
	fmt.Fprintf(a.Stdout, "\n%d passed, %s, %d failed.\n", count[doctor.OK], plain.Count(count[doctor.Warn], "warning"), count[doctor.Fail])
}
