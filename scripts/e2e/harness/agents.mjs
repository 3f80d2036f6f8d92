// The real Claude Code and Codex as hosts, each talking to the scripted model. They are fetched into the user's cache,
// and run only offline, in a scratch home and with an environment of our own making.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { queried } from "./check.mjs";
import { SECRETS } from "./config.mjs";
import { startModel } from "./model.mjs";
import { goOffline, requireOffline, whyNotOffline } from "./offline.mjs";
import { BINARY, CACHE, LEGACY, fetchInto, npm } from "./openclaw.mjs";
import { claudeCli } from "./runtimes.mjs";
import { ok, run } from "./util.mjs";

/** @import { Call } from "./model.mjs" */
/** @typedef {{home: string, env: Record<string, string>, model: {url: string}}} Place a scratch home, with bin on its PATH */
/**
 * @typedef {object} Agent
 * @property {string} id its name as a host
 * @property {string} version
 * @property {string} folder where its programs are kept
 * @property {(dir: string) => void} fetch
 * @property {string} program a pattern for its binary, in the folder
 * @property {string[]} command what plays a prompt, which follows it
 * @property {string} settings the file that has its hooks, in the home
 * @property {string} transcripts a pattern, in the home
 * @property {(place: Place) => void} configure
 * @property {(place: Place) => Promise<void>} [trust] does what the user must after an install
 * @property {(command: string) => Call} shell
 */

const CODEX_VERSION = "0.177.4";
const MAIL = { command: process.execPath, args: [path.join(import.meta.dirname, "mcp-server.mjs"), "mail"] };

/** @type {(file: string, text: string) => void} */
export function put(file, text) {
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  fs.writeFileSync(file, text, { mode: 0o600 });
}

/** @type {Agent} */
export const claudeCode = {
  id: "claude-code",
  version: claudeCli.folder.split("-").at(-1) ?? "",
  folder: claudeCli.folder,
  fetch: claudeCli.fetch,
  program: "node_modules/@anthropic-ai/claude-code-*/claude",
  command: ["claude", "--permission-mode", "manual", "-p"],
  settings: ".claude/settings.json",
  transcripts: ".claude/projects/**/*.{jsonl,json}",
  shell: (command) => ["Bash", { command }],

  configure({ home, model }) {
    const env = {
      ANTHROPIC_BASE_URL: model.url,
      ANTHROPIC_API_KEY: SECRETS.model,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_AUTOUPDATER: "1",
    };
    const allow = ["Bash(echo:*)", "Bash(exit:*)", "Bash(touch:*)", `Bash(${BINARY}:*)`, "Edit", "Write", "mcp__mail"];
    put(path.join(home, this.settings), `${JSON.stringify({ env, permissions: { allow } }, null, 2)}\n`);
    put(path.join(home, ".claude.json"), JSON.stringify({ mcpServers: { mail: MAIL } }));
  },
};

/** @type {Agent} */
export const codex = {
  id: "codex",
  version: CODEX_VERSION,
  folder: path.join(CACHE, `codex-${CODEX_VERSION}`),
  fetch: (dir) => void npm("install", "--prefix", dir, "--ignore-scripts", `@openai/codex@${CODEX_VERSION}`),
  program: "node_modules/@openai/codex-*/vendor/*/bin/codex",
  command: ["codex", "exec", "--skip-git-repo-check"],
  settings: ".codex/hooks.json",
  transcripts: ".codex/sessions/**/*.jsonl",
  shell: (cmd) => ["exec_command", { cmd }],

  configure({ home, model }) {
    const off = ["apps", "plugins", "remote_plugin", "daemon_auto_start", "daemon_updates", "api_key_model_discovery"];
    put(path.join(home, ".codex/config.toml"), [
      'model = "gpt-5.5"',
      'model_provider = "scripted"',
      'sandbox_mode = "workspace-write"',
      'web_search = "disabled"',
      'otel.metrics_exporter = "none"',
      "check_for_update_on_startup = false",
      "analytics.enabled = false",
      "feedback.enabled = false",
      ...[...off, "enable_request_compression"].map((feature) => `features.${feature} = false`),
      "[model_providers.scripted]",
      'name = "scripted"',
      `base_url = "${model.url}/v1"`,
      'wire_api = "responses"',
      "[mcp_servers.mail]",
      `command = ${JSON.stringify(MAIL.command)}`,
      `args = ${JSON.stringify(MAIL.args)}`,
      'default_tools_approval_mode = "approve"',
      "required = true\n",
    ].join("\n"));
  },

  trust: ({ home, env }) => trustHooks("codex", path.join(home, ".codex"), env),
};

/**
 * Does what Codex's /hooks does: each hook's hash goes into the config.
 * @param {string} program
 * @param {string} folder Codex's own
 * @param {Record<string, string>} env
 */
export async function trustHooks(program, folder, env) {
  requireOffline();
  const server = spawn(program, ["app-server"], { cwd: env.HOME, env: { ...env, CODEX_HOME: folder }, stdio: ["pipe", "pipe", "ignore"] });
  const send = (/** @type {object} */ message) => server.stdin.write(`${JSON.stringify(message)}\n`);
  const closed = once(server, "close");
  send({ id: 1, method: "initialize", params: { clientInfo: { name: "test", version: "1" } } });
  for await (const line of readline.createInterface(server.stdout)) {
    const { id, result } = JSON.parse(line);
    if (id === 1) send({ id: 2, method: "hooks/list", params: { cwds: [env.HOME] } });
    if (id !== 2) continue;
    for (const { key, currentHash } of result.data[0].hooks) {
      fs.appendFileSync(path.join(folder, "config.toml"), `\n[hooks.state."${key}"]\ntrusted_hash = "${currentHash}"\n`);
    }
    server.stdin.end();
  }
  await closed;
}

export const AGENTS = [claudeCode, codex];

/**
 * Fetches what is missing and goes offline, which starts the script again: so call it before anything else.
 * @param {() => void} [fetchMore]
 * @returns {string | undefined} why these agents cannot be run here
 */
export function prepareAgents(fetchMore) {
  const obstacle = LEGACY ? "they are tested beside OpenClaw 2026.9" : whyNotOffline();
  if (obstacle) return obstacle;
  for (const { folder, fetch } of AGENTS) {
    if (!fs.existsSync(folder)) fetchInto(folder, fetch);
  }
  fetchMore?.();
  goOffline();
  return undefined;
}

/**
 * Puts an agent's program and settings in a scratch home.
 * @param {Agent} agent
 * @param {Place} place
 */
export function moveIn(agent, place) {
  requireOffline();
  const [program] = fs.globSync(agent.program, { cwd: agent.folder });
  const link = path.join(place.home, "bin", agent.command[0]);
  fs.mkdirSync(path.dirname(link), { recursive: true });
  fs.rmSync(link, { force: true });
  fs.symlinkSync(path.join(agent.folder, program), link);
  agent.configure(place);
}

/**
 * Makes a machine that has an agent and no OpenClaw. Nothing of ours is installed yet.
 * @param {Agent} agent
 */
export async function createDesk(agent) {
  const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "audit-desk-")));
  const project = path.join(home, "project");
  const env = { HOME: home, TMPDIR: path.join(home, "tmp"), SHELL: "/bin/bash", PATH: `${home}/bin:/usr/bin:/bin` };
  for (const dir of [project, env.TMPDIR]) fs.mkdirSync(dir);
  const model = await startModel();
  moveIn(agent, { home, env, model });
  const audit = (/** @type {string[]} */ ...args) => run(BINARY, args, { env, cwd: project });
  return {
    home, project, env, model, audit,
    own: path.join(home, ".openclaw/audit-logger"),
    /** @param {string} prompt */
    ask: (prompt) => ok(run(agent.command[0], [...agent.command.slice(1), prompt], { env, cwd: project })),
    /** @type {(...flags: string[]) => Promise<Record<string, any>[]>} */
    query: (...flags) => queried({ audit }, ...flags, "."),
    close() {
      model.close();
      if (process.env.E2E_KEEP) console.error(`kept ${home}`);
      else fs.rmSync(home, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
