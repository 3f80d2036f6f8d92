// The plugin, when an npm package has brought it or stands beside it.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { registerPackage } from "../../hooks/audit-logger/packaged.js";
import { sharedRelay } from "../../hooks/audit-logger/relay.js";
import { setUp } from "./fixture.mjs";

const SYSTEM = `${process.platform}-${process.arch}`;

/** @type {(f: {state: string}, name: string, text: string) => void} */
function put({ state }, name, text) {
  fs.mkdirSync(path.dirname(path.join(state, name)), { recursive: true });
  fs.writeFileSync(path.join(state, name), text);
}

/**
 * Registers as if from a folder under the state folder.
 * @param {{state: string}} f
 * @param {string} folder
 */
function load({ state }, folder) {
  /** @type {{hooks: string[]}} */
  const made = { hooks: [] };
  /** @type {any} */
  const api = {
    rootDir: path.join(state, folder),
    config: {},
    registerHook: (/** @type {string} */ event) => made.hooks.push(event),
  };
  registerPackage(api, sharedRelay().host);
  return made;
}

test("a package places its binary once, and says how to grant access", (t) => {
  const f = setUp(t);
  put(f, `extensions/audit-logger/bin/${SYSTEM}/audit-logger`, "packaged");
  assert.deepEqual(load(f, "extensions/audit-logger").hooks, ["command"]);
  const { ino, mode } = fs.statSync(f.binary);
  assert.deepEqual([fs.readFileSync(f.binary, "utf8"), mode & 0o777], ["packaged", 0o700]);
  assert.match(f.logs.join("\n"), /openclaw config set \S+allowConversationAccess true/);
  load(f, "extensions/audit-logger");
  assert.equal(fs.statSync(f.binary).ino, ino);
});

test("a package for another system leaves the binary alone", (t) => {
  const f = setUp(t);
  put(f, "extensions/audit-logger/bin/aix-ppc64/audit-logger", "foreign");
  load(f, "extensions/audit-logger");
  assert.notEqual(fs.readFileSync(f.binary, "utf8"), "foreign");
  assert.match(f.logs[0], new RegExp(`install the one for ${SYSTEM}`));
});

test("a package records although uninstall left the hook switched off", async (t) => {
  const f = setUp(t);
  f.config.hooks.internal.entries["audit-logger"] = { enabled: false };
  put(f, `extensions/audit-logger/bin/${SYSTEM}/audit-logger`, fs.readFileSync(f.binary, "utf8"));
  load(f, "extensions/audit-logger");
  await f.call();
  assert.deepEqual((await f.drained()).map(({ hook }) => hook), ["before_tool_call"]);
});

test("a package that has replaced the link leaves commands to the hook", (t) => {
  const f = setUp(t);
  put(f, "hooks/audit-logger/relay.js", "");
  const folder = `npm/projects/audit-logger-${SYSTEM}/node_modules/audit-logger-${SYSTEM}`;
  put(f, `${folder}/bin/${SYSTEM}/audit-logger`, "packaged");
  assert.deepEqual(load(f, folder).hooks, []);
  assert.equal(fs.readFileSync(f.binary, "utf8"), "packaged");
});
