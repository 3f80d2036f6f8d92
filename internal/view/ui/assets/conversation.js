// One session, read as a chat. The binary says whose each line is.
import { link } from "./address.js";
import { el } from "./dom.js";
import { clock, count, date } from "./format.js";
import { live } from "./live.js";
import { detail, outcome, toRecord } from "./parts.js";

/** @import { View } from "./address.js" */
/** @import { Description } from "./api.js" */

/**
 * @typedef {object} Said
 * @property {"person" | "agent" | "model" | "host" | "step" | "event" | "gap"} role
 * @property {string} [label]
 * @property {string} [text]
 * @property {boolean} [cut]
 * @property {number} [attachments]
 * @property {boolean} [subagent]
 */

/** @typedef {Description & Said} Line */
/** @typedef {{lines: Line[], earlier?: boolean, later?: boolean}} Chat */

/** @param {View} view */
export function conversation(view) {
  const { key, at } = view.query;
  let opened = false;
  return [
    el("div.heading", el("h1", "Conversation"), el("code.muted", key)),
    live({
      endpoint: "conversation",
      signal: view.signal,
      waiting: "Reading…",
      query: () => ({ key, at }),
      draw: (chat) => draw(view, chat),
      drawn(wasAtEnd) {
        const here = /** @type {HTMLElement | null} */ (document.querySelector(".here"));
        if (here && !opened) {
          here.scrollIntoView({ block: "center" });
          here.focus({ preventScroll: true });
        } else if (!at && (wasAtEnd || !opened)) {
          scrollTo(0, document.documentElement.scrollHeight); // to the latest, as a chat does
        }
        opened = true;
      },
    }),
  ];
}

/**
 * @param {View} view
 * @param {Chat} chat
 */
function draw({ query: { key, at } }, { lines, earlier, later }) {
  if (lines.length === 0) return el("p.empty", "The log holds nothing of this conversation.");
  // A record without a line of its own, such as a result, is shown by the line that it belongs to.
  const here = lines.find((line) => line.result_seq === Number(at))
    ?? lines.findLast(({ seq = 0 }) => seq <= Number(at));
  const onward = (/** @type {Line} */ { seq }, /** @type {string} */ label) =>
    el("div.more", el("a.button", { href: link("sessions", { key, at: seq }) }, label));
  const days = lines.map(({ ts }) => date(ts));
  const items = lines.flatMap((line, i) => {
    const item = show(line);
    item.classList.toggle("subagent", Boolean(line.subagent));
    item.classList.toggle("here", line === here);
    return [days[i] !== days[i - 1] && el("h2.day", days[i]), item];
  });
  return el("div.chat",
    earlier && onward(lines[0], "Show earlier"), items, later && onward(lines[lines.length - 1], "Show later"));
}

/** @param {Line} line */
function show(line) {
  const [who, time] = [line.who, ` · ${clock(line.ts)} `];
  const agent = line.subagent ? "Subagent" : "Agent";
  const credit = line.event === "command" ? "typed by " : "for ";
  switch (line.role) {
    case "person":
      return speech(".bubble.person", line, [who || "Operator", time]);
    case "agent":
      return speech(".bubble.agent", line, [agent, time]);
    case "model":
      return speech(".bubble.model", line, [agent, line.subagent ? "" : ", not known to be sent", time]);
    case "host":
      return speech(".host", line, [line.label, time]);
    case "step":
      return toRecord(".step", line, el("strong", line.title), detail(line), outcome(line),
        el("span.muted", line.subagent && "subagent, ", who && [credit, who], time));
    case "gap":
      return toRecord(".notice", line, el("strong", "Records may be missing here: "),
        line.title, ", ", line.detail, time);
    default:
      return toRecord(".aside", line, line.label ?? line.title, line.event === "run_input" && who && [" from ", who],
        time, outcome(line), line.level === "failed" && line.detail && el("p", line.detail));
  }
}

/**
 * @param {string} classes
 * @param {Line} line
 * @param {import("./dom.js").Child[]} byline
 */
function speech(classes, line, byline) {
  const { text, cut, attachments = 0, level, hidden } = line;
  return toRecord(classes, line,
    el("span.muted", byline, level === "failed" && el("span.badge", { "data-level": level }, "not delivered")),
    text && el("p", text, cut && el("span.muted", "… Open it for the rest.")),
    hidden && detail(line),
    attachments > 0 && el("span.muted", `With ${count(attachments, "attachment")}`));
}
