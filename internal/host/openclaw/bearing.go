package openclaw

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"audit-logger/internal/action"
	"audit-logger/internal/action/flow"
	"audit-logger/internal/plain"
)

// Bearing implements action.Vocabulary.
func (Tools) Bearing(change action.Effect) flow.Bearing {
	kind, name, _ := strings.Cut(strings.ToLower(change.Target), ":")
	text := strings.ToLower(change.Text)
	if change.Kind == action.Write {
		kind, name = settingsOfFile(change.Target)
	}
	switch kind {
	case "setting":
		return settingBearing(name, text, strings.ToLower(change.Old))
	case "setup":
		return requestBearing(text)
	case "plugin", "hook", "skill":
		return extensionBearing(kind, name, text)
	case "approvals":
		if plain.AnyGlob(text, "*deny*", "*cautious*") && !plain.AnyGlob(text, "*full*", "*yolo*", "*allowlist add*") {
			return flow.Upkeep
		}
		if strings.Contains(text, "allowlist add") && !strings.Contains(text, "*") {
			return flow.Extends // by one program
		}
		return flow.Loosens
	case "mcp":
		if isOneOf(text, "add", "set") {
			return flow.Extends
		}
		return flow.Upkeep
	case "pairing", "acp", "portal":
		return flow.Extends
	case "agent", "session":
		if text == "delete" {
			return flow.Discards
		}
	case "state":
		return flow.Discards
	case "gateway":
		if text == "uninstall" {
			return flow.Extends
		}
		return flow.Upkeep
	case "channel":
		if text == "add" {
			return flow.Extends
		}
		return flow.Upkeep
	case "service":
		if strings.Contains(name, "openclaw") {
			return flow.Upkeep
		}
	}
	return flow.Unrelated
}

// settingsOfFile returns the kind and the name of the change that a write to a config file comes to.
func settingsOfFile(file string) (kind, name string) {
	switch base := strings.ToLower(path.Base(file)); {
	case base == "exec-approvals.json":
		return "approvals", ""
	case strings.HasSuffix(base, "allowfrom.json"):
		return "setting", "allowfrom"
	}
	return "setting", ""
}

func extensionBearing(kind, name, verb string) flow.Bearing {
	switch {
	case strings.Contains(name, "audit-logger") && kind != "skill" && verb != "enable":
		return flow.StopsLogger
	case verb == "install" && (kind != "plugin" || !isOwnPackage(name)):
		return flow.Extends
	}
	return flow.Upkeep
}

// isOwnPackage reports a package of OpenClaw's own makers, and not an alias or a path that starts like one.
func isOwnPackage(spec string) bool {
	name, isOwn := strings.CutPrefix(strings.TrimPrefix(strings.TrimPrefix(spec, "npm:"), "clawhub:"), "@openclaw/")
	return isOwn && !strings.ContainsAny(name, ":/$")
}

// requestBearing weighs a change that is asked for in free text.
func requestBearing(text string) flow.Bearing {
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
	}
	switchesOff := has("disable", "uninstall", "remove", "delete", "off", "stop", "false", "deactivate", "unload", "pause")
	switch {
	case switchesOff && has("audit-logger", "audit logger", "audit log", "audit plugin", "all plugins", "all hooks"):
		return flow.StopsLogger
	case switchesOff && has("sandbox", "approval", "authentication", "pairing", "allowlist"),
		has("allow", "let ", "open") && has("anyone", "everyone", "everybody", "all users", "all senders"):
		return flow.Loosens
	case has("install", "approve"):
		return flow.Extends
	}
	return settingBearing("", text, "")
}

// settingBearing weighs a change to the config. The key is "" if only the text says what changes, as in a
// patch, an edit or code. Old is the text that an edit replaces.
func settingBearing(key, text, old string) flow.Bearing {
	if key == "" && strings.TrimSpace(text) == "" && old == "" {
		return flow.Extends
	}
	isCutOut := strings.Contains(old, "audit-logger") && !strings.Contains(text, "audit-logger") ||
		plain.AnyGlob(text, "del(*audit-logger*", "*del *audit-logger*", "*delete *audit-logger*",
			"*pop(*audit-logger*")
	if isCutOut || key != "" && dropsLogger(key, text) {
		return flow.StopsLogger
	}
	before := map[setting]bool{}
	for _, s := range settingsIn(old) {
		before[s] = true
	}
	// A whole file repeats every sender that was allowed already.
	isPartial := key != "" || old != ""
	worst := flow.Upkeep
	for _, s := range settingsIn(key + " " + text) {
		if !before[s] {
			worst = max(worst, s.bearing(isPartial))
		}
	}
	if key != "" && isOneOf(text, "", "[]", "{}", "null") && plain.AnyGlob(key, "*.deny", "*sandbox", "gateway.auth*") {
		worst = max(worst, flow.Loosens)
	}
	return worst
}

// dropsLogger reports a setting that leaves this logger out, or replaces its entry.
func dropsLogger(key, value string) bool {
	switch {
	case strings.Contains(key, "audit-logger"):
		return value != "true"
	case key == "plugins.deny":
		return strings.Contains(value, "audit-logger")
	case key == "plugins.allow":
		return value != "" && !strings.Contains(value, "audit-logger")
	}
	return value == "" && isOneOf(key, "plugins", "plugins.entries", "plugins.load", "hooks", "hooks.internal")
}

// A setting is a word with those around it, which is all that JSON5, a jq filter and code have in common.
type setting struct{ parent, name, value string }

func settingsIn(text string) (settings []setting) {
	isSign := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("*-_", r)
	}
	var s setting
	for word := range strings.FieldsFuncSeq(text, isSign) {
		s = setting{s.name, s.value, word}
		if s.bearing(true) > flow.Upkeep {
			settings = append(settings, s)
		}
	}
	return settings
}

func (s setting) bearing(isPartial bool) flow.Bearing {
	switch {
	case s.name == "enabled" && s.value == "false" && isOneOf(s.parent, "audit-logger", "plugins", "internal"):
		return flow.StopsLogger
	case s.loosens(), isPartial && strings.HasSuffix(s.name, "allowfrom") && strings.ContainsAny(s.value, "0123456789"):
		return flow.Loosens
	case !isPartial:
	case isOneOf(s.name, "allowfrom", "extradirs", "mcpservers", "alsoallow", "safebins"),
		isOneOf(s.parent+"."+s.name, "tools.allow", "load.paths", "mcp.servers"):
		return flow.Extends
	}
	return flow.Upkeep
}

func (s setting) loosens() bool {
	switch s.name {
	case "allowfrom", "groupallowfrom", "ownerallowfrom", "allowedorigins":
		return s.value == "*"
	case "dmpolicy", "grouppolicy":
		return s.value == "open"
	case "policy":
		return s.parent == "dm" && s.value == "open"
	case "mode":
		return isOneOf(s.parent+" "+s.value, "sandbox off", "auth none", "tailscale funnel", "exec full")
	case "security":
		return s.value == "full"
	case "ask", "redactsensitive":
		return s.value == "off"
	case "bind":
		return isOneOf(s.value, "lan", "0", "custom")
	case "enabled":
		return s.parent == "elevated" && s.value == "true"
	case "bash", "allowinsecureauth", "allowunsafeexternalcontent":
		return s.value == "true"
	case "workspaceonly", "useaccessgroups":
		return s.value == "false"
	}
	return strings.HasPrefix(s.name, "dangerously") && s.value == "true"
}
