// Sessions, listed and read as conversations.
import { bounds, get, link } from "./api.js";
import { el } from "./dom.js";
import { clock, count, date, moment } from "./format.js";
import { detail, heading, later, more, nothing, outcome, toRecord } from "./parts.js";

/** @import { Description, View } from "./api.js" */

/** @typedef {{key: string, channel?: string, people: string[], turns: number, last: string, preview?: string}} Session */
/** @typedef {Description & {text?: string, message_id?: string}} Line */

/** @param {View} view */
export function sessions(view) {
  const { key } = view.query;
  if (key) {
    const lines = get(view, "timeline", { session: key, show: "conversation", limit: view.query.limit ?? 300, until: view.query.until });
    return [
      el("div.heading", el("h1", "Conversation"), el("code.muted", key)),
      later("Reading…", lines.then((page) => {
        if (!view.query.limit) requestAnimationFrame(() => scrollTo(0, document.body.scrollHeight)); // to the latest, as a chat opens
        return [page.more && more(view, page.rows, "Show earlier"), conversation(page.rows.toReversed())];
      })),
    ];
  }
  return [heading(view, "Conversations"), later("Reading…", get(view, "sessions", bounds(view)).then((data) => data.sessions.length
    ? [el("div.card.list", data.sessions.map(listed)), data.more && el("p.muted", "These are the latest. The timeline searches all of them.")]
    : nothing(view, "There was no conversation in this time.")))];
}

/** @param {Session} session */
function listed({ key, channel, people, turns, last, preview }) {
  const kind = [":subagent:", ":cron:", ":group:"].find((part) => key.includes(part))?.slice(1, -1);
  return el("a.item.session", { href: link("sessions", { key }) },
    el("span", el("strong", people.join(", ") || "Local use"), " ", channel && el("span.badge", channel), " ", kind && el("span.badge", kind)),
    el("time.end", moment(last)), el("span.detail.muted", preview || key), el("span.end.muted", count(turns, "turn")));
}

/** @param {Line[]} lines oldest first */
function conversation(lines) {
  if (lines.length === 0) return el("p.empty", "The log holds nothing of this conversation.");
  const answered = new Set(lines.filter(({ event }) => event === "assistant_response").map(({ run }) => run));
  const heard = new Set(lines.filter(({ event }) => event === "user_message" || event === "command").map(({ who }) => who));

  /** @param {Line} line */
  function show(line) {
    if (line.action && line.event !== "command") return step(line);
    switch (line.event) {
      case "user_message": case "command":
        return bubble("person", line.who || "Operator", line);
      case "run_start":
        return !line.message_id && !(line.who && heard.has(line.who) && !line.parent) && bubble("person", line.who || "Operator", line);
      case "run_input":
        return line.parent ? aside(line, `The message from ${line.who || "the operator"} reached the running turn`) : bubble("person", line.who || "OpenClaw", line);
      case "assistant_response":
        return bubble("agent", "Agent", line);
      case "llm_end": // where no reply was delivered, this is all that the agent said
        return line.level === "failed" ? step(line) : !answered.has(line.run) && bubble("agent", "Agent", line);
      default:
        return aside(line, line.title);
    }
  }
  let today = "";
  return el("div.chat", lines.flatMap((line) => {
    const [before, item] = [today, show(line)];
    if (item) today = date(line.ts);
    return [today !== before && el("h2.day", today), item];
  }));
}

/**
 * @param {string} side
 * @param {string} name
 * @param {Line} line
 */
function bubble(side, name, line) {
  return toRecord(`.bubble.${side}`, line, el("span.muted", name, " · ", clock(line.ts), " ", line.level === "failed" && outcome(line)),
    line.text ? el("p", line.text) : detail(line));
}

/** @param {Line} line */
const step = (line) => toRecord(".step", line, el("strong", line.title), detail(line), outcome(line));

/**
 * @param {Line} line
 * @param {string} text
 */
const aside = (line, text) => toRecord(".aside", line, text);
