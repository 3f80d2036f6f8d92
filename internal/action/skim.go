package action

import (
	"bytes"
	"strconv"
	"strings"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/search"
)

// Mentions returns a quick test that passes every line in which some field may hold value.
func Mentions(value string) func(line []byte) bool {
	literal := record.AppendString(nil, value)
	literal = literal[1 : len(literal)-1]
	// Another program may have spelled other characters differently.
	portable := !strings.ContainsFunc(value, func(r rune) bool {
		return r < ' ' || r > '~' || strings.ContainsRune(`<>&`, r)
	})
	return func(line []byte) bool {
		return !portable || search.Index(line, literal) >= 0 || !bytes.HasPrefix(line, []byte(record.Opening))
	}
}

// skimmer tells, without decoding them, the lines that nothing which passes a
// filter is made of. It goes only by what all of an action's records share: the
// tool and the session. It is for one goroutine.
type skimmer struct {
	model     *Model
	filter    *Filter
	inSession func([]byte) bool
	tools     map[string]toolVerdict
}

type toolVerdict struct{ wanted, wrapper bool }

// newSkimmer returns nil if the filter gives nothing to go by.
func (m *Model) newSkimmer(f *Filter) *skimmer {
	if f == nil || f.Tool == "" && f.Session == "" {
		return nil
	}
	return m.skimmerFor(f)
}

func (m *Model) skimmerFor(f *Filter) *skimmer {
	return &skimmer{model: m, filter: f, inSession: Mentions(f.Session), tools: map[string]toolVerdict{}}
}

// skim reports whether a line can be passed over. For a tool's record it also
// returns its "parent", which may be a wrapper that is thereby no action.
func (s *skimmer) skim(line []byte) (parent int64, passOver bool) {
	if s == nil {
		return 0, false
	}
	l, err := record.Split(line)
	if err != nil {
		return 0, false
	}
	fields := l.Fields()
	elsewhere := !s.inSession(fields) && stringField(fields, `,"session":"`) != nil
	switch string(l.Event) {
	case record.ToolCall, record.ToolResult:
	case record.Approval, record.Command, record.Cron:
		return 0, false
	case record.RunStart, record.LLMEnd, record.AgentError:
		return 0, elsewhere
	default:
		return 0, elsewhere || s.filter.Tool != ""
	}
	tool := s.judge(stringField(fields, `,"tool":"`))
	if tool.wrapper {
		return 0, elsewhere
	}
	if tool.wanted && !elsewhere {
		return 0, false
	}
	return parentIn(fields), true
}

// parentIn returns 0 for a record that has none.
func parentIn(fields []byte) int64 {
	digits, _, _ := bytes.Cut(after(fields, `,"parent":`), []byte{','})
	if len(digits) == 0 {
		return 0
	}
	parent, _ := strconv.ParseInt(string(digits), 10, 64)
	return parent
}

// after returns what follows a member's opening, or nil.
func after(fields []byte, opening string) []byte {
	at := search.Index(fields, []byte(opening))
	if at < 0 {
		return nil
	}
	return fields[at+len(opening):]
}

// stringField returns what follows a member's opening, up to the next quote, or nil.
// A quote inside a string is escaped, so the opening cannot be part of one.
func stringField(fields []byte, opening string) []byte {
	value, _, _ := bytes.Cut(after(fields, opening), []byte{'"'})
	return value
}

// judge says what a tool, as a line spells it, may be on any host.
func (s *skimmer) judge(spelled []byte) toolVerdict {
	verdict, known := s.tools[string(spelled)]
	if known {
		return verdict
	}
	tool := string(spelled)
	verdict.wanted = tool == "" || strings.Contains(tool, `\`) // only decoding tells what it is
	for _, host := range s.model.hosts {
		a := &Action{Tool: tool, host: host}
		if host.IsShell(tool) {
			a.Tool = Shell
		}
		verdict.wanted = verdict.wanted || s.filter.hasTool(a)
		verdict.wrapper = verdict.wrapper || host.IsWrapper(tool)
	}
	s.tools[tool] = verdict
	return verdict
}

// appendSkimmed notes the parent of a tool's record that was passed over.
func appendSkimmed(steps []step, parent int64) []step {
	if parent == 0 {
		return steps
	}
	if len(steps) == 0 || steps[len(steps)-1].skimmed == nil {
		steps = append(steps, step{})
	}
	last := &steps[len(steps)-1]
	last.skimmed = append(last.skimmed, parent)
	return steps
}
