// Bar charts over time, in SVG. Widths are percentages, so that a narrow chart keeps its height and its type.
import { el, svg } from "./dom.js";

/**
 * @template Row
 * @typedef {{from: Date, to: Date, label: string, name: string, row: Row}} Bucket
 */

const [TOP, BASE] = [8, 128];
const LABEL_WIDTH = 64;

/**
 * The smallest round number that is at least n, and whose half is round too.
 * @param {number} n
 */
function ceiling(n) {
  const unit = 10 ** Math.floor(Math.log10(n));
  return unit * ([1, 2, 4, 6, 8].find((step) => step * unit >= n) ?? 10);
}

/**
 * @template Row
 * @typedef {object} Chart
 * @property {string} title
 * @property {number} width about how many pixels it has on a wide screen
 * @property {Bucket<Row>[]} buckets
 * @property {{name: string, ink: string, value: (row: Row) => number}[]} series stacked, from the bottom
 * @property {(bucket: Bucket<Row>) => string} href leads to the rows that a bar counts
 * @property {(n: number) => string} brief for the scale
 * @property {(n: number) => string} exact
 * @property {number} least the lowest top of the scale
 */

/**
 * The same numbers are in a table, for keyboards and screen readers.
 * @template Row
 * @param {Chart<Row>} chart
 */
export function barChart({ title, width, buckets, series, href, brief, exact, least }) {
  const values = buckets.map(({ row }) => series.map(({ value }) => value(row)));
  const totals = values.map((parts) => parts.reduce((a, b) => a + b));
  const top = ceiling(Math.max(least, ...totals));
  const y = (/** @type {number} */ value) => BASE - (BASE - TOP) * value / top;
  const slot = 100 / buckets.length;
  const across = (/** @type {number} */ middle, /** @type {number} */ size) =>
    ({ x: `${middle - size / 2}%`, width: `${size}%` });
  const labelEvery = Math.ceil(LABEL_WIDTH * buckets.length / Math.min(width, innerWidth - 100));

  const grid = [0, top / 2, top].map((value) => svg("g",
    svg("line", { x1: 0, x2: "100%", y1: y(value), y2: y(value) }),
    svg("text", { x: -8, y: y(value) + 4, "text-anchor": "end" }, brief(value))));
  const bars = buckets.map((bucket, i) => {
    const middle = (i + 0.5) * slot;
    let below = 0;
    const stack = values[i].map((value, s) => {
      below += value;
      const size = { ...across(middle, Math.min(slot * 0.72, 9)), y: y(below), height: Math.max(1, BASE - y(value)) };
      return value > 0 && svg(`rect.${series[s].ink}`, size, { rx: 1.5 });
    });
    const labelled = i % labelEvery === 0 && middle < 97;
    return svg("a", { href: href(bucket), tabindex: -1 },
      svg("title", [bucket.name, ...series.map(({ name }, s) => `${name}: ${exact(values[i][s])}`)].join("\n")),
      svg("rect.reach", across(middle, slot), { y: TOP, height: BASE - TOP }),
      stack,
      labelled && svg("text", { x: `${middle}%`, y: BASE + 18, "text-anchor": "middle" }, bucket.label));
  });
  const rows = buckets.map((bucket, i) => totals[i] > 0 &&
    el("tr", el("td", el("a", { href: href(bucket) }, bucket.name)), values[i].map((value) => el("td", exact(value)))));
  const legend = el("span.legend", series.map(({ name, ink }) => el("span", el(`i.${ink}`), name)));

  return el("section.card",
    el("div.heading", el("h2", title), series.length > 1 && legend),
    svg("svg.chart", { role: "img", "aria-label": `${title}, as a bar chart` }, grid, bars),
    el("details", { id: `table-${title}` }, el("summary", "Show as a table"),
      el("table", el("tr", el("th", "Time"), series.map(({ name }) => el("th", name))), rows)));
}
