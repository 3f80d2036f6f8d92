package verify

import (
	"fmt"
	"io"
	"slices"

	"audit-logger/internal/log/keys"
	"audit-logger/internal/plain"
)

// maxKeysPrinted keeps a log with a forged key on each line from flooding the terminal.
const maxKeysPrinted = 50

// Print writes the report for people.
func (r *Report) Print(w io.Writer) {
	if r.OK {
		plain.Linef(w, "OK: %s", r.Summary())
	} else {
		plain.Linef(w, "FAILED: %s", plain.Count(len(r.Problems)+r.MoreProblems, "problem"))
		r.PrintProblems(w)
		if r.Records > 0 {
			plain.Linef(w, "Read %s, %s", plain.Count(r.Records, "record"), r.Days())
		}
	}
	r.printCoverage(w)
	r.PrintParties(w)
	r.printAbsences(w)
	r.PrintAccepted(w)
	for _, note := range r.Notes {
		row(w, "Note", "%s", note)
	}
	local := slices.ContainsFunc(r.Keys, func(s Signer) bool { return s.Trust == trustLocal })
	if r.OK && local && r.Heads == 0 {
		row(w, "Note", "the keys came from this machine: "+
			"against someone who controls it, give --key and --head from copies kept elsewhere")
	}
}

// PrintProblems lists the problems, indented.
func (r *Report) PrintProblems(w io.Writer) {
	for _, p := range r.Problems {
		plain.Linef(w, "  %s", p)
	}
	if r.MoreProblems > 0 {
		plain.Linef(w, "  and %s more", plain.Number(r.MoreProblems))
	}
}

// PrintAccepted lists the repair records, indented.
func (r *Report) PrintAccepted(w io.Writer) {
	for _, a := range r.Accepted {
		label := "Accepted"
		if a.Action == Mended {
			label = "Repaired"
		}
		row(w, label, "%s (record %d, %s: %s)", a.Message, a.Seq, a.TS, a.Reason)
	}
}

func row(w io.Writer, label, format string, args ...any) {
	plain.Linef(w, "  %-11s%s", label, fmt.Sprintf(format, args...))
}

// printCoverage says what was checked, and against what.
func (r *Report) printCoverage(w io.Writer) {
	if r.Records == 0 {
		return
	}
	row(w, "Records", "%d to %d, in %s of log %s", r.FirstSeq, r.LastSeq, plain.Count(r.Files, "file"), r.Log)
	for _, k := range r.Keys[:min(len(r.Keys), maxKeysPrinted)] {
		label := keys.Label(k.Fingerprint, k.Name, k.Owner)
		row(w, "Key", "%s: records %d to %d, %s", label, k.FirstSeq, k.LastSeq, trustWords(k.Trust))
	}
	if r.OK && r.Signatures < r.Records {
		row(w, "Signatures", "%s checked, enough to cover every record through its links", plain.Number(r.Signatures))
	} else {
		row(w, "Signatures", "%s checked", plain.Number(r.Signatures))
	}
	if r.OwnHead > 0 {
		row(w, "Head", "record %d, from head.json, is in the log", r.OwnHead)
	}
	if r.Heads > 0 {
		row(w, "Head", "%s found in the log", plain.Count(r.Heads, "given head"))
	}
}

// printAbsences says what the log does not show.
func (r *Report) printAbsences(w io.Writer) {
	if r.Erased > 0 {
		row(w, "Erased", "the content of %s", plain.Count(r.Erased, "record"))
	}
	if r.Withheld > 0 {
		row(w, "Withheld", "the content of %s; that of %s is here",
			plain.Count(r.Withheld, "record"), plain.Number(r.Shown))
	}
	if r.Scope == Partial && r.FirstSeq > 1 {
		row(w, "Withheld", "all before record %d", r.FirstSeq)
	}
	if r.Scope == Partial && r.Records > 0 {
		row(w, "Withheld", "whatever may follow record %d", r.LastSeq)
	}
	if r.Encrypted > 0 {
		row(w, "Encrypted", "the content of %s", plain.Count(r.Encrypted, "record"))
	}
	if r.Pruned > 0 {
		row(w, "Pruned", "records 1 to %d", r.Pruned)
	}
	if r.PrunedDamaged > 0 {
		row(w, "Pruned", "%s that did not verify, by the prune's own account",
			plain.Count(r.PrunedDamaged, "damaged file"))
	}
	if r.Gaps > 0 {
		row(w, "Gaps", "%s not recorded in full, by the logger's own account", plain.Count(r.LostEvents, "event"))
	}
	if r.OlderFiles > 0 {
		row(w, "Unsigned", "%s in %s of an older logger",
			plain.Count(r.OlderLines, "line"), plain.Count(r.OlderFiles, "adopted file"))
	}
}

func trustWords(trust string) string {
	switch trust {
	case trustNamed:
		return "named by you"
	case trustBundled:
		return "listed in the bundle"
	case trustLocal:
		return "from the state's own folder"
	case trustRotated:
		return "handed the log by the key before"
	}
	return "not trusted"
}
