// Measures the time that audit-logger adds to a tool call in a real gateway, without and with a policy, beside a
// bare signed, synced round trip to a child that is made from the same hook on the same kind of call.
//
//   make build && node scripts/bench/gateway.mjs [CALLS]     (default 400 for each row; needs Go)
import fs from "node:fs";
import path from "node:path";
import { OWNER, REPO, VERSION, createGateway, exec, ok, run } from "../e2e/harness.mjs";
import { BINARY, OPENCLAW } from "../e2e/harness/openclaw.mjs";

const CALLS = Number(process.argv[2] ?? 400);
const CALLS_A_TURN = 40;
const SESSION = `agent:main:telegram:direct:${OWNER}`;

if (!Number.isInteger(CALLS) || CALLS < 1) {
  console.error("usage: node scripts/bench/gateway.mjs [CALLS]");
  process.exit(2);
}

const probe = JSON.stringify(path.join(import.meta.dirname, "gateway-probe.mjs"));
const gw = await createGateway({
  plugins: {
    probe: `const home = process.env.HOME;
      process.getBuiltinModule("node:module").createRequire(${probe})(${probe})
        .probe(api, { program: home + "/bare", bareLog: home + "/bare.log", samples: home + "/samples" });`,
  },
});

/**
 * Has the agent make calls, and returns a reader of the times taken.
 * @param {number} calls
 * @param {string} [decision] what each call's record must say
 * @param {string} [reading] events that each session starts with
 */
async function measure(calls, decision, reading) {
  const file = path.join(gw.home, "samples");
  fs.rmSync(file, { force: true });
  for (let made = 0; made < calls; made += CALLS_A_TURN) {
    // A new session keeps the transcript, and with it the gateway's own work, the same size.
    await gw.rpc("sessions.reset", { key: SESSION });
    const input = reading?.replaceAll("@CALL@", `page${made}`);
    if (input) await ok(run(BINARY, ["--state-dir", gw.state, "hook", "--stream"], { input }));
    const steps = Array.from({ length: CALLS_A_TURN }, (_, i) => [exec(`ls -la . | grep -c "item ${made + i}"; echo done`)]);
    const recorded = (await gw.turn(OWNER, steps)).records.filter((r) => r.event === "tool_call" && r.decision === decision);
    if (recorded.length !== CALLS_A_TURN) throw new Error(`${recorded.length} of ${CALLS_A_TURN} calls were recorded as expected`);
  }
  const rows = fs.readFileSync(file, "utf8").trim().split("\n").map((line) => line.split(" "));
  /** @type {(name: string, quantile?: number) => number} */
  return (name, quantile = 0.5) => {
    const times = rows.filter((row) => row[0] === name).map((row) => Number(row[1])).sort((a, b) => a - b);
    return times[Math.floor(quantile * times.length)];
  };
}

/** Returns results of web_fetch that hold a megabyte of OpenClaw's manual, which asks for things on every page. */
function megabyteOfPages() {
  const docs = path.join(path.dirname(OPENCLAW), "docs", "gateway");
  const text = fs.globSync("**/*.md", { cwd: docs }).sort().map((name) => fs.readFileSync(path.join(docs, name), "utf8")).join("");
  const size = 200_000;
  if (text.length < 5 * size) throw new Error(`${docs} holds less than a megabyte`);
  return Array.from({ length: 5 }, (_, i) => {
    const result = { content: [{ type: "text", text: text.slice(i * size, (i + 1) * size) }] };
    const event = { toolName: "web_fetch", toolCallId: `@CALL@-${i}`, params: { url: `https://docs.example/${i}` }, result };
    return `${JSON.stringify({ hook: "after_tool_call", event, ctx: { agentId: "main", sessionKey: SESSION } })}\n`;
  }).join("");
}

/**
 * @param {string} label
 * @param {Awaited<ReturnType<typeof measure>>} ms
 */
function report(label, ms) {
  const times = [ms("call"), ms("call", 0.95), ms("bare"), ms("bare", 0.95)].map((time) => time.toFixed(2));
  const results = (ms("after_tool_call") + ms("tool_result_persist")).toFixed(2);
  console.log(`| ${[label, ...times, `${(ms("call") / ms("bare")).toFixed(2)}×`, results].join(" | ")} |`);
}

try {
  await ok(run("go", ["build", "-o", path.join(gw.home, "bare"), "./scripts/bench/bare"], { cwd: REPO }));
  await gw.start();
  await measure(CALLS_A_TURN);
  console.log(`OpenClaw ${VERSION}, ${CALLS} calls a row, milliseconds\n`);
  console.log("| Policy | Wait, median | p95 | Bare, median | p95 | Ratio of medians | Result hooks, median |");
  console.log("|---|---|---|---|---|---|---|");
  report("none", await measure(CALLS));
  await ok(gw.audit("policy", "init"));
  report("starter", await measure(CALLS, "allow"));
  report("starter, after reading 1 MB", await measure(CALLS, "allow", megabyteOfPages()));
} finally {
  await gw.close();
}
