// Adds up the binary's quarters of an hour into the browser's own hours and days.
import { HOUR, dayOf, hourOf } from "./address.js";
import { date, day, hour, zonedHour } from "./format.js";

const NONE = { calls: 0, errors: 0, blocked: 0, messages: 0, runs: 0, tokens: 0, cost: 0 };
const MAX_BARS = 400;

/** @typedef {typeof NONE} Figures */
/** @typedef {Partial<Figures> & {from: number}} Quarter */

/** @param {Partial<Figures>[]} parts */
export function sum(parts) {
  const total = { ...NONE };
  for (const name of /** @type {(keyof Figures)[]} */ (Object.keys(NONE))) {
    for (const part of parts) total[name] += part[name] ?? 0;
  }
  return total;
}

/**
 * One bucket for each hour or day, also those in which nothing happened.
 * @param {Quarter[]} quarters
 * @param {{since?: string, until?: string}} bounds
 * @returns {import("./chart.js").Bucket<Figures>[]}
 */
export function bucketsOf(quarters, { since, until }) {
  const sorted = quarters.toSorted((a, b) => a.from - b.from);
  if (sorted.length === 0) return [];
  const start = new Date(since ?? sorted[0].from);
  const latest = Math.max(sorted[sorted.length - 1].from, since ? Date.now() : 0);
  const end = new Date(until ?? latest + 1);
  const hours = (end.getTime() - start.getTime()) / HOUR;
  const days = Math.ceil(hours / 24 / MAX_BARS);
  const hourly = hours <= 48;
  const buckets = [];
  let next = 0;
  for (let from = hourly ? hourOf(start) : dayOf(start); from < end;) {
    const to = hourly ? new Date(from.getTime() + HOUR) : dayOf(from, days);
    const first = next;
    while (sorted[next]?.from < to.getTime()) next++;
    buckets.push({
      from: since && from < start ? start : from,
      to: until && to > end ? end : to,
      label: hourly ? hour(from) : day(from),
      name: hourly ? zonedHour(from) : date(from) + (days > 1 ? `, ${days} days` : ""),
      row: sum(sorted.slice(first, next)),
    });
    from = to;
  }
  return buckets;
}
