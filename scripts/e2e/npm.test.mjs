// The npm package, put in by OpenClaw's own installer on a machine with no Go.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { BINARY, LEGACY, OWNER, REPO, createGateway, exec, ok, run } from "./harness.mjs";
import { one, ran } from "./harness/check.mjs";

/**
 * Builds this system's package, and returns its file.
 * @param {string} out
 * @param {string} version
 */
async function buildPackage(out, version) {
  const target = (await ok(run("go", ["env", "GOOS", "GOARCH"]))).trim().replace("\n", "/");
  await ok(run("make", ["dist", `VERSION=${version}`, `TARGETS=${target}`, `DIST=${out}`], { cwd: REPO }));
  return path.join(out, `audit-logger-${process.platform}-${process.arch}-${version}.tgz`);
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

test("the package records with no second step, upgrades, and takes turns with install", async (t) => {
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

  const grant = /openclaw config set plugins\.entries\.audit-logger\.hooks\.allowConversationAccess true/;
  const installPackage = async (/** @type {string} */ file) => {
    const { status, stdout, stderr } =
      await gw.openclaw("plugins", "install", file, "--force", ...(LEGACY ? [] : ["--accept-capabilities"]));
    assert.equal(status, 0, stdout + stderr);
    return stdout + stderr;
  };

  const first = await buildPackage(path.join(gw.home, "first"), "9.8.7");
  assert.match(await installPackage(first), grant);
  await gw.start();
  await play("echo packaged");
  await gw.waitForLog(grant);
  await gw.rpc("sessions.reset", { key: `agent:main:telegram:direct:${OWNER}` });
  await gw.waitFor({ event: "command" });
  assert.match(await audit("--version"), / 9\.8\.7\n/);

  // 2026.9 loads the new version into the running gateway.
  if (LEGACY) await gw.stop();
  await installPackage(await buildPackage(path.join(gw.home, "second"), "9.8.8"));
  if (LEGACY) await gw.start();
  await play("echo upgraded");
  assert.match(await audit("--version"), / 9\.8\.8\n/);

  if (LEGACY) await gw.stop();
  gw.env.PATH += `:${gw.home}/bin`;
  await ok(gw.audit("install"));
  assert.ok(fs.readFileSync(gw.installedBinary).equals(fs.readFileSync(BINARY)));
  assert.equal(fs.existsSync(gw.path("extensions/audit-logger")), false);
  await installPackage(first);
  if (LEGACY) await gw.start();
  await play("echo replaced");
  await gw.stop();
  assert.match(await audit("--version"), / 9\.8\.7\n/);

  const commands = await audit("query", "--actions", "-r", 'select(.tool == "exec") | .params.command');
  assert.equal(commands, "echo packaged\necho upgraded\necho replaced\n");
  one(gw.records(), { event: "command" }, { source: "host" });
  await audit("verify");
});
