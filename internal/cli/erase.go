package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"audit-logger/internal/config"
	"audit-logger/internal/jq"
	"audit-logger/internal/manage/keep"
	"audit-logger/internal/plain"
)

func init() { register("erase", newErase) }

// keepFlags are those of the commands that remove something from the log.
type keepFlags struct {
	*trustFlags
	reason                           string
	yes, dryRun, leaveDamage, asJSON bool
}

func addKeepFlags(cmd *cobra.Command) *keepFlags {
	f := &keepFlags{trustFlags: addTrustFlags(cmd)}
	cmd.Flags().StringVar(&f.reason, "reason", "", "why, as `text` that stays in the log")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVarP(&f.dryRun, "dry-run", "n", false, "only show what would be done")
	cmd.Flags().BoolVar(&f.leaveDamage, "leave-damage", false, "go on in a log that does not verify, leaving what is damaged as it is")
	cmd.Flags().BoolVar(&f.asJSON, "json", false, "print the outcome as JSON")
	return f
}

// withKeeper runs change with the right to change the log. A refusal over damage exits 1.
func (a *App) withKeeper(f *keepFlags, change func(*keep.Keeper, *config.Config) error) error {
	paths, cfg, err := a.settings()
	if err != nil {
		return err
	}
	o, err := a.verifyOptions(f.trustFlags)
	if err != nil {
		return err
	}
	k, err := keep.Open(a.writer(paths), cfg)
	if err != nil {
		return err
	}
	defer k.Close()
	k.Keys, k.LeaveDamage, k.Progress = o.Keys, f.leaveDamage, o.Source.Progress
	if err = change(k, cfg); errors.As(err, new(*keep.DamageError)) {
		a.note("%v", err)
		a.note("`audit-logger verify` lists the damage, and --leave-damage works around it")
		a.note("once the damaged days are old, `audit-logger prune --admit-damage` deletes them and says so in the log")
		return ExitFinding
	}
	return err
}

// say prints a line for people. Under --json it goes to stderr, where a question may follow it.
func (f *keepFlags) say(a *App, when bool, format string, args ...any) {
	if w := a.Stdout; when {
		if f.asJSON {
			w = a.Stderr
		}
		fmt.Fprintln(w, plain.Line(fmt.Sprintf(format, args...)))
	}
}

func (f *keepFlags) sayTranscripts(a *App, t keep.Transcripts) {
	f.say(a, len(t.Files) > 0, "Took the same out of %s.", plain.Count(len(t.Files), "transcript"))
	for _, path := range t.Edited {
		a.note("%s was edited after it was written, and may still hold the text: look at it", path)
	}
}

// carryOut asks if need be, and applies a plan. An empty plan is applied unasked: it only tidies up after a crash.
func (f *keepFlags) carryOut(a *App, plan any, empty bool, question string, apply func() error) (done bool, err error) {
	if done = !f.dryRun; done && !f.yes && !empty {
		if done, err = a.confirm(question); err != nil {
			return false, err
		}
	}
	if done {
		if err := apply(); err != nil {
			return false, err
		}
	}
	f.say(a, !done && !empty, "Nothing was changed.")
	if f.asJSON {
		err = a.printJSON(map[string]any{"applied": done && !empty, "plan": plan})
	}
	return done, err
}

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
	read, flags := addReadFlags(cmd), addKeepFlags(cmd)
	_ = cmd.MarkFlagRequired("reason")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if strings.TrimSpace(args[0]) == "" {
			return errors.New("the filter is empty: write `true` to erase every record's content")
		}
		filter, err := jq.Compile(args[0], jq.WithEnviron(os.Environ))
		if err != nil {
			return err
		}
		return a.withKeeper(flags, func(k *keep.Keeper, _ *config.Config) error {
			source, err := a.source(read, nil)
			if err != nil {
				return err
			}
			e, err := k.PlanErase(cmd.Context(), source, filter, flags.reason)
			if err != nil {
				return err
			}
			a.showErasure(flags, e)
			done, err := flags.carryOut(a, e, e.Empty(), "Erase it? This cannot be undone.", func() error { return e.Apply(cmd.Context()) })
			flags.say(a, done && !e.Empty(), "Erased the content of %s.", plain.Count(e.Records+e.Torn+e.Unfinished+e.OlderLines, "record"))
			flags.sayTranscripts(a, e.Transcripts)
			if blind := e.Failed > 0 || a.locked.Load(); err == nil && (e.Empty() && blind || e.Damaged > 0 || len(e.Transcripts.Edited) > 0) {
				return ExitFinding
			}
			return err
		})
	}
	return cmd
}

func (a *App) showErasure(f *keepFlags, e *keep.Erasure) {
	f.say(a, e.Empty(), "Found no content to erase.")
	f.say(a, e.Records > 0, "To erase: the content of %s", plain.Count(e.Records, "record"))
	for _, r := range e.Sample {
		f.say(a, e.Records > 0, "  %s", strings.Join(strings.Fields(fmt.Sprint(r.Seq, " ", r.TS, " ", r.Event, " ", r.Tool, " ", r.Session)), "  "))
	}
	f.say(a, e.Records > int64(len(e.Sample)), "  and %s more", plain.Number(e.Records-int64(len(e.Sample))))
	f.say(a, e.OlderLines > 0, "To erase: %s in adopted files", plain.Count(e.OlderLines, "line"))
	f.say(a, e.Torn > 0, "To erase: %s that a crash left, which may hold the same text", plain.Count(e.Torn, "unfinished line"))
	f.say(a, e.Unfinished > 0, "To erase: the content of %s that an earlier erase did not get to", plain.Count(e.Unfinished, "record"))
	f.say(a, e.Bare > 0, "Stays: %s that the filter matches too; only a prune removes an envelope", plain.Count(e.Bare, "envelope"))
	for _, path := range e.Strays {
		f.say(a, true, "Stays: %s, which is not one of the log's files and was not searched", path)
	}
	f.say(a, e.Damaged > 0, "Stays: %s, as evidence of the damage", plain.Count(e.Damaged, "damaged record"))
	f.say(a, e.Partners > 0, "Stays: the other half of %s, which did not match but may repeat the same params", plain.Count(e.Partners, "tool call"))
	f.say(a, e.Failed > 0, "Stays: %s on which the filter failed: %s", plain.Count(e.Failed, "record"), plain.Clip(e.Failure, 200))
	f.say(a, a.locked.Load(), "Stays: encrypted content that the filter could not read, unless its envelope matched: give --identity")
}
