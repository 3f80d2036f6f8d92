package chat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/judge/review"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/plain"
	"audit-logger/internal/view/report"
)

const (
	// One rule may cause foldAfter messages within foldTime. Its further findings wait, and go out as one.
	// It is by rule, so that a flood of one thing cannot delay news of another.
	foldAfter = 3
	foldTime  = 10 * time.Minute
	// maxShown is how many findings a message shows in full.
	maxShown = 3
)

// findings are those that wait to be delivered.
type findings struct {
	unsent map[told]bool
	rules  []*unsentRule
	sentAt map[string][]time.Time // by rule
}

// unsentRule is what a message will say of one rule.
type unsentRule struct {
	name        string
	count       int
	first, last int64
	texts       []string // of the first few
}

// hear takes a finding from the review.
func (w *watcher) hear(f *review.Finding) error {
	if f.Standing() {
		w.checked = time.Time{} // damage is told by checkChain, once
		return nil
	}
	// A silence can switch alerts off as well as /audit off does.
	wanted := f.Severity == rules.High || f.ChangesRules()
	name := told{Seq: f.Seq, Rule: f.Rule}
	if wanted && !w.findings.unsent[name] && !slices.Contains(w.Told, name) {
		w.findings.add(name, unindent(report.Finding(f, styleOf(w.config))))
	}
	return nil
}

func (fs *findings) add(name told, text string) {
	if fs.unsent == nil {
		fs.unsent = map[told]bool{}
	}
	fs.unsent[name] = true
	at := slices.IndexFunc(fs.rules, func(r *unsentRule) bool { return r.name == name.Rule })
	if at < 0 {
		at, fs.rules = len(fs.rules), append(fs.rules, &unsentRule{name: name.Rule, first: name.Seq})
	}
	r := fs.rules[at]
	r.count, r.last = r.count+1, name.Seq
	if len(r.texts) < maxShown {
		r.texts = append(r.texts, text)
	}
}

// due reports whether any waiting rule may cause a message.
func (fs *findings) due(now time.Time) bool {
	return slices.ContainsFunc(fs.rules, func(r *unsentRule) bool {
		times := fs.sentAt[r.name]
		return len(times) < foldAfter || now.Sub(times[0]).Abs() >= foldTime
	})
}

// text shows the rarest rules first. Where not all fit, it starts with a count of each rule.
func (fs *findings) text() string {
	slices.SortStableFunc(fs.rules, func(a, b *unsentRule) int { return cmp.Compare(a.count, b.count) })
	var counts, shown []string
	for _, r := range fs.rules {
		counts = append(counts, fmt.Sprintf("%s ×%s, #%d to #%d\n", r.name, plain.Number(r.count), r.first, r.last))
		shown = append(shown, r.texts...)
	}
	body := strings.Join(shown[:min(len(shown), maxShown)], "\n")
	if len(fs.unsent) > maxShown || len(body) > maxBody {
		body = strings.Join(counts, "") + "\n" + body
	}
	footer := fmt.Sprintf("`/audit why %d` tells the story, and `/audit ack %[1]d` closes it.", fs.rules[0].first)
	return message("Audit alert: "+plain.Count(len(fs.unsent), "finding"), body, footer)
}

func (w *watcher) deliverFindings() {
	fs, now := &w.findings, w.Now()
	if !fs.due(now) || !w.deliver(w.route.chat(), fs.text()) {
		return
	}
	for name := range fs.unsent {
		w.Told = append(w.Told, name)
	}
	if fs.sentAt == nil {
		fs.sentAt = map[string][]time.Time{}
	}
	for _, r := range fs.rules {
		times := fs.sentAt[r.name]
		fs.sentAt[r.name] = append(times[max(0, len(times)+1-foldAfter):], now)
	}
	fs.unsent, fs.rules = nil, nil
	w.save()
}
