// Checks on records that several test files share.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { matcher, ok } from "../harness.mjs";

/** @import { Gateway, LogRecord } from "../harness.mjs" */

/**
 * Demands exactly one record that matches, and that it has the wanted fields. A wanted undefined means absent.
 * @param {LogRecord[]} records
 * @param {Parameters<typeof matcher>[0]} match
 * @param {LogRecord} [want] values, or patterns for strings
 */
export function one(records, match, want = {}) {
  const found = records.filter(matcher(match));
  const what = typeof match === "function" ? match : JSON.stringify(match);
  assert.equal(found.length, 1, `${found.length} records like ${what} among\n${records.map(brief).join("\n")}`);
  for (const [key, value] of Object.entries(want)) {
    const message = `${key} should be ${value instanceof RegExp ? value : JSON.stringify(value)} in\n${brief(found[0])}`;
    if (value instanceof RegExp) assert.match(found[0][key] ?? "", value, message);
    else assert.deepEqual(found[0][key], value, message);
  }
  return found[0];
}

/**
 * Demands one call of a shell command and one result of that call.
 * @param {LogRecord[]} records
 * @param {string} command
 * @param {LogRecord} [both] fields wanted in the call and the result
 * @param {LogRecord} [outcome] fields wanted in the result
 */
export function ran(records, command, both = {}, outcome = { result: "success", exit_code: 0 }) {
  const call = one(records, (r) => r.event === "tool_call" && r.params?.command === command, { tool: "exec", ...both });
  const result = one(records, { event: "tool_result", call: call.call }, { tool: "exec", parent: call.seq, ...both, ...outcome });
  return { call, result };
}

/**
 * Runs `query`, and returns what it prints.
 * @param {Pick<Gateway, "audit">} place
 * @param {...string} args
 * @returns {Promise<LogRecord[]>}
 */
export async function queried(place, ...args) {
  return (await ok(place.audit("query", "-c", ...args))).split("\n").filter(Boolean).map((line) => JSON.parse(line));
}

/**
 * Demands that the log is one chain from its first record on. It shares no code with `verify`.
 * @param {Gateway} gw
 */
export function assertOneChain(gw) {
  const lines = fs.globSync("audit*.jsonl", { cwd: gw.path("logs") })
    .flatMap((name) => fs.readFileSync(gw.path(`logs/${name}`), "utf8").split("\n").slice(0, -1))
    .map((line) => ({ line, ...JSON.parse(line) }))
    .sort((a, b) => a.seq - b.seq);
  assert.ok(lines.length > 0, "the log is empty");
  let hash = "0".repeat(64);
  for (const [i, { line, seq, prev, sig }] of lines.entries()) {
    assert.deepEqual({ seq, prev }, { seq: i + 1, prev: hash });
    const end = `,"sig":"${sig}"`;
    hash = createHash("sha256").update(line.slice(0, line.indexOf(end) + end.length)).digest("hex");
  }
}

/** @param {LogRecord} record */
function brief({ v: _v, id: _id, log: _log, key: _key, prev: _prev, digest: _digest, sig: _sig, salt: _salt, ...rest }) {
  return JSON.stringify(rest).slice(0, 700);
}
