package redact

import (
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"

	"audit-logger/internal/log/record"
)

// A place is what the keys around a JSON value say about it.
type place struct {
	kind    kind
	command bool
}

// Value returns a redacted and cut copy of decoded JSON. Strings anywhere under the keys command, cmd,
// script, code, argv, data and literal are treated as by [Redactor.Command], and others as by [Redactor.Text].
func (r *Redactor) Value(v any) any { return r.value(v, place{}) }

func (r *Redactor) value(v any, p place) any {
	switch x := v.(type) {
	case string:
		if s := r.str(x, p); s != x {
			return s
		}
	case json.Number:
		if p.kind >= credential && isSecret(p.kind, string(x)) || r.Label(string(x)) != string(x) {
			return Mark
		}
	case []any:
		return r.array(x, p)
	case map[string]any:
		return r.object(x, p)
	}
	return v
}

func (r *Redactor) str(s string, p place) string {
	if p.kind == password && isDollarWord(s) {
		return Mark
	}
	if p.kind >= doubtful {
		head := ahead(s, 0, textLimit)
		sc := scanner{s: head}
		sc.whole(p.kind, 0, len(head))
		if len(sc.spans) > 0 && len(head) < len(s) {
			return Mark
		}
		s = replace(s, 0, len(s), sc.spans)
	}
	if p.command {
		return r.Command(s)
	}
	return r.Text(s)
}

func (r *Redactor) object(m map[string]any, p place) map[string]any {
	out := make(map[string]any, len(m))
	var renamed []string
	for key := range m {
		if r.Text(key) == key {
			out[key] = r.value(m[key], p.child(m, key))
		} else {
			renamed = append(renamed, key)
		}
	}
	// Keys that redact to the same text are numbered, so that no value is lost.
	slices.Sort(renamed)
	var count map[string]int
	for _, key := range renamed {
		if count == nil {
			count = map[string]int{}
		}
		base := r.Text(key)
		name := base
		for _, taken := out[name]; taken; _, taken = out[name] {
			count[base]++
			name = base + " " + strconv.Itoa(count[base]+1)
		}
		out[name] = r.value(m[key], p.child(m, key))
	}
	return out
}

// child returns the place of m[key], where p is the place of m.
func (p place) child(m map[string]any, key string) place {
	child := place{kind: classify(key), command: p.command || record.HoldsCode(key)}
	switch key {
	case "value", "Value", "values":
		child.kind = max(p.kind, namedBy(m, "name", "Name", "key", "Key", "path", "field", "header", "label", "selector", "type"))
		if p.kind == cookies {
			child.kind = password
		}
	case "text": // typed into a browser's field
		child.kind = namedBy(m, "selector", "element", "label", "field")
	}
	// Under "secrets" or "token" a map may hold settings, or secrets under any name.
	if child.kind == public && p.kind >= doubtful && !describesSecret([]byte(key)) && !strings.HasSuffix(key, "Id") {
		child.kind = doubtful
	}
	return child
}

// namedBy classifies the name that one of the given keys holds, as in {"name": "API_KEY", "value": "x"}.
func namedBy(m map[string]any, keys ...string) kind {
	k := public
	for _, key := range keys {
		switch name := m[key].(type) {
		case string:
			k = max(k, classify(name))
		case []any: // a path in parts
			if len(name) > 0 {
				last, _ := name[len(name)-1].(string)
				k = max(k, classify(last))
			}
		}
	}
	return k
}

// array also reads its strings as a program's arguments, and as a header's name and value.
func (r *Redactor) array(items []any, p place) []any {
	args := make([]string, len(items))
	for i, item := range items {
		args[i], _ = item.(string)
	}
	out := slices.Clone(items)
	for i := range programs {
		prog := &programs[i]
		name, _, _ := strings.Cut(prog.name, " ")
		start := slices.IndexFunc(args[:min(len(args), 8)], func(arg string) bool {
			return len(arg) < sample && strings.Contains(arg, name) && strings.HasPrefix(path.Base(arg), name)
		})
		if start < 0 || !strings.HasPrefix(path.Base(args[start])+" "+strings.Join(args[start+1:min(len(args), start+2)], ""), prog.name) {
			continue
		}
		prog.secrets(args[start+1:], func(arg, offset int) {
			if arg += start + 1; isSecret(password, args[arg][offset:]) {
				out[arg] = args[arg][:offset] + Mark
			}
		})
	}
	for i, item := range out {
		here := p
		if i > 0 && at(args[i], 0) != '-' {
			here.kind = max(here.kind, announced(args, i))
		}
		if at(args[i], 0) == '-' && len(args[i]) < textLimit && !space.any(args[i]) {
			here.command = false // one flag, which the shell's parser would take for a program
		}
		out[i] = r.value(item, here)
	}
	return out
}

// announced returns the kind that the argument before args[i] gives it.
func announced(args []string, i int) kind {
	name := args[i-1]
	if name == "" || len(name) > maxName || !dotted.all(name) {
		return public
	}
	k := classify(name)
	if name[0] == '-' || i > 1 && args[i-2] == "set" || len(args) == 2 && classify(args[i]) == public {
		return k
	}
	return min(k, doubtful)
}

// Output is Text for what a tool gave back. A lone word is replaced if the call asked for a
// secret by name, as `printenv API_KEY`, `gh auth token` and reading password.txt do.
func (r *Redactor) Output(s string, params any) string {
	m, _ := params.(map[string]any)
	word := strings.TrimSpace(s)
	if len(word) < 6 || len(word) > textLimit || space.any(word) || strings.Contains(word, ".") && !isRandom(word) && (dotted|plusSlash).all(word) { // a file's name
		return r.Text(s)
	}
	for _, key := range [...]string{"command", "path", "file_path"} {
		asked, _ := m[key].(string)
		if k := askedFor(behind(asked, len(asked), sample)); isSecret(k, strings.Trim(word, `"'`)) && (isJumble(word) || isRandom(word) || key != "command") {
			return strings.Replace(s, word, Mark, 1)
		}
	}
	return r.Text(s)
}

// askedFor returns the most that the names in a command or a path say about its answer.
func askedFor(request string) kind {
	k := public
	for word := range strings.FieldsSeq(request) {
		if strings.Contains(word, "=") || word[0] == '-' {
			continue // a secret that is given, not asked for
		}
		k = max(k, classify(strings.TrimSuffix(strings.Trim(path.Base(word), `"'`), ".txt")))
	}
	return min(k, password)
}
