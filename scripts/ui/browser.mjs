// Records events in a scratch folder, and opens its dashboard in Chromium.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { chromium } from "playwright-core";

export const REPO = path.resolve(import.meta.dirname, "../..");
const BINARY = path.join(REPO, "bin", "audit-logger");

/** Starts a browser. CHROMIUM names it, if it is not `chromium` on the PATH. */
export const launch = () => chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"],
});

/**
 * Starts a dashboard, in UTC.
 * @param {string} [existing] a state folder to show, in place of a new one
 * @param {string[]} args more for `ui`
 */
export async function dashboard(existing, args = []) {
  const state = existing ?? fs.mkdtempSync(path.join(os.tmpdir(), "audit-ui-"));
  const server = spawn(BINARY, ["--state-dir", state, "ui", "--port", "0", ...args], {
    stdio: ["ignore", "pipe", "ignore"],
    env: { ...process.env, TZ: "UTC" },
  });
  const link = String((await once(server.stdout, "data"))[0]).trim();
  /** @type {(command: string[], input?: string) => string} */
  const run = (command, input = "") =>
    execFileSync(BINARY, ["--state-dir", state, ...command], { input, encoding: "utf8", maxBuffer: 1 << 28, stdio: "pipe" });
  return {
    state, link, run,
    /** @param {(object | string)[]} events */
    record(events) {
      const lines = events.map((event) => (typeof event === "string" ? event : JSON.stringify(event)));
      const replies = run(["hook", "--stream"], lines.join("\n"));
      if (replies.includes('"ok":false')) throw new Error(replies);
    },
    /** @param {string} yaml */
    configure(yaml) {
      fs.mkdirSync(path.join(state, "audit-logger"), { recursive: true });
      fs.writeFileSync(path.join(state, "audit-logger", "config.yaml"), yaml);
    },
    /** @param {(text: string) => string} change rewrites the current file, and leaves its time as it was */
    edit(change) {
      const file = path.join(state, "logs", "audit.jsonl");
      const { atime, mtime } = fs.statSync(file);
      fs.writeFileSync(file, change(fs.readFileSync(file, "utf8")));
      fs.utimesSync(file, atime, mtime);
    },
    close() {
      server.kill();
      if (!existing) fs.rmSync(state, { recursive: true, force: true });
    },
  };
}

/** The events of `make demo`. */
export function story() {
  const files = [path.join(REPO, "scripts/demo.sed"), path.join(REPO, "testdata/events/openclaw-2026.9.6.jsonl")];
  return execFileSync("sed", ["-f", ...files], { encoding: "utf8" }).trim().split("\n");
}

/**
 * Waits until every part of a page has come.
 * @param {import("playwright-core").Page} page
 */
export async function settled(page) {
  await page.evaluate(() => new Promise(requestAnimationFrame));
  await page.waitForFunction(() => !document.querySelector(".waiting"));
}
