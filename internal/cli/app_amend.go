package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"audit-logger/internal/manage/amend"
)

// amendFlags are those of the commands that change the log.
type amendFlags struct {
	*trustFlags
	reason              string
	yes, dryRun, asJSON bool
}

func addAmendFlags(cmd *cobra.Command) *amendFlags {
	f := &amendFlags{trustFlags: addTrustFlags(cmd)}
	cmd.Flags().StringVar(&f.reason, "reason", "", "why, as `text` that stays in the log")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVarP(&f.dryRun, "dry-run", "n", false, "only show what would be done")
	cmd.Flags().BoolVar(&f.asJSON, "json", false, "print the outcome as JSON")
	return f
}

// withEditor runs change with the right to change the log. A refusal over damage exits 1.
func (a *App) withEditor(f *amendFlags, change func(*amend.Editor) error) error {
	paths, cfg, err := a.settings()
	if err != nil {
		return err
	}
	o, err := a.verifyOptions(f.trustFlags)
	if err != nil {
		return err
	}
	editor, err := amend.Open(a.writer(paths), cfg)
	if err != nil {
		return err
	}
	defer editor.Close()
	editor.Keys, editor.Progress = o.Keys, o.Source.Progress
	err = change(editor)
	if errors.As(err, new(*amend.DamageError)) {
		a.note("%v", err)
		return ExitFinding
	}
	return err
}

// amendment is a change to the log that is shown before it is made.
type amendment interface {
	Empty() bool
	Print(io.Writer)
	Apply(context.Context) error
	PrintDone(io.Writer)
}

// carryOut shows a plan, asks if need be, and applies it.
// An empty plan is applied unasked: it only tidies up after a crash.
func (a *App) carryOut(ctx context.Context, f *amendFlags, plan amendment, question string) (err error) {
	out := a.Stdout
	if f.asJSON {
		out = a.Stderr
	}
	plan.Print(out)
	agreed := !f.dryRun
	if agreed && !f.yes && !plan.Empty() {
		if agreed, err = a.confirm(question); err != nil {
			return err
		}
	}
	if agreed {
		if err := plan.Apply(ctx); err != nil {
			return err
		}
		plan.PrintDone(out)
	} else if !plan.Empty() {
		fmt.Fprintln(out, "Nothing was changed.")
	}
	if f.asJSON {
		return a.printJSON(map[string]any{"applied": agreed && !plan.Empty(), "plan": plan})
	}
	return nil
}
