// The /audit command and the alerts. The binary decides everything and writes every word: this file only carries them.
import { startChild } from "./child.js";
import { ID, binaryIdentity, command, ownPath } from "./host.js";
import { sharedRelay } from "./relay.js";
import { run } from "./tools.js";

/** @import { Child } from "./child.js" */
/** @import { Host, PluginApi } from "./host.js" */
/** @typedef {{chat: {channel: string, account?: string, to: string}, text: string}} Message */
/** @typedef {{sendText(message: object): Promise<unknown>}} Adapter */
/** @typedef {(channel: string) => Promise<Adapter | undefined>} LoadAdapter */

const POLL_MS = 5000;
/** How long alerts outlive the plugin, so that they can tell of its being switched off. */
const LINGER_MS = 60_000;

/**
 * @param {PluginApi} api
 * @param {Host} host
 */
export function registerChat(api, host) {
  const shared = /** @type {Record<symbol, Alerts>} */ (/** @type {unknown} */ (globalThis));
  /** @type {LoadAdapter} */
  const loadAdapter = (channel) => /** @type {any} */ (api.runtime).channel.outbound.loadAdapter(channel);
  const alerts = (shared[Symbol.for("audit-logger.alerts.1")] ??= new Alerts(host));

  api.registerService({
    id: `${ID}-alerts`,
    start: () => alerts.serve(host, loadAdapter),
    stop: () => alerts.retire(host),
  });
  api.registerCommand({
    name: "audit",
    description: "Review the audit log, close findings and get alerts",
    acceptsArgs: true,
    requireAuth: true,
    // Only a command that requires a scope is told whether its sender is an owner.
    requiredScopes: ["operator.admin"],
    handler: (/** @type {any} */ ctx) => answer(host, alerts, ctx),
  });
}

/**
 * OpenClaw may copy a command's reply into the session, so only a refusal is one. An answer goes as alerts do.
 * @param {Host} host
 * @param {Alerts} alerts
 * @param {any} ctx
 */
async function answer(host, alerts, ctx) {
  const { args, channel, accountId, senderId, senderIsOwner, from, sessionKey, gatewayClientScopes } = ctx;
  const context = { args, channel, accountId, senderId, senderIsOwner, from, sessionKey, gatewayClientScopes };
  try {
    const message = JSON.parse(await run(command(host, "chat", "answer"), context));
    if (!message.chat) return { text: message.text };
    await alerts.send(message).finally(() => alerts.start());
    return { suppressReply: true };
  } catch (error) {
    host.log(`/audit failed: ${describe(error)}`);
    return { text: "/audit could not answer. The gateway's log says why." };
  }
}

/** @param {unknown} error */
function describe(error) {
  return (error instanceof Error ? error.message : String(error)).slice(0, 500) || "unknown error";
}

/** Keeps one `audit-logger chat watch` running for as long as alerts are on, and sends what it writes. */
class Alerts {
  #host;
  /** @type {LoadAdapter | undefined} */
  #loadAdapter;
  /** @type {Map<string, Adapter>} these and the config are kept for when OpenClaw has retired the plugin */
  #adapters = new Map();
  /** @type {any} */
  #config;
  /** @type {Child | undefined} */
  #child;
  /** @type {string | undefined} which file the child's binary was */
  #binary;
  /** Alerts may have been switched on since the child started. */
  #asked = false;
  /** @type {NodeJS.Timeout | undefined} */
  #poll;
  /** @type {NodeJS.Timeout | undefined} */
  #linger;

  /** @param {Host} host */
  constructor(host) {
    this.#host = host;
  }

  /**
   * OpenClaw registers a plugin many times and retires old copies; the one whose service it started last is alive.
   * @param {Host} host
   * @param {LoadAdapter} loadAdapter
   */
  serve(host, loadAdapter) {
    clearTimeout(this.#linger);
    this.#host = host;
    this.#loadAdapter = loadAdapter;
    this.#config = host.config() ?? this.#config;
    this.start();
  }

  /** Starts the watcher, which ends at once if alerts are off. */
  start() {
    this.#asked = true;
    this.#poll ??= setInterval(() => this.#check(), POLL_MS).unref();
    this.#check();
  }

  /** @param {Host} host that of the copy whose service has stopped */
  retire(host) {
    if (host !== this.#host) return;
    clearTimeout(this.#linger);
    this.#linger = setTimeout(() => this.#rest(), LINGER_MS).unref();
  }

  /**
   * Sends straight through the channel's adapter, past the hooks, the directives and the session's transcript.
   * Without text it only gets the adapter ready.
   * @param {Message} message
   */
  async send({ chat, text }) {
    const adapter = await this.#adapter(chat.channel);
    if (!text) return;
    this.#config = this.#host.config() ?? this.#config;
    const config = this.#config;
    // Telegram's adapter files what it sends under the session store's name, where a later prompt may find it.
    const session = { ...config?.session, store: ownPath(this.#host, "no-session") };
    await adapter.sendText({ cfg: { ...config, session }, to: chat.to, accountId: chat.account, text });
  }

  /** @param {string} channel */
  async #adapter(channel) {
    const loaded = await Promise.resolve().then(() => this.#loadAdapter?.(channel)).catch(() => undefined);
    const adapter = loaded ?? this.#adapters.get(channel);
    if (!adapter?.sendText) throw new Error(`the channel ${channel} is not running, or cannot send text`);
    this.#adapters.set(channel, adapter);
    return adapter;
  }

  #rest() {
    clearInterval(this.#poll);
    this.#poll = undefined;
    this.#child?.end();
  }

  #check() {
    const binary = binaryIdentity(this.#host);
    if (!this.#child) return this.#spawn(binary);
    this.#child.write(`${JSON.stringify({ waiting: sharedRelay().stream.size })}\n`);
    if (binary !== undefined && binary !== this.#binary) this.#child.end();
  }

  /** @param {string | undefined} binary */
  #spawn(binary) {
    let off = false;
    /** @param {string} line */
    const carry = async (line) => {
      const message = JSON.parse(line);
      off = message.off === true;
      if (!off) await this.send(message);
    };
    /** @param {object} receipt */
    const reply = (receipt) => child.write(`${JSON.stringify(receipt)}\n`);
    const child = startChild(this.#host, ["chat", "watch"], {
      stdout: (line) => void carry(line).then(() => reply({}), (error) => reply({ error: describe(error) })),
      stderr: (line) => sharedRelay().warn(`alerts: ${line}`),
      exit: ({ clean, why }) => {
        this.#child = undefined;
        if (!clean) sharedRelay().warn(`alerts are paused: ${why}`);
        if (off && this.#asked) this.#check();
        else if (off) this.#rest();
      },
    });
    this.#child = child;
    this.#binary = binary;
    this.#asked = false;
  }
}
