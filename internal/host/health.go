package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"strings"
	"time"

	"audit-logger/internal/log/record"
)

// Status is a check's outcome. Only Fail makes an examination fail.
type Status string

// The outcomes.
const (
	OK   Status = "ok"
	Warn Status = "warn"
	Fail Status = "fail"
)

// Check is one finding of an examination.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"` // a shell command
}

// Fine returns a check that passed.
func Fine(format string, args ...any) Check { return Finding(OK, "", format, args...) }

// Finding returns a check with the command that mends it.
func Finding(status Status, fix, format string, args ...any) Check {
	return Check{Status: status, Detail: fmt.Sprintf(format, args...), Fix: fix}
}

// Named returns the check under a name.
func (c Check) Named(name string) Check {
	c.Name = name
	return c
}

// Health is what a host finds of its installation.
type Health struct {
	Checks []Check
	// Files are those whose writer decides what is recorded.
	Files []string
	// Installed is when recording was first set up, if that is known.
	Installed time.Time
	// OpenLedger, if the host keeps its own account of tool calls, reads it.
	OpenLedger func(context.Context, Period) Ledger
}

// Period is the time in which the log should hold every call.
type Period struct {
	Since time.Time
	// FirstRecord is when the log begins.
	FirstRecord time.Time
	// Chosen says that the user named the period, and will wait for all of it.
	Chosen bool
	// Progress, if set, hears how many rows of a long ledger have been read.
	Progress func(rows int)
}

// Ledger is a host's own account of its tool calls, each of which the log must hold.
type Ledger interface {
	// See hears of the log's records, in order.
	See(r *record.Record)
	// Compare comes after the last record. Actions is how many the log has in the period.
	Compare(actions int) Comparison
}

// Comparison is what a ledger shows of the log.
type Comparison struct {
	Checks []Check
	// Compared counts the ledger's calls, and Missing names those that the log lacks.
	Compared int
	Missing  []Call
}

// Call is a tool call in a ledger.
type Call struct {
	TS      string `json:"ts"`
	Tool    string `json:"tool"`
	Session string `json:"session,omitempty"`
	Run     string `json:"run"`
	// CallHash is "sha256:" and the hash of the call's id.
	CallHash string `json:"call_hash,omitempty"`
}

// CheckBinary runs the binary that hosts run. It returns that one's version, or "".
func (s Site) CheckBinary(ctx context.Context) (check Check, version string) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, s.Binary(), "--version")
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	version, ours := strings.CutPrefix(strings.TrimSpace(string(out)), Program+" version ")
	fix := s.Command("install")
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Finding(Fail, fix, "%s is missing, so nothing is recorded", s.Binary()), ""
	case err != nil:
		return Finding(Fail, fix, "%s does not run: %v", s.Binary(), err), ""
	case !ours:
		return Finding(Fail, fix, "%s does not run: it is some other program", s.Binary()), ""
	}
	return Fine("%s", s.Binary()), version
}
