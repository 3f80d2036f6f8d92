// Chooses the page from the address, and handles the theme and the keyboard.
import { keepToken, link } from "./api.js";
import { el } from "./dom.js";
import { findings } from "./findings.js";
import { overview } from "./overview.js";
import { record } from "./record.js";
import { sessions } from "./sessions.js";
import { timeline } from "./timeline.js";

const PAGES = new Map([["", overview], ["findings", findings], ["sessions", sessions], ["timeline", timeline], ["record", record]]);

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const tabs = /** @type {HTMLAnchorElement[]} */ ([...document.querySelectorAll("[data-page]")]);
let leaving = new AbortController();
let focusNext = "";

function draw() {
  leaving.abort();
  leaving = new AbortController();
  const [, page = "", search = ""] = /^#\/([^?]*)(.*)$/.exec(location.hash) ?? [];
  const query = Object.fromEntries(new URLSearchParams(search));
  const notices = el("div");
  const warn = (/** @type {string} */ text) => void (notices.textContent?.includes(text) || notices.append(el("p.notice", text)));
  const focused = focusNext || document.activeElement?.id;
  const build = PAGES.get(page) ?? (() => [el("p.empty", "There is no such page.")]);
  main.replaceChildren(notices, ...build({ page, query, signal: leaving.signal, warn }));
  for (const tab of tabs) {
    tab.href = link(tab.dataset.page ?? "", { range: query.range });
    tab.ariaCurrent = tab.dataset.page === page ? "page" : null;
  }
  document.title = `${main.querySelector("h1")?.textContent ?? `Record ${Number(query.seq)}`} · audit-logger`;
  (document.getElementById(focused ?? "") ?? main).focus({ preventScroll: true });
  focusNext = "";
}

/** @param {KeyboardEvent} event */
function press(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target instanceof HTMLInputElement && event.target.type !== "checkbox") {
    if (event.key === "Escape") main.focus();
    return;
  }
  if (event.key === "/") {
    const box = document.getElementById("q");
    if (box) box.focus();
    else [focusNext, location.hash] = ["q", tabs[3].hash];
  } else if (event.key === "j" || event.key === "k") {
    const items = /** @type {HTMLElement[]} */ ([...main.querySelectorAll("a.item")]).filter((item) => item.checkVisibility());
    const at = items.findIndex((item) => item === document.activeElement);
    items[Math.max(0, at + (event.key === "j" ? 1 : -1))]?.focus();
  } else if (/^[1-4]$/.test(event.key)) {
    tabs[Number(event.key) - 1].click();
  } else {
    return;
  }
  event.preventDefault();
}

const themeButton = /** @type {HTMLElement} */ (document.getElementById("theme"));
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => (localStorage.getItem("theme") ?? (prefersDark.matches ? "dark" : "light")) === "dark";

function paint() {
  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
  themeButton.textContent = isDark() ? "Light theme" : "Dark theme";
}

themeButton.addEventListener("click", () => {
  localStorage.setItem("theme", isDark() ? "light" : "dark");
  paint();
});
prefersDark.addEventListener("change", paint);
addEventListener("hashchange", draw);
addEventListener("keydown", press);
keepToken();
paint();
draw();
