package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"audit-logger/internal/judge/policy"
	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

func init() { register("policy", newPolicy) }

func newPolicy(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "policy",
		GroupID: groupJudge,
		Short:   "Check and try out the policy that can stop tool calls",
		Long: `With a policy.yaml in <state>/audit-logger, each tool call is allowed, denied or
held for approval before it runs. Edits apply at once, so try them on a copy first.

  version: 1
  default_action: allow
  rules:
    - id: nothing-dangerous
      match: {risk: high}
      action: deny
      reason: This looks dangerous`,
		Example: `  audit-logger policy check draft.yaml
  audit-logger policy test draft.yaml --since 7d`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newPolicyCheck(a), newPolicyTest(a))
	return cmd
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
		err = fmt.Errorf("%w at %s: `audit-logger policy --help` shows one to start from", err, path)
	}
	return p, path, err
}

func newPolicyCheck(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [POLICY]",
		Short: "Validate a policy file, and warn of rules that may not do what they seem to",
		Long:  "Validates a policy file, by default the one in force. It exits 1 if the file is\nbroken: such a file denies every call.",
		Example: `  audit-logger policy check
  audit-logger policy check draft.yaml`,
		Args: cobra.MaximumNArgs(1),
	}
	asJSON := cmd.Flags().Bool("json", false, "print the result as JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, path, err := a.loadPolicy(strings.Join(args, ""))
		if errors.Is(err, policy.ErrNone) || path == "" {
			return err
		}
		if err != nil {
			fmt.Fprintf(a.Stderr, "audit-logger: %s\n", plain.Block(err.Error()))
			if *asJSON {
				return cmp.Or(a.printJSON(map[string]any{"ok": false, "file": path, "error": err.Error()}), error(ExitFinding))
			}
			return ExitFinding
		}
		source, err := a.source(&readFlags{}, nil)
		if err != nil {
			return err
		}
		warnings, err := p.Warnings(cmd.Context(), source)
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(map[string]any{"ok": true, "file": path, "name": p.Name, "policy": p.Hash, "rules": p.Rules(), "warnings": append([]string{}, warnings...)})
		}
		fmt.Fprintf(a.Stdout, "OK: %s has %s, and by default it %s\nIts hash in records is %s\n", plain.Line(path), plain.Count(p.Rules(), "rule"),
			map[string]string{policy.Allow: "allows", policy.Ask: "asks", policy.Deny: "denies"}[p.Default], p.Hash)
		for _, warning := range warnings {
			fmt.Fprintf(a.Stdout, "warning: %s\n", plain.Line(warning))
		}
		return nil
	}
	return cmd
}

// stoppedCall is a line of `policy test --json`.
type stoppedCall struct {
	Seq     int64  `json:"seq"`
	TS      string `json:"ts"`
	Tool    string `json:"tool"`
	Sender  string `json:"sender,omitempty"`
	Session string `json:"session,omitempty"`
	policy.Verdict
	Params any `json:"params,omitempty"`
}

func newPolicyTest(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test [POLICY.yaml] [FILE|FOLDER|-]...",
		Short: "Replay the log, and show the calls that a policy would have stopped",
		Long:  "Replays the log's tool calls against a policy, by default the one in force. It\nchanges nothing, and exits 1 if a call would have been denied or held for approval.",
		Example: `  audit-logger policy test
  audit-logger policy test draft.yaml --since 7d
  audit-logger policy test draft.yaml --json | jq -r .rule | sort | uniq -c`,
	}
	read := addReadFlags(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print each stopped call as a line of JSON")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		var path string
		if len(files) > 0 && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(files[0]))) {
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
		tally, err := p.Replay(cmd.Context(), a.model(), source, func(r *record.Record, v policy.Verdict) error {
			if *asJSON {
				return a.printJSON(stoppedCall{r.Seq, r.TS, r.Tool, r.Sender, r.Session, v, r.Params()})
			}
			_, err := fmt.Fprintf(a.Stdout, "#%-6d %s  %-4s  %s  %s  %s %s\n", r.Seq, r.Time().Local().Format(time.DateTime), v.Decision, ruleLabel(v.Rule),
				plain.Clip(cmp.Or(r.Sender, "-"), 40), plain.Clip(r.Tool, 60), plain.Clip(cmp.Or(r.Param("command"), string(r.Raw("params"))), 100))
			return err
		})
		if err != nil {
			return err
		}
		if !*asJSON {
			printTally(a.Stdout, tally)
		}
		if tally.Blind > 0 {
			a.note("%s could not be judged: a rule reads arguments that the log does not show", plain.Count(tally.Blind, "call"))
		}
		if tally.Denied+tally.Asked > 0 {
			return ExitFinding
		}
		return nil
	}
	return cmd
}

func ruleLabel(id string) string { return plain.Line(cmp.Or(id, "(default_action)")) }

func printTally(w io.Writer, t policy.Tally) {
	if len(t.ByRule) > 0 {
		fmt.Fprintln(w)
	}
	fmt.Fprintf(w, "Of %s, %s would have been denied and %s held for approval.\n", plain.Count(t.Calls, "call"), plain.Number(t.Denied), plain.Number(t.Asked))
	for _, id := range slices.SortedFunc(maps.Keys(t.ByRule), func(a, b string) int { return cmp.Or(t.ByRule[b]-t.ByRule[a], strings.Compare(a, b)) }) {
		fmt.Fprintf(w, "%9s  %s\n", plain.Number(t.ByRule[id]), ruleLabel(id))
	}
}
