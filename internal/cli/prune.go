package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"audit-logger/internal/config"
	"audit-logger/internal/manage/amend"
	"audit-logger/internal/manage/prune"
)

func init() { register("prune", newPrune) }

func newPrune(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "prune [--older-than TIME]",
		GroupID: groupKeep,
		Short:   "Delete the oldest days, and keep the log valid",
		Long: `Deletes whole UTC days from the start of the log, and from live transcripts. A signed
prune record says where the log now starts. It shows what it would do and asks first.
When the config names an endpoint to ship to, days that have not been shipped stay.

"retention: 90d" in the config does the same by itself, about once a day.`,
		Example: `  audit-logger prune --older-than 90d
  audit-logger prune --older-than 2027-01-01 --reason "end of the 2026 audit" --yes`,
		Args: cobra.NoArgs,
	}
	flags := addAmendFlags(cmd)
	olderThan := cmd.Flags().String("older-than", "",
		"delete the days that ended by this `time`: 90d or a UTC date (default: the config's retention)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.withEditor(flags, func(editor *amend.Editor) error {
			before, err := pruneBefore(*olderThan, editor.Config)
			if err != nil {
				return err
			}
			plan, err := prune.NewPlan(cmd.Context(), editor, before, flags.reason)
			if err != nil {
				return err
			}
			return a.carryOut(cmd.Context(), flags, plan, "Delete them? This cannot be undone.")
		})
	}
	return cmd
}

func pruneBefore(olderThan string, cfg *config.Config) (time.Time, error) {
	// Files are UTC days, so a date in the local zone would be a day off.
	before, err := time.Parse(time.DateOnly, olderThan)
	if err != nil {
		before, err = parseWhen(olderThan, false)
	}
	switch {
	case err != nil:
		return before, fmt.Errorf("--older-than: %w", err)
	case before.After(time.Now()):
		return before, fmt.Errorf("--older-than %s is in the future", olderThan)
	case !before.IsZero():
		return before, nil
	case cfg.Fault(config.RetentionSection) != nil:
		return before, cfg.Fault(config.RetentionSection)
	case cfg.Retention.Duration == 0:
		return before, errors.New("say what to delete, as in --older-than 90d, or set retention in the config")
	}
	return time.Now().Add(-cfg.Retention.Duration), nil
}
