// A real gateway that hands work to Claude Code and Codex, with the hooks of all three in one log.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { MEMBER, OWNER, createGateway, exec, ok } from "./harness.mjs";
import { AGENTS, claudeCode, moveIn, prepareAgents } from "./harness/agents.mjs";
import { assertOneChain, one } from "./harness/check.mjs";
import { requireTools } from "./harness/openclaw.mjs";

requireTools();
const skip = prepareAgents();
const ON_CLAUDE = "anthropic/claude-opus-5";

describe("handing over", { skip }, () => {
  let gw;
  before(async () => {
    gw = await createGateway({
      config(config) {
        config.agents.defaults.utilityModel = "";
        config.agents.defaults.models = { "e2e/scripted": {}, [ON_CLAUDE]: { agentRuntime: { id: "claude-cli" } } };
        config.models.mode = "merge";
      },
    });
    for (const agent of AGENTS) {
      moveIn(agent, gw);
      await ok(gw.audit("install", "--host", agent.id));
      await agent.trust?.(gw);
    }
    gw.servicePath = `${path.join(gw.home, "bin")}:${gw.servicePath}`;
    await gw.start();
  });
  after(() => gw?.close());

  for (const agent of AGENTS) {
    test(`why leads from a call of ${agent.id} to the chat message`, async () => {
      const inner = gw.model.script([[agent.shell("echo inner")]], "Say hello");
      const command = `${agent.command.join(" ")} '${inner.prompt}' < /dev/null`;
      const { records } = await gw.turn(MEMBER, [[exec(command, { yieldMs: 120_000 })]], { words: "Hand this over" });

      const outer = one(records, { event: "tool_call", tool: "exec" }, { starts: agent.id });
      one(records, { event: "run_start", app: agent.id }, { parent: outer.seq, source: "host" });
      const want = { sender: String(MEMBER), owner: false, channel: "telegram", also_from: undefined };
      const call = one(records, { event: "tool_call", app: agent.id }, want);
      const { root } = JSON.parse(await ok(gw.audit("why", "--json", String(call.seq))));
      assert.equal(root.seq, one(records, { event: "user_message" }, { text: /^Hand this over/ }).seq);
    });
  }

  test("a call that both report is one action, with its sender", async () => {
    await gw.say(OWNER, `/model ${ON_CLAUDE}`);
    const { records } = await gw.turn(OWNER, [[claudeCode.shell("echo once")]]);
    one(records, { event: "llm_end" }, { provider: "claude-cli" });
    one(records, { event: "tool_call" }, { sender: String(OWNER) });
    one(records, { event: "tool_result" }, { output: /once/ });
    assert.deepEqual(records.filter(({ app }) => app), []);
    await gw.until("Claude Code to say that it ran our hooks", () => fs.globSync(claudeCode.transcripts, { cwd: gw.home })
      .map((name) => fs.readFileSync(path.join(gw.home, name), "utf8"))
      .some((text) => text.includes("echo once") && text.includes("hook --host claude-code")));
  });

  test("doctor examines all three, and the log is one chain", async () => {
    const { checks } = JSON.parse((await gw.audit("doctor", "--json")).stdout);
    for (const name of ["openclaw", "claude", "codex"]) one(checks, { name }, { status: "ok" });
    await gw.stop();
    assertOneChain(gw);
  });
});
