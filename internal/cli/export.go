package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"audit-logger/internal/jq"
	"audit-logger/internal/manage/export"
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
	content := cmd.Flags().String("content", "",
		"keep the content of the records that this jq `filter` picks; true keeps all")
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
			a.note("run `audit-logger repair`, narrow --since and --until, or hand over the log's files as they are")
			return ExitFinding
		} else if err != nil {
			return err
		}
		for _, caveat := range result.Caveats() {
			a.note("%s", caveat)
		}
		if *asJSON {
			return a.printJSON(result)
		}
		result.Print(a.Stdout, *out)
		return nil
	}
	return cmd
}
