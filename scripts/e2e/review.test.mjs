// The recipe in docs/review.md, run as it is written there.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { LEGACY, OWNER, REPO, createGateway, exec, ok } from "./harness.mjs";

test("the recipe sends new findings and a failed verify to the owner's chat", { skip: LEGACY && "the recipe has been tried on 2026.9 only" }, async (t) => {
  const gw = await createGateway();
  t.after(() => gw.close());
  await gw.start();

  const recipe = /````sh\n(.*?)````/s.exec(fs.readFileSync(path.join(REPO, "docs/review.md"), "utf8"))?.[1];
  assert.ok(recipe, "docs/review.md has no recipe");
  fs.rmSync(path.join(gw.home, "bin/audit-logger"), { force: true });
  fs.symlinkSync(gw.installedBinary, path.join(gw.home, "bin/audit-logger"));
  await ok(gw.run("sh", "-c", recipe.replace("--to 1001", `--to ${OWNER}`)));
  const { job } = await gw.waitFor((r) => r.action === "added" && r.params?.name === "audit-review");

  /** Runs the job, and returns what it sent. */
  async function tick() {
    const { seq } = gw;
    const before = gw.telegram.sent.length;
    await gw.rpc("cron.run", { id: job, mode: "force" });
    await gw.waitFor({ event: "cron", action: "finished" }, seq);
    return gw.telegram.sent.slice(before).filter((sent) => sent.chat === OWNER).map((sent) => sent.text).join("\n");
  }

  assert.match(await tick(), /scheduled-command/);
  assert.equal(await tick(), "");

  // Harmless, and a finding all the same: it prints a word through base64 and a shell.
  await gw.turn(OWNER, [[exec("echo ZWNobyBoaQ== | base64 -d | sh")]]);
  const news = await tick();
  assert.match(news, /HIGH +decode-run/);
  assert.match(news, /<pre>/);
  assert.equal(await tick(), "");

  const log = path.join(gw.state, "logs/audit.jsonl");
  const file = fs.openSync(log, "r+");
  fs.writeSync(file, "X", fs.readFileSync(log).indexOf("ZWNobyBoaQ"));
  fs.closeSync(file);
  assert.match(await tick(), /damaged-log/);
  const again = await tick();
  assert.doesNotMatch(again, /damaged-log/);
  assert.match(again, /FAILED/i);
});
