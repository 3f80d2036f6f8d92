package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"audit-logger/internal/log/verify"
	"audit-logger/internal/plain"
)

func init() { register("head", newHead) }

func newHead(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "head [FILE|FOLDER|-]...",
		GroupID: groupProve,
		Short:   "Print the last record's envelope, to keep elsewhere",
		Long: `Prints the log's last signed envelope, which holds no content and stands for every
record before it. Keep it where the agent cannot write. "verify --head" then shows
that the log up to here was not cut or rewritten, even by someone with the key.

The newest days are checked first. If they fail, it still prints the last record
that has a good signature, says what is wrong, and exits 1.`,
		Example: `  audit-logger head >> /mnt/elsewhere/heads.jsonl
  audit-logger head --stamp
  audit-logger verify --head /mnt/elsewhere/heads.jsonl`,
	}
	trust := addTrustFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		o, err := a.verifyOptions(trust)
		if err != nil {
			return err
		}
		files = a.filesOrPipe(files)
		o.Source.Paths, o.Source.Stdin, o.Source.Since = files, a.Stdin, time.Now()
		report, err := verify.Run(cmd.Context(), o)
		if err != nil {
			return err
		}
		if report.Head != nil {
			head := report.Head.Head()
			if isTerminal(a.Stdout) {
				head = plain.JSON(head)
			}
			_, err = fmt.Fprintf(a.Stdout, "%s\n", head)
		}
		if !report.OK {
			a.note("the log does not verify: %s", report.Summary())
			return ExitFinding
		}
		return err
	}
	a.addStampFlags(cmd)
	return cmd
}
