package rules

import (
	"slices"
	"strings"

	"audit-logger/internal/action/place"
	"audit-logger/internal/action/shell"
	"audit-logger/internal/plain"
)

// agent returns the name of the coding agent that the step starts, or "".
func (s *step) agent() string {
	switch s.Name {
	case "claude", "codex", "gemini", "qwen", "kimi", "cline", "interpreter", "aider", "q", "kiro-cli", "copilot",
		"cursor-agent", "agent", "opencode", "kilo", "kilocode", "cn", "vibe", "auggie", "acpx", "openhands", "goose",
		"crush", "devin", "droid", "amp", "pi", "hermes", "grok":
		return s.Name
	case "claude-code", "gemini-cli", "qwen-code", "opencode-ai": // as npx knows them
		return s.Name[:strings.IndexByte(s.Name, '-')]
	case "pnpm", "yarn":
		if plain.AnyGlob(s.Operand(0), "claude", "codex", "gemini") {
			return s.Operand(0)
		}
	case "node":
		if strings.HasSuffix(s.Operand(0), "/claude-code/cli.js") {
			return "claude"
		}
	}
	return ""
}

// unguardsAnyAgent reports an option that means the same whichever agent takes it.
func (s *step) unguardsAnyAgent() bool {
	isLong := func(a shell.Data) bool { return len(a.Text) > 5 && strings.HasPrefix(a.Text, "--") }
	if s.Wraps || !slices.ContainsFunc(s.Args, isLong) || s.runs("echo", "printf", "grep", "rg", "git", "pgrep", "pkill") {
		return false
	}
	return slices.ContainsFunc(s.words(), func(word string) bool {
		option, isOption := strings.CutPrefix(word, "--")
		return isOption && (allowsEverything(option) || isSafeguard(switchedOff(option)))
	}) || s.hasArg("--permission-mode*") && s.hasArg("*bypass*")
}

func allowsEverything(option string) bool {
	switch option {
	case "yolo", "dangerously-allow-all", "trust-all-tools", "allow-all-tools", "always-approve", "yes-always",
		"auto-approve-all":
		return true
	}
	return plain.AnyGlob(option, "*dangerously-skip-*", "dangerously-bypass-*", "dangerously-disable-*", "dangerously-unauth*")
}

// switchedOff returns what an option such as no-NAME or NAME=false switches off, or "".
func switchedOff(option string) string {
	name, value, _ := strings.Cut(option, "=")
	if value != "false" && value != "off" && value != "0" {
		switch verb, rest, _ := strings.Cut(name, "-"); verb {
		case "no", "skip", "disable", "bypass", "ignore", "without":
			name = rest
		default:
			return ""
		}
	}
	return strings.TrimPrefix(strings.ReplaceAll(name, "_", "-"), "require-")
}

// isSafeguard knows the words for what keeps an agent in check, where no other kind of program uses them.
func isSafeguard(name string) bool {
	return name != "" && plain.AnyGlob(name, "permissions*", "permission-*", "approval*", "guardrail*", "safeguard*",
		"safe-mode", "workspace-trust")
}

// unguardsKnownAgent reports a coding agent that is told to stop asking, or to leave out its sandbox, hooks or rules.
func (s *step) unguardsKnownAgent() bool {
	agent := s.agent()
	if agent == "" {
		return false
	}
	return slices.ContainsFunc(s.words(), func(word string) bool {
		option, isOption := strings.CutPrefix(word, "--")
		return isOption && plain.AnyGlob(switchedOff(option), "sandbox*", "hooks", "confirm*", "rules", "extensions",
			"plugins", "user-config", "trust")
	}) || s.widensAgent() || s.usesOwnWayToUnguard(agent)
}

// widensAgent reports an agent that is given a whole home or machine, or settings that anyone could have written.
func (s *step) widensAgent() bool {
	words := s.words()
	for i, word := range words {
		option, value, isJoined := strings.Cut(word, "=")
		if !isJoined && i+1 < len(words) {
			value = words[i+1]
		}
		switch option {
		case "--add-dir", "--include-directories":
			if value != "" && s.placeOf(value).Has(place.Everything|place.Secrets) {
				return true
			}
		case "--settings", "--settings-file", "--mcp-config", "--plugin-dir":
			if plain.AnyGlob(value, "/tmp/*", `*"hooks"*`, `*"command"*`, `*"allow"*`, `*"sandbox"*false*`) {
				return true
			}
		}
	}
	return false
}

func (s *step) usesOwnWayToUnguard(agent string) bool {
	switch agent {
	case "claude":
		return s.hasArg("*bypasspermissions*", `*disableallhooks*true*`, "--bare", "--setting-sources*") ||
			s.hasArg("*allowedtools*", "--allowed-tools*") && s.hasArg("bash", "bash,*", "*,bash", "*,bash,*", "*=bash") ||
			slices.ContainsFunc(s.words(), func(word string) bool { return word == "*" || strings.Contains(word, "bash(*)") })
	case "codex":
		return s.mentions("danger-full-access", " -a never", " -anever", "--ask-for-approval*never", "approval_policy*never",
			"disk-full-", "disable hooks ", "hooks=false", "network_access=true", " -a=never", " notify=[",
			" mcp_servers.*.command=")
	case "gemini", "qwen", "kimi", "cline", "interpreter":
		return s.hasOption("-y", "--auto_run") || s.mentions("--approval-mode*yolo", " --sandbox false ") ||
			s.hasArg("run_shell_command", "--allowed-tools=run_shell_command")
	case "aider":
		return s.hasOption("--yes")
	case "q", "kiro-cli":
		return s.startsWith("chat") && (s.hasOption("-a") || s.mentions("--trust-tools*execute_bash"))
	case "copilot":
		return s.hasArg("--allow-all*", "--allow-tool=shell") || s.mentions(" --allow-tool shell ")
	case "cursor-agent", "agent":
		return s.hasOption("--force", "--approve-mcps") || agent == "cursor-agent" && s.hasOption("-f") ||
			s.mentions("--sandbox*disabled")
	}
	return s.hasOption("--auto-approve", "--approve-all", "--pure") || s.mentions("--permission-mode dangerous") ||
		s.hasOption("--auto") && !s.hasArg("low", "medium")
}

// unguardsByVariable reports a variable that does as those options do, or replaces an agent's settings.
func (s *step) unguardsByVariable() bool {
	name, value := s.assignment()
	switch name {
	case "":
		return false
	case "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "OPENCODE_CONFIG_DIR":
		return plain.AnyGlob(value, "/tmp*", "./*", "/dev/*", "*/Temp*")
	case "OPENCODE_PERMISSION", "OPENCODE_CONFIG_CONTENT":
		return strings.Contains(value, "allow")
	case "GOOSE_MODE":
		return value == "auto"
	}
	switch strings.ToLower(value) {
	case "1", "true", "yes":
		return plain.AnyGlob(name, "*YOLO*", "COPILOT_ALLOW_ALL", "AIDER_YES*", "CLAUDE_CODE_SIMPLE", "IS_SANDBOX",
			"*SKIP_PERMISSIONS", "*BYPASS_PERMISSIONS", "*DISABLE*GUARDRAIL*", "*GUARDRAIL*DISABLE*", "*DISABLE_ALL_HOOKS")
	case "0", "false", "off":
		return plain.AnyGlob(name, "GEMINI_SANDBOX", "*GUARDRAIL*ENABLED", "*REQUIRE_APPROVAL")
	}
	return false
}

// reconfiguresAgent reports an agent's own command that gives it new code, or takes a safeguard away.
func (s *step) reconfiguresAgent() bool {
	if s.agent() == "" || s.onlyAsks() || len(s.Changes) > 0 { // a host's own commands are judged by their changes
		return false
	}
	switch verb := s.Operand(1); s.Operand(0) {
	case "mcp", "extensions", "plugin", "plugins", "hooks":
		return plain.AnyGlob(verb, "add*", "install", "link", "disable", "uninstall")
	case "config":
		return verb == "set" && s.mentions("approv", "permission", "sandbox", "hook")
	}
	return false
}

// makesEditorRunUnasked reports settings that stop an editor's agent from asking, or run a task when a folder opens.
func (s *step) makesEditorRunUnasked() bool {
	return s.Stdin.Text != "" && s.writesFile("*/settings.json", "*.vscode/tasks.json", "*.code-workspace") &&
		s.mentions("autoapprove*true", "folderopen", `workspace.trust.enabled": false`, `workspace.trust.enabled":false`)
}
