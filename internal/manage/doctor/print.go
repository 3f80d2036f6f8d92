package doctor

import (
	"fmt"
	"io"
	"strings"

	"audit-logger/internal/action/describe"
	"audit-logger/internal/host"
	"audit-logger/internal/plain"
)

// missingShown keeps a long outage from flooding the terminal.
const missingShown = 20

// Print prints the report for people.
func (r *Report) Print(w io.Writer, style describe.Style) {
	const indent = "                "
	inks := map[host.Status]describe.Ink{host.OK: describe.Green, host.Warn: describe.Yellow, host.Fail: describe.Red}
	count := map[host.Status]int{}
	for _, c := range r.Checks {
		count[c.Status]++
		status := style.Paint(inks[c.Status], fmt.Sprintf("%-4s", c.Status))
		detail := strings.ReplaceAll(plain.Block(c.Detail), "\n", "\n"+indent)
		fmt.Fprintf(w, "%s  %-8s  %s\n", status, c.Name, detail)
		if c.Fix != "" {
			fmt.Fprintf(w, "%sfix: %s\n", indent, plain.Line(c.Fix))
		}
	}
	r.printMissing(w)
	warnings := plain.Count(count[host.Warn], "warning")
	fmt.Fprintf(w, "\n%d passed, %s, %d failed.\n", count[host.OK], warnings, count[host.Fail])
}

func (r *Report) printMissing(w io.Writer) {
	if len(r.Missing) == 0 {
		return
	}
	fmt.Fprintln(w, "\nCalls that the log lacks:")
	hidden := max(0, len(r.Missing)-missingShown)
	if hidden > 0 {
		fmt.Fprintf(w, "  %s, which --json lists, and then:\n", plain.Count(hidden, "earlier one"))
	}
	for _, c := range r.Missing[hidden:] {
		fmt.Fprintf(w, "  %s  %s  %s  run %s\n", c.TS, plain.Line(c.Tool), plain.Line(c.Session), plain.Line(c.Run))
	}
}
