// The keyboard.

/**
 * @param {HTMLElement} main
 * @param {HTMLAnchorElement[]} tabs
 */
export function listenToKeys(main, tabs) {
  const searchBox = () => document.getElementById("q");

  function search() {
    if (searchBox()) return searchBox()?.focus();
    addEventListener("hashchange", () => searchBox()?.focus(), { once: true });
    return tabs.find((tab) => tab.dataset.page === "timeline")?.click();
  }

  /** @param {number} by */
  function move(by) {
    const items = /** @type {HTMLElement[]} */ ([...main.querySelectorAll("a.item")]);
    const shown = items.filter((item) => item.checkVisibility());
    const at = shown.findIndex((item) => item === document.activeElement);
    shown[Math.max(0, at + by)]?.focus();
  }

  const commands = new Map([
    ["/", search],
    ["j", () => move(1)],
    ["k", () => move(-1)],
    ["a", () => document.activeElement?.closest(".finding")?.querySelector("button")?.click()],
  ]);
  tabs.forEach((tab, i) => commands.set(String(i + 1), () => tab.click()));

  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
    if (event.target instanceof HTMLInputElement && event.target.type !== "checkbox") {
      if (event.key === "Escape") main.focus({ preventScroll: true });
    } else if (commands.has(event.key)) {
      event.preventDefault();
      commands.get(event.key)?.();
    }
  });
}
