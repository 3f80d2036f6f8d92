// Whether the log is intact, and when that was last checked.
import { el } from "./dom.js";
import { clock, count, instant } from "./format.js";
import { live } from "./live.js";

/** @typedef {{kind: string, file?: string, line?: number, more?: number, message: string}} Problem */

/**
 * @typedef {object} Chain
 * @property {boolean} ok
 * @property {string} scope
 * @property {string} summary
 * @property {number} withheld
 * @property {string[]} notes
 * @property {Problem[]} problems
 * @property {number} [more_problems]
 */

const FIRST_PROBLEMS = 5;

/** @param {Chain} chain */
function verdict({ ok, scope, problems }) {
  if (problems.length === 1 && problems[0].kind === "empty") {
    return { level: "waiting", mark: "–", title: "The log is empty", word: "Empty" };
  }
  if (!ok) return { level: "failed", mark: "!", title: "The log does not verify", word: "Does not verify" };
  if (scope === "whole") return { level: "ok", mark: "✓", title: "The log is intact", word: "Intact" };
  return { level: "ok", mark: "✓", title: "An excerpt, verified", word: "Excerpt verified" };
}

/** @param {Problem} problem */
function problemLine({ file, line, more, message }) {
  const place = file && `${file.split(/[\\/]/).pop()}${line ? `, line ${line}` : ""}: `;
  return el("p", place, message, more ? ` (and ${count(more, "line")} after it)` : "");
}

/**
 * @param {Chain} chain
 * @param {import("./api.js").Answer} answer
 */
function card(chain, { as_of: checked }) {
  const { level, mark, title } = verdict(chain);
  const [first, rest] = [chain.problems.slice(0, FIRST_PROBLEMS), chain.problems.slice(FIRST_PROBLEMS)];
  const unlisted = chain.more_problems ?? 0;
  return el("div.status", { "data-level": level, id: "chain" }, el("span.mark", { "aria-hidden": "true" }, mark),
    el("div", el("h2", title),
      chain.ok && el("p.muted", chain.summary),
      chain.withheld > 0 && el("p.muted", `The content of ${count(chain.withheld, "record")} is left out.`),
      first.map(problemLine),
      rest.length > 0 && el("details", { id: "problems" }, el("summary", count(rest.length + unlisted, "more problem")),
        rest.map(problemLine),
        unlisted > 0 && el("p", `And ${count(unlisted, "problem")} that the check only counted.`)),
      chain.notes.map((note) => el("p.muted", note)),
      el("p.muted", `Last checked ${instant(checked)}`)));
}

const STATUS = { endpoint: "status", query: () => ({}), dated: true };

/** @param {import("./address.js").View} view */
export const sealCard = ({ signal }) =>
  live({ ...STATUS, signal, waiting: "Checking every record’s seal…", draw: card });

/** The badge at the top of every page. */
export const sealBadge = () => live({
  ...STATUS,
  waiting: "Checking…",
  draw(chain, { as_of: checked }) {
    const { level, word } = verdict(chain);
    return el("span", el("span.badge", { "data-level": level }, word), el("small.muted", ` checked ${clock(checked)}`));
  },
});
