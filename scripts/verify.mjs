#!/usr/bin/env node
// A second verifier for the log, by the rules in docs/format.md, with Node's standard library alone.
// It checks every signature, holds a file in memory, and stops at the first broken rule.
//
//   node verify.mjs --key FILE.pub [--key …] [--head FILE] [--partial] FOLDER
import { createHash, createPublicKey, verify } from "node:crypto";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { gunzipSync } from "node:zlib";

/** @typedef {import("node:crypto").KeyObject} Key */
/** @typedef {{f: Record<string, any>, signed: string, hash: string, content: string | undefined}} Line */

const OPENING = '{"v":1,"seq":';
const START = /^\{"v":1,"seq":[1-9]\d{0,14},"ts":"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z","event":"[^"]/;
const SEAL = /,"log":"[0-9a-f]{32}","key":"[0-9a-f]{32}","prev":"[0-9a-f]{64}"(,"digest":"[0-9a-f]{64}")?,"sig":"[0-9a-f]{128}"$/;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { key: { type: "string", multiple: true }, head: { type: "string", multiple: true }, partial: { type: "boolean" } },
});
if (positionals.length !== 1 || !flags.key) {
  console.error("usage: verify.mjs --key FILE.pub [--key …] [--head FILE] [--partial] FOLDER");
  process.exit(2);
}
const folder = resolve(positionals[0]);

/** @type {(rule: string, place: string) => never} */
const fail = (rule, place) => {
  console.log(`FAILED ${rule} ${JSON.stringify(place)}`);
  process.exit(1);
};

// Text is held as Latin-1, one character a byte, so that nothing is ever re-encoded.
/** @param {string} text */
const bytes = (text) => Buffer.from(text, "latin1");
/** @param {Buffer} data */
const sha256 = (data) => createHash("sha256").update(data).digest("hex");
/** @param {Key} key */
const fingerprint = (key) => sha256(key.export({ type: "spki", format: "der" }).subarray(-32)).slice(0, 32);

/** @param {string} path */
function read(path) {
  const data = readFileSync(path);
  try {
    return (path.endsWith(".gz") ? gunzipSync(data) : data).toString("latin1");
  } catch {
    return fail("framing", path);
  }
}

/**
 * Lists the top-level names of an object, and says where it closes: -1 for never.
 * @param {string} text
 */
function outline(text) {
  const names = [];
  for (let i = 0, depth = 0; i < text.length; i++) {
    if (text[i] === '"') {
      const start = i;
      for (i++; i < text.length && text[i] !== '"'; i++) if (text[i] === "\\") i++;
      if (depth === 1 && text[i + 1] === ":") names.push(text.slice(start, i + 1));
    } else if ("{[".includes(text[i])) depth++;
    else if ("}]".includes(text[i]) && --depth === 0) return { names, end: i + 1 };
  }
  return { names, end: -1 };
}

/** @type {(text: string) => Line | undefined} */
function split(text) {
  const at = text.indexOf(',"sig":"');
  const envelope = text.slice(0, at + ',"sig":"'.length + 129);
  const rest = text.slice(envelope.length);
  const { names, end } = outline(text);
  if (text.length > 4 << 20 || !START.test(text) || !SEAL.test(envelope) || end !== text.length || !text.endsWith("}")) return;
  try {
    const f = JSON.parse(envelope + "}");
    if (new Set(names.map((name) => JSON.parse(name))).size < names.length) return;
    if (Object.values(f).some((value) => value !== null && typeof value === "object")) return;
    if (rest !== "}" && !(f.digest && rest.startsWith(',"salt":"'))) return;
    return { f, signed: text.slice(0, at), hash: sha256(bytes(envelope)), content: rest === "}" ? undefined : rest.slice(1, -1) };
  } catch {
    return;
  }
}

/** @param {string} path */
const linesIn = (path) => (existsSync(path) ? read(path).split("\n") : []).flatMap((text) => split(text.trim()) ?? []);

/** @type {Map<string, Key>} */
const trusted = new Map();
for (const path of flags.key) {
  for (const pem of read(path).match(/-----BEGIN PUBLIC KEY-----[^-]*-----END PUBLIC KEY-----/g) ?? []) {
    trusted.set(fingerprint(createPublicKey(pem)), createPublicKey(pem));
  }
}
const named = new Set(trusted.keys());
const retired = new Set();

/** @param {Line} line */
function badlySigned({ f, signed }) {
  const key = trusted.get(f.key);
  return key !== undefined && !verify(null, bytes("audit-logger record v1\n" + signed), key, Buffer.from(f.sig, "hex"));
}

/** @param {Line} line */
const isRotation = ({ f }) => f.event === "key_change" && f.action === "rotated";

/** @param {Line} line */
function rotate({ f }) {
  const raw = Buffer.from(String(f.public_key), "hex");
  if (raw.length !== 32 || sha256(raw).slice(0, 32) !== f.new_key) return false;
  trusted.set(f.new_key, createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x: raw.toString("base64url") } }));
  retired.add(f.key);
  return true;
}

/** @param {Line} first */
function followHandovers(first) {
  for (const line of linesIn(join(folder, "key-changes.jsonl")).sort((a, b) => a.f.seq - b.f.seq)) {
    const { seq, log, key } = line.f;
    const applies = isRotation(line) && log === first.f.log && seq < first.f.seq;
    if (applies && trusted.has(key) && !retired.has(key) && !badlySigned(line)) rotate(line);
  }
}

// The head is read before the log, which can only have grown since.
const stateHead = join(folder, "..", "audit-logger", "head.json");
const [ownHead] = linesIn(basename(folder) === "logs" && existsSync(stateHead) ? stateHead : join(folder, "head.json"));
const heads = (flags.head ?? []).flatMap((path) => (linesIn(path).length > 0 ? linesIn(path) : fail("head", path)));

const present = readdirSync(folder).filter((name) => /^audit(-.*)?\.jsonl(\.gz)?$/s.test(name));
const files = present.filter((name) => !name.endsWith(".gz") || name === "audit.jsonl.gz" || !present.includes(name.slice(0, -3)));
const older = files.filter((name) => name.startsWith("audit-legacy-"));
const chain = files
  .filter((name) => !older.includes(name))
  .map((name) => ({ name, order: name === "audit.jsonl" ? Infinity : Number(/\{"v":1,"seq":(\d+)/.exec(read(join(folder, name)))?.[1] ?? 0) }))
  .sort((a, b) => a.order - b.order);

/** @type {Line | undefined} */ let first;
/** @type {Line | undefined} */ let last;
/** @type {Record<string, any> | undefined} */ let prune;
/** @type {Map<number, string>} */ const absent = new Map();
/** @type {Map<string, {hashes: string[], released: boolean}>} */ const pins = new Map();
/** @type {Map<number, string | undefined>} */ const hashes = new Map([...heads, ...(ownHead ? [ownHead] : [])].map((head) => [head.f.seq, undefined]));
let inForce = "";
let rotating = "";

for (const { name } of chain) {
  const texts = read(join(folder, name)).split("\n");
  const tail = texts.pop() ?? "";
  const fragment = tail.replace(/\0+$/, "");
  const torn = (fragment.startsWith(OPENING) || OPENING.startsWith(fragment)) && outline(fragment).end < 0;
  if (tail && name !== "audit.jsonl") fail("framing", `${name}:${texts.length + 1}`);
  if (!torn) texts.push(tail);

  let day = "";
  for (const [index, text] of texts.entries()) {
    const place = `${name}:${index + 1}`;
    const line = split(text) ?? fail(text.startsWith(OPENING) || /^(\s|\xef\xbb\xbf|$)/.test(text) ? "framing" : "unsigned", place);
    const { f } = line;
    if (!first) followHandovers((first = line));
    if (badlySigned(line)) fail("signature", place);
    if (line.content !== undefined && sha256(bytes(line.content)) !== f.digest) fail("content", place);
    if (f.log !== first.f.log || (f.seq === 1 && !last && /[^0]/.test(f.prev))) fail("link", place);
    if (last && f.seq !== last.f.seq + 1) fail("sequence", place);
    if (last && f.prev !== last.hash) fail("link", place);
    if (!trusted.has(f.key) || retired.has(f.key) || (last && f.key !== inForce && !named.has(f.key))) fail("key", place);
    [last, inForce] = [line, f.key];

    if (!day) {
      day = f.ts.slice(0, 10);
      if (rotating) fail("name", rotating);
      if (/^audit-\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.\d{3}\.jsonl(\.gz)?$/.test(name)) rotating = name;
      else if (name !== "audit.jsonl" && !new RegExp(`^audit-${day}(\\.\\d+)?\\.jsonl(\\.gz)?$`).test(name)) fail("name", place);
    }
    if (f.ts.slice(0, 10) > day) fail("name", place);
    if (f.digest && line.content === undefined) absent.set(f.seq, place);
    if (hashes.has(f.seq)) hashes.set(f.seq, line.hash);

    const what = `${f.event} ${f.action}`;
    if (what === "recovery damaged" || what === "recovery cut") fail("recovery", place);
    if (isRotation(line)) inForce = rotate(line) ? f.new_key : fail("key", place);
    if (what === "prune days" && f.last_seq < f.seq && f.last_seq >= (prune?.last_seq ?? 0)) prune = f;
    if (what === "erase content") {
      for (const item of String(f.records).split(",")) {
        const [, from, to = from] = /^(\d+)(?:-(\d+))?$/.exec(item) ?? [];
        for (let seq = Math.max(Number(from), first.f.seq); seq <= Math.min(Number(to), f.seq - 1); seq++) absent.delete(seq);
      }
    }
    if (f.event === "adopt" || what === "erase file" || what === "prune file") {
      pins.set(f.file, { hashes: [...(pins.get(f.file)?.hashes ?? []), f.hash], released: f.event === "prune" });
    }
  }
}

if (!first || !last) fail("empty", folder);
if (first.f.seq > (prune?.last_seq ?? 0) + 1 && !flags.partial) fail("start", `record ${first.f.seq}`);
if (prune && first.f.seq === prune.last_seq + 1) {
  if (first.f.prev !== prune.last_hash) fail("start", `record ${first.f.seq}`);
  if (first.f.key !== prune.next_key && !(trusted.has(prune.next_key) && named.has(first.f.key))) fail("key", `record ${first.f.seq}`);
}
if (!flags.partial) for (const place of absent.values()) fail("content", place);
for (const name of older) {
  if (!pins.get(name.replace(/\.gz$/, ""))?.hashes.includes(sha256(bytes(read(join(folder, name)))))) fail("pin", name);
}
for (const [name, pin] of pins) {
  if (!flags.partial && !pin.released && !older.includes(name) && !older.includes(name + ".gz")) fail("pin", name);
}
if (ownHead && !badlySigned(ownHead) && (ownHead.f.log !== first.f.log || ownHead.f.seq >= first.f.seq)) heads.push(ownHead);
for (const head of heads) {
  if (head.f.seq < first.f.seq && head !== ownHead) fail("unprovable", `record ${head.f.seq}`);
  if (hashes.get(head.f.seq) !== head.hash) fail("head", `record ${head.f.seq}`);
}
console.log(`OK records ${first.f.seq} to ${last.f.seq}`);
