// Who is behind a call on a busy gateway, with a new process for every event; and what is recorded besides calls.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import { BINARY, GUEST, LEGACY, MEMBER, OWNER, STRANGER, createGateway, deferred, exec, ok } from "./harness.mjs";
import { one, ran } from "./harness/check.mjs";

const POLICY = `version: 1
rules:
  - id: shell-for-the-owner
    match: {tool: exec, sender: {not_one_of: [${OWNER}, cli, ""]}}
    action: deny
  - id: ask-first
    match: {params.command: {contains: asked}}
    action: require_approval
`;
/** More records than a writer looks back on, and than `why` reads without finding any of its story. */
const CROWD = 10_000;
const owner = { sender: String(OWNER), also_from: undefined };

let gw;
before(async () => {
  gw = await createGateway({
    config(config) {
      config.plugins.entries["audit-logger"].config = { idle_seconds: 0 };
      config.channels.telegram.dmPolicy = "pairing";
    },
  });
  gw.write("audit-logger/policy.yaml", POLICY);
  await gw.start();
});
after(() => gw?.close());

/** Has a second process record many people's messages, as no test has time to send them through the gateway. */
function crowd() {
  const message = (_, i) => JSON.stringify({
    hook: "message_received",
    event: { senderId: `crowd-${i % 50}`, content: "hello" },
    ctx: { sessionKey: `agent:main:crowd:${i % 50}` },
  });
  const input = Array.from({ length: CROWD }, message).join("\n");
  execFileSync(BINARY, ["--state-dir", gw.state, "hook", "--stream"], { input, stdio: ["pipe", "ignore", "inherit"] });
}

test("a long call keeps its sender while others chat", async () => {
  const { seq } = gw;
  const build = "until [ -e built ]; do sleep 0.2; done; echo build done";
  const script = gw.model.script([[exec(build, { yieldMs: 120_000 })], [exec("echo afterwards")]]);
  gw.telegram.post(OWNER, script.prompt);
  await gw.waitFor({ event: "tool_call" }, seq);
  await gw.turn(MEMBER, ["Hello."]);
  crowd();
  await gw.turn(GUEST, ["Hello."]);
  gw.write(path.join(gw.workspace, "built"), "");
  await gw.heard(OWNER, script.reply);
  await gw.waitFor({ event: "llm_end", sender: owner.sender }, seq);

  const records = gw.records(seq).filter(({ session }) => !session?.includes(":crowd:"));
  const start = one(records, { event: "run_start", sender: owner.sender });
  const { call, result } = ran(records, build, owner);
  assert.ok(result.seq - call.seq > CROWD);
  one(records, { seq: ran(records, "echo afterwards", owner).call.seq }, { parent: start.seq, decision: "allow" });

  const story = await ok(gw.audit("why", String(call.seq), "--json"));
  assert.match(story, new RegExp(`"seq":${start.parent},.*"(result_)?seq":${result.seq}\\b`, "s"));
  const theirs = await ok(gw.audit("tail", "--sender", owner.sender));
  assert.match(theirs, /until \[ -e built[^\n]*✓.*echo afterwards/s);
  assert.doesNotMatch(await ok(gw.audit("tail", "--sender", String(MEMBER))), /built|afterwards/);
});

test("a guest's subagent is still the guest's after a crowd", async () => {
  const { seq } = gw;
  const child = gw.model.script([() => {
    crowd();
    return [exec("touch by-the-subagent")];
  }]);
  await gw.turn(GUEST, [[deferred("sessions_spawn", { task: child.prompt })]]);
  await gw.waitFor({ event: "subagent", action: "ended" }, seq);
  const { call } = ran(gw.records(seq), "touch by-the-subagent", { sender: String(GUEST) }, { result: "blocked" });
  assert.equal(call.rule, "shell-for-the-owner");
  assert.equal(fs.existsSync(path.join(gw.workspace, "by-the-subagent")), false);
  await gw.heard(GUEST, child.reply);
});

test("a question says who asked and hides secrets, and its answer is nobody's", async () => {
  await gw.rpc("plugin.approval.list"); // a connected operator is someone who can be asked
  const turn = gw.turn(OWNER, [[exec("echo asked --token Zx81kQp0Lm52Vb77")]]);
  const { id, request } = await gw.until("the question", async () => (await gw.rpc("plugin.approval.list"))[0]);
  await gw.rpc("plugin.approval.resolve", { id, decision: "allow-once" });
  const { records } = await turn;
  assert.match(request.description, new RegExp(`Asked by ${OWNER} on telegram`));
  assert.match(request.description, /echo asked --token/);
  assert.doesNotMatch(request.description, /Zx81/);
  one(records, { event: "approval" }, { action: "allow-once", sender: undefined, owner: undefined });
  one(records, { event: "user_message" }, { params: { sender_name: `User ${OWNER}` } });
});

test("a stranger's pairing request is recorded without its code", async () => {
  const { seq } = gw;
  const code = /\b[A-Z2-9]{8}\b/.exec(await gw.say(STRANGER, "Let me in"))?.[0];
  const request = await gw.waitFor({ event: "pairing" }, seq);
  one([request], {}, { sender: String(STRANGER), channel: "telegram", params: { sender_name: `User ${STRANGER}` } });
  assert.ok(code && !JSON.stringify(gw.records(seq)).includes(code));
});

test("a new skill is recorded", { skip: LEGACY && "2026.7 lacks the hook" }, async () => {
  const { seq } = gw;
  const content = "Tidy up.";
  const { record } = await gw.rpc("skills.proposals.create", { name: "tidy", description: "Tidies up", content });
  const { revisionHash } = await gw.rpc("skills.proposals.inspect", { proposalId: record.id });
  await gw.rpc("skills.proposals.apply", { proposalId: record.id, expectedRevisionHash: revisionHash });
  one([await gw.waitFor({ event: "skill" }, seq)], {}, { action: "created", skill: "tidy", sha256: /[0-9a-f]{64}/ });
});

test("a compaction is recorded", { skip: LEGACY && "not seen on 2026.7" }, async () => {
  const { seq } = gw;
  await gw.say(OWNER, "/compact");
  const compaction = await gw.waitFor({ event: "compaction" }, seq);
  assert.match(compaction.session, new RegExp(`:${OWNER}$`));
});
