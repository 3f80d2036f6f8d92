// One record in full, with the graph of what led to it.
import { get, link } from "./api.js";
import { el } from "./dom.js";
import { clock, count, date } from "./format.js";
import { detail, later, outcome, title, toRecord } from "./parts.js";

/** @import { Description, View } from "./api.js" */

/** @typedef {Description & {role: string, quote?: string, children?: TreeNode[], skipped_before?: number, skipped_after?: number}} TreeNode */
/** @typedef {{target: Description, body?: string, earlier?: TreeNode[], root: TreeNode, missing?: number}} Tree */

const CONTENT = { text: "Text", params: "Arguments", output: "Output", error: "Error" };
const SEAL = ["v", "id", "log", "key", "prev", "digest", "sig", "salt", "enc"];

/** @param {View} view */
export function record(view) {
  return [later("Reading…", get(view, "record", { seq: view.query.seq }).then(show))];
}

/** @param {{line: string, tree: Tree}} data */
function show({ line, tree }) {
  const { target } = tree;
  const fields = JSON.parse(line);
  const text = (/** @type {unknown} */ value) => (typeof value === "string" ? value : JSON.stringify(value, null, 2));
  const facts = Object.entries(fields).filter(([name]) => !Object.hasOwn(CONTENT, name) && !SEAL.includes(name));
  return [
    el("div.heading", el("h1", title(target), " ", outcome(target)),
      target.session && el("a.button", { href: link("sessions", { key: target.session }) }, "Open the conversation")),
    el("p.muted", `Record ${target.seq} · ${date(target.ts)}, ${clock(target.ts)}`, target.who && ` · ${target.who}`),
    target.hidden ? el("p.notice", `The content is ${target.hidden}.`) : tree.body && el("pre.card.subject", tree.body),
    el("div.grid.wide",
      el("section.card", el("h2", "How it came about"),
        tree.missing ? el("p.muted", `It goes back to record ${tree.missing}, which is not in these files.`) : null,
        tree.earlier && el("details", el("summary", "Earlier in the conversation"), el("ul.graph", tree.earlier.map(node))),
        el("ul.graph", node(tree.root))),
      el("section.card",
        Object.entries(CONTENT).flatMap(([name, label]) =>
          (name in fields && fields[name] !== tree.body ? [el("h2", label), el("pre", text(fields[name]))] : [])),
        el("h2", "Facts"), el("dl", facts.flatMap(([name, value]) => [el("dt", name.replaceAll("_", " ")), el("dd", text(value))])),
        el("details", el("summary", "The whole line"), el("pre", line)))),
  ];
}

/**
 * @param {TreeNode} at
 * @returns {HTMLElement}
 */
function node(at) {
  const skipped = (/** @type {number | undefined} */ n) => (n ? el("li.muted", count(n, "more step")) : null);
  return el("li", { "data-role": at.role },
    toRecord(".node", at,
      el("span.line", title(at), el("span.muted", at.who), el("span.end", outcome(at), " ", el("time", clock(at.ts)))),
      (at.detail || at.hidden) && detail(at),
      at.quote && el("span.quote", "It appears here: ", el("code", at.quote))),
    at.children && el("ul", skipped(at.skipped_before), at.children.map(node), skipped(at.skipped_after)));
}
