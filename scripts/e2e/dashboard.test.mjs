// A dashboard that stays open while people talk to a real gateway in a group.
import assert from "node:assert/strict";
import { test } from "node:test";
import { launch } from "../ui/browser.mjs";
import { rig } from "../ui/rig.mjs";
import { GROUP, MEMBER, OWNER, createGateway, deferred, exec } from "./harness.mjs";

test("an open conversation follows a group chat with a subagent", async (t) => {
  const gw = await createGateway();
  t.after(() => gw.close());
  await gw.start();
  await gw.waitFor({ event: "gateway", action: "start" });
  const browser = await launch();
  t.after(() => browser.close());
  const { page, open, follow } = await rig(t, browser, { state: gw.state, timezoneId: "Asia/Tokyo" });
  const shows = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

  await open("#/sessions");
  await gw.turn(MEMBER, [[exec("echo for the member")]], { chat: GROUP, words: "Say something" });
  await follow(page.locator(".session", { hasText: `group:${GROUP}` }));
  await shows(".step", new RegExp(`echo for the member.*for ${MEMBER}`));

  const { seq } = gw;
  const child = gw.model.script([[exec("echo from the subagent; exit 3")]], "Count the files");
  await gw.turn(OWNER, [[deferred("sessions_spawn", { task: child.prompt })]], { chat: GROUP, words: "Hand this on" });
  await gw.waitFor({ event: "subagent", action: "ended" }, seq);
  await shows(".host.subagent", "Count the files");
  await shows(".step.subagent", new RegExp(`echo from the subagent.*exit 3.*subagent, for ${OWNER}`));
  await shows(".host", "The host passed on a subagent’s report");
  await shows(".aside", "subagent ended");
  const said = await page.locator(".person").allInnerTexts();
  assert.equal(said.length, 2, said.join("\n"));
  assert.match(said[0], new RegExp(`^${MEMBER}[^]*Say something`));
  assert.match(said[1], new RegExp(`^${OWNER}[^]*Hand this on`));
  await shows("#seal", "Intact");
});
