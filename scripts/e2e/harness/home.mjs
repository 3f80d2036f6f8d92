// Scratch homes, and the installed one that a run's test files share.
//
// OpenClaw keeps absolute paths in its databases, so an installed home only works where it was made. The runner gives
// every test file the same place; the first installs there and saves a copy, and the others restore that copy.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

/** Every test runs in a home with a space in its name. */
const NAME = "test home";

/**
 * Makes an empty home, or restores the installed one.
 * @param {boolean} share whether the home will get nothing but a plain `install`
 * @returns {{home: string, restored: boolean, save(): void, remove(): void}}
 */
export function makeHome(share) {
  const shared = share ? process.env.E2E_SHARED : undefined;
  if (!shared || fs.existsSync(path.join(shared, NAME))) {
    const parent = scratch(process.env.E2E_KEEP ? undefined : process.env.E2E_SHARED);
    const home = path.join(parent, NAME);
    fs.mkdirSync(home);
    return { home, restored: false, save() {}, remove: () => remove(parent) };
  }
  const home = path.join(shared, NAME);
  const copy = path.join(shared, "installed");
  const restored = fs.existsSync(copy);
  if (restored) clone(copy, home);
  else fs.mkdirSync(home);
  return { home, restored, save: () => clone(home, copy), remove: () => remove(home) };
}

function scratch(parent = os.tmpdir()) {
  return fs.realpathSync(fs.mkdtempSync(path.join(parent, "audit-e2e-")));
}

/**
 * @param {string} from
 * @param {string} to
 */
function clone(from, to) {
  // fs.cpSync does not keep the modes of folders.
  execFileSync("cp", ["-a", from, to]);
}

/** @param {string} dir */
function remove(dir) {
  if (process.env.E2E_KEEP) {
    const kept = path.join(scratch(), "kept");
    fs.renameSync(dir, kept);
    console.error(`kept ${kept}`);
  }
  fs.rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
}
