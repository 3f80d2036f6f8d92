// Keeps what a page shows true: each part is asked for again when the log changes.
import { get } from "./api.js";
import { el } from "./dom.js";
import { place, returnTo } from "./place.js";

/** @import { Query } from "./address.js" */
/** @import { Answer } from "./api.js" */
/** @import { Child } from "./dom.js" */

/**
 * @typedef {object} Part a piece of a page that is drawn from one answer
 * @property {string} endpoint
 * @property {() => Query} query
 * @property {(data: any, answer: Answer) => Child | Child[]} draw
 * @property {string} waiting what to say until then
 * @property {AbortSignal} [signal] ends it
 * @property {() => boolean} [paused] it then follows only edits and erasures
 * @property {boolean} [dated] it shows the time of its answer, and is quiet about what could not be read
 * @property {(wasAtEnd: boolean) => void} [drawn]
 */

/** A part is asked for again after this long even if the log seems the same. */
const MAX_AGE_MS = 30_000;

/** @type {Set<Slot>} */
const slots = new Set();

/** @param {Error} error */
export const failure = (error) => el("pre.notice.bad", { role: "alert" }, error.message);

/** @param {Answer} answer */
const notes = ({ damaged, encrypted }) => [
  damaged && el("p.notice", "Some lines of the log are damaged, and could not be read or searched. ",
    "Run `audit-logger verify` to see where."),
  encrypted && el("p.notice", "Some content is encrypted. Start the dashboard with --identity to read it."),
];

class Slot {
  element = el("div.slot");
  /** The answer that is on show, as JSON. */
  shown = "";
  askedAt = 0;
  outdated = false;
  /** @type {AbortController | undefined} */
  asking;

  /** @param {Part} part */
  constructor(part) {
    this.part = part;
    this.clear();
    slots.add(this);
    part.signal?.addEventListener("abort", () => {
      slots.delete(this);
      this.asking?.abort();
    });
    this.first = this.refresh();
  }

  clear() {
    this.shown = "";
    this.element.replaceChildren(el("p.waiting", { role: "status" }, this.part.waiting));
  }

  async refresh() {
    this.asking?.abort();
    const asking = new AbortController();
    [this.asking, this.askedAt, this.outdated] = [asking, Date.now(), false];
    try {
      const answer = await get(this.part.endpoint, this.part.query(), asking.signal);
      if (!asking.signal.aborted) this.show(answer);
    } catch (error) {
      if (asking.signal.aborted) return;
      this.shown = "";
      this.element.replaceChildren(failure(/** @type {Error} */ (error)));
    }
    if (this.asking === asking) this.asking = undefined;
  }

  /** @param {Answer} answer */
  show(answer) {
    const { dated, draw, drawn } = this.part;
    const shown = JSON.stringify({ ...answer, as_of: dated && answer.as_of });
    if (shown === this.shown) return;
    const [before, wasAtEnd] = [place(), scrollY + innerHeight > document.documentElement.scrollHeight - 40];
    const content = draw(answer.data, answer);
    this.shown = shown;
    this.element.replaceChildren(...el("div", !dated && notes(answer), content).childNodes);
    returnTo(before);
    drawn?.(wasAtEnd);
  }
}

/**
 * Returns an element that shows a part, and goes on doing so.
 * @param {Part} part
 */
export const live = (part) => new Slot(part).element;

/** Resolves when every part has been drawn once. */
export const allDrawn = () => Promise.all([...slots].filter(({ part }) => part.signal).map(({ first }) => first));

/** Asks for every part again, now. */
export const refreshAll = () => Promise.all([...slots].map((slot) => slot.refresh()));

/**
 * Takes in that the log has grown, or has not.
 * @param {boolean} grown
 */
export function follow(grown) {
  for (const slot of slots) {
    slot.outdated ||= grown || Date.now() - slot.askedAt > MAX_AGE_MS;
    if (slot.outdated && !slot.asking && !slot.part.paused?.()) void slot.refresh();
  }
}

/** Takes in that the log was edited or erased: what is on show goes at once, however long its successor takes. */
export async function startOver() {
  const before = place();
  for (const slot of slots) slot.clear();
  const address = location.hash;
  await refreshAll();
  if (location.hash === address) returnTo(before);
}
