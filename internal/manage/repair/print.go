package repair

import (
	"cmp"
	"fmt"
	"io"

	"audit-logger/internal/plain"
)

// tally counts the lines of a file that is to go, by what they are.
type tally struct {
	records int64 // that the mended log has, whole
	padded  int64
	// These become evidence.
	unsigned, altered, branch, forged int64

	restores string // the pinned file that this is a copy of
}

func (t *tally) setAside() int64 { return t.unsigned + t.altered + t.branch + t.forged }

// describe fills in what the plan tells the owner.
func (p *Plan) describe(s *survey, staged *staging) {
	p.Findings = []Finding{}
	for _, e := range s.chosen {
		if s.sources[e.source].role != listed {
			p.PutBack++
			p.firstBack = cmp.Or(p.firstBack, e.seq)
		}
	}
	for _, source := range s.sources {
		p.SetAside += source.tally.setAside()
		p.rewrites = p.rewrites || source.role == stray && !source.stays
		for _, what := range source.story() {
			p.Findings = append(p.Findings, Finding{source.Path, what})
		}
	}
	p.rewrites = p.rewrites || p.PutBack > 0 || len(staged.restored) > 0
}

// story says in plain words what happened to a file, and what the repair makes of that.
func (s *source) story() (story []string) {
	t := s.tally
	tell := func(format string, args ...any) { story = append(story, fmt.Sprintf(format, args...)) }
	if t.restores != "" {
		tell("is a true copy of %s, which is put back", t.restores)
	}
	if s.role != listed && s.chosen > 0 {
		tell("has %s that the log lacks in whole or in part: put back", plain.Count(s.chosen, "record"))
	}
	if s.Packed() {
		tell("was not read, because only gzip is: unpack it first, or its records count as missing")
	}
	if s.stays {
		return story
	}
	if s.role == stray {
		tell("is not one of the log's files: taken in, and removed")
	}
	if s.broken {
		tell("is an archive that breaks off: what can be read is saved, and the archive is set aside")
	}
	if s.role == listed && s.found > 0 && !s.wellNamed() {
		tell("is not named for its day, %s: renamed", s.day)
	}
	if repeats := t.records - s.chosen; repeats > 0 && s.role != twin {
		tell("has %s that the log has anyway, as a copy or a restored backup would: kept once",
			plain.Count(repeats, "record"))
	}
	if t.padded > 0 {
		tell("has %s with CRLF, a byte order mark or spacing, as an editor leaves them: cleaned",
			plain.Count(t.padded, "line"))
	}
	if t.altered > 0 {
		tell("has %s with altered content, or more than one record: set aside, while what is signed in it stays",
			plain.Count(t.altered, "line"))
	}
	if t.branch > 0 {
		tell("has %s of another history, as after a restore: set aside", plain.Count(t.branch, "signed record"))
	}
	if t.forged > 0 {
		tell("has %s that no trusted key signed in this form: set aside", plain.Count(t.forged, "record"))
	}
	if t.unsigned > 0 {
		tell("has %s with no signed record: set aside", plain.Count(t.unsigned, "line"))
	}
	if len(story) == 0 && s.role == listed && !s.Current() {
		tell("lacks records that were found elsewhere, or has its own out of place: written anew")
	}
	return story
}

// maxFindings keeps a year of files that were all saved with CRLF from hiding the question.
const maxFindings = 30

// Print says what happened, and what the owner is asked to sign for.
func (p *Plan) Print(w io.Writer) {
	if p.Empty() {
		plain.Linef(w, "There is nothing to repair: %s.", p.report.Summary())
		return
	}
	if !p.report.OK {
		plain.Linef(w, "The log does not verify: %s", p.report.Summary())
	}
	for _, f := range p.Findings[:min(len(p.Findings), maxFindings)] {
		plain.Linef(w, "  %s %s", f.File, f.What)
	}
	if more := len(p.Findings) - maxFindings; more > 0 {
		plain.Linef(w, "  and %s more, which --json lists", plain.Number(more))
	}
	if p.SetAside > 0 {
		plain.Linef(w, "To set aside: %s, kept as evidence beside the log", plain.Count(p.SetAside, "line"))
	}
	for _, damage := range p.Accept {
		plain.Linef(w, "To accept: %s", damage)
	}
	if len(p.Accept) == 0 {
		plain.Linef(w, "Nothing more is missing.")
	} else {
		plain.Linef(w, "Every later verify will list that. If you have a backup, name its logs folder after `repair`.")
	}
}

// PrintDone says what Apply did.
func (p *Plan) PrintDone(w io.Writer) {
	if p.Empty() {
		return
	}
	for _, path := range p.Evidence {
		plain.Linef(w, "Evidence: %s", path)
	}
	plain.Linef(w, "Repaired: %s.", p.after.Summary())
	if p.firstBack > 0 && p.editor.Config.Ship.Endpoint != "" {
		plain.Linef(w, "The endpoint may lack what was put back: `audit-logger ship --from %d` sends it.", p.firstBack)
	}
}
