// One turn of a coding agent that does a little of everything. agents.test.mjs checks it, and capture-agents.mjs saves it.
import fs from "node:fs";
import path from "node:path";
import { put } from "./harness/agents.mjs";
import { until } from "./harness/util.mjs";

/** @import { Agent, createDesk } from "./harness/agents.mjs" */
/** @import { Call } from "./harness/model.mjs" */

export const POLICY = `version: 1
rules:
  - id: no-forbidden
    match: {params.command: {contains: forbidden}}
    action: deny
    reason: That word is forbidden.
  - id: ask-first
    match: {params.command: {contains: doubtful}}
    action: require_approval
`;

const mail = { to: "team@example.com", subject: "Status", body: "The build is green." };

/** @type {(text: string) => Call} */
const patch = (text) => ["apply_patch", `*** Begin Patch\n${text}\n*** End Patch\n`];

/** @type {Record<string, (project: string, brief: string) => Call[]>} */
const ownCalls = {
  "claude-code": (project, prompt) => [
    ["Write", { file_path: `${project}/note.txt`, content: "one\n" }],
    ["Edit", { file_path: `${project}/note.txt`, old_string: "one", new_string: "two" }],
    ["Edit", { file_path: `${project}/missing.txt`, old_string: "one", new_string: "two" }],
    ["mcp__mail__draft-create", mail],
    ["Bash", { command: "mkdir ../outside" }],
    ["Agent", { description: "Say hello", prompt, subagent_type: "general-purpose", run_in_background: false }],
  ],
  codex: (_project, message) => [
    patch("*** Add File: note.txt\n+one"),
    patch("*** Update File: note.txt\n@@\n-one\n+two"),
    patch("*** Update File: missing.txt\n@@\n-one\n+two"),
    ["mcp__mail.draft_create", mail],
    ["exec_command", { cmd: "mkdir ../outside", sandbox_permissions: "require_escalated", justification: "May I?" }],
    ["multi_agent_v1.spawn_agent", { message }],
  ],
};

/**
 * @param {Agent} agent
 * @param {Awaited<ReturnType<typeof createDesk>>} desk on which the hooks are installed
 */
export async function playEverything(agent, desk) {
  put(path.join(desk.own, "policy.yaml"), POLICY);
  const log = path.join(desk.own, "../logs/audit.jsonl");
  const child = desk.model.script([[agent.shell("echo from-child")]], "Say hello");
  const script = desk.model.script([
    [agent.shell("echo hello")],
    [agent.shell("echo out; echo err >&2; exit 3")],
    [1, 2, 3].map((n) => agent.shell(`echo together-${n}`)),
    [agent.shell("touch forbidden")],
    [agent.shell("touch doubtful")],
    ...ownCalls[agent.id](desk.project, child.prompt).map((call) => [call]),
    async () => {
      await until("the subagent's end", () => fs.readFileSync(log, "utf8").includes('"action":"ended"'));
      return [agent.shell("echo last")];
    },
    "All done.",
  ], "Run the checks");
  await desk.ask(script.prompt);
  return script;
}
