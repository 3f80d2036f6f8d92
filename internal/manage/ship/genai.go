package ship

import "audit-logger/internal/log/record"

// appendGenAI appends the attributes of OpenTelemetry's GenAI conventions for which an envelope has the facts.
// Those for arguments and messages are never sent: content goes in the body, and only when asked for.
func appendGenAI(b []byte, e *record.Envelope) []byte {
	for _, a := range [...][2]string{
		{"gen_ai.operation.name", operation(e)},
		{"gen_ai.conversation.id", e.Session},
		{"gen_ai.agent.name", e.Agent},
		{"gen_ai.tool.name", e.Tool},
		{"gen_ai.tool.call.id", e.Call},
		{"gen_ai.provider.name", e.Provider},
		{"gen_ai.request.model", e.Model},
	} {
		b = appendAttribute(b, 6, a[0], a[1])
	}
	// The conventions count cached tokens as input, and our records do not.
	b = appendCount(b, 6, "gen_ai.usage.input_tokens", e.InputTokens+e.CacheReadTokens+e.CacheWriteTokens)
	b = appendCount(b, 6, "gen_ai.usage.output_tokens", e.OutputTokens)
	b = appendCount(b, 6, "gen_ai.usage.cache_read.input_tokens", e.CacheReadTokens)
	return appendCount(b, 6, "gen_ai.usage.cache_write.input_tokens", e.CacheWriteTokens)
}

// operation takes llm_end for the end of a run, since its counts are those of all the run's model calls.
func operation(e *record.Envelope) string {
	switch e.Event {
	case record.ToolCall, record.ToolResult:
		return "execute_tool"
	case record.RunStart, record.LLMEnd:
		return "invoke_agent"
	}
	return ""
}
