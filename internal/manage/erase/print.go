package erase

import (
	"fmt"
	"io"
	"strings"

	"audit-logger/internal/plain"
)

// Print says what the erase would remove, and what it would leave.
func (p *Plan) Print(w io.Writer) {
	if p.Empty() {
		plain.Linef(w, "Found no content to erase.")
	}
	if p.Records > 0 {
		plain.Linef(w, "To erase: the content of %s", plain.Count(p.Records, "record"))
		p.printSample(w)
	}
	if p.OlderLines > 0 {
		plain.Linef(w, "To erase: %s in adopted files", plain.Count(p.OlderLines, "line"))
	}
	if p.EvidenceLines > 0 {
		plain.Linef(w, "To erase: %s that a repair set aside", plain.Count(p.EvidenceLines, "line"))
	}
	if p.Torn > 0 {
		plain.Linef(w, "To erase: %s that a crash left, which may hold the same text",
			plain.Count(p.Torn, "unfinished line"))
	}
	if p.Unfinished > 0 {
		plain.Linef(w, "To erase: the content of %s that an earlier erase did not get to",
			plain.Count(p.Unfinished, "record"))
	}
	p.printStaying(w)
}

func (p *Plan) printSample(w io.Writer) {
	for _, r := range p.Sample {
		words := strings.Fields(fmt.Sprintln(r.Seq, r.TS, r.Event, r.Tool, r.Session))
		plain.Linef(w, "  %s", strings.Join(words, "  "))
	}
	if more := p.Records - int64(len(p.Sample)); more > 0 {
		plain.Linef(w, "  and %s more", plain.Number(more))
	}
}

func (p *Plan) printStaying(w io.Writer) {
	if p.Bare > 0 {
		plain.Linef(w, "Stays: %s that the filter matches too; only a prune removes an envelope",
			plain.Count(p.Bare, "envelope"))
	}
	for _, path := range p.Strays {
		plain.Linef(w, "Stays: %s, which is not one of the log's files and was not searched", path)
	}
	if p.Damaged > 0 {
		plain.Linef(w, "Stays: %s, as evidence of the damage", plain.Count(p.Damaged, "damaged record"))
	}
	if p.Unreadable > 0 {
		plain.Linef(w, "Stays: %s that a repair set aside, which only a filter on .text can match",
			plain.Count(p.Unreadable, "unreadable line"))
	}
	if p.Partners > 0 {
		plain.Linef(w, "Stays: the other half of %s, which did not match but may repeat the same params",
			plain.Count(p.Partners, "tool call"))
	}
	if p.Failed > 0 {
		plain.Linef(w, "Stays: %s on which the filter failed: %s",
			plain.Count(p.Failed, "record"), plain.Clip(p.Failure, 200))
	}
	if p.locked {
		plain.Linef(w, "Stays: encrypted content that the filter could not read, "+
			"unless its envelope matched: give --identity")
	}
}

// PrintDone says what Apply did.
func (p *Plan) PrintDone(w io.Writer) {
	if !p.Empty() {
		plain.Linef(w, "Erased the content of %s.", plain.Count(p.total(), "record"))
	}
	p.Transcripts.Print(w)
}

// FallsShort reports whether content that matched stays, or none was found in a search that could not see it all.
func (p *Plan) FallsShort() bool {
	blind := p.Failed > 0 || p.locked
	return p.Empty() && blind || p.Damaged > 0 || len(p.Transcripts.Edited) > 0
}
