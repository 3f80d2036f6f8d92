// doctor on a healthy install, and on each way in which one stops recording.
import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, test } from "node:test";
import { OWNER, createGateway, deferred, exec, ok } from "./harness.mjs";

/** @type {import("./harness.mjs").Gateway} */
let gw;

before(async () => {
  gw = await createGateway();
  await gw.start();
});
after(() => gw?.close());

/**
 * Runs doctor. Free space is left out of the warnings, because it depends on the machine.
 * @param {...string} args
 */
async function doctor(...args) {
  const { status, stdout, stderr } = await gw.audit("doctor", "--json", ...args);
  assert.equal(stderr, "");
  const report = JSON.parse(stdout);
  assert.equal(status, report.ok ? 0 : 1);
  /** @type {(status: string) => Record<string, {detail: string, fix: string}>} */
  const having = (wanted) => Object.fromEntries(report.checks
    .filter((/** @type {any} */ check) => check.status === wanted && check.name !== "disk")
    .map((/** @type {any} */ check) => [check.name, check]));
  return { ...report, failed: having("fail"), warned: having("warn") };
}

/**
 * Waits for OpenClaw's ledger, which is written in the background.
 * @param {number} count of finished exec calls
 */
function ledgerHolds(count) {
  return gw.until(`${count} calls in OpenClaw's ledger`, async () => {
    const { events } = await gw.rpc("audit.list", { kind: "tool_action" });
    return events.filter((/** @type {any} */ row) => row.toolName === "exec" && row.action.endsWith("finished")).length >= count;
  });
}

/** @param {boolean} enabled */
async function flip(enabled) {
  const { seq } = gw;
  gw.editConfig((config) => (config.hooks.internal.entries["audit-logger"].enabled = enabled));
  await gw.waitFor({ event: "recording", action: enabled ? "on" : "off" }, seq);
}

test("a healthy install passes, with every call of OpenClaw's ledger in the log", async () => {
  await gw.turn(OWNER, [
    [exec("echo one"), ["read", { path: "no-such-file" }]],
    [deferred("email-server__draft-create", { to: "a@example.com", subject: "s", body: "b" })],
    [["no_such_tool", {}]],
    [exec("exit 3")],
  ]);
  await ledgerHolds(2);
  const report = await doctor();
  assert.deepEqual([report.failed, report.warned, report.missing, report.unpaired], [{}, {}, [], 0]);
  // Which of the other two calls the ledger holds differs between versions.
  assert.ok(report.compared >= 3, `compared ${report.compared}`);
});

test("a disabled hook is caught, and so are the calls made meanwhile, after it is back on", async () => {
  await flip(false);
  await gw.turn(OWNER, [[exec("echo unseen")]], { recorded: false });
  await ledgerHolds(3);
  assert.match((await doctor()).failed.hook.detail, /disabled/);

  await flip(true);
  await gw.turn(OWNER, [[exec("echo seen")]]);
  await ledgerHolds(4);
  const report = await doctor();
  assert.deepEqual(Object.keys(report.failed), ["capture"]);
  assert.deepEqual(report.missing.map((/** @type {any} */ call) => [call.tool, call.session]), [["exec", `agent:main:telegram:direct:${OWNER}`]]);

  const since = await doctor(...report.failed.capture.fix.split(" ").slice(2));
  assert.deepEqual([since.ok, since.compared], [true, 1]);
});

test("a disabled plugin, a moved binary, no conversation access and loose modes are caught", async () => {
  await gw.stop();
  gw.editConfig((config) => (config.plugins.entries["audit-logger"] = { enabled: false }));
  fs.renameSync(gw.installedBinary, gw.path("elsewhere"));
  fs.chmodSync(gw.path("logs/audit.jsonl"), 0o644);
  const { failed } = await doctor();
  assert.deepEqual(Object.keys(failed), ["binary", "plugin", "access", "modes"]);
  assert.match(failed.plugin.detail, /disabled/);
  assert.deepEqual([failed.binary.fix, failed.plugin.fix, failed.access.fix], Array(3).fill("audit-logger install"));
  await ok(gw.run("sh", "-c", failed.modes.fix));
});

test("a plugin missing from plugins.allow is caught, and the fixes mend everything", async () => {
  gw.editConfig((config) => (config.plugins.allow = ["telegram"]));
  assert.match((await doctor()).failed.plugin.detail, /plugins\.allow/);
  await ok(gw.audit("install"));
  const report = await doctor();
  assert.deepEqual([report.failed, Object.keys(report.warned)], [{}, ["capture"]]);
  assert.match(report.warned.capture.detail, /needs a running gateway/);
});

test("a plugin that OpenClaw cannot load is caught", async () => {
  gw.write("hooks/audit-logger/gate.js", "export {");
  assert.match((await doctor()).failed.plugin.detail, /cannot load/);
});
