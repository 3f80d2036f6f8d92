package export

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/view/summary"
	"audit-logger/scripts"
)

const (
	reportName   = "report.html"
	verifierName = "verify.mjs"
)

// writeGuides adds what is no evidence: the report, the README and the verifier.
func (r *Result) writeGuides(ctx context.Context, dir string, o Options) (err error) {
	e := summary.Export{Dir: dir, Check: r.Report, Steps: r.steps()}
	if r.earlier != nil {
		e.Earlier = &r.earlier.Record
	}
	if r.Report.Stamps != nil && o.Authorities != nil {
		check := r.check
		check.Stamping.Authorities = o.Authorities
		if e.Stamped, err = verify.Run(ctx, check); err != nil {
			return err
		}
	}
	page, err := summary.HTML(ctx, o.Model, e)
	if err != nil {
		return err
	}
	return errors.Join(
		put(dir, reportName, string(page)),
		put(dir, verifierName, scripts.Verifier),
		put(dir, "README.txt", r.readme()),
	)
}

func put(dir, name, text string) error { return disk.WriteFile(filepath.Join(dir, name), []byte(text)) }

// Command returns how to check the export from inside its folder.
func (r *Result) Command() string { return "audit-logger verify " + excerptFlags(r.Trust...) + " ." }

func excerptFlags(fingerprints ...string) string {
	flags := "--partial"
	for _, name := range fingerprints {
		flags += fmt.Sprintf(" --key %s/%s.pub", keysName, name)
	}
	return flags
}

// steps say how to verify the export, in the README and in the report. Their lines are wrapped for the README.
func (r *Result) steps() []summary.Step {
	flags := excerptFlags(r.Trust...)
	steps := []summary.Step{{
		Text: "Anyone can make a key. So first confirm with the log's owner, by some other way\n" +
			"than this folder, the fingerprint of:",
		Literal: strings.Join(r.Trust, "\n"),
	}, {
		Text:    "Then, in this folder, with your own copy of audit-logger:",
		Literal: r.Command(),
	}, {
		Text: "Or with Node.js alone. The script came with the folder, so read it first, or\n" +
			"compare it with scripts/verify.mjs in the project's source. It checks no time-stamps.",
		Literal: "node " + verifierName + " " + flags + " .",
	}, {
		Text: "If the log is time-stamped, get the authority's root certificate yourself, and\n" +
			"choose the longest that a record may have waited for its stamp:",
		Literal: "audit-logger verify " + flags + " --tsa authority.pem --stamped-within 15m .",
	}}
	if r.earlier == nil {
		return steps
	}
	return append(steps, summary.Step{
		Text:    "The statement of the settings from before the period is checked by itself:",
		Literal: "audit-logger verify " + excerptFlags(r.earlier.key.Fingerprint()) + " " + earlierName,
	})
}

func (r *Result) readme() string {
	text := fmt.Sprintf(`Records %d to %d of the audit log %s, %s.

Every record in that range is here as its signed envelope. A line that ends
straight after "sig" and has a "digest" had content, which was withheld or erased.

%s summarises them. Neither it nor this file is signed, or is evidence.
`, r.Report.FirstSeq, r.Report.LastSeq, r.Report.Log, r.Report.Days(), reportName)
	for _, step := range r.steps() {
		text += "\n" + step.Text + "\n\n    " + strings.ReplaceAll(step.Literal, "\n", "\n    ") + "\n"
	}
	return text
}
