package prune

import (
	"io"
	"slices"

	"audit-logger/internal/plain"
)

// maxListed is how many files are named, the last one among them.
const maxListed = 10

// Print says what the prune would delete, and why it would leave any old day.
func (p *Plan) Print(w io.Writer) {
	if !p.Empty() {
		plain.Linef(w, "To delete: %s, %s bytes", plain.Count(len(p.Files), "file"), plain.Number(p.Bytes))
	} else if p.Held == "" {
		plain.Linef(w, "There is nothing to delete from before %s (UTC).", p.keepFrom)
	}
	listed := p.Files
	if n := len(listed); n > maxListed {
		listed = slices.Concat(listed[:maxListed-1], []string{"…"}, listed[n-1:])
	}
	for _, path := range listed {
		plain.Linef(w, "  %s", path)
	}
	if p.Records > 0 {
		plain.Linef(w, "That is %s, from %s to %s. The log would start at record %d.",
			plain.Count(p.Records, "signed record"), p.From, p.To, p.LastSeq+1)
	}
	if p.Held == HeldUnshipped {
		plain.Linef(w, "Stays: old days that have not been shipped yet; `audit-logger ship` sends them")
	}
}

// PrintDone says what Apply did.
func (p *Plan) PrintDone(w io.Writer) {
	if !p.Empty() {
		plain.Linef(w, "Deleted %s.", plain.Count(len(p.Files), "file"))
	}
	p.Transcripts.Print(w)
}
