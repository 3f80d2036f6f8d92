package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"audit-logger/internal/action"
	"audit-logger/internal/judge"
	"audit-logger/internal/judge/policy"
	"audit-logger/internal/plain"
	"audit-logger/internal/view/report"
)

func init() { register("policy", newPolicy) }

func newPolicy(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "policy",
		GroupID: groupJudge,
		Short:   "Check and try out the policy that can stop tool calls",
		Long: `With a policy.yaml in <state>/audit-logger, each tool call is allowed, denied or
held for approval before it runs. Edits apply at once, so try them on a copy first.`,
		Example: `  audit-logger policy init
  audit-logger policy check draft.yaml
  audit-logger policy test draft.yaml --since 7d`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newPolicyInit(a), newPolicyCheck(a), newPolicyTest(a))
	return cmd
}

func newPolicyInit(a *App) *cobra.Command {
	return &cobra.Command{
		Use:   "init [POLICY]",
		Short: "Write a starter policy, and show what it would have stopped last week",
		Long: `Writes a short policy that denies what is never wanted, asks an owner before an action
that is steered, dangerous or beyond undoing, and lets ordinary work pass. It is in
force at once, unless you name another file to write.`,
		Example: "  audit-logger policy init\n  audit-logger policy init draft.yaml",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			paths, err := a.paths()
			if err != nil {
				return err
			}
			path := cmp.Or(strings.Join(args, ""), paths.Policy())
			p, err := policy.WriteStarter(path)
			if err != nil {
				return err
			}
			fmt.Fprint(a.Stdout, report.Starter(path, path == paths.Policy()))
			source, err := a.source(&readFlags{since: "7d"}, nil)
			if err != nil {
				return err
			}
			err = a.testPolicy(cmd.Context(), p, judge.Scope{Source: source}, false)
			if errors.Is(err, ExitFinding) {
				return nil // nothing has gone wrong
			}
			return err
		},
	}
}

// loadPolicy reads the named file, or else the one in force.
func (a *App) loadPolicy(path string) (*policy.Policy, string, error) {
	if path == "" {
		paths, err := a.paths()
		if err != nil {
			return nil, "", err
		}
		path = paths.Policy()
	}
	p, err := policy.Load(path)
	if errors.Is(err, policy.ErrNone) {
		err = fmt.Errorf("%w at %s: `audit-logger policy init` writes one to start from", err, path)
	}
	return p, path, err
}

func newPolicyCheck(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [POLICY]",
		Short: "Validate a policy file, and warn of rules that may not do what they seem to",
		Long: `Validates a policy file, by default the one in force. It exits 1 if the file is
broken, which denies every call, or has a rule that can never match.`,
		Example: `  audit-logger policy check
  audit-logger policy check draft.yaml`,
		Args: cobra.MaximumNArgs(1),
	}
	asJSON := cmd.Flags().Bool("json", false, "print the result as JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.checkPolicy(cmd.Context(), strings.Join(args, ""), *asJSON)
	}
	return cmd
}

func (a *App) checkPolicy(ctx context.Context, file string, asJSON bool) error {
	p, path, err := a.loadPolicy(file)
	if errors.Is(err, policy.ErrNone) || path == "" {
		return err
	}
	if err == nil {
		err = p.Faults(a.model())
	}
	if err != nil {
		return a.failPolicy(path, err, asJSON)
	}
	source, err := a.source(&readFlags{}, nil)
	if err != nil {
		return err
	}
	warnings, err := p.Warnings(ctx, a.model(), source)
	if err != nil {
		return err
	}
	return a.printAs(asJSON, report.NewChecked(p, path, warnings))
}

func (a *App) failPolicy(path string, fault error, asJSON bool) error {
	fmt.Fprintf(a.Stderr, "audit-logger: %s\n", plain.Block(fault.Error()))
	if asJSON {
		if err := a.printJSON(map[string]any{"ok": false, "file": path, "error": fault.Error()}); err != nil {
			return err
		}
	}
	return ExitFinding
}

// printAs prints a result as a line of JSON, or as its text.
func (a *App) printAs(asJSON bool, result fmt.Stringer) error {
	if asJSON {
		return a.printJSON(result)
	}
	_, err := io.WriteString(a.Stdout, result.String())
	return err
}

func newPolicyTest(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test [POLICY.yaml] [FILE|FOLDER|-]...",
		Short: "Replay the log, and show the calls that a policy would have stopped",
		Long: `Replays the log's tool calls against a policy, by default the one in force. It
changes nothing, and exits 1 if a call would have been denied or held for approval.`,
		Example: `  audit-logger policy test
  audit-logger policy test draft.yaml --since 7d
  audit-logger policy test draft.yaml --json | jq -r .rule | sort | uniq -c`,
	}
	read, filter := addReadFlags(cmd), addFilterFlags(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print each stopped call as a line of JSON")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		var path string
		if len(files) > 0 && namesPolicy(files[0]) {
			path, files = files[0], files[1:]
		}
		p, _, err := a.loadPolicy(path)
		if err != nil {
			return err
		}
		source, err := a.source(read, files)
		if err != nil {
			return err
		}
		if err := filter.Check(); err != nil {
			return err
		}
		return a.testPolicy(cmd.Context(), p, judge.Scope{Source: source, Filter: *filter}, *asJSON)
	}
	return cmd
}

func namesPolicy(file string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(file)))
}

func (a *App) testPolicy(ctx context.Context, p *policy.Policy, scope judge.Scope, asJSON bool) error {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(judgeMemory))
	tally, err := p.Replay(ctx, a.model(), scope, func(stopped *action.Action, v policy.Verdict) error {
		return a.printAs(asJSON, report.NewStopped(stopped, v))
	})
	if err == nil && !asJSON {
		_, err = io.WriteString(a.Stdout, report.Tally(tally))
	}
	if err != nil {
		return err
	}
	for _, note := range report.TallyNotes(tally) {
		a.note("%s", note)
	}
	if tally.Denied+tally.Asked > 0 {
		return ExitFinding
	}
	return nil
}
