// The first page: is all well, and how much has been going on. Each number leads to the rows that it counts.
import { across, bounds, question } from "./address.js";
import { bucketsOf, sum } from "./buckets.js";
import { barChart } from "./chart.js";
import { el } from "./dom.js";
import { findingsSummary } from "./findings.js";
import { compact, count, dollars, fineDollars, finePercent, number, percent } from "./format.js";
import { live } from "./live.js";
import { heading, nothing } from "./parts.js";
import { sealCard } from "./status.js";

/** @import { Query, View } from "./address.js" */
/** @import { Figures, Quarter } from "./buckets.js" */
/** @import { Bucket } from "./chart.js" */
/** @import { Count } from "./parts.js" */

/** @typedef {{rows: number, total: Partial<Figures>, quarters: Quarter[], tools: Count[], people: Count[]}} Summary */

const FIRST_RANKS = 8;

/** @param {View} view */
export function overview(view) {
  const figures = live({
    endpoint: "overview",
    signal: view.signal,
    waiting: "Counting…",
    query: () => question(view),
    draw: (/** @type {Summary} */ data) => (data.rows
      ? [tiles(view, sum([data.total])), ...charts(view, data)]
      : nothing(view, "Nothing was recorded in this time.")),
  });
  const checks = el("div.grid", el("section.card", sealCard(view)), el("section.card", findingsSummary(view)));
  return [heading(view, "Overview"), checks, figures];
}

/** @param {Figures} row */
const errorRate = ({ errors, calls }) => (calls ? errors / calls : 0);

/**
 * @param {View} view
 * @param {Figures} total
 */
function tiles(view, total) {
  const to = (/** @type {string} */ show) => ({ href: across(view, "timeline", { show }) });
  /** @type {(label: string, value: string, show: string, note: string, noteShows: string) => HTMLElement} */
  const tile = (label, value, show, note, noteShows) => el("div.card.tile",
    el("a", to(show), el("span.muted", label), el("strong", value)), el("a.muted", to(noteShows), note));
  return el("div.grid.four",
    tile("Actions", number(total.calls), "tools", `${number(total.blocked)} blocked`, "blocked"),
    tile("Failed", number(total.errors), "failed", `${percent(errorRate(total))} of actions`, "failed"),
    tile("Messages", number(total.messages), "messages", count(total.runs, "agent turn"), "turns"),
    tile("Model cost", total.cost ? dollars(total.cost) : "–", "model", `${compact(total.tokens)} tokens`, "model"));
}

/**
 * @param {View} view
 * @param {Summary} summary
 */
function charts(view, { total, quarters, tools, people }) {
  const buckets = bucketsOf(quarters, bounds(view));
  const rowsOf = (/** @type {string} */ show) => (/** @type {Bucket<Figures>} */ { from, to }) =>
    across(view, "timeline", { show, range: undefined, since: from.toISOString(), until: to.toISOString() });
  const activity = barChart({
    title: "Activity", width: 1050, buckets, href: rowsOf("tools"), brief: compact, exact: number, least: 2,
    series: [
      { name: "Other actions", ink: "main", value: (row) => row.calls - row.errors - row.blocked },
      { name: "Failed", ink: "bad", value: (row) => row.errors },
      { name: "Blocked", ink: "warn", value: (row) => row.blocked },
    ],
  });
  const errors = barChart({
    title: "Error rate", width: 470, buckets, href: rowsOf("failed"), brief: percent, exact: finePercent, least: 0.02,
    series: [{ name: "Failed", ink: "bad", value: errorRate }],
  });
  // A provider without prices reports no cost, and tokens are the next best thing.
  const unit = total.cost
    ? { title: "Token cost", brief: dollars, exact: fineDollars, least: 0.02 }
    : { title: "Tokens", brief: compact, exact: number, least: 2 };
  const usage = barChart({
    ...unit, width: 470, buckets, href: rowsOf("model"),
    series: [{ name: unit.title, ink: "second", value: (row) => (total.cost ? row.cost : row.tokens) }],
  });
  return [activity, el("div.grid", errors, usage,
    ranking(view, "Most used tools", tools, (key) => ({ named: key })),
    ranking(view, "Who set the agent to work", people, (key) => (key ? { by: key } : { show: "unprompted" })))];
}

/**
 * @param {View} view
 * @param {string} title
 * @param {Count[]} counts
 * @param {(key: string) => Query} picks
 */
function ranking(view, title, counts, picks) {
  const ranks = counts.map(({ key, n, label }) =>
    el("a.rank", { href: across(view, "timeline", { show: "tools", ...picks(key) }) },
      el("span", label || key || "Schedules and local use"),
      el("meter", { value: n, max: counts[0].n, "aria-hidden": "true" }),
      el("span.end", number(n))));
  const others = ranks.slice(FIRST_RANKS);
  return el("section.card", el("h2", title),
    ranks.length === 0 && el("p.muted", "No actions in this time."),
    ranks.slice(0, FIRST_RANKS),
    others.length > 0 && el("details", { id: `all-${title}` }, el("summary", `${number(others.length)} more`), others));
}
