// Waiting, processes and loopback servers.
import { execFileSync, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/** Only a broken test waits this long, so it can be generous to a loaded machine. */
export const PATIENCE_MS = 120_000;

/**
 * Polls until check gives something truthy, and returns that.
 * @template T
 * @param {string} what for the error
 * @param {() => T | Promise<T>} check
 * @returns {Promise<NonNullable<T>>}
 */
export async function until(what, check, ms = PATIENCE_MS) {
  const deadline = performance.now() + ms;
  for (;;) {
    const value = await check();
    if (value) return value;
    if (performance.now() > deadline) throw new Error(`timed out waiting for ${what}`);
    await sleep(40);
  }
}

/** @typedef {{status: number | null, stdout: string, stderr: string}} Outcome */

/**
 * Runs a program to its end. It is asynchronous so that the stand-in servers can answer meanwhile.
 * @param {string} program
 * @param {string[]} args
 * @param {import("node:child_process").SpawnOptionsWithoutStdio & {input?: string}} [options]
 * @returns {Promise<Outcome>}
 */
export async function run(program, args, { input, ...options } = {}) {
  const child = spawn(program, args, { timeout: 3 * PATIENCE_MS, killSignal: "SIGKILL", ...options });
  child.stdin.on("error", () => {}).end(input);
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { status, stdout, stderr };
}

/**
 * Gives the output of a program that must succeed.
 * @param {Promise<Outcome>} outcome
 */
export async function ok(outcome) {
  const { status, stdout, stderr } = await outcome;
  if (status !== 0) throw new Error(`exit status ${status}\n${stdout}${stderr}`);
  return stdout;
}

/**
 * The live processes below one that we started.
 * @param {number} root
 * @returns {{pid: number, args: string}[]}
 */
export function descendants(root) {
  const rows = execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,args="], { encoding: "utf8" })
    .split("\n")
    .map((line) => line.trim().split(/\s+/))
    .map(([pid, parent, ...args]) => ({ pid: Number(pid), parent: Number(parent), args: args.join(" ") }));
  /** @type {(pid: number) => typeof rows} */
  const below = (pid) => rows.filter((row) => row.parent === pid).flatMap((row) => [row, ...below(row.pid)]);
  return below(root).map(({ pid, args }) => ({ pid, args }));
}

/**
 * Serves HTTP on a loopback port.
 * @param {(request: http.IncomingMessage, body: string, response: http.ServerResponse) => unknown} handle
 */
export async function serve(handle) {
  const server = http.createServer(async (request, response) => {
    const body = await text(request).catch(() => undefined);
    if (body !== undefined) await handle(request, body, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {net.AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${port}`, close: () => server.close().closeAllConnections() };
}

/** A free port below the ephemeral range, where no outgoing connection can take it before its server starts. */
export async function freePort() {
  for (;;) {
    const port = randomInt(20_000, 30_000);
    const server = net.createServer().listen(port, "127.0.0.1");
    try {
      await once(server, "listening");
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code === "EADDRINUSE") continue;
      throw error;
    }
    await once(server.close(), "close");
    return port;
  }
}
