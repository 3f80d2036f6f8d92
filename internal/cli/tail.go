package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"audit-logger/internal/log/store"
	"audit-logger/internal/view/trace"
)

func init() { register("tail", newTail) }

func newTail(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "tail [FILE...]",
		GroupID: groupRead,
		Short:   "Show the latest calls and messages, one line each",
		Long: `Prints the time, seq, sender and gist of the latest calls and messages. A call and
its result share a line. With --follow, the result of a call that takes over a
second gets a line of its own, marked ↳.`,
		Example: `  audit-logger tail -f
  audit-logger tail --errors --since 24h
  audit-logger tail -n 100 --tool exec --sender 1001
  audit-logger tail --target ~/notes/budget.md
  audit-logger tail --tool 'email-server__*' --json`,
	}
	read, filter, flags := addReadFlags(cmd), addFilterFlags(cmd), cmd.Flags()
	count := flags.IntP("lines", "n", 20, "show this `many` entries; with --since, all unless given")
	follow := flags.BoolP("follow", "f", false, "keep showing new records")
	onlyErrors := flags.Bool("errors", false, "only what failed or was blocked")
	asJSON := flags.Bool("json", false, "print each entry as a line of JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *count < 0 {
			return errors.New("--lines cannot be negative")
		}
		if err := filter.Check(); err != nil {
			return err
		}
		source, err := a.source(read, args)
		if err != nil {
			return err
		}
		source.Follow = *follow
		if read.since != "" && !flags.Changed("lines") || *follow && slices.Contains(source.Paths, store.Stdin) {
			*count = trace.All
		} else {
			done, err := source.Spool()
			if err != nil {
				return err
			}
			defer done()
		}
		style := a.style()
		pick := trace.Selection{Filter: *filter, Errors: *onlyErrors, Count: *count}
		return trace.Tail(cmd.Context(), a.model(), source, pick, func(e *trace.Entry) error {
			if *asJSON {
				return a.printJSON(e)
			}
			_, err := fmt.Fprintln(a.Stdout, e.Text(style))
			return err
		})
	}
	return cmd
}
