package export

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"audit-logger/internal/plain"
)

// Print says what was written to dir, and what the auditor needs.
func (r *Result) Print(w io.Writer, dir string) {
	report := r.Report
	plain.Linef(w, "Exported %s (%d to %d, %s) to %s, %s with content.", plain.Count(report.Records, "record"),
		report.FirstSeq, report.LastSeq, report.Days(), dir, plain.Number(report.Shown))
	plain.Linef(w, "A summary to read or print: %s", filepath.Join(dir, reportName))
	plain.Linef(w, "Confirm this key's fingerprint to the auditor by another way: %s", strings.Join(r.Trust, ", "))
	plain.Linef(w, "To check it, in that folder: %s", r.Command())
}

// Caveats returns what the owner should know before handing the export over.
func (r *Result) Caveats() (caveats []string) {
	if r.LaterDamage != "" {
		caveats = append(caveats, "these days verify, but a later one does not: "+r.LaterDamage)
	}
	if r.RangeEnd > 0 {
		caveats = append(caveats, fmt.Sprintf("the range ends at record %d, but the envelopes go on to record %d, "+
			"the repair that accounts for a break in it", r.RangeEnd, r.Report.LastSeq))
	}
	if r.Failed > 0 {
		caveats = append(caveats, fmt.Sprintf("the filter failed on %s, whose content is withheld: %s",
			plain.Count(r.Failed, "record"), plain.Clip(r.Failure, 200)))
	}
	if r.Report.Encrypted > 0 {
		caveats = append(caveats, fmt.Sprintf("the content of %s is exported as it is stored, encrypted: "+
			"to read it the auditor needs the identity", plain.Count(r.Report.Encrypted, "record")))
	}
	return caveats
}
