#!/usr/bin/env node
// A second verifier for the log, written from docs/reference/format.md and not from the Go code, with Node's standard library.
// It checks every signature, holds the log in memory, and stops at the first broken rule.
//
//   node verify.mjs --key FILE.pub [--key …] [--head FILE] [--partial] FOLDER
//
// It prints "OK …" with each repair and exits 0, or "FAILED rule place" and exits 1. Bad usage or input exits 2.
import crypto from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";
import zlib from "node:zlib";

/**
 * Text is read as Latin-1 throughout, so that one character is one stored byte.
 * @typedef {{env: Record<string, any>, signed: string, hash: string, content?: string, place: string}} Entry
 */

const START = '{"v":1,"seq":';
const OPENING = /^\{"v":1,"seq":[1-9]\d{0,14},"ts":"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z","event":"[^"\\]+"/;
const SEAL = /,"log":"[\da-f]{32}","key":"[\da-f]{32}","prev":"[\da-f]{64}"(,"digest":"[\da-f]{64}")?,"sig":"[\da-f]{128}"$/;

const LOGROTATED = /^audit(-\d{4}-\d\d-\d\d(\.\d+)?)?\.jsonl[.-][\d-]+(\.backup)?(\.gz)?$/;

/** Every public key that is known, by fingerprint. @type {Map<string, crypto.KeyObject>} */
const trusted = new Map();
const retired = new Set();

/** @param {string | Buffer} bytes */
const sha256 = (bytes) => crypto.createHash("sha256").update(typeof bytes === "string" ? Buffer.from(bytes, "latin1") : bytes).digest("hex");

/** @param {unknown} holds @param {string} rule @param {string} [place] @returns {asserts holds} */
function need(holds, rule, place) {
  if (holds) return;
  console.log("FAILED", rule, place);
  process.exit(1);
}

/** @template T @param {() => T} step @returns {T | undefined} */
function attempt(step) {
  try {
    return step();
  } catch {
    return undefined;
  }
}

/** @param {string} file @param {zlib.ZlibOptions} [options] */
function read(file, options) {
  const bytes = fs.readFileSync(file);
  const plain = file.endsWith(".gz") ? attempt(() => zlib.gunzipSync(bytes, options)) : bytes;
  need(plain, "framing", file);
  return plain.toString("latin1");
}

/** Lists an object's own names, and says whether it closes and whether it has white space. @param {string} text */
function outline(text) {
  const seen = { names: /** @type {string[]} */ ([]), closed: false, spaced: false };
  for (let i = 0, depth = 0; i < text.length && !seen.closed; i++) {
    if (text[i] === '"') {
      const from = i;
      for (i++; i < text.length && text[i] !== '"'; i++) if (text[i] === "\\") i++;
      if (depth === 1 && text[i + 1] === ":") seen.names.push(text.slice(from, i + 1));
    } else if ("{[".includes(text[i])) depth++;
    else if ("}]".includes(text[i])) seen.closed = --depth === 0;
    else if (" \t\r".includes(text[i])) seen.spaced = true;
  }
  return seen;
}

/** Splits a line, unless its framing is broken. @param {string} line @returns {Entry | undefined} */
function split(line, place = "") {
  const json = (/** @type {string} */ text) => attempt(() => JSON.parse(Buffer.from(text, "latin1").toString()));
  const signed = line.slice(0, line.indexOf(',"sig":"'));
  const envelope = line.slice(0, signed.length + ',"sig":""'.length + 128);
  const rest = line.slice(envelope.length);
  const env = json(envelope + "}");
  if (line.length > 4 << 20 || !OPENING.test(line) || !SEAL.test(envelope) || !env || !json(line)) return;
  const { names, spaced } = outline(line);
  if (spaced || !line.endsWith("}") || new Set(names.map(json)).size < names.length) return;
  if (Object.values(env).some((value) => value && typeof value === "object")) return;
  if (rest !== "}" && !(env.digest && /^,"salt":"[\da-f]{32}"/.test(rest))) return;
  return { env, signed, hash: sha256(envelope), content: rest === "}" ? undefined : rest.slice(1, -1), place };
}

/** @param {Entry} entry */
function wellSigned({ env, signed }) {
  const [key, message] = [trusted.get(env.key), Buffer.from("audit-logger record v1\n" + signed, "latin1")];
  return key !== undefined && crypto.verify(null, message, key, Buffer.from(env.sig, "hex"));
}

/** @param {Buffer} raw @returns {string} The fingerprint */
function trust(raw) {
  const [fingerprint, key] = [sha256(raw).slice(0, 32), { kty: "OKP", crv: "Ed25519", x: raw.toString("base64url") }];
  trusted.set(fingerprint, crypto.createPublicKey({ key, format: "jwk" }));
  return fingerprint;
}

/** @param {Entry} entry @param {string} event @param {string} action */
const is = ({ env }, event, action) => env.event === event && env.action === action;

/** Applies a rotation, unless its two fields disagree. @param {Entry} entry */
function rotate({ env }) {
  const raw = /^[\da-f]{64}$/.test(env.public_key) && Buffer.from(env.public_key, "hex");
  if (!raw || sha256(raw).slice(0, 32) !== env.new_key) return false;
  retired.add(env.key);
  return trust(raw);
}

/** Yields the chain's records in order, with each one's framing and file name checked. @param {string} dir */
function* chain(dir, /** @type {string[]} */ names) {
  const files = names.map((name) => {
    const text = read(path.join(dir, name));
    const seq = Number(/^\{"v":1,"seq":(\d+)/m.exec(text)?.[1] ?? 0);
    const order = name === "audit.jsonl" ? Infinity : seq;
    return { name: name.replace(/(?<!^audit\.jsonl)\.gz$/, ""), text, seq, order };
  });
  // A file with logrotate's name is no part of the chain if it has no record, or is a copy.
  const starts = [0, ...files.filter(({ name }) => !LOGROTATED.test(name)).map(({ seq }) => seq)];
  const counted = files.filter(({ name, seq }) => !LOGROTATED.test(name) || !starts.includes(seq));
  /** @type {string | undefined} */
  let rotating;
  for (const { name, text } of counted.sort((a, b) => a.order - b.order)) {
    const lines = text.split("\n");
    const tail = lines.pop() ?? "";
    const bare = tail.replace(/\0+$/, "");
    const torn = name === "audit.jsonl" && START.startsWith(bare.slice(0, START.length)) && !outline(bare).closed;
    if (tail && !torn) lines.push(tail);
    /** @type {string | undefined} */
    let day;
    for (const [i, line] of lines.entries()) {
      const place = `${name}:${i + 1}`;
      need(line.startsWith(START), /^(\xef\xbb\xbf|\s*$)/.test(line) ? "framing" : "unsigned", place);
      const entry = split(line, place);
      need(entry && (name === "audit.jsonl" || !tail || i < lines.length - 1), "framing", place);
      yield entry;
      day ??= String(entry.env.ts).slice(0, 10);
      need(!rotating || rotating === name, "name", rotating);
      if (/^audit-\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.\d{3}\.jsonl$/.test(name)) rotating = name;
      else if (!LOGROTATED.test(name)) need(new RegExp(`^audit(-${day}(\\.\\d+)?)?\\.jsonl$`).test(name), "name", place);
      need(entry.env.ts.slice(0, 10) <= day, "name", place);
    }
  }
}

/** @param {string} file @returns {Entry[]} The well-framed lines of a file that may be absent */
const entriesOf = (file) => (fs.existsSync(file) ? read(file).split("\n") : []).flatMap((l) => split(l.trimEnd(), file) ?? []);

/** @param {string} dir @param {Set<string>} named @param {Entry[]} heads @param {boolean} partial */
function verify(dir, named, heads, partial) {
  const present = fs.readdirSync(dir).sort();
  const isTwin = (/** @type {string} */ name) => /(?<!^audit\.jsonl)\.gz$/.test(name) && present.includes(name.slice(0, -3));
  const isOurs = (/** @type {string} */ name) => /^audit(-.*)?\.jsonl(\.gz)?$/.test(name) || LOGROTATED.test(name);
  const names = present.filter((name) => isOurs(name) && !isTwin(name));
  const adopted = names.filter((name) => name.startsWith("audit-legacy-"));
  /** @type {Entry[]} */
  const log = [];
  /** @type {string | false} */
  let inForce = false;
  /** The two records around each place where the chain does not link. @type {[Entry, Entry][]} */
  const breaks = [];
  for (const entry of chain(dir, names.filter((name) => !adopted.includes(name)))) {
    const [{ env, place }, before] = [entry, log.at(-1)];
    if (!before) {
      for (const copy of entriesOf(path.join(dir, "key-changes.jsonl")).sort((a, b) => a.env.seq - b.env.seq)) {
        const leadsHere = is(copy, "key_change", "rotated") && copy.env.log === env.log && copy.env.seq < env.seq;
        if (leadsHere && !retired.has(copy.env.key) && wellSigned(copy)) rotate(copy);
      }
      inForce = env.key;
    }
    need(trusted.has(env.key), "key", place);
    need(wellSigned(entry), "signature", place);
    need(entry.content === undefined || sha256(entry.content) === env.digest, "content", place);
    need(env.log === (log[0] ?? entry).env.log, "link", place);
    need(env.seq > 1 || /^0+$/.test(env.prev), "link", place);
    need(!before || env.seq > before.env.seq, "sequence", place);
    if (before && (env.seq > before.env.seq + 1 || env.prev !== before.hash)) breaks.push([before, entry]);
    need(!retired.has(env.key) && (env.key === inForce || named.has(env.key)), "key", place);
    inForce = is(entry, "key_change", "rotated") ? rotate(entry) : env.key;
    need(inForce, "key", place);
    log.push(entry);
  }
  need(log.length, "empty", dir);
  const first = log[0].env;

  /** @param {Entry} next @returns {Record<string, any>[]} The later repairs of a break before that record */
  const repairsBefore = (next) =>
    log
      .filter((entry) => is(entry, "repair", "break") && entry.env.seq > next.env.seq)
      .map(({ env }) => env)
      .filter((env) => env.next_seq === next.env.seq && env.next_hash === next.hash);
  /** From each break to its repair, a head no longer stands for all before it. */
  const unlinked = breaks.map(([after, next]) => {
    const repair = repairsBefore(next).find((env) => env.after_seq === after.env.seq && env.after_hash === after.hash);
    need(repair, next.env.seq === after.env.seq + 1 ? "link" : "sequence", next.place);
    return { from: next.env.seq, to: repair.seq };
  });

  const prunes = log.filter((entry) => is(entry, "prune", "days") && entry.env.last_seq < entry.env.seq);
  const prune = prunes.sort((a, b) => a.env.last_seq - b.env.last_seq).at(-1)?.env;
  const pruned = prune?.last_seq ?? 0;
  const followsPrune = prune !== undefined && pruned > 0 && first.seq === pruned + 1;
  if (followsPrune && first.prev === prune.last_hash) {
    need(first.key === prune.next_key || (trusted.has(prune.next_key) && named.has(first.key)), "key", log[0].place);
  } else if (!repairsBefore(log[0]).some((env) => env.after_seq <= pruned)) {
    need(!followsPrune && (partial || first.seq <= pruned + 1), "start", log[0].place);
  }

  const erased = new Set();
  for (const { env } of log.filter((entry) => is(entry, "erase", "content") || is(entry, "repair", "content"))) {
    for (const [from, to = from] of String(env.records).split(",").map((range) => range.split("-").map(Number))) {
      for (let seq = Math.max(from, first.seq); seq <= to && seq < env.seq; seq++) erased.add(seq);
    }
  }
  for (const { env, content, place } of log) need(partial || !env.digest || content || erased.has(env.seq), "content", place);

  const pins = log.filter((entry) => entry.env.event === "adopt" || ["erase", "prune", "repair"].some((event) => is(entry, event, "file")));
  const evenIfCut = { finishFlush: zlib.constants.Z_SYNC_FLUSH };
  const hashes = adopted.map((name) => [name.replace(/\.gz$/, ""), sha256(read(path.join(dir, name), evenIfCut))]);
  for (const name of present.filter((name) => name.startsWith("audit.evidence-"))) {
    hashes.push([name.replace(/\.gz$/, ""), sha256(fs.readFileSync(path.join(dir, name)))]);
  }
  for (const [name, hash] of hashes) need(pins.some(({ env }) => env.file === name && env.hash === hash), "pin", name);
  for (const [name, last] of new Map(pins.map(({ env }) => [env.file, env]))) {
    const givenUp = last.event === "prune" || (last.event === "repair" && last.found === "gone");
    need(partial || givenUp || hashes.some(([present]) => present === name), "pin", name);
  }

  const beside = path.join(dir, "../audit-logger/head.json");
  const own = entriesOf(path.basename(dir) === "logs" && fs.existsSync(beside) ? beside : path.join(dir, "head.json"));
  const counts = (/** @type {Entry} */ head) =>
    (wellSigned(head) || !trusted.has(head.env.key)) && !(head.env.log === first.log && head.env.seq < first.seq);
  const hashAt = new Map(log.map(({ env, hash }) => [env.seq, hash]));
  for (const { env, hash, place } of [...own.filter(counts), ...heads]) {
    need(env.seq >= first.seq, "unprovable", place);
    need(hashAt.get(env.seq) === hash, "head", place);
  }
  for (const { env, place } of heads) {
    need(!unlinked.some(({ from, to }) => env.seq >= from && env.seq < to), "unprovable", place);
  }
  console.log(`OK records ${first.seq} to ${log.at(-1)?.env.seq}${partial ? ", as an excerpt" : ""}`);
  for (const { env } of log.filter((entry) => entry.env.event === "repair")) {
    const { seq, action, after_seq, next_seq, records, file, found, reason } = env;
    console.log("ACCEPTED", JSON.stringify({ seq, action, after_seq, next_seq, records, file, found, reason }));
  }
}

try {
  /** @type {{type: "string", multiple: true, default: string[]}} */
  const list = { type: "string", multiple: true, default: [] };
  const { values, positionals } = parseArgs({ options: { key: list, head: list, partial: { type: "boolean" } }, allowPositionals: true });
  const blocks = values.key.flatMap((file) => read(file).match(/-----BEGIN PUBLIC KEY-----[^-]+-----END PUBLIC KEY-----/g) ?? []);
  if (!blocks.length || positionals.length !== 1) throw new Error("give --key with a PEM public key, and one folder");
  const named = blocks.map((pem) => trust(Buffer.from(crypto.createPublicKey(pem).export({ format: "jwk" }).x ?? "", "base64url")));
  const heads = values.head.flatMap((file) => {
    const found = read(file).replace(/^\xef\xbb\xbf/, "").trim().split(/\s*\n\s*/).map((line) => split(line, file));
    if (!found.every((head) => head !== undefined)) throw new Error(`${file} has a line that is not a head`);
    return found;
  });
  verify(path.resolve(positionals[0]), new Set(named), heads, Boolean(values.partial));
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exit(2);
}
