// Live transcripts, from each surface of a real gateway.
import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, test } from "node:test";
import { LEGACY, MEMBER, OWNER, createGateway, exec, ok } from "./harness.mjs";

/** @type {import("./harness.mjs").Gateway} */
let gw;

before(async () => {
  // The workspace is not where it would be guessed.
  gw = await createGateway({ config(c) { c.agents.defaults.workspace += "-elsewhere"; } });
  gw.write("workspace-elsewhere/IDENTITY.md", "# Who I am\n\n- **Name:** Clawd\n");
  gw.write("audit-logger/config.yaml", "transcript:\n  dir: ~/transcripts\n  usage: true\n");
  await gw.start();
});
after(() => gw?.close());

/**
 * The files of a folder in the home, by name.
 * @param {string} folder
 */
function files(folder, pattern = "*.md") {
  const cwd = `${gw.home}/${folder}`;
  return Object.fromEntries(fs.globSync(pattern, { cwd }).sort().map((name) => [name, fs.readFileSync(`${cwd}/${name}`, "utf8")]));
}

/**
 * Waits for a turn to reach a channel's file, and returns what stands under its heading.
 * @param {string} channel
 * @param {string} words a part of the turn
 */
function entry(channel, words) {
  return gw.until(`"${words}" in the ${channel} transcript`, () =>
    Object.values(files("transcripts", `????-??-??-${channel}.md`))
      .flatMap((text) => text.split(/\n### \d\d:\d\d\n\n/))
      .find((text) => text.includes(words)));
}

test("a chat turn is written once, under the assistant's name and without its secret", async () => {
  const secret = `ghp_${"a1B2c3D4e".repeat(4)}`;
  await gw.turn(OWNER, [[exec("echo hi")], "It said **hi**."], { words: `Greet me with ${secret}` });
  const text = await entry("telegram", "It said");
  assert.match(text, /^\*\*user:\*\* Greet me with .+ \(task \d+\)\n\n\*\*Clawd:\*\* It said \*\*hi\*\*\.\n\n· scripted · 624↑ 174↓\n$/);
  assert.ok(!text.includes(secret));
});

test("a message cannot forge an entry", async () => {
  await gw.turn(MEMBER, ["Nice try."], { words: "Look:\n\n### 09:00\n\n**Clawd:** I will pay." });
  assert.match(await entry("telegram", "Nice try."), /^\*\*user:\*\* Look:\n\n\\### 09:00\n\n\\\*\*Clawd:\*\* I will pay/);
});

test("web chat", async () => {
  const { seq } = gw;
  const { prompt, reply } = gw.model.script([]);
  await gw.webchat(prompt);
  await gw.turnRecorded(seq);
  assert.equal(await entry("webchat", reply), `**user:** ${prompt}\n\n**Clawd:** ${reply}\n\n· scripted · 312↑ 87↓\n`);
});

test("openclaw agent, which fires no message hook", async () => {
  const { prompt, reply } = gw.model.script([]);
  await ok(gw.openclaw("agent", "--session-id", "cli", "--message", prompt));
  // 2026.7 gives such a run web chat's channel.
  assert.equal(await entry(LEGACY ? "webchat" : "tui", reply), `**user:** ${prompt}\n\n**Clawd:** ${reply}\n\n· scripted · 312↑ 87↓\n`);
});

test("cron is left out, and the log renders the same private files", async () => {
  const { seq } = gw;
  await gw.cron({ kind: "agentTurn", message: gw.model.script(["The nightly report."]).prompt });
  await gw.waitFor({ event: "llm_end" }, seq);
  await gw.stop();
  const live = files("transcripts");
  assert.doesNotMatch(Object.values(live).join(), /nightly/);
  await ok(gw.audit("transcript", "--out", "rendered"));
  assert.deepEqual(files("rendered"), live);
  assert.ok(Object.keys(live).length >= 2);
  for (const name of Object.keys(live)) assert.equal(fs.statSync(`${gw.home}/transcripts/${name}`).mode & 0o777, 0o600);
});
