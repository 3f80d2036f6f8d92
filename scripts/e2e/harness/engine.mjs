// A real VictoriaLogs on loopback. It is built from its Go module on first use, and stays out of our go.mod.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { CACHE } from "./openclaw.mjs";
import { freePort, until } from "./util.mjs";

const VERSION = "v1.52.2";
const PROGRAM = path.join(CACHE, `victoria-logs-${VERSION}`, "victoria-logs");

function build() {
  console.error(`building VictoriaLogs ${VERSION} into ${path.dirname(PROGRAM)}`);
  execFileSync("go", ["install", `github.com/VictoriaMetrics/VictoriaLogs/app/victoria-logs@${VERSION}`], {
    cwd: os.tmpdir(),
    env: { ...process.env, GOBIN: path.dirname(PROGRAM), GOFLAGS: "", CGO_ENABLED: "0" },
    stdio: ["ignore", 2, 2],
  });
}

/** Starts an engine with an empty store and its default durability: it keeps what it acknowledges in memory for 5 s. */
export async function startEngine() {
  if (!fs.existsSync(PROGRAM)) build();
  const data = fs.mkdtempSync(path.join(os.tmpdir(), "audit-engine-"));
  const address = `127.0.0.1:${await freePort()}`;
  /** @type {import("node:child_process").ChildProcess | undefined} */
  let child;
  const killNow = () => child?.kill("SIGKILL");
  process.once("exit", killNow);

  /** @param {string} query in LogsQL */
  async function select(query) {
    // What was just taken in is not searchable yet.
    await fetch(`http://${address}/internal/force_flush`, { method: "POST" });
    const response = await fetch(`http://${address}/select/logsql/query`, { method: "POST", body: new URLSearchParams({ query }) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${query}: ${text}`);
    return text;
  }

  const engine = {
    endpoint: `http://${address}/insert/opentelemetry/v1/logs`,
    select,
    /**
     * How many different records of a log the engine holds.
     * @param {string} log
     */
    count: async (log) => Number(JSON.parse(await select(`audit.log:=${log} | count_uniq(audit.seq) n`)).n),
    async start() {
      const flags = [`-httpListenAddr=${address}`, `-storageDataPath=${data}`, "-loggerLevel=ERROR"];
      const started = child = spawn(PROGRAM, flags, { stdio: ["ignore", "ignore", "inherit"] });
      await until("VictoriaLogs to be ready", async () => {
        if (started.exitCode !== null) throw new Error("VictoriaLogs exited");
        return (await fetch(`http://${address}/health`).catch(() => {}))?.ok;
      });
    },
    async kill() {
      if (child && killNow()) await once(child, "exit");
      child = undefined;
    },
    async close() {
      await engine.kill();
      fs.rmSync(data, { recursive: true, force: true });
    },
  };
  await engine.start();
  return engine;
}
