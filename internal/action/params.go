package action

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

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

// Value returns an argument, under its name or that name in snake case.
func (p Params) Value(name string) any {
	if value, found := p[name]; found || !strings.ContainsFunc(name, unicode.IsUpper) {
		return value
	}
	if !p.mayHave(name) {
		return nil
	}
	return p[SnakeCase(name)]
}

// mayHave reports false where no argument begins as a name does, which spares most calls the respelling.
func (p Params) mayHave(name string) bool {
	const maxSearched = 8
	if len(p) > maxSearched || !isLower(name[0]) {
		return true
	}
	for key := range p {
		if key != "" && key[0] == name[0] {
			return true
		}
	}
	return false
}

// Text returns the first of the named arguments that is a string.
func (p Params) Text(names ...string) string {
	for _, name := range names {
		if text, _ := p.Value(name).(string); text != "" {
			return text
		}
	}
	return ""
}

// All returns each string or number that the named arguments hold, alone or in lists, once.
// Where a tool takes one thing under several names, a harmless value under one must not hide another.
func (p Params) All(names ...string) (all []string) {
	seen := map[string]bool{"": true}
	for _, name := range names {
		for _, item := range listOf(p.Value(name)) {
			if text := scalarText(item); !seen[text] {
				seen[text], all = true, append(all, text)
			}
		}
	}
	return all
}

// Objects returns the objects that the named arguments hold, alone, in lists, or as JSON text.
func (p Params) Objects(names ...string) (objects []Params) {
	for _, name := range names {
		value := p.Value(name)
		if text, isText := value.(string); isText {
			value, _ = record.Unmarshal([]byte(text)) // other text holds no object
		}
		for _, item := range listOf(value) {
			if object, isObject := item.(map[string]any); isObject {
				objects = append(objects, object)
			}
		}
	}
	return objects
}

func listOf(value any) []any {
	if list, isList := value.([]any); isList {
		return list
	}
	return []any{value}
}

// scalarText returns a string or a number as text, and "" for anything else.
func scalarText(value any) string {
	switch value := value.(type) {
	case nil, bool, []any, map[string]any:
		return ""
	case string:
		return value
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// SnakeCase respells a name of any case style: sendEmail, SendEmail and send-email give send_email.
func SnakeCase(name string) string { return strings.Join(wordsOf(name), "_") }

// wordsOf splits a name of any case style into words in lower case.
func wordsOf(name string) (words []string) {
	isGap := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for part := range strings.FieldsFuncSeq(name, isGap) {
		start := 0
		for i := 1; i < len(part); i++ {
			// A capital starts a word after a small letter, and before two of them: HTTPPost, but not URLs.
			rest := part[i+1:]
			startsWord := len(rest) > 1 && isLower(rest[0]) && isLower(rest[1])
			if isUpper(part[i]) && (!isUpper(part[i-1]) || startsWord) {
				words = append(words, strings.ToLower(part[start:i]))
				start = i
			}
		}
		words = append(words, strings.ToLower(part[start:]))
	}
	return words
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }

// Words returns the items of a list, as text.
func (p Params) Words(name string) (words []string) {
	items, _ := p[name].([]any)
	for _, item := range items {
		words = append(words, fmt.Sprint(item))
	}
	return words
}

var commandNames = [...]string{"command", "cmd", "argv"}

// Command returns the command among the arguments, which may be a line or a list of words.
func (p Params) Command() string {
	for _, name := range commandNames {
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
	for _, name := range commandNames {
		script.Parts = append(script.Parts, p.Words(name)...)
	}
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
