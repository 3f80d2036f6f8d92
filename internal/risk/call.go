package risk

import (
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-json"

	"audit-logger/internal/shell"
)

// Call judges one of OpenClaw's tool calls, with params as decoded JSON. The
// most severe finding comes first, and each rule appears once.
//
// A tool that is not a shell is judged as the command that would do the same,
// so that one set of rules covers both.
func Call(tool, toolKind string, params any) []Finding {
	return Examine(tool, toolKind, params).Findings
}

// Verdict is a call's findings, with what it means for the calls that follow.
type Verdict struct {
	Findings []Finding
	// Fetches reports a command that shows the agent a web page or mail.
	Fetches bool
	// Leaves holds the base names of the files that it fills with downloaded,
	// decoded or secret data.
	Leaves []string
}

// Examine is [Call] for a caller that follows a whole run.
func Examine(tool, toolKind string, params any) Verdict {
	return verdictOf(func(j *judge) { j.tool(tool, toolKind, params) })
}

// Unwrap returns the tool and parameters inside any tool_call wrappers.
func Unwrap(tool string, params any) (string, any) {
	for tool == "tool_call" {
		p, _ := params.(map[string]any)
		id := first(p, "id", "name")
		if id == "" {
			break
		}
		tool, params = id[strings.LastIndexByte(id, ':')+1:], p["args"]
	}
	return tool, params
}

func (j *judge) tool(tool, toolKind string, params any) {
	tool, params = Unwrap(tool, params)
	p, _ := params.(map[string]any)
	if text, ok := params.(string); ok && json.Unmarshal([]byte(text), &p) != nil {
		p = map[string]any{"command": text, "input": text}
	}
	// An MCP tool is named server__tool.
	if _, name, ok := strings.Cut(tool, "__"); ok {
		tool = name
	}
	switch tool = strings.ToLower(tool); tool {
	case "exec", "bash":
		if toolKind == "code_mode_exec" || p["command"] == nil && p["code"] != nil {
			j.source("node", first(p, "code", "command"))
		} else {
			j.exec(p)
		}
	case "process", "terminal":
		j.script(typed(p), "")
	case "read", "read_file", "read_text_file", "view_image", "image", "pdf":
		j.file("read", first(p, "path", "file_path", "filePath", "file", "image", "pdf"), "")
	case "write", "edit", "write_file", "edit_file":
		j.file("write", first(p, "path", "file_path", "filePath", "file"), newText(p))
	case "apply_patch":
		j.patch(first(p, "input", "patch"))
	case "cron", "automations":
		j.job(p, 0)
	case "gateway":
		j.configure(p)
	case "plugins":
		j.argv("openclaw", "plugins", first(p, "action"), first(p, "id", "pluginId", "name", "spec"))
	case "web_fetch", "browser":
		if url := first(p, "url", "targetUrl"); url != "" {
			j.evidence = url
			if name, local := strings.CutPrefix(url, "file://"); local {
				j.file("read", name, "")
			} else {
				j.argv("curl", url+"#") // the page is only read, so its extension does not matter
			}
		}
	case "message":
		if name := first(p, "media", "path", "filePath"); name != "" && !strings.HasPrefix(name, "http") {
			j.evidence = "send " + name
			j.argv("mail", "-A", strings.TrimPrefix(name, "file://"))
		}
	default:
		j.exec(p) // whatever takes a command is likely to run it
	}
}

// first returns the first of the named parameters that is a string.
func first(p map[string]any, names ...string) string {
	for _, name := range names {
		if s, ok := p[name].(string); ok && s != "" {
			return s
		}
	}
	return ""
}

func list(v any) (items []string) {
	values, _ := v.([]any)
	for _, item := range values {
		items = append(items, fmt.Sprint(item))
	}
	return items
}

func (j *judge) argv(words ...string) { j.script(shell.Join(words), "") }

// commandLine returns the command among the parameters, as a line or as words.
func commandLine(p map[string]any) string {
	for _, name := range [...]string{"command", "cmd", "argv"} {
		if line := first(p, name); line != "" {
			return line
		}
		if words := list(p[name]); len(words) > 0 {
			return shell.Join(words)
		}
	}
	return ""
}

func (j *judge) exec(p map[string]any) {
	line := commandLine(p)
	if line == "" {
		return
	}
	if env, _ := p["env"].(map[string]any); len(env) > 0 {
		words := []string{"env"}
		for _, name := range slices.Sorted(maps.Keys(env)) {
			words = append(words, fmt.Sprintf("%s=%v", name, env[name]))
		}
		line = shell.Join(append(words, "true")) + "\n" + line
	}
	j.script(line, first(p, "workdir", "cwd"))
}

func (j *judge) source(language, text string) {
	j.command(&shell.Command{Name: language, Language: language, Code: shell.Data{Text: text}, Source: text})
}

// typed returns the text that a call sends to a running program.
func typed(p map[string]any) string {
	var text strings.Builder
	text.WriteString(first(p, "data") + first(p, "text") + first(p, "literal"))
	for _, digits := range list(p["hex"]) {
		b, _ := hex.DecodeString(strings.TrimPrefix(digits, "0x")) // the tool skips bad bytes too
		text.Write(b)
	}
	for _, key := range list(p["keys"]) {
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

func newText(p map[string]any) string {
	text := []string{first(p, "content", "newText", "new_string")}
	edits, _ := p["edits"].([]any)
	for _, e := range edits {
		edit, _ := e.(map[string]any)
		text = append(text, first(edit, "newText", "new_string"))
	}
	return strings.Join(text, "\n")
}

// file judges a read, write or delete. A relative path starts in the workspace.
func (j *judge) file(action, name, content string) {
	if name = strings.TrimPrefix(strings.TrimSpace(name), "@"); name == "" {
		return
	}
	c := &shell.Command{Source: action + " " + name}
	paths := []string{shell.Resolve("~/.openclaw/workspace", strings.TrimPrefix(name, "file://"))}
	switch action {
	case "read":
		c.Name, c.Reads = "cat", paths
	case "write":
		c.Name, c.Writes, c.Stdin = ">", paths, shell.Data{Text: content, Known: true}
	default:
		c.Name, c.Deletes = "rm", paths
	}
	j.command(c)
}

func (j *judge) patch(text string) {
	var name string
	var added strings.Builder
	flush := func() {
		j.file("write", name, added.String())
		name = ""
		added.Reset()
	}
	for line := range strings.Lines(text) {
		header, target, _ := strings.Cut(strings.TrimSpace(line), ":")
		switch header {
		case "*** Add File", "*** Update File":
			flush()
			name = target
		case "*** Move to":
			j.file("delete", name, "")
			name = target
		case "*** Delete File":
			j.file("delete", target, "")
		default:
			if rest, ok := strings.CutPrefix(line, "+"); ok {
				added.WriteString(rest)
			}
		}
	}
	flush()
}

// job judges the commands and scripts anywhere in a scheduled job.
func (j *judge) job(p map[string]any, depth int) {
	if line := commandLine(p); line != "" {
		j.exec(p)
		j.report("scheduled-command", line)
	}
	if script := first(p, "script"); script != "" {
		j.source("node", script)
	}
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if inner, ok := p[name].(map[string]any); ok && depth < 4 {
			j.job(inner, depth+1)
		}
	}
}

// configure judges a change to OpenClaw's configuration.
func (j *judge) configure(p map[string]any) {
	action := first(p, "action")
	if !anyGlob("config.apply|config.patch|config.set", action) {
		return
	}
	change := p["raw"]
	if change == nil {
		change = p["patch"]
	}
	text, ok := change.(string)
	if !ok {
		encoded, _ := json.Marshal(change) // it was decoded from JSON
		text = string(encoded)
	}
	j.evidence = action + " " + text
	j.argv("openclaw", "config", "patch", text)
}
