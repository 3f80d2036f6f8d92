package trace

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/plain"
)

// Change is what an action puts in a file, as far as its call spells that out. Its strings are hostile.
type Change struct {
	Path string `json:"path"`
	// Diff is for an edit: each line starts with "-", "+" or a space, and "…" stands for lines that are left out.
	// The log does not hold the rest of the file, so there are no line numbers.
	Diff []string `json:"diff,omitempty"`
	// Text is for a write.
	Text string `json:"text,omitempty"`
	// SameAs, in place of either, is an earlier change's path that gets the same long text.
	SameAs string `json:"same_as,omitempty"`
}

// ChangesOf returns what an action writes.
func ChangesOf(a *action.Action) (changes []Change) {
	var texts action.Texts
	for _, e := range a.Effects() {
		if e.Kind != action.Write {
			continue
		}
		switch earlier := texts.Earlier(e); {
		case earlier != "":
			changes = append(changes, Change{Path: e.Target, SameAs: earlier})
		case e.Old != "":
			changes = append(changes, Change{Path: e.Target, Diff: diffLines(e.Old, e.Text)})
		case e.Text != "":
			changes = append(changes, Change{Path: e.Target, Text: e.Text})
		}
	}
	return changes
}

func diffLines(before, after string) (lines []string) {
	const headerLines = 4 // the command, the two names, and the first hunk's position
	unified := strings.Split(string(diff.Diff("", asLines(before), "", asLines(after))), "\n")
	for _, line := range unified[min(headerLines, len(unified)-1) : len(unified)-1] {
		if strings.HasPrefix(line, "@@") {
			line = "…"
		}
		lines = append(lines, line)
	}
	return lines
}

// asLines ends a piece of a file with a line break, which it need not have had.
func asLines(text string) []byte {
	if text == "" || strings.HasSuffix(text, "\n") {
		return []byte(text)
	}
	return []byte(text + "\n")
}

func (p *printer) change(c Change) {
	verb := "Writes "
	if c.Text == "" && c.SameAs == "" {
		verb = "Edits "
	}
	fmt.Fprintf(p, "\n%s%s\n", p.Paint(describe.Dim, verb), plain.Line(c.Path))
	if c.SameAs != "" {
		fmt.Fprintf(p, "  %s%s\n", p.Paint(describe.Dim, "the same as "), plain.Line(c.SameAs))
	}
	inks := map[byte]describe.Ink{'-': describe.Red, '+': describe.Green}
	for _, line := range c.Diff {
		p.quoted(inks[cmp.Or(line, " ")[0]], line)
	}
	if c.Text != "" {
		p.quoted("", strings.TrimSuffix(c.Text, "\n"))
	}
}

// quoted prints logged text behind a bar, so that none of its lines can pass for ours.
func (p *printer) quoted(ink describe.Ink, text string) {
	for line := range strings.SplitSeq(plain.Block(text), "\n") {
		fmt.Fprintf(p, "  %s %s\n", p.Paint(describe.Dim, "│"), p.Paint(ink, line))
	}
}
