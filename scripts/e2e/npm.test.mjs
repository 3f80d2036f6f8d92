// The npm package, put in by OpenClaw's own installer on a machine with no Go.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { LEGACY, OWNER, REPO, createGateway, exec, ok, run } from "./harness.mjs";
import { one, ran } from "./harness/check.mjs";

/**
 * Builds this system's package, and installs it.
 * @param {import("./harness.mjs").Gateway} gw
 * @param {string} version
 */
async function installPackage(gw, version) {
  const out = path.join(gw.home, "download");
  const target = (await ok(run("go", ["env", "GOOS", "GOARCH"]))).trim().replace("\n", "/");
  await ok(run("make", ["dist", `VERSION=${version}`, `TARGETS=${target}`, `DIST=${out}`], { cwd: REPO }));
  const file = path.join(out, `audit-logger-${process.platform}-${process.arch}-${version}.tgz`);
  await ok(gw.openclaw("plugins", "install", file, "--force", ...(LEGACY ? [] : ["--accept-capabilities"])));
  fs.rmSync(out, { recursive: true });
}

test("the package records with no second step, and upgrades", async (t) => {
  const gw = await createGateway({ install: false });
  t.after(() => gw.close());
  // Go may be in /usr/bin, so the PATH holds only what a turn needs.
  gw.env.PATH = gw.servicePath = path.join(gw.home, "bin");
  fs.symlinkSync("/bin/sh", path.join(gw.env.PATH, "sh"));
  fs.symlinkSync(process.execPath, path.join(gw.env.PATH, "node"));
  const audit = (/** @type {string[]} */ ...args) => ok(gw.run(gw.installedBinary, ...args));
  const play = async (/** @type {string} */ command) => {
    const { seq } = gw;
    await gw.turn(OWNER, [[exec(command)]], { recorded: false });
    await gw.waitFor({ event: "assistant_response" }, seq);
    ran(gw.records(), command);
  };

  await installPackage(gw, "9.8.7");
  await gw.start();
  await play("echo packaged");
  await gw.waitForLog(/openclaw config set plugins\.entries\.audit-logger\.hooks\.allowConversationAccess true/);
  await gw.rpc("sessions.reset", { key: `agent:main:telegram:direct:${OWNER}` });
  await gw.waitFor({ event: "command" });
  assert.match(await audit("--version"), / 9\.8\.7\n/);

  // 2026.9 loads the new version into the running gateway.
  if (LEGACY) await gw.stop();
  await installPackage(gw, "9.8.8");
  if (LEGACY) await gw.start();
  await play("echo upgraded");
  await gw.stop();

  assert.match(await audit("--version"), / 9\.8\.8\n/);
  const commands = await audit("query", "--actions", "-r", 'select(.tool == "exec") | .params.command');
  assert.equal(commands, "echo packaged\necho upgraded\n");
  one(gw.records(), { event: "command" }, { source: "host" });
  await audit("verify");
});
