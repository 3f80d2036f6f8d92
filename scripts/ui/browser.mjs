// Records events in a scratch folder, and opens its dashboard in Chromium.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { chromium } from "playwright-core";

export const REPO = path.resolve(import.meta.dirname, "../..");
const BINARY = path.join(REPO, "bin", "audit-logger");

/**
 * Starts a dashboard and a browser. CHROMIUM names the browser, if it is not `chromium` on the PATH.
 * @param {string} [existing] a state folder to show, in place of a new one
 */
export async function dashboard(existing) {
  const state = existing ?? fs.mkdtempSync(path.join(os.tmpdir(), "audit-ui-"));
  const server = spawn(BINARY, ["--state-dir", state, "ui", "--port", "0"], { stdio: ["ignore", "pipe", "ignore"] });
  const link = String((await once(server.stdout, "data"))[0]).trim();
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    args: ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"],
  });
  return {
    state, link, browser,
    /** @param {(object | string)[]} events */
    record(events) {
      const input = events.map((event) => (typeof event === "string" ? event : JSON.stringify(event))).join("\n");
      const replies = execFileSync(BINARY, ["--state-dir", state, "hook", "--stream"], { input, encoding: "utf8", maxBuffer: 1 << 28 });
      if (replies.includes('"ok":false')) throw new Error(replies);
    },
    async close() {
      await browser.close();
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
