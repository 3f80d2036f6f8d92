// A real gateway that hands work to Claude Code and Codex, with the hooks of all three in one log.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { POLICY } from "./agent-scenarios.mjs";
import { GUEST, MEMBER, OWNER, createGateway, deferred, exec, ok } from "./harness.mjs";
import { fetchAcp, setUpAcp } from "./harness/acp.mjs";
import { AGENTS, claudeCode, codex, moveIn, prepareAgents } from "./harness/agents.mjs";
import { assertOneChain, one, queried } from "./harness/check.mjs";
import { requireTools } from "./harness/openclaw.mjs";

requireTools();
const skip = prepareAgents(fetchAcp);
const ON_CLAUDE = "anthropic/claude-opus-5";

describe("handing over", { skip }, () => {
  let gw;
  before(async () => {
    gw = await createGateway({
      config(config) {
        config.agents.defaults.utilityModel = "";
        config.agents.defaults.models = { "e2e/scripted": {}, [ON_CLAUDE]: { agentRuntime: { id: "claude-cli" } } };
        config.models.mode = "merge";
        config.channels.modelByChannel = { telegram: { [OWNER]: ON_CLAUDE } };
      },
    });
    for (const agent of AGENTS) {
      moveIn(agent, gw);
      await ok(gw.audit("install", "--host", agent.id));
      await agent.trust?.(gw);
    }
    setUpAcp(gw);
    gw.servicePath = `${path.join(gw.home, "bin")}:${gw.servicePath}`;
    await gw.start();
  });
  after(() => gw?.close());

  /** Demands that `why` leads from a call through the one that started its agent to a message of MEMBER's. */
  async function assertLeadsBack(call, starter, words) {
    assert.deepEqual([call.sender, call.owner, call.also_from], [String(MEMBER), false, undefined]);
    one(gw.records(), { seq: call.parent }, { event: "run_start" });
    const causes = (seq) => (seq ? [seq, ...causes(one(gw.records(), { seq }).parent)] : []);
    assert.ok(causes(call.seq).includes(starter.seq), `${starter.seq} is not among ${causes(call.seq)}`);
    const { root } = JSON.parse(await ok(gw.audit("why", "--json", String(call.seq))));
    one(gw.records(), { seq: root.seq }, { event: "user_message", text: new RegExp(`^${words}`) });
  }

  for (const agent of AGENTS) {
    test(`why leads from a call of ${agent.id} to the chat message`, async () => {
      const inner = gw.model.script([[agent.shell("echo inner")]], "Say hello");
      const command = `${agent.command.join(" ")} '${inner.prompt}' < /dev/null`;
      const { records } = await gw.turn(MEMBER, [[exec(command, { yieldMs: 120_000 })]], { words: "Hand this over" });

      const outer = one(records, { event: "tool_call", tool: "exec" }, { starts: agent.id });
      one(records, { event: "run_start", app: agent.id }, { parent: outer.seq, source: "host" });
      const call = one(records, { event: "tool_call", app: agent.id }, { channel: "telegram" });
      await assertLeadsBack(call, outer, "Hand this over");
    });
  }

  test("so it does from a script under nohup, which starts both during someone else's turn", async () => {
    const lines = AGENTS.map((agent) => {
      const inner = gw.model.script([[agent.shell("echo detached")]], "Say hello");
      return `${agent.command.join(" ")} '${inner.prompt}' < /dev/null`;
    });
    const waitFor = (file) => `for i in $(seq 1200); do [ -e ${file} ] || sleep 0.1; done`;
    gw.write("workspace/later.sh", [waitFor("go"), ...lines, "touch done\n"].join("\n"));
    const first = await gw.turn(MEMBER, [[exec("setsid nohup sh later.sh > later.out 2>&1 &")]], { words: "Do it later" });
    const { records } = await gw.turn(GUEST, [[exec(`touch go; ${waitFor("done")}`, { yieldMs: 120_000 })]]);
    for (const agent of AGENTS) {
      const call = one(records, { event: "tool_call", app: agent.id });
      await assertLeadsBack(call, one(first.records, { event: "tool_call" }), "Do it later");
    }
  });

  test("a call that both report is one action, with its sender", async () => {
    const { records } = await gw.turn(OWNER, [[claudeCode.shell("echo once")]]);
    one(records, { event: "llm_end" }, { provider: "claude-cli" });
    one(records, { event: "tool_call" }, { sender: String(OWNER) });
    one(records, { event: "tool_result" }, { output: /once/ });
    assert.deepEqual(records.filter(({ app }) => app), []);
    await gw.until("Claude Code to say that it ran our hooks", () => fs.globSync(claudeCode.transcripts, { cwd: gw.home })
      .map((name) => fs.readFileSync(path.join(gw.home, name), "utf8"))
      .some((text) => text.includes("echo once") && text.includes("hook --host claude-code")));
  });

  test("a Claude Code that the runtime starts is not taken for the runtime", async () => {
    const inner = gw.model.script([[claudeCode.shell("echo nested")]], "Say hello");
    gw.write("workspace/prompt.txt", inner.prompt);
    const command = `${claudeCode.command.join(" ")} < prompt.txt > /dev/null`;
    const { records } = await gw.turn(OWNER, [[claudeCode.shell(command)]]);
    one(records, { event: "llm_end", app: undefined }, { provider: "claude-cli" });
    const outer = one(records, { event: "tool_call", app: undefined }, { starts: claudeCode.id });
    const start = one(records, { event: "run_start", app: claudeCode.id }, { parent: outer.seq });
    one(records, { event: "tool_call", app: claudeCode.id }, { parent: start.seq, sender: String(OWNER) });
  });

  /** Has MEMBER's turn give steps to an agent over ACP, and returns the records up to the end of that agent's turn. */
  async function overAcp(agentId, steps, tries = 3) {
    const { seq } = gw;
    const inner = gw.model.script(steps, "Say hello");
    const spawn = deferred("sessions_spawn", { runtime: "acp", agentId, task: inner.prompt });
    const { results } = await gw.turn(MEMBER, [[spawn]], { words: "Delegate" });
    assert.match(results[0], /accepted/);
    const turn = await gw.waitFor((r) => r.source === "acp" || r.action === "ended", seq);
    if (turn.event === "subagent") {
      // OpenClaw sometimes loses its claim on the new session, and gives up. The agent must then have done nothing.
      assert.deepEqual(inner.results, []);
      assert.ok(tries > 1, "OpenClaw never gave the agent its prompt");
      return overAcp(agentId, steps, tries - 1);
    }
    const end = await gw.waitFor({ event: "llm_end", run: turn.run }, seq);
    return { end, records: gw.records(seq), since: seq };
  }

  for (const [agentId, agent, app] of [
    ["claude", claudeCode], ["codex", codex], ["claude-hooked", claudeCode, "claude-code"], ["codex-hooked", codex, "codex"],
  ]) {
    test(`over ACP each call of ${agentId} is one action, which leads back to the chat message`, async () => {
      const file = path.join(gw.workspace, `${agentId}.txt`);
      const write = agent === codex
        ? ["apply_patch", `*** Begin Patch\n*** Add File: ${file}\n+one\n*** End Patch\n`]
        : ["Write", { file_path: file, content: "one\n" }];
      const steps = [[agent.shell("echo inner")], [agent.shell("echo out; exit 3")], [write]];
      const { records, since } = await overAcp(agentId, steps);
      // OpenClaw fails a message that comes while it announces the turn's end.
      await gw.waitFor({ event: "subagent", action: "ended" }, since);
      const actions = await queried(gw, "--actions", `select(.seq > ${since} and .tool != "sessions_spawn")`);
      assert.deepEqual(actions.map((action) => [action.result, action.app]), ["success", "error", "success"].map((is) => [is, app]));
      one(actions, ({ params }) => params.command === "echo out; exit 3", { tool: "exec", exit_code: 3 });
      one(actions[2].effects, { kind: "write" }, { target: file });
      const call = one(records, (r) => r.event === "tool_call" && r.params.command === "echo inner");
      one(records, { event: "tool_result", parent: call.seq }, { output: /inner/ });
      await assertLeadsBack(call, one(records, { event: "tool_call", tool: "sessions_spawn" }), "Delegate");
    });
  }

  test("a call over ACP that the policy denies ends the turn, and is not taken for blocked if it ran", async (t) => {
    gw.write("audit-logger/policy.yaml", POLICY);
    t.after(() => fs.rmSync(gw.path("audit-logger/policy.yaml")));
    const { records, end } = await overAcp("codex", [[codex.shell("echo forbidden")], [codex.shell("sleep 20")], [codex.shell("touch after")]]);
    one(records, (r) => r.event === "tool_call" && r.params.command === "echo forbidden", { decision: "deny" });
    assert.match(end.error, /stopped this turn: That word is forbidden/);
    assert.deepEqual(records.filter(({ result }) => result === "blocked"), []);
    assert.equal(fs.existsSync(path.join(gw.workspace, "after")), false);
  });

  test("doctor examines all three, and the log is one chain", async () => {
    const { checks } = JSON.parse((await gw.audit("doctor", "--json")).stdout);
    for (const name of ["openclaw", "claude", "codex"]) one(checks, { name }, { status: "ok" });
    assert.deepEqual(checks.filter(({ status }) => status === "fail"), []);
    await gw.stop();
    assertOneChain(gw);
  });
});
