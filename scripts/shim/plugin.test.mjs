// What the shim sends, and what it tells OpenClaw.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import handler from "../../hooks/audit-logger/handler.js";
import { until } from "../e2e/harness/util.mjs";
import { isAlive, register, setUp } from "./fixture.mjs";

test("a call is with the binary before it may run", async (t) => {
  const f = setUp(t);
  const event = { toolName: "exec", params: { command: "ls", config: "kept" } };
  assert.equal(await f.hooks.before_tool_call(event, { runId: "r", abortSignal: AbortSignal.abort() }), undefined);
  const [{ id, ts, ...rest }] = f.taken();
  assert.match(id, /^[0-9a-f]{32}$/);
  assert.equal(new Date(ts).toISOString(), ts);
  assert.deepEqual(rest, { hook: "before_tool_call", event, ctx: { runId: "r" } });
});

test("observers return nothing, whatever they are given", async (t) => {
  const f = setUp(t);
  const observers = Object.keys(f.hooks).filter((hook) => !/^(before_tool_call|gateway_)/.test(hook));
  for (const hook of observers) {
    for (const event of [undefined, null, 7, { message: { role: "user" } }]) assert.equal(f.hooks[hook](event), undefined);
  }
  assert.deepEqual([...new Set((await f.drained()).map(({ hook }) => hook))], observers.filter((hook) => hook !== "resolve_exec_env"));
});

test("only users' transcript lines are sent", async (t) => {
  const f = setUp(t);
  for (const role of ["assistant", "user", "toolResult"]) f.hooks.before_message_write({ message: { role } }, {});
  assert.deepEqual((await f.drained()).map(({ event }) => event.message.role), ["user"]);
});

test("a pairing request loses its code, and a prompt its history and tools", async (t) => {
  const f = setUp(t);
  const request = { senderId: "7", code: "QX7K2M9P" };
  f.hooks.channel_pairing_requested(request, {});
  f.hooks.llm_input({ prompt: "p", systemPrompt: "s", historyMessages: [1], tools: [1] }, {});
  assert.deepEqual((await f.drained()).map(({ event }) => event), [{ senderId: "7" }, { prompt: "p" }]);
  assert.equal(request.code, "QX7K2M9P");
});

test("Codex's transcript gives a result its outcome, or stands in for one that never comes", async (t) => {
  const f = setUp(t);
  const call = (toolCallId) => ({ toolName: "exec", runId: "r", toolCallId, params: { command: toolCallId } });
  const mirror = (toolCallId, details) => f.hooks.before_message_write({
    message: { role: "toolResult", toolCallId, isError: true, details, __openclaw: { runId: "r", mirrorOrigin: "codex" } },
  }, {});
  for (const id of ["failed", "late", "lost"]) await f.hooks.before_tool_call(call(id), {});
  mirror("failed");
  f.hooks.after_tool_call(call("failed"), {});
  mirror("failed");
  mirror("late");
  mirror("lost", { reason: "missing_tool_result" });
  f.hooks.llm_output({ runId: "r" }, {});
  const sent = (await f.drained()).slice(3);
  assert.deepEqual(sent.map(({ hook, event }) => [hook, event.params?.command, (event.mirror ?? event.message)?.isError]), [
    ["after_tool_call", "failed", true], ["tool_result_persist", "late", true], ["llm_output", undefined, undefined],
  ]);
});

test("a command event loses the config and the session", async (t) => {
  const f = setUp(t);
  const context = { senderId: "1", cfg: { token: "secret" }, sessionEntry: {}, previousSessionEntry: {} };
  handler({ type: "command", action: "new", sessionKey: "s", timestamp: new Date(0), context, messages: [] });
  const [{ id: _id, ts: _ts, ...sent }] = await f.drained();
  assert.deepEqual(sent, { type: "command", action: "new", sessionKey: "s", timestamp: "1970-01-01T00:00:00.000Z", context: { senderId: "1" } });
});

test("a hook that fires twice is one event with one verdict", async (t) => {
  const f = setUp(t);
  let now = 0;
  t.mock.method(performance, "now", () => now);
  const fire = (toolCallId) => f.hooks.before_tool_call({ toolName: "exec", toolCallId, params: { fake: { decision: "deny", reason: "no" } } }, {});
  await fire("a");
  now += 30;
  assert.deepEqual(await fire("a"), { block: true, blockReason: "no" });
  for (const id of ["b", undefined, undefined]) await fire(id);
  now += 100;
  await fire("a");
  assert.deepEqual(f.taken().map(({ event }) => event.toolCallId), ["a", "b", undefined, undefined, "a"]);
});

test("a call that is reported again before its result is one, however late that is", async (t) => {
  const f = setUp(t);
  let now = 0;
  t.mock.method(performance, "now", () => (now += 5000));
  const call = (toolCallId, params = {}) => ({ toolName: "agents_list", runId: "r", toolCallId, params });
  for (const event of [call("doubled"), call("doubled"), call("changed"), call("changed", { all: true }), call("reused")]) {
    await f.hooks.before_tool_call(event, {});
  }
  f.hooks.after_tool_call(call("reused"), {});
  await f.hooks.before_tool_call(call("reused"), {});
  const calls = f.taken().filter(({ hook }) => hook === "before_tool_call").map(({ event }) => event.toolCallId);
  assert.deepEqual(calls, ["doubled", "changed", "changed", "reused", "reused"]);
});

test("hundreds of registrations share one child and leak nothing", async (t) => {
  const f = setUp(t);
  const listeners = process.listenerCount("exit");
  for (let i = 0; i < 500; i++) register(f.state).hooks.message_received({ content: `m${i}` }, {});
  assert.deepEqual((await f.drained()).map(({ event }) => event.content), Array.from({ length: 500 }, (_, i) => `m${i}`));
  assert.equal(f.seen("started").length, 1);
  assert.equal(process.listenerCount("exit"), listeners);
});

test("an idle child goes, and the next event starts another", async (t) => {
  const f = setUp(t, { pluginConfig: { idle_seconds: 0.05 } });
  await f.call();
  await until("the child to end", () => f.seen("ended").length === 1);
  await f.call();
  assert.equal(new Set(f.seen("took").map(({ pid }) => pid)).size, 2);
});

test("an idle time of 0 gives each event a process", async (t) => {
  const f = setUp(t, { pluginConfig: { idle_seconds: 0 } });
  for (const content of "abc") f.hooks.message_received({ content }, {});
  assert.deepEqual((await f.drained()).map(({ event }) => event.content), [..."abc"]);
  assert.equal(new Set(f.seen("took").map(({ pid }) => pid)).size, 3);
});

test("a denial blocks, and reaches the gateway's log on one line", async (t) => {
  const f = setUp(t);
  const reason = "not\nhere";
  assert.deepEqual(await f.call({ fake: { decision: "deny", reason } }), { block: true, blockReason: reason });
  assert.deepEqual(f.logs, ["audit-logger: denied exec: not\\nhere"]);
});

test("an approval shows who asked and the redacted command, marks a cut, and has its answer recorded", async (t) => {
  const f = setUp(t);
  const fake = { decision: "ask", reason: "risky", asker: "1002 on telegram", subject: "echo \u202ehi" };
  const { requireApproval } = await f.call({ fake, command: "echo not redacted" });
  assert.equal(requireApproval.description, "risky\nAsked by 1002 on telegram\necho \\u{202e}hi");
  assert.deepEqual(requireApproval.allowedDecisions, ["allow-once", "deny"]);
  const long = (await f.call({ fake: { ...fake, subject: "😀".repeat(900) } })).requireApproval.description;
  assert.ok(long.length <= 512 && long.isWellFormed() && long.endsWith("(cut from 1800 characters)"), long);
  requireApproval.onResolution("timeout");
  const { hook, event, ctx } = (await f.drained()).at(-1);
  assert.deepEqual([hook, event, ctx], ["audit_approval", { decision: "timeout", toolName: "exec", toolCallId: "c1" }, { runId: "r" }]);
});

test("each distinct warning is logged once", async (t) => {
  const f = setUp(t);
  for (const warning of "abab") await f.call({ fake: { warning } });
  assert.deepEqual(f.logs, ["audit-logger: a", "audit-logger: b"]);
});

const story = (events) => events.map(({ hook, event }) => (hook === "audit_recording" ? `recording ${event.enabled}` : hook));

test("the switch stops everything, and each flip is recorded even when nothing happens", async (t) => {
  const f = setUp(t);
  f.hooks.gateway_start({ port: 1 }, { config: { token: "secret" } });
  f.config.hooks.internal.entries["audit-logger"] = { enabled: false };
  await until("the flip", () => f.taken().length === 3);
  assert.equal(f.call({ fake: { decision: "deny" } }), undefined);
  handler({ type: "command", action: "new" });
  f.config.hooks.internal.entries["audit-logger"].enabled = true;
  await f.call();
  assert.deepEqual(story(f.taken()), ["recording true", "gateway_start", "recording false", "recording true", "before_tool_call"]);
  const { event, ctx } = f.taken()[1];
  assert.deepEqual([event, ctx], [{ port: 1, hostVersion: "2026.9.6", pluginVersion: "1.2.3", conversationAccess: true }, {}]);
});

test("a gateway that starts switched off, or without conversation access, says so", async (t) => {
  const f = setUp(t);
  f.config.hooks.internal.enabled = false;
  f.config.plugins = {};
  f.hooks.gateway_start({}, {});
  assert.deepEqual(story(await f.drained()), ["recording false"]);
  assert.match(f.logs.join("\n"), /switched off\n.*no conversation access/);
});

test("disabling the plugin is recorded before gateway_stop returns", async (t) => {
  const f = setUp(t);
  await f.hooks.gateway_stop({ reason: "plugin replacement" }, { config: { plugins: { entries: { "audit-logger": { enabled: false } } } } });
  assert.deepEqual(story(f.taken()), ["gateway_stop", "recording false"]);
});

for (const plugins of [{ enabled: false }, { entries: { "audit-logger": { enabled: false } } }, { deny: ["audit-logger"] }, { allow: ["other"] }]) {
  test(`a plugin unloaded without gateway_stop is noticed: ${JSON.stringify(plugins)}`, async (t) => {
    t.mock.timers.enable({ apis: ["setInterval"] });
    const f = setUp(t);
    f.config.plugins = { allow: ["other", "Audit-Logger"], deny: [] };
    f.hooks.gateway_service();
    f.config.plugins = plugins;
    t.mock.timers.tick(1000);
    assert.deepEqual(story(await f.drained()), ["recording true", "recording false"]);
  });
}

const shippers = (f) => f.seen("started").filter(({ verb }) => verb === "ship");

test("only a gateway keeps a shipper, and just one", async (t) => {
  const f = setUp(t);
  f.write("mode", "ship");
  await f.call();
  await f.call();
  assert.deepEqual(shippers(f), []);
  f.hooks.gateway_start({}, {});
  await until("a shipper", () => shippers(f).length > 0);
  await f.call();
  await f.hooks.gateway_stop({ reason: "plugin replacement" }, {});
  await until("its last flush", () => f.seen("ended").some(({ verb }) => verb === "ship"));
  assert.deepEqual(shippers(f).map(({ started }) => started), [["--follow", "--until-stdin-closes"]]);
});

test("an upgrade replaces both children, and a missing binary neither", async (t) => {
  t.mock.timers.enable({ apis: ["setInterval"] });
  const f = setUp(t);
  f.write("mode", "ship");
  f.hooks.gateway_start({}, {});
  await until("a shipper", () => shippers(f).length === 1);
  fs.rmSync(f.binary);
  t.mock.timers.tick(1000);
  await f.call();
  assert.equal((await f.drained()).length, 3);
  assert.deepEqual(f.seen("ended"), []);
  f.install();
  t.mock.timers.tick(1000);
  await until("the old two to end, and a new shipper", () => f.seen("ended").length === 2 && shippers(f).length === 2);
});

test("a shipper that fails is restarted", async (t) => {
  const f = setUp(t);
  f.write("mode", "ship-exit-1");
  f.hooks.gateway_start({}, {});
  await until("a second shipper", () => shippers(f).length === 2);
  assert.match(f.logs.join("\n"), /ship: endpoint trouble\n.*status 1; shipping resumes/);
});

test("a shipper that exits with 0 waits for the next reply", async (t) => {
  const f = setUp(t);
  f.write("mode", "ship-exit-0");
  f.hooks.gateway_start({}, {});
  await f.drained();
  await until("the shipper to end", () => shippers(f).length > 0 && !shippers(f).some(({ pid }) => isAlive(pid)));
  const { length } = shippers(f);
  await sleep(700);
  assert.equal(shippers(f).length, length);
  await f.call();
  await until("another shipper", () => shippers(f).length > length);
});

test("agent tools take the session from the host alone", async (t) => {
  const f = setUp(t);
  assert.equal(f.tools.audit_why({}), null);
  const args = { text: "--session=other", session: "other" };
  const tool = f.tools.audit_search({ sessionKey: "-mine" });
  assert.deepEqual(JSON.parse((await tool.execute("c", args)).content[0].text), args);
  assert.deepEqual(f.seen("started")[0].started, ["search", "--session=-mine"]);
  f.write("mode", "crash");
  await assert.rejects(tool.execute("c", {}), { message: "no such record" });
});
