// Answers approval requests as the owner.
import { OWNER } from "./config.mjs";
import { LEGACY } from "./openclaw.mjs";

/**
 * Gets ready for an approval request. Returns what waits for it, which returns what answers it.
 * @param {import("../harness.mjs").Gateway} gw
 * @returns {Promise<() => Promise<(decision: string) => unknown>>}
 */
export async function nextQuestion(gw) {
  if (!LEGACY) {
    // The receipt for an earlier answer names its request too, and may still be on its way.
    const ids = () => gw.telegram.sent.flatMap(({ text }) => text.match(/plugin:[\w-]{36}/g) ?? []);
    const earlier = ids();
    return async () => {
      const id = await gw.until("an approval request", () => ids().find((found) => !earlier.includes(found)));
      return (decision) => gw.telegram.post(OWNER, `/approve ${id} ${decision}`);
    };
  }
  // 2026.7 queues a typed /approve behind the turn that waits for it, so there the operator answers.
  await gw.rpc("plugin.approval.list");
  return async () => {
    const { id } = await gw.until("an approval request", async () => (await gw.rpc("plugin.approval.list"))[0]);
    return (decision) => gw.rpc("plugin.approval.resolve", { id, decision });
  };
}
