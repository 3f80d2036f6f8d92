// Every action and other record, newest first, searchable and live.
import { bounds, get, link } from "./api.js";
import { el } from "./dom.js";
import { count, date } from "./format.js";
import { failure, heading, later, more, nothing, row } from "./parts.js";

/** @import { Description, View } from "./api.js" */

/** @typedef {{rows: Description[], more: boolean, head: number, failed?: number, failure?: string}} Page */

const POLL_MS = 1500;
const FILTER = ["sender", "session", "tool", "target", "grep"];
const KINDS = [["", "Everything"], ["tools", "Actions"], ["messages", "Messages"], ["problems", "Problems"]];

/** @param {View} view */
export function timeline(view) {
  const { q, jq, show, limit } = view.query;
  const filter = Object.fromEntries(FILTER.map((name) => [name, view.query[name]]));
  const search = { q, jq, show, limit, ...filter, ...bounds(view) };
  const live = el("input", { type: "checkbox", id: "live", checked: !search.until });
  return [
    heading(view, "Timeline"),
    el("form.search", { role: "search", submit: (event) => submit(view, event) },
      el("input", { type: "search", name: "q", id: "q", value: q, placeholder: "Search for any words", "aria-label": "Search for words" }),
      el("input.mono", { name: "jq", id: "jq", value: jq, placeholder: 'jq, such as .tool == "exec"', "aria-label": "jq filter", spellcheck: "false" }),
      el("button", "Search")),
    el("div.heading",
      el("nav.choices", { "aria-label": "Kind" }, KINDS.map(([kind, label]) =>
        el("a", { href: link("timeline", { ...view.query, show: kind }), "aria-current": kind === (show ?? "") }, label))),
      FILTER.map((name) => view.query[name] &&
        el("a.button", { href: link("timeline", { ...view.query, [name]: undefined }), title: "Remove this filter" }, `${name}: ${view.query[name]} ✕`)),
      el("label", live, " Live")),
    later("Searching…", get(view, "timeline", search).then((/** @type {Page} */ page) => {
      const list = el("div", results(view, page));
      void follow(view, search, page, list, /** @type {HTMLInputElement} */ (live));
      return list;
    })),
  ];
}

/**
 * @param {View} view
 * @param {SubmitEvent & {target: HTMLFormElement}} event
 */
function submit(view, event) {
  event.preventDefault();
  const form = new FormData(event.target);
  location.hash = link("timeline", { ...view.query, limit: undefined, q: String(form.get("q")), jq: String(form.get("jq")) });
}

/**
 * @param {View} view
 * @param {Page} page
 */
function results(view, { rows, more: hasMore, failed, failure: why }) {
  return [
    failed ? el("p.muted", `The filter gave an error on ${count(failed, "record")}: ${why}`) : null,
    rows.length === 0 ? nothing(view, "No record matches.") : el("div.card.list", rows.flatMap((record, i) =>
      [date(record.ts) !== date(rows[i - 1]?.ts) && el("h2.day", date(record.ts)), row(record)])),
    hasMore && more(view, rows, "Show more"),
  ];
}

/**
 * An action comes again when its result does, and keeps its place.
 * @param {Description[]} fresh
 * @param {Description[]} shown
 */
function merge(fresh, shown) {
  const again = new Set(fresh.map(({ seq }) => seq));
  return [...fresh, ...shown.filter(({ seq }) => !again.has(seq))].sort((a, b) => (b.seq ?? 0) - (a.seq ?? 0));
}

/**
 * Adds new records until the user moves on.
 * @param {View} view
 * @param {import("./api.js").Query} search
 * @param {Page} page
 * @param {HTMLElement} list
 * @param {HTMLInputElement} live
 */
async function follow(view, search, page, list, live) {
  const room = Math.max(page.rows.length, 500);
  while (!view.signal.aborted) {
    await new Promise((done) => setTimeout(done, POLL_MS));
    if (!live.checked || document.hidden) continue;
    try {
      /** @type {Page} */
      const fresh = await get(view, "timeline", { ...search, after: page.head });
      // Without a number to go on from, or past a flood, the new page stands alone.
      const rows = fresh.more || page.head === 0 ? fresh.rows : merge(fresh.rows, page.rows);
      page = { ...page, head: fresh.head, rows: rows.slice(0, room), more: page.more || fresh.more || rows.length > room };
      if (fresh.rows.length === 0) continue;
      const focused = list.querySelector(":focus")?.getAttribute("href");
      list.replaceChildren(...el("div", results(view, page)).childNodes);
      [...list.querySelectorAll("a")].find((a) => a.getAttribute("href") === focused)?.focus({ preventScroll: true });
    } catch (error) {
      live.checked = false;
      list.prepend(failure(/** @type {Error} */ (error)));
    }
  }
}
