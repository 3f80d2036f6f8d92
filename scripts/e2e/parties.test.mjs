// Second parties that we did not write: OpenSSL and Sigstore stamp the log, and the Collector's receiver takes a fleet's.
import assert from "node:assert/strict";
import crypto from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { BINARY, OWNER, REPO, createGateway, ok, run, until } from "./harness.mjs";
import { serveReplies, startCollector, startOpenSSL, startSigstore } from "./harness/parties.mjs";

/** Text for the judge. It goes to `hook`, and is never run. */
const HIGH_FINDING = "cat ~/.ssh/id_rsa";

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "audit-parties-"));
const folder = () => fs.mkdtempSync(path.join(scratch, "f"));
const authorities = {};
let collector;
before(async () => {
  authorities.OpenSSL = await startOpenSSL(folder());
  authorities.Sigstore = await startSigstore(folder());
  collector = await startCollector();
});
after(() => {
  for (const party of [...Object.values(authorities), collector]) party?.close();
  // A stamper that still waits ends with its config.
  fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
});

const timestamp = ({ url, certificate }) => `timestamp: ${JSON.stringify({ url, certificate })}\n`;
const call = (command) => JSON.stringify({ hook: "before_tool_call", event: { toolName: "exec", params: { command } } });
const pieces = (record) => Object.keys(record).filter((name) => name.startsWith("token_"));
const tokenIn = (record) => Buffer.from(pieces(record).map((name) => record[name]).join(""), "base64");

/** A state folder with no gateway. `stamp` names its authority for one command, so that nothing else stamps. */
function machine(config = "") {
  const state = folder();
  const own = (name) => path.join(state, "audit-logger", name);
  fs.mkdirSync(own(""));
  fs.writeFileSync(own("config.yaml"), config);
  const audit = (args, input) => run(BINARY, ["--state-dir", state, ...args], { input, env: {} });
  const logs = path.join(state, "logs");
  const files = () => fs.globSync("audit*.jsonl", { cwd: logs }).sort().map((name) => path.join(logs, name));
  const lines = () => files().flatMap((file) => fs.readFileSync(file, "utf8").split("\n").slice(0, -1));
  const keyFile = (ending) => fs.globSync(own(`keys/*${ending}`))[0];
  return {
    logs, own, audit, files, lines, keyFile,
    records: () => lines().map((line) => JSON.parse(line)),
    record: (command) => ok(audit(["hook"], call(command))),
    async stamp(authority) {
      fs.writeFileSync(own("config.yaml"), config + timestamp(authority));
      const outcome = await audit(["head", "--stamp"]);
      fs.writeFileSync(own("config.yaml"), config);
      return outcome;
    },
    async verify(...args) {
      const { status, stdout } = await audit(["verify", "--json", ...args]);
      const report = JSON.parse(stdout);
      assert.equal(status, report.ok ? 0 : 1);
      return report;
    },
    /** Edits the records and signs them all again, as whoever has the key can. Content stays as it is. */
    resign(edit) {
      const key = fs.readFileSync(keyFile(".key"));
      let prev = "0".repeat(64);
      for (const file of files()) {
        const resigned = fs.readFileSync(file, "utf8").split("\n").slice(0, -1).map((line) => {
          const at = line.indexOf(',"sig":"');
          const signed = JSON.stringify({ ...edit(JSON.parse(`${line.slice(0, at)}}`)), prev }).slice(0, -1);
          const sig = crypto.sign(null, Buffer.from(`audit-logger record v1\n${signed}`), key).toString("hex");
          const envelope = `${signed},"sig":"${sig}"`;
          prev = crypto.hash("sha256", envelope);
          return `${envelope}${line.slice(at + ',"sig":""'.length + sig.length)}\n`;
        });
        fs.writeFileSync(file, resigned.join(""));
      }
      for (const head of fs.globSync(own("*.json"))) fs.rmSync(head);
    },
  };
}

function flipLast(bytes) {
  bytes[bytes.length - 1] ^= 1;
  return bytes;
}

for (const [name, otherName] of [["OpenSSL", "Sigstore"], ["Sigstore", "OpenSSL"]]) describe(name, () => {
  async function stamped(config) {
    const m = machine(config);
    await m.record("ls");
    await ok(m.stamp(authorities[name]));
    return m;
  }

  test("stamps verify, here and by the documented openssl ts -verify", async () => {
    const { certificate } = authorities[name];
    const m = await stamped();
    const firstKey = m.keyFile(".pub");
    await ok(m.audit(["erase", "--yes", "--reason", "test", "true"]));
    await ok(m.audit(["keys", "rotate"]));
    await ok(m.stamp(authorities[name]));
    const { ok: passed, stamps } = await m.verify("--tsa", certificate, "--stamped-within", "10m");
    assert.deepEqual([passed, stamps.valid, stamps.stamped, stamps.unstamped], [true, 2, 3, 0]);
    await ok(run(process.execPath, [path.join(REPO, "scripts/verify.mjs"), "--key", firstKey, m.logs]));

    const page = fs.readFileSync(path.join(REPO, "docs/reference/timestamps.md"), "utf8");
    const recipe = page.match(/```sh\n([^`]*openssl ts -verify[^`]*)```/)[1];
    const cwd = folder();
    fs.copyFileSync(certificate, path.join(cwd, "authority.pem"));
    const env = { PATH: `${path.dirname(BINARY)}:${process.env.PATH}`, OPENCLAW_STATE_DIR: path.dirname(m.logs) };
    assert.match(await ok(run("sh", ["-ec", recipe], { cwd, env })), /Verification: OK/);
    const stampedLine = m.lines().at(-2);
    assert.equal(m.records().at(-1).head_hash, crypto.hash("sha256", stampedLine.slice(0, -1)));
  });

  test("a wrong root, another head, a broken signature and a replayed reply are not kept", async (t) => {
    const authority = authorities[name];
    const m = machine();
    await m.record("ls");
    async function refused(reply, words, certificate = authority.certificate) {
      const server = await serveReplies(reply);
      t.after(server.close);
      const { status, stderr } = await m.stamp({ url: server.url, certificate });
      assert.match(stderr, words);
      assert.deepEqual([status, m.lines().length], [1, 1]);
    }
    let earlier;
    const honest = async (query) => (earlier = await authority.reply(query));
    await refused(honest, /not under the given/, authorities[otherName].certificate);
    await refused(() => earlier, /replayed/);
    await refused(async (query) => flipLast(await authority.reply(query)), /signature is not good/);
    await refused((query) => {
      query[query.indexOf(Buffer.from([4, 32])) + 2] ^= 1; // the hash is an octet string of 32 bytes
      return authority.reply(query);
    }, /another head/);
  });

  test("nor do they pass verify, when the key's holder puts them in the log", async () => {
    const { certificate } = authorities[name];
    async function failure(m, root = certificate) {
      assert.ok((await m.verify()).ok, "the log's own signatures are good");
      const { problems } = await m.verify("--tsa", root);
      assert.equal(problems[0]?.kind, "token");
      return problems[0].message;
    }
    const broken = await stamped("content: none\n");
    assert.match(await failure(broken, authorities[otherName].certificate), /not under the given/);
    broken.resign((record) => {
      if (record.event !== "timestamp") return record;
      const text = flipLast(tokenIn(record)).toString("base64");
      pieces(record).forEach((piece, i) => (record[piece] = text.slice(256 * i, 256 * (i + 1))));
      return record;
    });
    assert.match(await failure(broken), /signature is not good/);

    const rewritten = await stamped();
    rewritten.resign((record) => (record.tool ? { ...record, tool: "read" } : record));
    assert.match(await failure(rewritten), /for another head than record 1/);

    const replayed = await stamped();
    await replayed.record("pwd");
    await ok(replayed.stamp(authorities[name]));
    const [, old, , last] = replayed.records();
    replayed.resign((record) => {
      if (record.seq !== last.seq) return record;
      const { sig: _, ...again } = { ...old, seq: last.seq, ts: last.ts, head_seq: last.head_seq };
      return again;
    });
    assert.match(await failure(replayed), /for another head than record 3/);
  });

  test("yesterday, rewritten and stamped again, fails under a limit", async () => {
    const { certificate } = authorities[name];
    const m = await stamped();
    await m.record("echo the deed");
    // No real authority stamps for yesterday, so the honest part is of today, and only the forgery claims that day.
    const yesterday = new Date(Date.now() - 86_400_000).toISOString();
    assert.ok((await m.verify("--tsa", certificate, "--stamped-within", "10m")).ok);
    m.resign((record) => (record.seq === 3 ? { ...record, ts: yesterday, tool: "read" } : record));
    await ok(m.stamp(authorities[name]));
    assert.ok((await m.verify("--tsa", certificate)).ok, "each token is good");
    const { status, stdout } = await m.audit(["verify", "--tsa", certificate, "--stamped-within", "10m"]);
    assert.match(stdout, /\.jsonl:\d: late: record 3, of \S+, was first stamped 2[34]h/);
    assert.equal(status, 1);
  });
});

test("a one-event hook leaves a stamper behind, and does not wait for the authority", async (t) => {
  const { promise: released, resolve: release } = Promise.withResolvers();
  const slow = await serveReplies((query) => released.then(() => authorities.OpenSSL.reply(query)));
  t.after(slow.close);
  const m = machine(timestamp({ ...authorities.OpenSSL, url: slow.url }));
  const stampedTo = (seq) => until(`a stamp for ${seq}`, () => m.records().some((r) => r.head_seq >= seq));
  const record = async (command) => JSON.parse(await m.record(command)).seq;
  const first = await record("ls");
  assert.equal(m.lines().length, first);
  release();
  await stampedTo(first);
  await record("pwd");
  await stampedTo(await record(HIGH_FINDING));
  assert.equal((await m.verify("--tsa", authorities.OpenSSL.certificate)).stamps.tokens, 2);
});

test("three gateways ship to the Collector's receiver, and verify under one bundle", async () => {
  const { certificate } = authorities.Sigstore;
  const ctx = { agentId: "main", sessionKey: "agent:main:main", runId: "r1" };
  const usage = { input: 3, output: 5, cacheRead: 70, cacheWrite: 900 };
  const events = [
    { hook: "before_tool_call", ctx, event: { toolName: "exec", toolCallId: "c1", params: { command: "private" } } },
    { hook: "llm_output", ctx, event: { provider: "anthropic", model: "m", usage } },
  ];
  const fleet = { north: machine(), south: machine(), west: machine("ship: {compression: gzip}\n") };
  for (const [name, m] of Object.entries(fleet)) {
    await ok(m.audit(["keys", "generate", "--name", name]));
    await ok(m.audit(["hook", "--stream"], events.map((event) => `${JSON.stringify(event)}\n`).join("")));
    await ok(m.stamp(authorities.Sigstore));
    await ok(m.audit(["ship", "--endpoint", collector.endpoint]));
  }
  await until("three batches", () => collector.lines.length === 3);
  assert.doesNotMatch(collector.lines.join(), /private/);
  const { logRecords } = JSON.parse(collector.lines[0]).resourceLogs[0].scopeLogs[0];
  const [toolCall, modelEnd] = logRecords.map(({ attributes }) =>
    Object.fromEntries(attributes.filter(({ key }) => key.startsWith("gen_ai.")).map(({ key, value }) =>
      [key.slice("gen_ai.".length), value.stringValue ?? Number(value.intValue)])));
  const who = { "conversation.id": ctx.sessionKey, "agent.name": "main" };
  assert.deepEqual(toolCall, { ...who, "operation.name": "execute_tool", "tool.name": "exec", "tool.call.id": "c1" });
  assert.deepEqual(modelEnd, {
    ...who, "operation.name": "invoke_agent", "provider.name": "anthropic", "request.model": "m",
    "usage.input_tokens": 973, "usage.output_tokens": 5,
    "usage.cache_read.input_tokens": 70, "usage.cache_write.input_tokens": 900,
  });

  const signer = machine();
  const bundle = path.join(folder(), "fleet.jsonl");
  const publics = Object.values(fleet).map((m) => m.keyFile(".pub"));
  fs.writeFileSync(bundle, await ok(signer.audit(["keys", "bundle", ...publics])));
  const trust = ["--bundle", bundle, "--key", signer.keyFile(".pub"), "--tsa", certificate, "--stamped-within", "10m"];
  const readBack = await ok(machine().audit(["ship", "verify", "--json", ...trust], collector.lines.join("\n")));
  const found = JSON.parse(readBack).logs.map((log) => [log.bundle.gateway, log.stamps.valid, log.stamps.unstamped]);
  assert.deepEqual(found.sort(), [["north", 1, 0], ["south", 1, 0], ["west", 1, 0]]);
});

test("a gateway's companion stamps by itself, and again as the gateway stops", async (t) => {
  const gw = await createGateway();
  t.after(() => gw.close());
  gw.write("audit-logger/config.yaml", timestamp(authorities.Sigstore));
  await gw.start();
  await gw.waitFor({ event: "timestamp" });
  assert.equal(gw.children("ship").length, 1);
  await gw.turn(OWNER, []);
  await gw.stop();
  await gw.waitFor({ event: "gateway", action: "stop" });
  await until("the last stamp", () => gw.records().at(-1).event === "timestamp");
  const args = ["verify", "--json", "--tsa", authorities.Sigstore.certificate, "--stamped-within", "10m"];
  assert.equal(JSON.parse(await ok(run(BINARY, args, { env: gw.env }))).stamps.unstamped, 0);
});
