// The real Claude Code and Codex as hosts, on a machine with no OpenClaw. The tests of each run in order.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { playEverything } from "./agent-scenarios.mjs";
import { AGENTS, createDesk, prepareAgents, put } from "./harness/agents.mjs";
import { one, queried } from "./harness/check.mjs";
import { BINARY } from "./harness/openclaw.mjs";
import { ok } from "./harness/util.mjs";

const skip = prepareAgents();
const TOKENS = { in: 312, out: 87 }; // of each answer of the scripted model

for (const agent of AGENTS) {
  describe(agent.id, { skip }, () => {
    const onCodex = agent.id === "codex";
    let desk, settings, original, script, records, actions;
    before(async () => {
      desk = await createDesk(agent);
      settings = path.join(desk.home, agent.settings);
      const theirs = { Stop: [{ hooks: [{ type: "command", command: `touch ${desk.home}/their-hook-ran` }] }] };
      const others = onCodex ? {} : JSON.parse(fs.readFileSync(settings, "utf8"));
      original = `${JSON.stringify({ hooks: theirs, ...others }, null, 2)}\n`;
      put(settings, original);
      await ok(desk.audit("install", "--host", agent.id));
    });
    after(() => desk?.close());

    const shell = (command, want) => one(actions, (a) => a.params?.command === command, { tool: "exec", ...want });
    async function doctorFails(pattern) {
      const { status, stdout } = await desk.audit("doctor");
      assert.match(stdout, pattern);
      assert.equal(status, 1);
    }

    if (onCodex) test("doctor notices hooks that are not trusted", () => doctorFails(/fail +codex +.* not trusted/));

    test("a turn is recorded, and the user's own hook still runs", async () => {
      await agent.trust?.(desk);
      script = await playEverything(agent, desk);
      [records, actions] = await Promise.all([desk.query(), desk.query("--actions")]);
      const message = one(records, { event: "user_message" }, { text: script.prompt, app: agent.id });
      one(records, { event: "run_start", parent: message.seq }, { trigger: "user", also_from: undefined });
      one(records, { event: "assistant_response" }, { text: "All done." });
      assert.equal(actions.length, 15);
      assert.deepEqual(actions.filter(({ result }) => !result), []);
      assert.ok(fs.existsSync(path.join(desk.home, "their-hook-ran")));
      await ok(desk.audit("verify"));
    });

    test("a success, a failure and calls made together are each one action", () => {
      shell("echo hello", { result: "success", output: /^hello\n?$/ });
      shell("echo out; echo err >&2; exit 3", { result: "error", exit_code: 3, output: /^(out\nerr|err\nout)/ });
      for (const n of [1, 2, 3]) shell(`echo together-${n}`, { result: "success", output: new RegExp(`together-${n}`) });
    });

    test("edits have their effects, and one that fails says so", () => {
      const writes = (name) => actions
        .filter(({ effects }) => effects?.some(({ kind, target }) => kind === "write" && target === `${desk.project}/${name}`))
        .map(({ result }) => result);
      assert.deepEqual([writes("note.txt"), writes("missing.txt")], [["success", "success"], ["error"]]);
    });

    test("an MCP call has its recipient and result", () => {
      const call = one(actions, ({ tool }) => /^mcp__mail__draft.create$/.test(tool), { result: "success" });
      assert.deepEqual([call.output, call.params.to], ["Draft saved.", "team@example.com"]);
    });

    test("the policy stops a call, and one that it asks about does not run unasked", () => {
      shell("touch forbidden", { decision: "deny", result: "blocked" });
      shell("touch doubtful", { decision: "ask", result: "blocked" });
      assert.deepEqual(fs.readdirSync(desk.project).filter((name) => !name.startsWith(".")), ["note.txt"]);
      assert.match(script.results.join(), /That word is forbidden/);
    });

    test("the agent's own refusal stands, and is recorded", () => {
      shell("mkdir ../outside", { decision: "allow", result: "blocked" });
      assert.equal(fs.existsSync(path.join(desk.home, "outside")), false);
    });

    test("a subagent's call leads back through its spawn to the prompt", async () => {
      const { seq } = shell("echo from-child", { result: "success" });
      const spawn = one(actions, ({ tool }) => tool === (onCodex ? "spawn_agent" : "Agent"));
      for (const action of ["spawned", "ended"]) one(records, { event: "subagent", action }, { parent: spawn.seq });
      const { root } = JSON.parse(await ok(desk.audit("why", "--json", String(seq))));
      assert.equal(root.event, "user_message");
    });

    test("each run has its tokens", () => {
      const tokens = records.filter(({ event }) => event === "llm_end").map((r) => [r.input_tokens, r.output_tokens]);
      assert.deepEqual(tokens, [2, 13].map((answers) => [answers * TOKENS.in, answers * TOKENS.out]));
    });

    test("its own transcripts give the same actions as its hooks did", async () => {
      const folder = path.join(desk.home, agent.transcripts.split("/**")[0]);
      const told = await queried(desk, "--actions", ".", folder);
      const byCall = (list) => Object.fromEntries(list.map(({ call, session, tool, params, result, exit_code, effects }) =>
        [call, { session, tool, params, result, exit_code, effects }]));
      assert.equal(told.length, actions.length);
      assert.deepEqual(byCall(told), byCall(actions));
    });

    if (onCodex) {
      test("a command's paths start at its own working folder, which the hook leaves out", async () => {
        const workdir = path.join(desk.project, "below");
        fs.mkdirSync(workdir);
        const names = ["a", "b", "c", "d", "e", "f"];
        await desk.ask(desk.model.script(names.map((name) => [["exec_command", { cmd: `touch ${name}`, workdir }]])).prompt);
        const calls = await desk.query();
        const done = await desk.query("--actions");
        for (const name of names) {
          one(calls, (r) => r.event === "tool_call" && r.params.command === `touch ${name}` && r.params.workdir === workdir);
          const { effects } = one(done, ({ params }) => params?.command === `touch ${name}`);
          one(effects, { kind: "write" }, { target: path.join(workdir, name) });
        }
      });

      test("what is typed into a running shell is recorded, though no hook fires", async () => {
        const typing = desk.model.script([
          [["exec_command", { cmd: "sh", tty: true, yield_time_ms: 250 }]],
          () => {
            const session_id = Number(/session ID (\d+)/.exec(typing.results[0])?.[1]);
            return [["write_stdin", { session_id, chars: "touch typed; exit\n", yield_time_ms: 5000 }]];
          },
        ]);
        await desk.ask(typing.prompt);
        const { effects } = one(await desk.query("--actions"), { tool: "write_stdin" });
        one(effects, { kind: "write" }, { target: `${desk.project}/typed` });
      });
    }

    test("the agent cannot acknowledge a finding", async () => {
      const { seq } = shell("touch forbidden");
      const acking = desk.model.script([[agent.shell(`${BINARY} review ack ${seq} --note fine`)]]);
      await desk.ask(acking.prompt);
      assert.match(acking.results[0], /this is one of its shells/);
    });

    test("doctor passes, and notices hooks that are switched off", async () => {
      assert.doesNotMatch(await ok(desk.audit("doctor")), /^(warn|fail) +(?!disk)|OpenClaw/m);
      if (onCodex) {
        const config = path.join(desk.home, ".codex/config.toml");
        const text = fs.readFileSync(config, "utf8");
        put(config, text.replace(/pre_tool_use:0:0"\]\n/, "$&enabled = false\n"));
        await doctorFails(/1 hook that you switched off/);
        put(config, `features.hooks = false\n${text}`);
        await doctorFails(/loads none of the hooks/);
      } else {
        put(path.join(desk.project, ".claude/settings.json"), '{"disableAllHooks": true}');
        await doctorFails(/has disableAllHooks/);
      }
    });

    test("uninstall leaves the settings as they were", async () => {
      await ok(desk.audit("uninstall", "--host", agent.id));
      assert.equal(fs.readFileSync(settings, "utf8"), original);
    });
  });
}
