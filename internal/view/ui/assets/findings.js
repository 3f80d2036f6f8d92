// What the security review found.
import { bounds, get, link } from "./api.js";
import { el } from "./dom.js";
import { count, moment, number } from "./format.js";
import { heading, later, nothing } from "./parts.js";

/** @import { View } from "./api.js" */

/**
 * @typedef {object} Finding
 * @property {string} kind
 * @property {string} rule
 * @property {"low" | "medium" | "high"} severity
 * @property {string} reason
 * @property {string} [technique]
 * @property {number} count
 * @property {number} [blocked]
 * @property {number[]} [seqs]
 * @property {string} [last]
 * @property {string[]} [who]
 * @property {string} [detail]
 * @property {string} [evidence]
 * @property {{seq: number, tool: string, detail?: string, sentence?: string}[]} [untrusted]
 */

/** @typedef {{findings: Finding[], counts: Record<string, number>, calls: number}} Report */

/**
 * A reason says what something did or is. This gives it its subject.
 * @param {Finding} found
 */
function sentence({ kind, reason, who }) {
  if (kind === "sender" && who?.length) return `${who.join(", ")} ${reason}`;
  return kind === "injection" ? `Likely prompt injection: ${reason}` : reason.charAt(0).toUpperCase() + reason.slice(1);
}

/** @param {View} view */
export function findings(view) {
  const list = get(view, "findings", bounds(view)).then((/** @type {Report} */ { findings: all, counts, calls }) => {
    const total = Object.values(counts).reduce((a, b) => a + b, 0);
    return total === 0 ? nothing(view, `Nothing stands out among ${count(calls, "action")}.`) : [
      el("p.muted", `${count(total, "finding")} among ${count(calls, "action")}, the most urgent first.`,
        total > all.length && ` The first ${number(all.length)} are shown.`),
      el("div.card.list", all.map(finding)),
    ];
  });
  return [heading(view, "Findings"), later("Reviewing what the agent did…", list)];
}

/** @param {Finding} found */
function finding(found) {
  const { rule, severity, technique, count: times, blocked, seqs, last, who, detail, evidence, untrusted } = found;
  const seq = seqs?.at(-1);
  const source = untrusted?.[0];
  return el(seq ? "a.item.finding" : "div.finding", { href: seq ? link("record", { seq }) : undefined },
    el("span.line", el("span.badge", { "data-level": severity }, severity), el("strong", sentence(found)), el("time.end", moment(last))),
    (evidence || detail) && el("pre", evidence || detail),
    source && el("span.quote", `Steered by ${source.tool}: `, el("code", source.sentence)),
    el("span.muted", [who?.length && `By ${who.join(", ")}`, times > 1 && count(times, "time"), blocked && `${number(blocked)} blocked`, rule, technique]
      .filter(Boolean).join(" · ")));
}

/**
 * The overview's card.
 * @param {View} view
 */
export async function findingsSummary(view) {
  /** @type {Report} */
  const { findings: all, counts: { high = 0, medium = 0, low = 0 }, calls } = await get(view, "findings", bounds(view));
  const urgent = high + medium;
  return el("a.status", { href: link("findings", { range: view.query.range }), "data-level": high ? "high" : medium ? "medium" : "ok" },
    el("span.mark", { "aria-hidden": "true" }, urgent ? "!" : "✓"),
    el("div", el("h2", urgent ? `${count(urgent, "finding")} to look at` : "Nothing needs your attention"),
      all.slice(0, Math.min(urgent, 2)).map((found) =>
        el("span.line", el("span.badge", { "data-level": found.severity }, found.severity), el("span.detail", sentence(found)))),
      urgent === 0 && el("p.muted", `${count(calls, "action")} reviewed`, low > 0 && `, with ${count(low, "minor finding")}`)));
}
