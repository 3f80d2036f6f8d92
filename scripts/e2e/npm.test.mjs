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

/**
 * Makes a folder with the system's programs but for Go, which may be among them.
 * @param {string} home
 */
function pathWithoutGo(home) {
  const folder = path.join(home, "no-go");
  const programs = new Map([...fs.globSync("{/usr,}/bin/*"), process.execPath].map((at) => [path.basename(at), at]));
  programs.delete("go");
  fs.mkdirSync(folder);
  for (const [name, at] of programs) fs.symlinkSync(at, path.join(folder, name));
  return folder;
}

test("the package records with no second step, and upgrades", async (t) => {
  const gw = await createGateway({ install: false });
  t.after(() => gw.close());
  gw.env.PATH = gw.servicePath = pathWithoutGo(gw.home);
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
