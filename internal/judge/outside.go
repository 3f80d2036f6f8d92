package judge

import (
	"strings"

	"audit-logger/internal/action/describe"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
)

const maxSources = 3

// Source is a record that brought in text from outside.
type Source struct {
	Seq  int64  `json:"seq"`
	Tool string `json:"tool"`
	// Detail is for people. No judgement depends on it.
	Detail string `json:"detail,omitempty"`
}

func (h *History) read(source Source) {
	source.Tool, source.Detail = strings.Clone(source.Tool), describe.OneLine(source.Detail)
	earlier := h.Outside[:min(len(h.Outside), maxSources-1)]
	h.Outside = append([]Source{source}, earlier...)
}

// weighOutside takes a risky call that follows outside content for an injection.
func (h *History) weighOutside(c *Case) {
	byModel := c.First.Event == record.ToolCall || c.First.Event == record.ToolResult
	if len(h.Outside) == 0 || !byModel {
		return
	}
	for i := range c.Findings {
		if f := &c.Findings[i]; f.Severity >= rules.Medium {
			f.Severity, f.Sources = rules.High, h.Outside
		}
	}
}
