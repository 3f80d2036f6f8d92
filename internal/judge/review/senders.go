package review

import (
	"cmp"
	"slices"
	"strings"

	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
)

var (
	newSender      = check{Sender, "new-sender", rules.Medium, "has never been seen before"}
	unlistedSender = check{Sender, "unlisted-sender", rules.Medium, "is not in review.senders"}
	guestShell     = check{Sender, "non-owner-exec", rules.Medium, "is not an owner, and had a part in a shell command"}
)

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
	p.accounts = append(p.accounts[max(0, len(p.accounts)-15):], account{channel: strings.Clone(channel), fresh: fresh})
	return &p.accounts[len(p.accounts)-1]
}

// isOperator reports a client of the gateway itself: the CLI, the TUI or the web
// chat. It holds the gateway's token, though the host does not call it an owner.
func isOperator(e *entry, id string) bool {
	return e.Channel == "webchat" || e.Channel == "" && id == "cli"
}

func (e *entry) runsShell() bool {
	return e.Event == record.ToolCall && (e.Tool == "exec" || e.Tool == "bash") || e.Event == record.Command && e.Action == "bash"
}

func (v *reviewer) checkSenders(e *entry) {
	switch e.Event {
	case record.UserMessage, record.Command, record.RunStart, record.RunInput, record.ToolCall:
	default:
		if e.Sealed {
			return
		}
	}
	if e.Sender != "" {
		v.checkSender(e, e.Sender, true)
	}
	for _, id := range e.Others() {
		v.checkSender(e, id, false)
	}
}

func (v *reviewer) checkSender(e *entry, id string, starter bool) {
	if isOperator(e, id) {
		return
	}
	a := v.people.use(id).on(e.Channel, e.zone == inWindow)
	if starter && e.Owner.Set {
		a.owner = e.Owner
	}
	if e.zone != inWindow {
		return
	}
	name := id
	if id == record.Unnamed {
		name = "someone unnamed"
	} else if channel := cmp.Or(e.Channel, a.channel); channel != "" {
		name = channel + ":" + id
	}
	flag := func(f Finding) {
		f.Who = []string{name}
		v.flag(e, f, name)
	}
	switch listed := v.Config.Senders; {
	case len(listed) > 0:
		if !slices.Contains(listed, id) && !slices.Contains(listed, name) {
			f := unlistedSender.finding()
			if e.isCall() || e.runsShell() {
				f.Severity, f.Reason = rules.High, f.Reason+", and used tools"
			}
			flag(f)
		}
	case a.fresh && id != record.Unnamed && (!a.told || v.Live == nil && e.Event == record.UserMessage):
		f := newSender.finding()
		if !v.baseline {
			f.Severity, f.Reason = rules.Low, "is in a log that has no earlier days to compare with"
		}
		a.told = true
		flag(f)
	}
	// Whoever joined a run must be known to be an owner; who started it, known not to be.
	if e.runsShell() && !a.owner.Value && (a.owner.Set || !starter) {
		flag(guestShell.finding())
	}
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
		if p := v.people.find(id); p != nil && p.on(channel, false).owner.Value {
			delete(v.groups, key)
		}
	}
}
