// Talks to the binary, and keeps what a page shows in its address, so that it can be bookmarked.

/** @typedef {Record<string, string | number | undefined>} Query */

/**
 * @typedef {object} View what a page is drawn from
 * @property {string} page
 * @property {Record<string, string>} query
 * @property {AbortSignal} signal fires when the user moves on
 * @property {(text: string) => void} warn shows a notice above the page, once
 */

/**
 * @typedef {object} Description a record in brief
 * @property {number} [seq]
 * @property {string} [ts]
 * @property {string} event
 * @property {number} [parent]
 * @property {string} title
 * @property {string} [detail]
 * @property {string} [hidden]
 * @property {string} [outcome]
 * @property {string} [level]
 * @property {string} [who]
 * @property {string} [tool]
 * @property {string} [session]
 * @property {string} [channel]
 * @property {string} [run]
 * @property {boolean} [action] it is a whole action
 * @property {string} [error] what an action that failed said
 */

/** Moves the token out of the address, so that bookmarks and history do not hold it. */
export function keepToken() {
  const token = new URLSearchParams(location.search).get("token");
  if (!token) return;
  localStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname + location.hash);
}

/** @param {Query} query */
function encode(query) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  return given.length ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : "";
}

/**
 * @param {string} page
 * @param {Query} query
 */
export const link = (page, query = {}) => `#/${page}${encode(query)}`;

/**
 * @param {View} view
 * @param {string} endpoint
 * @param {Query} query
 * @returns {Promise<any>}
 */
export async function get({ signal, warn }, endpoint, query = {}) {
  const headers = { Authorization: `Bearer ${localStorage.getItem("token")}` };
  const response = await fetch(`api/${endpoint}${encode(query)}`, { signal, headers }).catch((error) => {
    throw signal.aborted ? error : new Error("The dashboard has stopped. Run `audit-logger ui` and open the link that it prints.");
  });
  if (response.status === 401) throw new Error("This link has no valid token. Open the one that `audit-logger ui` printed.");
  const answer = await response.json();
  if (answer.error) throw new Error(answer.error);
  if (answer.damaged_lines) warn("Some lines of the log are damaged, and are not shown. Run `audit-logger verify` to see where.");
  if (answer.encrypted) warn("Some content is encrypted. Start the dashboard with --identity to read it.");
  if (answer.filtered) warn("The dashboard was started with a filter, so it shows only a part of the log.");
  return answer.data;
}

/** The choices of time, with their length in days. */
export const RANGES = /** @type {const} */ ([["24h", "24 hours", 1], ["7d", "7 days", 7], ["30d", "30 days", 30], ["all", "All time", 0]]);

/** @param {View} view */
export const rangeOf = ({ query }) => RANGES.find(([key]) => key === query.range) ?? RANGES[1];

/**
 * The time that a view covers.
 * @param {View} view
 * @returns {{since?: string, until?: string}}
 */
export function bounds(view) {
  const { since, until } = view.query;
  const days = rangeOf(view)[2];
  if (since || until) return { since, until };
  return days ? { since: new Date(Date.now() - days * 86_400_000).toISOString() } : {};
}
