// Every action and other record, newest first, searchable and live.
import { question, relink } from "./address.js";
import { el } from "./dom.js";
import { clock, count, date } from "./format.js";
import { live } from "./live.js";
import {
  MAX_ROWS, chip, detail, heading, more, nothing, outcome, searchBox, searchForm, title, toRecord,
} from "./parts.js";

/** @import { Query, View } from "./address.js" */
/** @import { Description } from "./api.js" */

/** @typedef {{rows: Description[], next?: Query, hidden?: number, failed?: number, failure?: string}} Page */

const FIRST_ROWS = 100;
const KINDS = [
  ["", "Everything"], ["tools", "Actions"], ["messages", "Messages"], ["replies", "Replies"], ["problems", "Problems"],
];
/** The kinds that other pages lead to. */
const NARROW_KINDS = [
  ["failed", "Failed"], ["blocked", "Blocked"], ["unblocked", "Not blocked"], ["unprompted", "With no sender"],
  ["turns", "Turns"], ["model", "Model answers"],
];

/** @param {View} view */
export function timeline(view) {
  const { jq, show = "", named, by, effect, on, finding, rule, before } = view.query;
  const following = /** @type {HTMLInputElement} */ (el("input", { type: "checkbox", id: "live", checked: true }));
  const kinds = [...KINDS, ...NARROW_KINDS.filter(([kind]) => kind === show)];
  let room = 0;
  return [
    heading(view, "Timeline"),
    searchForm(view, "", searchBox(view, 'Search for words, or "a phrase"'), el("input.mono", {
      name: "jq", id: "jq", value: jq, placeholder: 'jq, such as .tool == "exec"', "aria-label": "jq filter",
      spellcheck: "false", autocapitalize: "off",
    })),
    el("div.heading",
      el("nav.choices", { "aria-label": "Kind" }, kinds.map(([kind, label]) =>
        el("a", { href: relink(view, { show: kind }), "aria-current": kind === show }, label))),
      named && chip(view, `tool: ${named}`, "named"),
      by && chip(view, `by: ${by}`, "by"),
      effect && chip(view, `${effect}: ${on}`, "effect", "on"),
      finding && chip(view, `finding: ${rule}`, "finding", "rule"),
      before && chip(view, "older rows", "before"),
      el("label", following, " Live")),
    live({
      endpoint: "timeline",
      signal: view.signal,
      waiting: "Searching…",
      paused: () => !following.checked,
      query() {
        // New rows must not push those that are being read off the end.
        if (scrollY > 0 && leavesLittleRoom()) room = Math.min(rowsShown() + FIRST_ROWS, MAX_ROWS);
        return { ...question(view), limit: Math.max(room, Number(view.query.limit) || 0) || undefined };
      },
      draw: (page) => results(view, page),
    }),
  ];
}

const rowsShown = () => document.querySelectorAll(".row").length;
const leavesLittleRoom = () => document.documentElement.scrollHeight - scrollY < 3 * innerHeight;

/** @param {Description} record */
const row = (record) => toRecord(".row", record,
  el("time", clock(record.ts)), el("span.who", record.who), title(record), detail(record),
  el("span.end", outcome(record)));

/**
 * @param {View} view
 * @param {Page} page
 */
function results(view, { rows, next, hidden = 0, failed = 0, failure }) {
  const days = rows.map(({ ts }) => date(ts));
  const list = rows.flatMap((record, i) => [days[i] !== days[i - 1] && el("h2.day", days[i]), row(record)]);
  return [
    hidden > 0 && el("p.notice",
      `The content of ${count(hidden, "row")} could not be searched: it is erased, left out or encrypted.`),
    failed > 0 && el("p.notice", `The filter gave an error on ${count(failed, "record")}: ${failure}`),
    rows.length === 0 ? nothing(view, "Nothing that could be read matches.") : el("div.card.list", list),
    rows.length > 0 && el("div.more",
      el("span.muted", count(rows.length, "row")), next && more(view, rows.length, next)),
  ];
}
