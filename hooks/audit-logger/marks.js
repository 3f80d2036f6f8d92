// Marks the environment of a shell call, so that a coding agent can find the call that started it, through any script.
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { ownPath } from "./host.js";

/** @import { Host } from "./host.js" */

const VARIABLE = "AUDIT_LOGGER_CALL";
const RECEIPTS = ["install-claude-code.json", "install-codex.json"];
/** OpenClaw asks for a call's environment just before it reports the call. */
const PAIR_MS = 2000;

/**
 * The process's one set. It lives on globalThis because OpenClaw loads these files many times over.
 * @returns {Marks}
 */
export function sharedMarks() {
  const shared = /** @type {Record<symbol, Marks>} */ (/** @type {unknown} */ (globalThis));
  return (shared[Symbol.for("audit-logger.marks.1")] ??= new Marks());
}

/** A gateway that was started from an agent's shell must not pass that shell's marks on to all of its children. */
export function dropInheritedMarks() {
  delete process.env[VARIABLE];
  delete process.env.CLAUDE_CODE_EXECPATH;
}

class Marks {
  /** @type {Map<string, {mark?: string, at: number}>} by session, for the runs that may be marked */
  #sessions = new Map();

  /**
   * A schedule's standing approvals hold only while its environment stays the same, so its calls get no mark.
   * @param {{sessionKey: string, trigger?: string}} ctx
   */
  startRun({ sessionKey, trigger }) {
    if (!trigger || trigger === "cron") this.#sessions.delete(sessionKey);
    else if (!this.#sessions.has(sessionKey)) this.#sessions.set(sessionKey, { at: -Infinity });
  }

  /** @param {{sessionKey: string}} ctx */
  endRun({ sessionKey }) {
    this.#sessions.delete(sessionKey);
  }

  /**
   * Handles resolve_exec_env, which does not say for which call it asks.
   * @param {Host} host
   * @param {Record<string, any>} event
   * @returns {Record<string, string> | undefined}
   */
  issue(host, { sessionKey, host: where }) {
    const last = this.#sessions.get(sessionKey);
    if (!last) return undefined;
    const at = performance.now();
    const useful = where === "gateway" && RECEIPTS.some((name) => fs.existsSync(ownPath(host, name)));
    const alone = at - last.at > PAIR_MS;
    const mark = useful && alone ? randomBytes(8).toString("hex") : undefined;
    this.#sessions.set(sessionKey, { mark, at });
    // A terminal multiplexer hands the environment of whoever started it to everyone.
    // The pane shows if one came between.
    return mark ? { [VARIABLE]: `${mark}:${process.env.TMUX_PANE ?? ""}${process.env.STY ?? ""}` } : undefined;
  }

  /**
   * Returns a before_tool_call with the mark that its shell will have.
   * @template {{event: Record<string, any>, ctx: Record<string, any>}} Call
   * @param {Call} call
   * @returns {Call}
   */
  attach(call) {
    const last = call.event.toolName === "exec" ? this.#sessions.get(call.ctx.sessionKey) : undefined;
    if (!last) return call;
    this.#sessions.set(call.ctx.sessionKey, { at: -Infinity });
    return last.mark && performance.now() - last.at < PAIR_MS ? { ...call, mark: last.mark } : call;
  }
}
