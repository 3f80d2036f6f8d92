package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/plain"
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
To rule that out, keep what "audit-logger head" prints elsewhere, and give it to --head.`,
		Example: `  audit-logger verify
  audit-logger verify --since 7d
  audit-logger verify --key owner.pub --head monday.json /mnt/copy/logs
  audit-logger verify --partial --key owner.pub export/`,
	}
	read, trust := addReadFlags(cmd), addTrustFlags(cmd)
	_ = cmd.Flags().MarkHidden("identity") // digests cover the encrypted bytes
	cmd.Flags().Lookup("until").Usage = "cover the log at least to this `time`; it is read to its end, since a late record can be in any later file"
	heads := cmd.Flags().StringArray("head", nil, "require each head in this `file` to be in the log")
	partial := cmd.Flags().Bool("partial", false, "accept an export or a receipt: an unbroken excerpt, with content withheld")
	all := cmd.Flags().Bool("all-signatures", false, "check every signature (about 40 times slower)")
	asJSON := cmd.Flags().Bool("json", false, "print the report as JSON")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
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
		o.Partial, o.AllSignatures = *partial, *all
		report, err := verify.Run(cmd.Context(), o)
		if err != nil {
			return err
		}
		if *asJSON {
			err = a.printJSON(report)
		} else {
			printVerified(a.Stdout, report)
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

func printVerified(w io.Writer, r *verify.Report) {
	row := func(when bool, label, format string, args ...any) {
		if when {
			fmt.Fprintf(w, "  %-11s%s\n", label, plain.Line(fmt.Sprintf(format, args...)))
		}
	}
	if r.OK {
		fmt.Fprintf(w, "OK: %s\n", r.Summary())
	} else {
		fmt.Fprintf(w, "FAILED: %s\n", plain.Count(len(r.Problems)+r.MoreProblems, "problem"))
		for _, p := range r.Problems {
			fmt.Fprintf(w, "  %s\n", plain.Line(p.String()))
		}
		if r.MoreProblems > 0 {
			fmt.Fprintf(w, "  and %s more\n", plain.Number(r.MoreProblems))
		}
		if r.Records > 0 {
			fmt.Fprintf(w, "Read %s, %s\n", plain.Count(r.Records, "record"), r.Days())
		}
	}
	row(r.Records > 0, "Records", "%d to %d, in %s of log %s", r.FirstSeq, r.LastSeq, plain.Count(r.Files, "file"), r.Log)
	local := false
	for _, k := range r.Keys[:min(len(r.Keys), 50)] {
		row(true, "Key", "%s: records %d to %d, %s", keyLabel(k.Fingerprint, k.Name, k.Owner), k.FirstSeq, k.LastSeq, trustWords(k.Trust))
		local = local || k.Trust == "local"
	}
	covered := r.OK && r.Signatures < r.Records
	row(covered, "Signatures", "%s checked, enough to cover every record through its links", plain.Number(r.Signatures))
	row(!covered && r.Records > 0, "Signatures", "%s checked", plain.Number(r.Signatures))
	row(r.OwnHead > 0, "Head", "record %d, from head.json, is in the log", r.OwnHead)
	row(r.Heads > 0, "Head", "%s found in the log", plain.Count(r.Heads, "given head"))
	row(r.Erased > 0, "Erased", "the content of %s", plain.Count(r.Erased, "record"))
	row(r.Withheld > 0, "Withheld", "the content of %s; that of %s is here", plain.Count(r.Withheld, "record"), plain.Number(r.Shown))
	row(r.Scope == verify.Partial && r.FirstSeq > 1, "Withheld", "all before record %d", r.FirstSeq)
	row(r.Scope == verify.Partial && r.Records > 0, "Withheld", "whatever may follow record %d", r.LastSeq)
	row(r.Encrypted > 0, "Encrypted", "the content of %s", plain.Count(r.Encrypted, "record"))
	row(r.Pruned > 0, "Pruned", "records 1 to %d", r.Pruned)
	row(r.PrunedDamaged > 0, "Pruned", "%s that did not verify, by the prune's own account", plain.Count(r.PrunedDamaged, "damaged file"))
	row(r.Gaps > 0, "Gaps", "%s not recorded in full, by the logger's own account", plain.Count(r.LostEvents, "event"))
	row(r.OlderFiles > 0, "Unsigned", "%s in %s of an older logger", plain.Count(r.OlderLines, "line"), plain.Count(r.OlderFiles, "adopted file"))
	for _, note := range r.Notes {
		row(true, "Note", "%s", note)
	}
	row(r.OK && local && r.Heads == 0, "Note", "the keys came from this machine: against someone who controls it, give --key and --head from copies kept elsewhere")
}

func trustWords(trust string) string {
	switch trust {
	case "named":
		return "named by you"
	case "local":
		return "from the state's own folder"
	case "rotated":
		return "handed the log by the key before"
	}
	return "not trusted"
}

func keyLabel(fingerprint, name, owner string) string {
	if about := strings.Trim(name+", "+owner, ", "); about != "" {
		return fmt.Sprintf("%s (%s)", fingerprint, plain.Clip(about, 80))
	}
	return fingerprint
}
