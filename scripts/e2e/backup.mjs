// `openclaw backup create` while the gateway records, and the log that it restores to.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { BINARY, LEGACY, OWNER, exec, ok } from "./harness.mjs";

/** @param {import("./harness.mjs").Gateway} gw a gateway that is running */
export async function backUpAndRestore(gw) {
  const archive = path.join(gw.home, "backup.tar.gz");
  const before = gw.seq;
  let done = false;
  const backup = ok(gw.openclaw("backup", "create", "--output", archive)).finally(() => (done = true));
  backup.catch(() => {}); // it is awaited below
  // On 2026.7 a backup fails over OpenClaw's own lock files when a turn ends under it.
  while (!done && !LEGACY) {
    await gw.turn(OWNER, [[exec("echo meanwhile")]]);
    // Turns without a pause starve the backup on a small machine.
    await Promise.race([backup, sleep(3000)]);
  }
  await backup;

  const names = (await ok(gw.run("tar", "-tzf", archive))).split("\n");
  const head = names.findIndex((name) => name.endsWith("/audit-logger/head.json"));
  const log = names.findIndex((name) => name.endsWith("/logs/audit.jsonl"));
  const target = path.join(gw.home, "restored");
  const state = path.join(target, path.dirname(path.dirname(names[head])));
  /** @param {...string} args */
  const restored = (...args) => gw.run(BINARY, "--state-dir", state, ...args);

  if (LEGACY) {
    assert.equal(log, -1, "this version now backs the log up: correct docs/prove.md");
    fs.mkdirSync(target);
    await ok(gw.run("tar", "-xzf", archive, "-C", target));
    assert.notEqual((await restored("verify")).status, 0);
    await ok(gw.run("cp", "-Rp", gw.path("logs"), state));
  } else {
    assert.ok(head >= 0 && head < log, "the head must be copied first, or it would be ahead of the log");
    await ok(gw.openclaw("backup", "restore", archive, "--target", target));
  }
  const { records } = JSON.parse(await ok(restored("verify", "--json")));
  assert.ok(records >= before, `the backup has ${records} records, and ${before} were there before it began`);

  // A copy can also end in the middle of a record.
  const file = path.join(state, "logs/audit.jsonl");
  fs.appendFileSync(file, fs.readFileSync(file).subarray(0, 100));
  await ok(restored("verify"));
  const event = JSON.stringify({ hook: "gateway_start", event: {} });
  await ok(gw.run("sh", "-c", 'echo "$1" | "$2" --state-dir "$3" hook', "sh", event, BINARY, state));
  const after = JSON.parse(await ok(restored("verify", "--json")));
  assert.ok(after.records > records);
}
