// What the security review found, for triage.
import { acknowledge } from "./acknowledge.js";
import { across, link, question, relink } from "./address.js";
import { el, marked } from "./dom.js";
import { count, moment, number } from "./format.js";
import { live } from "./live.js";
import { heading, nothing, rest } from "./parts.js";

/** @import { View } from "./address.js" */
/** @import { Count, Piece } from "./parts.js" */

/**
 * @typedef {object} Finding
 * @property {string} kind
 * @property {string} rule
 * @property {"low" | "medium" | "high"} severity
 * @property {string} reason
 * @property {string} [technique]
 * @property {string[]} [also]
 * @property {string} [usual]
 * @property {number} count
 * @property {number} [blocked]
 * @property {number} [seq] of the occurrence that is shown
 * @property {string} [ts]
 * @property {string} [last]
 * @property {string[]} [who]
 * @property {string[]} [people]
 * @property {string} [detail]
 * @property {string} [evidence]
 * @property {{seq: number, tool: string, detail?: string, sentence?: string}[]} [untrusted]
 * @property {{seq: number, ts: string, by: string, note?: string, always?: boolean}} [ack]
 */

/**
 * @typedef {object} Report
 * @property {Finding[]} findings
 * @property {Piece} part
 * @property {Record<string, Count[]>} counts by state, severity, rule and person
 * @property {number} calls
 * @property {number} silenced
 * @property {boolean} writable
 */

const SEVERITIES = ["high", "medium", "low"];
const WAITING = "Reviewing what the agent did…";

/** @type {(counts: Count[], wanted: string) => number} */
const countOf = (counts, wanted) => counts.find(({ key }) => key === wanted)?.n ?? 0;

/**
 * A reason says what something did or is. This gives it its subject.
 * @param {Finding} found
 */
function sentence({ kind, reason, who }) {
  if (kind === "sender" && who?.length) return `${who.join(", ")} ${reason}`;
  return kind === "injection" ? `Likely prompt injection: ${reason}` : reason.charAt(0).toUpperCase() + reason.slice(1);
}

/** @param {View} view */
export const findings = (view) => [
  heading(view, "Findings"),
  live({
    endpoint: "findings",
    signal: view.signal,
    waiting: WAITING,
    query: () => ({ state: "open", ...question(view) }),
    draw: (report) => triage(view, report),
  }),
];

/**
 * @param {View} view
 * @param {Report} report
 */
function triage(view, { findings: shown, part, counts, calls, silenced, writable }) {
  const inOrder = (/** @type {Count[]} */ all, /** @type {string[]} */ keys) =>
    keys.map((key) => ({ key, n: countOf(all, key) }));
  return el("div.triage",
    el("nav.facets", { "aria-label": "Filters" },
      facet(view, "state", inOrder(counts.state, ["open", "acknowledged"])),
      facet(view, "severity", inOrder(counts.severity, SEVERITIES)),
      facet(view, "rule", counts.rule),
      facet(view, "person", counts.person)),
    el("div.slot",
      el("p.muted", `${count(part.total, "finding")} among ${count(calls, "action")}, the most urgent first.`,
        silenced > 0 && ` ${number(silenced)} more silenced by review.silence in the config.`),
      shown.length === 0 && nothing(view, "There is no such finding in this time."),
      shown.length > 0 && el("div.card.list", shown.map((found) => finding(view, found, writable))),
      rest(view, part)));
}

/**
 * The values of one way to sort findings. A click chooses one, and another lets go of it.
 * @param {View} view
 * @param {string} name
 * @param {Count[]} counts
 */
function facet(view, name, counts) {
  const chosen = view.query[name] ?? (name === "state" ? "open" : "");
  const values = !chosen || counts.some(({ key }) => key === chosen) ? counts : [{ key: chosen, n: 0 }, ...counts];
  const choice = (/** @type {Count} */ { key, n }) =>
    el("a", { href: relink(view, { [name]: key === chosen ? undefined : key }), "aria-current": key === chosen },
      el("span", key), el("span.end.muted", number(n)));
  return values.length > 0 && el("details.facet", { id: `by-${name}`, open: innerWidth > 820 },
    el("summary", `By ${name}`, chosen && `: ${chosen}`), values.map(choice));
}

/**
 * The whole command, with the part that met the rule marked.
 * @param {Finding} found
 */
function subject({ detail = "", evidence = "" }) {
  const at = evidence ? detail.indexOf(evidence) : -1;
  if (at >= 0) return el("pre", marked(detail, at, evidence.length));
  return (detail || evidence) && el("pre", detail, detail && evidence && "\n", evidence && el("mark", evidence));
}

/**
 * @param {View} view
 * @param {Finding} found
 * @param {boolean} writable
 */
function finding(view, found, writable) {
  const { rule, severity, technique, also = [], usual, count: times, blocked, seq, people, ack } = found;
  const id = `${rule}-${seq ?? found.detail}`;
  const facts = [
    people ? `By ${people.join(", ")}` : found.who?.join(", "),
    blocked && `${number(blocked)} blocked`, usual, rule, also.length > 0 && `also ${also.join(", ")}`, technique,
  ];
  const every = across(view, "timeline", { finding: seq, rule });
  const open = () => acknowledge(found, sentence(found));
  return el("article.finding",
    el(seq ? "a.item" : "div.item", { id, href: seq && link("record", { seq }) },
      el("span.line", el("span.badge", { "data-level": severity }, severity), el("strong", sentence(found)),
        el("time.end", moment(found.ts ?? found.last))),
      subject(found)),
    found.untrusted?.map((source) => el("a.quote", { href: link("record", { seq: source.seq, steered: seq }) },
      `Steered by ${source.tool} `, source.detail, source.sentence && [": ", el("code", source.sentence)])),
    ack && el("p", el("a", { href: link("record", { seq: ack.seq }) }, "Acknowledged", ack.always && " for good"),
      ` by ${ack.by}, ${moment(ack.ts)}: `, ack.note),
    el("div.line",
      el("span.muted", times > 1 && [el(seq ? "a.link" : "span", { href: seq && every }, count(times, "time")), " · "],
        facts.filter(Boolean).join(" · ")),
      writable && !ack && Boolean(seq) && el("button.end", { id: `close-${id}`, click: open }, "Acknowledge")));
}

/**
 * The overview's card.
 * @param {View} view
 */
export const findingsSummary = (view) => live({
  endpoint: "findings",
  signal: view.signal,
  waiting: WAITING,
  query: () => ({ ...question(view), state: "open" }),
  draw(/** @type {Report} */ { findings: worst, part, counts, calls }) {
    const [high, medium] = SEVERITIES.map((severity) => countOf(counts.severity, severity));
    const level = high ? "high" : medium ? "medium" : "ok";
    const badge = (/** @type {string} */ severity) => countOf(counts.severity, severity) > 0 &&
      el("a.badge", { href: across(view, "findings", { severity }), "data-level": severity },
        `${number(countOf(counts.severity, severity))} ${severity}`);
    return el("div.status", { "data-level": level },
      el("span.mark", { "aria-hidden": "true" }, level === "ok" ? "✓" : "!"),
      el("div",
        el("h2", el("a", { href: across(view, "findings") },
          level === "ok" ? "Nothing needs your attention" : `${count(part.total, "finding")} to look at`)),
        el("span.line", SEVERITIES.map(badge), el("span.muted", `among ${count(calls, "action")}`)),
        worst.slice(0, Math.min(high + medium, 2)).map((found) => el("span.detail", sentence(found)))));
  },
});
