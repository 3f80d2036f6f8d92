// install and uninstall, under --profile, beside a hook and a plugin that must not notice.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import { BINARY, LEGACY, OWNER, REPO, createGateway, exec, ok } from "./harness.mjs";

/** @type {import("./harness.mjs").Gateway} */
let gw;
/** The folder given to --link, in the agent's workspace. */
let linked = "";

/** @type {(name: string) => string} JS that leaves a mark in the home */
const mark = (name) => `process.getBuiltinModule("fs").writeFileSync(process.env.HOME + "/${name}", "");`;
const hostConfig = () => fs.readFileSync(gw.path("openclaw.json"), "utf8");
/** @type {(dir: string) => Record<string, string>} */
const tree = (dir) => Object.fromEntries(fs.readdirSync(dir).map((name) => [name, fs.readFileSync(path.join(dir, name), "utf8")]));
const shipped = tree(path.join(REPO, "hooks/audit-logger"));

/**
 * Does something, and waits for the marks that it must leave.
 * @template T
 * @param {string[]} names
 * @param {() => Promise<T>} act
 */
async function leavesMarks(names, act) {
  const files = names.map((name) => path.join(gw.home, name));
  for (const file of files) fs.rmSync(file, { force: true });
  const outcome = await act();
  await gw.until(`the marks ${names}`, () => files.every((file) => fs.existsSync(file)));
  return outcome;
}

/** Plays one call, and checks that the neighbours heard of it. */
const play = (recorded = true) =>
  leavesMarks(["hook-ran", "plugin-ran"], () => gw.turn(OWNER, [[exec("echo hello")]], { recorded }));

async function assertRecords() {
  const calls = (await play()).records.filter((record) => record.event === "tool_call");
  assert.deepEqual(calls.map(({ tool, sender, params }) => [tool, sender, params.command]), [["exec", String(OWNER), "echo hello"]]);
}

before(async () => {
  gw = await createGateway({
    install: false,
    profile: "work",
    plugins: { neighbour: `api.on("before_tool_call", () => { ${mark("plugin-ran")} });` },
    config(config) {
      // With no hook named, every hook that OpenClaw finds is on.
      config.hooks = { internal: { enabled: true } };
      config.plugins.allow = ["telegram", "neighbour"];
    },
  });
  linked = path.join(gw.workspace, "hooks/audit-logger");
  gw.write("hooks/mine/HOOK.md", '---\nname: mine\ndescription: mine\nmetadata: {"openclaw":{"events":["message:received"]}}\n---\n');
  gw.write("hooks/mine/package.json", '{"type":"module"}');
  gw.write("hooks/mine/handler.js", `export default () => { ${mark("hook-ran")} };`);
});
after(() => gw?.close());

test("install records as soon as it says, and the other hook and plugin run on", async () => {
  if (!LEGACY) await gw.start();
  const said = await ok(gw.audit("install", "--content", "tools"));
  assert.match(said, /conversation access[^]*No conversation text[^]*until you run/);
  assert.match(said, LEGACY ? /restart it: openclaw --profile work gateway restart/ : /No gateway restart is needed/);
  if (LEGACY) await gw.start();
  await gw.waitFor({ event: "gateway", action: "start", conversation_access: true });
  await assertRecords();
  assert.deepEqual(gw.records().filter((record) => "text" in record), []);
  assert.equal(fs.existsSync(path.join(gw.home, ".openclaw/openclaw.json")), false, "the default profile was touched");
});

test("a repeat changes nothing", async () => {
  const earlier = hostConfig();
  assert.match(await ok(gw.audit("install")), /already installed[^]*content: tools[^]*No gateway restart/);
  assert.equal(hostConfig(), earlier);
});

test("an upgrade replaces the binary and the hook in place", async () => {
  await gw.stop();
  const earlier = hostConfig();
  gw.write(gw.installedBinary, "#!/bin/sh\n", 0o700);
  gw.write("hooks/audit-logger/gate.js", "// an older version\n");
  assert.match(await ok(gw.audit("install")), /^Installed[^]*restart it/);
  assert.ok(fs.readFileSync(gw.installedBinary).equals(fs.readFileSync(BINARY)));
  assert.deepEqual(tree(gw.path("hooks/audit-logger")), shipped);
  assert.equal(hostConfig(), earlier);
});

test("--link keeps the shipped files, and nothing else, in the user's folder", async () => {
  await ok(gw.audit("install", "--link", linked));
  assert.deepEqual(tree(linked), shipped);
  const info = await gw.openclaw("hooks", "info", "audit-logger");
  assert.deepEqual([info.status, info.stderr], [0, ""]);
  await gw.start();
  await assertRecords();
  assert.deepEqual(gw.records().map(({ seq }) => seq), gw.records().map((_, i) => i + 1), "the chain goes on");
});

test("uninstall stops recording, and keeps the logs, the keys and the user's files", async () => {
  const keys = tree(gw.path("audit-logger/keys"));
  const { seq } = gw;
  if (LEGACY) await gw.stop();
  assert.match(await ok(gw.audit("uninstall")), LEGACY ? /restart it/ : /No gateway restart is needed/);
  if (LEGACY) await gw.start();
  else await gw.waitFor({ event: "recording", action: "off" }, seq);
  await play(false);
  await gw.stop();

  assert.deepEqual(gw.records(seq).filter((record) => record.tool), []);
  assert.ok(gw.seq >= seq);
  assert.deepEqual(tree(gw.path("audit-logger/keys")), keys);
  assert.deepEqual(tree(linked), shipped);
  assert.deepEqual(fs.readdirSync(gw.path("hooks")), ["mine"]);
  assert.equal(fs.existsSync(gw.installedBinary), false);
  const { allow, load } = JSON.parse(hostConfig()).plugins;
  assert.deepEqual([allow.includes("neighbour"), allow.includes("audit-logger"), load.paths.length], [true, false, 1]);
});

test("a symlink that the user made works, and its target is left alone", async () => {
  const repo = path.join(gw.home, "my repo");
  fs.renameSync(linked, repo);
  fs.appendFileSync(path.join(repo, "handler.js"), mark("own-handler-loaded"));
  const theirs = tree(repo);
  fs.symlinkSync(repo, gw.path("hooks/audit-logger"));
  await ok(gw.audit("install"));
  await leavesMarks(["own-handler-loaded"], () => gw.start());
  await assertRecords();
  assert.deepEqual(tree(repo), theirs);

  const { seq } = gw;
  await ok(gw.openclaw("hooks", "disable", "audit-logger"));
  await gw.waitFor({ event: "recording", action: "off" }, seq);
});
