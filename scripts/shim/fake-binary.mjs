// Stands in for the binary in the shim's tests. It notes what it is given in seen.jsonl, and does what the event's
// `fake` field or the file `mode` says.
import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";
import { text } from "node:stream/consumers";

const [, state, verb, ...rest] = process.argv.slice(2);
const note = (/** @type {object} */ fact) =>
  fs.appendFileSync(path.join(state, "seen.jsonl"), `${JSON.stringify({ pid: process.pid, verb, ...fact })}\n`);
const mode = () => fs.readFileSync(path.join(state, "mode"), "utf8");

note({ started: rest });
if (verb === "agent-tool") {
  const input = await text(process.stdin);
  if (mode() === "crash") console.error("no such record");
  else console.log(input);
  process.exit(mode() === "crash" ? 2 : 0);
}
if (verb === "ship" && mode().startsWith("ship-exit-")) {
  console.error("endpoint trouble");
  process.exit(Number(mode().at(-1)));
}

let hung = false;
for await (const line of readline.createInterface(process.stdin)) {
  const message = JSON.parse(line);
  const does = mode() || message.event?.params?.fake;
  hung ||= does === "hang";
  if (hung || does === "crash" || does === "full" || does === "babble") note({ tried: message });
  if (hung) continue;
  if (does === "crash") process.exit(1);
  if (does === "babble") console.log("what?");
  else if (does === "full") console.log(JSON.stringify({ ok: false, error: "no space left on device", retry: true }));
  else {
    note({ took: message });
    console.log(JSON.stringify({ ok: true, seq: 1, ...(typeof does === "object" ? does : {}), ship: /^ship/.test(mode()) }));
  }
}
note({ ended: true });
