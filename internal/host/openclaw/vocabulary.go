package openclaw

import (
	"cmp"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/log/record"
)

// Tools is what OpenClaw's tools mean.
type Tools struct{}

// Name implements action.Vocabulary.
func (Tools) Name() string { return "openclaw" }

// IsShell implements action.Vocabulary.
func (Tools) IsShell(tool string) bool {
	return strings.EqualFold(tool, "exec") || strings.EqualFold(tool, "bash")
}

// IsWrapper implements action.Vocabulary.
func (Tools) IsWrapper(tool string) bool { return tool == wrapperTool }

// Unwrap implements action.Vocabulary.
func (t Tools) Unwrap(tool string, params any) (string, any) {
	for t.IsWrapper(tool) {
		outer, _ := params.(map[string]any)
		id := action.Params(outer).Text("id", "name")
		if id == "" {
			break
		}
		tool, params = id[strings.LastIndexByte(id, ':')+1:], outer["args"]
	}
	return tool, params
}

// Unpack takes off a JSON object, and the standard notice before a fetched page.
func (Tools) Unpack(output string) string {
	if strings.HasPrefix(output, "{") {
		// Text that the log has cut ends in the middle of a string.
		record.Walk([]byte(output+`"}`), func(name, value []byte) bool {
			if string(name) == "text" || string(name) == "error" {
				output = cmp.Or(record.String(value), output)
			}
			return true
		})
	}
	if !strings.HasPrefix(output, "SECURITY NOTICE:") {
		return output
	}
	_, marked, _ := strings.Cut(output, "<<<EXTERNAL_UNTRUSTED_CONTENT")
	_, page, found := strings.Cut(marked, "\n---\n")
	if !found {
		return output
	}
	if end := strings.LastIndex(page, "<<<END_EXTERNAL_UNTRUSTED_CONTENT"); end >= 0 {
		return page[:end]
	}
	return page
}
