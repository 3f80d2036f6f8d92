package action

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"audit-logger/internal/action/shell"
	"audit-logger/internal/log/record"
)

// Filter is the one filter of every reader. Each part that is set must hold.
type Filter struct {
	// Sender is an id, or CHANNEL:ID. It also picks the runs that the person joined.
	Sender string
	// Session is a session's key, or any part of it between colons.
	Session string
	// Tool is a name or a glob.
	Tool string
	// Target is a file, folder, glob, program, host or recipient.
	Target string
	// Grep is text that occurs in the arguments, output, error or message, in any letter case.
	Grep string
}

// Check returns an error if a part cannot be read.
func (f *Filter) Check() error {
	if _, err := path.Match(f.Tool, ""); err != nil {
		return fmt.Errorf("the tool %q: %w", f.Tool, err)
	}
	return nil
}

// IsZero reports whether the filter passes everything.
func (f *Filter) IsZero() bool { return *f == Filter{} }

// Entry reports whether an action, or a record that is no part of one, passes.
func (f *Filter) Entry(e Entry) bool {
	if e.Action != nil {
		return f.Action(e.Action)
	}
	return f.Tool == "" && f.Target == "" && f.People(&e.Record.Envelope) && f.inRecord(e.Record)
}

// Action reports whether an action passes.
func (f *Filter) Action(a *Action) bool {
	return f.People(&a.First.Envelope) && f.hasTool(a) && f.inAction(a) && f.hasTarget(a)
}

// Record reports whether a record passes by what it shows itself. It is for readers of single records.
func (f *Filter) Record(m *Model, r *record.Record) bool {
	return f.Entry(Entry{Action: m.Alone(r), Record: r})
}

// People reports whether a record passes Sender and Session.
func (f *Filter) People(e *record.Envelope) bool {
	inSession := f.Session == "" || strings.Contains(":"+e.Session+":", ":"+f.Session+":")
	if !inSession || f.Sender == "" {
		return inSession
	}
	isSender := func(id string) bool { return IsPerson(f.Sender, e.Channel, id) }
	return isSender(e.Sender) || slices.ContainsFunc(e.Others(), isSender)
}

// IsPerson reports whether a name as users write it, ID or CHANNEL:ID, means this id on this channel.
func IsPerson(name, channel, id string) bool {
	return id != "" && (name == id || channel != "" && name == channel+":"+id)
}

func (f *Filter) hasTool(a *Action) bool {
	if f.Tool == "" {
		return true
	}
	pattern := strings.ToLower(f.Tool)
	return a.Tool != "" && slices.ContainsFunc(a.Names(), func(name string) bool {
		// A glob such as *s is meant for tools, and not for the groups that they are in.
		return name == pattern || !strings.HasPrefix(name, "group:") && fits(pattern, name)
	})
}

// fits reports whether a name is the pattern, or matches it as a glob.
func fits(pattern, name string) bool {
	matches, _ := path.Match(pattern, name) // a bad pattern is only itself
	return matches || pattern == name
}

func (f *Filter) hasTarget(a *Action) bool {
	return f.Target == "" || slices.ContainsFunc(a.Effects(), func(e Effect) bool { return e.Touches(f.Target) })
}

// Touches reports whether the effect is on what a user names. A host includes
// its subdomains, and a folder what is in it. A file is also touched through a
// glob that matches it, and by the deletion of a folder above it.
func (e Effect) Touches(name string) bool {
	if !e.Kind.OnFile() {
		name, target := strings.ToLower(name), strings.ToLower(e.Target)
		kind, thing, _ := strings.Cut(target, ":")
		if e.Kind == Change && (name == kind || name == thing) {
			return true
		}
		return fits(name, target) || strings.HasSuffix(target, "."+name) || strings.HasSuffix(target, "@"+name)
	}
	wanted, target := components(name), components(e.Target)
	if anchored := wanted[0] == "" || wanted[0] == "~"; anchored {
		return e.covers(wanted, target)
	}
	for from := range target {
		// A relative name may start at any depth, but a folder or a bare * above it says nothing of it.
		if rest := target[from:]; len(rest) >= len(wanted) && rest[0] != "*" && e.covers(wanted, rest) {
			return true
		}
	}
	return false
}

// Within is Touches for an effect that is sure to go no further than what the user names.
func (e Effect) Within(name string) bool {
	if !e.Kind.OnFile() {
		return e.Touches(name)
	}
	wanted, target := components(name), components(e.Target)
	last := len(target) - len(wanted)
	if anchored := wanted[0] == "" || wanted[0] == "~"; anchored {
		last = min(last, 0)
	}
	for from := 0; from <= last; from++ {
		if slices.EqualFunc(wanted, target[from:from+len(wanted)], fits) {
			return true
		}
	}
	return false
}

func components(name string) []string {
	return strings.Split(strings.TrimSuffix(shell.Usual(name), "/"), "/")
}

func (e Effect) covers(wanted, target []string) bool {
	for i := range min(len(wanted), len(target)) {
		if !fits(wanted[i], target[i]) && !fits(target[i], wanted[i]) {
			return false
		}
	}
	return len(target) >= len(wanted) || e.Kind == Delete
}
