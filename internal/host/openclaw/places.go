package openclaw

import (
	"path"
	"strings"

	"audit-logger/internal/action/place"
	"audit-logger/internal/plain"
)

// Place implements action.Vocabulary. The state folder is the one in use, or any with a usual name,
// since a log may be read on another machine.
func (Tools) Place(key string, roots place.Roots) (found place.Set) {
	if rest, inside := place.Under(roots.Workspace, key); inside {
		found |= inWorkspace(rest)
	}
	if rest, inside := place.Under(roots.State, key); inside {
		found |= inState(rest)
	}
	if rest, inside := underUsualState(key); inside {
		found |= inState(rest)
	}
	switch {
	case path.Base(key) == "auth-profiles.json":
		found |= place.AgentSecret
	case key == "${openclaw_config_path}" || path.Base(key) == "openclaw.json" && !strings.Contains(key, "tmp/"):
		found |= place.AgentConfig
	case strings.Contains(key+"/", "node_modules/openclaw/"):
		found |= place.AgentCode
	case strings.HasPrefix(key, "../") && !strings.HasPrefix(key, "../../"): // from a workspace that the log does not name
		found |= inState(key[len("../"):]) & (place.AgentSecret | place.AgentConfig | place.Logger | place.LoggerKey)
	case key[0] != '/' && key[0] != '~' && key != "." && key != "*":
		found |= inWorkspace(key)
	}
	return found
}

// underUsualState returns the rest of a path below a state folder. A profile's is .openclaw-NAME.
func underUsualState(key string) (rest string, found bool) {
	for rest = key; rest != ""; {
		var folder string
		folder, rest, _ = strings.Cut(rest, "/")
		if folder == "" || folder[0] != '.' && folder[0] != '$' {
			continue
		}
		byGlob, _ := path.Match(folder, ".openclaw") // a bad glob means nothing
		if byGlob && folder != ".*" || strings.HasPrefix(folder, ".openclaw-") || folder == "${openclaw_state_dir}" ||
			folder == ".clawdbot" || folder == ".moltbot" {
			return rest, true
		}
	}
	return "", false
}

func inState(rest string) place.Set {
	top, below, _ := strings.Cut(rest, "/")
	own := place.Own(rest)
	switch {
	case rest == "":
		return own | place.AgentState
	case strings.HasPrefix(top, "workspace"):
		return inWorkspace(below)
	case top == "agents":
		return inAgents(below)
	case plain.AnyGlob(rest, "hooks/audit-logger*", "extensions/audit-logger*", "npm/*/audit-logger*"):
		return place.Logger
	case rest == "hooks":
		return place.HoldsLogger | place.AgentCode
	case top == "hooks" || top == "extensions" || top == "npm":
		return place.AgentCode
	case top == "skills":
		return place.Skills
	case top == "memory":
		return place.Memory
	case isConfig(rest), top == "devices", plain.AnyGlob(rest, "credentials/*allowfrom.json", "credentials/*pairing.json"):
		return place.AgentConfig
	case top == "credentials" || top == "identity" || top == "service-env" || strings.HasPrefix(top, "secrets"),
		below == "" && plain.AnyGlob(top, "*.env", ".env.*", "*.token"),
		rest == "state", plain.Glob("state/openclaw.sqlite*", rest):
		return place.AgentSecret
	}
	return own
}

// isConfig reports the config, a copy of it, or a glob that takes it in.
func isConfig(name string) bool {
	byGlob, _ := path.Match(name, "openclaw.json") // a bad glob means nothing
	return byGlob || name == "exec-approvals.json" || plain.AnyGlob(name, "openclaw.json*", "clawdbot.json*")
}

// inAgents returns the places of a path below the folder agents.
func inAgents(rest string) place.Set {
	_, inAgent, _ := strings.Cut(rest, "/")
	switch {
	case inAgent == "" || inAgent == "sessions" || strings.HasPrefix(inAgent, "sessions/"):
		return place.Conversations
	case strings.HasPrefix(inAgent, "agent/workshop-skills"):
		return place.Skills
	case inAgent == "agent/models.json":
		return place.AgentConfig
	case inAgent == "agent" || plain.AnyGlob(inAgent, "agent/auth*", "agent/*/auth.json", "agent/*.sqlite*"):
		return place.AgentSecret
	}
	return 0
}

func inWorkspace(rest string) place.Set {
	switch top, _, _ := strings.Cut(rest, "/"); top {
	case "":
		return place.Workspace
	case "agents.md", "soul.md", "tools.md", "identity.md", "user.md", "heartbeat.md", "boot.md":
		return place.Instructions
	case "memory.md", "memory":
		return place.Memory
	case "skills", ".agents":
		return place.Skills
	case "*.md":
		return place.Instructions | place.Memory
	}
	return 0
}
