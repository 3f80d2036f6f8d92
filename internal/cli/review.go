package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/config"
	"audit-logger/internal/judge/review"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/store"
	"audit-logger/internal/view/report"
)

func init() { register("review", newReview) }

type reviewFlags struct {
	*readFlags
	filter                         *action.Filter
	failOn                         string
	json, all, follow, news, rules bool
}

func newReview(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "review [FILE...]",
		GroupID: groupJudge,
		Short:   "Show what deserves a look: dangerous commands, strangers, loops, gaps",
		Long: `Ranks what happened in the last 24 hours: dangerous commands, likely prompt
injection, runaway loops, unexpected senders, work in quiet hours, and blind
spots in the log. Earlier days are the baseline. Files given by name are
reviewed whole, unless --since says otherwise.

Exits 1 when a finding is as severe as --fail-on, and 2 if there is no log.`,
		Example: `  audit-logger review
  audit-logger review --since 7d --all
  audit-logger review --json | jq 'select(.kind == "command")'
  audit-logger review ack 60 --note "I asked for it"
  audit-logger review --follow
  audit-logger review --new --fail-on medium`,
	}
	f, flags := &reviewFlags{readFlags: addReadFlags(cmd), filter: addFilterFlags(cmd)}, cmd.Flags()
	flags.StringVar(&f.failOn, "fail-on", "high", "exit 1 from this `severity` up: low, medium, high or none")
	flags.BoolVar(&f.json, "json", false, "print every finding as a line of JSON")
	flags.BoolVarP(&f.all, "all", "a", false, "show every finding, low and acknowledged ones too, not one screen")
	flags.BoolVarP(&f.follow, "follow", "f", false, "report findings as they happen")
	flags.BoolVar(&f.news, "new", false, "only what the last --new has not reported; silent if that is nothing")
	flags.BoolVar(&f.rules, "rules", false, "list the built-in rules")
	cmd.Args = cobra.ArbitraryArgs
	cmd.AddCommand(newAck(a))
	cmd.MarkFlagsMutuallyExclusive("new", "follow")
	cmd.MarkFlagsMutuallyExclusive("new", "until")
	cmd.MarkFlagsMutuallyExclusive("follow", "until")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if f.rules {
			return a.listRules(f.json)
		}
		return a.review(cmd, f, args)
	}
	return cmd
}

// threshold returns the severity from which a review fails.
func (f *reviewFlags) threshold() (rules.Severity, error) {
	if f.failOn == "none" {
		return rules.High + 1, nil
	}
	severity, err := config.ParseSeverity(f.failOn)
	if err != nil {
		return 0, fmt.Errorf("--fail-on: %w, or none", err)
	}
	return severity, nil
}

func (f *reviewFlags) check(files []string) error {
	switch {
	case f.news && len(files) > 0:
		return errors.New("--new keeps its place in the state folder's own log: leave out the files")
	case f.news && !f.filter.IsZero():
		return errors.New("--new would move past the findings that a filter hides: give --since instead")
	}
	return f.filter.Check()
}

// judgeMemory is the soft limit of the commands that judge a log. Long scripts would double their heap.
const judgeMemory = 72 << 20

// A review makes much garbage and keeps little, so its heap may grow by this percentage between two collections.
const reviewGrowth = 300

func (a *App) review(cmd *cobra.Command, f *reviewFlags, files []string) error {
	threshold, err := f.threshold()
	if err != nil {
		return err
	}
	files, f.takesPipe = a.filesOrPipe(files), false
	if err := f.check(files); err != nil {
		return err
	}
	paths, cfg, err := a.settings(config.ReviewSection)
	if err != nil {
		return err
	}
	if len(files) == 0 && !f.follow && store.IsEmpty(paths.Logs()) {
		return noLog(paths)
	}
	o := review.Options{Model: a.model(), Filter: *f.filter, State: paths, Config: cfg.Review, Now: time.Now()}
	period, err := a.reviewWindow(&o, f, files)
	if err != nil {
		return err
	}
	style := a.style()
	style.Location = cfg.Review.Timezone.Location
	least := min(threshold, rules.Medium)
	if f.all {
		least = rules.Low
	}
	if f.follow {
		o.Live = func(found *review.Finding) error { return a.printFinding(found, style, f.json, least) }
	}
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(judgeMemory))
	if !f.follow {
		defer debug.SetGCPercent(debug.SetGCPercent(reviewGrowth))
	}
	result, err := review.Run(cmd.Context(), o)
	switch {
	case err != nil || f.follow:
	case len(files) == 0 && result.End.Seq == 0 && result.Latest == "" && len(result.Findings) == 0:
		err = noLog(paths)
	case f.json:
		shown := result.Findings
		if f.all {
			shown = slices.Concat(shown, result.Acknowledged)
		}
		for _, found := range shown {
			err = cmp.Or(err, a.printJSON(found))
		}
	case !f.news || result.Worst() >= least:
		_, err = io.WriteString(a.Stdout, report.Review(result, style, period, f.all))
	}
	if err == nil && f.news && result.End.Seq > 0 {
		err = result.End.Save(markPath(paths))
	}
	if err == nil && result.Worst() >= threshold {
		return ExitFinding
	}
	return err
}

func noLog(paths config.Paths) error {
	const hint = "check --profile and --state-dir, or run `audit-logger install`"
	return fmt.Errorf("there is no log in %s: %s", paths.Logs(), hint)
}

func markPath(paths config.Paths) string {
	return filepath.Join(filepath.Dir(paths.Config()), "reviewed.json")
}

// reviewWindow sets what is to be reviewed, and names it.
func (a *App) reviewWindow(o *review.Options, f *reviewFlags, files []string) (period string, err error) {
	o.Source, err = a.source(f.readFlags, files)
	if err != nil {
		return "", err
	}
	o.Source.Follow = f.follow
	if f.news {
		o.After, err = review.LoadMark(markPath(o.State), o.Source)
	} else if f.follow && f.since == "" && !slices.Contains(files, store.Stdin) {
		o.After, err = review.End(o.Source)
	}
	switch {
	case o.After != nil:
		return fmt.Sprintf("new since #%d", o.After.Seq), err
	case f.since != "":
		period = "since " + f.since
	case len(files) > 0:
		period = "whole of the input"
	case f.until != "":
		period, o.Source.Since = "24 hours", o.Source.Until.Add(-24*time.Hour)
	default:
		period, o.Source.Since = "last 24 hours", time.Now().Add(-24*time.Hour)
	}
	if f.until != "" {
		period += " until " + f.until
	}
	return period, err
}

func (a *App) printFinding(f *review.Finding, style describe.Style, asJSON bool, least rules.Severity) (err error) {
	if asJSON {
		return a.printJSON(f)
	}
	if f.Severity >= least {
		_, err = io.WriteString(a.Stdout, report.Finding(f, style))
	}
	return err
}

func (a *App) listRules(asJSON bool) (err error) {
	for _, r := range review.Rules() {
		if asJSON {
			err = a.printJSON(r)
		} else {
			_, err = io.WriteString(a.Stdout, report.Rule(r))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
