// Package doctor checks that an installation records, and gives the command that mends each fault.
//
// A line that we wrote ourselves would prove nothing, so it writes none. The
// proof is the host's own ledger of tool calls, each of which the log must hold.
package doctor

import (
	"context"
	"slices"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/host"
)

// Report is all that an examination found.
type Report struct {
	OK     bool         `json:"ok"`
	Checks []host.Check `json:"checks"`
	// Calls counts the log's actions in the period, and Unpaired those of them that lack a result.
	Calls    int `json:"calls"`
	Unpaired int `json:"unpaired"`
	// Compared counts the ledger's calls in the period, and Missing names those that the log lacks.
	Compared int         `json:"compared"`
	Missing  []host.Call `json:"missing"`
}

// Options says what to examine.
type Options struct {
	host.Site
	Hosts      []host.Host
	Model      *action.Model
	Version    string    // of this program
	Passphrase string    // for the signing key
	Since      time.Time // the start of the period; zero for as far back as the ledger goes
	Now        time.Time
	// Progress, if set, hears how much of the log has been verified, and Paging how many ledger rows have been read.
	Progress func(read, total int64)
	Paging   func(rows int)
}

// exam is one examination.
type exam struct {
	Options
	healths []host.Health  // of each host
	calls   map[string]int // in the period, by host
	report  *Report
}

// Examine runs every check. It changes nothing.
func Examine(ctx context.Context, o Options) *Report {
	e := &exam{Options: o, report: &Report{Missing: []host.Call{}}}
	for _, h := range o.Hosts {
		health := h.Examine(ctx, o.Site, o.Version)
		e.healths = append(e.healths, health)
		for _, c := range health.Checks {
			if !slices.Contains(e.report.Checks, c) { // hosts share the binary
				e.report.Checks = append(e.report.Checks, c)
			}
		}
	}
	e.add("modes", e.checkModes())
	e.add("key", e.checkKey())
	e.add("config", e.checkConfig())
	e.add("policy", e.checkPolicy())
	e.add("disk", e.checkDisk())
	e.add("chain", e.checkChain(ctx))
	e.checkShipping(ctx)
	e.checkStamping()
	e.checkCapture(ctx)
	e.report.OK = !slices.ContainsFunc(e.report.Checks, func(c host.Check) bool { return c.Status == host.Fail })
	return e.report
}

func (e *exam) add(name string, c host.Check) {
	e.report.Checks = append(e.report.Checks, c.Named(name))
}

func edit(path string) string { return "${EDITOR:-vi} " + host.Quote(path) }
