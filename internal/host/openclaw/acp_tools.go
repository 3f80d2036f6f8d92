package openclaw

import (
	"cmp"
	"maps"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
)

// readACPTool reads a call as ACP describes it: a kind and a title, and whatever the agent adds. It has no name.
func (e draft) readACPTool(kind string, call host.Object) {
	e.Event, e.ToolKind, e.Call = kind, record.ACP, call.Str("toolCallId")
	input := call.Obj("rawInput")
	if input.Str("server") != "" && input.Str("tool") != "" && input["command"] == nil { // as Codex gives an MCP call
		e.Tool, e.Content.Params = "mcp__"+input.Str("server")+"__"+input.Str("tool"), input["arguments"]
		return
	}
	params := map[string]any(maps.Clone(input))
	if len(params) == 0 {
		params = describedParams(call)
	}
	e.Tool, e.Content.Params = acpToolName(call, params), params
}

// acpToolName returns the name of the tool of OpenClaw's that does the same, if there is one.
func acpToolName(call host.Object, params action.Params) string {
	kind, title := call.Str("kind"), call.Str("title")
	switch {
	case kind == "execute":
		return action.Shell
	case kind == "read":
		return "read"
	case kind == "edit" && params["content"] != nil:
		return "write"
	case kind == "edit", kind == "delete", kind == "move":
		return "edit"
	case kind == "fetch" && params["url"] != nil:
		return "web_fetch"
	case (kind == "fetch" || kind == "search") && params["query"] != nil:
		return "web_search"
	case kind == "search":
		return "grep"
	case strings.HasPrefix(title, "mcp__") && !strings.Contains(title, " "):
		return title
	}
	return "acp_" + cmp.Or(kind, "tool") // as OpenClaw's ledger has it
}

// describedParams returns what is known of a call that came without its arguments.
func describedParams(call host.Object) map[string]any {
	var changes, paths []any
	for _, part := range objectsIn(call.List("content")) {
		if part.Str("type") == "diff" {
			changes = append(changes, map[string]any{
				"path": part["path"], "oldText": part["oldText"], "newText": part["newText"],
				"kind": cmp.Or(part.Obj("_meta").Str("kind"), call.Str("kind")),
			})
		}
	}
	for _, location := range objectsIn(call.List("locations")) {
		paths = append(paths, location["path"])
	}
	if changes == nil && call.Str("kind") == "delete" {
		for _, path := range paths {
			changes = append(changes, map[string]any{"path": path, "kind": "delete"})
		}
	}
	switch {
	case changes != nil:
		return map[string]any{"changes": changes}
	case len(paths) == 1:
		return map[string]any{"path": paths[0]}
	case paths != nil:
		return map[string]any{"path": paths}
	}
	return map[string]any{"title": call["title"]}
}

func objectsIn(items []any) (objects []host.Object) {
	for _, item := range items {
		if object, ok := item.(map[string]any); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

// changesFiles reads the "changes" of describedParams.
func changesFiles(p action.Params) (r action.Request) {
	var paths []string
	for _, change := range p.Objects("changes") {
		path, kind := change.Text("path"), action.Write
		if change.Text("kind") == "delete" {
			kind = action.Delete
		}
		count := len(r.Effects)
		r.Add(kind, change.Text("newText"), path)
		if len(r.Effects) > count {
			r.Effects[count].Old = change.Text("oldText")
		}
		paths = append(paths, path)
	}
	r.Subject = strings.Join(paths, " ")
	return r
}

func (e draft) readACPOutcome(end host.Object) {
	raw := end.Obj("rawOutput")
	switch {
	case raw["formatted_output"] != nil:
		e.Content.Output, e.ExitCode = raw.Text("formatted_output"), raw.Int("exit_code")
	case raw.Obj("result")["content"] != nil:
		e.Content.Output = host.PartsText(raw.Obj("result")["content"])
	case end["rawOutput"] != nil:
		e.Content.Output = outputText(end["rawOutput"])
	default:
		var blocks []any
		for _, part := range objectsIn(end.List("content")) {
			if part["content"] != nil {
				blocks = append(blocks, part["content"])
			}
		}
		e.Content.Output = host.PartsText(blocks)
	}
	if end.Str("status") == "completed" {
		e.Result = record.Success
		return
	}
	e.Result = record.Error
	if e.Tool == action.Shell && !e.ExitCode.Set {
		e.ExitCode = leadingNumber(e.Content.Output, "Exit code ")
	}
}
