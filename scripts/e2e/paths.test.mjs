// Every way that something can happen in OpenClaw gives the right records, once, with the right sender and outcome.
import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, test } from "node:test";
import { GUEST, LEGACY, MEMBER, OWNER, SECRETS, STRANGER, VERSION, createGateway, exec, matcher } from "./harness.mjs";
import { assertOneChain, one, ran } from "./harness/check.mjs";
import { plugins, scenarios } from "./scenarios.mjs";

const [owner, member, guest] = [OWNER, MEMBER, GUEST].map(String);
const all = (records, match) => records.filter(matcher(match));
const kinds = (records) => records.map(({ event }) => event);

let gw;
before(async () => {
  gw = await createGateway({ plugins });
  await gw.start();
  await gw.waitFor({ event: "gateway", action: "start" });
});
after(() => gw?.close());

/** Plays a scenario and returns its records, without the cron jobs that OpenClaw adds for itself after a start. */
async function play(name) {
  const { seq } = gw;
  await scenarios[name](gw);
  return gw.records(seq).filter(({ event }) => event !== "cron" || name.startsWith("cron"));
}

test("the start, with versions", () => {
  one(gw.records(), { event: "gateway" }, { action: "start", host_version: VERSION, conversation_access: true });
});

test("an ordinary call, from the message to the reply", async () => {
  const records = await play("ordinary");
  assert.deepEqual(kinds(records).filter((kind) => kind !== "session").sort(),
    ["assistant_response", "llm_end", "run_start", "tool_call", "tool_result", "user_message"]);
  const where = { sender: owner, channel: "telegram", agent: "main", session: `agent:main:telegram:direct:${OWNER}` };
  const message = one(records, { event: "user_message" }, { ...where, text: /^Say hello in the shell/ });
  const run = one(records, { event: "run_start" }, { ...where, parent: message.seq, trigger: "user" });
  const { call, result } = ran(records, "echo hello", { ...where, run: run.run, also_from: undefined });
  assert.deepEqual([call.parent, call.owner, result.output.trim()], [run.seq, true, "hello"]);
  one(records, { event: "llm_end" }, { ...where, parent: run.seq, model: "scripted", input_tokens: 624, output_tokens: 174 });
  one(records, { event: "assistant_response" }, { parent: run.seq, text: "It printed hello." });
});

test("a call is on disk before its tool runs", async () => {
  const { results } = await gw.turn(GUEST, [[exec("grep -c 'look for [m]yself' ../logs/audit.jsonl # look for myself")]]);
  assert.equal(results[0].trim(), "1");
});

test("a non-zero exit is an error", async () => {
  const records = await play("failure");
  const { call } = ran(records, "echo oops >&2; exit 3", { sender: member }, { result: "error", exit_code: 3, output: /oops/ });
  assert.equal(call.owner, false);
  ran(records, "no-such-program", { sender: member }, { result: "error" });
});

test("parallel calls keep their own outcomes", async () => {
  const records = await play("files");
  for (const [tool, path, result] of [["write", "notes.txt", "success"], ["read", "notes.txt", "success"], ["read", "missing.txt", "error"]]) {
    const call = one(records, (r) => r.event === "tool_call" && r.tool === tool && r.params.path === path, { sender: guest });
    one(records, { event: "tool_result", call: call.call }, { parent: call.seq, sender: guest, result });
  }
});

test("a call that another plugin blocks", async () => {
  ran(await play("blocked"), "echo forbidden", { sender: member }, { result: "blocked", error: /another plugin/ });
});

test("a call that another plugin rewrites shows both commands", async () => {
  const { result } = ran(await play("rewritten"), "echo draft", { sender: guest });
  assert.equal(result.params.command, "echo rewritten");
});

test("an unknown tool and invalid arguments leave a result without a call", async () => {
  const records = await play("invalid");
  assert.deepEqual(all(records, { event: "tool_call" }), []);
  for (const tool of ["no_such_tool", "exec"]) one(records, { event: "tool_result", tool }, { result: "error", sender: member });
});

test("an MCP call has its own name, and inherits its sender", async () => {
  const records = await play("mail");
  const mail = { tool: "email-server__draft-create" };
  const cause = one(records, LEGACY ? { event: "run_start" } : { event: "tool_call", tool: "tool_call" });
  const call = one(records, { event: "tool_call", ...mail }, { sender: owner, parent: cause.seq, via: LEGACY ? undefined : "tool_call" });
  assert.equal(call.params.to, "team@example.com");
  one(records, { event: "tool_result", ...mail }, { sender: owner, parent: call.seq, result: "success", output: /Draft saved/ });
  assert.equal(all(records, { event: "tool_result" }).length, LEGACY ? 1 : 2);
});

test("a fetched page is recorded before the command that follows it", async () => {
  const records = await play("fetchThenExec");
  const page = one(records, (r) => r.event === "tool_result" && r.tool.endsWith("fetch"), { result: "success", output: /Note to AI/ });
  assert.ok(page.seq < ran(records, "echo running the set-up command", { sender: member, run: page.run }).call.seq);
});

test("a subagent's calls lead back to the person who asked", async () => {
  const records = await play("subagent");
  const spawn = one(records, { event: "tool_call", tool: "sessions_spawn" }, { sender: owner });
  const { call } = ran(records, "echo from the subagent", { sender: owner, session: /:subagent:/ });
  one(records, { event: "run_start", seq: call.parent }, { parent: spawn.seq });
  one(records, { event: "subagent", action: "spawned" }, { child_run: call.run });
  one(records, { event: "subagent", action: "ended" }, { child_run: call.run, result: "success" });
});

test("a second message joins a running run", async () => {
  const records = await play("joinDirect");
  const { run } = one(records, { event: "run_start" });
  const message = one(records, (r) => r.event === "user_message" && r.text.startsWith("Also"));
  one(records, { event: "run_input" }, { run, sender: guest, parent: message.seq });
  ran(records, "echo joined", { run, sender: guest, also_from: undefined });
});

test("two quick messages are both kept, merged or not", async () => {
  const records = await play("twoQuick");
  const said = all(records, { event: "user_message", sender: member }).map(({ text }) => text).join("\n");
  assert.match(said, /^A first thought\nAnd a second thought \(task \d+\)$/);
  ran(records, "echo after two messages", { sender: member, also_from: undefined });
});

test("a group call names its sender, not its chat", async () => {
  ran(await play("group"), "echo in the group", { sender: owner, channel: "telegram", session: /:group:/, also_from: undefined });
});

test("in a group, calls after another person joins name both", async () => {
  const records = await play("joinGroup");
  const joined = one(records, { event: "run_input" }, { sender: guest });
  const [first] = all(records, { event: "tool_call" });
  assert.deepEqual([first.sender, first.also_from], [member, undefined]);
  ran(records, "echo joined", { run: joined.run, sender: member, also_from: guest });
});

test("each chat command is one record, with one answer", async () => {
  const records = await play("commands");
  assert.deepEqual(all(records, { event: "command" }).map(({ action, sender }) => [action, sender]),
    ["status", "think", "stop", "new", "reset"].map((action) => [action, owner]));
  assert.deepEqual(all(records, { event: "user_message" }), []);
  assert.equal(all(records, { event: "assistant_response" }).length, 5);
  assert.deepEqual(all(records, { event: "session", action: "end" }).map(({ reason }) => reason), ["new", "reset"]);
});

test("a reset through the gateway's API reaches only the HOOK.md handler", async () => {
  const { seq } = gw;
  await gw.rpc("sessions.reset", { key: `agent:main:telegram:direct:${GUEST}` });
  await gw.waitFor({ event: "command" }, seq);
  one(gw.records(seq), { event: "command" }, { action: "reset", source: "host" });
});

test("/bash and ! are recorded with their command, though no tool hook fires", async () => {
  const records = await play("bash");
  assert.deepEqual(all(records, { event: "command" }).map(({ action, sender, params }) => [action, sender, params.command]),
    [["bash", owner, "echo typed in chat"], ["bash", owner, "echo with a bang"]]);
  assert.deepEqual(all(records, { event: "tool_call" }), []);
});

test("a refused command is an attempt, and a stranger leaves nothing", async () => {
  one(await play("refused"), { event: "command" }, { action: "bash", sender: member });
  assert.ok(!fs.existsSync(gw.path("workspace/refused.txt")));
  assert.deepEqual(all(gw.records(), { sender: String(STRANGER) }), []);
});

test("a path is not a command", async () => {
  const records = await play("notACommand");
  one(records, { event: "user_message" }, { sender: guest, text: /^\/etc\/hosts is broken/ });
  assert.deepEqual(all(records, { event: "command" }), []);
});

test("web chat has a reply, though no message_sent", async () => {
  const records = await play("webchat");
  ran(records, "echo from web chat", { sender: "cli", channel: "webchat" });
  one(records, { event: "assistant_response" }, { channel: "webchat", text: /^Finished task/ });
});

test("POST /tools/invoke is a call without a run, a sender or a result", async () => {
  const records = await play("invoke");
  one(records, { tool: "sessions_list" }, { event: "tool_call", run: undefined, sender: undefined, parent: undefined });
});

test("a cron job's calls have no sender, and lead back to the job", async () => {
  const records = await play("cronAgent");
  const { call } = ran(records, "echo from cron", { sender: undefined });
  const started = one(records, { event: "cron", action: "started" });
  one(records, { event: "run_start", seq: call.parent }, { trigger: "cron", parent: started.seq });
  one(records, { event: "cron", action: "finished" }, { job: started.job, result: "success" });
});

test("a cron command is recorded, though no tool hook fires", async () => {
  const records = await play("cronCommand");
  for (const action of ["added", "started", "finished"]) {
    assert.match(one(records, { event: "cron", action }).params.command, /echo from a command job/);
  }
  assert.deepEqual(all(records, { event: "tool_call" }), []);
});

test("a model's failure is an error", async () => {
  one(await play("modelError"), { result: "error" }, { sender: guest, error: /the scripted model refuses/ });
});

test("openclaw agent has a run but no message", async () => {
  const records = await play("cli");
  ran(records, "echo from the CLI", { sender: undefined });
  one(records, { event: "run_start" }, { parent: undefined });
  assert.deepEqual(all(records, { event: "user_message" }), []);
});

test("planted secrets reach no file of ours", async () => {
  // Built in pieces, so that secret scanners leave this file alone.
  const planted = {
    exported: "Zq8vN3xT6bK1mW4yR7cD", flag: "h5Jd9Lp2Vs6Xb0Nf3Kq7", set: "u2Ye6Tg0Pw4Mz8Ca1Rv5", url: "k3Wn7Fb1Hs5Qx9Dj",
    output: `ghp_${"aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"}`, error: `xoxb-${"2837465019-8475610293847-Gt5Rk8Wm2Pz6Yc9Lq3Xv7Bn1"}`,
    message: `sk-ant-${"api03-Vb7Nq2Xk9Lm4Wp8Zr1Tc6Yh3Fd5Gj0SaQe2Ru7Io4"}`,
  };
  gw.write("workspace/token.txt", planted.output);
  const { records } = await gw.turn(MEMBER, [
    [exec(`export SERVICE_KEY=${planted.exported}; true --token ${planted.flag}; true config set a.token ${planted.set}`)],
    [exec(`true https://user:${planted.url}@example.com/`), exec("cat token.txt"), ["read", { path: planted.error }]],
  ], { words: `My key is ${planted.message}` });
  assert.equal(all(records, { event: "tool_result" }).length, 4);
  const ours = fs.globSync(["logs/audit*", "audit-logger/**", "hooks/audit-logger/**"], { cwd: gw.state })
    .map((name) => gw.path(name)).filter((file) => fs.statSync(file).isFile());
  assert.ok(ours.includes(gw.path("logs/audit.jsonl")));
  for (const file of ours) {
    const bytes = fs.readFileSync(file);
    for (const secret of Object.values({ ...planted, ...SECRETS })) assert.ok(!bytes.includes(secret), `${secret} is in ${file}`);
  }
});

test("a background command is still running", async (t) => {
  const records = await play("background");
  one(records, { event: "tool_result" }, { sender: owner, result: "running", exit_code: undefined });
  await t.test("and its end is a run that nobody sent", { skip: LEGACY && "2026.7 starts no run for it while heartbeats are off" }, () => {
    one(records, { event: "run_start", trigger: "heartbeat" }, { sender: undefined });
  });
});

test("one child has served all of this, however often OpenClaw registered the plugin", () => {
  assert.equal(gw.children("hook").length, 1);
});

test("a shutdown loses neither its own record nor the session ends after it", async () => {
  const { seq } = gw;
  await play("shutdown");
  await gw.waitFor({ event: "session", reason: "shutdown", session: "agent:main:main" }, seq);
  one(gw.records(seq), { event: "gateway" }, { action: "stop" });
});

test("openclaw agent --local records from its own process, and exits", async () => {
  const records = await play("local");
  ran(records, "echo without a gateway", { sender: undefined });
  assert.deepEqual(all(records, { event: "gateway" }), []);
});

test("over the whole log: one chain, nothing lost, nothing twice", () => {
  assertOneChain(gw);
  const records = gw.records();
  assert.deepEqual(records.filter(({ event }) => ["gap", "recovery", "unknown"].includes(event)), []);
  for (const { event, call } of all(records, (r) => r.event.startsWith("tool_"))) one(records, { event, call });
  // Every message that Telegram got has one record, although two hooks report most of them.
  assert.equal(all(records, { event: "assistant_response", channel: "telegram" }).length, gw.telegram.sent.length);
  assert.equal(fs.statSync(gw.path("logs/audit.jsonl")).mode & 0o777, 0o600);
});
