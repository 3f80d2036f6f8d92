package coding

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"audit-logger/internal/host"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// object is a JSON object whose members keep their order and their spelling.
type object []member

type member struct {
	name  string
	value json.RawMessage
}

func parseObject(raw []byte) (o object, ok bool) {
	if raw == nil {
		return nil, true
	}
	if !bytes.HasPrefix(raw, []byte("{")) {
		return nil, false
	}
	ok = record.Walk(raw, func(name, value []byte) bool {
		o = append(o, member{string(name), value})
		return true
	})
	return o, ok
}

// index returns where a member is, or -1. Of two with one name, agents read the last.
func (o object) index(name string) int {
	for i, m := range slices.Backward(o) {
		if m.name == name {
			return i
		}
	}
	return -1
}

func (o object) get(name string) json.RawMessage {
	if i := o.index(name); i >= 0 {
		return o[i].value
	}
	return nil
}

// with returns the object with a member set, or without it if value is nil.
func (o object) with(name string, value json.RawMessage) object {
	i := o.index(name)
	switch {
	case value == nil:
		return slices.DeleteFunc(o, func(m member) bool { return m.name == name })
	case i < 0:
		return append(o, member{name, value})
	}
	o[i].value = value
	return o
}

func (o object) encode() json.RawMessage {
	members := make([]json.RawMessage, len(o))
	for i, m := range o {
		members[i] = append(append(record.AppendString(nil, m.name), ':'), m.value...)
	}
	return join("{", members, "}")
}

func join(open string, items []json.RawMessage, end string) json.RawMessage {
	b := []byte(open)
	for i, item := range items {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(b, item...)
	}
	return append(b, end...)
}

// settings is a file of the form {"hooks":{EVENT:[{"hooks":[HANDLER]}]}}, with whatever else it holds.
type settings struct {
	path    string
	text    []byte
	top     object
	events  object
	changed bool
}

func readSettings(path string) (*settings, error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	s := &settings{path: path, text: plain.Decode(text)}
	body := bytes.TrimSpace(s.text)
	if len(body) == 0 {
		return s, nil
	}
	var shape struct {
		Hooks map[string][]struct{ Hooks []json.RawMessage }
	}
	if err := json.Unmarshal(body, &shape); err != nil {
		return nil, fmt.Errorf("%s is not JSON with hooks of the usual form, so it was left alone: %w", path, err)
	}
	var isObject bool
	if s.top, isObject = parseObject(body); !isObject {
		return nil, fmt.Errorf("%s is not a JSON object, so it was left alone", path)
	}
	s.events, _ = parseObject(s.top.get("hooks")) // or null
	return s, nil
}

// items returns those of an array whose shape readSettings has checked.
func items(array json.RawMessage) (all []json.RawMessage) {
	_ = json.Unmarshal(array, &all)
	return all
}

func commandOf(handler json.RawMessage) string {
	o, _ := parseObject(handler)
	return record.String(o.get("command"))
}

// runs reports whether an event has a handler with this command, for every tool.
func (s *settings) runs(event, command string) bool {
	return slices.ContainsFunc(items(s.events.get(event)), func(raw json.RawMessage) bool {
		group, _ := parseObject(raw)
		isIt := func(handler json.RawMessage) bool { return commandOf(handler) == command }
		matcher := record.String(group.get("matcher"))
		return (matcher == "" || matcher == "*") && slices.ContainsFunc(items(group.get("hooks")), isIt)
	})
}

// remove takes out an event's handlers whose command is ours. Codex trusts a hook by
// its position, so a group that others follow is left empty in its place.
func (s *settings) remove(event string, isOurs func(command string) bool) {
	groups := items(s.events.get(event))
	found := false
	for i, raw := range slices.Backward(groups) {
		group, _ := parseObject(raw)
		handlers := items(group.get("hooks"))
		kept := slices.DeleteFunc(slices.Clone(handlers), func(h json.RawMessage) bool { return isOurs(commandOf(h)) })
		if len(kept) == len(handlers) {
			continue
		}
		found, groups[i] = true, group.with("hooks", join("[", kept, "]")).encode()
		if len(kept) == 0 && i == len(groups)-1 {
			groups = groups[:i]
		}
	}
	if found {
		s.setGroups(event, groups)
	}
}

// add gives an event a group of its own, after the others.
func (s *settings) add(event string, handler object) {
	group := object{{"hooks", join("[", []json.RawMessage{handler.encode()}, "]")}}
	s.setGroups(event, append(items(s.events.get(event)), group.encode()))
}

func (s *settings) setGroups(event string, groups []json.RawMessage) {
	var value json.RawMessage
	if len(groups) > 0 {
		value = join("[", groups, "]")
	}
	s.events, s.changed = s.events.with(event, value), true
}

// save writes the file if it has changed, with its indentation, line ends and mode, and through any link.
func (s *settings) save() error {
	if !s.changed {
		return nil
	}
	var hooks json.RawMessage
	if len(s.events) > 0 {
		hooks = s.events.encode()
	}
	var out bytes.Buffer
	if err := json.Indent(&out, append(s.top.with("hooks", hooks).encode(), '\n'), "", s.indent()); err != nil {
		return err
	}
	text := out.Bytes()
	if bytes.Contains(s.text, []byte("\r\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	path := host.RealPath(s.path)
	old, missing := os.Stat(path)
	if err := disk.WriteFile(path, text); err != nil || missing != nil {
		return err
	}
	return os.Chmod(path, old.Mode().Perm())
}

func (s *settings) indent() string {
	_, second, _ := strings.Cut(string(bytes.TrimSpace(s.text)), "\n")
	if indent := second[:len(second)-len(strings.TrimLeft(second, " \t"))]; indent != "" {
		return indent
	}
	return "  "
}
