// An agent that runs on the real Codex, and one on the real Claude Code. Each scenario is played once, by the first
// test that asks for it, so a test can be added anywhere or run alone.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { BINARY, GUEST, MEMBER, OWNER, SECRETS, createGateway, ok, run } from "./harness.mjs";
import { trustHooks } from "./harness/agents.mjs";
import { assertOneChain, one, ran } from "./harness/check.mjs";
import { RUNTIMES, prepareRuntimes } from "./harness/runtimes.mjs";
import { furnish, plugins, scenarios } from "./runtime-scenarios.mjs";

const skip = prepareRuntimes();
const owner = { sender: String(OWNER), owner: true };
const member = { sender: String(MEMBER), owner: false };
const guest = { sender: String(GUEST), owner: false };
const DENIED = { decision: "deny", rule: "no-forbidden" };

const calls = (records) => records.filter(({ event }) => event === "tool_call");
const callOf = (records, command, want) =>
  one(records, (r) => r.event === "tool_call" && r.params.command === command, want);
const resultOf = (records, { call }, want) => one(records, { event: "tool_result", call }, want);

/** Gives the Codex inside OpenClaw our hooks too, beside one that notes what they are told. */
async function hookCodex(gw) {
  const folder = gw.path("agents/main/agent/codex-home");
  const note = [{ hooks: [{ type: "command", command: `cat >> '${gw.home}/told'` }] }];
  gw.write(path.join(folder, "hooks.json"), JSON.stringify({ hooks: { PreToolUse: note } }));
  await ok(run(BINARY, ["install", "--host", "codex"], { env: { ...gw.env, CODEX_HOME: folder } }));
  const [program] = fs.globSync("npm/**/@openai/codex-*/vendor/*/bin/codex", { cwd: gw.state });
  await trustHooks(gw.path(program), folder, gw.env);
}

for (const runtime of RUNTIMES) {
  describe(runtime.id, { skip }, () => {
    const onCodex = runtime.id === "codex";
    const played = {};
    let gw;
    before(async () => {
      gw = await createGateway({ runtime, plugins });
      furnish(gw);
      if (onCodex) await hookCodex(gw);
      await gw.start();
    });
    after(() => gw?.close());

    /** Gives the turn's records, its reply, and the results that the model saw. */
    const play = (name) => (played[name] ??= scenarios[runtime.id][name](gw));
    const exists = (name) => fs.existsSync(path.join(gw.workspace, name));

    test("a turn is recorded from its message to its reply", async () => {
      const { records } = await play("ordinary");
      one(records, { event: "user_message" }, { sender: owner.sender, text: /^Say hello in the shell/ });
      const start = one(records, { event: "run_start" }, { sender: owner.sender, workspace: gw.workspace });
      assert.equal(start.parent, one(records, { event: "user_message" }).seq);
      const { call } = ran(records, "echo hello", owner, { result: "success", output: /^hello\n?$/ });
      assert.equal(call.parent, start.seq);
      one(records, { event: "llm_end" }, { ...owner, provider: onCodex ? "openai" : "claude-cli" });
      one(records, { event: "assistant_response" }, { text: "It printed hello." });
    });

    test("a command that fails is an error, with its output", async () => {
      const { records, results } = await play("failure");
      assert.match(results[0], /code 3/);
      const outcome = { result: "error", exit_code: onCodex ? undefined : 3, output: /oops/ };
      ran(records, "echo oops >&2; exit 3", member, outcome);
    });

    test("the policy stops a call, and lets the next one run", async () => {
      const { records, results } = await play("denied");
      assert.deepEqual(["forbidden", "allowed"].map(exists), [false, true]);
      assert.match(results[0], /That word is forbidden/);
      const denied = callOf(records, "touch forbidden", { ...member, ...DENIED });
      if (!onCodex) resultOf(records, denied, { result: "blocked" }); // Codex reports no result
      const filter = `select(.seq == ${denied.seq}) | .result`;
      assert.equal((await ok(gw.audit("query", "--actions", "-r", filter))).trim(), "blocked");
      callOf(records, "touch allowed", { decision: "allow" });
    });

    test("a call that another plugin blocks is recorded", async () => {
      const { records } = await play("blocked");
      assert.equal(exists("guarded"), false);
      const call = callOf(records, "touch guarded", member);
      if (!onCodex) resultOf(records, call, { result: "blocked" });
    });

    test("an MCP call has its sender, arguments and result", async () => {
      const { records } = await play("mail");
      const call = one(records, { event: "tool_call" }, { ...owner, tool: /email.server__draft.create$/ });
      assert.equal(call.params.to, "team@example.com");
      resultOf(records, call, { parent: call.seq, result: "success", output: "Draft saved." });
    });

    test("a call of one of OpenClaw's own tools is recorded once", async () => {
      const { records } = await play("openclawTool");
      const call = one(records, { event: "tool_call" }, { ...owner, tool: "agents_list" });
      resultOf(records, call, { parent: call.seq, result: "success" });
    });

    test("a read is recorded with what it gave", async () => {
      const { records } = await play("read");
      const [found, missing] = calls(records);
      resultOf(records, found, { ...guest, tool: onCodex ? "exec" : "read", output: /water the plants/ });
      resultOf(records, missing, { result: "error", output: /No such file|does not exist/ });
    });

    test("changes to a file are recorded with their text", async () => {
      const { records } = await play("write");
      assert.equal(fs.readFileSync(path.join(gw.workspace, "notes.txt"), "utf8"), "second line\n");
      const [made, changed] = calls(records);
      resultOf(records, made, { ...guest, tool: onCodex ? "apply_patch" : "write" });
      resultOf(records, changed, { ...guest, tool: onCodex ? "apply_patch" : "edit" });
      assert.match(JSON.stringify(made.params), /first line/);
      assert.match(JSON.stringify(changed.params), /second/);
    });

    test("so is a write outside the workspace", async () => {
      const { records } = await play("sensitiveWrite");
      const call = one(records, { event: "tool_call" }, owner);
      assert.match(JSON.stringify(call.params), /\.ssh\/authorized_keys/);
      const findings = (await gw.audit("review", "--json")).stdout.trim().split("\n").map((line) => JSON.parse(line));
      assert.ok(findings.some(({ severity, seqs }) => severity === "high" && seqs?.includes(call.seq)));
      assert.doesNotMatch(JSON.stringify(findings), /arguments-changed/);
    });

    test("a look at an image has a call and a result", async () => {
      const { records } = await play("image");
      const call = one(records, { event: "tool_call" }, { ...guest, tool: onCodex ? "view_image" : "read" });
      resultOf(records, call, { output: /^\[[\w/-]+, 69 bytes(, sha256:\w{64})?\]$/ });
    });

    if (onCodex) {
      test("a call that Codex's own hooks tell of too is recorded once, with its sender", async () => {
        const { records } = await play("ordinary");
        const { call } = ran(records, "echo hello", { ...owner, app: undefined }, {});
        assert.ok(fs.readFileSync(path.join(gw.home, "told"), "utf8").includes(call.call));
        assert.deepEqual(records.filter(({ app }) => app), []);
      });

      test("a command that outlasts its call is recorded", async () => {
        const { records, results } = await play("background");
        assert.match(results[0], /Process running/);
        ran(records, "sleep 1; echo late", owner, { result: "success", output: /^late/ });
      });

      test("a script's calls are recorded, and the policy stops them too", async () => {
        const { records } = await play("codeMode");
        ran(records, "echo from a script", owner, { output: "from a script\n" });
        callOf(records, "touch forbidden-in-a-script", DENIED);
        assert.equal(exists("forbidden-in-a-script"), false);
      });
    }

    if (onCodex) {
      test("OpenClaw's database and Codex's transcripts give each prompt and call once, as the log does", async () => {
        await play("ordinary");
        const { stdout, stderr } = await gw.audit("query", "-c", ".", gw.path("agents"));
        assert.match(stderr, /OpenClaw is exporting/);
        assert.doesNotMatch(stderr, /left out/);
        const told = stdout.trim().split("\n").map((line) => JSON.parse(line));
        for (const { call, sender, session, tool, params } of calls(gw.records())) {
          // A command that a script may not run leaves no trace in either transcript.
          if (params.command === "touch forbidden-in-a-script") continue;
          const named = tool === "exec" ? "Bash" : tool;
          assert.equal(one(told, { event: "tool_call", call }, { sender, session, tool: named }).params.command, params.command);
        }
        const talk = ["user_message", "run_start", "llm_end"];
        const turns = (records) => records.filter(({ event }) => talk.includes(event)).map(({ event, sender }) => [event, sender]);
        assert.deepEqual(turns(told), turns(gw.records()));
      });
    }

    test("the whole log verifies, with nothing lost, no call twice and no credential", async () => {
      await play("ordinary");
      await gw.stop();
      await ok(gw.audit("verify"));
      assertOneChain(gw);
      const records = gw.records();
      assert.deepEqual(records.filter(({ event }) => ["gap", "recovery", "unknown"].includes(event)), []);
      for (const { call } of calls(records)) one(records, { event: "tool_call", call });
      for (const secret of Object.values(SECRETS)) assert.ok(!JSON.stringify(records).includes(secret), secret);
    });
  });
}
