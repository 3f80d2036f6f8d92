package ui

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"time"

	"audit-logger/internal/action/describe"
	"audit-logger/internal/jq"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/view/trace"
)

const (
	defaultRows = 100
	maxRows     = 2000
	// searchTime ends a filter that never would.
	searchTime = 30 * time.Second
)

type row struct {
	describe.Description
	// Text is the whole of what was said, for a conversation.
	Text      string `json:"text,omitempty"`
	MessageID string `json:"message_id,omitempty"`
}

type page struct {
	Rows []row `json:"rows"` // newest first
	More bool  `json:"more"`
	// Head is the newest "seq" that was looked at. A live view asks for what comes after it.
	Head int64 `json:"head"`
	// Failed counts the records on which the jq filter gave an error.
	Failed  int    `json:"failed,omitempty"`
	Failure string `json:"failure,omitempty"`
}

// timeline returns the newest records that match "q", "jq", "show", "tool", "sender" and "session".
func timeline(r *request) (any, error) {
	filter, err := jq.Compile(r.Get("jq"))
	if err != nil {
		return nil, badRequest{err}
	}
	limit := int(min(max(r.number("limit"), defaultRows), maxRows))
	after, useJQ := r.number("after"), r.Get("jq") != ""
	session, tool, sender, show := r.Get("session"), r.Get("tool"), r.Get("sender"), r.Get("show")
	tests := []func([]byte) bool{containsText(r.Get("q"))}
	for _, value := range []string{session, tool, sender} {
		if value != "" {
			tests = append(tests, trace.Mentions(value))
		}
	}
	ctx, cancel := context.WithTimeout(r.ctx, searchTime)
	defer cancel()

	p := page{Rows: []row{}, Head: after}
	stop := false
	keep := func(line []byte) bool {
		seq, _ := record.Peek(line)
		p.Head = max(p.Head, seq)
		if stop = ctx.Err() != nil || after > 0 && seq > 0 && seq <= after; stop {
			return true
		}
		for _, test := range tests {
			if !test(line) {
				return false
			}
		}
		if !useJQ {
			return true
		}
		matches, err := filter.Match(ctx, line)
		if err != nil && !errors.Is(err, record.ErrObject) {
			p.Failed, p.Failure = p.Failed+1, err.Error()
		}
		return matches
	}
	err = r.source.Backward(keep, func(e *record.Record) error {
		if stop {
			return store.ErrStop
		}
		if session != "" && e.Session != session || tool != "" && e.Tool != tool || sender != "" && e.Sender != sender || !shows(show, &e.Envelope) {
			return nil
		}
		if p.More = len(p.Rows) == limit; p.More {
			return store.ErrStop
		}
		item := row{Description: describe.Record(e), MessageID: e.MessageID}
		if show == "conversation" {
			item.Text = e.Text()
		}
		p.Rows = append(p.Rows, item)
		return nil
	})
	if ctx.Err() != nil {
		return nil, badRequest{errors.New("the search took over 30 seconds: choose a shorter time, or a simpler filter")}
	}
	return p, err
}

func shows(show string, e *record.Envelope) bool {
	switch show {
	case "tools":
		return e.Event == record.ToolCall && e.Tool != record.WrapperTool
	case "messages":
		return e.Event == record.UserMessage || e.Event == record.Command || e.Event == record.AssistantResponse
	case "problems":
		_, level := describe.Outcome(e)
		return level.Bad() || e.Event == record.Gap || e.Event == record.Recovery
	}
	return true
}

// containsText returns a test for lines that hold every word, in any case of
// ASCII. It leaves out the seal, whose hex would match numbers by chance.
func containsText(text string) func(line []byte) bool {
	var words [][]byte
	for word := range strings.FieldsSeq(text) {
		quoted := record.AppendString(nil, word)
		words = append(words, appendLower(nil, quoted[1:len(quoted)-1]))
	}
	var lower []byte
	return func(line []byte) bool {
		if len(words) == 0 {
			return true
		}
		if l, err := record.Split(line); err == nil {
			_, unsalted, _ := bytes.Cut(l.Content, []byte{','})
			fields := l.Fields()
			lower = appendLower(appendLower(lower[:0], fields[:max(0, bytes.LastIndex(fields, []byte(`,"id":`)))]), unsalted)
		} else {
			lower = appendLower(lower[:0], line)
		}
		for _, word := range words {
			if !bytes.Contains(lower, word) {
				return false
			}
		}
		return true
	}
}

func appendLower(b, text []byte) []byte {
	b = append(b, text...)
	added := b[len(b)-len(text):]
	for i, c := range added {
		if c-'A' < 26 {
			added[i] = c + 'a' - 'A'
		}
	}
	return b
}

// detail returns one record and its causal tree.
func detail(r *request) (any, error) {
	if r.number("seq") < 1 {
		return nil, badRequest{errors.New("seq must be a record's number")}
	}
	found, _, err := trace.Find(r.ctx, r.source, r.Get("seq"), nil)
	if errors.Is(err, trace.ErrNotFound) {
		return nil, badRequest{err}
	} else if err != nil {
		return nil, err
	}
	tree, err := trace.Why(r.ctx, r.source, found[0], trace.Options{})
	return map[string]any{"line": string(found[0].Line), "tree": tree}, err
}
