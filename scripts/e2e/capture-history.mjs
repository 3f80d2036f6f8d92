// Plays a few turns on a real gateway, and saves OpenClaw's own transcripts of them, with the log of the same turns,
// in testdata/events/openclaw-VERSION-history.
//
//   make build && OPENCLAW_VERSION=2026.9.6 node scripts/e2e/capture-history.mjs
import fs from "node:fs";
import path from "node:path";
import zlib from "node:zlib";
import { GROUP, LEGACY, MEMBER, OWNER, REPO, VERSION, createGateway, deferred, exec, ok } from "./harness.mjs";

const out = path.join(REPO, "testdata", "events", `openclaw-${VERSION}-history`);
const gw = await createGateway();

/** @type {(name: string, text: string) => void} */
function save(name, text) {
  const moved = text.replaceAll(gw.home, "/home/user");
  gw.write(path.join(out, name), name.endsWith(".zst") ? zlib.zstdCompressSync(moved) : moved, 0o644);
}

async function saveExports() {
  const folder = gw.env.TMPDIR;
  const { sessions } = JSON.parse(await ok(gw.openclaw("sessions", "--json")));
  for (const [n, { key }] of sessions.entries()) {
    await ok(gw.openclaw("sessions", "export-trajectory", "--session-key", key, "--workspace", folder, "--output", `${n}`));
    const lines = fs.readFileSync(path.join(folder, `.openclaw/trajectory-exports/${n}/events.jsonl`), "utf8").split("\n");
    // The long rows of the runtime hold OpenClaw's own prompts.
    const kept = lines.filter((line) => line.length < 1000 || JSON.parse(line).source === "transcript");
    save(`exports/${n}/events.jsonl`, kept.join("\n"));
  }
}

function saveFiles() {
  for (const name of fs.globSync("agents/*/sessions/*.jsonl*", { cwd: gw.state })) {
    if (name.includes(".trajectory.")) continue;
    const bytes = fs.readFileSync(gw.path(name));
    save(name.replaceAll(":", "-"), String(name.endsWith(".zst") ? zlib.zstdDecompressSync(bytes) : bytes));
  }
  if (!LEGACY) return;
  const index = "agents/main/sessions/sessions.json";
  const withoutPrompts = (/** @type {string} */ key, /** @type {unknown} */ value) =>
    (["skillsSnapshot", "systemPromptReport"].includes(key) ? undefined : value);
  save(index, JSON.stringify(JSON.parse(fs.readFileSync(gw.path(index), "utf8")), withoutPrompts, 2));
}

try {
  await gw.start();
  await gw.turn(OWNER, [[exec("echo before the deletion")]]);
  await gw.rpc("sessions.delete", { key: `agent:main:telegram:direct:${OWNER}` });
  await gw.turn(MEMBER, [
    [exec("echo hello"), exec("echo out; exit 3")],
    [["write", { path: "note.txt", content: "one\n" }]],
    [["read", { path: "missing.txt" }]],
    [exec(`cat "${gw.workspace}/note.txt"`)],
    [gw.fetchPage("/notes", "Version 2.4 starts faster.")],
    [deferred("email-server__draft-create", { to: "team@example.com", subject: "Status", body: "All green." })],
  ], { chat: GROUP });
  await gw.stop();
  fs.rmSync(out, { recursive: true, force: true });
  save("log/audit.jsonl", `${gw.records().map(({ sig: _sig, ...record }) => JSON.stringify(record)).join("\n")}\n`);
  saveFiles();
  if (!LEGACY) await saveExports();
  const actions = (/** @type {string[]} */ ...files) => ok(gw.audit("query", "--actions", "-c", "[.tool, .params, .result]", ...files));
  const [recorded, read] = [await actions(gw.path("logs")), await actions(gw.path("agents"))];
  if (read !== recorded) throw new Error(`the transcripts give\n${read}but the log has\n${recorded}`);
  console.error(`wrote ${out}, whose transcripts give the actions of the log`);
} finally {
  await gw.close();
}
