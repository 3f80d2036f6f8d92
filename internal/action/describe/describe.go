// Package describe says in a few words what an action or a record is. It is the one
// wording that the terminal, review and the dashboard share.
//
// Descriptions hold logged text, which is hostile: Style makes it safe for a
// terminal, and a page must insert it as text.
package describe

import (
	"cmp"
	"fmt"
	"strings"

	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// Level is how an action ended. It is empty when the record does not say.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Waiting Level = "waiting"
	Failed  Level = "failed"
	Blocked Level = "blocked"
)

// Bad reports whether the action failed or was blocked.
func (l Level) Bad() bool { return l == Failed || l == Blocked }

// Why a record's content cannot be shown.
const (
	Erased     = "erased or left out"
	Encrypted  = "encrypted"
	Withheld   = "withheld"
	Unrecorded = "not recorded"
)

// Description is an action or a record in brief. It owns its strings, and its size is bounded.
type Description struct {
	Seq    int64  `json:"seq,omitempty"`
	TS     string `json:"ts,omitempty"`
	Event  string `json:"event"`
	Parent int64  `json:"parent,omitempty"`

	// Title is a word or two: the tool's name, "message", "reply", "/new".
	Title string `json:"title"`
	// Detail is the start of what it is about, on one line.
	Detail string `json:"detail,omitempty"`
	// Hidden says why Detail lacks the content: Erased, Encrypted, Withheld or Unrecorded.
	Hidden string `json:"hidden,omitempty"`
	// Outcome is how it ended, such as "exit 3, 36 ms".
	Outcome string `json:"outcome,omitempty"`
	Level   Level  `json:"level,omitempty"`
	// Who is the sender with any others who had joined the run, or else what set the run off.
	Who string `json:"who,omitempty"`
	// Name is what the sender calls themselves. A message has it, and Names knows it for other records.
	Name string `json:"name,omitempty"`

	Tool    string `json:"tool,omitempty"`
	Sender  string `json:"sender,omitempty"`
	Session string `json:"session,omitempty"`
	Agent   string `json:"agent,omitempty"`
	Channel string `json:"channel,omitempty"`
	Run     string `json:"run,omitempty"`
	Call    string `json:"call,omitempty"`

	// ResultSeq is the record that gave an action its outcome, and Error what it said if it failed.
	ResultSeq int64  `json:"result_seq,omitempty"`
	Error     string `json:"error,omitempty"`
}

const unnamedTool = "unnamed tool"

// Record describes a record that is no part of an action. Part describes any.
func Record(r *record.Record) Description {
	body := Body(r)
	if r.Event == record.Command && r.Param("command") == "" {
		body = strings.TrimPrefix(body, "/"+r.Action) // the title has that
	}
	d := envelope(r)
	d.Detail, d.Hidden = OneLine(body), Hidden(r)
	d.Outcome, d.Level = Outcome(&r.Envelope)
	return d
}

// envelope describes what a record is, and who was behind it.
func envelope(r *record.Record) Description {
	d := Description{
		Seq: r.Seq, TS: r.TS, Event: r.Event, Parent: r.Parent, Title: Title(&r.Envelope), Who: Who(&r.Envelope),
		Tool: r.Tool, Sender: r.Sender, Session: r.Session, Agent: r.Agent, Channel: r.Channel, Run: r.Run, Call: r.Call,
	}
	d.Name = nameIn(r)
	if r.Event == record.Approval {
		d.Sender = "" // see Who
	}
	if r.Sealed {
		return d
	}
	if t := r.Time(); !t.IsZero() {
		d.TS = record.Timestamp(t)
	}
	return d
}

// Title names a record in a word or two.
func Title(e *record.Envelope) string {
	switch e.Event {
	case record.ToolCall, record.ToolResult:
		return cmp.Or(e.Tool, unnamedTool)
	case record.UserMessage:
		return "message"
	case record.AssistantResponse:
		return "reply"
	case record.Command:
		return "/" + e.Action
	case record.RunStart:
		return "run"
	case record.RunInput:
		return "joined"
	case record.LLMEnd:
		return "model"
	case record.AgentError:
		return "run failed"
	case record.Unknown:
		return join(" ", "hook", e.Action)
	}
	return cmp.Or(join(" ", strings.ReplaceAll(e.Event, "_", " "), e.Action), "record")
}

// Who names whoever is behind a record, or returns "". No host says who answered
// an approval: the sender that older logs give it is the one who asked.
func Who(e *record.Envelope) string {
	if e.Event == record.Approval {
		return ""
	}
	who := e.Sender
	if who == "" && e.Trigger != "user" {
		who = e.Trigger
	}
	for _, other := range e.Others() {
		if other == record.Unnamed {
			other = "others"
		}
		who += " +" + other
	}
	return strings.TrimPrefix(who, " ")
}

// Hidden says why a record's content cannot be shown, or returns "".
func Hidden(r *record.Record) string {
	switch {
	case r.Withheld:
		return Erased
	case r.Encrypted():
		return Encrypted
	case r.Fact("withheld") != nil:
		return Withheld
	}
	switch r.Event {
	case record.ToolCall, record.UserMessage, record.RunInput, record.AssistantResponse:
		if r.Raw("salt") == nil && r.Int("media_count") == 0 && Body(r) == "" {
			return Unrecorded
		}
	}
	return ""
}

// Outcome says how things stand by one record.
func Outcome(e *record.Envelope) (text string, level Level) {
	switch {
	case e.Decision == "deny":
		return join(" by rule ", "denied", e.Rule), Blocked
	case e.Decision == "ask":
		return join(" by rule ", "held for approval", e.Rule), Waiting
	case e.Event == record.LLMEnd && e.Result == record.Error && e.Reason == "aborted":
		return join(", ", "stopped", usage(e)), Failed
	case e.Event == record.LLMEnd && e.Result == record.Error:
		return join(", ", "failed", usage(e)), Failed
	case e.Event == record.LLMEnd:
		return usage(e), ""
	case e.Event == record.Approval && strings.HasPrefix(e.Action, "allow"):
		return "", OK
	case e.Event == record.Approval:
		return "", Blocked
	case e.Event == record.Gap, e.Event == record.Recovery, e.Event == record.AgentError:
		level = Failed
	}
	switch text = e.Result; text {
	case record.Success:
		text, level = "ok", OK
	case record.Error:
		text, level = "failed", Failed
	case record.Blocked:
		level = Blocked
	case record.Pending:
		text, level = "awaiting approval", Waiting
	case record.Running:
		text, level = "still running", Waiting
	}
	if e.ExitCode.Value != 0 {
		text = fmt.Sprintf("exit %d", e.ExitCode.Value)
	}
	if e.DurationMS.Set {
		text = join(", ", text, Duration(e.DurationMS.Value))
	}
	return text, level
}

func usage(e *record.Envelope) string {
	text := join(" ", e.Model, Tokens(e.InputTokens, e.OutputTokens))
	if e.Cost.Value > 0 {
		text = join(" ", text, Cost(e.Cost.Value))
	}
	return text
}

// Tokens returns "312↑ 87↓", or "" when there are none.
func Tokens(input, output int64) string {
	if input == 0 && output == 0 {
		return ""
	}
	return fmt.Sprintf("%d↑ %d↓", input, output)
}

// Cost formats dollars, with more places for small amounts.
func Cost(dollars float64) string {
	if dollars != 0 && dollars < 1 {
		return fmt.Sprintf("$%.4f", dollars)
	}
	return fmt.Sprintf("$%.2f", dollars)
}

// Duration formats milliseconds.
func Duration(ms int64) string {
	switch {
	case ms < 1000:
		return fmt.Sprintf("%d ms", ms)
	case ms < 120_000:
		return fmt.Sprintf("%.1f s", float64(ms)/1000)
	}
	return plain.Number((ms+30_000)/60_000) + " min"
}

// join joins the parts that are not empty.
func join(separator string, parts ...string) (joined string) {
	for _, part := range parts {
		if joined != "" && part != "" {
			joined += separator
		}
		joined += part
	}
	return joined
}
