// Chooses the page from the address, and listens for changes to the log.
import { across } from "./address.js";
import { get, keepToken } from "./api.js";
import { conversation } from "./conversation.js";
import { el } from "./dom.js";
import { findings } from "./findings.js";
import { clock, instant } from "./format.js";
import { listenToKeys } from "./keys.js";
import { allDrawn, failure, follow, startOver } from "./live.js";
import { overview } from "./overview.js";
import { place, returnTo } from "./place.js";
import { keepPrepared } from "./prepare.js";
import { record } from "./record.js";
import { sessions } from "./sessions.js";
import { sealBadge } from "./status.js";
import "./theme.js";
import { timeline } from "./timeline.js";
import { touched } from "./touched.js";

/** @import { View } from "./address.js" */

/**
 * @typedef {object} Pulse
 * @property {number} edition changes with an edit or an erase
 * @property {number} growth changes with an append
 * @property {boolean} [empty]
 * @property {boolean} [files] the log was given by name
 * @property {Record<string, string>} limits the flags that narrow every page
 */

const POLL_MS = 1000;
const PAGES = new Map(Object.entries({
  "": overview, findings, timeline, touched, record,
  sessions: (/** @type {View} */ view) => (view.query.key ? conversation(view) : sessions(view)),
}));

const part = (/** @type {string} */ selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
const [main, notices, seal] = [part("main"), part("#notices"), part("#seal")];
const tabs = /** @type {HTMLAnchorElement[]} */ ([...document.querySelectorAll("[data-page]")]);

/** @type {Map<number, import("./place.js").Place>} where the reader was on each visit in the history */
const places = new Map();
let visit = 0;
let leaving = new AbortController();
/** @type {Pulse | undefined} */
let pulse;
let heardAt = new Date();

const howToStart = () => [el("section.card",
  el("h1", "Nothing has been recorded yet"),
  el("p", "Run ", el("code", "audit-logger install"), ", restart the agent’s host, and give the agent a task."),
  el("p.muted", "This page then fills by itself. If it does not, ", el("code", "audit-logger doctor"), " says why."))];

async function draw() {
  if (!pulse) return;
  places.set(visit, place());
  visit = history.state ?? Math.random();
  history.replaceState(visit, "");
  leaving.abort();
  leaving = new AbortController();
  const [, page = "", search = ""] = /^#\/([^?]*)(.*)$/.exec(location.hash) ?? [];
  const query = Object.fromEntries(new URLSearchParams(search));
  const usualRange = pulse.files || pulse.limits.since || pulse.limits.until ? "all" : "7d";
  const view = { page, query, usualRange, signal: leaving.signal };
  const focused = document.activeElement?.matches("input") ? document.activeElement.id : "";
  const build = pulse.empty ? howToStart : PAGES.get(page) ?? (() => [el("p.empty", "There is no such page.")]);
  main.replaceChildren(...build(view));
  for (const tab of tabs) {
    tab.href = across(view, tab.dataset.page ?? "");
    tab.ariaCurrent = tab.dataset.page === page ? "page" : null;
  }
  document.title = `${main.querySelector("h1")?.textContent ?? `Record ${Number(query.seq)}`} · audit-logger`;
  (document.getElementById(focused) ?? main).focus({ preventScroll: true });
  scrollTo(0, 0);
  const before = places.get(visit);
  await allDrawn();
  if (before && !view.signal.aborted) returnTo(before);
  void keepPrepared(view);
}

/** @param {Pulse} limited */
function limits({ limits: flags }) {
  const given = Object.entries(flags).filter(([, value]) => value)
    .map(([name, value]) => `--${name} ${name === "since" || name === "until" ? instant(value) : value}`);
  const text = `The dashboard was started with ${given.join(" and ")}, so it shows only a part of the log.`;
  return given.length ? [el("p.notice", text)] : [];
}

/** @param {Pulse} now */
function hear(now) {
  const before = pulse;
  [pulse, heardAt] = [now, new Date()];
  if (!before || seal.hidden) notices.replaceChildren(...limits(now));
  if (!before) seal.replaceChildren(sealBadge());
  if (!before || before.empty !== now.empty) void draw();
  if (before && (before.edition !== now.edition || seal.hidden)) void startOver();
  else if (before) follow(before.growth !== now.growth);
  seal.hidden = false;
}

async function listen() {
  try {
    if (!pulse || !document.hidden) hear((await get("pulse")).data);
  } catch (error) {
    const stale = pulse ? ` This page is as of ${clock(heardAt)}.` : "";
    const notice = failure(new Error(/** @type {Error} */ (error).message + stale));
    if (!seal.hidden) (pulse ? notices : main).replaceChildren(notice);
    seal.hidden = true;
  }
  setTimeout(listen, POLL_MS);
}

history.scrollRestoration = "manual";
addEventListener("hashchange", draw);
main.append(el("p.waiting", "Opening…"));
keepToken();
listenToKeys(main, tabs);
void listen();
