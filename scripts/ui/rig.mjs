// Made-up events, and a page on a log of them.
import assert from "node:assert/strict";
import { dashboard, settled } from "./browser.mjs";

export const GROUP = "agent:main:telegram:group:-7";

let calls = 0;

/**
 * Returns the events of one person's turn in the group.
 * @param {string} senderId
 * @param {string} runId
 * @param {number} [time] of all its events, if that is not now
 */
export function turnOf(senderId, runId, time) {
  const ctx = { sessionKey: GROUP, runId, channel: "telegram", channelId: "telegram", trigger: "user", senderId };
  const event = (/** @type {string} */ hook, /** @type {object} */ fields) =>
    ({ hook, ts: time && new Date(time).toISOString(), event: fields, ctx });
  /** @type {(toolName: string, params: object, status?: string) => object[]} */
  const call = (toolName, params, status = "completed") => {
    const made = { toolName, toolCallId: `call-${calls++}`, params };
    return [event("before_tool_call", made), event("after_tool_call", { ...made, result: { details: { status } } })];
  };
  return {
    event, call,
    says: (/** @type {string} */ content, more = {}) => event("message_received", { content, messageId: runId, ...more }),
    starts: (prompt = "") => event("before_agent_run", { prompt, senderIsOwner: true }),
    exec: (/** @type {string} */ command, status = "completed") => call("exec", { command }, status),
  };
}

/**
 * Starts a dashboard and a page for one test.
 * @param {import("node:test").TestContext} t
 * @param {import("playwright-core").Browser} browser
 * @param {{state?: string, args?: string[], timezoneId?: string}} options
 */
export async function rig(t, browser, { state, args, timezoneId } = {}) {
  const ui = await dashboard(state, args);
  const page = await browser.newPage({ timezoneId, locale: "en-GB" });
  /** @type {string[]} */
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  t.after(async () => {
    await page.close();
    ui.close();
    assert.deepEqual(errors, []);
  });
  const text = () => page.locator("body").innerText();
  return {
    ui, page, text,
    /** @param {string} hash */
    async open(hash) {
      await page.goto(page.url().startsWith("http") ? new URL(`/${hash}`, ui.link).href : ui.link + hash);
      await settled(page);
      return text();
    },
    /** @param {import("playwright-core").Locator} link */
    async follow(link) {
      await link.click();
      await settled(page);
    },
    rows: () => page.locator(".row").count(),
  };
}
