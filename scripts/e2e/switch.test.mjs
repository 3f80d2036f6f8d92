// OpenClaw's own commands show the hook as healthy, and switch recording off and on.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { LEGACY, OWNER, createGateway, exec, ok } from "./harness.mjs";
import { one, ran } from "./harness/check.mjs";

let gw;
before(async () => {
  gw = await createGateway();
  await gw.start();
});
after(() => gw?.close());

/** Runs an OpenClaw command, and waits for the record of the flip. */
async function flip(action, ...args) {
  const { seq } = gw;
  const reloads = () => gw.log().match(/config hot reload applied/g)?.length ?? 0;
  const earlier = reloads();
  await ok(gw.openclaw(...args, "audit-logger"));
  // 2026.7 shows the new config before its plugins are ready for the next turn. Later versions hold the command until then.
  if (LEGACY) await gw.until("the reload to finish", () => reloads() > earlier);
  return gw.waitFor({ event: "recording", action }, seq);
}

/** Makes a call while recording is off, then switches it on and checks that only later calls are in the log. */
async function offThenOn(off, ...enable) {
  const { results } = await gw.turn(OWNER, [[exec("echo unseen")]], { recorded: false });
  assert.equal(results[0].trim(), "unseen");
  await flip("on", ...enable);
  ran((await gw.turn(OWNER, [[exec("echo seen")]])).records, "echo seen", { sender: String(OWNER) });
  one(gw.records(off.seq), { event: "recording" }, { action: "on" });
  assert.doesNotMatch(JSON.stringify(gw.records()), /unseen/);
}

test("hooks info has no warning", async () => {
  const { status, stdout, stderr } = await gw.openclaw("hooks", "info", "audit-logger");
  assert.equal(status, 0);
  assert.match(stdout, /ready/i);
  assert.doesNotMatch(stdout + stderr, /warn|⚠|unknown|missing|not emitted/i);
});

test("hooks disable stops recording, and hooks enable resumes it", async () => {
  const off = await flip("off", "hooks", "disable");
  await gw.say(OWNER, "/new");
  await offThenOn(off, "hooks", "enable");
  assert.deepEqual(gw.records().filter(({ event }) => event === "command"), []);
});

test("plugins disable is recorded, and so is plugins enable", async () => {
  await offThenOn(await flip("off", "plugins", "disable"), "plugins", "enable");
  await gw.until("one child to be left", () => gw.children("hook").length === 1);
});

test("a flip made while the gateway is down is recorded when it starts", async () => {
  await gw.stop();
  const { seq } = gw;
  gw.editConfig((config) => (config.hooks.internal.entries["audit-logger"].enabled = false));
  await gw.start();
  await gw.waitFor({ event: "recording", action: "off" }, seq);
});
