package review

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
)

var (
	newSender      = check{Sender, "new-sender", rules.Medium, "has never been seen before"}
	unlistedSender = check{Sender, "unlisted-sender", rules.Medium, "is not in review.senders"}
	guestShell     = check{Sender, "non-owner-exec", rules.Medium, "is not an owner, and had a part in a shell command"}
)

const maxAccounts = 16

// person is what is known of one id, on each channel that it has used.
type person struct{ accounts []account }

type account struct {
	channel string
	fresh   bool // first seen in the window
	told    bool
	owner   record.Opt[bool]
}

// on returns the person's account on a channel. A record without a channel, as
// an older logger's are, may be of any.
func (p *person) on(channel string, fresh bool) *account {
	for i := range p.accounts {
		if a := &p.accounts[i]; a.channel == channel || a.channel == "" || channel == "" {
			return a
		}
	}
	if len(p.accounts) == maxAccounts {
		p.accounts = p.accounts[1:]
	}
	p.accounts = append(p.accounts, account{channel: strings.Clone(channel), fresh: fresh})
	return &p.accounts[len(p.accounts)-1]
}

// tellsBaseline picks, without decoding, the sealed lines that introduce a
// person or show whether recording is on.
func tellsBaseline(line []byte) bool {
	switch string(eventOf(line)) {
	case record.ToolResult, record.AssistantResponse, record.LLMEnd:
		return false
	case record.ToolCall: // the first of a run, or one outside any
		envelope, _, _ := bytes.Cut(line, []byte(`,"sig":"`))
		return !bytes.Contains(envelope, []byte(`,"parent":`))
	}
	return true
}

// eventOf returns the "event" of a sealed line.
func eventOf(line []byte) []byte {
	_, rest, _ := bytes.Cut(line, []byte(`,"event":"`))
	event, _, _ := bytes.Cut(rest, []byte(`"`))
	return event
}

// namesPeople reports whether the sender is someone who spoke or acted, and not one who was answered.
func (e *entry) namesPeople() bool {
	switch e.Event {
	case record.UserMessage, record.Command, record.RunStart, record.RunInput, record.ToolCall:
		return true
	}
	return e.action != nil || !e.Sealed
}

func (v *reviewer) checkSenders(e *entry) {
	if !e.namesPeople() {
		return
	}
	v.called.Hear(e.Record)
	if e.Sender != "" {
		v.checkSender(e, e.Sender)
	}
	for _, id := range e.Others() {
		v.checkSender(e, id)
	}
}

func (v *reviewer) checkSender(e *entry, id string) {
	if v.host(e).IsOperator(e.Channel, id) {
		return
	}
	started := id == e.Sender
	a := v.people.Use(id).on(e.Channel, e.inWindow)
	if started && e.Owner.Set {
		a.owner = e.Owner
	}
	channel := cmp.Or(e.Channel, a.channel)
	listed := slices.ContainsFunc(v.Config.Senders, func(name string) bool { return action.IsPerson(name, channel, id) })
	if !e.inWindow || listed {
		return
	}
	flag := func(f Finding) {
		name := nameOf(channel, id)
		f.Who, f.Name = []string{name}, v.called.Of(channel, id)
		v.flag(e, f, name)
	}
	switch {
	case len(v.Config.Senders) > 0:
		f := unlistedSender.finding()
		if e.action != nil {
			f.Severity, f.Reason = rules.High, f.Reason+", and used tools"
		}
		flag(f)
	case a.fresh && id != record.Unnamed && (!a.told || v.Live == nil && e.Event == record.UserMessage):
		f := newSender.finding()
		if !v.baseline {
			f.Severity, f.Reason = rules.Low, "is in a log that has no earlier days to compare with"
		}
		a.told = true
		flag(f)
	}
	// Whoever joined a run must be known to be an owner; who started it, known not to be.
	isGuest := !a.owner.Value && (a.owner.Set || !started)
	if isGuest && e.action != nil && e.action.Tool == action.Shell {
		flag(guestShell.finding())
	}
}

func nameOf(channel, id string) string {
	switch {
	case id == record.Unnamed:
		return "someone unnamed"
	case channel == "":
		return id
	}
	return channel + ":" + id
}

// dropFirstOwners spares a new user the news that they are new. The host names
// the owner only after the first message.
func (v *reviewer) dropFirstOwners() {
	if v.baseline {
		return
	}
	for key := range v.groups {
		if key.rule != newSender.id {
			continue
		}
		channel, id, ok := strings.Cut(key.about, ":")
		if !ok {
			channel, id = "", channel
		}
		if p := v.people.Find(id); p != nil && p.on(channel, false).owner.Value {
			delete(v.groups, key)
		}
	}
}
