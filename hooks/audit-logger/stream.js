// Delivers events to `audit-logger hook --stream`: in order, again after a failure, and from a bounded queue.
import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { afterInput, startChild } from "./child.js";
import { command } from "./host.js";

/** @import { Child, Ending } from "./child.js" */
/** @import { Host } from "./host.js" */

/**
 * @typedef {object} Reply
 * @property {boolean} ok
 * @property {number} [seq]
 * @property {"deny" | "ask"} [decision]
 * @property {string} [reason]
 * @property {string} [asker] who is behind a call that needs approval
 * @property {string} [subject] its command or arguments, redacted
 * @property {string} [warning]
 * @property {string} [error]
 * @property {boolean} [retry]
 * @property {boolean} [ship]
 */

/**
 * @typedef {object} Entry
 * @property {string} line
 * @property {string} ts
 * @property {(reply: Reply) => void} settle
 * @property {number} strikes how many children died with this event alone in their hands
 * @property {number} answersBefore the stream's count of answers at the first strike
 */

/**
 * @typedef {object} Owner
 * @property {Host} host
 * @property {(reply: Reply) => void} heard is told every reply
 * @property {(ts: string, why: string) => void} lost is told of every event that will never be in the log
 * @property {(text: string) => void} warn logs a text unless it was logged lately
 */

const LIMITS = {
  /** Well inside the 1,024 ids that the binary remembers, so that sending them again writes nothing twice. */
  unanswered: 256,
  queuedEvents: 10_000,
  queuedChars: 64 << 20,
  strikes: 3,
  silenceMs: 10_000,
  longestPauseMs: 5000,
  exitMs: 2000,
};
const IDLE_SECONDS = 300;

/** A random event id. */
export function newId() {
  return randomUUID().replaceAll("-", "");
}

export class Stream {
  /** @type {Entry[]} not yet given to a child */
  #waiting = [];
  /** @type {Entry[]} given to the child; replies come in this order */
  #sent = [];
  /** @type {Entry[]} answered with "retry" */
  #again = [];
  /** @type {Promise<Reply> | undefined} */
  #last;
  #chars = 0;
  #answers = 0;
  /** Failures since the last good reply. */
  #failures = 0;
  /** @type {Child | undefined} */
  #child;
  /** @type {NodeJS.Timeout | undefined} the one thing to wait for: a reply, the end of a pause, or idleness */
  #timer;
  #paused = false;
  #owner;
  #limits;
  /** What went wrong last, until an event is recorded again. */
  trouble = "";

  /**
   * @param {Owner} owner
   * @param {Partial<typeof LIMITS>} [limits]
   */
  constructor(owner, limits) {
    this.#owner = owner;
    this.#limits = { ...LIMITS, ...limits };
  }

  /** How many events have no final reply yet. */
  get size() {
    return this.#waiting.length + this.#sent.length + this.#again.length;
  }

  /**
   * Queues an event. The promise never rejects. It settles with the final reply, or with a failure as soon as the
   * binary proves impossible to run; the event stays queued then.
   * @param {string} json an object with at least one field
   * @param {string} [id]
   * @returns {Promise<Reply>}
   */
  send(json, id = newId()) {
    const ts = new Date().toISOString();
    if (this.size >= this.#limits.queuedEvents || this.#chars >= this.#limits.queuedChars) {
      const error = "the queue of unwritten events was full";
      this.#owner.lost(ts, error);
      return Promise.resolve({ ok: false, error });
    }
    const line = `{"id":"${id}","ts":"${ts}",${json.slice(1)}\n`;
    this.#chars += line.length;
    this.#last = new Promise((settle) => this.#waiting.push({ line, ts, settle, strikes: 0, answersBefore: 0 }));
    this.#pump();
    return this.#last;
  }

  /** Settles as the last event that was queued does. */
  async drain() {
    this.hurry();
    return this.#last;
  }

  /** Cuts a pause short, because somebody is waiting. */
  hurry() {
    if (!this.#paused) return;
    this.#paused = false;
    this.#pump();
  }

  /** Lets the child go unless it is busy, and says whether it is gone. The next event starts another. */
  release() {
    if (this.#sent.length > 0) return false;
    this.#child?.end();
    this.#child = undefined;
    return true;
  }

  /** Delivers what is left without the event loop, for a process that is exiting. What fails now is lost. */
  flushSync() {
    const entries = [...this.#again.splice(0), ...this.#sent.splice(0), ...this.#waiting.splice(0)];
    if (entries.length === 0) return;
    const { stdout } = spawnSync(...command(this.#owner.host, "hook", "--stream"), {
      input: entries.map((entry) => entry.line).join(""),
      encoding: "utf8",
      timeout: this.#limits.exitMs,
      killSignal: "SIGKILL",
      maxBuffer: Infinity,
      windowsHide: true,
    });
    const replies = (stdout ?? "").split("\n").map(parseReply);
    entries.forEach((entry, i) => {
      if (!isLogged(replies[i])) this.#owner.lost(entry.ts, "OpenClaw exited before they could be written");
    });
  }

  #pump() {
    if (this.#paused || this.#again.length > 0) return;
    const idleMs = 1000 * (this.#owner.host.settings.idle_seconds ?? IDLE_SECONDS);
    // After a failure events go one at a time, which keeps their order and singles out one that kills the child.
    const room = (idleMs === 0 || this.#failures > 0 ? 1 : this.#limits.unanswered) - this.#sent.length;
    const batch = this.#waiting.splice(0, Math.max(room, 0));
    if (batch.length > 0) {
      this.#child ??= this.#start();
      this.#child.write(batch.map((entry) => entry.line).join(""));
      if (this.#sent.length === 0) this.#watch();
      this.#sent.push(...batch);
    } else if (this.#sent.length === 0) {
      this.#wait(setTimeout(() => this.release(), idleMs));
    }
  }

  /** @param {NodeJS.Timeout} timer */
  #wait(timer) {
    clearTimeout(this.#timer);
    this.#timer = timer.unref();
  }

  #watch() {
    const timer = afterInput(this.#limits.silenceMs, () => {
      if (this.#timer === timer) this.#abandon(`no answer for ${this.#limits.silenceMs / 1000} s`);
    });
    this.#wait(timer);
  }

  #start() {
    const child = startChild(this.#owner.host, ["hook", "--stream"], {
      stdout: (line) => this.#child === child && this.#answer(line),
      stderr: (line) => this.#owner.warn(line),
      exit: (ending) => this.#child === child && this.#ended(ending),
    });
    return child;
  }

  /** @param {string} line */
  #answer(line) {
    const reply = parseReply(line);
    const entry = reply && this.#sent.shift();
    if (!entry) return this.#abandon("an answer that makes no sense");
    if (reply.retry) {
      this.#again.push(entry);
      this.#complain(reply.error ?? "storage trouble");
    } else {
      if (this.trouble) this.#owner.host.log("recording works again");
      this.trouble = "";
      this.#failures = 0;
      this.#answers++;
      this.#finish(entry, reply);
    }
    if (this.#owner.host.settings.idle_seconds === 0) this.release();
    if (this.#sent.length > 0) this.#watch();
    if (this.#sent.length === 0 && this.#again.length > 0) this.#pause();
    else this.#pump();
    this.#owner.heard(reply);
  }

  /**
   * @param {Entry} entry
   * @param {Reply} reply
   */
  #finish(entry, reply) {
    this.#chars -= entry.line.length;
    if (!isLogged(reply)) this.#owner.lost(entry.ts, reply.error ?? "refused");
    entry.settle(reply);
  }

  /** @param {string} why */
  #abandon(why) {
    this.#child?.kill();
    this.#ended({ started: true, clean: false, why });
  }

  /** @param {Ending} ending */
  #ended({ started, why }) {
    this.#child = undefined;
    if (this.#sent.length === 0) return;
    this.#complain(why);
    if (!started) for (const entry of [...this.#sent, ...this.#waiting]) entry.settle({ ok: false, error: why });
    else if (this.#sent.length === 1) this.#strike(this.#sent[0], why);
    this.#pause();
  }

  /**
   * One event must not hold up the rest for ever, but it is to blame only if the binary can take others.
   * @param {Entry} entry
   * @param {string} why
   */
  #strike(entry, why) {
    if (entry.strikes++ === 0) entry.answersBefore = this.#answers;
    if (entry.strikes < this.#limits.strikes) return;
    this.#sent.length = 0;
    if (this.#answers > entry.answersBefore) this.#finish(entry, { ok: false, error: why });
    else this.#waiting.splice(1, 0, entry);
  }

  /** Puts the unanswered events back, and waits longer after each failure. */
  #pause() {
    this.#waiting.unshift(...this.#again.splice(0), ...this.#sent.splice(0));
    this.#paused = true;
    this.#wait(setTimeout(() => this.hurry(), Math.min(10 * 2 ** this.#failures++, this.#limits.longestPauseMs)));
  }

  /** @param {string} why */
  #complain(why) {
    if (why !== this.trouble) this.#owner.host.log(`cannot record, so events are queued: ${why}`);
    this.trouble = why;
  }
}

/**
 * @param {string} line
 * @returns {Reply | undefined}
 */
function parseReply(line) {
  try {
    const reply = JSON.parse(line);
    return typeof reply.ok === "boolean" ? reply : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Whether the log accounts for an event: it was taken, or refused with a record that says so.
 * @param {Reply | undefined} reply
 */
export function isLogged(reply) {
  return reply !== undefined && (reply.ok || reply.seq !== undefined);
}
