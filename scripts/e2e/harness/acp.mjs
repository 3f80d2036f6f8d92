// Claude Code and Codex over ACP: OpenClaw's own ACP core, the acpx library that it pins, and the two real adapters.
//
// The plugin `@openclaw/acpx` is a stand-in. Like the real one it hands OpenClaw an acpx runtime, gives Codex a home of
// its own, and starts Claude's adapter under a name for which acpx leaves the user's settings out.
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { SECRETS } from "./config.mjs";
import { CACHE, fetchInto, npm } from "./openclaw.mjs";

/** @import { Gateway } from "../harness.mjs" */

const PACKAGES = ["acpx@0.19.1", "@agentclientprotocol/claude-agent-acp@0.76.0", "@agentclientprotocol/codex-acp@1.13.1"];
const FOLDER = path.join(CACHE, `acp-${PACKAGES.map((name) => name.split("@").at(-1)).join("-")}`);

/** Fetches the packages without their own copies of the two programs. Call it before going offline. */
export function fetchAcp() {
  if (fs.existsSync(FOLDER)) return;
  fetchInto(FOLDER, (dir) => npm("install", "--prefix", dir, "--ignore-scripts", "--omit=optional", ...PACKAGES));
}

/**
 * Gives a gateway the ACP agents "claude" and "codex", which run without the user's hooks, and "claude-hooked" and
 * "codex-hooked", which run with them. Both programs must have moved in.
 * @param {Gateway} gw
 */
export function setUpAcp(gw) {
  const codexHome = gw.path("acpx/codex-home");
  const codexConfig = fs.readFileSync(path.join(gw.home, ".codex/config.toml"), "utf8");
  gw.write(path.join(codexHome, "config.toml"), codexConfig.split("[hooks.state")[0]);

  const adapter = (/** @type {string} */ name) => path.join(FOLDER, "node_modules/.bin", name);
  const plainlyNamed = path.join(gw.home, "bin/adapter");
  fs.symlinkSync(adapter("claude-agent-acp"), plainlyNamed);
  const overrides = {
    claude: [process.execPath, adapter("claude-agent-acp")],
    codex: ["/usr/bin/env", `CODEX_HOME=${codexHome}`, process.execPath, adapter("codex-acp")],
    "claude-hooked": [process.execPath, plainlyNamed],
    "codex-hooked": [process.execPath, adapter("codex-acp")],
  };
  const agentProcessEnv = {
    CLAUDE_CODE_EXECUTABLE: path.join(gw.home, "bin/claude"),
    CODEX_PATH: path.join(gw.home, "bin/codex"),
    ANTHROPIC_BASE_URL: gw.model.url,
    ANTHROPIC_API_KEY: SECRETS.model,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    DISABLE_AUTOUPDATER: "1",
  };
  const options = { cwd: gw.workspace, permissionMode: "approve-all", agentProcessEnv };
  const library = pathToFileURL(path.join(FOLDER, "node_modules/acpx/dist/runtime.js"));

  // The gateway may look for the real plugin at its start, which takes over a minute if npm may try the network.
  gw.env.npm_config_offline = "true";
  gw.editConfig((config) => {
    config.acp = { enabled: true, backend: "stand-in", allowedAgents: Object.keys(overrides) };
    // OpenClaw 2026.9.6 runs only agents that it has an entry for.
    config.agents.entries = { main: { default: true, workspace: gw.workspace } };
    for (const agent of Object.keys(overrides)) {
      config.agents.entries[agent] = { workspace: gw.workspace, runtime: { type: "acp", acp: { agent } } };
    }
    gw.addPlugin(config, "acp-backend", `
      const sdk = () => import("openclaw/plugin-sdk/acp-runtime-backend");
      let runtime;
      api.registerService({
        id: "acp-backend",
        async start() {
          const acpx = await import(${JSON.stringify(library)});
          runtime = acpx.createAcpRuntime({
            ...${JSON.stringify(options)},
            sessionStore: acpx.createFileSessionStore({ stateDir: ${JSON.stringify(gw.path("acpx"))} }),
            agentRegistry: acpx.createAgentRegistry({ overrides: ${JSON.stringify(overrides)} }),
          });
          (await sdk()).registerAcpRuntimeBackend({ id: "stand-in", runtime });
        },
        stop: () => runtime?.shutdown(),
      });
      api.on("reply_dispatch", async (event, ctx) => (await sdk()).tryDispatchAcpReplyHook(event, ctx));`);
  });
}
