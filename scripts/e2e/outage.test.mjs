// The agent goes on when the binary is missing, hung or killed, and nothing is lost in silence.
import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, test } from "node:test";
import { GUEST, MEMBER, OWNER, REPO, createGateway, exec, ok } from "./harness.mjs";
import { assertOneChain, one, ran } from "./harness/check.mjs";

let gw;
before(async () => {
  gw = await createGateway();
  await gw.start();
  await gw.turn(OWNER, []);
});
after(() => gw?.close());

function signalChild(signal) {
  const pids = gw.children("hook");
  assert.equal(pids.length, 1);
  process.kill(pids[0], signal);
  return pids[0];
}

/** Takes the binary away, and returns a function that puts it back. */
async function removeBinary() {
  const away = `${gw.installedBinary}.away`;
  fs.renameSync(gw.installedBinary, away);
  signalChild("SIGKILL");
  await gw.until("the child to be gone", () => gw.children("hook").length === 0);
  return () => fs.renameSync(away, gw.installedBinary);
}

test("missing: the call runs, the gateway's log says so, and the records follow later", async () => {
  const restore = await removeBinary();
  const { seq } = gw;
  const { results } = await gw.turn(MEMBER, [[exec("echo missing")]], { recorded: false });
  assert.equal(results[0].trim(), "missing");
  await gw.waitForLog(/audit-logger: allowed a tool call that is not recorded yet: cannot run .*ENOENT/);
  const back = new Date().toISOString();
  restore();
  await gw.turnRecorded(seq);
  const { call } = ran(gw.records(seq), "echo missing", { sender: String(MEMBER) });
  assert.ok(call.ts < back, "a late record keeps the time of its event");
});

test("killed in mid-turn: every record is there once", async () => {
  const kill = (command) => () => {
    signalChild("SIGKILL");
    return [exec(command)];
  };
  const { records } = await gw.turn(GUEST, [[exec("echo before")], kill("echo after")]);
  for (const command of ["echo before", "echo after"]) ran(records, command, { sender: String(GUEST) });
});

test("hung: the call runs after a wait, and the child is replaced", async () => {
  let hung;
  const { seq } = gw;
  const { results } = await gw.turn(OWNER, [() => {
    hung = signalChild("SIGSTOP");
    return [exec("echo hung")];
  }]);
  assert.equal(results[0].trim(), "hung");
  assert.match(gw.log(), /audit-logger: allowed a tool call that is not recorded yet: no answer/);
  ran(gw.records(seq), "echo hung", { sender: String(OWNER) });
  assert.ok(!gw.children("hook").includes(hung));
});

// OpenClaw cannot be made to misbehave on demand, and refuses to run twice on one state folder. So these two tests
// load the shim into a process of their own, which writes to the running gateway's log through the real binary.
const beside = (body) => ok(gw.run(process.execPath, "--input-type=module", "-e", `
  import { register } from ${JSON.stringify(`${REPO}/scripts/shim/fixture.mjs`)};
  const { hooks } = register(process.argv[1]);
  const call = (toolCallId, params, ctx = {}) => hooks.before_tool_call({ toolName: "probe", toolCallId, params }, ctx);
  ${body}
  await hooks.gateway_stop({ reason: "test" }, {});`, gw.state));

test("a hook that fires twice, an empty ctx, a call without a result, and params that JSON cannot hold", async () => {
  const { seq } = gw;
  await beside(`
    await Promise.all(["twice", "twice", "other"].map((id) => call(id, { command: "true" })));
    const odd = { command: "odd", big: 1n };
    odd.self = odd;
    await call("odd", odd);
    for (const depth of [3000, 100000]) {
      let deep = "bottom";
      for (let i = 0; i < depth; i++) deep = [deep];
      await call("deep" + depth, { command: "deep", deep });
    }`);
  const calls = gw.records(seq).filter(({ event }) => event === "tool_call");
  assert.deepEqual(calls.map(({ call, sender, params }) => [call, sender, params.command]), [
    ["twice", undefined, "true"], ["other", undefined, "true"], ["odd", undefined, "odd"],
    ["deep3000", undefined, "deep"], ["deep100000", undefined, "deep"],
  ]);
});

test("an old and a new gateway that overlap make one chain", async () => {
  const { seq } = gw;
  const old = beside(`
    const fs = await import("node:fs");
    let n = 0;
    for (; !fs.existsSync("overlap-over"); n++) {
      await call("old" + n, {});
      await new Promise((next) => setTimeout(next, 20));
    }
    console.log(n);`);
  await gw.waitFor({ tool: "probe" }, seq);
  await gw.turn(MEMBER, [[exec("echo new")]]).finally(() => gw.write(`${gw.home}/overlap-over`, ""));
  const count = Number(await old);
  const records = gw.records(seq);
  assert.deepEqual(records.filter(({ tool }) => tool === "probe").map(({ call }) => call), Array.from({ length: count }, (_, n) => `old${n}`));
  ran(records, "echo new", { sender: String(MEMBER) });
  assertOneChain(gw);
});

test("missing until the gateway stops: both logs count what was lost", async () => {
  const restore = await removeBinary();
  const { seq } = gw;
  await gw.turn(GUEST, [[exec("echo lost")]], { recorded: false });
  await gw.stop();
  const [, count] = await gw.waitForLog(/audit-logger: lost (\d+) events/);
  restore();
  await gw.start();
  await gw.waitFor({ event: "gap" }, seq);
  one(gw.records(), { event: "gap" }, { count: Number(count), reason: /exited before/ });
  assertOneChain(gw);
});
