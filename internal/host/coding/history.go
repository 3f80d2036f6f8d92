package coding

import (
	"path/filepath"

	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
)

// Beside returns the path of a file or folder that lies beside the agent's settings, or "".
func (s Setup) Beside(site host.Site, name string) string {
	settings, err := s.settingsPath(site)
	if err != nil {
		return ""
	}
	return filepath.Join(filepath.Dir(settings), name)
}

// Conversation is a coding agent's transcript, named as its hooks name it.
type Conversation struct {
	*host.Conversation
	child string
}

// Open names the conversation of an agent's session, or of a subagent in it.
func Open(c *host.Conversation, agent, session, child string) Conversation {
	c.Agent, c.Session, c.SessionID = agent, session, session
	if child != "" {
		c.Session += subagentMark + child
	}
	return Conversation{c, child}
}

// Turn says that the rows from here on are of a turn. A subagent's runs have the subagent's id.
func (c Conversation) Turn(id string) {
	c.End()
	c.NextRun = id
	if c.child != "" {
		c.NextRun = c.child
	}
}

// Told tells of a prompt: a person's, a subagent's brief, or a notice that the agent wrote to itself.
func (c Conversation) Told(text string, isNotice bool) {
	var from record.Envelope
	if isNotice || c.child != "" || c.Embedded {
		from.Source = host.FromHost
	}
	if isNotice {
		from.Trigger = byNotice
	}
	c.Prompt(text, from)
}

// NameChild completes the result of a call that started a subagent.
func (c Conversation) NameChild(result *host.Event) {
	if result.ChildRun != "" {
		result.ChildSession = c.SessionID + subagentMark + result.ChildRun
	}
}

// AsDraft returns an event as if a hook had been given in.
func AsDraft(e *host.Event, in host.Object) Draft { return Draft{base: e, In: in} }
