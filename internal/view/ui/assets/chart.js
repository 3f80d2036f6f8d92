// Bar charts over time, in SVG.
import { link } from "./api.js";
import { el, svg } from "./dom.js";

/**
 * @template Row
 * @typedef {{from: Date, to: Date, label: string, row?: Row}} Bucket
 */

const HEIGHT = 150;
const LEFT = 46;
const TOP = 8;
const BOTTOM = 22;

/**
 * The smallest round number that is at least n, and whose half is round too.
 * @param {number} n
 */
function ceiling(n) {
  const unit = 10 ** Math.floor(Math.log10(n));
  return unit * ([1, 2, 4, 6, 8].find((step) => step * unit >= n) ?? 10);
}

/**
 * Each bar leads to the timeline of its time. The same numbers are in a table, for keyboards and screen readers.
 * @template Row
 * @param {object} chart
 * @param {string} chart.title
 * @param {number} chart.width
 * @param {Bucket<Row>[]} chart.buckets
 * @param {{name: string, ink: string, value: (row: Row) => number}[]} chart.series stacked, from the bottom
 * @param {(n: number) => string} chart.format
 * @param {number} chart.least the lowest top of the scale
 */
export function barChart({ title, width, buckets, series, format, least }) {
  const values = buckets.map(({ row }) => series.map(({ value }) => (row ? value(row) : 0)));
  const top = ceiling(values.reduce((most, parts) => Math.max(most, parts.reduce((a, b) => a + b)), least));
  const y = (/** @type {number} */ value) => TOP + (HEIGHT - TOP - BOTTOM) * (1 - value / top);
  const slot = (width - LEFT) / buckets.length;
  const bar = Math.min(slot * 0.72, 56);
  const labelEvery = Math.ceil(64 / slot);
  const href = (/** @type {Bucket<Row>} */ { from, to }) => link("timeline", { since: from.toISOString(), until: to.toISOString() });

  const grid = [0, top / 2, top].map((value) => svg("g",
    svg("line", { x1: LEFT, x2: width, y1: y(value), y2: y(value) }),
    svg("text", { x: LEFT - 8, y: y(value) + 4, "text-anchor": "end" }, format(value))));
  const bars = buckets.map((bucket, i) => {
    const middle = LEFT + (i + 0.5) * slot;
    let below = 0;
    return svg("a", { href: href(bucket), tabindex: -1 },
      svg("title", [bucket.label, ...series.map(({ name }, s) => `${name}: ${format(values[i][s])}`)].join("\n")),
      svg("rect.reach", { x: middle - slot / 2, y: TOP, width: slot, height: y(0) - TOP }),
      values[i].map((value, s) => {
        below += value;
        return value > 0 && svg(`rect.${series[s].ink}`, { x: middle - bar / 2, y: y(below), width: bar, height: Math.max(1, y(0) - y(value)), rx: 1.5 });
      }),
      i % labelEvery === 0 && middle < width - 16 && svg("text", { x: middle, y: HEIGHT - 4, "text-anchor": "middle" }, bucket.label));
  });
  const table = () => el("table", el("tr", el("th", "Time"), series.map(({ name }) => el("th", name))),
    buckets.map((bucket, i) => bucket.row && el("tr", el("td", el("a", { href: href(bucket) }, bucket.label)), values[i].map((value) => el("td", format(value))))));

  return el("section.card",
    el("div.heading", el("h2", title), series.length > 1 && el("span.legend", series.map(({ name, ink }) => el("span", el(`i.${ink}`), name)))),
    svg("svg.chart", { viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": `${title}, as a bar chart` }, grid, bars),
    el("details", { toggle: ({ target }) => target.children.length === 1 && target.append(table()) }, el("summary", "Show as a table")));
}
