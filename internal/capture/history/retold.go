package history

import (
	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
)

// retold makes one run of a turn that both a host and its embedded runtime tell of. The host knows who asked,
// and what its own tools mean. The runtime has the whole of its own calls, and some that the host leaves out.
type retold struct {
	runs      map[string]hostRun // by the runtime's run
	copies    map[string]bool    // the host's copies of calls, and whether each is a sketch
	originals map[string]bool    // the runtime's calls, whose ids are unique
}

type hostRun struct{ run, session, agent string }

func newRetold() *retold {
	return &retold{runs: map[string]hostRun{}, copies: map[string]bool{}, originals: map[string]bool{}}
}

// note sees each draft, before any is merged.
func (r *retold) note(c *host.Conversation, e *host.Event) {
	isCall := e.Event == record.ToolCall && e.Call != ""
	if c.Embedded && isCall {
		r.originals[e.Call] = true
	}
	// A row also ends the run before its own.
	if c.Retells == "" || e.Run == "" || e.Event == record.LLMEnd {
		return
	}
	r.runs[c.Retells] = hostRun{e.Run, e.Session, e.Agent}
	if isCall {
		r.copies[e.Call] = c.Sketch
	}
}

// merge moves a runtime's call into the host's run. It returns false for what the other transcript tells better.
func (r *retold) merge(e *host.Event) bool {
	isSketch, isCopied := r.copies[e.Call]
	into, isOriginal := r.runs[e.Run]
	if !isOriginal {
		return !isSketch || !r.originals[e.Call] || e.Str("app") != ""
	}
	e.Run, e.Session, e.Agent = into.run, into.session, into.agent
	return e.Tool != "" && (isSketch || !isCopied)
}
