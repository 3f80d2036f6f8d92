// Numbers and times, as people read them.

// A formatter is slow to make, and a year's charts need thousands of numbers.
const numbers = (/** @type {Intl.NumberFormatOptions} */ options) => new Intl.NumberFormat(undefined, options).format;

export const number = numbers({});
export const compact = numbers({ notation: "compact", maximumFractionDigits: 1 });
export const percent = numbers({ style: "percent", maximumFractionDigits: 1 });
export const finePercent = numbers({ style: "percent", maximumFractionDigits: 3 });

const cents = numbers({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const crumbs = numbers({ minimumFractionDigits: 2, maximumFractionDigits: 4 });
const fractions = numbers({ minimumFractionDigits: 2, maximumFractionDigits: 6 });

/** @param {number} n */
export const dollars = (n) => `$${(n < 0.1 ? crumbs : cents)(n)}`;

/** @param {number} n */
export const fineDollars = (n) => `$${fractions(n)}`;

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
export const zonedHour = formatter({ weekday: "short", hour: "numeric", minute: "2-digit", timeZoneName: "short" });
export const day = formatter({ month: "short", day: "numeric" });
export const date = formatter({ dateStyle: "full" });
export const instant = formatter({ dateStyle: "medium", timeStyle: "medium" });
export const moment = formatter({ dateStyle: "medium", timeStyle: "short" });
