// Measures the time that audit-logger adds to a tool call in a real gateway, without and with a policy, beside a
// bare signed, synced round trip to a child that is made from the same hook on the same kind of call.
//
//   make build && node scripts/bench/gateway.mjs [CALLS]     (default 400 for each row; needs Go)
import fs from "node:fs";
import path from "node:path";
import { OWNER, REPO, VERSION, createGateway, exec, ok, run } from "../e2e/harness.mjs";

const CALLS = Number(process.argv[2] ?? 400);
const CALLS_A_TURN = 40;

/** It lets every call pass, after asking each kind of question. */
const POLICY = `version: 1
name: bench
default_action: allow
rules:
  - { id: risky, match: { risk: high }, action: deny, reason: too risky }
  - { id: mail, match: { tool: email-server__draft-create }, action: require_approval, reason: mail goes out }
  - { id: sudo, match: { tool: exec, params.command: { contains: sudo } }, action: deny, reason: no sudo }
  - { id: jq, match: { when: '.params.workdir == "/etc"' }, action: deny, reason: not there }
  - { id: burst, match: { tool: exec }, action: rate_limit, max_calls: 100000, window_secs: 60, reason: too fast }
`;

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
 */
async function measure(calls, decision) {
  const file = path.join(gw.home, "samples");
  fs.rmSync(file, { force: true });
  for (let made = 0; made < calls; made += CALLS_A_TURN) {
    // A new session keeps the transcript, and with it the gateway's own work, the same size.
    await gw.rpc("sessions.reset", { key: `agent:main:telegram:direct:${OWNER}` });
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
  gw.write("audit-logger/policy.yaml", POLICY);
  report("five rules", await measure(CALLS, "allow"));
} finally {
  await gw.close();
}
