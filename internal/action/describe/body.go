package describe

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// MaxDetail is the most characters in a description's Detail.
const MaxDetail = 400

// Body returns the whole of what a record is about: a call's Subject, a
// result's output, a message's text, or the facts of any other record.
func Body(r *record.Record) string {
	switch r.Event {
	case record.ToolCall:
		return Subject(r)
	case record.ToolResult:
		output, failure := r.Output(), r.ErrorText()
		if strings.Contains(output, failure) {
			return output
		}
		return join("\n", failure, output)
	case record.UserMessage:
		if n := r.Int("media_count"); n > 0 {
			return join(" ", r.Text(), "("+plain.Count(n, "attachment")+")")
		}
		return r.Text()
	case record.Command:
		return cmp.Or(r.Param("command"), r.Text())
	case record.RunStart, record.RunInput, record.LLMEnd, record.AssistantResponse, record.AgentError:
		return join("\n", r.ErrorText(), r.Text())
	case record.Cron:
		return join(": ", cmp.Or(r.Param("name"), r.Job), cmp.Or(r.ErrorText(), r.Param("command"), r.Text(), r.Output()))
	}
	text := join(", ", r.Tool, r.ChildSession, r.Reason)
	for _, fact := range r.Facts {
		text = join(", ", text, fmt.Sprint(strings.ReplaceAll(fact.Name, "_", " "), " ", fact.Value))
	}
	return text
}

// Gist is Body without the packaging that OpenClaw puts around a tool's
// output: a JSON object, and the standard notice before a fetched page.
func Gist(r *record.Record) string {
	body := Body(r)
	if r.Event == record.Command && r.Raw("params") == nil {
		return strings.TrimPrefix(body, "/"+r.Action) // the title has that
	}
	if r.Event != record.ToolResult {
		return body
	}
	if strings.HasPrefix(body, "{") {
		// Text that the log has cut ends in the middle of a string.
		record.Walk([]byte(body+`"}`), func(name, value []byte) bool {
			if string(name) == "text" || string(name) == "error" {
				body = cmp.Or(record.String(value), body)
			}
			return true
		})
	}
	if strings.HasPrefix(body, "SECURITY NOTICE:") {
		_, marked, _ := strings.Cut(body, "<<<EXTERNAL_UNTRUSTED_CONTENT")
		if _, page, ok := strings.Cut(marked, "\n---\n"); ok {
			if end := strings.LastIndex(page, "<<<END_EXTERNAL_UNTRUSTED_CONTENT"); end >= 0 {
				page = page[:end]
			}
			return page
		}
	}
	return body
}

// Subject returns what a call or result acted on: its command, address or
// path, or else all of its arguments.
func Subject(r *record.Record) string {
	var names []string
	switch r.Tool {
	case "exec", "bash":
		names = []string{"command", "code"}
	case "read", "write", "edit":
		names = []string{"path", "file_path"}
	case "web_fetch":
		names = []string{"url"}
	case "web_search", "memory_search":
		names = []string{"query"}
	case "sessions_spawn":
		names = []string{"task"}
	case "apply_patch":
		names = []string{"input"}
	}
	for _, name := range names {
		if value := r.Param(name); value != "" {
			return value
		}
	}
	return arguments(r.Raw("params"))
}

// arguments spells out an object as name=value pairs, the short ones first, so that a long body hides no recipient.
func arguments(params []byte) string {
	var short, long []string
	isObject := record.Walk(params, func(name, value []byte) bool {
		if pair := string(name) + "=" + string(value); len(value) <= 80 {
			short = append(short, pair)
		} else {
			long = append(long, pair)
		}
		return true
	})
	if !isObject {
		return string(params)
	}
	return strings.Join(append(short, long...), " ")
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
