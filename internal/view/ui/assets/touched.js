// The files, hosts and recipients that actions touched.
import { across, question, relink } from "./address.js";
import { el } from "./dom.js";
import { count, number } from "./format.js";
import { live } from "./live.js";
import { heading, nothing, rest, searchBox, searchForm } from "./parts.js";

/** @import { View } from "./address.js" */
/** @import { Count, Piece } from "./parts.js" */

/** @typedef {{effect: string, target: string, calls: number, blocked?: boolean}} Thing */

const EFFECTS = new Map([
  ["send", "Sent to"], ["delete", "Deleted"], ["write", "Written"],
  ["change", "Changed"], ["fetch", "Fetched"], ["read", "Read"],
]);

/** @param {View} view */
export const touched = (view) => [
  heading(view, "Touched"),
  searchForm(view, ".one", searchBox(view, "Search for a file, host or recipient")),
  live({
    endpoint: "touched",
    signal: view.signal,
    waiting: "Reading…",
    query: () => question(view),
    draw: (data) => list(view, data),
  }),
];

/**
 * @param {View} view
 * @param {{things: Thing[], part: Piece, effects: Count[]}} data
 */
function list(view, { things, part, effects }) {
  const choice = (/** @type {string} */ effect, /** @type {string} */ label) =>
    el("a", { href: relink(view, { effect }), "aria-current": effect === (view.query.effect ?? "") }, label);
  const choices = [...EFFECTS].flatMap(([effect, label]) =>
    effects.filter(({ key }) => key === effect).map(({ n }) => choice(effect, `${label} ${number(n)}`)));
  return [
    el("div.heading", el("nav.choices", { "aria-label": "Effect" }, choice("", "Everything"), choices)),
    things.length === 0 && nothing(view, "Nothing was touched in this time."),
    things.length > 0 && el("div.card.list", things.map((each) => thing(view, each))),
    rest(view, part),
  ];
}

/**
 * @param {View} view
 * @param {Thing} touchedThing
 */
function thing(view, { effect, target, calls, blocked }) {
  const href = across(view, "timeline", { effect, on: target, show: blocked ? "blocked" : "unblocked" });
  return el(target ? "a.item.thing" : "div.thing", target && { href, id: href },
    el("span.badge", effect),
    target ? el("code", target) : el("span.muted", "Too many others to list: choose a shorter time"),
    el("span.end.muted", blocked && el("span.badge", { "data-level": "blocked" }, "blocked"),
      " ", count(calls, "action")));
}
