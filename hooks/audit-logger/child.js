// Starts the binary as a background child.
import { spawn } from "node:child_process";
import { command } from "./host.js";

/** @import { Socket } from "node:net" */
/** @import { Host } from "./host.js" */

/**
 * @typedef {object} Child
 * @property {(text: string) => void} write
 * @property {() => void} end closes its stdin, which asks it to finish its work and exit
 * @property {() => void} kill
 */

/**
 * @typedef {object} Ending
 * @property {boolean} started false when the program could not be run at all
 * @property {boolean} clean it exited with status 0
 * @property {string} why for the gateway's log
 */

/**
 * Starts a subcommand that never keeps this process from exiting. `exit` is called once, later, after the last line.
 * @param {Host} host
 * @param {string[]} args
 * @param {{stdout(line: string): void, stderr(line: string): void, exit(ending: Ending): void}} on
 * @returns {Child}
 */
export function startChild(host, args, on) {
  const [program, argv] = command(host, ...args);
  let ended = false;
  /** @param {Ending} ending */
  const finish = (ending) => {
    if (!ended) on.exit(ending);
    ended = true;
  };
  /** @param {any} error */
  const cannotRun = (error) => finish({
    started: false,
    clean: false,
    why: `cannot run ${program} (${error.code ?? error.message}); run "audit-logger install"`,
  });

  try {
    const child = spawn(program, argv, { windowsHide: true });
    child.on("error", cannotRun);
    child.on("close", (status, signal) =>
      finish({ started: true, clean: status === 0, why: `"${args[0]}" ended with ${signal ?? `status ${status}`}` }));
    child.unref();
    for (const pipe of /** @type {Socket[]} */ ([child.stdin, child.stdout, child.stderr])) {
      // A broken pipe means that the child is gone, which "close" reports.
      pipe.on("error", () => {}).unref();
    }
    eachLine(child.stdout, on.stdout);
    eachLine(child.stderr, on.stderr);
    return {
      write: (text) => void child.stdin.write(text),
      end: () => void child.stdin.end(),
      kill: () => void child.kill("SIGKILL"),
    };
  } catch (error) {
    // Node throws some spawn errors, such as ENOTDIR and ENOMEM, and emits the others.
    process.nextTick(cannotRun, error);
    return { write() {}, end() {}, kill() {} };
  }
}

/**
 * Unlike node:readline, this leaves out a last line that a dying child did not finish.
 * @param {import("node:stream").Readable} pipe
 * @param {(line: string) => void} handle
 */
function eachLine(pipe, handle) {
  let rest = "";
  pipe.setEncoding("utf8").on("data", (text) => {
    const lines = (rest + text).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) if (line) handle(line);
  });
}

/**
 * A timer that first lets waiting input be read, so that a gateway that was itself stalled does not blame its child.
 * @param {number} ms
 * @param {() => void} expire
 */
export function afterInput(ms, expire) {
  return setTimeout(() => setImmediate(expire), ms);
}
