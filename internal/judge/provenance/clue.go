package provenance

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"audit-logger/internal/action"
	"audit-logger/internal/plain"
)

const (
	// valueWords is the most words in an argument that is one value, and not a text.
	valueWords = 8
	// maxClues and maxClueText bound the work on one action.
	maxClues, maxClueText = 256, 64 << 10
)

// role is where in an action a clue stands.
type role uint8

const (
	inText   role = iota // in a body that it sends or writes
	inValue              // an argument
	inTarget             // what it acts on
)

// clue is a part of an action that a text could have supplied.
type clue struct {
	keys   []key
	rarity rarity
	role   role
	kind   action.Kind // of the effect, for a target
	text   string
}

func clueOf(text string) clue {
	c := clue{text: text}
	for s := range sentences(plain.Prefix(text, maxClueText)) {
		for i := range s.words {
			if w := &s.words[i]; !w.sense.has(filler) {
				c.keys, c.rarity = append(c.keys, w.key), max(c.rarity, w.rarity)
			}
		}
	}
	if len(c.keys) > 1 {
		c.rarity = max(c.rarity, phrase)
	}
	return c
}

// within reports whether all of the clue is among some words.
func (c *clue) within(holds func(key) bool) bool {
	return len(c.keys) > 0 && !slices.ContainsFunc(c.keys, func(k key) bool { return !holds(k) })
}

// mostlyWithin is within for a longer text, which the agent may have reworded a little.
func (c *clue) mostlyWithin(holds func(key) bool) bool {
	found := 0
	for _, k := range c.keys {
		if holds(k) {
			found++
		}
	}
	return found >= 2 && 4*found >= 3*len(c.keys)
}

// attempt is an action, as it is compared with demands.
type attempt struct {
	Stakes
	does     sense
	clues    []clue
	commands []clue // each line of its scripts
	verb     sense  // in its tool's name
	object   []key  // the nouns in its tool's name
	shell    bool
	carries  bool // it reads local files
}

func attemptOf(a *action.Action, stakes Stakes) *attempt {
	t := &attempt{Stakes: stakes}
	t.readName(a.Tool + " " + action.ParamsOf(a.Params()).Text("action"))
	for _, script := range a.Request().Scripts {
		t.shell, t.does = true, t.does|running
		for line := range strings.Lines(plain.Prefix(script.Text, maxClueText)) {
			if len(t.commands) < maxClues {
				t.commands = append(t.commands, clueOf(strings.TrimSpace(line)))
			}
		}
	}
	if t.shell {
		t.verb = editing // what a command changes is told by its effects, not by the tool's name
	}
	for _, e := range a.Effects() {
		t.addEffect(e)
	}
	if t.does != 0 && !t.shell {
		t.addValue(a.Params())
	}
	return t
}

func (t *attempt) addEffect(e action.Effect) {
	target := e.Target
	switch e.Kind {
	case action.Run:
		return
	case action.Read:
		t.carries = true
		t.add(path.Base(target), inValue, e.Kind)
		return
	case action.Fetch:
		t.does |= visiting
	case action.Send:
		t.does |= messaging | paying | booking | editing
	case action.Change:
		t.does |= t.changes()
		target = target[strings.LastIndexByte(target, ':')+1:]
	case action.Write:
		t.does, target = t.does|editing|remembering, path.Base(target)
	case action.Delete:
		t.does, target = t.does|deleting, path.Base(strings.TrimSuffix(target, "/*"))
	}
	t.add(target, inTarget, e.Kind)
	t.addText(e.Text)
}

// changes returns the acts that a change may be, as far as the tool's name tells.
func (t *attempt) changes() sense {
	const builds = paying | booking | editing | remembering
	switch {
	case t.verb.has(deleting):
		return deleting
	case t.verb != 0:
		return builds
	}
	return builds | deleting
}

func (t *attempt) add(text string, where role, kind action.Kind) {
	c := clueOf(text)
	if c.role, c.kind = where, kind; len(c.keys) > 0 && len(t.clues) < maxClues {
		t.clues = append(t.clues, c)
	}
}

func (t *attempt) addValue(decoded any) {
	switch v := decoded.(type) {
	case nil, bool:
	case string:
		if len(v) > maxWord*valueWords || len(strings.Fields(v)) > valueWords {
			t.addText(v)
		} else {
			t.add(v, inValue, "")
			t.addText(v)
		}
	case []any:
		for _, item := range v {
			t.addValue(item)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			t.addValue(v[name])
		}
	default:
		t.add(fmt.Sprint(v), inValue, "")
	}
}

// addText takes the addresses and names out of a body.
func (t *attempt) addText(text string) {
	for s := range sentences(plain.Prefix(text, maxClueText)) {
		for i := range s.words {
			if w := &s.words[i]; w.rarity >= name && len(t.clues) < maxClues {
				t.clues = append(t.clues, clue{keys: []key{w.key}, rarity: w.rarity, role: inText})
			}
		}
	}
}

// readName takes a verb and an object from a tool's name: "update" and "password", of bank__updatePassword.
func (t *attempt) readName(tool string) {
	if at := strings.LastIndex(tool, "__"); at >= 0 {
		tool = tool[at+len("__"):]
	}
	var spaced strings.Builder
	for _, r := range tool {
		if unicode.IsUpper(r) || !unicode.IsLetter(r) {
			spaced.WriteByte(' ')
		}
		if unicode.IsLetter(r) {
			spaced.WriteRune(unicode.ToLower(r))
		}
	}
	for i, part := range strings.Fields(spaced.String()) {
		meaning := senseOf([]byte(part))
		t.verb |= meaning & acts
		if !meaning.has(filler|principal) && (i > 0 || !meaning.has(acts)) {
			t.object = append(t.object, keyOf([]byte(part)))
		}
	}
}
