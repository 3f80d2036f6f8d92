package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"audit-logger/internal/log/record"
	"audit-logger/internal/manage/stamp"
)

const whenDueFlag = "stamp-when-due"

// addStampFlags lets head have the log stamped before it prints.
func (a *App) addStampFlags(cmd *cobra.Command) {
	now := cmd.Flags().Bool("stamp", false, "first have the head time-stamped by the authority in the config")
	whenDue := cmd.Flags().Bool(whenDueFlag, false, "only stamp what waits, when it falls due (hook starts this)")
	_ = cmd.Flags().MarkHidden(whenDueFlag)
	printHead := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		if !*now && !*whenDue {
			return printHead(cmd, files)
		}
		if len(files) > 0 {
			return errors.New("--stamp adds a record to the state's own log, so it takes no files")
		}
		paths, err := a.paths()
		if err != nil {
			return err
		}
		stamper := a.stamper(paths)
		a.Detach = nil // a stamper that gives up must not start the next
		if *whenDue {
			return stamper.Linger(cmd.Context())
		}
		receipt, err := stamper.Stamp(cmd.Context())
		if _, failed := errors.AsType[*stamp.Failure](err); failed {
			a.note("%v", err)
			return ExitFinding
		}
		if err != nil {
			return err
		}
		a.note("record %d was stamped at %s, and record %d keeps the token",
			receipt.HeadSeq, record.Timestamp(receipt.Time), receipt.Seq)
		return printHead(cmd, []string{paths.Logs()})
	}
}
