// Recording works wherever OpenClaw keeps its state, and when the hook's folder is a link into a git workspace.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { OWNER, REPO, createGateway, exec, ok } from "./harness.mjs";
import { one, ran } from "./harness/check.mjs";

/** Starts the gateway, and checks that both the plugin and the HOOK.md handler write to its own state folder. */
async function assertRecords(gw) {
  await gw.start();
  ran((await gw.turn(OWNER, [[exec("echo here")]])).records, "echo here", { sender: String(OWNER) });
  await gw.rpc("sessions.reset", { key: `agent:main:telegram:direct:${OWNER}` });
  await gw.waitFor({ event: "command" });
  one(gw.records(), { event: "command" }, { source: "host" });
  assert.equal(await ok(gw.audit("query", "-r", 'select(.event == "tool_call") | .params.command')), "echo here\n");
  assert.deepEqual(fs.globSync(".openclaw/{audit-logger,logs/audit*}", { cwd: gw.home }), []);
}

const contents = (dir) => fs.readdirSync(dir).map((name) => [name, fs.readFileSync(path.join(dir, name), "utf8")]);

test("under --profile, with a symlink that the user made", async (t) => {
  const gw = await createGateway({ profile: "work", install: false });
  t.after(() => gw.close());
  const repo = path.join(gw.home, "my repo/hooks/audit-logger");
  fs.cpSync(path.join(REPO, "hooks/audit-logger"), repo, { recursive: true });
  fs.mkdirSync(gw.path("hooks"));
  fs.symlinkSync(repo, gw.path("hooks/audit-logger"));
  const before = contents(repo);

  await ok(gw.audit("install"));
  await assertRecords(gw);
  assert.equal(gw.children("hook").length, 1);
  assert.equal(fs.readlinkSync(gw.path("hooks/audit-logger")), repo);
  assert.deepEqual(contents(repo), before);
});

test("under OPENCLAW_STATE_DIR, with install --link and one process for each event", async (t) => {
  const gw = await createGateway({ stateDir: "other state", install: false });
  t.after(() => gw.close());
  await ok(gw.audit("install", "--link", path.join(gw.home, "my repo/hooks/audit-logger")));
  gw.editConfig((config) => (config.plugins.entries["audit-logger"].config = { idle_seconds: 0 }));
  await assertRecords(gw);
  await gw.until("no child to be left", () => gw.children("hook").length === 0);
});
