package openclaw

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/action/shell"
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

// Names implements action.Vocabulary.
func (t Tools) Names(tool string) []string {
	if t.IsShell(tool) {
		return []string{"exec", "bash"}
	}
	return []string{strings.ToLower(tool)}
}

// IsWrapper implements action.Vocabulary.
func (Tools) IsWrapper(tool string) bool { return tool == record.WrapperTool }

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

// Request implements action.Vocabulary.
func (Tools) Request(tool, kind string, p action.Params) (r action.Request, known bool) {
	outside := readsOutside(tool)
	if _, name, isMCP := strings.Cut(tool, "__"); isMCP {
		tool = name
	}
	switch strings.ToLower(tool) {
	case "exec", "bash":
		r = action.Request{Subject: p.Text("command", "code"), Scripts: p.Shell()}
		if kind == "code_mode_exec" || p["command"] == nil && p["code"] != nil {
			r.Scripts = []action.Script{{Language: "node", Text: p.Text("code", "command")}}
		}
	case "process", "terminal":
		r.Scripts = []action.Script{{Language: "sh", Text: typed(p)}}
		r.Polls = slices.Contains([]string{"poll", "log", "list"}, p.Text("action"))
	case "read", "read_file", "read_text_file", "view_image", "image", "pdf":
		r = onFile(action.Read, p.Text("path", "file_path", "filePath", "file", "image", "pdf"), "")
	case "write", "edit", "write_file", "edit_file":
		r = onFile(action.Write, p.Text("path", "file_path", "filePath", "file"), newText(p))
	case "apply_patch":
		r = action.Request{Subject: p.Text("input"), Effects: patchEffects(p.Text("input", "patch"))}
	case "cron", "automations":
		r.Scripts = p.Scheduled()
	case "gateway":
		r = configures(p)
	case "plugins":
		r = sameAs("openclaw", "plugins", p.Text("action"), p.Text("id", "pluginId", "name", "spec"))
	case "web_fetch", "browser":
		r = opens(p.Text("url", "targetUrl"))
	case "web_search", "memory_search":
		r.Subject = p.Text("query")
	case spawnTool:
		r.Subject = p.Text("task")
	case "message":
		if name := p.Text("media", "path", "filePath"); name != "" && !strings.HasPrefix(name, "http") {
			r = sameAs("mail", "-A", strings.TrimPrefix(name, "file://"))
		}
	default:
		r.Scripts = p.Shell()
	}
	r.Outside = outside
	return r, true
}

// readsOutside reports the tools whose results strangers can write.
func readsOutside(tool string) bool {
	switch tool {
	case "web_fetch", "web_search", "x_search", "browser", "pdf":
		return true
	}
	parts := []string{"__", "mail", "firecrawl", "tavily"} // an MCP tool is server__tool
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(tool, part) })
}

func sameAs(words ...string) action.Request {
	return action.Request{Scripts: []action.Script{{Language: "sh", Text: shell.Join(words), Implied: true}}}
}

func onFile(kind action.Kind, name, text string) action.Request {
	return action.Request{Subject: name, Effects: []action.Effect{fileEffect(kind, name, text)}}
}

func fileEffect(kind action.Kind, name, text string) action.Effect {
	name = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(name), "@"), "file://")
	return action.Effect{Kind: kind, Target: name, Text: text}
}

func opens(url string) action.Request {
	if strings.HasPrefix(url, "file://") {
		return onFile(action.Read, url, "")
	}
	if url == "" {
		return action.Request{}
	}
	r := sameAs("curl", url+"#") // the page is only read, so its extension does not matter
	r.Subject = url
	return r
}

func configures(p action.Params) action.Request {
	if !slices.Contains([]string{"config.apply", "config.patch", "config.set"}, p.Text("action")) {
		return action.Request{}
	}
	return sameAs("openclaw", "config", "patch", cmp.Or(asText(p["raw"]), asText(p["patch"])))
}

// typed returns the text that a call sends to a running program.
func typed(p action.Params) string {
	var text strings.Builder
	text.WriteString(p.Text("data") + p.Text("text") + p.Text("literal"))
	for _, digits := range p.Words("hex") {
		b, _ := hex.DecodeString(strings.TrimPrefix(digits, "0x")) // the tool skips bad bytes too
		text.Write(b)
	}
	for _, key := range p.Words("keys") {
		switch strings.ToLower(key) {
		case "enter", "return", "c-m", "c-c":
			key = "\n"
		case "space", "tab":
			key = " "
		}
		text.WriteString(key)
	}
	return strings.ReplaceAll(text.String(), "\r", "\n")
}

func newText(p action.Params) string {
	text := []string{p.Text("content", "newText", "new_string")}
	edits, _ := p["edits"].([]any)
	for _, edit := range edits {
		text = append(text, action.ParamsOf(edit).Text("newText", "new_string"))
	}
	return strings.Join(text, "\n")
}

func patchEffects(patch string) (effects []action.Effect) {
	var name string
	var added strings.Builder
	flush := func() {
		effects = append(effects, fileEffect(action.Write, name, added.String()))
		added.Reset()
	}
	for line := range strings.Lines(patch) {
		header, target, _ := strings.Cut(strings.TrimSpace(line), ":")
		switch header {
		case "*** Add File", "*** Update File":
			flush()
			name = target
		case "*** Move to":
			effects = append(effects, fileEffect(action.Delete, name, ""))
			name = target
		case "*** Delete File":
			effects = append(effects, fileEffect(action.Delete, target, ""))
		default:
			if rest, ok := strings.CutPrefix(line, "+"); ok {
				added.WriteString(rest)
			}
		}
	}
	flush()
	return effects
}
