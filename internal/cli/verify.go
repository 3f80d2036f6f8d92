package cli

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/verify"
)

func init() { register("verify", newVerify) }

// trustFlags say whose signatures count.
type trustFlags struct{ files, folders []string }

func addTrustFlags(cmd *cobra.Command) *trustFlags {
	f := &trustFlags{}
	cmd.Flags().StringArrayVar(&f.files, "key", nil, "trust the public key in this `file` (default: the state's own keys)")
	cmd.Flags().StringArrayVar(&f.folders, "keys-dir", nil, "trust every .pub file in this `folder`")
	return f
}

// verifyOptions returns the options to check the state's log with the flags' keys.
func (a *App) verifyOptions(f *trustFlags) (o verify.Options, err error) {
	if o.Keys, err = keys.Gather(f.files, f.folders); err != nil {
		return o, err
	}
	o.Source.Progress = a.showProgress()
	paths, err := a.paths()
	o.State = paths.Home
	return o, err
}

func newVerify(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "verify [FILE|FOLDER|-]...",
		GroupID: groupProve,
		Short:   "Check that the log is whole and unchanged",
		Long: `Checks every record's framing, sequence, link and digest, the files' names, and
enough signatures to cover them all. It needs public keys only, and is safe while
the gateway writes. It exits 1 when the log does not verify.

Whoever holds the signing key can rewrite the log, and anyone can cut its end.
To rule that out, keep what "audit-logger head" prints elsewhere, and give it to --head.
Time-stamps expose a rewrite too, under --tsa and --stamped-within, but never a cut end.`,
		Example: `  audit-logger verify
  audit-logger verify --since 7d
  audit-logger verify --key owner.pub --head monday.json /mnt/copy/logs
  audit-logger verify --tsa authority.pem --stamped-within 15m
  audit-logger verify --bundle fleet.jsonl --key signer.pub /mnt/copy/logs
  audit-logger verify --partial --key owner.pub export/`,
	}
	read, trust := addReadFlags(cmd), addTrustFlags(cmd)
	_ = cmd.Flags().MarkHidden("identity") // digests cover the encrypted bytes
	cmd.Flags().Lookup("until").Usage = "cover the log at least to this `time`; " +
		"it is read to its end, since a late record can be in any later file"
	audit := addAuditFlags(cmd)
	heads := cmd.Flags().StringArray("head", nil, "require each head in this `file` to be in the log")
	partial := cmd.Flags().Bool("partial", false,
		"accept an export or a receipt: an unbroken excerpt, with content withheld")
	all := cmd.Flags().Bool("all-signatures", false, "check every signature (about 40 times slower)")
	asJSON := cmd.Flags().Bool("json", false, "print the report as JSON")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		if !slices.Contains(*heads, "-") {
			files = a.filesOrPipe(files)
		}
		read.takesPipe = false
		o, err := a.verifyOptions(trust)
		// An auditor who names the files and the keys needs no state folder.
		if err != nil && (len(o.Keys) == 0 || len(files) == 0) {
			return err
		}
		if o.Source, err = a.source(read, files); err != nil {
			return err
		}
		for _, path := range *heads {
			more, err := a.readHeads(path)
			if err != nil {
				return fmt.Errorf("--head %s: %w", path, err)
			}
			o.Heads = append(o.Heads, more...)
		}
		if err := audit.apply(cmd, &o); err != nil {
			return err
		}
		o.Partial, o.AllSignatures = *partial, *all
		report, err := verify.Run(cmd.Context(), o)
		if err != nil {
			return err
		}
		if *asJSON {
			err = a.printJSON(report)
		} else {
			report.Print(a.Stdout)
		}
		if !report.OK {
			return ExitFinding
		}
		return err
	}
	return cmd
}

func (a *App) readHeads(path string) ([]verify.Head, error) {
	if path == "-" {
		return verify.ReadHeads(a.Stdin)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return verify.ReadHeads(f)
}
