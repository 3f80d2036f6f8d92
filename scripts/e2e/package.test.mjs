// An archive and a git clone, each with `install`. Neither may depend on its source folder afterwards.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { OWNER, REPO, createGateway, exec, ok, run } from "./harness.mjs";

const go = JSON.parse(await ok(run("go", ["env", "-json", "GOOS", "GOARCH", "GOCACHE", "GOMODCACHE", "GOPATH", "GOENV"])));

/**
 * Plays one turn, and reads it back with the given binary.
 * @param {import("./harness.mjs").Gateway} gw
 * @param {string} binary
 */
async function assertWorks(gw, binary) {
  await gw.start();
  await gw.turn(OWNER, [[exec("echo packaged")]]);
  await gw.stop();
  assert.equal(await ok(gw.run(binary, "query", "-r", 'select(.event == "tool_call") | .params.command')), "echo packaged\n");
  await ok(gw.run(binary, "verify"));
}

test("from an archive of make dist, under OPENCLAW_STATE_DIR and with OpenClaw's hooks switched off", async (t) => {
  const gw = await createGateway({ install: false, stateDir: "other state", config: (c) => (c.hooks = { internal: { enabled: false } }) });
  t.after(() => gw.close());
  const out = path.join(gw.home, "download");
  const name = `audit-logger_9.8.7_${go.GOOS}_${go.GOARCH}`;
  await ok(run("make", ["dist", "VERSION=9.8.7", `TARGETS=${go.GOOS}/${go.GOARCH}`, `DIST=${out}`], { cwd: REPO }));
  const sums = [`${name}.tar.gz`, `audit-logger-${process.platform}-${process.arch}-9.8.7.tgz`]
    .map((file) => `${createHash("sha256").update(fs.readFileSync(path.join(out, file))).digest("hex")}  ${file}\n`);
  assert.equal(fs.readFileSync(path.join(out, "SHA256SUMS"), "utf8"), sums.join(""));

  await ok(run("tar", ["xzf", `${name}.tar.gz`], { cwd: out }));
  const manual = (/** @type {string} */ cwd) => fs.globSync(["*.md", "docs/**/*.*"], { cwd }).sort();
  assert.deepEqual(manual(path.join(out, name)), manual(REPO));
  assert.match(await ok(gw.run(path.join(out, name, "audit-logger"), "install")), /^Installed audit-logger 9\.8\.7 /);
  fs.rmSync(out, { recursive: true });
  await assertWorks(gw, gw.installedBinary);
});

test("from a git clone, with make install", { skip: !fs.existsSync(path.join(REPO, ".git")) && "not a git checkout" }, async (t) => {
  const gw = await createGateway({ install: false });
  t.after(() => gw.close());
  const checkout = path.join(gw.home, "checkout");
  await ok(run("git", ["clone", "--quiet", "--depth=1", `file://${REPO}`, checkout]));
  // The home is a scratch one, so Go is told where its caches are.
  const env = { ...gw.env, ...go, PATH: `${path.join(gw.home, "bin")}:${process.env.PATH}` };
  await ok(run("make", ["install"], { cwd: checkout, env }));
  fs.rmSync(checkout, { recursive: true });
  await assertWorks(gw, path.join(gw.home, ".local/bin/audit-logger"));
});
