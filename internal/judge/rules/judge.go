package rules

import (
	"cmp"
	"math/bits"
	"path"
	"slices"
	"strings"

	"audit-logger/internal/action/shell"
)

const (
	// maxNesting bounds shell within interpreter code within shell.
	maxNesting = 4
	// maxNested bounds the bytes that such code, and all it expands to, may come to.
	maxNested = 6 << 20
)

// judge collects the findings of one command line or call.
type judge struct {
	*index
	met      []match
	current  subject
	depth    int
	nested   int    // bytes of code and shell judged within other code
	evidence string // if set, stands for every command's own source
	fetches  bool
	leaves   []string
	surveyed uint64 // the kinds of discovery seen so far
}

type match struct {
	order    int
	evidence string
}

// subject is a command with what has been worked out about it.
type subject struct {
	*shell.Command
	sets  [sets]uint64
	lower []string
	line  string
	urls  []string // those in its code
}

func newJudge() *judge { return &judge{index: compiled()} }

func (j *judge) script(text, dir string) (out shell.Marks) {
	complete := shell.Walk(text, dir, func(c *shell.Command) shell.Marks {
		marks := j.command(c)
		out |= marks
		return marks
	})
	if !complete {
		j.report("too-complex", text)
	}
	return out
}

// within runs f on text found inside other code, unless that has gone too far.
func (j *judge) within(text, source string, f func()) {
	if j.nested += len(text); j.depth >= maxNesting || j.nested > maxNested {
		j.report("too-complex", source)
		return
	}
	outer := j.evidence
	j.depth, j.evidence = j.depth+1, cmp.Or(outer, source)
	f()
	j.depth, j.evidence = j.depth-1, outer
}

// command applies the rules to one command, and returns the marks of its output.
func (j *judge) command(c *shell.Command) shell.Marks {
	if j.depth > 0 {
		j.nested += 16 + len(c.Stdin.Text)
		for _, a := range c.Args {
			j.nested += 4 + len(a.Text)
		}
	}
	var effects codeEffects
	if c.Language != "" && c.Language != "sh" && c.Code.Text != "" {
		effects = j.interpret(c)
	}
	if c.Stdin.Text != "" && (len(c.Writes) > 0 || c.Name == "crontab") {
		j.written(c)
	}
	s := &j.current
	*s = subject{Command: c, urls: effects.urls, lower: s.lower[:0]}
	s.sets = [sets]uint64{
		reads:   placesOf(c.Reads) | placesOf(effects.reads),
		writes:  placesOf(c.Writes) | placesOf(effects.writes),
		deletes: placesOf(c.Deletes) | placesOf(effects.deletes),
		stdin:   uint64(c.Stdin.Marks),
		code:    uint64(c.Code.Marks),
		does:    effects.acts,
	}
	in := c.Inputs() | effects.marks | readMarks(s)
	s.sets[input] = uint64(in)

	j.apply(j.byProgram[c.Name], s)
	j.apply(j.byStem[stem(c.Name)], s)
	if c.Language != "" && len(c.Operands) > 0 && c.Code.Text != c.Operand(0) {
		j.apply(j.byStem[stem(strings.ToLower(path.Base(c.Operand(0))))], s)
	}
	for k, patterns := range j.bySet {
		if kind(k) == sets || s.sets[k] != 0 {
			j.apply(patterns, s)
		}
	}
	topic := surveyTopic(s)
	if j.surveyed |= topic; topic != 0 && bits.OnesCount64(j.surveyed) >= 3 {
		j.report("host-survey", c.Source)
	}
	if topic != 0 && s.Name != "uname" { // which picks the download for a platform
		in |= profile
	}
	out := outputMarks(s, in)
	j.remember(s, out)
	return out
}

// remember notes what a command leaves behind for later calls.
func (j *judge) remember(s *subject, out shell.Marks) {
	for _, name := range s.Writes {
		if out&(downloaded|decoded|secret) != 0 && len(j.leaves) < 8 {
			j.leaves = append(j.leaves, path.Base(name))
		}
	}
	switch s.Name {
	case "himalaya", "gog", "notmuch", "mu", "lynx", "w3m", "links":
		j.fetches = true
	case "curl", "wget", "http", "https", "xh", "python", "node":
		j.fetches = j.fetches || out&downloaded != 0 && len(s.Writes) == 0 && outbound(s)
	}
}

func stem(name string) string {
	name, _, _ = strings.Cut(name, ".")
	return name
}

func (j *judge) apply(patterns []*pattern, s *subject) {
	for _, p := range patterns {
		if p.holds(s) {
			j.add(p.order, s.Source)
		}
	}
}

// report records a rule that no pattern can express.
func (j *judge) report(id, evidence string) {
	j.add(slices.IndexFunc(j.rules, func(r Rule) bool { return r.ID == id }), evidence)
}

func (j *judge) add(order int, evidence string) {
	if !slices.ContainsFunc(j.met, func(m match) bool { return m.order == order }) {
		j.met = append(j.met, match{order, cmp.Or(j.evidence, evidence)})
	}
}

func (j *judge) ranked() []Finding {
	slices.SortFunc(j.met, func(a, b match) int {
		return cmp.Or(cmp.Compare(j.rules[b.order].Severity, j.rules[a.order].Severity), cmp.Compare(a.order, b.order))
	})
	var findings []Finding
	for _, m := range j.met {
		r := &j.rules[m.order]
		findings = append(findings, Finding{r.ID, r.Severity, r.Reason, r.Technique, m.evidence})
	}
	return findings
}

// written judges text that is saved for something to run later.
func (j *judge) written(c *shell.Command) {
	text := c.Stdin.Text
	where := placesOf(c.Writes)
	if c.Name == "crontab" || where&places().launchers != 0 {
		j.within(text, c.Source, func() { j.script(launched(text), "") })
		return
	}
	language := shell.Language(c.Writes[0], text)
	if language == "" {
		return
	}
	// Saving a script is not running it, so its findings count as one lesser one.
	before, surveyed := len(j.met), j.surveyed
	j.within(text, c.Source, func() {
		if language == "sh" {
			j.script(text, "")
		} else {
			j.command(&shell.Command{Name: language, Language: language, Code: shell.Data{Text: text}})
		}
	})
	dangerous := slices.ContainsFunc(j.met[before:], func(m match) bool { return j.rules[m.order].Severity == High })
	if j.met, j.surveyed = j.met[:before], surveyed; dangerous {
		j.report("dangerous-script", c.Source)
	}
}

// launched turns the lines of a crontab or a service into plain commands.
func launched(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		switch first, rest, _ := strings.Cut(line, " "); {
		case strings.HasPrefix(line, "Exec"):
			_, line, _ = strings.Cut(line, "=")
		case strings.HasPrefix(first, "@"):
			line = strings.TrimPrefix(rest, "root ")
		case strings.Trim(first, "*/,-0123456789") == "":
			if fields := strings.SplitN(line, " ", 6); len(fields) == 6 {
				line = strings.TrimPrefix(fields[5], "root ")
			}
		}
		out.WriteString(line)
	}
	return out.String()
}

// words returns the arguments in lower case.
func (s *subject) words() []string {
	if len(s.lower) < len(s.Args) {
		for _, a := range s.Args {
			s.lower = append(s.lower, strings.ToLower(a.Text))
		}
	}
	return s.lower
}

// text returns the arguments and the literal input in lower case, with a space
// before and after each.
func (s *subject) text() string {
	if s.line == "" {
		s.line = " " + strings.Join(s.words(), " ") + " " + strings.ToLower(s.Stdin.Text) + " "
	}
	return s.line
}

// named returns the places that the operands name, whatever is done to them.
func (s *subject) named() (found uint64) {
	for _, o := range s.Operands {
		if len(o.Text) <= 4096 {
			found |= placeOf(shell.Resolve(s.Dir, o.Text))
		}
	}
	return found
}
