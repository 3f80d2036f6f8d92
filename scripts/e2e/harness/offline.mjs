// Cuts this process off from the network. Codex and Claude Code call their makers, whichever model they are given.
import { spawnSync } from "node:child_process";
import os from "node:os";

const INSIDE = "E2E_OFFLINE";
/** Runs the words that follow it in a new network namespace, which has loopback alone. */
const UNSHARE = [
  "unshare", "--map-root-user", "--net",
  "sh", "-c", 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', "sh",
];

/** Says why this machine cannot make the namespace, or gives undefined if it can. */
export function whyNotOffline() {
  if (process.env[INSIDE]) return undefined;
  const { status, error, stderr } = spawnSync(UNSHARE[0], [...UNSHARE.slice(1), "true"], { encoding: "utf8" });
  if (status === 0) return undefined;
  return `no network namespace, which takes Linux, unshare and ip: ${error?.message ?? stderr.trim()}`;
}

/** Starts this script again from its top, in the namespace and under the same process id. There it just returns. */
export function goOffline() {
  if (process.env[INSIDE]) return;
  const command = ["env", ...UNSHARE, process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  process.execve?.("/usr/bin/env", command, { ...process.env, [INSIDE]: "1" });
}

export function requireOffline() {
  const interfaces = Object.keys(os.networkInterfaces()).join();
  if (!process.env[INSIDE] || interfaces !== "lo") throw new Error("this runtime may only run after goOffline()");
}
