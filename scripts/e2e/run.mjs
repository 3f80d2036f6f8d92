// Runs the end-to-end tests against a real OpenClaw gateway, one file at a time.
//
//   node scripts/e2e/run.mjs [--test-name-pattern=…] [FILE.test.mjs…]     (default: every test file in this folder)
//
// It needs bin/audit-logger (`make build`), and fetches OpenClaw on first use.
//   OPENCLAW_VERSION   the OpenClaw to test against (default: see harness/openclaw.mjs)
//   E2E_PROFILE=NAME   run every test under `--profile NAME`
//   E2E_STATE_DIR=DIR  run every test with OPENCLAW_STATE_DIR set to DIR in its scratch home
//   E2E_KEEP=1         keep each scratch home, and print where it is
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { VERSION, requireTools } from "./harness/openclaw.mjs";

const args = process.argv.slice(2);
const flags = args.filter((arg) => arg.startsWith("--"));
const named = args.filter((arg) => !arg.startsWith("--"));
const files = named.length > 0 ? named : fs.globSync("*.test.mjs", { cwd: import.meta.dirname }).sort();

/** @param {string} file a path, or the name of a file in this folder */
function locate(file) {
  const found = [path.resolve(file), path.join(import.meta.dirname, file)].find((candidate) => fs.existsSync(candidate));
  if (!found) throw new Error(`no test file ${file}`);
  return found;
}

try {
  const paths = files.map(locate);
  requireTools();
  console.log(`OpenClaw ${VERSION}`);
  const shared = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "audit-e2e-")));
  const tests = spawn(process.execPath, ["--test", "--test-concurrency=1", "--test-reporter=spec", ...flags, ...paths], {
    stdio: "inherit",
    env: { ...process.env, E2E_SHARED: shared },
  });
  for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM"])) process.on(signal, () => tests.kill(signal));
  const [status] = await once(tests, "exit");
  fs.rmSync(shared, { recursive: true, force: true, maxRetries: 5 });
  process.exitCode = status ?? 1;
} catch (error) {
  console.error(`e2e: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 2;
}
