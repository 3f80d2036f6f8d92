// Keeps one `audit-logger ship --follow` running beside the gateway. It also has the log time-stamped.
import { startChild } from "./child.js";

/** @import { Child, Ending } from "./child.js" */
/** @import { Host } from "./host.js" */

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 60_000;

export class Shipper {
  /** @type {Child | undefined} */
  #child;
  /** @type {NodeJS.Timeout | undefined} */
  #pause;
  #pauseMs = FIRST_PAUSE_MS;
  /** @type {"run" | "stop" | "restart"} what is wanted of the present child */
  #wanted = "stop";
  #owner;

  /** @param {{host: Host}} owner */
  constructor(owner) {
    this.#owner = owner;
  }

  /** Starts the shipper, unless it is running or about to be. */
  start() {
    if (this.#child && this.#wanted === "stop") this.#wanted = "restart";
    if (this.#child || this.#pause) return;
    this.#wanted = "run";
    const since = performance.now();
    this.#child = startChild(this.#owner.host, ["ship", "--follow", "--until-stdin-closes"], {
      stdout() {},
      stderr: (line) => this.#owner.host.log(`ship: ${line}`),
      exit: (ending) => this.#ended(ending, performance.now() - since),
    });
  }

  /** Asks the shipper to send what is left and exit. The end of this process does the same. */
  stop() {
    this.#wanted = "stop";
    clearTimeout(this.#pause);
    this.#pause = undefined;
    this.#child?.end();
  }

  /** Replaces a running shipper, once it has sent what is left. */
  restart() {
    if (!this.#child || this.#wanted !== "run") return;
    this.#wanted = "restart";
    this.#child.end();
  }

  /**
   * @param {Ending} ending
   * @param {number} livedMs
   */
  #ended({ clean, why }, livedMs) {
    this.#child = undefined;
    if (this.#wanted === "restart") return this.start();
    if (this.#wanted === "stop" || clean) return;
    if (livedMs > LONGEST_PAUSE_MS) this.#pauseMs = FIRST_PAUSE_MS;
    this.#owner.host.log(`${why}; shipping resumes in ${this.#pauseMs / 1000} s`);
    this.#pause = setTimeout(() => {
      this.#pause = undefined;
      this.start();
    }, this.#pauseMs).unref();
    this.#pauseMs = Math.min(2 * this.#pauseMs, LONGEST_PAUSE_MS);
  }
}
