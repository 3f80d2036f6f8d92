// The plugin that gateway.mjs loads into the gateway. It times the handlers between its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";

/** @import { Socket } from "node:net" */

// audit-logger subscribes at Number.MAX_SAFE_INTEGER. Handlers run from the highest priority down.
const [FIRST, EARLY, JUST_BEFORE, JUST_AFTER, LATE, LAST] = [1e19, 1e18, 1e17, 3, 2, 1].map((priority) => ({ priority }));

/** @type {import("node:child_process").ChildProcessWithoutNullStreams | undefined} */
let bare;

/**
 * @param {{on(hook: string, handler: (event: any, ctx: any) => unknown, order: object): void}} api
 * @param {{program: string, bareLog: string, samples: string}} paths
 */
export function probe(api, paths) {
  let calls = 0;
  /** @type {Record<string, number>} */
  const at = {};
  /** @type {(hook: string, name: string, order: object) => void} */
  const mark = (hook, name, order) => api.on(hook, () => void (at[name] = performance.now()), order);
  /** @type {(name: string, ms: number) => void} */
  const save = (name, ms) => fs.appendFileSync(paths.samples, `${name} ${ms}\n`);

  /** @type {(parity: number) => (event: object, ctx: object) => Promise<void> | undefined} */
  const roundTrip = (parity) => (event, ctx) => {
    if (calls % 2 !== parity) return undefined;
    if (!bare) {
      bare = spawn(paths.program, [paths.bareLog]);
      bare.unref();
      for (const pipe of /** @type {Socket[]} */ ([bare.stdin, bare.stdout, bare.stderr])) pipe.unref();
    }
    bare.stdin.write(`${JSON.stringify({ event, ctx })}\n`);
    return once(bare.stdout, "data").then(() => {});
  };

  // Whichever goes first pays for waking the other core and the disk, so they take turns, and only the first counts.
  mark("before_tool_call", "first", FIRST);
  api.on("before_tool_call", roundTrip(0), EARLY);
  mark("before_tool_call", "before", JUST_BEFORE);
  mark("before_tool_call", "after", JUST_AFTER);
  api.on("before_tool_call", roundTrip(1), LATE);
  api.on("before_tool_call", () => {
    if (calls++ % 2 === 0) save("bare", at.before - at.first);
    else save("call", at.after - at.before);
  }, LAST);

  for (const hook of ["after_tool_call", "tool_result_persist"]) {
    mark(hook, hook, JUST_BEFORE);
    api.on(hook, () => save(hook, performance.now() - at[hook]), JUST_AFTER);
  }
}
