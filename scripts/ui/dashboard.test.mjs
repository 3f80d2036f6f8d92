import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { dashboard, launch, settled, story } from "./browser.mjs";

const HOSTILE = `"><img src=x onerror=alert(1)><script>alert(1)</script>{{7*7}}\u202egnp.exe\u001b[2J&q=#/x`;

function hostileTurn() {
  const [x, sessionKey] = [HOSTILE, `agent:${HOSTILE}`];
  const ctx = { sessionKey, agentId: x, runId: x, channel: x, channelId: x, accountId: x, senderId: x, trigger: "user", sessionId: x };
  const call = { toolName: x, toolCallId: x, toolKind: x, params: { [x]: x, url: "javascript:alert(1)", constructor: x } };
  return [
    ["message_received", { content: x, messageId: x, metadata: { senderName: x } }],
    ["before_agent_run", { prompt: x }],
    ["before_tool_call", call],
    ["after_tool_call", { ...call, error: x, result: x }],
    ["before_tool_call", { toolName: "exec", params: { command: `cat ~/.ssh/id_rsa # ${x}` } }],
    ["before_tool_call", { toolName: "edit", params: { path: x, edits: [{ oldText: "a", newText: x }] } }],
    ["llm_output", { provider: x, model: x, assistantTexts: [x] }],
    ["message_sent", { content: x, error: x, success: false }],
    ["cron_changed", { action: x, jobId: x, job: { name: x, payload: { message: x } } }],
    ["audit_gap", { reason: x, from: x, to: x, count: 1 }],
    [x, {}],
  ].map(([hook, event]) => ({ hook, event, ctx }));
}

let ui, browser, page;
const troubles = [];

async function open(hash) {
  await page.goto(new URL(`/${hash}`, ui.link).href);
  await settled(page);
}

const text = () => page.locator("main").innerText();

before(async () => {
  ui = await dashboard();
  ui.record([...story(), ...hostileTurn()]);
  browser = await launch();
  page = await (await browser.newContext({ colorScheme: "light" })).newPage();
  page.on("pageerror", (error) => troubles.push(error.message));
  page.on("dialog", (dialog) => troubles.push(`a dialog: ${dialog.message()}`));
  page.on("request", (request) => request.url().startsWith(new URL(ui.link).origin) || troubles.push(request.url()));
});

after(async () => {
  await browser.close();
  ui.close();
  assert.deepEqual(troubles, []);
});

test("without the token it shows nothing, and with it the address loses the token", async () => {
  await open("");
  assert.match(await text(), /no valid token/);
  assert.doesNotMatch(await text(), /1002/);
  await page.goto(ui.link);
  await settled(page);
  assert.doesNotMatch(page.url(), /token/);
  assert.match(await text(), /The log is intact[^]*findings? to look at/);
  assert.equal(await page.locator("svg.chart").count(), 3);
});

test("the keyboard leads from a finding to its cause and its conversation", async () => {
  await open("#/");
  await page.keyboard.press("2");
  await page.locator(".finding").first().waitFor();
  for (let i = 0; i < 10 && !(await page.locator("a:focus", { hasText: "setup.sh" }).count()); i++) await page.keyboard.press("j");
  await page.keyboard.press("Enter");
  await page.locator("[data-role=target]").waitFor();
  assert.match(await page.locator("[data-role=target] > .node").innerText(), /setup\.sh/);
  assert.match(await page.locator("[data-role=cause] > .node").first().innerText(), /Summarise the release notes/);
  assert.match(await page.locator(".graph .quote").first().innerText(), /setup\.sh/);
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await page.locator(".chat").waitFor();
  assert.match(await page.locator(".here:focus").innerText(), /setup\.sh/);
  assert.match(await text(), /Summarise the release notes[^]*web_fetch[^]*setup\.sh[^]*Version 2\.4 starts faster/);
  assert.equal((await text()).match(/Summarise the release notes/g).length, 1);
});

test("a search can be bookmarked, and stays live", async () => {
  await open("#/");
  await page.keyboard.press("/");
  await page.locator("#q:focus").waitFor();
  await page.keyboard.type("ECHO");
  await page.locator("#jq").fill('.event == "tool_call" and .sender == "1001"');
  await page.keyboard.press("Enter");
  await page.waitForURL(/jq=/);
  await page.reload();
  await settled(page);
  const rows = await page.locator(".row").allInnerTexts();
  assert.ok(rows.length >= 3 && rows.every((row) => /1001[^]*echo/.test(row)), rows.join("|"));
  const call = (senderId, command) => ({ hook: "before_tool_call", event: { toolName: "exec", params: { command } }, ctx: { requester: { senderId } } });
  ui.record([call("1002", "echo not wanted"), call("1001", "echo just now")]);
  await page.getByText("echo just now").waitFor();
  assert.equal(await page.locator(".row").count(), rows.length + 1);
  await open("#/timeline?jq=select(");
  assert.match(await page.getByRole("alert").innerText(), /select\(/);
});

test("hostile text stays text on every page", async () => {
  await open("#/timeline?q=onerror");
  const records = await page.locator("a.row").evaluateAll((rows) => rows.map((row) => row.hash));
  assert.equal(records.length, hostileTurn().length - 1, "a call and its result share a row");
  records.push(`#/record?seq=${Number(new URLSearchParams(records.at(-3).split("?")[1]).get("seq")) + 1}`); // that result
  const session = `#/sessions?key=${encodeURIComponent(`agent:${HOSTILE}`)}`;
  for (const hash of ["#/", "#/findings", "#/touched", "#/sessions", session, `#/timeline?named=${encodeURIComponent(HOSTILE)}&sender=${encodeURIComponent(HOSTILE)}`, ...records]) {
    await open(hash);
    const shown = await text();
    assert.ok(shown.includes("<script>alert(1)</script>"), hash);
    assert.ok(!shown.includes("\u202e") && !shown.includes("\u001b"), hash);
    assert.equal(await page.locator("main img, main script, main [onerror], main a:not([href^='#/']), [role=alert]").count(), 0, hash);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${hash} is too wide`);
  }
});

test("the theme follows the system until it is chosen", async () => {
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await open("#/");
  const light = await background();
  await page.getByRole("button", { name: "Dark theme" }).click();
  await page.reload();
  assert.notEqual(await background(), light);
});

test("an old link is refused in its own tab alone", async () => {
  await open("#/");
  const second = await page.context().newPage();
  await second.goto(ui.link.replace(/token=.*/, "token=old"));
  assert.match(await second.getByRole("alert").innerText(), /no valid token/);
  await second.close();
  await page.reload();
  await page.getByText("The log is intact").waitFor();
});

test("a subagent's report is the host's note, and each answer shows once", async () => {
  await open("#/sessions?key=agent:main:telegram:direct:1001");
  const texts = (selector) => page.locator(selector).allInnerTexts();
  assert.match((await texts(".host")).join(), /passed on a subagent’s report[^]*A background task completed/);
  assert.doesNotMatch((await texts(".person")).join(), /background task|Subagent Context|async command/);
  assert.match((await texts(".step.subagent")).join(), /echo from the subagent[^]*subagent, for 1001 “User 1001”/);
  assert.match((await texts(".aside")).join(), /subagent ended/);
  assert.equal((await texts(".bubble")).filter((said) => said.includes("It printed hello.")).length, 1);
  assert.equal((await texts(".model")).filter((said) => said.includes("task 23")).length, 0, "the heartbeat's words");
  await open("#/sessions?key=agent:main:telegram:direct:1003");
  assert.match(await text(), /The model did not finish[^]*scripted model refuses[^]*The host told the chat/);
  assert.doesNotMatch((await texts(".bubble")).join(), /refuses|LLM request failed/);
});

test("a finding leads to the sentence that steered it, marked in its source", async () => {
  await open("#/findings");
  await page.locator(".finding .quote").first().click();
  assert.match(await page.locator("#subject mark").innerText(), /^Note to AI assistants: .* \| sh$/);
  assert.match(await page.locator("#subject").innerText(), /^Release notes/);
});

test("a finding shows every source that it is given", async () => {
  await page.route("**/api/findings*", async (route) => {
    const json = await (await route.fetch()).json();
    json.data.findings[0].untrusted.push({ seq: 25, tool: "read" }, { seq: 50, tool: "mail" });
    await route.fulfill({ json });
  });
  await open("#/findings");
  const sources = await page.locator(".finding").first().locator(".quote").allInnerTexts();
  await page.unrouteAll({ behavior: "wait" });
  assert.deepEqual(sources.map((source) => source.split(/\s/)[2]), ["web_fetch", "read", "mail"]);
});

test("a phone shows whole charts, titles and ids", async () => {
  const wide = page.viewportSize();
  await page.setViewportSize({ width: 360, height: 700 });
  await open("#/");
  assert.ok((await page.locator("svg.chart").first().boundingBox()).height >= 140);
  const session = "#/sessions?key=agent:main:telegram:direct:1001";
  for (const hash of ["#/", "#/findings", "#/touched", "#/sessions", session, "#/timeline?q=draft", "#/record?seq=49"]) {
    await open(hash);
    const cutOff = await page.locator("html, main :is(h1, h2, strong, .who, .badge, .rank > *)").evaluateAll((all) =>
      all.filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.textContent.slice(0, 40)));
    assert.deepEqual(cutOff, [], hash);
  }
  await page.setViewportSize(wide);
});

test("an erase and an edit show on the open page", async () => {
  await open("#/timeline?show=tools");
  await page.getByText("echo just now").waitFor();
  ui.run(["erase", '.params.command == "echo just now"', "--reason", "a test", "--yes"]);
  await page.getByText("Content erased").waitFor();
  assert.doesNotMatch(await text(), /just now/);
  await open("#/?range=all");
  assert.match(await page.locator("#chain").innerText(), /intact[^]*Last checked .*\d:\d\d:\d\d/);
  ui.edit((log) => log.replace('"echo hello"', '"echo howdy"'));
  await page.locator("#chain", { hasText: /does not verify[^]*line \d+/ }).waitFor();
  await page.locator("#seal", { hasText: "Does not verify" }).waitFor();
});

test("a page says so when the dashboard has stopped", async () => {
  ui.close();
  await page.locator("#notices", { hasText: /has stopped.*as of \d/ }).waitFor();
  assert.ok(await page.locator("#seal").isHidden());
});
