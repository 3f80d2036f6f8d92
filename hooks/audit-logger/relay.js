// The state that the hook and every registration of the plugin share: one switch, one queue, one child.
import { afterInput } from "./child.js";
import { encode } from "./encode.js";
import { Gaps, reportSaved } from "./gaps.js";
import { GRANT_ACCESS, ID, binaryIdentity, hasConversationAccess, hookHost } from "./host.js";
import { Shipper } from "./shipper.js";
import { Stream } from "./stream.js";

/** @import { Reply } from "./stream.js" */

/** OpenClaw fires some hooks twice. An identical event this soon after is the same event. */
const REPEAT_MS = 100;
const POLL_MS = 1000;
/** OpenClaw gives gateway_stop 5 s. */
const STOP_MS = 4000;
const REMEMBERED_WARNINGS = 500;

/**
 * The process's one relay. It lives on globalThis because OpenClaw loads these files many times over.
 * @returns {Relay}
 */
export function sharedRelay() {
  const shared = /** @type {Record<symbol, Relay>} */ (/** @type {unknown} */ (globalThis));
  return (shared[Symbol.for("audit-logger.relay.1")] ??= new Relay());
}

export class Relay {
  host = hookHost();
  stream = new Stream(this);
  #gaps = new Gaps();
  #shipper = new Shipper(this);
  /** @type {Map<string, {at: number, reply: Promise<Reply>}>} the latest events, oldest first */
  #recent = new Map();
  #warned = new Set();
  /** @type {boolean | undefined} the switch as last seen */
  #enabled;
  /** @type {NodeJS.Timeout | undefined} */
  #poll;
  /** CLI processes load the plugin too, and leave shipping to the gateway. */
  #inGateway = false;
  #savedGapsDue = false;
  /** @type {string | undefined} which file the binary was when last seen */
  #binary;

  constructor() {
    process.once("exit", () => {
      this.#gaps.save(this.host);
      this.stream.flushSync();
      this.#gaps.save(this.host);
    });
  }

  /**
   * Passes a host event on, unless recording is switched off.
   * @param {object} message
   * @param {boolean} [mayRepeat] false when a look-alike could be another event
   * @returns {Promise<Reply> | undefined}
   */
  forward(message, mayRepeat = true) {
    if (!this.#checkSwitch()) return undefined;
    const json = encode(message);
    if (!mayRepeat) return this.stream.send(json);
    const now = performance.now();
    for (const [key, { at }] of this.#recent) {
      if (now - at <= REPEAT_MS) break;
      this.#recent.delete(key);
    }
    // The clock is read again because starting a child can take much of the window.
    const known = this.#recent.get(json) ?? { reply: this.stream.send(json), at: performance.now() };
    this.#recent.set(json, known);
    return known.reply;
  }

  /** Takes up the duties that only a gateway has: watching the switch, reporting earlier losses, and shipping. */
  enterGateway() {
    if (this.#poll) return;
    this.#poll = setInterval(() => {
      this.#checkSwitch();
      this.#checkBinary();
    }, POLL_MS).unref();
    this.#checkBinary();
    this.#inGateway = true;
    // The switch may have been flipped while no gateway ran. The binary drops a report that tells nothing new.
    this.#flip(isSwitchedOn(this.host.config(), this.host));
    this.#savedGapsDue = true;
  }

  /**
   * Handles gateway_start.
   * @param {{hook: string, event: object, ctx: object}} message
   */
  start(message) {
    const { host } = this;
    this.enterGateway();
    const conversationAccess = hasConversationAccess(host.config());
    if (!conversationAccess) host.log(GRANT_ACCESS);
    this.forward({ ...message, event: { ...message.event, ...host.versions, conversationAccess } }, false);
  }

  /**
   * Handles gateway_stop, and waits for the queue to drain. Events may still follow.
   * @param {{hook: string, event: {reason?: string}, ctx: object}} message
   * @param {any} config the config that OpenClaw passed with the event
   */
  stop(message, config) {
    clearInterval(this.#poll);
    this.#poll = undefined;
    this.forward(message, false);
    if (this.#enabled !== false && disablesPlugin(config)) this.#flip(false);
    return within(STOP_MS, this.stream.drain()).then(() => {
      // In a real shutdown both children serve on until the process ends, for the session_end events to come.
      if (message.event.reason !== "plugin replacement" || this.#poll) return;
      this.#inGateway = false;
      this.stream.release();
      this.#shipper.stop();
    });
  }

  /** @param {Reply} reply */
  heard(reply) {
    if (reply.warning) this.warn(reply.warning);
    if (reply.ship && this.#inGateway) this.#shipper.start();
    if (!reply.ok || this.stream.size > 0) return;
    this.#gaps.report(this.host, this.stream);
    if (this.#savedGapsDue) reportSaved(this.host, this.stream);
    this.#savedGapsDue = false;
  }

  /**
   * @param {string} ts
   * @param {string} why
   */
  lost(ts, why) {
    this.warn(`losing events: ${why}`);
    this.#gaps.add(ts, why);
  }

  /**
   * Counts an event that the shim itself failed on. Only the error's name is kept: its text may quote the event.
   * @param {unknown} error
   */
  fault(error) {
    this.lost(new Date().toISOString(), `the event could not be read (${error instanceof Error ? error.name : "error"})`);
  }

  /** @param {string} text */
  warn(text) {
    if (this.#warned.has(text)) return;
    if (this.#warned.size >= REMEMBERED_WARNINGS) this.#warned.clear();
    this.#warned.add(text);
    this.host.log(text);
  }

  /** Reads the switch, and records a flip. */
  #checkSwitch() {
    const config = this.host.config();
    if (config === undefined) return this.#enabled ?? true;
    const enabled = isSwitchedOn(config, this.host);
    if (enabled !== (this.#enabled ??= enabled)) this.#flip(enabled);
    return enabled;
  }

  /** Replaces the children after an upgrade: on a busy gateway they would otherwise never end. */
  #checkBinary() {
    const binary = binaryIdentity(this.host);
    // While the binary is missing, a running child is the only way to record.
    if (binary === undefined || binary === (this.#binary ??= binary) || !this.stream.release()) return;
    this.#binary = binary;
    this.#shipper.restart();
  }

  /** @param {boolean} enabled */
  #flip(enabled) {
    if (!enabled) this.host.log("recording is switched off");
    this.#enabled = enabled;
    return this.stream.send(JSON.stringify({ hook: "audit_recording", event: { enabled } }));
  }
}

/**
 * Our own entry outranks the switch for all hooks, which `install` cannot lift without waking the user's other hooks.
 * @param {any} config
 * @param {{hookless?: boolean}} host
 * @returns {boolean}
 */
function isSwitchedOn(config, { hookless }) {
  // A hook's entry that `uninstall` left as false must not silence a package.
  const hooks = hookless ? undefined : config?.hooks?.internal;
  return (hooks?.entries?.[ID]?.enabled ?? hooks?.enabled !== false) && !disablesPlugin(config);
}

/**
 * OpenClaw 2026.7 unloads a plugin without a gateway_stop, so only the config tells.
 * @param {any} config
 */
function disablesPlugin(config) {
  const { enabled, entries, allow, deny } = config?.plugins ?? {};
  const isUs = (/** @type {string} */ id) => id.trim().toLowerCase() === ID;
  return enabled === false || entries?.[ID]?.enabled === false || deny?.some(isUs) || (allow?.length > 0 && !allow.some(isUs));
}

/**
 * Waits for a reply, and gives undefined if none comes in time.
 * @param {number} ms
 * @param {Promise<Reply | undefined>} reply
 * @returns {Promise<Reply | undefined>}
 */
export function within(ms, reply) {
  return new Promise((settle) => {
    const timer = afterInput(ms, () => settle(undefined));
    reply.then((value) => {
      clearTimeout(timer);
      settle(value);
    });
  });
}
