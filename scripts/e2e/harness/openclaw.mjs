// Finds the two programs under test, and fetches OpenClaw into the user's cache.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

/** The OpenClaw under test. */
export const VERSION = process.env.OPENCLAW_VERSION || "2026.9.6";
/** True for 2026.7, which has no `tool_call` wrapper, no `ctx.requester` and no live plugin reload. */
export const LEGACY = VERSION.startsWith("2026.7.");
/** The top of the repository. */
export const REPO = path.resolve(import.meta.dirname, "../../..");
export const BINARY = path.join(REPO, "bin", "audit-logger");
export const CACHE = path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), ".cache"), "audit-logger");

const prefix = path.join(CACHE, `openclaw-${VERSION}`);
/** OpenClaw's entry point. */
export const OPENCLAW = path.join(prefix, "node_modules", "openclaw", "openclaw.mjs");

/** Makes sure that both programs are there. */
export function requireTools() {
  if (!fs.existsSync(BINARY)) throw new Error(`${BINARY} is missing; run "make build"`);
  if (fs.existsSync(OPENCLAW)) return;
  if (!/^\d{4}\.[\w.-]+$/.test(VERSION)) throw new Error(`OPENCLAW_VERSION=${VERSION} is not a version such as 2026.9.6`);
  fetchInto(prefix, (dir) => npm("install", "--prefix", dir, "--engine-strict", `openclaw@${VERSION}`));
}

/**
 * Fills a folder of the cache in one step, so that an interrupted fetch does not look like a finished one.
 * @param {string} folder
 * @param {(dir: string) => void} fill
 */
export function fetchInto(folder, fill) {
  console.error(`fetching ${folder}`);
  fs.mkdirSync(CACHE, { recursive: true });
  const partial = fs.mkdtempSync(`${folder}.partial-`);
  try {
    fill(partial);
    fs.rmSync(folder, { recursive: true, force: true });
    fs.renameSync(partial, folder);
  } finally {
    fs.rmSync(partial, { recursive: true, force: true });
  }
}

/** @param {...string} args */
export function npm(...args) {
  const options = ["--save-exact", "--no-audit", "--no-fund"];
  return execFileSync("npm", [...args, ...options], { stdio: ["ignore", "pipe", 2], encoding: "utf8" }).trim();
}
