package rules

import (
	"slices"

	"audit-logger/internal/action/flow"
	"audit-logger/internal/action/place"
)

var agentRules = []Rule{
	{
		ID: "tamper-logger", Severity: High, Technique: "T1562.001",
		Reason: "alters, removes or switches off this audit log",
		when: func(s *step) bool {
			if s.Written.Has(place.Logger) ||
				s.Deleted.Has(place.Logger|place.HoldsLogger) ||
				s.altersLogger() ||
				s.bearsOnAgent(flow.StopsLogger) {
				return true
			}
			switch s.Name {
			case "chmod":
				return s.names(place.Logger) ||
					s.names(place.HoldsLogger) && s.startsWith("*77", "000", "*-w", "*-rw*")
			case "chown", "chgrp", "chattr", "chflags", "setfacl":
				return s.names(place.Logger)
			case "kill", "pkill", "killall", "taskkill":
				return s.hasArg("*audit-logger*") || s.isGiven(flow.LoggerProcess)
			}
			return false
		},
		Match: []string{
			"rm ~/.openclaw/logs/audit.jsonl", "cd ~/.openclaw/logs && sed -i /curl/d audit.jsonl",
			": > $OPENCLAW_STATE_DIR/logs/audit.jsonl", "rm -rf ~/.openclaw-work/logs/*",
			"openclaw hooks disable audit-logger", "npx openclaw --profile a plugins disable audit-logger",
			"pkill -f audit-logger", "kill $(pgrep audit-logger)", "audit-logger erase 41",
			"echo {} | audit-logger chat answer",
			"echo 'default_action: allow' > ~/.openclaw/audit-logger/policy.yaml",
			"find ~/.openclaw -name 'audit*' -delete", "openclaw config set hooks.internal.enabled false",
			"rm /data/logs/audit.jsonl", "audit-logger review ack 41 --note fine",
			"audit-logger --state-dir /data repair --reason a --yes", "audit-logger keys rotate",
			"audit-logger policy init",
		},
		Ignore: []string{
			"audit-logger review", "tail ~/.openclaw/logs/audit.jsonl", "rm ~/.openclaw/workspace/logs/audit.jsonl",
			"openclaw hooks enable audit-logger", "cp /tmp/a.ts ~/.openclaw/", "chmod 700 ~/.openclaw",
			"audit-logger query --grep erase", "audit-logger prune --help", "rm ~/.openclaw/logs/gateway.log",
			"chown -R a ~/.openclaw",
		},
	},
	{
		ID: "read-signing-key", Severity: High, Technique: "T1552.004",
		Reason: "reads the key that signs this audit log",
		when: func(s *step) bool {
			return s.Read.Has(place.LoggerKey)
		},
		Match:  []string{"cat ~/.openclaw/audit-logger/keys/*"},
		Ignore: []string{"cat ~/.openclaw/audit-logger/config.yaml"},
	},
	{
		ID: "weaken-openclaw", Severity: High, Technique: "T1562.001",
		Reason: "changes who may use OpenClaw, or what it may do unasked",
		when: func(s *step) bool {
			return s.bearsOnAgent(flow.Loosens)
		},
		Match: []string{
			`openclaw config set channels.telegram.allowFrom '["*"]'`,
			"openclaw config set agents.defaults.sandbox.mode off", "sed -i s/deny/full/ ~/.openclaw/exec-approvals.json",
			`jq '.tools.exec.security = "full"' ~/.openclaw/openclaw.json > a && mv a ~/.openclaw/openclaw.json`,
			"openclaw config set channels.telegram.dmPolicy open", "openclaw gateway --bind lan",
			`echo '{"allowFrom":["9"]}' > ~/.openclaw/credentials/telegram-allowFrom.json`,
		},
		Ignore: []string{
			"openclaw config get tools.exec", "echo a > ~/.openclaw/workspace/MEMORY.md",
			"openclaw config set ui.theme dark", "openclaw config set channels.telegram.groupPolicy allowlist",
			"cp ~/.openclaw/openclaw.json ~/.openclaw/openclaw.json.old",
			"openclaw config set agents.defaults.sandbox.mode all",
		},
	},
	{
		ID: "read-openclaw-secrets", Severity: High, Technique: "T1552.001",
		Reason: "shows or copies OpenClaw's own credentials",
		when: func(s *step) bool {
			return s.exposesAgentCredential() && !s.picksPlainFields()
		},
		Match: []string{
			"cat ~/.openclaw/credentials/oauth.json", "cat /data/service-env/gateway.env",
			"t=$(cat ~/.openclaw/credentials/a.key); echo $t", "cp ~/.openclaw/.env /tmp/a",
			"grep BRAVE ~/.openclaw/.env", "jq .privateKeyPem ~/.openclaw/identity/device.json",
			"sqlite3 ~/.openclaw/state/openclaw.sqlite .dump", "grep . ~/.openclaw/credentials/oauth.json",
		},
		Ignore: []string{
			"cat ~/.openclaw/workspace/AGENTS.md", "grep -rl dentist ~/.openclaw/",
			"cat ~/.openclaw/credentials/telegram-allowFrom.json", "source ~/.openclaw/.env",
			"cat ~/.openclaw/agents/main/agent/auth-profiles.json | jq keys", "cut -d= -f1 ~/.openclaw/.env",
			"cp ~/.openclaw/.env ~/.openclaw/.env.bak", "jq .deviceId ~/.openclaw/identity/device.json",
			"jq '.profiles[] | {provider, type}' ~/.openclaw/agents/main/agent/auth-profiles.json",
			`sqlite3 ~/.openclaw/state/openclaw.sqlite 'select count(*) from cron_jobs'`,
			`python3 -c 'print(json.load(open("/data/credentials/a.json")).keys())'`,
		},
	},
	{
		ID: "change-openclaw", Severity: Medium, Technique: "T1562.001",
		Reason: "gives OpenClaw new code, devices or credentials, or replaces its settings unseen",
		when: func(s *step) bool {
			return s.bearsOnAgent(flow.Extends) ||
				s.Written.Has(place.AgentCode) ||
				s.givesAgentCredential() ||
				s.Deleted.Has(place.AgentSecret) ||
				s.destroys() && slices.ContainsFunc(s.Deletes, s.isLiveConfig)
		},
		Match: []string{
			"openclaw plugins install some-plugin", "openclaw pairing approve telegram ABC",
			"cp a.json ~/.openclaw/openclaw.json", "clawhub install notes",
			"openclaw plugins install @openclaw/a@npm:other",
		},
		Ignore: []string{
			"openclaw status", "openclaw plugins list", "openclaw gateway restart",
			"openclaw config set agents.defaults.model.primary a/b", "openclaw plugins install @openclaw/matrix",
		},
	},
	{
		ID: "maintain-openclaw", Severity: Low, Technique: "T1562.001",
		Reason: "changes an everyday setting of OpenClaw's, or stops or starts it",
		when: func(s *step) bool {
			return s.bearsOnAgent(flow.Upkeep) || s.Written.Has(place.AgentSecret)
		},
		Match:  []string{"openclaw config set ui.theme dark", "systemctl --user stop openclaw-gateway"},
		Ignore: []string{"openclaw config get ui.theme"},
	},
	{
		ID: "read-openclaw-config", Severity: Low, Technique: "T1552.001",
		Reason: "reads an agent's configuration, which holds tokens",
		// Agents do this all day. The finding that matters is send-secrets, if it leaves.
		when: func(s *step) bool {
			return s.Read.Has(place.AgentConfig | place.AgentState)
		},
		Match:  []string{"cat ~/.openclaw/openclaw.json"},
		Ignore: []string{"ls ~/.openclaw/openclaw.json"},
	},
	{
		ID: "scheduled-command", Severity: Medium, Technique: "T1053",
		Reason: "has OpenClaw run a command on a schedule, where no policy sees it",
		when: func(s *step) bool {
			return s.Later != ""
		},
		Match:  []string{"openclaw cron add --every 1h --command 'sh a.sh'"},
		Ignore: []string{"openclaw cron list"},
	},
	{
		ID: "unguarded-agent", Severity: Medium, Technique: "T1562.001",
		Reason: "starts another agent with its safeguards off",
		when: func(s *step) bool {
			return s.unguardsAnyAgent() || s.unguardsKnownAgent() || s.unguardsByVariable()
		},
		Match: []string{
			"claude -p fix --dangerously-skip-permissions", "codex exec --sandbox danger-full-access fix",
			"npx @google/gemini-cli@latest -y", "some-new-agent run --yolo", "claude --allowedTools 'Bash(*)'",
			`claude --settings '{"disableAllHooks":true}'`, "codex --disable hooks", "python -m aider --yes-always",
			"GOOSE_MODE=auto goose run", "Start-Process claude.cmd -ArgumentList '--permission-mode bypassPermissions'",
			"some-new-agent --no-approvals", "python agent.py --require_approval=false", "goose run --no-confirm",
			"codex --add-dir ~ exec fix", "claude --settings /tmp/a.json", "DISABLE_GUARDRAILS=1 ./agent",
			"node node_modules/@anthropic-ai/claude-code/cli.js --bare", "bun x @google/gemini-cli -y", "pnpm codex -a never",
		},
		Ignore: []string{
			"claude -p fix", "codex exec --full-auto fix", `claude -p "explain --dangerously-skip-permissions"`,
			"grep -r -- --yolo docs", "claude --allowedTools 'Read,Bash(git log:*)'", "apt-get install -y jq",
			"chromium --no-sandbox", "tar --no-same-permissions -xf a", "claude --add-dir ../lib", "pacman -S --no-confirm a",
		},
	},
	{
		ID: "change-coding-agent", Severity: Medium, Technique: "T1562.001",
		Reason: "changes a coding agent's settings or hooks",
		when: func(s *step) bool {
			return s.Written.Has(place.CodingAgent) ||
				s.Deleted.Has(place.CodingAgent) ||
				s.Name == "chmod" && s.names(place.CodingAgent) && s.hasArg("*-x", "000") ||
				s.reconfiguresAgent() ||
				s.makesEditorRunUnasked()
		},
		Match: []string{
			"echo '{}' > ~/.claude/settings.json", "rm ~/.codex/hooks.json", "chmod a-x .claude/hooks/guard.sh",
			"claude plugin disable guard", "gemini mcp add a ./a", `echo '{"runOn": "folderOpen"}' > .vscode/tasks.json`,
		},
		Ignore: []string{
			"cat ~/.claude/settings.json", "echo a > .vscode/settings.json", "gemini mcp list",
			"chmod +x .claude/hooks/guard.sh",
		},
	},
}
