package cli

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"audit-logger/internal/action/describe"
	"audit-logger/internal/view/trace"
)

func init() { register("why", newWhy) }

// style is how descriptions are printed on stdout.
func (a *App) style() describe.Style { return describe.Style{Colour: a.colour(), Width: a.width()} }

func newWhy(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "why [SEQ|CALL] [FILE...]",
		GroupID: groupRead,
		Short:   "Show what caused a record, and what came of it",
		Long: `Prints the causal tree of a record, named by its seq or its tool call id: the
message and its sender, the run and the messages that joined it, what the agent
had read by then, the call, its result and the reply. With no argument, it
explains the latest call.

▶ marks the record, and • its causes.`,
		Example: `  audit-logger why
  audit-logger why 41
  audit-logger why call_8f2c --since 7d
  audit-logger why 41 --json exported.jsonl`,
	}
	read := addReadFlags(cmd)
	steps := cmd.Flags().Int("steps", trace.DefaultSteps, "show this `many` of a run's calls before the record, and after it")
	asJSON := cmd.Flags().Bool("json", false, "print each tree as a line of JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *steps < 1 {
			return errors.New("--steps must be at least 1")
		}
		target := ""
		if len(args) > 0 {
			target, args = args[0], args[1:]
		}
		source, err := a.source(read, args)
		if err != nil {
			return err
		}
		done, err := source.Spool()
		if err != nil {
			return err
		}
		defer done()
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(judgeMemory))
		found, total, err := trace.Find(cmd.Context(), a.model(), source, target, nil)
		if errors.Is(err, trace.ErrNotFound) {
			return fmt.Errorf("%w; `audit-logger tail` lists the latest", err)
		} else if err != nil {
			return err
		}
		if total > 1 {
			a.note("%d calls have this id, and the last %d follow: name one by its seq", total, len(found))
		}
		for i, r := range found {
			tree, err := trace.Why(cmd.Context(), a.model(), source, r, trace.Options{Steps: *steps})
			switch {
			case err != nil:
			case *asJSON:
				err = a.printJSON(tree)
			case i > 0:
				_, err = fmt.Fprint(a.Stdout, "\n", tree.Text(a.style()))
			default:
				_, err = fmt.Fprint(a.Stdout, tree.Text(a.style()))
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}
