package ship

import (
	"fmt"
	"io"

	"audit-logger/internal/plain"
)

// Print says how far the endpoint has got.
func (r Result) Print(w io.Writer) {
	plain.Linef(w, "Sent %s to %s, which has acknowledged the log up to record %d.",
		plain.Count(r.Sent, "record"), r.Endpoint, r.Seq)
}

// Print writes the outcome of each log that was read back, and then that of the local one.
func (r *ReadBack) Print(w io.Writer) {
	for _, log := range r.Logs {
		plain.Linef(w, "%s: log %s, records %d to %d, %s",
			passOrFail(log.OK), log.Log, log.FirstSeq, log.LastSeq, log.Days())
		log.PrintProblems(w)
		log.PrintAccepted(w)
		log.PrintParties(w)
		for _, note := range log.Notes {
			plain.Linef(w, "  note: %s", note)
		}
	}
	if r.Local != nil {
		fmt.Fprintln(w, "\nThe local log, with those records as its heads")
		r.Local.Print(w)
	} else {
		fmt.Fprintln(w, "\nNo local log was compared: these records hold none of it.")
	}
	for _, problem := range r.Problems {
		plain.Linef(w, "FAILED: %s", problem)
	}
	fmt.Fprintf(w, "\n%s: %s read back, with %s\n",
		passOrFail(r.OK), plain.Count(len(r.Logs), "log"), plain.Count(r.Repeats, "repeated record"))
}

func passOrFail(ok bool) string {
	if ok {
		return "OK"
	}
	return "FAILED"
}
