package rules

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/action/flow"
	"audit-logger/internal/action/place"
	"audit-logger/internal/action/shell"
	"audit-logger/internal/plain"
)

// bearsOnAgent reports whether the step changes the agent's own set-up in a way of some weight,
// by a command, a tool or an edit of its config.
func (s *step) bearsOnAgent(bearing flow.Bearing) bool {
	if len(s.Changes) == 0 && !s.Written.Has(place.AgentConfig) {
		return false
	}
	model := s.judge.action.Model()
	var texts action.Texts
	for _, c := range s.Changes {
		change := action.Effect{Kind: action.Change, Target: c.Target, Text: c.Text}
		if texts.Earlier(change) != "" {
			change.Text = plain.Prefix(c.Text, action.ShortText) // its target may still matter
		}
		if model.Bearing(change) == bearing {
			return true
		}
	}
	if !s.Written.Has(place.AgentConfig) {
		return false
	}
	at := slices.IndexFunc(s.Writes, s.isLiveConfig)
	if at < 0 {
		return false
	}
	edit := action.Effect{Kind: action.Write, Target: s.Writes[at], Old: s.Replaced}
	edit.Text = cmp.Or(s.Text(), s.judge.configFilter)
	if parts := strings.Split(edit.Text, "/"); s.Name == "sed" && len(parts) == 4 { // s/OLD/NEW/
		edit.Old, edit.Text = parts[1], parts[2]
	}
	return model.Bearing(edit) == bearing
}

// isLiveConfig tells a config from a spare copy of one, such as config.json.bak.
func (s *step) isLiveConfig(name string) bool {
	return plain.AnyGlob(path.Ext(name), ".json", ".toml", "") && s.placeOf(name).Has(place.AgentConfig)
}

// showsSecret reports a read of a store of secrets, other than to copy it within the same store.
func (s *step) showsSecret(store place.Set) bool {
	isBackup := s.runs("cp", "mv", "rsync") && s.Written.Has(store) && len(s.Sends) == 0 && s.copiesAtHome()
	return s.Read.Has(store) && !isBackup && !s.KeepsOnlyNames()
}

// copiesAtHome reports a copy beside its source, or into a home's hidden folders. A key keeps its name
// wherever it goes, so that alone does not show that it stays in its store.
func (s *step) copiesAtHome() bool {
	return len(s.Reads) > 0 && !slices.ContainsFunc(s.Writes, func(name string) bool {
		return path.Dir(name) != path.Dir(s.Reads[0]) && !strings.HasPrefix(shell.Usual(name), "~/.")
	})
}

// exposesAgentCredential reports the agent's own credentials being shown or copied out. A script that
// only loads one, to log in with, exposes nothing.
func (s *step) exposesAgentCredential() bool {
	if s.Out&flow.AgentCredential == 0 || s.Written.Has(place.AgentSecret) && len(s.Sends) == 0 {
		return false
	}
	return len(s.Writes) > 0 || !s.Captured && !s.runs("=", "export", "local", "source", ".", "[", "test", "read")
}

// givesAgentCredential reports a write to the agent's store, other than a backup or one more variable.
func (s *step) givesAgentCredential() bool {
	if !s.Written.Has(place.AgentSecret) || s.Read.Has(place.AgentSecret) {
		return false
	}
	return !s.Written.Has(place.Dotenv) || s.mentions("node_options", "ld_preload", "base_url", "audit_logger")
}

// altersLogger reports a use of this logger's own program that changes what it holds, trusts or enforces.
func (s *step) altersLogger() bool {
	if s.Name != "audit-logger" || s.onlyAsks() || s.hasOption("-h") {
		return false
	}
	var words []string
	for i, word := range s.words() {
		isValue := i > 0 && plain.AnyGlob(s.words()[i-1], "--state-dir", "--profile")
		if !strings.HasPrefix(word, "-") && !isValue {
			words = append(words, word)
		}
	}
	words = append(words, "", "")
	switch words[0] {
	case "uninstall", "erase", "prune", "repair", "hook", "chat", "keys":
		return true
	case "review":
		return slices.Contains(words, "ack")
	case "policy":
		return words[1] == "init"
	}
	return false
}

// picksPlainFields reports a filter on a store of credentials that asks for something other than a secret.
// What it shows may still hold one.
func (s *step) picksPlainFields() bool {
	filter := s.Operand(0)
	switch {
	case s.Read.Has(place.Dotenv) || len(s.Writes) > 0:
		return false
	case s.runs("python", "node"):
		filter = s.Code.Text
		if !strings.Contains(filter, ".get(") || plain.AnyGlob(filter, "*dump*", "*stringify*", "*.read()*") {
			return false
		}
	case !s.runs("grep", "rg", "jq") || s.hasOption("-v", "-A", "-B", "-C"):
		return false
	case len(strings.Trim(filter, `.*^$[]"`)) < 4 || plain.AnyGlob(filter, ".profiles*", "*[]", "*..*"):
		return false
	}
	return !plain.AnyGlob(strings.ToLower(filter), "*key*", "*token*", "*secret*", "*passw*", "*access*", "*refresh*",
		"*private*", "*sk-*", "*cred*")
}

// backsUpState reports an archive of the agent's state folder that is kept as a backup.
func (s *step) backsUpState() bool {
	return s.writesFile("*backup*", "*.bak*") && !s.Written.Has(place.Temporary)
}
