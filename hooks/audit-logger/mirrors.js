// Codex does not say in after_tool_call whether a command failed, and fires none for one that outlasts its call.
// Both show only in the copy of its transcript that OpenClaw writes, which lacks the call's name and arguments.
import { isDeepStrictEqual } from "node:util";

/** @typedef {{hook: string, event: Record<string, any>, ctx: Record<string, any>}} Message */
/** @typedef {{call: Message, mirror?: any, verdict?: unknown, doubled?: boolean}} OpenCall */

/** Calls that get neither a result nor an end of their run would otherwise pile up. */
const MAX_OPEN = 1024;

/**
 * The process's one set. It lives on globalThis because OpenClaw loads these files many times over.
 * @returns {Mirrors}
 */
export function sharedMirrors() {
  const shared = /** @type {Record<symbol, Mirrors>} */ (/** @type {unknown} */ (globalThis));
  return (shared[Symbol.for("audit-logger.mirrors.2")] ??= new Mirrors());
}

/** Joins the transcript's results to their calls. */
class Mirrors {
  /** @type {Map<string, OpenCall>} the calls without a result, oldest first */
  #open = new Map();

  /**
   * Notes a call, and has it judged. On Codex a call of OpenClaw's own tools is reported twice before it runs, by
   * Codex's hook and then by the tool. The second report gets the verdict on the first, however late it comes.
   * @param {Message} call
   * @param {() => unknown} judge
   */
  open(call, judge) {
    const { runId, toolCallId } = call.event;
    const id = key(runId, toolCallId);
    const first = runId && toolCallId ? this.#open.get(id) : undefined;
    if (first && !first.doubled && isDeepStrictEqual(first.call, call)) {
      first.doubled = true;
      return first.verdict;
    }
    if (this.#open.size >= MAX_OPEN) this.#open.delete(this.#open.keys().next().value ?? "");
    const verdict = judge();
    this.#open.set(id, { call, verdict });
    return verdict;
  }

  /** @param {Message} written any line of the transcript */
  hear({ event: { message } }) {
    const origin = message?.__openclaw;
    // For a result that Codex never gave, OpenClaw writes an error of its own making.
    if (message?.role !== "toolResult" || !origin?.mirrorOrigin || message.details?.reason === "missing_tool_result") {
      return;
    }
    const open = this.#open.get(key(origin.runId, message.toolCallId));
    if (open) open.mirror = message;
  }

  /**
   * Returns an after_tool_call with what the transcript has said of it.
   * @param {Message} result
   */
  close(result) {
    const id = key(result.event.runId, result.event.toolCallId);
    const mirror = this.#open.get(id)?.mirror;
    this.#open.delete(id);
    return mirror ? { ...result, event: { ...result.event, mirror: { isError: mirror.isError } } } : result;
  }

  /**
   * Returns the results of a run's calls that only the transcript has reported.
   * @param {string} runId
   */
  endRun(runId) {
    /** @type {Message[]} */
    const results = [];
    for (const [id, { call, mirror }] of this.#open) {
      if (call.event.runId !== runId) continue;
      this.#open.delete(id);
      if (mirror) results.push({ ...call, hook: "tool_result_persist", event: { ...call.event, message: mirror } });
    }
    return results;
  }
}

/**
 * @param {string} runId
 * @param {string} toolCallId
 */
function key(runId, toolCallId) {
  return `${runId} ${toolCallId}`;
}
