// A policy really stops calls: each command here would leave a file if it ran.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import { GUEST, LEGACY, MEMBER, OWNER, createGateway, deferred, exec, ok } from "./harness.mjs";
import { nextQuestion } from "./harness/approval.mjs";
import { one, ran } from "./harness/check.mjs";

const POLICY = `version: 1
rules:
  - id: no-forbidden
    match: {tool: exec, params.command: {contains: forbidden}}
    action: deny
    reason: That word is forbidden
  - id: no-guest-mail
    match: {tool: "email-server__*", sender: ${GUEST}}
    action: deny
  - id: ask-first
    match: {params.command: {contains: asked}}
    action: require_approval
  - id: ten-an-hour
    match: {params.command: {contains: counted}}
    action: rate_limit
    rate_limit: {max_calls: 10, window_secs: 3600}
`;
const hash = createHash("sha256").update(POLICY).digest("hex");
const BLOCKED = { result: "blocked" };

let gw;
before(async () => {
  gw = await createGateway();
  setPolicy(POLICY);
  await gw.start();
});
after(() => gw?.close());

const setPolicy = (text) => gw.write("audit-logger/policy.yaml", text);
const exists = (name) => fs.existsSync(path.join(gw.workspace, name));
const wrapped = (command) => deferred("exec", { command });

test("a denied command does not run, directly or through the wrapper", async () => {
  const { results, records } = await gw.turn(OWNER, [[exec("touch forbidden-1")], [wrapped("touch forbidden-2")], [wrapped("touch fine")]]);
  assert.deepEqual(["forbidden-1", "forbidden-2", "fine"].map(exists), [false, false, true]);
  for (const n of [1, 2]) {
    assert.match(results[n - 1], /That word is forbidden/);
    const { call } = ran(records, `touch forbidden-${n}`, { via: n === 1 || LEGACY ? undefined : "tool_call" }, BLOCKED);
    one(records, { seq: call.seq }, { decision: "deny", rule: "no-forbidden", policy: hash });
  }
});

test("nor in a subagent", async () => {
  const { seq } = gw;
  const child = gw.model.script([[exec("touch forbidden-3")], [exec("touch from-child")]]);
  await gw.turn(OWNER, [[deferred("sessions_spawn", { task: child.prompt })]]);
  await gw.heard(OWNER, child.reply);
  await gw.waitFor({ event: "subagent", action: "ended" }, seq);
  assert.deepEqual(["forbidden-3", "from-child"].map(exists), [false, true]);
  ran(gw.records(seq), "touch forbidden-3", { session: /:subagent:/ }, BLOCKED);
});

test("a rule on the sender holds for an MCP call, for which the host names none", async () => {
  const tool = "email-server__draft-create";
  for (const [sender, result] of [[GUEST, "blocked"], [MEMBER, "success"]]) {
    const { records } = await gw.turn(sender, [[deferred(tool, { to: "someone@example.com", body: "Hello" })]]);
    one(records, { event: "tool_result", tool }, { sender: String(sender), result });
  }
});

test("the eleventh call in a window of ten is refused, though the binary restarts and one call is wrapped", async () => {
  const touch = (n) => exec(`touch counted-${n}`);
  const { results, records } = await gw.turn(MEMBER, [[1, 2, 3, 4, 5].map(touch), [wrapped("touch counted-6")], [exec("touch counted-forbidden")], async () => {
    await killChild();
    return [7, 8, 9, 10].map(touch);
  }, [touch(11)]]);
  assert.deepEqual(fs.globSync("counted-*", { cwd: gw.workspace }).sort(), Array.from({ length: 10 }, (_, i) => `counted-${i + 1}`).sort());
  assert.match(results.at(-1), /rate limit of 10 calls/);
  ran(records, "touch counted-11", {}, BLOCKED);
});

for (const [decision, call, result] of [["allow-once", wrapped, "success"], ["deny", exec, "blocked"]]) {
  test(`an approval that is answered ${decision}`, async () => {
    const name = `asked-${decision}`;
    const question = await nextQuestion(gw);
    const turn = gw.turn(OWNER, [[call(`touch ${name}`)]]);
    const answer = await question();
    assert.ok(!exists(name), "it ran before the answer");
    await answer(decision);
    const { records } = await turn;
    assert.equal(exists(name), result === "success");
    const asked = one(records, { decision: "ask" }, { tool: "exec", rule: "ask-first" });
    one(records, { event: "approval" }, { action: decision, parent: asked.seq });
    one(records, { event: "tool_result", parent: asked.seq }, { result });
  });
}

test("under cron, approval means denial", { skip: LEGACY && "2026.7 waits out the request's two minutes" }, async () => {
  const records = await gw.cron({ kind: "agentTurn", message: gw.model.script([[exec("touch asked-cron")]]).prompt });
  assert.ok(!exists("asked-cron"));
  ran(records, "touch asked-cron", {}, BLOCKED);
});

test("edits apply at once, and a broken file denies", async () => {
  const under = (policy, call) => () => {
    setPolicy(policy);
    return [call];
  };
  const onlyExec = "version: 1\ndefault_action: deny\nrules: [{id: shell, match: {tool: exec}, action: allow}]\n";
  const { results } = await gw.turn(MEMBER, [
    under("version: 1\nrules: [", exec("touch while-broken")),
    under(onlyExec, wrapped("touch forbidden-no-more")),
    under(onlyExec, ["write", { path: "written", content: "text" }]),
    under(POLICY, exec("touch forbidden-again")),
  ]);
  assert.match(results[0], /policy\.yaml is broken/);
  assert.deepEqual(["while-broken", "forbidden-no-more", "written", "forbidden-again"].map(exists), [false, true, false, false]);
});

test("a call is blocked when a policy is set and the binary is gone", async () => {
  const { seq } = gw;
  fs.renameSync(gw.installedBinary, `${gw.installedBinary}.away`);
  await killChild();
  const { results } = await gw.turn(GUEST, [[exec("touch unrecorded")]], { recorded: false });
  assert.match(results[0], /could not record this call/);
  assert.ok(!exists("unrecorded"));
  fs.renameSync(`${gw.installedBinary}.away`, gw.installedBinary);
  await gw.turnRecorded(seq);
  ran(gw.records(seq), "touch unrecorded", {}, BLOCKED);
  await ok(gw.audit("verify"));
});

async function killChild() {
  const old = gw.children("hook");
  for (const pid of old) process.kill(pid, "SIGKILL");
  await gw.until("the child to be gone", () => !gw.children("hook").some((pid) => old.includes(pid)));
}
