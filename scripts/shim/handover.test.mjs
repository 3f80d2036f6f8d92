// What the plugin does so that another agent's work is recorded, and leads back to the call that asked for it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { watchManager } from "../../hooks/audit-logger/acp.js";
import { sharedRelay } from "../../hooks/audit-logger/relay.js";
import { setUp } from "./fixture.mjs";

/** Starts a run, and returns what OpenClaw does for a shell call in it. */
function startRun(f, trigger = "user") {
  const ctx = { sessionKey: trigger, trigger };
  f.hooks.llm_input({}, ctx);
  return {
    environment: () => f.hooks.resolve_exec_env({ sessionKey: trigger, host: "gateway" }, {})?.AUDIT_LOGGER_CALL,
    async report() {
      await f.hooks.before_tool_call({ toolName: "exec", params: {} }, ctx);
      return f.taken().at(-1).mark;
    },
  };
}

test("a shell and its call get the same mark, once a coding agent is recorded", async (t) => {
  const f = setUp(t);
  const run = startRun(f);
  assert.deepEqual([run.environment(), await run.report()], [undefined, undefined]);
  f.write("audit-logger/install-codex.json");
  const [first, reported, second] = [run.environment(), await run.report(), run.environment()];
  assert.equal(first.split(":")[0], reported);
  assert.notEqual(second, first);
  assert.equal(startRun(f, "cron").environment(), undefined);
});

test("two shells that cannot be told apart leave no call marked", async (t) => {
  const f = setUp(t);
  f.write("audit-logger/install-codex.json");
  const run = startRun(f);
  run.environment();
  assert.deepEqual([run.environment(), await run.report(), await run.report()], [undefined, undefined, undefined]);
});

/** Plays an ACP turn in which the agent tells of these events, and returns those that OpenClaw heard. */
async function playTurn(events) {
  const heard = [];
  const manager = {
    resolveSession: () => ({}),
    async runTurn({ onEvent }) {
      for (const event of events) await onEvent(event);
    },
  };
  watchManager(sharedRelay(), manager);
  watchManager(sharedRelay(), manager);
  await manager.runTurn({ sessionKey: "s", requestId: "7", text: "Go", onEvent: (event) => heard.push(event) });
  return heard;
}

test("a call over ACP is sent once, with all of its arguments", async (t) => {
  const f = setUp(t);
  const call = { type: "tool_call", toolCallId: "1" };
  const events = [
    { ...call, kind: "edit", rawInput: {} },
    { ...call, rawInput: { file_path: "a" } },
    { ...call, rawInput: { file_path: "a", content: "x" } },
    { ...call, status: "completed", rawOutput: "ok" },
    { ...call, status: "completed" },
    { type: "text_delta", text: "Done." },
  ];
  assert.deepEqual(await playTurn(events), events);
  const sent = await f.drained();
  assert.deepEqual(sent.map(({ hook }) => hook), ["acp_turn", "acp_tool_call", "acp_tool_result", "acp_turn_end"]);
  assert.deepEqual(sent[1].event.rawInput, { file_path: "a", content: "x" });
  assert.deepEqual([sent[0].event.prompt, sent[3].event.text], ["Go", "Done."]);
});

test("without conversation access a turn over ACP is sent without its words", async (t) => {
  const f = setUp(t);
  f.config.plugins.entries = {};
  await playTurn([{ type: "text_delta", text: "Done." }]);
  const sent = await f.drained();
  assert.equal(sent.length, 2);
  assert.doesNotMatch(JSON.stringify(sent), /"Go"|Done/);
});
