package action

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"audit-logger/internal/action/shell"
	"audit-logger/internal/log/record"
)

// Params are a call's decoded arguments. One that is missing or of another type reads as absent.
type Params map[string]any

// ParamsOf reads arguments as tools do. A bare string is JSON, or else the tool's one input.
func ParamsOf(decoded any) Params {
	if text, isText := decoded.(string); isText {
		decoded, _ = record.Unmarshal([]byte(text))
		if _, isObject := decoded.(map[string]any); !isObject {
			return Params{"command": text, "input": text}
		}
	}
	params, _ := decoded.(map[string]any)
	return params
}

// Text returns the first of the named arguments that is a string.
func (p Params) Text(names ...string) string {
	for _, name := range names {
		if text, _ := p[name].(string); text != "" {
			return text
		}
	}
	return ""
}

// Words returns the items of a list, as text.
func (p Params) Words(name string) (words []string) {
	items, _ := p[name].([]any)
	for _, item := range items {
		words = append(words, fmt.Sprint(item))
	}
	return words
}

// Command returns the command among the arguments, which may be a line or a list of words.
func (p Params) Command() string {
	for _, name := range [...]string{"command", "cmd", "argv"} {
		if line := cmp.Or(p.Text(name), shell.Join(p.Words(name))); line != "" {
			return line
		}
	}
	return ""
}

// Shell returns the script that the arguments give to a shell, or nil if they have no command.
func (p Params) Shell() []Script {
	line := p.Command()
	if line == "" {
		return nil
	}
	script := Script{Language: "sh", Text: line, Dir: p.Text("workdir", "cwd")}
	env, _ := p["env"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		script.Env = append(script.Env, fmt.Sprintf("%s=%v", name, env[name]))
	}
	return []Script{script}
}

// Scheduled returns the commands and scripts anywhere in the description of a job.
func (p Params) Scheduled() []Script { return p.scheduled(0) }

func (p Params) scheduled(depth int) []Script {
	const maxDepth = 4
	scripts := p.Shell()
	if code := p.Text("script"); code != "" {
		scripts = append(scripts, Script{Language: "node", Text: code})
	}
	for i := range scripts {
		scripts[i].Scheduled = true
	}
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if inner, ok := p[name].(map[string]any); ok && depth < maxDepth {
			scripts = append(scripts, Params(inner).scheduled(depth+1)...)
		}
	}
	return scripts
}

// spell writes arguments as name=value pairs, the short ones first, so that a long body hides no recipient.
func spell(decoded any) string {
	const shortValue = 80
	if decoded == nil {
		return ""
	}
	params, isObject := decoded.(map[string]any)
	if !isObject {
		encoded, _ := record.Marshal(decoded) // it was decoded from JSON
		return string(encoded)
	}
	var short, long []string
	for _, name := range slices.Sorted(maps.Keys(params)) {
		value, _ := record.Marshal(params[name])
		if pair := name + "=" + string(value); len(value) <= shortValue {
			short = append(short, pair)
		} else {
			long = append(long, pair)
		}
	}
	return strings.Join(append(short, long...), " ")
}
