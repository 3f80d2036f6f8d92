// Builds the page. Logged text is hostile, so it only ever becomes a text node.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[]} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => void)>} Attributes */

/**
 * Spells out the characters that could hide or reorder text. Joiners stay, for emoji.
 * @param {string} text
 */
export function visible(text) {
  return text.replace(/[^\P{Cc}\n\t]|[^\P{Cf}\u200c\u200d]|[\p{Zl}\p{Zp}]/gu,
    (c) => `\\u${c.codePointAt(0)?.toString(16).padStart(4, "0")}`);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {string[]} classes
 * @param {(Attributes | Child | Child[])[]} parts
 */
function fill(element, classes, parts) {
  if (classes.length) element.classList.add(...classes);
  for (const part of parts.flat(2)) {
    if (part instanceof Node) element.append(part);
    else if (typeof part === "number" || (part && typeof part === "string")) element.append(visible(String(part)));
    else if (part) {
      for (const [name, value] of Object.entries(part)) {
        if (typeof value === "function") element.addEventListener(name, value);
        else if (value !== undefined && value !== false) element.setAttribute(name, String(value));
      }
    }
  }
  return element;
}

/**
 * Makes an element from "tag.class.class", attributes or listeners, and children.
 * @param {string} name
 * @param {...(Attributes | Child | Child[])} parts
 */
export function el(name, ...parts) {
  const [tag, ...classes] = name.split(".");
  return fill(document.createElement(tag), classes, parts);
}

/**
 * The same for SVG.
 * @param {string} name
 * @param {...(Attributes | Child | Child[])} parts
 */
export function svg(name, ...parts) {
  const [tag, ...classes] = name.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, parts);
}

/**
 * Returns text with a stretch of it marked.
 * @param {string} text
 * @param {number} start
 * @param {number} length
 */
export const marked = (text, start, length) =>
  [text.slice(0, start), el("mark", text.slice(start, start + length)), text.slice(start + length)];
