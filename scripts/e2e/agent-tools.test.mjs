// audit_why and audit_search, called by the model in a real gateway.
// The test of backups shares that gateway.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { backUpAndRestore } from "./backup.mjs";
import { MEMBER, OWNER, createGateway, deferred, exec } from "./harness.mjs";

/** @type {import("./harness.mjs").Gateway} */
let gw;
/** @type {import("./harness.mjs").LogRecord} the owner's call */
let theirs;

before(async () => {
  gw = await createGateway({ config(c) { c.tools.alsoAllow = ["audit_why", "audit_search"]; } });
  await gw.start();
  await gw.turn(OWNER, [[exec("echo marmalade")]], { words: "Keep the quince to yourself" });
  theirs = await gw.waitFor({ event: "tool_call", tool: "exec" });
});
after(() => gw?.close());

test("a session reads its own history, labelled as untrusted", async () => {
  const { results } = await gw.turn(OWNER, [[deferred("audit_why", {})], [deferred("audit_search", { text: "QUINCE" })]]);
  assert.equal(results.length, 2);
  for (const result of results) assert.match(result, /Untrusted history.*Keep the quince/s);
  assert.match(results[0], new RegExp(`Record ${theirs.seq}: exec.*echo marmalade`, "s"));
});

test("one session cannot read another", async () => {
  const { results } = await gw.turn(MEMBER, [
    [exec("echo porridge")],
    [deferred("audit_why", { target: String(theirs.seq) })],
    [deferred("audit_why", { target: theirs.call })],
    [deferred("audit_search", { tool: "exec" })],
    [deferred("audit_search", { session: theirs.session })],
  ]);
  assert.equal(results.length, 5);
  for (const result of results) assert.doesNotMatch(result, /marmalade|quince/);
  for (const result of results.slice(1, 3)) assert.match(result, /This session has no such record/);
  assert.match(results[3], /echo porridge/);
});

test("a backup made while recording restores to a log that verifies", () => backUpAndRestore(gw));
