// Plays every scenario on a real gateway, and saves what the shim sent as testdata/events/openclaw-VERSION.jsonl.
//
//   make build && OPENCLAW_VERSION=2026.9.6 node scripts/e2e/capture.mjs
//
// Given a runtime, codex or claude-cli, it plays that one's scenarios and saves openclaw-VERSION-RUNTIME.jsonl.
import fs from "node:fs";
import path from "node:path";
import { BINARY, REPO, SECRETS, VERSION, createGateway } from "./harness.mjs";
import { CACHE } from "./harness/openclaw.mjs";
import { RUNTIMES, prepareRuntimes } from "./harness/runtimes.mjs";
import * as onRuntime from "./runtime-scenarios.mjs";
import * as builtIn from "./scenarios.mjs";

const wanted = process.argv[2];
const runtime = RUNTIMES.find(({ id }) => id === wanted);
if (wanted && !runtime) throw new Error(`no runtime ${wanted}; try ${RUNTIMES.map(({ id }) => id).join(" or ")}`);
const obstacle = runtime && prepareRuntimes();
if (obstacle) throw new Error(obstacle);

const { plugins } = runtime ? onRuntime : builtIn;
const scenarios = runtime ? onRuntime.scenarios[runtime.id] : builtIn.scenarios;
const fixture = runtime ? `openclaw-${VERSION}-${runtime.id}.jsonl` : `openclaw-${VERSION}.jsonl`;

const gw = await createGateway({ plugins, runtime });
try {
  if (runtime) onRuntime.furnish(gw);
  const copy = path.join(gw.home, "events.jsonl");
  gw.write(gw.installedBinary, `#!/bin/sh\ntee -a "${copy}" | "${BINARY}" "$@"\n`, 0o700);
  await gw.start();
  for (const [name, play] of Object.entries(scenarios)) {
    const began = performance.now();
    await play(gw);
    console.error(`${name}: ${((performance.now() - began) / 1000).toFixed(1)} s`);
  }
  await gw.stop();

  // An exiting process sends its unanswered events a second time, under the same ids.
  const lines = new Set(fs.readFileSync(copy, "utf8").trimEnd().split("\n"));
  const text = `${[...lines].join("\n")}\n`
    .replaceAll(gw.home, "/home/user")
    .replaceAll(CACHE, "/home/user/.cache/audit-logger");
  for (const secret of Object.values(SECRETS)) if (text.includes(secret)) throw new Error(`the shim passed on ${secret}`);
  const out = path.join(REPO, "testdata", "events", fixture);
  fs.mkdirSync(path.dirname(out), { recursive: true });
  fs.writeFileSync(out, text);
  console.error(`wrote ${lines.size} events to ${out}`);
} finally {
  await gw.close();
}
