// Has the binary read ahead, so that on a large log the other pages are ready when the reader gets to them.
import { bounds, FILTER } from "./address.js";
import { get } from "./api.js";

/** @import { View } from "./address.js" */

const EVERY_MS = 20_000;
/** How long before a range moves on, at midnight or on the hour, its next time is read. */
const AHEAD_MS = 5 * 60_000;

/**
 * Goes on until the reader leaves the view.
 * @param {View} view
 */
export async function keepPrepared(view) {
  const filter = Object.fromEntries(FILTER.map((name) => [name, view.query[name]]));
  while (!view.signal.aborted) {
    const [now, next] = [bounds(view), bounds(view, new Date(Date.now() + AHEAD_MS))];
    for (const time of now.since === next.since ? [now] : [now, next]) {
      // Each page shows its own errors.
      if (!document.hidden) await get("prepare", { ...filter, ...time }, view.signal).catch(() => {});
    }
    await new Promise((resolve) => setTimeout(resolve, EVERY_MS));
  }
}
