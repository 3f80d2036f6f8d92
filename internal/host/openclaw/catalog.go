package openclaw

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"audit-logger/internal/action"
	"audit-logger/internal/host/coding"
)

// catalogText lists the tools of the pinned OpenClaw. scripts/e2e/catalog.test.mjs writes and checks it.
//
//go:embed catalog.txt
var catalogText string

// listing is one line of the catalog.
type listing struct{ groups, arguments string }

var catalog = sync.OnceValue(func() map[string]listing {
	tools := map[string]listing{}
	for line := range strings.Lines(catalogText) {
		if fields := strings.Split(line, "|"); len(fields) == 3 && !strings.HasPrefix(line, "#") {
			tools[strings.TrimSpace(fields[0])] = listing{groups: fields[1], arguments: fields[2]}
		}
	}
	return tools
})

// aliases are the names of one tool, with today's first.
var aliases = [...][]string{
	{"exec", "bash"},
	{"automations", "cron"},
	{"apply_patch", "apply-patch"},
	{"view_image", "image"},
}

// spellings returns a tool's name as the pinned OpenClaw has it, followed by its aliases.
func spellings(tool string) []string {
	// Other runtimes reach OpenClaw's own tools through an MCP server.
	tool = strings.TrimPrefix(strings.ToLower(tool), "mcp__openclaw__")
	for _, names := range aliases {
		if slices.Contains(names, tool) {
			return slices.Clone(names)
		}
	}
	return []string{tool}
}

// Names implements action.Vocabulary.
func (Tools) Names(tool string) []string {
	names := spellings(tool)
	name := names[0]
	if written := strings.ToLower(tool); !slices.Contains(names, written) {
		names = append(names, written)
	}
	if strings.Contains(strings.TrimPrefix(name, "mcp__"), "__") {
		return coding.MCPNames(name)
	}
	if listed, found := catalog()[name]; found {
		return append(names, strings.Fields(listed.groups)...)
	}
	if group := coding.Group(name); group != "" { // another runtime's own tool
		return append(names, group)
	}
	if _, known := requestOf(name, nil); known {
		return names
	}
	return append(names, "group:plugins")
}

// Arguments implements action.Vocabulary.
func (Tools) Arguments(tool string) []string {
	tool = spellings(tool)[0]
	names := strings.Fields(catalog()[tool].arguments)
	if len(names) == 0 {
		return nil
	}
	names = append(names, strings.Fields(moreArguments(tool))...)
	for _, name := range slices.Clone(names) {
		names = append(names, action.SnakeCase(name))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// moreArguments returns those that a tool has on another runtime, under some setting, or in OpenClaw 2026.7.
func moreArguments(tool string) string {
	switch tool {
	case "exec":
		return "code language security timeout description run_in_background dangerouslyDisableSandbox"
	case "read":
		return "file_path pages"
	case "write":
		return "file_path"
	case "edit":
		return "file_path oldText newText old_string new_string replace_all"
	case "apply_patch":
		return "command"
	case "automations":
		return "patch"
	case "gateway":
		return "raw baseHash reason delayMs restartDelayMs sessionKey replacePaths continuationMessage"
	case "view_image":
		return "image images model"
	case "web_fetch":
		return "prompt"
	case "sessions_spawn":
		return "thread streamTo resumeSessionId"
	}
	return ""
}
