// Turns host events into JSON without changing them.

/** Fields at the top of an event or its context that hold credentials, live objects or the whole conversation. */
const DROPPED = new Set([
  "cfg", "config", "deps", "abortSignal", "toolAuthority", "hookInvocation",
  "systemPrompt", "tools", "messages", "historyMessages",
  "sessionEntry", "previousSessionEntry", "previousSessionMemory",
]);

/** Past this depth the careful encoder quotes a value as a string, which any JSON parser can take. */
const MAX_DEPTH = 200;

/**
 * A shallow copy without the dropped fields. A tool's params and result lie deeper, and stay whole.
 * @param {unknown} object
 * @returns {Record<string, any>}
 */
export function trim(object) {
  /** @type {Record<string, any>} */
  const kept = {};
  if (typeof object !== "object" || object === null) return kept;
  for (const key of Object.keys(object)) if (!DROPPED.has(key)) kept[key] = read(object, key);
  return kept;
}

/**
 * Like JSON.stringify, but it also takes cycles, BigInts, getters that throw and any depth.
 * @param {object} value
 */
export function encode(value) {
  try {
    return JSON.stringify(value);
  } catch {
    return encodeCarefully(value);
  }
}

/**
 * @param {any} holder
 * @param {string} key
 * @returns {unknown}
 */
function read(holder, key) {
  try {
    const value = holder[key];
    return typeof value?.toJSON === "function" ? value.toJSON() : value;
  } catch {
    return "[unreadable]";
  }
}

/**
 * Keeps its own stack, because depth is one of the things that JSON.stringify fails on.
 * @param {object} root
 */
function encodeCarefully(root) {
  /** @type {string[]} */
  const parts = [];
  /** @type {{value: object, keys: string[], next: number, start: number}[]} */
  const stack = [];
  const ancestors = new Set();

  /** @param {unknown} value */
  function begin(value) {
    if (ancestors.has(value)) {
      parts.push('"[circular]"');
    } else if (typeof value === "object" && value !== null) {
      ancestors.add(value);
      stack.push({ value, keys: Object.keys(value), next: 0, start: parts.length });
      parts.push(Array.isArray(value) ? "[" : "{");
    } else {
      parts.push(typeof value === "bigint" ? String(value) : (JSON.stringify(value) ?? "null"));
    }
  }

  begin(root);
  for (let top; (top = stack.at(-1)); ) {
    const isArray = Array.isArray(top.value);
    if (top.next === top.keys.length) {
      parts.push(isArray ? "]" : "}");
      ancestors.delete(top.value);
      stack.pop();
      if (stack.length === MAX_DEPTH) parts.push(JSON.stringify(parts.splice(top.start).join("")));
      continue;
    }
    const key = top.keys[top.next++];
    const value = read(top.value, key);
    if (!isArray && (value === undefined || typeof value === "function")) continue;
    if (parts.length > top.start + 1) parts.push(",");
    if (!isArray) parts.push(`${JSON.stringify(key)}:`);
    begin(value);
  }
  return parts.join("");
}
