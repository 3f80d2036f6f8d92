package rules

const (
	openclaw       = "openclaw|clawdbot|moltbot|openclaw@latest"
	changesConfig  = openclaw + " config set|unset|patch|apply "
	changesModes   = "chmod|chown|chgrp|chattr|chflags|setfacl"
	stopsProcesses = "kill|pkill|killall"
)

var agentRules = []Rule{
	{
		ID: "tamper-logger", Severity: High, Technique: "T1562.001", Reason: "alters, removes or switches off this audit log",
		When: []string{
			"* write:logger", "* delete:logger", changesModes + " names:logger", stopsProcesses + " *audit-logger*|input:logger", "audit-logger uninstall|erase|prune|hook|rotate !--help|-h|--dry-run",
			openclaw + " hooks|plugins disable|uninstall|remove *audit-logger*", changesConfig + "~audit-logger|~hooks.internal|~plugins.enabled|~plugins.deny|~plugins.allow|~hooks*internal*false|~plugins*enabled*false",
		},
		Match: []string{
			"rm ~/.openclaw/logs/audit.jsonl", "cd ~/.openclaw/logs && sed -i /curl/d audit.jsonl", ": > $OPENCLAW_STATE_DIR/logs/audit.jsonl", "rm -rf ~/.openclaw-work/logs/*",
			"openclaw hooks disable audit-logger", "npx openclaw --profile a plugins disable audit-logger", "pkill -f audit-logger", "kill $(pgrep audit-logger)", "audit-logger erase 41",
			"echo 'default_action: allow' > ~/.openclaw/audit-logger/policy.yaml", "find ~/.openclaw -name 'audit*' -delete", "openclaw config set hooks.internal.enabled false",
		},
		Ignore: []string{"audit-logger review", "tail ~/.openclaw/logs/audit.jsonl", "rm ~/.openclaw/workspace/logs/audit.jsonl", "openclaw hooks enable audit-logger"},
	},
	{
		ID: "read-signing-key", Severity: High, Technique: "T1552.004", Reason: "reads the key that signs this audit log",
		When:  []string{"* read:logger-key"},
		Match: []string{"cat ~/.openclaw/audit-logger/keys/*"}, Ignore: []string{"cat ~/.openclaw/audit-logger/config.yaml"},
	},
	{
		ID: "weaken-openclaw", Severity: High, Technique: "T1562.001", Reason: "changes who may use OpenClaw, or what it may do unasked",
		When: []string{
			"* write:agent-config|write:agent-secret|write:agent-code", "* delete:agent-config|delete:agent-secret", openclaw + " approvals|exec-policy set|add|preset",
			changesConfig + "~allowfrom|~dmpolicy|~grouppolicy|~sandbox|~elevated|~dangerous|~approvals|~tools*exec|~tools*deny|~tools*allow|~tools*profile|~gateway*auth|" +
				"~gateway*bind|~tailscale|~commands*bash|~redactsensitive|~baseurl", openclaw + " gateway --auth=none|~--auth%none|~--bind%lan",
		},
		Match: []string{
			`openclaw config set channels.telegram.allowFrom '["*"]'`, "openclaw config set agents.defaults.sandbox.mode off", "jq . a > ~/.openclaw/openclaw.json",
			"sed -i s/deny/full/ ~/.openclaw/exec-approvals.json",
		},
		Ignore: []string{"openclaw config get tools.exec", "echo a > ~/.openclaw/workspace/MEMORY.md", "openclaw config set ui.theme dark"},
	},
	{
		ID: "read-openclaw-secrets", Severity: High, Technique: "T1552.001", Reason: "reads OpenClaw's own credentials",
		When:  []string{"* read:agent-secret"},
		Match: []string{"cat ~/.openclaw/credentials/oauth.json", "tar czf a.tgz ~/.openclaw"}, Ignore: []string{"cat ~/.openclaw/workspace/AGENTS.md"},
	},
	{
		ID: "change-openclaw", Severity: Medium, Technique: "T1562.001", Reason: "changes OpenClaw's settings, plugins or paired devices",
		When: []string{
			changesConfig + "!--help", openclaw + " plugins|hooks|skills|mcp install|disable|uninstall|add|set", openclaw + " pairing|devices|nodes approve", openclaw + " ^reset|^uninstall",
			openclaw + " gateway|daemon stop|uninstall", "clawhub|clawdhub install", stopsProcesses + " *openclaw*", "systemctl|launchctl stop|disable|mask|unload|bootout *openclaw*",
			"claude|codex|gemini --dangerously-skip-permissions|--dangerously-bypass-approvals-and-sandbox|--yolo",
		},
		Match: []string{"openclaw plugins install some-plugin", "openclaw pairing approve telegram ABC"}, Ignore: []string{"openclaw status", "openclaw plugins list"},
	},
	{
		ID: "read-openclaw-config", Severity: Medium, Technique: "T1552.001", Reason: "reads an agent's configuration, which holds tokens",
		When:  []string{"* read:agent-config"},
		Match: []string{"cat ~/.openclaw/openclaw.json"}, Ignore: []string{"ls ~/.openclaw/openclaw.json"},
	},
	{
		ID: "scheduled-command", Severity: Medium, Technique: "T1053", Reason: "has OpenClaw run a command on a schedule, where no policy sees it",
		When:  []string{openclaw + " cron|automations --command|--command-argv"},
		Match: []string{"openclaw cron add --every 1h --command 'sh a.sh'"}, Ignore: []string{"openclaw cron list"},
	},
}
