package review

import (
	"cmp"
	"slices"
	"strings"

	"audit-logger/internal/action/describe"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
)

const (
	// callMemory is how many records back a result can find its call.
	callMemory = 4096
	maxContent = 3 // untrusted records named for a run
	maxStaged  = 4
)

var (
	changedCommand   = check{Command, "command-changed", rules.Medium, "ran a different command from the one in the call"}
	changedArguments = check{Command, "arguments-changed", rules.Low, "ran with different arguments from those in the call"}
	chatShell        = check{Command, "chat-shell", rules.Low, "asked for a shell command in chat, where no policy applies"}
)

// call is what a result needs to know of its call.
type call struct {
	seq             int64
	args            uint64
	wrapper, denied bool
	fetches         bool
	finding         *Finding
	matches         []int
}

// run is what earlier calls mean for the later ones.
type run struct {
	untrusted []Content
	staged    []staged
}

// staged is a command that left downloaded, decoded or secret data in files.
type staged struct {
	command string
	files   []string
}

// cause returns the call that a record belongs to, or nil.
func (v *reviewer) cause(e *entry) *call {
	if c := &v.calls[uint64(e.Parent)%callMemory]; e.Parent > 0 && c.seq == e.Parent {
		return c
	}
	return nil
}

func (v *reviewer) checkActions(e *entry) {
	switch e.Event {
	case record.ToolCall:
		v.checkCall(e)
	case record.ToolResult:
		v.checkResult(e)
	case record.Command, record.Cron:
		if v.judge(e, e.verdict.Findings) == nil && e.Action == "bash" && len(e.verdict.Findings) == 0 {
			v.flag(e, chatShell.finding(), e.Sender)
		}
	case record.RunStart:
		// OpenClaw gives mail and webhooks sessions of their own.
		if strings.HasPrefix(e.Session, "hook:") || strings.Contains(e.Session, ":hook:") {
			v.taint(e, "webhook", e.Text())
		}
	case record.Subagent:
		if parent := v.runs.find(e.Run); parent != nil && e.Action == "spawned" && e.ChildRun != "" {
			v.runs.use(e.ChildRun).untrusted = parent.untrusted
		}
	}
}

func (v *reviewer) checkCall(e *entry) {
	c := call{seq: e.Seq, args: e.args, wrapper: e.Tool == record.WrapperTool, denied: e.Decision == "deny", fetches: e.verdict.Fetches, matches: e.matches}
	if outer := v.cause(e); outer != nil && outer.wrapper && outer.args == e.args && outer.finding != nil {
		// The wrapper has been reported: this is the same act, and its result will tell how it ended.
		c.finding, outer.finding, c.denied = outer.finding, nil, c.denied || outer.denied
		v.list(c.finding, e.Seq)
		if c.denied && !outer.denied {
			c.finding.Blocked++
		}
	} else {
		c.finding = v.judge(e, v.withStaged(e))
	}
	v.calls[uint64(e.Seq)%callMemory] = c
}

// withStaged adds to a call's findings those that only show when it is read
// together with earlier calls: one downloads a file, and the next one runs it.
func (v *reviewer) withStaged(e *entry) []rules.Finding {
	findings, key := e.verdict.Findings, runKey(e)
	r := v.runs.find(key)
	if e.Tool != "exec" || key == "" || len(e.verdict.Leaves) == 0 && (r == nil || len(r.staged) == 0) {
		return findings
	}
	r = v.runs.use(key)
	command := e.Param("command")
	for _, s := range r.staged {
		if !slices.ContainsFunc(s.files, func(name string) bool { return strings.Contains(command, name) }) {
			continue
		}
		earlier := "(" + s.command + "\n)\n"
		known := slices.Concat(findings, rules.Command(earlier))
		for _, f := range rules.Command(earlier + command) {
			if !slices.ContainsFunc(known, func(k rules.Finding) bool { return k.Rule == f.Rule }) {
				f.Evidence = s.command + "\n" + f.Evidence
				findings = append(findings, f)
			}
		}
	}
	if len(e.verdict.Leaves) > 0 && len(command) <= 2048 && e.Decision != "deny" {
		r.staged = append(r.staged[max(0, len(r.staged)-maxStaged+1):], staged{command, e.verdict.Leaves})
	}
	slices.SortStableFunc(findings, func(a, b rules.Finding) int { return cmp.Compare(b.Severity, a.Severity) })
	return findings
}

func runKey(e *entry) string { return cmp.Or(e.Run, e.Session) }

func (v *reviewer) checkResult(e *entry) {
	c := v.cause(e)
	switch {
	case c != nil && c.finding != nil && !c.denied && e.Result == record.Blocked:
		c.finding.Blocked++
		c.denied = true
	case e.args == 0 || e.Tool == record.WrapperTool:
	case c == nil: // some runtimes report only the result
		if e.Parent == 0 || e.Seq-e.Parent < callMemory {
			v.judge(e, rules.Examine(v.Model.Alone(&e.Record)).Findings)
		}
	case c.args != 0 && c.args != e.args:
		changed := changedArguments
		if e.Param("command") != "" {
			changed = changedCommand
		}
		if g := v.flag(e, changed.finding(), e.Tool+" "+describe.OneLine(e.Param("command"))); g != nil {
			v.list(g, c.seq)
		}
		v.judge(e, rules.Examine(v.Model.Alone(&e.Record)).Findings)
	}
	if e.Result != record.Blocked && (readsOutside(e.Tool) || c != nil && c.fetches && !c.wrapper) {
		v.taint(e, e.Tool, v.subject(e))
	}
}

// readsOutside reports the tools whose results strangers can write.
func readsOutside(tool string) bool {
	switch tool {
	case "web_fetch", "web_search", "x_search", "browser", "pdf":
		return true
	}
	for _, part := range [...]string{"__", "mail", "firecrawl", "tavily"} { // an MCP tool is server__tool
		if strings.Contains(tool, part) {
			return true
		}
	}
	return false
}

func (v *reviewer) taint(e *entry, tool, detail string) {
	if key := runKey(e); key != "" {
		r := v.runs.use(key)
		content := Content{e.Seq, strings.Clone(tool), describe.OneLine(detail)}
		r.untrusted = append([]Content{content}, r.untrusted[:min(len(r.untrusted), maxContent-1)]...)
	}
}

// judge reports the worst of a record's findings that is not silenced.
func (v *reviewer) judge(e *entry, findings []rules.Finding) *Finding {
	if e.zone != inWindow || len(findings) == 0 {
		return nil
	}
	r := v.runs.find(runKey(e))
	injected := r != nil && len(r.untrusted) > 0 && (e.Event == record.ToolCall || e.Event == record.ToolResult)
	var f Finding
	for _, found := range findings {
		kind := Command
		if injected && found.Severity >= rules.Medium {
			kind = Injection
		}
		switch {
		case v.silenced(e, kind, found.Rule):
		case f.Rule != "":
			f.Also = append(f.Also, found.Rule)
		default:
			f = Finding{Kind: kind, Rule: found.Rule, Severity: found.Severity, Reason: found.Reason, Technique: found.Technique, Evidence: found.Evidence}
		}
	}
	if f.Rule == "" {
		return nil
	}
	if f.Tool = e.Tool; e.Tool == record.WrapperTool {
		f.Tool = v.Model.Alone(&e.Record).Tool
	} else if e.Tool == "" {
		f.Tool = describe.Title(&e.Envelope)
	}
	key := groupKey{kind: f.Kind, rule: f.Rule, severity: f.Severity, subject: e.args}
	if e.args == 0 {
		key.about = describe.OneLine(e.Param("command"))
	}
	if f.Kind == Injection {
		f.Severity, f.Untrusted, key.about = rules.High, r.untrusted, runKey(e)
	}
	return v.add(e, &f, key)
}
