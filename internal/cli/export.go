package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"audit-logger/internal/jq"
	"audit-logger/internal/manage/export"
	"audit-logger/internal/plain"
)

func init() { register("export", newExport) }

func newExport(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "export --out FOLDER [FILE|FOLDER|-]...",
		GroupID: groupProve,
		Short:   "Write a verifiable excerpt for an auditor",
		Long: `Writes a folder with every envelope in a range of time, the public keys, the key changes
that lead to the range, and its head. Content is withheld, but for the records that
--content picks. "verify --partial" checks the folder and says what is withheld.

Envelopes show who used which tool, when, in which session, and how it ended.`,
		Example: `  audit-logger export --out march --since 2027-03-01 --until 2027-03-31
  audit-logger export --out incident --since 2d --content '.sender == "1001"'`,
	}
	read, trust := addReadFlags(cmd), addTrustFlags(cmd)
	out := cmd.Flags().StringP("out", "o", "", "the new `folder` to write")
	content := cmd.Flags().String("content", "", "keep the content of the records that this jq `filter` picks; true keeps all")
	asJSON := cmd.Flags().Bool("json", false, "print the outcome as JSON")
	_ = cmd.MarkFlagRequired("out")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		o, err := a.verifyOptions(trust)
		if err != nil {
			return err
		}
		var filter *jq.Filter
		if strings.TrimSpace(*content) != "" {
			if filter, err = jq.Compile(*content, jq.WithEnviron(os.Environ)); err != nil {
				return err
			}
		}
		if o.Source, err = a.source(read, files); err != nil {
			return err
		}
		done, err := o.Source.Spool()
		if err != nil {
			return err
		}
		defer done()
		result, err := export.Write(cmd.Context(), *out, o, filter)
		if errors.As(err, new(*export.DamageError)) {
			a.note("%v", err)
			a.note("give the auditor the log's files as they are, or narrow --since and --until")
			return ExitFinding
		} else if err != nil {
			return err
		}
		if result.LaterDamage != "" {
			a.note("these days verify, but a later one does not: %s", result.LaterDamage)
		}
		if result.Failed > 0 {
			a.note("the filter failed on %s, whose content is withheld: %s", plain.Count(result.Failed, "record"), plain.Clip(result.Failure, 200))
		}
		if result.Report.Encrypted > 0 {
			a.note("the content of %s is exported as it is stored, encrypted: to read it the auditor needs the identity", plain.Count(result.Report.Encrypted, "record"))
		}
		if *asJSON {
			return a.printJSON(result)
		}
		r := result.Report
		fmt.Fprintf(a.Stdout, "Exported %s (%d to %d, %s) to %s, %s with content.\n",
			plain.Count(r.Records, "record"), r.FirstSeq, r.LastSeq, r.Days(), plain.Line(*out), plain.Number(r.Shown))
		fmt.Fprintf(a.Stdout, "Confirm this key's fingerprint to the auditor by another way: %s\n", strings.Join(result.Trust, ", "))
		fmt.Fprintf(a.Stdout, "To check it, in that folder: %s\n", result.Command())
		return nil
	}
	return cmd
}
