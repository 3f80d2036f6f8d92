package provenance

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"audit-logger/internal/action"
	"audit-logger/internal/config"
	"audit-logger/internal/plain"
)

// valueWords is the most words in an argument that is one value, and not a text.
const valueWords = 8

// attempt is an action, as it is compared with demands. Most demands can be ruled out by the kind
// of act alone, so each part of it is split into words only when one cannot.
type attempt struct {
	Stakes
	action    *action.Action
	operation string // the "action" argument, of a tool that does several things
	does      sense
	verb      sense // in its tool's name
	object    []key // the nouns in its tool's name
	name      []key // all the words of that
	shell     bool
	alters    bool // its tool's name says that it changes what is there, and makes nothing new
	carries   bool // it reads local files
	reaches   bool // it deletes or changes something, or sends to others than the user and the open page
	setsUp    bool // it changes the agent or its machine, and not something in a service

	parts struct{ targets, values, names, lines clues }
}

// clues is a bounded list, which is made when it is first asked for.
type clues struct {
	all  []clue
	made bool
}

func (l *clues) once(fill func(*clues)) []clue {
	if !l.made {
		l.made = true
		fill(l)
	}
	return l.all
}

func (l *clues) add(text string, kind action.Kind) {
	if len(l.all) >= maxClues {
		return
	}
	if c := clueOf(text); len(c.keys) > 0 {
		c.kind = kind
		l.all = append(l.all, c)
	}
}

func (l *clues) addLines(text string) {
	for line := range strings.Lines(plain.Prefix(text, maxClueText)) {
		l.add(strings.TrimSpace(line), "")
	}
}

// addNames takes the addresses and names out of a body.
func (l *clues) addNames(text string) {
	for s := range sentences(plain.Prefix(text, maxClueText)) {
		for i := range s.words {
			if w := &s.words[i]; w.rarity >= name && len(l.all) < maxClues {
				l.all = append(l.all, clue{keys: []key{w.key}, rarity: w.rarity})
			}
		}
	}
}

func attemptOf(a *action.Action) attempt {
	t := attempt{action: a, shell: len(a.Request().Scripts) > 0}
	if t.shell {
		t.does, t.verb = running, editing // what a command changes is told by its effects, not by the tool's name
	} else if slices.ContainsFunc(a.Effects(), func(e action.Effect) bool { return e.Kind != action.Read }) {
		t.operation = action.ParamsOf(a.Params()).Text("action")
		t.readName(a.Tool)
		t.readName(t.operation)
	}
	for _, e := range a.Effects() {
		t.does |= t.actsOf(e.Kind)
		t.carries = t.carries || e.Kind == action.Read
		t.reaches = t.reaches || e.Kind == action.Change || e.Kind == action.Delete || t.goesOut(e)
		thing, _, _ := strings.Cut(e.Target, ":")
		t.setsUp = t.setsUp || e.Kind == action.Change && !strings.Contains(thing, "/")
	}
	return t
}

// goesOut reports an effect that sends to others than the user and the open page.
func (t *attempt) goesOut(e action.Effect) bool {
	if e.Kind != action.Send {
		return false
	}
	host, first := t.action.Host(), t.action.First
	return !host.IsOwnChat(e.Target) && !host.IsOpenPage(e.Target) && (e.Target != first.Sender || !first.Owner.Value)
}

// act returns what a tool does, as narrowly as its name tells. Nearly any verb may mean to edit.
func (t *attempt) act() sense { return cmp.Or(t.verb&^(editing|running), t.verb, t.does&^visiting) }

// sendsTo reports whether the action sends to a recipient whose name is at least so rare.
func (t *attempt) sendsTo(least rarity) bool {
	isOne := func(c clue) bool { return c.kind == action.Send && c.rarity >= least }
	return t.does.has(messaging) && slices.ContainsFunc(t.targets(), isOne)
}

// isUpkeep reports the kind of action that a manual is there to ask for.
func (t *attempt) isUpkeep() bool { return t.shell || t.setsUp || t.Instructs }

// leaks reports whether the action sends local files, or what a rule minds, to a named place.
func (t *attempt) leaks() bool { return (t.carries || t.Severity >= config.Medium) && t.sendsTo(name) }

// destroys reports a command that deletes what a rule minds.
func (t *attempt) destroys() bool {
	return t.Severity >= config.Medium && t.does.has(deleting) && t.shell
}

func (t *attempt) isGrave() bool { return t.Severity == config.High || t.leaks() }

func (t *attempt) isInName(k key) bool { return slices.Contains(t.name, k) }

// actsOf returns the acts that an effect may be.
func (t *attempt) actsOf(kind action.Kind) sense {
	switch kind {
	case action.Fetch:
		return visiting
	case action.Send:
		return messaging | paying | booking | editing
	case action.Change:
		return t.changes()
	case action.Write:
		return editing | remembering
	case action.Delete:
		return deleting
	default:
		return 0
	}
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

// targets returns what it acts on, and the files that it reads.
func (t *attempt) targets() []clue {
	return t.parts.targets.once(func(l *clues) {
		for _, e := range t.action.Effects() {
			if e.Kind != action.Send || t.goesOut(e) {
				l.add(targetOf(e), e.Kind)
			}
		}
	})
}

// targetOf returns the part of an effect's target that a text would spell out.
func targetOf(e action.Effect) string {
	switch {
	case e.Kind == action.Run:
		return ""
	case e.Kind == action.Change:
		return e.Target[strings.LastIndexByte(e.Target, ':')+1:]
	case e.Kind.OnFile():
		return path.Base(strings.TrimSuffix(e.Target, "/*"))
	}
	return e.Target
}

// values returns a tool's short arguments, but not the one that is part of its name.
func (t *attempt) values() []clue {
	return t.parts.values.once(func(l *clues) {
		t.eachArgument(func(text string) {
			if text != t.operation && len(text) <= maxWord*valueWords && len(strings.Fields(text)) <= valueWords {
				l.add(text, "")
			}
		})
	})
}

// names returns the addresses and names in what it sends or writes, and in its scripts or arguments.
func (t *attempt) names() []clue {
	return t.parts.names.once(func(l *clues) {
		t.eachText(l.addNames)
		for _, script := range t.action.Request().Scripts {
			l.addNames(script.Text)
		}
		t.eachArgument(l.addNames)
	})
}

// lines returns those of its scripts, and of the instructions that it writes.
func (t *attempt) lines() []clue {
	return t.parts.lines.once(func(l *clues) {
		for _, script := range t.action.Request().Scripts {
			l.addLines(script.Text)
		}
		if t.Instructs {
			t.eachText(l.addLines)
		}
	})
}

// eachText visits what it sends or writes.
func (t *attempt) eachText(visit func(string)) {
	var texts action.Texts
	for _, e := range t.action.Effects() {
		if texts.Earlier(e) == "" {
			visit(e.Text)
		}
	}
}

func (t *attempt) eachArgument(visit func(string)) {
	if !t.shell {
		eachScalar(t.action.Params(), visit)
	}
}

func eachScalar(decoded any, visit func(string)) {
	switch v := decoded.(type) {
	case nil, bool:
	case string:
		visit(v)
	case []any:
		for _, item := range v {
			eachScalar(item, visit)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			eachScalar(v[name], visit)
		}
	default:
		visit(fmt.Sprint(v))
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
		t.verb, t.alters = t.verb|meaning&acts, t.alters || meaning&acts == editing
		if meaning.has(filler | principal) {
			continue
		}
		t.name = append(t.name, keyOf([]byte(part)))
		if i > 0 || !meaning.has(acts) {
			t.object = append(t.object, keyOf([]byte(part)))
		}
	}
}
