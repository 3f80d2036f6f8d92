package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"audit-logger/internal/config"
	"audit-logger/internal/manage/keep"
	"audit-logger/internal/plain"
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
	flags := addKeepFlags(cmd)
	olderThan := cmd.Flags().String("older-than", "", "delete the days that ended by this `time`: 90d or a UTC date (default: the config's retention)")
	admit := cmd.Flags().Bool("admit-damage", false, "delete old days even if they do not verify, and say so in the log for good")
	cmd.MarkFlagsMutuallyExclusive("admit-damage", "leave-damage")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.withKeeper(flags, func(k *keep.Keeper, cfg *config.Config) error {
			before, err := pruneBefore(*olderThan, cfg)
			if err != nil {
				return err
			}
			k.AdmitDamage = *admit
			p, err := k.PlanPrune(cmd.Context(), before, flags.reason)
			if err != nil {
				return err
			}
			a.showPruning(flags, p, before)
			done, err := flags.carryOut(a, p, p.Empty(), "Delete them? This cannot be undone.", func() error { return p.Apply(cmd.Context()) })
			flags.say(a, done && !p.Empty(), "Deleted %s.", plain.Count(len(p.Files), "file"))
			flags.sayTranscripts(a, p.Transcripts)
			return err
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
	case cfg.Retention.Duration == 0:
		return before, errors.New("say what to delete, as in --older-than 90d, or set retention in the config")
	}
	return time.Now().Add(-cfg.Retention.Duration), nil
}

func (a *App) showPruning(f *keepFlags, p *keep.Pruning, before time.Time) {
	const shown = 10
	f.say(a, p.Empty() && p.Held == "", "There is nothing to delete from before %s (UTC).", before.UTC().Format(time.DateOnly))
	f.say(a, !p.Empty(), "To delete: %s, %s bytes", plain.Count(len(p.Files), "file"), plain.Number(p.Bytes))
	for i, path := range p.Files {
		f.say(a, i < shown-1 || i == len(p.Files)-1, "  %s", path)
		f.say(a, i == shown-1 && len(p.Files) > shown, "  …")
	}
	f.say(a, p.Records > 0, "That is %s, from %s to %s. The log would start at record %d.", plain.Count(p.Records, "signed record"), p.From, p.To, p.LastSeq+1)
	f.say(a, p.Damaged > 0, "The evidence of damage in %s goes too. The log will say so for good.", plain.Count(p.Damaged, "file"))
	f.say(a, p.Held == keep.HeldUnshipped, "Stays: old days that have not been shipped yet; `audit-logger ship` sends them")
	f.say(a, p.Held == keep.HeldDamaged, "Stays: the first damaged day, and all after it")
}
