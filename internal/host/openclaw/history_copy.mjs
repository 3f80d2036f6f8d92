// Copies every transcript in an agent's database to a folder, as the files that OpenClaw kept before it had one.
// It is Node's to do, because OpenClaw brings Node, and Node brings SQLite.
//
//   node history_copy.mjs DATABASE FOLDER
//
// It prints a line for each session that it leaves out, and fails on a database whose layout it does not know.
import fs from "node:fs";
import path from "node:path";
import { DatabaseSync } from "node:sqlite";
import { zstdDecompressSync } from "node:zlib";

/** That of OpenClaw 2026.9.6. Another may keep rows elsewhere, and they would be left out in silence. */
const SCHEMA_VERSION = 23;
/** OpenClaw packs nothing larger. */
const UNPACKED = { maxOutputLength: 64 << 20 };

const [database, folder] = process.argv.slice(2);
const db = new DatabaseSync(database, { readOnly: true, timeout: 5000 });
db.exec("PRAGMA trusted_schema = OFF; BEGIN"); // one snapshot, while a gateway writes on
if (db.prepare("PRAGMA user_version").get()?.user_version !== SCHEMA_VERSION) throw new Error("unknown layout");

const hotRows = db.prepare("SELECT event_json, event_zstd FROM transcript_events WHERE session_id = ? ORDER BY seq");
const coldRows = db.prepare("SELECT archive_name, archive_blob FROM session_transcript_cold_archives WHERE session_id = ?");

/** @param {string} id */
function* entries(id) {
  for (const cold of /** @type {any[]} */ (coldRows.all(id))) {
    const file = path.join(database, "../../sessions/cold", path.basename(cold.archive_name));
    const lines = String(zstdDecompressSync(cold.archive_blob ?? fs.readFileSync(file), UNPACKED)).trimEnd().split("\n");
    yield* lines.map((line) => JSON.parse(line)).filter(({ kind }) => kind === "event").map(({ row }) => row.event_json);
  }
  for (const hot of /** @type {Iterable<any>} */ (hotRows.iterate(id))) {
    yield hot.event_json ?? String(zstdDecompressSync(hot.event_zstd, UNPACKED));
  }
}

/** @type {Record<string, {usageFamilySessionIds: string[]}>} */
const index = Object.create(null);
const sessions = db.prepare("SELECT session_id AS id, session_key AS key FROM session_windows");
for (const { id, key } of /** @type {any[]} */ (sessions.all())) {
  (index[key] ??= { usageFamilySessionIds: [] }).usageFamilySessionIds.push(id);
  const copy = fs.openSync(path.join(folder, `${encodeURIComponent(id)}.jsonl`), "a", 0o600);
  try {
    for (const entry of entries(id)) fs.appendFileSync(copy, `${entry}\n`);
  } catch (error) {
    // A parser's message would quote the transcript.
    console.log(`${JSON.stringify(key)} (${/** @type {any} */ (error).code ?? "damaged"})`);
  }
  fs.closeSync(copy);
}
fs.writeFileSync(path.join(folder, "sessions.json"), JSON.stringify(index));
