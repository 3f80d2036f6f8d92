// Logs reach a real engine whatever is killed on the way, and the engine's copy exposes a rewritten log.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, before, test } from "node:test";
import { BINARY, OWNER, createGateway, exec, ok, run, until } from "./harness.mjs";
import { startEngine } from "./harness/engine.mjs";

const EVERYTHING = "scope.name:=audit-logger";
const CALLS = 3000;
/** Five rounds of calls, and the statement of the settings. */
const RECORDS = 5 * CALLS + 1;

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "audit-fleet-"));
let engine;
before(async () => (engine = await startEngine()));
after(async () => {
  await engine?.close();
  fs.rmSync(scratch, { recursive: true, force: true });
});

/** A state folder with no gateway: events go straight to the binary. */
function machine(name, content) {
  const state = path.join(scratch, name);
  const file = path.join(state, "logs/audit.jsonl");
  const audit = (args, input) => run(BINARY, ["--state-dir", state, ...args], { input, env: {} });
  fs.mkdirSync(path.join(state, "audit-logger"), { recursive: true });
  fs.writeFileSync(path.join(state, "audit-logger/config.yaml"), `ship:\n  endpoint: ${engine.endpoint}\n  content: ${content}\n`);
  // One time for all, so that midnight cannot split the file.
  const ts = new Date().toISOString();
  let shipper;
  return {
    state, file, audit,
    notes: "",
    lines: () => fs.readFileSync(file, "utf8").split("\n").slice(0, -1),
    get log() { return JSON.parse(this.lines()[0]).log; },
    record(count, command = "echo '<é>' && echo private") {
      const event = JSON.stringify({ hook: "before_tool_call", ts, event: { toolName: "exec", params: { command } } });
      return ok(audit(["hook", "--stream"], `${event}\n`.repeat(count)));
    },
    follow() {
      shipper = spawn(BINARY, ["--state-dir", state, "ship", "--follow"], { env: {}, stdio: ["ignore", "ignore", "pipe"] });
      shipper.stderr.on("data", (text) => (this.notes += text));
    },
    stop: async (signal) => (shipper.kill(signal) ? (await once(shipper, "exit"))[0] : shipper.exitCode),
  };
}

test("three logs arrive though the engine and the shippers are killed, and expose one that is signed again", async (t) => {
  const fleet = [machine("a", false), machine("b", false), machine("c", true)];
  const each = (action) => Promise.all(fleet.map(action));
  const arrived = (count) => each(({ log }) => until(`${count} records of ${log}`, async () => await engine.count(log) >= count));
  t.after(() => each((m) => m.stop("SIGKILL")));

  await each((m) => m.follow());
  await each((m) => m.record(CALLS));
  let writing = each((m) => m.record(CALLS));
  await arrived(1);
  await engine.kill();
  await writing;
  // Recording goes on while the engine is down.
  await each((m) => m.record(CALLS));
  await each((m) => until("the shipper to miss the engine", () => m.notes.includes("cannot reach")));
  await engine.start();
  writing = each((m) => m.record(CALLS));
  await arrived(CALLS + 1);
  await each((m) => m.stop("SIGKILL"));
  await writing;
  await each((m) => m.record(CALLS));
  await each((m) => m.follow());
  await arrived(RECORDS);
  assert.deepEqual(await each((m) => m.stop("SIGTERM")), [0, 0, 0]);

  const [a, b, c] = fleet;
  const bodies = async (m) => new Set((await engine.select(`audit.log:=${m.log}`)).trim().split("\n").map((row) => JSON.parse(row)._msg));
  assert.deepEqual(await bodies(c), new Set(c.lines()), "content arrives byte for byte");
  assert.deepEqual(await bodies(a), new Set(a.lines().map((line) => `${line.slice(0, line.indexOf(',"salt":'))}}`)), "by default, envelopes alone");

  const trust = fleet.flatMap((m) => ["--keys-dir", path.join(m.state, "audit-logger/keys")]);
  async function readBack(m) {
    const { status, stdout, stderr } = await m.audit(["ship", "verify", "--json", ...trust], await engine.select(EVERYTHING));
    assert.equal(stderr, "");
    return { status, ...JSON.parse(stdout) };
  }
  // The kills need not have left any repeats.
  await ok(c.audit(["ship", "--from", String(4 * CALLS + 1)]));
  const sound = await readBack(b);
  assert.deepEqual(sound.logs.map((log) => [log.problems, log.first_seq, log.records]), fleet.map(() => [[], 1, RECORDS]));
  assert.deepEqual([sound.status, sound.local.heads_found], [0, RECORDS]);
  assert.ok(sound.repeats >= CALLS);

  // Whoever has the key can drop the end and write another, and the log alone cannot tell.
  const kept = RECORDS - 10;
  fs.writeFileSync(b.file, `${b.lines().slice(0, kept).join("\n")}\n`);
  fs.rmSync(path.join(b.state, "audit-logger/head.json"));
  await b.record(4, "echo nothing happened");
  await ok(b.audit(["verify"]));
  const exposed = await readBack(b);
  assert.equal(exposed.status, 1);
  assert.deepEqual(exposed.local.problems.map(({ kind, seq }) => [kind, seq]), [["head", kept + 1], ["head", kept + 5]]);

  // Once the shipper has sent that end too, anyone who reads the engine sees it.
  assert.match((await b.audit(["ship"])).stderr, /no longer holds record/);
  const failed = (await readBack(a)).logs.filter((log) => !log.ok);
  assert.deepEqual(failed.map(({ log, problems: [{ kind, seq }] }) => [log, kind, seq]), [[b.log, "conflict", kept + 1]]);
});

test("the plugin keeps a shipper running for as long as an endpoint is set", async (t) => {
  const gw = await createGateway();
  t.after(() => gw.close());
  const configure = () => gw.write("audit-logger/config.yaml", `ship:\n  endpoint: ${engine.endpoint}\n`);
  const shipper = (old) => gw.until("a shipper", () => gw.children("ship").find((pid) => pid !== old));
  const caughtUp = () => gw.until("the head to arrive", async () => await engine.count(gw.records()[0].log) === gw.seq);

  configure();
  await gw.start();
  const first = await shipper();
  process.kill(first, "SIGKILL");
  await shipper(first);
  await gw.turn(OWNER, [[exec("echo shipped")]]);
  await caughtUp();

  gw.write("audit-logger/config.yaml", "");
  await gw.until("the shipper to end", () => gw.children("ship").length === 0);
  configure();
  await gw.turn(OWNER, []);
  await shipper();

  await gw.stop();
  await gw.waitFor({ event: "gateway", action: "stop" });
  await caughtUp();
  const shipped = await engine.select(`audit.log:=${gw.records()[0].log}`);
  assert.doesNotMatch(shipped, /echo shipped/);
  assert.match(await ok(run(BINARY, ["ship", "verify"], { env: gw.env, input: shipped })), /given heads found/);
});
