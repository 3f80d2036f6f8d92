// A stand-in for OpenClaw's plugin API over a scratch state folder, for testing the shim without a gateway.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import plugin from "../../hooks/audit-logger/plugin.js";
import { sharedRelay } from "../../hooks/audit-logger/relay.js";
import { Stream } from "../../hooks/audit-logger/stream.js";
import { until } from "../e2e/harness/util.mjs";

/**
 * Registers the plugin with a host that has the given state folder.
 * @param {string} state
 * @param {{config?: any, pluginConfig?: object, logs?: string[]}} [options]
 */
export function register(state, { config = {}, pluginConfig, logs = [] } = {}) {
  /** @type {Record<string, (event?: any, ctx?: any) => any>} */
  const hooks = {};
  /** @type {Record<string, (ctx: object) => any>} */
  const tools = {};
  plugin.register({
    version: "1.2.3",
    pluginConfig,
    logger: { warn: (text) => logs.push(text) },
    runtime: {
      version: "2026.9.6",
      config: { current: () => config },
      state: { resolveStateDir: () => state },
    },
    registerHook() {},
    on: (hook, handler) => void (hooks[hook] = handler),
    registerService: ({ id, start }) => void (id === "audit-logger" && (hooks.gateway_service = start)),
    registerCommand() {},
    registerTool: (factory, /** @type {any} */ { name }) => void (tools[name] = factory),
  });
  return { hooks, tools };
}

/**
 * Gives a test a fresh relay, a state folder with the fake binary in it, and a registered plugin.
 * @param {import("node:test").TestContext} t
 * @param {{pluginConfig?: object, limits?: object}} [options]
 */
export function setUp(t, { pluginConfig, limits } = {}) {
  const state = fs.mkdtempSync(path.join(os.tmpdir(), "audit shim "));
  const binary = path.join(state, "audit-logger/bin/audit-logger");
  fs.mkdirSync(path.dirname(binary), { recursive: true });
  const write = (/** @type {string} */ name, text = "") => fs.writeFileSync(path.join(state, name), text);
  const install = () => fs.writeFileSync(binary,
    `#!/bin/sh\nexec "${process.execPath}" "${import.meta.dirname}/fake-binary.mjs" "$@"\n`, { mode: 0o700 });
  write("seen.jsonl");
  write("mode");
  install();

  const others = process.listeners("exit");
  const relay = sharedRelay();
  relay.stream = new Stream(relay, limits);
  /** @type {any} */
  const config = { hooks: { internal: { entries: {} } }, plugins: { entries: { "audit-logger": { hooks: { allowConversationAccess: true } } } } };
  /** @type {string[]} */
  const logs = [];
  const { hooks, tools } = register(state, { config, pluginConfig, logs });

  /** @type {(field: string) => any[]} what the fake binaries have noted */
  const seen = (field) => fs.readFileSync(path.join(state, "seen.jsonl"), "utf8").split("\n").slice(0, -1)
    .map((line) => JSON.parse(line)).filter((fact) => field in fact);
  const taken = () => seen("took").map(({ took }) => took);

  t.after(async () => {
    write("mode");
    install();
    await hooks.gateway_stop({ reason: "plugin replacement" }, {});
    await until("the children to end", () => seen("started").every(({ pid }) => !isAlive(pid)));
    for (const listener of process.listeners("exit")) if (!others.includes(listener)) process.off("exit", listener);
    for (const key of Object.getOwnPropertySymbols(globalThis)) {
      if (key.description?.startsWith("audit-logger")) Reflect.deleteProperty(globalThis, key);
    }
    fs.rmSync(state, { recursive: true });
  });

  let calls = 0;
  return {
    state, binary, config, logs, hooks, tools, write, install, seen, taken,
    /** @param {object} params */
    call: (params = {}) => hooks.before_tool_call({ toolName: "exec", toolCallId: `c${++calls}`, params }, { runId: "r" }),
    /** Waits until the queue is empty, and returns the events that were taken. */
    async drained() {
      await until("the queue to drain", () => relay.stream.size === 0);
      return taken();
    },
  };
}

/** @param {number} pid */
export function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
