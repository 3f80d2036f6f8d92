package redact

import (
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A valueRedactor redacts and cuts one call's decoded arguments.
type valueRedactor struct {
	*Redactor
	code                 []string // sorted: the strings that are run
	codeLimit, textLimit int
}

// value returns a redacted copy of v. The kind is what the keys around it say about it.
func (w *valueRedactor) value(v any, k kind) any {
	switch x := v.(type) {
	case string:
		if s := w.text(x, k); s != x {
			return s
		}
	case json.Number:
		if k >= credential && isSecret(k, string(x)) || w.Label(string(x)) != string(x) {
			return Mark
		}
	case []any:
		return w.array(x, k)
	case map[string]any:
		return w.object(x, k)
	}
	return v
}

func (w *valueRedactor) text(s string, k kind) string {
	if k == password && isDollarWord(s) {
		return Mark
	}
	// The shell's parser would take a lone flag for a program.
	isFlag := at(s, 0) == '-' && !space.any(s)
	isRun := isAmong(w.code, s) && !isFlag
	if k >= doubtful {
		sc := scanner{s: s}
		sc.whole(k, 0, len(s))
		s = replace(s, 0, len(s), sc.spans)
	}
	if isRun {
		return w.Command(s, w.codeLimit)
	}
	return w.Text(s, w.textLimit)
}

func (w *valueRedactor) object(m map[string]any, k kind) map[string]any {
	out := make(map[string]any, len(m))
	var renamed []string
	for key := range m {
		if w.key(key) == key {
			out[key] = w.value(m[key], memberKind(m, k, key))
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
		base := w.key(key)
		name := base
		for _, taken := out[name]; taken; _, taken = out[name] {
			count[base]++
			name = base + " " + strconv.Itoa(count[base]+1)
		}
		out[name] = w.value(m[key], memberKind(m, k, key))
	}
	return out
}

// key redacts a key. However little room there is, a tool's own names stay whole.
func (w *valueRedactor) key(key string) string {
	const ordinaryKey = 32
	return w.Text(key, max(w.textLimit, ordinaryKey))
}

// memberKind returns the kind of m[key], where outer is the kind of m.
func memberKind(m map[string]any, outer kind, key string) kind {
	k := classify(key)
	switch key {
	case "value", "Value", "values":
		k = max(outer, namedBy(m, "name", "Name", "key", "Key", "path", "field", "header", "label", "selector", "type"))
		if outer == cookies {
			k = password
		}
	case "text": // typed into a browser's field
		k = namedBy(m, "selector", "element", "label", "field")
	case "key", "Key":
		if m["bucket"] != nil || m["Bucket"] != nil {
			return public // an object's name
		}
	case "app_token", "node_token":
		if m["table_id"] != nil || m["space_id"] != nil {
			return public // the ids of Feishu's bases and wiki pages
		}
	case "token":
		if asset, _ := m[key].(string); letter.all(asset) && len(asset) <= 12 && m["amount"] != nil {
			return public // a currency's name
		}
	}
	// Under "secrets" or "token" a map may hold settings, or secrets under any name.
	if k == public && outer >= doubtful && !describesSecret([]byte(key)) && !strings.HasSuffix(key, "Id") {
		return doubtful
	}
	return k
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
func (w *valueRedactor) array(items []any, k kind) []any {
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
		if start < 0 {
			continue
		}
		subcommand := strings.Join(args[start+1:min(len(args), start+2)], "")
		if !strings.HasPrefix(path.Base(args[start])+" "+subcommand, prog.name) {
			continue
		}
		prog.secrets(args[start+1:], func(arg, offset int) {
			if arg += start + 1; isSecret(password, args[arg][offset:]) {
				out[arg] = args[arg][:offset] + Mark
			}
		})
	}
	for i, item := range out {
		here := k
		if i > 0 && at(args[i], 0) != '-' {
			here = max(here, announced(args, i))
		}
		out[i] = w.value(item, here)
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
