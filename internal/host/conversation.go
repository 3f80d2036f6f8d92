package host

import (
	"cmp"
	"strconv"
	"time"

	"audit-logger/internal/log/record"
)

const (
	// ByPerson is the "trigger" of a run that someone asked for.
	ByPerson = "user"
	// joinWithin is how long after a run's last sign of life a message still counts as joining it.
	joinWithin = 10 * time.Minute
)

// Conversation turns what one transcript tells into the drafts of records that its hooks would have given.
// Every run that it starts, it ends. A draft can be changed until it is taken, and has no causes yet.
type Conversation struct {
	Session, SessionID, Agent, Workspace string
	// NextRun is the id of the next run to start, where the host has one.
	NextRun string
	// Embedded says that the program was another host's runtime, whose transcript may retell this one.
	Embedded bool
	// Retells is the id of such a program's run, while the row is a copy of one of its own.
	Retells string
	// Sketch says that the copy has less of a call than the original.
	Sketch bool

	ts, row string
	drafted int // from this row
	drafts  []*Event

	end       *Event // of the run that is open
	lastTS    string
	lastID    string
	lastUsage Tokens
	calls     map[string]*Event // that have no result yet
}

// Tokens is what one answer of the model took. Input does not count what was read from the cache or written to it.
// An answer that is told of twice has the same ID.
type Tokens struct {
	ID, Provider, Model                  string
	Input, Output, CacheRead, CacheWrite int64
	Cost                                 record.Opt[float64]
}

// At moves to a row. The id is one that a copy of the row has too. Without a time, the last one stands.
func (c *Conversation) At(ts, id string) {
	c.row, c.drafted = id, 0
	given := record.Envelope{TS: ts}
	if t := given.Time(); t.Year() >= 1970 && t.UTC().Year() <= 9999 {
		c.ts = record.Timestamp(t)
	}
}

// Take returns the drafts that have been made since it was last called.
func (c *Conversation) Take() []*Event {
	drafts := c.drafts
	c.drafts = nil
	return drafts
}

func (c *Conversation) draft(kind string) *Event {
	e := &Event{Envelope: record.Envelope{TS: c.ts, Event: kind, Session: c.Session, Agent: c.Agent}}
	c.drafted++
	if c.row != "" {
		e.ID = c.row + "." + strconv.Itoa(c.drafted)
	}
	if c.end != nil {
		e.Run = c.end.Run
	}
	c.drafts, c.lastTS, c.lastID = append(c.drafts, e), c.ts, e.ID
	return e
}

// Prompt starts a run, or joins the one that is at work. From has who sent it, and a trigger unless a person did.
func (c *Conversation) Prompt(text string, from record.Envelope) {
	if !Within(joinWithin, &record.Envelope{TS: c.lastTS}, &record.Envelope{TS: c.ts}) {
		c.End()
	}
	var drafts []*Event
	if from.Trigger == "" && from.Source == "" {
		message := c.draft(record.UserMessage)
		message.Run = ""
		drafts = append(drafts, message)
	}
	if c.end != nil {
		drafts = append(drafts, c.draft(record.RunInput))
	} else {
		start := c.start()
		start.Trigger = cmp.Or(from.Trigger, ByPerson)
		drafts = append(drafts, start)
	}
	for _, e := range drafts {
		e.Sender, e.Owner, e.Channel, e.MessageID = from.Sender, from.Owner, from.Channel, from.MessageID
		e.Source, e.Content.Text = from.Source, text
	}
}

func (c *Conversation) start() *Event {
	run := cmp.Or(c.NextRun, c.SessionID+":"+cmp.Or(c.row, c.ts))
	c.end = &Event{Envelope: record.Envelope{Event: record.LLMEnd, Session: c.Session, Agent: c.Agent, Run: run}}
	c.NextRun, c.calls, c.lastUsage = "", map[string]*Event{}, Tokens{}
	start := c.draft(record.RunStart)
	start.SessionID = c.SessionID
	start.Add("workspace", c.Workspace)
	return start
}

// resume starts a run for work whose prompt the transcript lacks.
func (c *Conversation) resume() {
	if c.end == nil {
		c.start().Doubt()
	}
}

// Call tells of a tool call.
func (c *Conversation) Call(id, tool string, params any) *Event {
	c.resume()
	e := c.draft(record.ToolCall)
	e.Call, e.Tool, e.Content.Params = id, tool, params
	e.Add("workspace", c.Workspace)
	c.calls[id] = e
	return e
}

// Awaits reports whether a call has been told of, and its result has not.
func (c *Conversation) Awaits(id string) bool { return c.calls[id] != nil }

// ToolOf returns the tool of a call that awaits its result, or "".
func (c *Conversation) ToolOf(id string) string {
	if call := c.calls[id]; call != nil {
		return call.Tool
	}
	return ""
}

// AwaitsAny is Awaits for any call.
func (c *Conversation) AwaitsAny() bool { return len(c.calls) > 0 }

// Result tells of a call's result. The caller adds the outcome, and a child session if the call started one.
func (c *Conversation) Result(id string) *Event {
	c.resume()
	e := c.draft(record.ToolResult)
	e.Call = id
	if call := c.calls[id]; call != nil {
		e.Tool, e.Content.Params = call.Tool, call.Content.Params
	}
	delete(c.calls, id)
	return e
}

// Answer tells of what the agent said.
func (c *Conversation) Answer(text string) {
	if text != "" {
		c.draft(record.AssistantResponse).Content.Text = text
	}
}

// Use adds an answer's tokens to its run.
func (c *Conversation) Use(t Tokens) {
	c.resume()
	counted := Tokens{}
	if t.ID != "" && t.ID == c.lastUsage.ID {
		counted = c.lastUsage
	}
	c.lastUsage = t
	end := c.end
	end.Provider, end.Model = cmp.Or(t.Provider, end.Provider), cmp.Or(t.Model, end.Model)
	end.InputTokens += t.Input - counted.Input
	end.OutputTokens += t.Output - counted.Output
	end.CacheReadTokens += t.CacheRead - counted.CacheRead
	end.CacheWriteTokens += t.CacheWrite - counted.CacheWrite
	if t.Cost.Set {
		end.Cost = record.Some(end.Cost.Value + t.Cost.Value - counted.Cost.Value)
	}
}

// Fail ends the open run, if there is one, with an error.
func (c *Conversation) Fail(reason, said string) {
	if c.end != nil {
		c.end.Result, c.end.Reason, c.end.Content.Error = record.Error, reason, said
	}
	c.End()
}

// End ends the open run, if there is one, at the time of its last record.
func (c *Conversation) End() {
	if c.end == nil {
		return
	}
	c.end.TS = c.lastTS
	if c.lastID != "" {
		c.end.ID = c.lastID + ".end"
	}
	c.drafts = append(c.drafts, c.end)
	c.end, c.calls = nil, nil
}
