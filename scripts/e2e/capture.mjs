// Plays every scenario on a real gateway, and saves what the shim sent as testdata/events/openclaw-VERSION.jsonl.
//
//   make build && OPENCLAW_VERSION=2026.9.6 node scripts/e2e/capture.mjs
import fs from "node:fs";
import path from "node:path";
import { BINARY, REPO, SECRETS, VERSION, createGateway } from "./harness.mjs";
import { plugins, scenarios } from "./scenarios.mjs";

const gw = await createGateway({ plugins });
try {
  const copy = path.join(gw.home, "events.jsonl");
  gw.write(gw.installedBinary, `#!/bin/sh\ntee -a "${copy}" | "${BINARY}" "$@"\n`, 0o700);
  await gw.start();
  for (const [name, play] of Object.entries(scenarios)) {
    const began = performance.now();
    await play(gw);
    console.error(`${name}: ${((performance.now() - began) / 1000).toFixed(1)} s`);
  }

  // An exiting process sends its unanswered events a second time, under the same ids.
  const lines = new Set(fs.readFileSync(copy, "utf8").trimEnd().split("\n"));
  const text = `${[...lines].join("\n")}\n`.replaceAll(gw.home, "/home/user");
  for (const secret of Object.values(SECRETS)) if (text.includes(secret)) throw new Error(`the shim passed on ${secret}`);
  const out = path.join(REPO, "testdata", "events", `openclaw-${VERSION}.jsonl`);
  fs.mkdirSync(path.dirname(out), { recursive: true });
  fs.writeFileSync(out, text);
  console.error(`wrote ${lines.size} events to ${out}`);
} finally {
  await gw.close();
}
