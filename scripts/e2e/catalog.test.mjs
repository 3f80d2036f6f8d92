// Checks that our list of OpenClaw's tools is the pinned OpenClaw's. It starts no gateway.
// After a change of version, UPDATE_CATALOG=1 rewrites the list, and `go test` names the tools that are new.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import test from "node:test";
import { LEGACY, OPENCLAW, REPO, requireTools } from "./harness/openclaw.mjs";

const CATALOG = path.join(REPO, "internal/host/openclaw/catalog.txt");

test("the catalog lists the pinned OpenClaw's tools, groups and arguments", { skip: LEGACY }, (t) => {
  requireTools();
  const home = fs.mkdtempSync(path.join(os.tmpdir(), "audit-logger-catalog-"));
  t.after(() => fs.rmSync(home, { recursive: true, force: true }));
  const found = path.join(home, "catalog.txt");
  const lister = path.join(import.meta.dirname, "harness/list-tools.mjs");
  execFileSync(process.execPath, [lister, path.dirname(OPENCLAW), found], { env: { HOME: home }, cwd: home });
  if (process.env.UPDATE_CATALOG) fs.copyFileSync(found, CATALOG);
  assert.deepEqual(fs.readFileSync(CATALOG, "utf8").split(/\r?\n/), fs.readFileSync(found, "utf8").split("\n"));
});
