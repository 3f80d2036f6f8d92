package action

import (
	"audit-logger/internal/action/flow"
	"audit-logger/internal/action/place"
	"audit-logger/internal/action/shell"
	"audit-logger/internal/config"
	"audit-logger/internal/log/record"
)

// Vocabulary says what one host's tools mean. It is safe for concurrent use.
type Vocabulary interface {
	Talk
	Customs
	// Name is the "app" of the host's records.
	Name() string
	// IsShell reports whether a tool runs a shell.
	IsShell(tool string) bool
	// Names returns every name by which a user may mean a tool, in lower case.
	Names(tool string) []string
	// Arguments returns the names that a tool's arguments may have, or nil if they are not known.
	Arguments(tool string) []string
	// IsWrapper reports whether a tool only hands a call on to another, which has records of its own.
	IsWrapper(tool string) bool
	// Unwrap returns the tool and the arguments inside any wrappers.
	Unwrap(tool string, params any) (string, any)
	// Request says what a call asks for, or returns false for a tool that the host does not know.
	// Kind is the record's "tool_kind".
	Request(tool, kind string, params Params) (Request, bool)
	// Unpack returns a tool's output without the host's packaging.
	Unpack(output string) string
	// Place returns the host's own places that a path has, given as [place.Key] spells it.
	Place(key string, roots place.Roots) place.Set
	// Explain fills in what a command does, if it is the host's own program.
	Explain(c *shell.Command)
	// Bearing says how much a change, or a write to one of its config files, matters to the host's set-up.
	Bearing(change Effect) flow.Bearing
}

// Model makes actions of records. It is safe for concurrent use.
type Model struct {
	// Paths are our own files, which no action should touch.
	Paths config.Paths
	hosts []Vocabulary
}

// NewModel returns a model of some hosts. A record that names no "app" is the first one's.
func NewModel(paths config.Paths, hosts ...Vocabulary) *Model {
	return &Model{Paths: paths, hosts: hosts}
}

// Host returns the vocabulary of the host that reported a record.
func (m *Model) Host(e *record.Envelope) Vocabulary {
	app := e.Str("app")
	for _, host := range m.hosts[1:] {
		if host.Name() == app {
			return host
		}
	}
	return m.hosts[0]
}

// IsWrapper reports whether a record is a wrapper's call or result.
func (m *Model) IsWrapper(e *record.Envelope) bool {
	return (e.Event == record.ToolCall || e.Event == record.ToolResult) && m.Host(e).IsWrapper(e.Tool)
}

// part is what a record can be to an action.
type part uint8

const (
	noPart part = iota
	start
	approval
	result
	whole // nothing more is ever recorded of it
)

func partOf(r *record.Record) part {
	switch {
	case r.Event == record.ToolCall:
		return start
	case r.Event == record.ToolResult:
		return result
	case r.Event == record.Approval:
		return approval
	case r.Event == record.Command && r.Action == record.Bash:
		return whole
	case r.Event != record.Cron || r.Fact("shell") != true && r.Param("command") == "":
		return noPart
	case r.Action == "started":
		return start
	case r.Action == "finished":
		return result
	}
	return noPart
}

// Alone returns the action that one record shows by itself, or nil if it shows none.
func (m *Model) Alone(r *record.Record) *Action {
	role := partOf(r)
	if role == noPart || role == approval {
		return nil
	}
	a := m.newAction(r)
	if role == result {
		a.Result = r
	}
	if a.host.IsWrapper(r.Tool) {
		a.unwrap(r.Params())
	}
	return a
}

// Draft returns the action of a record that is yet to be written, whose arguments are at hand.
func (m *Model) Draft(e *record.Envelope, params any) *Action {
	a := m.newAction(&record.Record{Envelope: *e})
	a.unwrap(params)
	return a
}

// Job returns what a scheduled job will do, from the record of its being added or changed.
func (m *Model) Job(r *record.Record) *Action {
	a := m.newAction(r)
	a.request = &Request{Scripts: ParamsOf(a.Params()).Scheduled()}
	return a
}

func (m *Model) newAction(r *record.Record) *Action {
	a := &Action{Tool: r.Tool, First: r, Workspace: r.Str("workspace"), model: m, host: m.Host(&r.Envelope)}
	if r.Event == record.Command || r.Event == record.Cron || a.host.IsShell(r.Tool) {
		a.Tool = Shell
	}
	return a
}

// unwrap takes the tool and the arguments from inside any wrappers.
func (a *Action) unwrap(params any) {
	a.Tool, params = a.host.Unwrap(a.Tool, params)
	a.params = record.Some(params)
	if a.host.IsShell(a.Tool) {
		a.Tool = Shell
	}
}
