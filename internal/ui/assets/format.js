// Numbers and times, as people read them.

/** @param {number} n */
export const number = (n) => n.toLocaleString();

/** @param {number} n */
export const compact = (n) => n.toLocaleString(undefined, { notation: "compact", maximumFractionDigits: 1 });

/** @param {number} share */
export const percent = (share) => share.toLocaleString(undefined, { style: "percent", maximumFractionDigits: 1 });

/** @param {number} n */
export const dollars = (n) => `$${n.toLocaleString(undefined, { minimumFractionDigits: n >= 100 ? 0 : 2, maximumFractionDigits: n >= 100 ? 0 : n < 0.1 ? 4 : 2 })}`;

/**
 * @param {number} n
 * @param {string} noun
 */
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {Intl.DateTimeFormatOptions} options */
function formatter(options) {
  /** @type {Intl.DateTimeFormat} */
  let format;
  return (/** @type {string | Date | undefined} */ ts) => {
    const time = new Date(ts ?? NaN);
    format ??= new Intl.DateTimeFormat(undefined, options);
    return Number.isNaN(time.getTime()) ? "" : format.format(time);
  };
}

export const clock = formatter({ timeStyle: "medium" });
export const hour = formatter({ hour: "numeric" });
export const day = formatter({ month: "short", day: "numeric" });
export const date = formatter({ dateStyle: "full" });
export const moment = formatter({ dateStyle: "medium", timeStyle: "short" });
