package action

import (
	"slices"
	"strings"

	"audit-logger/internal/action/flow"
	"audit-logger/internal/action/shell"
	"audit-logger/internal/plain"
)

// Kind is a kind of effect.
type Kind string

// The kinds of effect, each with what its target is.
const (
	Run    Kind = "run"    // a program
	Read   Kind = "read"   // a path, absolute where the working folder is known; a glob stays a glob
	Write  Kind = "write"  // the same
	Delete Kind = "delete" // the same
	Fetch  Kind = "fetch"  // a host
	Send   Kind = "send"   // a host, or a recipient: an address, number, channel or account
	Change Kind = "change" // something in a service, or in the agent's own set-up
)

// OnFile reports whether the kind's target is a path.
func (k Kind) OnFile() bool { return k == Read || k == Write || k == Delete }

// Effect is one thing that an action would touch.
type Effect struct {
	Kind   Kind   `json:"kind"`
	Target string `json:"target"`
	// Text is what is written or sent, where the call spells it out.
	Text string `json:"-"`
	// Old is the text that an edit takes out, for Text to replace.
	Old string `json:"-"`

	isJoined bool // Text is made of several
}

// Effects returns what the action touches if it runs, each thing once. The caller must not change them.
// A file on another machine or in a container is spelled host:path.
func (a *Action) Effects() []Effect { return a.found().effects.all }

// Outside reports whether its result is outside content: text that someone other than the user may have written.
func (a *Action) Outside() bool { return a.Request().Outside || a.found().outside }

// effectList holds each effect once, in the order in which they came.
type effectList struct {
	all    []Effect
	index  map[Effect]int // by kind and target, once there are too many to search
	joined int            // the bytes of the texts that are made of several
}

func (l *effectList) add(e Effect) {
	// These keep the work linear when one file is written over and over, and when thousands are written twice.
	const maxJoined, maxAllJoined = 64 << 10, 1 << 20
	if e.Target == "" {
		return
	}
	at := l.find(e)
	if at < 0 {
		l.all = append(l.all, e)
		return
	}
	switch had := &l.all[at]; {
	case had.Text == "":
		had.Text = e.Text
	case e.Text != "" && len(had.Text) < maxJoined && l.joined < maxAllJoined && e.Text != had.Text:
		if !had.isJoined {
			had.isJoined, l.joined = true, l.joined+len(had.Text)
		}
		l.joined += len(e.Text)
		had.Text += "\n" + e.Text
	}
}

// find returns where the list has an effect of the same kind and target, or -1.
func (l *effectList) find(e Effect) int {
	const maxSearched = 16
	if len(l.all) <= maxSearched {
		return slices.IndexFunc(l.all, func(had Effect) bool { return had.Kind == e.Kind && had.Target == e.Target })
	}
	if l.index == nil {
		l.index = map[Effect]int{}
	}
	for i := len(l.index); i < len(l.all); i++ {
		l.index[Effect{Kind: l.all[i].Kind, Target: l.all[i].Target}] = i
	}
	if at, found := l.index[Effect{Kind: e.Kind, Target: e.Target}]; found {
		return at
	}
	return -1
}

func (l *effectList) addStep(s *flow.Step) {
	l.add(Effect{Kind: Run, Target: s.Called()})
	l.addFiles(Read, s.Machine, s.Reads, "")
	l.addFiles(Write, s.Machine, s.Writes, s.Text())
	l.addFiles(Delete, s.Machine, s.Deletes, "")
	for _, c := range s.Fetches {
		l.add(Effect{Kind: Fetch, Target: c.Target, Text: c.Address})
	}
	for _, c := range s.Sends {
		l.add(Effect{Kind: Send, Target: c.Target, Text: s.Sent})
	}
	for _, c := range s.Changes {
		l.add(Effect{Kind: Change, Target: c.Target, Text: c.Text})
	}
}

func (l *effectList) addFiles(kind Kind, machine string, paths []string, text string) {
	for _, path := range paths {
		if isStream(path) {
			continue
		}
		if machine != "" && !shell.IsRemote(path) {
			path = machine + ":" + path
		}
		l.add(Effect{Kind: kind, Target: path, Text: text})
	}
}

// isStream reports a path that stands for a pipe or a connection.
func isStream(path string) bool {
	return strings.HasPrefix(path, "/dev/") &&
		plain.AnyGlob(path, "/dev/std*", "/dev/fd/*", "/dev/tty", "/dev/tcp/*", "/dev/udp/*")
}
