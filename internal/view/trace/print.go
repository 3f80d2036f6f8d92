package trace

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"audit-logger/internal/action/describe"
	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// Text draws the tree for a terminal.
func (t *Tree) Text(style describe.Style) string {
	p := &printer{Style: style}
	t.Root.Walk(func(n *Node) { p.digits = max(p.digits, len(strconv.FormatInt(n.Seq, 10))) })
	d := &t.Target
	fmt.Fprintf(p, "%s  %s\n", p.Paint(describe.Bold, fmt.Sprintf("Record %d: %s", d.Seq, plain.Line(d.Title))),
		p.Time(d.TS, "Mon 2006-01-02 15:04:05 MST"))
	for _, fact := range [][2]string{{"from", d.Person()}, {"channel", d.Channel}, {"session", d.Session}, {"call", d.Call}} {
		if fact[1] != "" {
			fmt.Fprintf(p, "  %s %s\n", p.Paint(describe.Dim, describe.Pad(fact[0], 8)), plain.Line(fact[1]))
		}
	}
	if s := t.Steering; s != nil {
		heading := fmt.Sprintf("Steered by record %d, and no user asked for it: ", s.Seq)
		fmt.Fprintf(p, "\n%s%s\n", p.Paint(describe.Red, heading), p.Fit(s.Tool+" "+s.Detail, len(heading)))
		fmt.Fprintf(p, "  “%s”\n", plain.Line(s.Sentence))
	}
	p.day = p.Time(d.TS, time.DateOnly)
	if len(t.Earlier) > 0 {
		fmt.Fprintf(p, "\n%s\n", p.Paint(describe.Dim, "Earlier in the session"))
		for _, n := range t.Earlier {
			p.row(n, n.Description, "", "")
		}
	}
	fmt.Fprintf(p, "\n%s\n", p.Paint(describe.Dim, "Cause and effect"))
	if t.Missing > 0 {
		p.aside("", describe.Yellow, fmt.Sprintf("caused by record %d, which is not among those read", t.Missing))
	}
	p.node(t.Root, &Node{}, "", "")
	if body := strings.TrimSpace(t.Body); body != "" && !p.whole(body) {
		fmt.Fprintf(p, "\n%s\n", p.Paint(describe.Dim, fmt.Sprintf("Record %d in full", d.Seq)))
		p.quoted("", body)
	}
	for _, c := range t.Changes {
		p.change(c)
	}
	return p.String()
}

type printer struct {
	describe.Style
	strings.Builder
	digits int
	day    string // of the last row
	target string // the target's row
}

func (p *printer) whole(body string) bool { return strings.Contains(p.target, body) }

func (p *printer) margin() int { return len("> ") + p.digits + len("  15:04:05  ") }

func (p *printer) node(n, parent *Node, branch, indent string) {
	p.row(n, n.brief(parent), branch, indent)
	if n.SkippedBefore > 0 {
		p.aside(indent+"┆  ", describe.Dim, plain.Count(n.SkippedBefore, "earlier step")+" left out")
	}
	for i, c := range n.Children {
		if i < len(n.Children)-1 {
			p.node(c, n, indent+"├─ ", indent+"│  ")
		} else {
			p.node(c, n, indent+"└─ ", indent+"   ")
		}
	}
	if n.SkippedAfter > 0 {
		p.aside(indent+"   ", describe.Dim, plain.Count(n.SkippedAfter, "later step")+" left out")
	}
}

// brief words a node for its place in the tree, without what its neighbours say.
func (n *Node) brief(parent *Node) describe.Description {
	d := n.Description
	switch d.Event {
	case record.ToolResult:
		if parent.Event == record.ToolCall && parent.Tool == d.Tool {
			d.Title = "result"
		}
	case record.ToolCall:
		if n.wraps() {
			d.Detail, d.Hidden = "(wrapper)", ""
		}
	case record.RunStart:
		if parent.Event == record.UserMessage && (d.Detail == parent.Detail || d.Hidden != "") {
			d.Detail, d.Hidden = "", ""
		}
		if d.Agent != "" {
			d.Title += " of " + d.Agent
		}
		if d.Who != "" && d.Who != parent.Who {
			d.Title += " for " + d.Who
		}
	case record.LLMEnd:
		if slices.ContainsFunc(parent.Children, func(c *Node) bool {
			return c.Event == record.AssistantResponse && c.Detail == d.Detail
		}) {
			d.Detail, d.Hidden = "", ""
		}
	}
	if d.Who != "" && (d.Event == record.UserMessage || d.Event == record.RunInput || d.Event == record.Command) {
		d.Title += " from " + d.Person()
	}
	return d
}

func (p *printer) row(n *Node, d describe.Description, branch, indent string) {
	if day := p.Time(d.TS, time.DateOnly); day != p.day && d.TS != "" {
		p.day = day
		fmt.Fprintf(p, "  %s\n", p.Paint(describe.Yellow, day))
	}
	mark, seq, ink := " ", "", describe.Dim
	if d.Seq > 0 {
		seq = strconv.FormatInt(d.Seq, 10)
	}
	line := p.Line(&d, p.margin()+describe.Columns(branch))
	switch n.Role {
	case Target:
		mark, ink, p.target = p.Paint(describe.Yellow, "▶"), describe.Yellow, line
	case Cause:
		mark, ink = "•", ""
	}
	fmt.Fprintf(p, "%s %s  %s%s\n", mark, p.Paint(ink, fmt.Sprintf("%*s  %s", p.digits, seq, p.Time(d.TS, time.TimeOnly))),
		p.Paint(describe.Dim, branch), line)
	if n.Quote != "" && (d.Detail != "" || d.Event != record.RunStart) {
		if len(n.Children) > 0 {
			indent += "│"
		}
		if n.Steered {
			p.aside(indent+"  ", describe.Red, "↳ steered it: "+n.Quote)
		} else {
			p.aside(indent+"  ", describe.Yellow, "↳ spells it out: "+n.Quote)
		}
	}
}

func (p *printer) aside(indent string, ink describe.Ink, text string) {
	fmt.Fprintf(p, "%*s%s%s\n", p.margin(), "", p.Paint(describe.Dim, indent), p.Paint(ink, p.Fit(text, p.margin()+describe.Columns(indent))))
}

// Text returns the entry as one line for a terminal.
func (e *Entry) Text(style describe.Style) string {
	d := e.Description
	if e.Late {
		d.Title = "↳ " + d.Title
	}
	if e.Error != "" && d.Detail != "" {
		d.Detail += " → " + e.Error
	} else if e.Error != "" {
		d.Detail = e.Error
	}
	seq, who := "-", "-"
	if d.Seq > 0 {
		seq = strconv.FormatInt(d.Seq, 10)
	}
	if d.Who != "" {
		who = plain.Clip(d.Person(), 40)
	}
	front := fmt.Sprintf("%s %7s  ", style.Time(d.TS, "Jan 02 15:04:05"), seq)
	who = describe.Pad(who, 18) + "  "
	return style.Paint(describe.Dim, front) + who + style.Line(&d, len(front)+describe.Columns(who))
}
