package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"audit-logger/internal/manage/amend"
	"audit-logger/internal/manage/repair"
)

func init() { register("repair", newRepair) }

func newRepair(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "repair --reason TEXT [FILE|FOLDER]...",
		GroupID: groupKeep,
		Short:   "Mend a log that does not verify, and sign for what is lost",
		Long: `Says what happened to the log, and asks. It then puts back every authentic record that
it finds in the log's folder and in the files and folders that you name, such as a backup.
Lines that do not belong are kept as evidence, and signed records state what is still
missing or altered. "verify" then passes, and lists what was accepted every time.

Damage that you cannot explain may be an attack: look into it before you sign for it.`,
		Example: `  audit-logger repair --reason "a cleanup job deleted old days" --dry-run
  audit-logger repair --reason "restored after a disk failure" /mnt/backup/logs`,
	}
	flags := addAmendFlags(cmd)
	_ = cmd.MarkFlagRequired("reason")
	cmd.RunE = func(cmd *cobra.Command, elsewhere []string) error {
		return a.withEditor(flags, func(editor *amend.Editor) error {
			plan, err := repair.NewPlan(cmd.Context(), editor, elsewhere, flags.reason)
			if errors.As(err, new(*repair.Refusal)) {
				a.note("%v", err)
				return ExitFinding
			}
			if err != nil {
				return err
			}
			return a.carryOut(cmd.Context(), flags, plan, "Repair the log, and sign for this?")
		})
	}
	return cmd
}
