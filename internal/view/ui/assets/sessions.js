// The list of conversations.
import { link, question } from "./address.js";
import { el } from "./dom.js";
import { count, moment } from "./format.js";
import { live } from "./live.js";
import { heading, nothing, rest } from "./parts.js";

/** @import { View } from "./address.js" */

/**
 * @typedef {object} Session
 * @property {string} key
 * @property {string} [channel]
 * @property {string} [kind]
 * @property {string[]} people
 * @property {number} turns
 * @property {string} last
 * @property {string} [preview]
 */

/** @param {View} view */
export const sessions = (view) => [
  heading(view, "Conversations"),
  live({
    endpoint: "sessions",
    signal: view.signal,
    waiting: "Reading…",
    query: () => question(view),
    draw: ({ sessions: shown, part, cut }) => [
      cut && el("p.notice", "There are too many to list them all. Choose a shorter time for the older ones."),
      shown.length ? el("div.card.list", shown.map(listed)) : nothing(view, "There was no conversation in this time."),
      rest(view, part),
    ],
  }),
];

/** @param {Session} session */
function listed({ key, channel, kind, people, turns, last, preview }) {
  const badges = [channel, kind].flatMap((label) => (label ? [" ", el("span.badge", label)] : []));
  return el("a.item.session", { href: link("sessions", { key }), id: `session-${key}` },
    el("span", el("strong", people.join(", ") || "No sender"), badges, " ", el("small.muted", key)),
    el("time.end", moment(last)),
    el("span.detail.muted", preview),
    el("span.end.muted", count(turns, "turn")));
}
