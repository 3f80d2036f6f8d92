// A real VictoriaLogs on loopback. It is built from its Go module on first use, and stays out of our go.mod.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { CACHE } from "./openclaw.mjs";
import { freePort, until } from "./util.mjs";

const VERSION = "v1.52.2";

/**
 * Returns the path of a Go program in the cache, and builds it if it is not there.
 * @param {string} name
 * @param {string} version
 * @param {string} source for `go install`, in cwd
 */
export function goProgram(name, version, source, cwd = os.tmpdir()) {
  const program = path.join(CACHE, `${name}-${version}`, name);
  if (fs.existsSync(program)) return program;
  console.error(`building ${name} ${version} into ${path.dirname(program)}`);
  execFileSync("go", ["install", source], {
    cwd,
    env: { ...process.env, GOBIN: path.dirname(program), GOFLAGS: "", CGO_ENABLED: "0" },
    stdio: ["ignore", 2, 2],
  });
  return program;
}

/** Starts an engine with an empty store and its default durability: it keeps what it acknowledges in memory for 5 s. */
export async function startEngine() {
  const program = goProgram("victoria-logs", VERSION, `github.com/VictoriaMetrics/VictoriaLogs/app/victoria-logs@${VERSION}`);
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
      const started = child = spawn(program, flags, { stdio: ["ignore", "ignore", "inherit"] });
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
