// Every hook of the OpenClaw under test is either recorded, or left for a reason. It starts no gateway.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";
import { register } from "../shim/fixture.mjs";
import { BINARY, LEGACY, OPENCLAW, requireTools } from "./harness/openclaw.mjs";

/** The hooks that the plugin does not take, by reason. */
const LEFT = {
  "they shape a prompt or a route, and report nothing that was done": [
    "before_model_resolve", "agent_turn_prepare", "before_prompt_build", "heartbeat_prompt_contribution",
    "before_agent_reply", "before_agent_finalize", "subagent_delivery_target",
  ],
  "llm_output reports the same requests, once for a run": ["model_call_started", "model_call_ended"],
  "message_received has the same message": ["inbound_claim", "before_dispatch", "reply_dispatch"],
  "reply_payload_sending and message_sent have the same reply": ["message_sending"],
  "after_compaction says whether it happened": ["before_compaction"],
  "the command and session_end report a reset": ["before_reset"],
  "the subagent's own run and calls are recorded": ["subagent_progress"],
  "cron_changed reports each change to a job": ["cron_reconciled"],
  "a proposal changes nothing until skill_changed fires": ["skill_proposal_evaluate", "skill_proposal_changed"],
  "it fails closed, and says that an install was tried, not that it was made": ["before_install"],
};

/** Reads the names from OpenClaw's own type declarations. */
function declaredHooks() {
  const dist = path.join(path.dirname(OPENCLAW), "dist");
  for (const name of fs.globSync("**/*hook*.d.ts", { cwd: dist })) {
    const union = /type PluginHookName = ([^;]+);/.exec(fs.readFileSync(path.join(dist, name), "utf8"))?.[1];
    if (union) return Array.from(union.matchAll(/"(\w+)"/g), (match) => match[1]);
  }
  throw new Error(`${dist} declares no PluginHookName`);
}

test("each of OpenClaw's hooks is decided about", { skip: LEGACY && "only the pinned version is decided about" }, (t) => {
  requireTools();
  const state = fs.mkdtempSync(path.join(os.tmpdir(), "audit-hooks-"));
  t.after(() => fs.rmSync(state, { recursive: true }));
  const taken = Object.keys(register(state).hooks).filter((hook) => hook !== "gateway_service");
  assert.deepEqual([...taken, ...Object.values(LEFT).flat()].sort(), declaredHooks().sort());

  const input = taken.filter((hook) => hook !== "resolve_exec_env").map((hook) => `${JSON.stringify({ hook })}\n`).join("");
  execFileSync(BINARY, ["--state-dir", state, "hook", "--stream"], { input });
  assert.doesNotMatch(fs.readFileSync(path.join(state, "logs/audit.jsonl"), "utf8"), /"event":"unknown"/);
});
