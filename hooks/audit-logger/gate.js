// Holds a tool call until it is on disk, and turns the binary's reply into OpenClaw's verdict.
import fs from "node:fs";
import { ownPath } from "./host.js";
import { within } from "./relay.js";

/** @import { Host } from "./host.js" */
/** @import { Relay } from "./relay.js" */
/** @import { Reply } from "./stream.js" */

/** @typedef {{hook: string, event: {toolName?: string, toolCallId?: string, params?: any}, ctx: {toolCallId?: string}}} Call */
/** @typedef {{block: true, blockReason: string} | {requireApproval: object} | undefined} Verdict */

const WAIT_MS = 2000;
// OpenClaw refuses an approval request with longer texts.
const TITLE_CHARS = 80;
const DESCRIPTION_CHARS = 512;
const REASON_CHARS = 200;
const ASKER_CHARS = 100;

/**
 * Handles before_tool_call.
 * @param {Relay} relay
 * @param {Call} call
 * @returns {Promise<Verdict> | undefined}
 */
export function gate(relay, call) {
  // Without call ids, two equal calls cannot be told from one that fired twice. In doubt, write both.
  const pending = relay.forward(call, Boolean(call.event.toolCallId ?? call.ctx.toolCallId));
  if (!pending) return undefined;
  relay.stream.hurry();
  return within(WAIT_MS, pending).then((reply) => {
    if (reply?.decision === "deny") return deny(relay, call, reply.reason || "denied by policy");
    if (!reply?.ok) return unrecorded(relay, reply?.error || relay.stream.trouble || `no answer in ${WAIT_MS / 1000} s`);
    return reply.decision === "ask" ? ask(relay, call, reply) : undefined;
  });
}

/**
 * Waits a little for an event to be on disk.
 * @param {Relay} relay
 * @param {object} message
 */
export function written(relay, message) {
  const pending = relay.forward(message, false);
  relay.stream.hurry();
  return pending && within(WAIT_MS, pending);
}

/**
 * The verdict on a call that is not on disk, and that no policy has seen.
 * @param {Relay} relay
 * @param {string} why
 * @returns {Verdict}
 */
export function unrecorded({ host }, why) {
  const block = host.settings.on_failure ? host.settings.on_failure === "block" : hasPolicy(host);
  host.log(`${block ? "blocked" : "allowed"} a tool call that is not recorded yet: ${why}`);
  return block ? { block, blockReason: `audit-logger could not record this call: ${why}` } : undefined;
}

/** @param {Host} host */
function hasPolicy(host) {
  try {
    return ["policy.yaml", "policy.yml"].some((name) => fs.lstatSync(ownPath(host, name), { throwIfNoEntry: false }));
  } catch {
    // A folder that cannot be read may well hold one.
    return true;
  }
}

/**
 * @param {Relay} relay
 * @param {Call} call
 * @param {string} reason
 * @returns {Verdict}
 */
function deny(relay, { event }, reason) {
  relay.host.log(visible(`denied ${event.toolName}: ${reason}`));
  return { block: true, blockReason: reason };
}

/**
 * The question goes to a chat, so it shows the arguments only as the binary has redacted them.
 * @param {Relay} relay
 * @param {Call} call
 * @param {Reply} reply
 * @returns {Verdict}
 */
function ask(relay, { event: { toolName, toolCallId }, ctx }, { reason, asker, subject }) {
  const why = fit(reason || "the policy asks for approval", REASON_CHARS);
  const lead = `${why}\nAsked by ${fit(asker || "no named sender", ASKER_CHARS)}\n`;
  return {
    requireApproval: {
      title: fit(`Allow ${toolName}?`, TITLE_CHARS),
      description: lead + fit(subject ?? "", DESCRIPTION_CHARS - lead.length),
      severity: "warning",
      // "allow-always" would promise a memory that the policy does not have.
      allowedDecisions: ["allow-once", "deny"],
      timeoutBehavior: "deny",
      onResolution(/** @type {string} */ decision) {
        relay.forward({ hook: "audit_approval", event: { decision, toolName, toolCallId }, ctx }, false);
      },
    },
  };
}

/**
 * Spells out control and format characters, which could forge a line or reorder one.
 * @param {string} text
 */
function visible(text) {
  return text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (c) => (c === "\n" ? "\\n" : `\\u{${c.codePointAt(0)?.toString(16)}}`));
}

/**
 * Makes a text visible and at most max long. A cut is marked, so that nobody approves a part for the whole.
 * @param {string} text
 * @param {number} max
 */
function fit(text, max) {
  const shown = visible(text.slice(0, max + 1));
  const mark = `… (cut from ${text.length} characters)`;
  return shown.length <= max ? shown : shown.slice(0, max - mark.length).toWellFormed() + mark;
}
