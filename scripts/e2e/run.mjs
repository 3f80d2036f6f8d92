// Runs the end-to-end tests against a real OpenClaw gateway, one file at a time.
//
//   node scripts/e2e/run.mjs [--test-name-pattern=…] [FILE.test.mjs…]     (default: every test file in this folder)
//
// It needs bin/audit-logger (`make build`), and fetches OpenClaw on first use.
//   OPENCLAW_VERSION   the OpenClaw to test against (default: see harness/openclaw.mjs)
//   E2E_PROFILE=NAME   run every test under `--profile NAME`
//   E2E_STATE_DIR=DIR  run every test with OPENCLAW_STATE_DIR set to DIR in its scratch home
//   E2E_KEEP=1         keep each scratch home, and print where it is
//   CI                 give a file that fails a second run, and name it: a real gateway's timing is not ours to control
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

const interrupt = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => interrupt.abort());

/**
 * Returns the files that failed.
 * @param {string[]} paths
 * @param {string} shared a folder in which the files share one install
 */
async function runEach(paths, shared) {
  const failed = [];
  for (const file of paths) {
    const tests = spawn(process.execPath, ["--test", "--test-reporter=spec", ...flags, file], {
      stdio: "inherit",
      env: { ...process.env, E2E_SHARED: shared },
      signal: interrupt.signal,
    });
    const [status] = await once(tests, "exit").catch(() => [1]);
    if (status !== 0) failed.push(file);
  }
  return failed;
}

try {
  const paths = files.map(locate);
  requireTools();
  console.log(`OpenClaw ${VERSION}`);
  const shared = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "audit-e2e-")));
  let failed = await runEach(paths, shared);
  if (failed.length > 0 && process.env.CI) {
    const again = failed;
    failed = await runEach(again, shared);
    for (const file of again) if (!failed.includes(file)) console.log(`UNSTEADY: ${path.basename(file)} failed once, and then passed`);
  }
  fs.rmSync(shared, { recursive: true, force: true, maxRetries: 5 });
  for (const file of failed) console.log(`FAILED: ${path.basename(file)}`);
  process.exitCode = failed.length > 0 || interrupt.signal.aborted ? 1 : 0;
} catch (error) {
  console.error(`e2e: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 2;
}
