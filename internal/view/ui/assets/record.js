// One record in full, with the graph of what led to it.
import { link } from "./address.js";
import { el, marked } from "./dom.js";
import { clock, count, date } from "./format.js";
import { live } from "./live.js";
import { detail, inPlace, outcome, title, toRecord } from "./parts.js";

/** @import { View } from "./address.js" */
/** @import { Description } from "./api.js" */

/**
 * @typedef {object} Branch
 * @property {string} role
 * @property {string} [quote]
 * @property {boolean} [steered]
 * @property {TreeNode[]} [children]
 * @property {number} [skipped_before]
 * @property {number} [skipped_after]
 */

/** @typedef {Description & Branch} TreeNode */
/** @typedef {{path: string, diff?: string[], text?: string, same_as?: string}} Change */

/**
 * @typedef {object} Tree
 * @property {Description} target
 * @property {Change[]} [changes]
 * @property {{seq: number, tool: string, detail?: string, sentence?: string}} [steering]
 * @property {TreeNode[]} [earlier]
 * @property {TreeNode} root
 * @property {number} [missing]
 */

/** @typedef {{name: string, text: string, content?: boolean}} Field */
/** @typedef {{line: string, fields: Field[], tree: Tree, gist?: string, sentence?: string}} Page */

const LABELS = new Map([["text", "Text"], ["params", "Arguments"], ["output", "Output"], ["error", "Error"]]);
const FIRST_STEPS = 15;

/** @param {View} view */
export function record(view) {
  let opened = false;
  return [live({
    endpoint: "record",
    signal: view.signal,
    waiting: "Reading…",
    query: () => view.query,
    draw: (page) => show(view, page),
    drawn() {
      if (!opened) document.querySelector("#subject mark")?.scrollIntoView({ block: "center" });
      opened = true;
    },
  })];
}

/**
 * Marks a sentence in its source. It was put on one line, so it is found word by word.
 * @param {string} text
 * @param {string} sentence
 */
function highlighted(text, sentence) {
  const words = sentence.match(/[\p{L}\p{N}]+/gu) ?? [];
  const between = String.raw`(?:\\[nrt]|\\u[0-9a-fA-F]{4}|[^\p{L}\p{N}])*`;
  const found = words.length > 0 && new RegExp(words.join(between), "u").exec(text);
  return found ? marked(text, found.index, found[0].length) : text;
}

/** @param {Change} change */
function changed({ path, diff, text, same_as: sameAs }) {
  if (sameAs) return el("section.card", el("h2", "Writes ", el("code", path)), el("p", "The same as ", el("code", sameAs)));
  const tags = new Map([["+", "ins"], ["-", "del"]]);
  return el("section.card", el("h2", diff ? "Edits " : "Writes ", el("code", path)),
    el("pre", { id: `change-${path}`, class: diff && "diff" },
      diff?.map((line) => el(tags.get(line[0]) ?? "span", line)) ?? text));
}

/**
 * @param {View} view
 * @param {Page} page
 */
function show(view, { line, fields, tree, gist = "", sentence = "" }) {
  const { target, steering, changes = [] } = tree;
  const inConversation = link("sessions", { key: target.session, at: target.seq });
  const toAction = el("a", { href: link("record", { seq: view.query.steered }) }, `record ${view.query.steered}`);
  const content = fields.filter((field) => field.content && field.text !== gist);
  const facts = fields.filter((field) => !field.content);
  return [
    el("div.heading", el("h1", title(target), " ", outcome(target)),
      target.session && el("a.button", { href: inConversation, id: "to-conversation" }, "Open the conversation")),
    el("p.muted", `Record ${target.seq} · ${date(target.ts)}, ${clock(target.ts)}`, target.who && ` · ${target.who}`),
    sentence && el("p.quote", "This steered ", toAction, ": ", el("code", sentence)),
    target.hidden && el("p.notice", `The content is ${target.hidden}.`),
    !target.hidden && gist && el("pre.card.subject", { id: "subject" }, el("span", highlighted(gist, sentence))),
    steering && el("a.quote", { href: link("record", { seq: steering.seq, steered: target.seq }) },
      `Steered by ${steering.tool} `, steering.detail, ": ", el("code", steering.sentence)),
    ...changes.map(changed),
    el("div.grid.wide",
      el("section.card", el("h2", "How it came about"),
        tree.missing ? el("p.muted", `It goes back to record ${tree.missing}, which is not in these files.`) : null,
        tree.earlier && el("details", { id: "earlier" }, el("summary", "Earlier in the conversation"),
          el("ul.graph", tree.earlier.map((at) => node(view, at)))),
        el("ul.graph", node(view, tree.root))),
      el("section.card",
        content.flatMap(({ name, text }) => [el("h2", LABELS.get(name)), el("pre", { id: `field-${name}` }, text)]),
        el("h2", "Facts"),
        el("dl", facts.flatMap(({ name, text }) => [el("dt", name.replaceAll("_", " ")), el("dd", text)])),
        el("details", { id: "line" }, el("summary", "The whole line"), el("pre", line)))),
  ];
}

/**
 * @param {View} view
 * @param {TreeNode} at
 * @returns {HTMLElement}
 */
function node(view, at) {
  const skipped = (/** @type {string} */ side, n = 0) => {
    const steps = String((Number(view.query.steps) || FIRST_STEPS) + n);
    return n > 0 && el("li", inPlace(view, `Show ${count(n, "more step")}`, { steps }, `${side}-${at.seq}`));
  };
  const children = at.children?.map((child) => node(view, child));
  return el("li", { "data-role": at.role },
    toRecord(".node", at,
      el("span.line", title(at), el("span.muted", at.who), el("span.end", outcome(at), " ", el("time", clock(at.ts)))),
      (at.detail || at.hidden) && detail(at),
      at.quote && el("span.quote", at.steered ? "It was asked for here: " : "It appears here: ", el("code", at.quote))),
    children && el("ul", skipped("before", at.skipped_before), children, skipped("after", at.skipped_after)));
}
