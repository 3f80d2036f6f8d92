// The first page: is all well, and how much has been going on.
import { bounds, get, link, rangeOf } from "./api.js";
import { barChart } from "./chart.js";
import { el } from "./dom.js";
import { findingsSummary } from "./findings.js";
import { compact, count, day, dollars, hour, number, percent } from "./format.js";
import { heading, later, nothing } from "./parts.js";

/** @import { View } from "./api.js" */
/** @import { Bucket } from "./chart.js" */

/**
 * @typedef {object} Row totals of one group
 * @property {string} key
 * @property {number} calls
 * @property {number} errors
 * @property {number} blocked
 * @property {number} error_rate
 * @property {number} messages
 * @property {number} runs
 * @property {number} input_tokens
 * @property {number} output_tokens
 * @property {number} cost
 */

/** @typedef {{records: number, total: Row, groups: Record<string, Row[]>}} Report */

const MAX_BUCKETS = 1100;

/** @param {View} view */
export function overview(view) {
  const step = rangeOf(view)[0] === "24h" ? "hour" : "day";
  const report = get(view, "overview", { ...bounds(view), step });
  // The two checks read more than the charts do, so they wait their turn.
  const drawn = report.catch(() => {}).then(() => new Promise((done) => setTimeout(done, 100)));
  const chain = drawn.then(() => get(view, "chain"));
  return [
    heading(view, "Overview"),
    el("div.grid",
      el("section.card", later("Checking every record’s seal…", chain.then(chainStatus))),
      el("section.card", later("Reviewing what the agent did…", drawn.then(() => findingsSummary(view))))),
    later("Counting…", report.then((data) => (data.records ? figures(view, data, step) : nothing(view, "Nothing was recorded in this time.")))),
  ];
}

/** @param {{ok: boolean, summary: string, notes: string[], problems: {kind: string, file?: string, line?: number, message: string}[]}} chain */
function chainStatus({ ok, summary, notes, problems }) {
  const empty = problems.length === 1 && problems[0].kind === "empty";
  const [level, mark, title] = ok ? ["ok", "✓", "The log is intact"] : empty ? ["waiting", "–", "The log is empty"] : ["failed", "!", "The log does not verify"];
  const place = (/** @type {{file?: string, line?: number}} */ { file, line }) => (file ? `${file.split(/[\\/]/).pop()}${line ? `, line ${line}` : ""}: ` : "");
  return el("div.status", { "data-level": level, id: "chain" }, el("span.mark", { "aria-hidden": "true" }, mark),
    el("div", el("h2", title), ok && el("p.muted", summary),
      problems.slice(0, 5).map((problem) => el("p", place(problem), problem.message)),
      notes.map((note) => el("p.muted", note))));
}

/**
 * One bucket for each hour or day, also those in which nothing happened.
 * @param {View} view
 * @param {Row[]} rows
 * @param {"hour" | "day"} step
 * @returns {Bucket<Row>[]}
 */
function bucketsOf(view, rows, step) {
  const byTime = new Map(rows.filter(({ key }) => key).map((row) => [new Date(step === "day" ? `${row.key}T00:00` : row.key).getTime(), row]));
  const { since } = bounds(view);
  const first = since ? Date.parse(since) : Math.min(...byTime.keys());
  const from = new Date(since ? Date.now() : Math.max(...byTime.keys()));
  from.setHours(step === "day" ? 0 : from.getHours(), 0, 0, 0);
  const moved = (/** @type {Date} */ time, /** @type {number} */ by) =>
    new Date(step === "day" ? new Date(time).setDate(time.getDate() + by) : time.getTime() + by * 3_600_000);
  const buckets = [];
  for (let to = moved(from, 1); to.getTime() > first && buckets.length < MAX_BUCKETS; to = moved(to, -1)) {
    const start = moved(to, -1);
    buckets.unshift({ from: start, to, label: (step === "day" ? day : hour)(start), row: byTime.get(start.getTime()) });
  }
  return buckets;
}

/**
 * @param {View} view
 * @param {Report} report
 * @param {"hour" | "day"} step
 */
function figures(view, { total, groups }, step) {
  const buckets = bucketsOf(view, groups[step], step);
  const tile = (/** @type {string} */ label, /** @type {string} */ value, /** @type {string} */ note, /** @type {string} */ show) =>
    el("a.card.tile", { href: link("timeline", { range: view.query.range, show }) }, el("span.muted", label), el("strong", value), el("span.muted", note));
  const tokens = (/** @type {Row} */ row) => row.input_tokens + row.output_tokens;
  return [
    el("div.grid.four",
      tile("Actions", number(total.calls), `${number(total.blocked)} blocked`, "tools"),
      tile("Failed", percent(total.error_rate), count(total.errors, "action"), "problems"),
      tile("Messages", number(total.messages), count(total.runs, "agent turn"), "messages"),
      tile("Model cost", total.cost ? dollars(total.cost) : "–", `${compact(tokens(total))} tokens`, "")),
    barChart({ title: "Activity", width: 1100, buckets, format: compact, least: 2, series: [
      { name: "Actions", ink: "main", value: (row) => row.calls - row.errors - row.blocked },
      { name: "Failed", ink: "bad", value: (row) => row.errors },
      { name: "Blocked", ink: "warn", value: (row) => row.blocked },
    ] }),
    el("div.grid",
      barChart({ title: "Error rate", width: 520, buckets, format: percent, least: 0.02, series: [{ name: "Failed", ink: "bad", value: (row) => row.error_rate }] }),
      // A provider without prices reports no cost, and tokens are the next best thing.
      total.cost
        ? barChart({ title: "Token cost", width: 520, buckets, format: dollars, least: 0.02, series: [{ name: "Cost", ink: "second", value: (row) => row.cost }] })
        : barChart({ title: "Tokens", width: 520, buckets, format: compact, least: 2, series: [{ name: "Tokens", ink: "second", value: tokens }] }),
      ranking(view, "Most used tools", "tool", groups.tool),
      ranking(view, "Who set the agent to work", "sender", groups.sender)),
  ];
}

/**
 * @param {View} view
 * @param {string} title
 * @param {"tool" | "sender"} field
 * @param {Row[]} rows
 */
function ranking(view, title, field, rows) {
  const used = rows.filter(({ calls }) => calls);
  return el("section.card", el("h2", title), used.length === 0 && el("p.muted", "No actions in this time."), used.map(({ key, calls }) =>
    el(key ? "a.rank" : "div.rank", { href: key ? link("timeline", { range: view.query.range, show: "tools", [field]: key }) : undefined },
      el("span", key || (field === "sender" ? "Schedules and local use" : "Unnamed")),
      el("meter", { value: calls, max: used[0].calls, "aria-hidden": "true" }), el("span.end", number(calls)))));
}
