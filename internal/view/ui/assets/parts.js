// Pieces that several pages show.
import { FILTER, RANGES, link, rangeOf, relink } from "./address.js";
import { el } from "./dom.js";
import { moment, number } from "./format.js";
import { refreshAll } from "./live.js";

/** @import { Query, View } from "./address.js" */
/** @import { Description } from "./api.js" */
/** @import { Child } from "./dom.js" */

/** @typedef {{total: number, from: number, to: number}} Piece the part of a long list that is shown */
/** @typedef {{key: string, n: number, label?: string}} Count */

/** The most rows that the binary gives at once. */
export const MAX_ROWS = 2000;

/**
 * A page's title, with the choice of time and the filter.
 * @param {View} view
 * @param {string} name
 */
export function heading(view, name) {
  const { since, until } = view.query;
  const custom = Boolean(since || until);
  const choice = (/** @type {string[]} */ [range, label]) => el("a", {
    href: relink(view, { range, since: undefined, until: undefined }),
    "aria-current": !custom && range === rangeOf(view),
  }, label);
  return el("div.heading", el("h1", name),
    FILTER.map((part) => view.query[part] && chip(view, `${part}: ${view.query[part]}`, part)),
    el("nav.choices", { "aria-label": "Time" },
      custom && el("span", { "aria-current": "true" }, `${moment(since)} – ${moment(until)}`), RANGES.map(choice)));
}

/**
 * Shows something that narrows the page, and removes it on a click.
 * @param {View} view
 * @param {string} label
 * @param {...string} names its parameters
 */
export function chip(view, label, ...names) {
  const without = Object.fromEntries(names.map((name) => [name, undefined]));
  return el("a.button", { href: relink(view, without), title: "Remove this filter" }, `${label} ✕`);
}

/**
 * A form whose fields go into the address.
 * @param {View} view
 * @param {string} classes
 * @param {...HTMLElement} fields
 */
export function searchForm(view, classes, ...fields) {
  const submit = (/** @type {SubmitEvent & {target: HTMLFormElement}} */ event) => {
    event.preventDefault();
    location.hash = relink(view, /** @type {Query} */ (Object.fromEntries(new FormData(event.target))));
  };
  return el(`form.search${classes}`, { role: "search", submit }, fields, el("button", "Search"));
}

/**
 * @param {View} view
 * @param {string} hint
 */
export const searchBox = (view, hint) =>
  el("input", { type: "search", name: "q", id: "q", value: view.query.q, placeholder: hint, "aria-label": hint });

/**
 * Says that a range holds nothing, and offers the whole log.
 * @param {View} view
 * @param {string} text
 */
export function nothing(view, text) {
  const limited = view.query.since || view.query.until || rangeOf(view) !== "all";
  const whole = relink(view, { range: "all", since: undefined, until: undefined });
  return el("p.empty", text, limited && [" ", el("a", { href: whole }, "Look at all time")]);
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
 * @param {{seq?: number}} record
 * @param {...(Child | Child[])} children
 */
export function toRecord(classes, { seq }, ...children) {
  if (!seq) return el(`div${classes}`, ...children);
  return el(`a.item${classes}`, { href: link("record", { seq }), id: `record-${seq}` }, ...children);
}

/**
 * A button that changes the address and draws the page again where the reader is.
 * @param {View} view
 * @param {string} label
 * @param {Record<string, string>} changes
 * @param {string} id
 */
export function inPlace(view, label, changes, id = "more") {
  const click = () => {
    Object.assign(view.query, changes);
    history.replaceState(history.state, "", link(view.page, view.query));
    void refreshAll();
  };
  return el("button", { type: "button", id, click }, label);
}

/**
 * Shows more of a long list: on the same page while they fit, and then on the next.
 * @param {View} view
 * @param {number} shown
 * @param {Query} next where the next page starts
 */
export function more(view, shown, next) {
  if (shown < MAX_ROWS) return inPlace(view, "Show more", { limit: String(Math.min(2 * shown, MAX_ROWS)) });
  return el("a.button", { href: relink(view, { ...next, limit: MAX_ROWS }) }, "Next page");
}

/**
 * Says how much of a list is shown, and leads to the rest.
 * @param {View} view
 * @param {Piece} piece
 */
export const rest = (view, { total, from, to }) => to - from < total && el("div.more",
  el("span.muted", `${number(from + 1)} to ${number(to)} of ${number(total)}`),
  to < total && more(view, to - from, { skip: to }));
