// Plays a turn on the real Claude Code and Codex, and saves each one's hook payloads and transcripts in testdata/events.
//
//   make build && node scripts/e2e/capture-agents.mjs
import fs from "node:fs";
import path from "node:path";
import { playEverything } from "./agent-scenarios.mjs";
import { AGENTS, createDesk, prepareAgents } from "./harness/agents.mjs";
import { BINARY, CACHE, REPO } from "./harness/openclaw.mjs";
import { ok } from "./harness/util.mjs";

/** These members hold the makers' own prompts and tool descriptions, which are not ours to keep. */
const THEIRS = ["shape", "base_instructions", "systemPrompt", "tools", "rendered"];
const LONGEST = 200;

/** @type {(name: string, value: unknown) => unknown} */
function abridge(name, value) {
  if (THEIRS.includes(name)) return undefined;
  return typeof value === "string" && value.length > LONGEST ? `${value.slice(0, 80)}…` : value;
}

const obstacle = prepareAgents();
if (obstacle) throw new Error(obstacle);

for (const agent of AGENTS) {
  const desk = await createDesk(agent);
  try {
    await ok(desk.audit("install", "--host", agent.id));
    await agent.trust?.(desk);
    const copy = path.join(desk.home, "hooks.jsonl");
    // The lock keeps the payloads whole, and in the order of the log.
    const tap = `#!/bin/sh\nexec 9>>"${copy}"\nflock 9\n{ cat; echo; } | tee -a "${copy}" | "${BINARY}" "$@"\n`;
    fs.writeFileSync(path.join(desk.own, "bin/audit-logger"), tap);
    await playEverything(agent, desk);

    const scrub = (/** @type {string} */ text) => text
      .replaceAll(desk.home, "/home/user")
      .replaceAll(desk.home.replaceAll(/\W/g, "-"), "-home-user")
      .replaceAll(CACHE, "/home/user/.cache/audit-logger")
      .replaceAll(process.execPath, "/usr/bin/node")
      .replaceAll(REPO, "/home/user/audit-logger");
    const out = path.join(REPO, "testdata/events", `${agent.id}-${agent.version}`);
    fs.rmSync(out, { recursive: true, force: true });
    for (const name of ["hooks.jsonl", ...fs.globSync(agent.transcripts, { cwd: desk.home })]) {
      const lines = scrub(fs.readFileSync(path.join(desk.home, name), "utf8")).split("\n").filter(Boolean);
      const kept = name === "hooks.jsonl" ? lines : lines.map((line) => JSON.stringify(JSON.parse(line), abridge));
      // Without .claude or .codex in its name, no agent takes the folder for its own.
      const file = path.join(out, scrub(name).replace(/^\.\w+\//, ""));
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, `${kept.join("\n")}\n`);
    }
    console.error(`wrote ${out}`);
  } finally {
    desk.close();
  }
}
