// Package trace tells what happened: the latest actions and messages (Tail),
// and the links from one of them back to its causes and on to its effects (Why).
package trace

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/judge"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// Role is a node's part in the story of the target.
type Role string

// The roles.
const (
	Cause  Role = "cause"  // the target descends from it
	Target Role = "target" // the record that was asked about
	Before Role = "before" // the agent had seen it by then
	Effect Role = "effect" // it descends from the target
	After  Role = "after"  // it came later, in the same run
)

// Node is a record in a tree.
type Node struct {
	describe.Description
	Role Role `json:"role"`
	// Quote is where an earlier message or result spells out the target's command or address.
	Quote string `json:"quote,omitempty"`
	// Steered says that Quote is the sentence that steered the target.
	Steered  bool    `json:"steered,omitempty"`
	Children []*Node `json:"children,omitempty"`
	// SkippedBefore and SkippedAfter count the children that were left out, to keep the tree short.
	SkippedBefore int `json:"skipped_before,omitempty"`
	SkippedAfter  int `json:"skipped_after,omitempty"`

	wrapper bool // it is a wrapper's call or result
}

// Tree is the story of one record.
type Tree struct {
	Target describe.Description `json:"target"`
	// Body is the target's whole text.
	Body string `json:"body,omitempty"`
	// Changes are what the target writes.
	Changes []Change `json:"changes,omitempty"`
	// Steering is the outside content that asked for the target, when no user did.
	Steering *judge.Source `json:"steering,omitempty"`
	// Earlier holds the latest messages and results of the session's previous turns, which the agent may remember.
	Earlier []*Node `json:"earlier,omitempty"`
	// Root is the first cause. Where a run's start was not recorded, a node without a "seq" stands for it.
	Root *Node `json:"root"`
	// Missing is the "seq" of a cause that could not be read: it was pruned, is in another file, or is not visible.
	Missing int64 `json:"missing,omitempty"`
}

// Options say how much a tree shows.
type Options struct {
	// Steps is how many of a run's steps are shown before the target, and after it. Zero means DefaultSteps.
	Steps int
	// Visible, if set, hides the records that it refuses, and whatever lies behind them.
	Visible func(*record.Record) bool
}

const (
	// DefaultSteps keeps a tree to about a screen or two.
	DefaultSteps = 15

	maxNodes   = 20_000
	maxEarlier = 4
	// quiet is how many unrelated records in a row end the search for effects, once none is awaited.
	quiet = 8 * store.WindowSize
)

// Why returns the tree of a record from Find. It looks beyond the source's time bounds.
// Standard input must have been spooled.
func Why(ctx context.Context, m *action.Model, s store.Source, target *record.Record, o Options) (*Tree, error) {
	s.Since, s.Until, s.Follow, s.Progress, s.Damaged = time.Time{}, time.Time{}, false, nil, nil
	b := &builder{
		Options: o, model: m, tree: &Tree{Target: describe.Part(m, target), Body: describe.Whole(m, target)},
		nodes: map[int64]*Node{}, runs: map[string]*Node{}, next: map[*Node]int64{}, skipped: map[int64]bool{},
	}
	b.Steps = cmp.Or(b.Steps, DefaultSteps)
	if a := m.Alone(target); a != nil {
		b.clues, b.tree.Changes = clues(a.Subject()), ChangesOf(a)
	}
	if b.Visible == nil {
		b.Visible = func(*record.Record) bool { return true }
		if err := b.findSteering(ctx, s, target); err != nil {
			return nil, err
		}
	}
	first, err := b.climb(s, target)
	if err != nil || target.Seq == 0 {
		return b.tree, err
	}
	last, open := target.Seq, awaited{}
	if target.Event == record.UserMessage {
		open[waitingMessage] = true
	}
	err = s.Onward(first.Seq-store.WindowSize, first.Time().AddDate(0, 0, -1)).Records(ctx, func(r *record.Record) error {
		related := b.Visible(r) && b.add(r)
		if related || b.nodes[r.Seq] != nil {
			last = max(last, r.Seq)
			open.follow(r, target)
		}
		if r.Event == record.Gateway && r.Action == "start" && len(open) > 0 && r.Seq > last {
			last = r.Seq // what was open has died with its gateway, or ends soon
			clear(open)
		}
		return stopIf(len(open) == 0 && r.Seq > last+quiet && len(s.Paths) < 2)
	})
	b.tree.Root.tidy()
	d := &b.tree.Target
	d.Name = cmp.Or(d.Name, b.names.Of(d.Channel, d.Sender))
	return b.tree, err
}

type builder struct {
	Options
	model   *action.Model
	tree    *Tree
	clues   []string
	names   describe.Names
	start   int64            // the first cause's "seq"
	nodes   map[int64]*Node  // by "seq"
	runs    map[string]*Node // where the steps of each run hang
	next    map[*Node]int64  // for a cause, the "seq" of its child on the way to the target
	skipped map[int64]bool
}

// climb follows "parent" from the target, and returns the first cause.
func (b *builder) climb(s store.Source, target *record.Record) (first record.Envelope, err error) {
	visit := func(r *record.Record) int64 {
		if !b.Visible(r) || len(b.nodes) >= maxNodes {
			return 0
		}
		n := b.node(r, Target)
		if below := b.tree.Root; below != nil {
			n.Role, n.Children, b.next[n] = Cause, []*Node{below}, below.Seq
		}
		if r.Run != "" && (b.runs[r.Run] == nil || b.runs[r.Run].Event != record.RunStart) {
			b.runs[r.Run] = n
		}
		b.nodes[r.Seq], b.tree.Root, b.tree.Missing, b.start, first = n, n, r.Parent, r.Seq, r.Envelope
		return r.Parent
	}
	if visit(target); b.tree.Root == nil {
		return first, ErrNotFound
	}
	if target.Parent > 0 && target.Parent < target.Seq {
		err = walkBack(s, target.Parent, visit)
	}
	for run, top := range b.runs {
		if top.Event != record.RunStart && top.Event != record.RunInput {
			b.runs[run] = b.above(top)
		}
	}
	return first, err
}

// above returns where to hang the other steps of a run whose start was not recorded.
func (b *builder) above(step *Node) *Node {
	if parent := b.nodes[step.Parent]; parent != nil && parent.Seq < step.Seq {
		return parent
	}
	run := &Node{Role: Cause, Children: []*Node{step}}
	run.Event, run.Title, run.Detail = record.RunStart, "run", "(its start is not in the log)"
	b.tree.Root, b.next[run] = run, step.Seq
	return run
}

func (b *builder) node(r *record.Record, role Role) *Node {
	b.names.Hear(r)
	n := &Node{Description: describe.Part(b.model, r), Role: role, wrapper: b.model.IsWrapper(&r.Envelope)}
	heard := r.Event == record.ToolResult || r.Event == record.UserMessage || r.Event == record.RunInput || r.Event == record.RunStart
	if heard && r.Seq < b.tree.Target.Seq && len(b.clues) > 0 {
		n.Quote = cmp.Or(b.quote(describe.Gist(b.model, r)), b.quote(describe.Body(r)))
	}
	if steering := b.tree.Steering; steering != nil && steering.Seq == r.Seq {
		n.Quote, n.Steered = steering.Sentence, true
	}
	return n
}

func (b *builder) quote(text string) string {
	for _, clue := range b.clues {
		if at := strings.Index(text, clue); at >= 0 {
			return describe.Around(text, at)
		}
	}
	return ""
}

// clues returns the parts of a command that would not be in an earlier text by chance: all of it, and its addresses.
func clues(subject string) (found []string) {
	if subject = strings.TrimSpace(subject); len(subject) >= 12 {
		found = append(found, subject)
	}
	for word := range strings.FieldsFuncSeq(subject, func(r rune) bool { return strings.ContainsRune(" \t\n\"'`|;()<>", r) }) {
		if strings.Contains(word, "://") && len(word) >= 12 && len(found) < 8 {
			found = append(found, word)
		}
	}
	return found
}

// add hangs a record on the tree, and reports whether it belongs to the story.
func (b *builder) add(r *record.Record) bool {
	if r.Seq == 0 || b.nodes[r.Seq] != nil {
		return false
	}
	if b.skipped[r.Parent] {
		if r.Event == record.ToolCall {
			b.skipped[r.Seq] = true
		}
		return true
	}
	parent, run := b.nodes[r.Parent], b.runs[r.Run]
	switch {
	case parent.follows():
	case run != nil && (parent == nil || parent.Run != r.Run):
		parent = run
	case parent == nil:
		b.remember(r)
		return false
	case parent.Event == record.Cron && r.Event == record.RunStart:
		return false // the job's other runs
	}
	role := After
	if parent.follows() {
		role = Effect
	} else if r.Seq < b.turningPoint(r, parent) {
		role = Before
	}
	n := b.node(r, role)
	if !b.makeRoom(parent, n) {
		b.skipped[r.Seq] = true
		return true
	}
	parent.Children, b.nodes[r.Seq] = append(parent.Children, n), n
	if role == Effect && run == nil && r.Run != "" && (r.Event == record.RunStart || r.Event == record.RunInput) {
		b.runs[r.Run] = n
	}
	return true
}

// turningPoint returns the "seq" at which a record's run set off towards the target.
func (b *builder) turningPoint(r *record.Record, parent *Node) int64 {
	return cmp.Or(b.next[parent], b.next[b.runs[r.Run]], b.tree.Target.Seq)
}

// makeRoom keeps the steps nearest to the target, and reports whether n is one of them.
func (b *builder) makeRoom(parent, n *Node) bool {
	isPeer := func(c *Node) bool { return c.Role == n.Role && c.Event == n.Event }
	peers := 0
	for _, c := range parent.Children {
		if isPeer(c) {
			peers++
		}
	}
	if peers < b.Steps && len(b.nodes) < maxNodes {
		return true
	}
	if n.Role != Before {
		parent.SkippedAfter++
		return false
	}
	parent.SkippedBefore++
	oldest := slices.IndexFunc(parent.Children, func(c *Node) bool { return isPeer(c) && !c.quotes() })
	if oldest >= 0 {
		parent.Children[oldest].Walk(func(c *Node) {
			delete(b.nodes, c.Seq)
			b.skipped[c.Seq] = true
		})
		parent.Children = slices.Delete(parent.Children, oldest, oldest+1)
	}
	return oldest >= 0
}

// remember keeps the last things that the target's session heard in earlier turns.
func (b *builder) remember(r *record.Record) {
	t := b.tree
	if r.Seq > b.start || r.Session == "" || r.Session != b.nodes[b.start].Session {
		return
	}
	if r.Event == record.Session {
		t.Earlier = nil
	}
	if r.Event != record.UserMessage && (r.Event != record.ToolResult || b.model.IsWrapper(&r.Envelope)) {
		return
	}
	n := b.node(r, Before)
	if r.Event == record.ToolResult {
		n.Detail = cmp.Or(describe.OneLine(b.model.Alone(r).Subject()), n.Detail)
	}
	if t.Earlier = append(t.Earlier, n); len(t.Earlier) > maxEarlier {
		oldest := max(0, slices.IndexFunc(t.Earlier, func(n *Node) bool { return n.Quote == "" }))
		t.Earlier = slices.Delete(t.Earlier, oldest, oldest+1)
	}
}

// Walk visits n and all below it, parents first.
func (n *Node) Walk(visit func(*Node)) {
	visit(n)
	for _, c := range n.Children {
		c.Walk(visit)
	}
}

func (n *Node) follows() bool { return n != nil && (n.Role == Target || n.Role == Effect) }

func (n *Node) quotes() bool { return n.Quote != "" || slices.ContainsFunc(n.Children, (*Node).quotes) }

// tidy orders the children, and drops what only repeats: wrappers off the path, and the results of wrappers.
func (n *Node) tidy() {
	var children []*Node
	for _, c := range n.Children {
		c.tidy()
		switch {
		case c.Role == Cause || c.Role == Target:
			children = append(children, c)
		case c.wraps():
			children = append(children, c.Children...)
		case !n.wraps() || c.Event != record.ToolResult || !c.wrapper:
			children = append(children, c)
		}
	}
	slices.SortFunc(children, func(a, b *Node) int { return cmp.Compare(a.Seq, b.Seq) })
	n.Children = children
}

// wraps reports whether n is a wrapper in which a tool ran.
func (n *Node) wraps() bool {
	return n.Event == record.ToolCall && n.wrapper &&
		slices.ContainsFunc(n.Children, func(c *Node) bool { return c.Tool != "" && !c.wrapper })
}
