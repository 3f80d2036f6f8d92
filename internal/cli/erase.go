package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"audit-logger/internal/jq"
	"audit-logger/internal/manage/amend"
	"audit-logger/internal/manage/erase"
)

func init() { register("erase", newErase) }

func newErase(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "erase FILTER --reason TEXT",
		GroupID: groupKeep,
		Short:   "Remove the content of matching records, and keep the log valid",
		Long: `Removes params, output, error and text from the records that a jq filter picks, in the
log, in adopted files and in live transcripts. Their envelopes stay, and a signed erase
record names them. It shows what it would do and asks first. The filter is not stored.

It cannot reach exports, backups, what has been shipped, or OpenClaw's own files.
It exits 1 when it had to leave content that matched, or found none and could not search it all.`,
		Example: `  LEAK=hunter2 audit-logger erase 'any(.. | scalars | tostring; contains(env.LEAK))' --reason "leaked password"
  audit-logger erase '.sender == "1001"' --since 30d --reason "deletion request" --dry-run`,
		Args: cobra.ExactArgs(1),
	}
	read, flags := addReadFlags(cmd), addAmendFlags(cmd)
	_ = cmd.MarkFlagRequired("reason")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if strings.TrimSpace(args[0]) == "" {
			return errors.New("the filter is empty: write `true` to erase every record's content")
		}
		filter, err := jq.Compile(args[0], jq.WithEnviron(os.Environ))
		if err != nil {
			return err
		}
		return a.withEditor(flags, func(editor *amend.Editor) error {
			source, err := a.source(read, nil)
			if err != nil {
				return err
			}
			plan, err := erase.NewPlan(cmd.Context(), editor, source, filter, flags.reason)
			if err != nil {
				return err
			}
			err = a.carryOut(cmd.Context(), flags, plan, "Erase it? This cannot be undone.")
			if err == nil && plan.FallsShort() {
				return ExitFinding
			}
			return err
		})
	}
	return cmd
}
