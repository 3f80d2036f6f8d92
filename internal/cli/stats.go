package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"audit-logger/internal/view/stats"
)

func init() { register("stats", newStats) }

func newStats(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "stats [FILE...]",
		GroupID: groupRead,
		Short:   "Total the calls, errors, latency, tokens and cost",
		Long: `Totals the log by tool, sender, agent, channel, session, model, day or hour.
Each action counts once. Days and hours are local. By target, it lists the files,
hosts and recipients that were touched, and apart from them what was blocked.`,
		Example: `  audit-logger stats
  audit-logger stats --by sender --since 7d
  audit-logger stats --by target --sender 1002
  audit-logger stats --by day --csv > days.csv
  audit-logger stats --by model --json`,
	}
	read, filter := addReadFlags(cmd), addFilterFlags(cmd)
	by := cmd.Flags().String("by", string(stats.Tool),
		"group by this `field`: tool, sender, agent, channel, session, model, day, hour or target")
	asJSON := cmd.Flags().Bool("json", false, "print the totals as JSON")
	asCSV := cmd.Flags().Bool("csv", false, "print the rows as CSV that is safe to open in a spreadsheet")
	cmd.MarkFlagsMutuallyExclusive("json", "csv")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := filter.Check(); err != nil {
			return err
		}
		dimension, err := stats.ParseDimension(*by)
		if err != nil {
			return err
		}
		source, err := a.source(read, args)
		if err != nil {
			return err
		}
		options := stats.Options{By: []stats.Dimension{dimension}, Filter: *filter}
		if !options.NeedsContent() {
			source.Locked = nil // nothing is missed
		}
		report, err := stats.Compute(cmd.Context(), a.model(), source, options)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return a.printJSON(report)
		case *asCSV:
			return report.WriteCSV(a.Stdout, dimension)
		}
		_, err = fmt.Fprint(a.Stdout, report.Table(dimension, a.style()))
		return err
	}
	return cmd
}
