// What the shim does when the binary is missing, slow, dying or out of disk.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { ok, run, until } from "../e2e/harness/util.mjs";
import { setUp } from "./fixture.mjs";

const contents = (events) => events.map(({ hook, event }) => event.content ?? hook);
const receive = (f, ...texts) => texts.forEach((content) => f.hooks.message_received({ content }, {}));

for (const { policy, on_failure, blocks } of [
  { policy: false, blocks: false },
  { policy: true, blocks: true },
  { policy: false, on_failure: "block", blocks: true },
  { policy: true, on_failure: "allow", blocks: false },
]) {
  test(`without the binary, policy ${policy} and on_failure ${on_failure}: the call is ${blocks ? "blocked" : "allowed"}`, async (t) => {
    const f = setUp(t, { pluginConfig: { on_failure } });
    if (policy) f.write("audit-logger/policy.yml");
    fs.rmSync(f.binary);
    assert.equal((await f.call())?.block, blocks || undefined);
    assert.match(f.logs[0], /cannot run .*ENOENT.*audit-logger install/);
    f.install();
    assert.deepEqual(contents(await f.drained()), ["before_tool_call"]);
  });
}

test("a binary whose folder is a file counts as missing", async (t) => {
  const f = setUp(t);
  const dir = path.dirname(f.binary);
  fs.renameSync(dir, `${dir}.away`);
  fs.writeFileSync(dir, "");
  assert.equal(await f.call(), undefined);
  assert.match(f.logs[0], /ENOTDIR/);
  fs.rmSync(dir);
  fs.renameSync(`${dir}.away`, dir);
});

for (const mode of ["crash", "full", "babble", "hang"]) {
  test(`after "${mode}", events arrive in order with their first ids and times`, async (t) => {
    const f = setUp(t, { limits: { silenceMs: 1000, strikes: Infinity } });
    f.write("mode", mode);
    receive(f, "a", "b", "c");
    await until("a second try", () => f.seen("tried").filter(({ tried }) => tried.event.content === "a").length > 1);
    f.write("mode");
    const taken = await f.drained();
    // A child that is about to be killed may take an event too; the real one knows it again by its id.
    assert.deepEqual([...new Set(contents(taken))], ["a", "b", "c"]);
    assert.deepEqual(taken[0], f.seen("tried")[0].tried);
    assert.equal(f.logs.at(-1), "audit-logger: recording works again");
  });
}

test("a hung child holds a call for 2 s, and has at most 256 events", async (t) => {
  const f = setUp(t);
  f.write("audit-logger/policy.yaml");
  f.write("mode", "hang");
  receive(f, ...Array.from({ length: 300 }, (_, i) => `m${i}`));
  assert.match((await f.call()).blockReason, /no answer in 2 s/);
  await until("the child to read", () => f.seen("tried").length >= 256);
  assert.equal(f.seen("tried").length, 256);
  f.write("mode");
  process.kill(f.seen("tried")[0].pid, "SIGKILL");
  assert.equal((await f.drained()).length, 301);
});

test("an event that kills the binary is counted, and the rest go on", async (t) => {
  const f = setUp(t);
  f.hooks.after_tool_call({ params: { fake: "crash" } }, {});
  receive(f, "a", "b");
  const taken = await f.drained();
  assert.deepEqual(contents(taken), ["a", "b", "audit_gap"]);
  assert.equal(taken[2].event.count, 1);
});

test("a binary that always crashes costs no event", async (t) => {
  const f = setUp(t, { limits: { longestPauseMs: 10 } });
  f.write("mode", "crash");
  receive(f, "a", "b", "c");
  await until("many tries", () => f.seen("tried").length > 10);
  f.write("mode");
  assert.deepEqual(contents(await f.drained()).sort(), ["a", "b", "c"]);
});

test("a full queue becomes one gap", async (t) => {
  const f = setUp(t, { limits: { queuedEvents: 2 } });
  receive(f, ..."abcde");
  const taken = await f.drained();
  assert.deepEqual(contents(taken), ["a", "b", "audit_gap"]);
  const { count, reason, from, to } = taken[2].event;
  assert.deepEqual([count, reason, taken[1].ts <= from, from <= to], [3, "the queue of unwritten events was full", true, true]);
  assert.match(f.logs.at(-1), /lost 3 events/);
});

test("a refused event is a gap, unless the log already notes it", async (t) => {
  const f = setUp(t, { pluginConfig: { on_failure: "block" } });
  assert.equal((await f.call({ fake: { ok: false, error: "too big" } })).block, true);
  await f.call();
  assert.ok(!contents(await f.drained()).includes("audit_gap"));
  f.write("audit-logger/bin/audit-logger", `#!/bin/sh\nread line; echo '{"ok":false,"error":"bad event"}'\n`);
  process.kill(f.seen("started")[0].pid, "SIGKILL");
  assert.match((await f.call()).blockReason, /bad event/);
  f.install();
  await f.call();
  const gaps = (await f.drained()).filter(({ hook }) => hook === "audit_gap");
  assert.deepEqual(gaps.map(({ event }) => [event.count, event.reason]), [[1, "bad event"]]);
});

/** Runs a short-lived process that registers the plugin, fires three large events and then runs ending. */
const runCli = (f, ending) => ok(run(process.execPath, ["--input-type=module", "-e", `
  import { register } from ${JSON.stringify(import.meta.resolve("./fixture.mjs"))};
  const { hooks } = register(process.argv[1], { logs: { push: console.log } });
  for (const content of "abc") hooks.message_received({ content, padding: "x".repeat(200_000) }, {});
  ${ending}`, f.state]));

for (const ending of ["", "process.exit()"]) {
  test(`a CLI process that ends with "${ending}" is not held up and loses nothing`, async (t) => {
    const f = setUp(t);
    assert.equal(await runCli(f, ending), "");
    assert.deepEqual([...new Set(contents(f.taken()))], ["a", "b", "c"]);
  });
}

test("what an exiting process loses is reported by the next gateway", async (t) => {
  const f = setUp(t);
  fs.rmSync(f.binary);
  assert.match(await runCli(f, "process.exit()"), /lost 3 events/);
  const notes = () => fs.globSync("audit-logger/gap-*", { cwd: f.state });
  assert.equal(fs.statSync(path.join(f.state, notes()[0])).mode & 0o777, 0o600);
  f.install();
  f.hooks.gateway_start({}, {});
  await until("the note to go", () => notes().length === 0);
  assert.equal(f.taken().find(({ hook }) => hook === "audit_gap").event.count, 3);
});
