package openclaw

import (
	"cmp"
	"strings"

	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
)

// readSkill reads a change to the agent's skills. The hash tells one version from another.
func (e draft) readSkill(event host.Object) {
	skill := event.Obj("after")
	if skill == nil {
		skill = event.Obj("before")
	}
	revision := skill.Obj("revision")
	e.Event, e.Action, e.Source = record.Skill, event.Str("action"), event.Str("source")
	e.Add("skill", cmp.Or(skill.Str("name"), skill.Str("skillKey")))
	e.Add("skill_version", cmp.Or(revision.Str("declaredVersion"), revision.Str("sourceVersion")))
	e.Add("sha256", revision.Str("treeSha256"))
	if folder := skill.Str("skillDir"); folder != "" {
		e.Content.Params = map[string]any{"path": folder}
	}
}

// readPairing reads a stranger's request to be let in. Its code is a credential, and is never read.
func (e draft) readPairing(event host.Object) {
	about := event.Obj("metadata")
	e.Event, e.Action, e.Sender = record.Pairing, "requested", event.Str("senderId")
	e.Channel, e.Account = event.Str("channel"), event.Str("accountId")
	fullName := strings.TrimSpace(about.Str("firstName") + " " + about.Str("lastName"))
	e.addNames(cmp.Or(about.Str("name"), fullName), cmp.Or(about.Str("username"), about.Str("tag")))
}

// readCompaction reads that a session's older messages were replaced by a summary.
func (e draft) readCompaction(event host.Object) {
	// Beside a real count of messages, 0 only says that the summary took the place of as many as it added.
	if event.Int("compactedCount") == record.Some[int64](0) && event.Int("messageCount").Value < 0 {
		e.Skip() // it was tried, and changed nothing
		return
	}
	e.Event = record.Compaction
	e.addCount("messages", event.Int("messageCount"))
	e.addCount("context_tokens", event.Int("tokenCount"))
	e.Resolver = func(h host.History) (int64, bool) {
		e.JoinRun(h)
		return 0, true
	}
}

// addCount leaves out a count that is not given, or is negative, which is the host's word for unknown.
func (e draft) addCount(name string, count record.Opt[int64]) {
	if count.Set && count.Value >= 0 {
		e.Add(name, count.Value)
	}
}
