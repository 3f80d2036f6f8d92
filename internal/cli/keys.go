package cli

import (
	"github.com/spf13/cobra"

	"audit-logger/internal/log/keys"
	"audit-logger/internal/manage/amend"
	"audit-logger/internal/manage/rekey"
)

func init() { register("keys", newKeys) }

func newKeys(a *App) *cobra.Command {
	cmd := newKeysShow(a)
	cmd.Use, cmd.GroupID, cmd.Short = "keys", groupProve, "Show, make and rotate signing keys"
	cmd.Long = `Shows the signing keys. The first is made when recording starts. Keys are PEM files that
OpenSSL reads. Give an auditor the first key's .pub file: signed rotations lead to the rest.

With ` + keys.PassphraseVar + ` set, a new private key is encrypted with it. The gateway
then needs the same variable, or it cannot record.`
	cmd.Example = "  audit-logger keys\n  audit-logger keys rotate"
	cmd.AddCommand(newKeysShow(a), newKeysGenerate(a), newKeysRotate(a), newKeysBundle(a))
	return cmd
}

func newKeysShow(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show",
		Short:   "List the keys, and say which is in force",
		Example: "  audit-logger keys show --json",
		Args:    cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print the list as JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		paths, err := a.paths()
		if err != nil {
			return err
		}
		list, err := rekey.List(cmd.Context(), paths)
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(list)
		}
		if len(list) == 0 {
			a.note("there are no keys in %s yet: the first record makes one, or `audit-logger keys generate`", paths.Keys())
		}
		for _, key := range list {
			key.Print(a.Stdout)
		}
		return nil
	}
	return cmd
}

func addKeyNotes(cmd *cobra.Command, name, owner *string) {
	cmd.Flags().StringVar(name, "name", "", "a `name` for the new key")
	cmd.Flags().StringVar(owner, "owner", "", "`who` answers for the new key")
}

func (a *App) noteProtected(folder keys.Dir, fingerprint string) {
	if folder.Protected(fingerprint) {
		a.note("the new key has a passphrase: "+
			"the gateway cannot record with it until %s is set to that in its environment", keys.PassphraseVar)
	}
}

func newKeysGenerate(a *App) *cobra.Command {
	var name, owner string
	cmd := &cobra.Command{
		Use:     "generate",
		Short:   "Make a key: the first of a new log, or a spare",
		Example: `  audit-logger keys generate --name "gateway 1" --owner "security team"`,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			paths, err := a.paths()
			if err != nil {
				return err
			}
			folder := a.writer(paths).Keys
			key, err := folder.Generate(name, owner)
			if err != nil {
				return err
			}
			rekey.PrintMade(a.Stdout, paths.Home, key.Fingerprint, name, owner)
			a.noteProtected(folder, key.Fingerprint)
			return nil
		},
	}
	addKeyNotes(cmd, &name, &owner)
	return cmd
}

func newKeysRotate(a *App) *cobra.Command {
	var r rekey.Rotation
	cmd := &cobra.Command{
		Use:   "rotate",
		Short: "Hand the log to a new key, and delete the old private key",
		Long: `Makes a key, and hands the log to it in a record that the old key signs. What the old key
signed stays valid, and it cannot sign later records. The gateway need not stop.

To give the new key another passphrase than the old one's, set ` + keys.NewPassphraseVar + `.`,
		Example: `  audit-logger keys rotate --name 2027`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			paths, cfg, err := a.settings()
			if err != nil {
				return err
			}
			writer := a.writer(paths)
			editor, err := amend.Open(writer, cfg)
			if err != nil {
				return err
			}
			defer editor.Close()
			r.Passphrase = a.Getenv(keys.NewPassphraseVar)
			old, next, err := rekey.Rotate(cmd.Context(), editor, r)
			if err != nil {
				return err
			}
			rekey.PrintRotated(a.Stdout, writer.Keys, old, next)
			a.noteProtected(writer.Keys, next)
			return nil
		},
	}
	addKeyNotes(cmd, &r.Name, &r.Owner)
	cmd.Flags().StringVar(&r.To, "to", "", "use the spare key with this `fingerprint`, and make none")
	cmd.MarkFlagsMutuallyExclusive("to", "name")
	cmd.MarkFlagsMutuallyExclusive("to", "owner")
	return cmd
}
