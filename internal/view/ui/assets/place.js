// Keeps the reader's place while a page is drawn again.

/**
 * @typedef {object} Place
 * @property {number} scroll
 * @property {{id: string, top: number}[]} anchors the items that were in sight, and where
 * @property {string} [focus]
 * @property {[string, boolean][]} folds whether each was open
 * @property {[string, number][]} panes how far each long text was scrolled
 */

const all = (/** @type {string} */ selector) => [...document.querySelectorAll(`main ${selector}`)];

/** @returns {Place} */
export function place() {
  const anchors = all(".item[id]").map((item) => ({ id: item.id, top: item.getBoundingClientRect().top }));
  return {
    scroll: scrollY,
    anchors: anchors.filter(({ top }) => top >= 0 && top < innerHeight),
    focus: document.activeElement?.id,
    folds: all("details[id]").map((fold) => [fold.id, fold.hasAttribute("open")]),
    panes: all("pre[id]").map((pane) => [pane.id, pane.scrollTop]),
  };
}

/** @param {Place} before */
export function returnTo({ scroll, anchors, focus, folds, panes }) {
  const byId = (/** @type {string} */ id) => document.getElementById(id);
  for (const [id, open] of folds) byId(id)?.toggleAttribute("open", open);
  for (const [id, top] of panes) byId(id)?.scrollTo(0, top);
  // At the very top, what is new should come into sight.
  const anchor = scroll > 0 && anchors.find(({ id }) => byId(id));
  if (anchor) scrollBy(0, (byId(anchor.id)?.getBoundingClientRect().top ?? 0) - anchor.top);
  else scrollTo(0, scroll);
  if (focus) byId(focus)?.focus({ preventScroll: true });
}
