// A real OpenClaw gateway on loopback, with audit-logger put in by its own `install`.
// The model, Telegram, the MCP servers and the web pages are stand-ins. Tools really run: give them harmless commands.
//
//   import { after, before, test } from "node:test";
//   import { OWNER, createGateway, exec } from "./harness.mjs";
//
//   let gw;
//   before(async () => {
//     gw = await createGateway({ config(c) { c.tools.alsoAllow = ["audit_why"]; } });
//     gw.write("audit-logger/policy.yaml", "…");       // a path under the state folder
//     await gw.start();
//   });
//   after(() => gw?.close());
//
//   test("…", async () => {
//     // Each step is one answer of the model: a list of calls. A string at the end is its reply.
//     const { reply, results, records } = await gw.turn(OWNER, [[exec("echo hi")], [["read", { path: "a.txt" }]]]);
//   });
//
// Talk to it   turn, say, webchat, cron, invoke, rpc; for finer control model.script, telegram.post and heard
// Look at it   records, waitFor, log, waitForLog, children, telegram.sent
// Run things   audit (the built binary), openclaw (3-10 s a call), run; wrap one in ok() to demand success
//
// A start takes 10-20 s, so use one gateway for a whole file. A plain install is made once a run and then copied;
// `install: [flags]`, `profile` and `stateDir` pay for their own. Wait for a record, a message or a file with
// waitFor or until, never for a length of time. Run files with `node scripts/e2e/run.mjs FILE`.
// For an agent that runs on Codex or Claude CLI, see runtimes.test.mjs.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { QUIET_ENV, SECRETS, baseConfig } from "./harness/config.mjs";
import { makeHome } from "./harness/home.mjs";
import { startModel } from "./harness/model.mjs";
import { BINARY, CACHE, LEGACY, OPENCLAW, requireTools } from "./harness/openclaw.mjs";
import { connect } from "./harness/rpc.mjs";
import { startTelegram } from "./harness/telegram.mjs";
import { PATIENCE_MS, descendants, freePort, ok, run, serve, until } from "./harness/util.mjs";

export { GROUP, GUEST, MEMBER, OWNER, SECRETS, STRANGER } from "./harness/config.mjs";
export { BINARY, LEGACY, REPO, VERSION } from "./harness/openclaw.mjs";
export { freePort, ok, run, serve, until } from "./harness/util.mjs";

/** @import { Call, Step } from "./harness/model.mjs" */
/** @typedef {Record<string, any>} LogRecord */

/** @type {(command: string, more?: object) => Call} */
export const exec = (command, more) => ["exec", { command, ...more }];

/** @type {(tool: string, args: object) => Call} an MCP, plugin or other deferred tool: through `tool_call` where there is one */
export const deferred = (tool, args) => (LEGACY ? [tool, args] : ["tool_call", { id: tool, args }]);

/**
 * @typedef {object} Options
 * @property {(config: any) => void} [config] edits OpenClaw's config, after the install
 * @property {string[] | false} [install] flags for `audit-logger install`, or false to leave that to the test
 * @property {string} [profile] run everything under `--profile`
 * @property {string} [stateDir] set OPENCLAW_STATE_DIR to this folder in the home
 * @property {Record<string, string>} [env] more environment for every process
 * @property {import("./harness/runtimes.mjs").Runtime} [runtime] what runs the agent, in place of OpenClaw itself
 * @property {Record<string, string>} [plugins] other plugins: an id, and the body of its `register(api)`
 */

/**
 * Prepares a home with OpenClaw and audit-logger in it. The gateway is not started yet.
 * @param {Options} [options]
 */
export async function createGateway(options = {}) {
  requireTools();
  const pages = new Map();
  const site = await serve((request, _body, response) =>
    response.writeHead(pages.has(request.url) ? 200 : 404, { "content-type": "text/plain" }).end(pages.get(request.url)));
  const gw = new Gateway(options, await startModel(), await startTelegram(), { ...site, pages }, await freePort());
  try {
    await gw.prepare(options);
  } catch (error) {
    await gw.close();
    throw error;
  }
  return gw;
}

export class Gateway {
  /** @type {import("node:child_process").ChildProcess | undefined} */
  #process;
  /** @type {ReturnType<typeof connect> | undefined} */
  #client;
  #place;
  #profile;
  /** The gateway's PATH, as bare as launchd's. */
  servicePath = "/usr/bin:/bin";

  /**
   * @param {Options} options
   * @param {Awaited<ReturnType<typeof startModel>>} model
   * @param {Awaited<ReturnType<typeof startTelegram>>} telegram
   * @param {{url: string, pages: Map<string, string>, close(): void}} site
   * @param {number} port
   */
  constructor({ install, env, ...options }, model, telegram, site, port) {
    const ownLayout = Boolean(options.profile || options.stateDir);
    const { profile, stateDir } = ownLayout ? options : { profile: process.env.E2E_PROFILE, stateDir: process.env.E2E_STATE_DIR };
    this.model = model;
    this.telegram = telegram;
    this.site = site;
    this.port = port;
    this.#place = makeHome(install === undefined && !ownLayout);
    this.#profile = profile ? ["--profile", profile] : [];
    this.home = this.#place.home;
    this.state = path.join(this.home, stateDir ?? (profile ? `.openclaw-${profile}` : ".openclaw"));
    this.workspace = this.path("workspace");
    /** The copy of the binary that the plugin runs. */
    this.installedBinary = this.path("audit-logger/bin/audit-logger");
    /** @type {Record<string, string>} */
    this.env = {
      HOME: this.home,
      TMPDIR: path.join(this.home, "tmp"),
      PATH: [path.join(this.home, "bin"), path.dirname(process.execPath), "/usr/bin", "/bin"].join(":"),
      NODE_COMPILE_CACHE: path.join(CACHE, "compile-cache"),
      ...QUIET_ENV,
      ...(stateDir ? { OPENCLAW_STATE_DIR: this.state } : {}),
      ...env,
    };
  }

  /** @param {Options} options */
  async prepare({ install = [], plugins = {}, runtime, config: edit }) {
    const { state, port } = this;
    const base = baseConfig({ state, port, model: this.model.url, telegram: this.telegram.url, pages: this.site.url });
    if (this.#place.restored) {
      this.editConfig((config) => Object.assign(config, base, { plugins: config.plugins }));
    } else {
      for (const dir of [this.workspace, this.env.TMPDIR]) fs.mkdirSync(dir, { recursive: true, mode: 0o700 });
      this.write("openclaw.json", JSON.stringify(base, null, 2));
      this.write(path.join(this.home, "bin/openclaw"), `#!/bin/sh\nexec "${process.execPath}" "${OPENCLAW}" "$@"\n`, 0o755);
      if (install) await ok(this.audit("install", ...install));
      this.#place.save();
    }
    await runtime?.setUp(this);
    this.editConfig((config) => {
      for (const [id, body] of Object.entries(plugins)) this.addPlugin(config, id, body);
      edit?.(config);
    });
  }

  /** @type {(config: any, id: string, body: string) => void} */
  addPlugin(config, id, body) {
    const dir = path.join(this.home, "plugins", id);
    const manifest = { id, activation: { onStartup: true }, configSchema: { type: "object" } };
    this.write(path.join(dir, "openclaw.plugin.json"), JSON.stringify(manifest));
    this.write(path.join(dir, "index.mjs"), `export default { id: "${id}", register(api) {\n${body}\n} };\n`);
    ((config.plugins.load ??= {}).paths ??= []).push(dir);
    (config.plugins.entries ??= {})[id] = { enabled: true };
  }

  // Files.

  /** @param {string} name a path under the state folder, or an absolute one */
  path(name) {
    return path.resolve(this.state, name);
  }

  /**
   * Replaces a file in one step, making its folder if need be.
   * @param {string} name as for path
   * @param {string | Buffer} content
   */
  write(name, content, mode = 0o600) {
    const file = this.path(name);
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    fs.writeFileSync(`${file}.new`, content, { mode });
    fs.renameSync(`${file}.new`, file);
  }

  /**
   * Edits openclaw.json directly, which is much quicker than `openclaw config set`.
   * @param {(config: any) => void} edit
   */
  editConfig(edit) {
    const config = JSON.parse(fs.readFileSync(this.path("openclaw.json"), "utf8"));
    edit(config);
    this.write("openclaw.json", JSON.stringify(config, null, 2));
  }

  // Processes.

  /** @type {(program: string, ...args: string[]) => ReturnType<typeof run>} runs a program in the home */
  run = (program, ...args) => run(program, args, { env: this.env, cwd: this.home });
  /** @param {...string} args */
  audit = (...args) => this.run(BINARY, ...this.#profile, ...args);
  /** @param {...string} args */
  openclaw = (...args) => this.run(process.execPath, OPENCLAW, ...this.#profile, ...args);

  /** Starts the gateway as launchd would, in / with a bare PATH, and waits until it takes messages. */
  async start() {
    const output = fs.openSync(path.join(this.home, "gateway.log"), "a");
    const { polls } = this.telegram;
    const child = spawn(process.execPath, [OPENCLAW, ...this.#profile, "gateway", "run"], {
      cwd: "/",
      env: { ...this.env, PATH: this.servicePath },
      stdio: ["ignore", output, output],
    });
    fs.closeSync(output);
    this.#process = child;
    const kill = () => child.kill("SIGKILL");
    process.once("exit", kill);
    child.once("exit", () => process.off("exit", kill));
    await this.until("the gateway to be ready", async () => {
      if (!this.running) throw new Error("the gateway exited");
      return this.telegram.polls > polls && (await fetch(`http://127.0.0.1:${this.port}/readyz`).catch(() => {}))?.ok;
    });
  }

  get running() {
    return this.#process?.exitCode === null && this.#process.signalCode === null;
  }

  /** @param {NodeJS.Signals} [signal] */
  async stop(signal = "SIGTERM") {
    (await this.#client?.catch(() => {}))?.close();
    this.#client = undefined;
    const child = this.#process;
    if (!child || !this.running) return;
    const overdue = setTimeout(() => child.kill("SIGKILL"), PATIENCE_MS);
    child.kill(signal);
    await once(child, "exit");
    clearTimeout(overdue);
  }

  /** Stops everything and removes the home. */
  async close() {
    await this.stop();
    for (const server of [this.model, this.telegram, this.site]) server.close();
    this.#place.remove();
  }

  /**
   * The process ids of the gateway's audit-logger children.
   * @param {"hook" | "ship"} verb
   */
  children(verb) {
    const wanted = `${this.installedBinary} --state-dir ${this.state} ${verb} `;
    const all = this.running && this.#process?.pid ? descendants(this.#process.pid) : [];
    return all.filter(({ args }) => args.includes(wanted)).map(({ pid }) => pid);
  }

  // Looking.

  /** What the gateway has printed. */
  log() {
    const file = path.join(this.home, "gateway.log");
    return fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "";
  }

  /**
   * The log's records in order, read straight from its files.
   * @param {number} [after] a seq
   * @returns {LogRecord[]}
   */
  records(after = 0) {
    return fs.globSync("audit*.jsonl", { cwd: this.path("logs") })
      .flatMap((name) => fs.readFileSync(this.path(`logs/${name}`), "utf8").split("\n").slice(0, -1))
      .map((line) => JSON.parse(line))
      .filter((record) => record.seq > after)
      .sort((a, b) => a.seq - b.seq);
  }

  /** The seq of the last record. */
  get seq() {
    return this.records().at(-1)?.seq ?? 0;
  }

  /**
   * Like the plain until, but a failure shows the end of the gateway's output.
   * @type {typeof until}
   */
  until = (what, check, ms) => until(what, check, ms).catch((error) => {
    throw new Error(`${error.message}\n--- the gateway's last words ---\n${this.log().slice(-3000)}`);
  });

  /**
   * Waits for a record.
   * @param {LogRecord | ((record: LogRecord) => unknown)} match a test, or fields that must be equal
   * @param {number} [after] a seq
   */
  waitFor(match, after) {
    const what = typeof match === "function" ? match : JSON.stringify(match);
    return this.until(`a record like ${what}`, () => this.records(after).find(matcher(match)));
  }

  /** @param {RegExp} pattern */
  waitForLog(pattern) {
    return this.until(`${pattern} in the gateway's log`, () => pattern.exec(this.log()));
  }

  /**
   * Waits for the bot to say something in a chat, and returns the whole message.
   * @param {number} chat
   * @param {string} [part] what it must contain
   * @param {number} [since] an earlier telegram.sent.length
   */
  async heard(chat, part = "", since = 0) {
    const find = () => this.telegram.sent.slice(since).find((sent) => sent.chat === chat && sent.text.includes(part));
    return (await this.until(`"${part}" in chat ${chat}`, find)).text;
  }

  // Talking.

  /**
   * Sends a Telegram message, and returns the bot's next one in that chat.
   * @param {number} from
   * @param {string} text
   */
  say(from, text, chat = from) {
    const since = this.telegram.sent.length;
    this.telegram.post(from, text, chat);
    return this.heard(chat, "", since);
  }

  /**
   * Plays a script from Telegram, and waits for the reply and for the turn's last records.
   * @param {number} from
   * @param {Step[]} steps
   * @param {{chat?: number, words?: string, recorded?: boolean}} [options] recorded: false when no records will come
   */
  async turn(from, steps, { chat = from, words, recorded = true } = {}) {
    const { seq } = this;
    const since = this.telegram.sent.length;
    const script = this.model.script(steps, words);
    this.telegram.post(from, script.prompt, chat);
    // Telegram gets the reply as HTML, so a test's own reply may not arrive letter for letter.
    const reply = await this.heard(chat, typeof steps.at(-1) === "string" ? "" : script.reply, since);
    if (recorded) await this.turnRecorded(seq);
    return { reply, results: script.results, tools: script.tools, records: this.records(seq) };
  }

  /**
   * Waits for the records that end a chat turn.
   * @param {number} after a seq
   */
  async turnRecorded(after) {
    for (const event of ["llm_end", "assistant_response"]) await this.waitFor({ event }, after);
  }

  /**
   * Calls a gateway method as the local operator.
   * @param {string} method
   * @param {object} [params]
   */
  async rpc(method, params = {}) {
    return (await this.#connect()).call(method, params);
  }

  #connect() {
    return (this.#client ??= connect(this.port, SECRETS.gateway));
  }

  /**
   * Sends a message as web chat and the TUI do, and waits for the answer. For tool calls pass a script's prompt.
   * @param {string} message
   */
  async webchat(message, sessionKey = "agent:main:main") {
    const { runId } = await this.rpc("chat.send", { sessionKey, message, idempotencyKey: randomUUID() });
    const done = (/** @type {any} */ { event, payload }) =>
      event === "chat" && payload.runId === runId && ["final", "error"].includes(payload.state);
    return (await (await this.#connect()).frame("the web chat's answer", done)).payload;
  }

  /**
   * Adds a cron job, runs it once, and waits for the record of its end.
   * @param {{kind: "agentTurn", message: string} | {kind: "command", argv: string[]}} payload
   */
  async cron(payload, name = "nightly") {
    const { seq } = this;
    const schedule = { kind: "every", everyMs: 86_400_000 };
    const job = await this.rpc("cron.add", { name, schedule, payload, sessionTarget: "isolated", delivery: { mode: "none" } });
    await this.rpc("cron.run", { id: job.id, mode: "force" });
    await this.waitFor({ event: "cron", action: "finished" }, seq);
    return this.records(seq);
  }

  /**
   * Calls a tool through `POST /tools/invoke`, and returns the response's body.
   * @param {string} tool
   * @returns {Promise<any>}
   */
  async invoke(tool, args = {}) {
    const headers = { authorization: `Bearer ${SECRETS.gateway}`, "content-type": "application/json" };
    const body = JSON.stringify({ tool, args });
    return (await fetch(`http://127.0.0.1:${this.port}/tools/invoke`, { method: "POST", headers, body })).json();
  }

  /**
   * Publishes a page on the test's own server, and returns the call that fetches it.
   * @param {string} name such as "/notes"
   * @param {string} text
   * @returns {Call}
   */
  fetchPage(name, text) {
    this.site.pages.set(name, text);
    return deferred(LEGACY ? "pages__fetch" : "web_fetch", { url: this.site.url + name });
  }
}

/**
 * Makes a test of a record from fields that must be equal.
 * @param {LogRecord | ((record: LogRecord) => unknown)} match
 * @returns {(record: LogRecord) => unknown}
 */
export function matcher(match) {
  if (typeof match === "function") return /** @type {(record: LogRecord) => unknown} */ (match);
  return (record) => Object.entries(match).every(([key, value]) => record[key] === value);
}
