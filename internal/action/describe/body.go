package describe

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/search"
	"audit-logger/internal/plain"
)

// MaxDetail is the most characters in a description's Detail.
const MaxDetail = 400

// Body returns the whole of what a record is about: a call's arguments, a
// result's output, a message's text, or the facts of any other record.
func Body(r *record.Record) string {
	switch r.Event {
	case record.ToolCall:
		return string(r.Raw("params"))
	case record.ToolResult:
		return withError(r, r.Output())
	case record.UserMessage:
		if n := r.Int("media_count"); n > 0 {
			return join(" ", r.Text(), "("+plain.Count(n, "attachment")+")")
		}
		return r.Text()
	case record.Command:
		return cmp.Or(r.Param("command"), r.Text())
	case record.RunStart, record.RunInput, record.LLMEnd, record.AssistantResponse, record.AgentError:
		return join("\n", r.ErrorText(), r.Text())
	case record.Settings:
		return settingsBody(&r.Envelope)
	case record.Ack:
		return join(": ", fmt.Sprintf("%s on record %d, by %s", r.Rule, r.Parent, r.Str("by")), r.Reason)
	case record.Pairing:
		return join(", ", r.Param("sender_name"), r.Param("sender_username"))
	case record.Stamp:
		return fmt.Sprintf("the log up to record %d, at %s", r.Int("head_seq"), r.Str("time"))
	case record.Cron:
		return join(": ", cmp.Or(r.Param("name"), r.Job), cmp.Or(r.ErrorText(), r.Param("command"), r.Text(), r.Output()))
	}
	text := join(", ", r.Tool, r.ChildSession, r.Reason)
	for _, fact := range r.Facts {
		text = join(", ", text, fmt.Sprint(strings.ReplaceAll(fact.Name, "_", " "), " ", fact.Value))
	}
	return text
}

// withError puts a result's error before its output, unless that holds it.
func withError(result *record.Record, output string) string {
	failure := result.ErrorText()
	if strings.Contains(output, failure) || strings.Contains(result.Output(), failure) && output != "" {
		return output
	}
	return join("\n", failure, output)
}

// OneLine returns the first MaxDetail characters of s. Each run of white space
// becomes one space, or " ⏎ " if it ends a line, so padding hides nothing.
func OneLine(s string) string {
	var b strings.Builder
	gap, count := "", 0
	for _, r := range s {
		switch r {
		case '\n':
			gap = " ⏎ "
		case ' ', '\t', '\r':
			gap = cmp.Or(gap, " ")
		default:
			if count > 0 {
				b.WriteString(gap)
				count += utf8.RuneCountInString(gap)
			}
			if count++; count > MaxDetail {
				return b.String() + "…"
			}
			b.WriteRune(r)
			gap = ""
		}
	}
	return b.String()
}

// Around returns one line of s that starts shortly before the byte offset at.
func Around(s string, at int) string {
	start := len(plain.Prefix(s, max(0, at-30)))
	if start == 0 {
		return OneLine(s)
	}
	if space := strings.IndexAny(s[start:at], " \n"); space >= 0 {
		start += space
	}
	return "…" + OneLine(s[start:])
}

// OwnWords are all the words that Title, Who and Outcome can add to those of a record that Quotes.
const OwnWords = "unnamed tool message reply run joined model others denied by rule held for approval " +
	"stopped failed ok awaiting still running exit ms min"

// Quotes reports whether a record adds to a description no words but those of its own line, and of its
// Title, Who and Outcome.
func Quotes(l *record.Line) bool {
	switch string(l.Event) {
	case record.ToolCall, record.ToolResult, record.RunStart, record.RunInput, record.LLMEnd, record.AssistantResponse:
		return true
	case record.UserMessage:
		return search.Index(l.Fields(), []byte(`"media_count"`)) < 0
	}
	return false
}
