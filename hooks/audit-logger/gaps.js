// Counts lost events until the log can be told about them.
import fs from "node:fs";
import { ownPath } from "./host.js";
import { isLogged, newId } from "./stream.js";

/** @import { Host } from "./host.js" */
/** @import { Stream } from "./stream.js" */

/** @typedef {{count: number, reason: string, from: string, to: string}} Gap */

/** A gap that an exiting process could not record waits in a file of this name. It holds nothing of the events. */
const NOTE = /^gap-([0-9a-f]{32})\.json$/;

export class Gaps {
  /** @type {Map<string, Gap>} by reason */
  #open = new Map();

  /**
   * Counts one lost event.
   * @param {string} ts
   * @param {string} reason
   */
  add(ts, reason) {
    const gap = this.#open.get(reason) ?? { count: 0, reason, from: ts, to: ts };
    gap.count++;
    if (ts < gap.from) gap.from = ts;
    if (ts > gap.to) gap.to = ts;
    this.#open.set(reason, gap);
  }

  /**
   * Sends what has been counted to the log.
   * @param {Host} host
   * @param {Stream} stream
   */
  report(host, stream) {
    for (const json of this.#take(host)) stream.send(json);
  }

  /**
   * Leaves what has been counted on disk, for the next gateway to report.
   * @param {Host} host
   */
  save(host) {
    for (const json of this.#take(host)) {
      try {
        fs.writeFileSync(ownPath(host, `gap-${newId()}.json`), json, { mode: 0o600, flag: "wx" });
      } catch {
        // The disk may be the trouble. The gateway's log has the count.
      }
    }
  }

  /** @param {Host} host */
  #take(host) {
    const gaps = [...this.#open.values()];
    this.#open.clear();
    return gaps.map((gap) => {
      host.log(`lost ${gap.count} event${gap.count === 1 ? "" : "s"} from ${gap.from} to ${gap.to}: ${gap.reason}`);
      return JSON.stringify({ hook: "audit_gap", event: gap });
    });
  }
}

/**
 * Reports the gaps that earlier processes saved. The file's name is the event's id, so two gateways make one record.
 * @param {Host} host
 * @param {Stream} stream
 */
export async function reportSaved(host, stream) {
  for (const name of await fs.promises.readdir(ownPath(host)).catch(() => [])) {
    const id = NOTE.exec(name)?.[1];
    if (!id) continue;
    const file = ownPath(host, name);
    try {
      const { event } = JSON.parse(await fs.promises.readFile(file, "utf8"));
      const reply = await stream.send(JSON.stringify({ hook: "audit_gap", event }), id);
      if (isLogged(reply)) await fs.promises.rm(file, { force: true });
    } catch (error) {
      host.log(`cannot report the lost events noted in ${file}: ${error}`);
    }
  }
}
