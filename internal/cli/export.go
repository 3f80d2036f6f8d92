package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"audit-logger/internal/config"
	"audit-logger/internal/jq"
	"audit-logger/internal/log/keys"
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

The folder also has a standalone verifier, and report.html: a summary to read or print,
which shows and judges only what was exported.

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
		ctx, stop := untilSignal(cmd.Context()) // so that an interrupted export takes its draft away
		defer stop()
		contents := export.Options{Content: filter, Model: a.model(), Authorities: a.ownAuthorities()}
		result, err := export.Write(ctx, *out, o, contents)
		switch {
		case err != nil && ctx.Err() != nil:
			return errors.New("interrupted: nothing was exported")
		case errors.As(err, new(*export.DamageError)):
			a.note("%v", err)
			a.note("run `audit-logger repair`, narrow --since and --until, or hand over the log's files as they are")
			return ExitFinding
		case err != nil:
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

// ownAuthorities returns those that the config names, or nil. A fault there is no reason to refuse an export.
func (a *App) ownAuthorities() *keys.Authorities {
	paths, cfg, err := a.settings(config.TimestampSection)
	var authorities *keys.Authorities
	if err == nil && cfg.Timestamp.Certificate != "" {
		authorities, err = keys.ReadAuthorities(paths.Resolve(cfg.Timestamp.Certificate))
	}
	if err != nil {
		a.note("the report will not check time-stamps: %v", err)
		return nil
	}
	return authorities
}
