// Takes a picture of each page, on a month of made-up work and the demo's story.
//
//   node scripts/ui/screenshots.mjs FOLDER      (overview-light.png is docs/dashboard.png)
import path from "node:path";
import { dashboard, launch, settled, story } from "./browser.mjs";

/** @type {Record<string, import("playwright-core").BrowserContextOptions>} */
const LOOKS = {
  light: { colorScheme: "light", viewport: { width: 1240, height: 900 } },
  dark: { colorScheme: "dark", viewport: { width: 1240, height: 900 } },
  phone: { colorScheme: "light", viewport: { width: 375, height: 1100 } },
};

let seed = 7;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
const pick = (/** @type {string[]} */ items) => items[Math.floor(random() ** 1.8 * items.length)];

/**
 * @param {number} time
 * @param {string} runId
 */
function turn(time, runId) {
  const senderId = pick(["1001", "1002", "1003"]);
  const ctx = { sessionKey: `agent:main:telegram:direct:${senderId}`, runId, channel: "telegram", channelId: "telegram", trigger: "user", senderId };
  const at = (/** @type {string} */ hook, /** @type {object} */ event) => ({ hook, ts: new Date((time += 900)).toISOString(), event, ctx });
  const events = [at("message_received", { content: "Check the build", messageId: runId }), at("before_agent_run", { senderIsOwner: true })];
  for (let n = Math.ceil(random() * 7); n > 0; n--) {
    const toolName = pick(["exec", "read", "edit", "web_search", "write", "email-server__draft-create"]);
    const call = { toolName, toolCallId: `${runId}-${n}`, params: toolName === "exec" ? { command: `npm test -- part${n}` } : { path: `notes/${n}.md` } };
    const status = random() < 0.05 ? "error" : random() < 0.01 ? "blocked" : "completed";
    events.push(at("before_tool_call", call), at("after_tool_call", { ...call, durationMs: random() * 900, result: { details: { status } } }));
  }
  const input = 4000 + random() * 30_000;
  return [...events, at("llm_output", { model: "example", assistantTexts: ["The build passes."], usage: { input, output: 600, cost: { total: input * 4e-6 } } })];
}

const [ui, browser] = [await dashboard(), await launch()];
try {
  const events = [];
  for (let time = Date.now() - 30 * 86_400_000; time < Date.now() - 3_600_000; time += random() * 3_600_000 * ([0, 6].includes(new Date(time).getDay()) ? 3 : 0.8) + 30_000) {
    if (new Date(time).getHours() >= 8) events.push(...turn(time, `run${events.length}`));
  }
  ui.record([...events, ...story()]);
  for (const [look, options] of Object.entries(LOOKS)) {
    const page = await browser.newPage(options);
    const shoot = async (/** @type {string} */ name) => {
      await settled(page);
      await page.screenshot({ path: path.join(process.argv[2], `${name}-${look}.png`) });
    };
    await page.goto(`${ui.link}#/?range=30d`);
    await shoot("overview");
    for (const name of ["timeline", "touched", "sessions", "findings"]) {
      await page.locator(`[data-page=${name}]`).click();
      await shoot(name);
    }
    await page.locator(".finding .quote").first().click();
    await shoot("source");
    await page.goBack();
    await page.locator(".finding > a").first().click();
    await shoot("record");
    await page.getByRole("link", { name: "Open the conversation" }).click();
    await shoot("conversation");
  }
} finally {
  await browser.close();
  ui.close();
}
