// Package doctor checks that an installation records, and gives the command that mends each fault.
//
// A line that we wrote ourselves would prove nothing, so it writes none. The
// proof is OpenClaw's own ledger of tool calls, each of which the log must hold.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"audit-logger/internal/host/openclaw/install"
)

// Status is a check's outcome. Only Fail makes the examination fail.
type Status string

// The outcomes.
const (
	OK   Status = "ok"
	Warn Status = "warn"
	Fail Status = "fail"
)

// Check is one finding.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"` // a shell command
}

// Report is all that an examination found.
type Report struct {
	OK     bool    `json:"ok"`
	Checks []Check `json:"checks"`
	// Calls counts our tool calls in the period, and Unpaired those of them without a result.
	Calls    int `json:"calls"`
	Unpaired int `json:"unpaired"`
	// Compared counts OpenClaw's calls in the period, and Missing names those that the log lacks.
	Compared int        `json:"compared"`
	Missing  []HostCall `json:"missing"`
}

// Options says what to examine.
type Options struct {
	install.Target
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
	layout install.Layout
	report *Report
}

// Examine runs every check. It changes nothing.
func Examine(ctx context.Context, o Options) *Report {
	e := &exam{o, install.Locate(o.Target), &Report{Missing: []HostCall{}}}
	host, err := install.FindHost(ctx, o.Target)
	var settings *install.Settings
	if err == nil {
		settings, err = host.Settings(ctx)
	}
	e.add("openclaw", e.checkHost(host, err))
	e.add("binary", e.checkBinary(ctx))
	if err == nil {
		e.add("hook", e.checkHook(ctx, host, settings.Hooks))
		e.add("plugin", e.checkPlugin(ctx, host, settings.Plugins))
		e.add("access", e.checkAccess(settings.Plugins))
	}
	e.add("versions", e.checkVersions(ctx))
	e.add("modes", e.checkModes())
	e.add("key", e.checkKey())
	e.add("config", e.checkConfig())
	e.add("policy", e.checkPolicy())
	e.add("disk", e.checkDisk())
	e.add("chain", e.checkChain(ctx))
	e.checkShipping(ctx)
	e.checkCapture(ctx, host)
	e.report.OK = !slices.ContainsFunc(e.report.Checks, func(c Check) bool { return c.Status == Fail })
	return e.report
}

func (e *exam) add(name string, c Check) {
	c.Name = name
	e.report.Checks = append(e.report.Checks, c)
}

func fine(format string, args ...any) Check { return finding(OK, "", format, args...) }

func finding(status Status, fix, format string, args ...any) Check {
	return Check{Status: status, Detail: fmt.Sprintf(format, args...), Fix: fix}
}

// ours and theirs return command lines for audit-logger and for openclaw.
func (e *exam) ours(args ...string) string   { return e.Command(install.ID, args...) }
func (e *exam) theirs(args ...string) string { return e.Command("openclaw", args...) }

func edit(path string) string { return "${EDITOR:-vi} " + install.Quote(path) }
