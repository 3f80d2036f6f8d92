// Pieces that several pages show.
import { RANGES, link, rangeOf } from "./api.js";
import { el } from "./dom.js";
import { clock, moment } from "./format.js";

/** @import { Description, View } from "./api.js" */
/** @import { Child } from "./dom.js" */

/**
 * A page's title, with the choice of time.
 * @param {View} view
 * @param {string} name
 */
export function heading(view, name) {
  const { since, until, limit: _limit, ...rest } = view.query;
  const custom = Boolean(since || until);
  return el("div.heading", el("h1", name),
    el("nav.choices", { "aria-label": "Time" },
      custom && el("span", { "aria-current": "true" }, `${moment(since)} – ${moment(until)}`),
      RANGES.map(([range, label]) =>
        el("a", { href: link(view.page, { ...rest, range }), "aria-current": !custom && range === rangeOf(view)[0] }, label))));
}

/**
 * Shows a note until the content is there, or why it did not come.
 * @param {string} waiting
 * @param {Promise<Child | Child[]>} content
 */
export function later(waiting, content) {
  const slot = el("p.waiting", { role: "status" }, waiting);
  content.then(
    (children) => slot.replaceWith(...el("div", children).childNodes),
    (error) => error.name !== "AbortError" && slot.replaceWith(failure(error)));
  return slot;
}

/** @param {Error} error */
export const failure = (error) => el("pre.notice.bad", { role: "alert" }, error.message);

/**
 * Says that a range holds nothing, and offers the whole log.
 * @param {View} view
 * @param {string} text
 */
export function nothing(view, text) {
  const { since, until, ...rest } = view.query;
  const limited = since || until || rangeOf(view)[0] !== "all";
  return el("p.empty", text, limited && [" ", el("a", { href: link(view.page, { ...rest, range: "all" }) }, "Look at all time")]);
}

/** @param {{outcome?: string, level?: string}} record */
export const outcome = ({ outcome: text, level }) => text && el("span.badge", { "data-level": level }, text);

/** @param {Description} record */
export const title = (record) =>
  el("strong", record.title, record.event === "tool_result" && !record.action && el("span.muted", " result"));

/** @param {Description} record */
export function detail({ detail: text, hidden, tool, error }) {
  if (hidden) return el("span.detail.muted", `Content ${hidden}`);
  return el(tool ? "code.detail" : "span.detail", [text, error].filter(Boolean).join(" → "));
}

/**
 * A link to a record. An older logger's line has no number, and so no page.
 * @param {string} classes
 * @param {Description} record
 * @param {...(Child | Child[])} children
 */
export function toRecord(classes, { seq }, ...children) {
  return seq ? el(`a.item${classes}`, { href: link("record", { seq }) }, ...children) : el(`div${classes}`, ...children);
}

/** @param {Description} record */
export function row(record) {
  return toRecord(".row", record, el("time", clock(record.ts)), el("span.who", record.who), title(record), detail(record),
    el("span.end", outcome(record)));
}

/**
 * A link that shows more of a long list, up to what the binary gives at once.
 * @param {View} view
 * @param {Description[]} rows newest first
 * @param {string} label
 */
export function more(view, rows, label) {
  const oldest = new Date(rows.at(-1)?.ts ?? NaN).getTime();
  const next = rows.length < 2000 || Number.isNaN(oldest)
    ? { limit: rows.length * 2 }
    : { limit: undefined, until: new Date(oldest + 1).toISOString() };
  return el("a.button.more", { href: link(view.page, { ...view.query, ...next }) }, label);
}
