// What a page shows is in its address, so that it can be bookmarked.

/** @typedef {Record<string, string | number | undefined>} Query */

/**
 * @typedef {object} View what a page is drawn from
 * @property {string} page
 * @property {Record<string, string>} query
 * @property {string} usualRange the choice of time where the address has none
 * @property {AbortSignal} signal fires when the user moves on
 */

/** The parts of the one filter. */
export const FILTER = ["sender", "session", "tool", "target", "grep"];

/** The choices of time. */
export const RANGES = [["24h", "24 hours"], ["7d", "7 days"], ["30d", "30 days"], ["all", "All time"]];

export const HOUR = 3_600_000;

/** @param {Query} query */
export function encode(query) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  return given.length ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : "";
}

/**
 * @param {string} page
 * @param {Query} query
 */
export const link = (page, query = {}) => `#/${page}${encode(query)}`;

/**
 * A link to the start of the same page, with some of its address changed.
 * @param {View} view
 * @param {Query} changes
 */
export function relink({ page, query }, changes) {
  const { limit: _limit, skip: _skip, before: _before, ...rest } = query;
  return link(page, { ...rest, ...changes });
}

/**
 * A link to another page, for the same time and filter.
 * @param {View} view
 * @param {string} page
 * @param {Query} more
 */
export function across({ query }, page, more = {}) {
  const scope = ["range", "since", "until", ...FILTER].map((name) => [name, query[name]]);
  return link(page, { ...Object.fromEntries(scope), ...more });
}

/** @param {View} view */
export const rangeOf = ({ query, usualRange }) => RANGES.find(([key]) => key === query.range)?.[0] ?? usualRange;

/**
 * The start of the browser's own hour. Setting the minutes would go wrong in the hour that a night has twice.
 * @param {Date} time
 */
export const hourOf = (time) =>
  new Date(time.getTime() - (time.getMinutes() * 60 + time.getSeconds()) * 1000 - time.getMilliseconds());

/**
 * The start of the browser's own day, some days on.
 * @param {Date} time
 */
export const dayOf = (time, days = 0) => new Date(time.getFullYear(), time.getMonth(), time.getDate() + days);

/**
 * The time that a view covers. A range is of whole hours or days, the last of which is still going on.
 * @param {View} view
 * @param {Date} now
 * @returns {{since?: string, until?: string}}
 */
export function bounds(view, now = new Date()) {
  const { since, until } = view.query;
  const range = rangeOf(view);
  if (since || until || range === "all") return { since, until };
  const start = range === "24h" ? new Date(hourOf(now).getTime() - 23 * HOUR) : dayOf(now, 1 - parseInt(range));
  return { since: start.toISOString() };
}

/**
 * What to ask the binary for a view.
 * @param {View} view
 * @returns {Query}
 */
export const question = (view) => ({ ...view.query, range: undefined, ...bounds(view) });
