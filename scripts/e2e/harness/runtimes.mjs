// The real Codex and Claude Code as an OpenClaw agent's runtime, each talking to the scripted model.
// They are fetched into the user's cache, and run only offline. Claude Code is proprietary: never commit it.
import fs from "node:fs";
import path from "node:path";
import { SECRETS } from "./config.mjs";
import { goOffline, requireOffline, whyNotOffline } from "./offline.mjs";
import { CACHE, LEGACY, fetchInto, npm, requireTools } from "./openclaw.mjs";
import { ok } from "./util.mjs";

/** @import { Gateway } from "../harness.mjs" */
/**
 * @typedef {object} Runtime
 * @property {string} id OpenClaw's name for it
 * @property {string} folder where its programs are kept
 * @property {(dir: string) => void} fetch
 * @property {(gw: Gateway) => Promise<void>} setUp
 */

/** The plugin takes OpenClaw 2026.9.5 or later, and pins its own `@openai/codex`, 0.154.0. */
const CODEX_PLUGIN_VERSION = "2026.9.5";
const CODEX_PLUGIN = `@openclaw/codex@${CODEX_PLUGIN_VERSION}`;
const CLAUDE_CODE_VERSION = "2.1.358";

/** @type {Runtime} */
const codex = {
  id: "codex",
  folder: path.join(CACHE, `codex-plugin-${CODEX_PLUGIN_VERSION}`),

  // The plugin works only when OpenClaw itself has installed it by name, so what is kept is an npm cache for that.
  fetch(dir) {
    const cache = ["--cache", path.join(dir, "npm")];
    const unpacked = path.join(dir, "unpacked");
    npm("view", ...cache, CODEX_PLUGIN);
    npm("install", ...cache, "--prefix", unpacked, "--ignore-scripts", "--legacy-peer-deps", CODEX_PLUGIN);
    fs.rmSync(unpacked, { recursive: true });
  },

  async setUp(gw) {
    requireOffline();
    // The gateway needs these too: at its start it looks for a plugin of its own version, which takes over a minute
    // if npm may try the network. It finds none, warns, and uses this one.
    Object.assign(gw.env, {
      npm_config_offline: "true",
      npm_config_ignore_scripts: "true",
      npm_config_cache: path.join(this.folder, "npm"),
      // npm files what it caches under the registry's address.
      npm_config_registry: npm("config", "get", "registry"),
    });
    await ok(gw.openclaw("plugins", "install", CODEX_PLUGIN, "--accept-capabilities"));
    gw.env.OPENAI_API_KEY = SECRETS.model;
    gw.write("agents/main/agent/codex-home/config.toml", [
      `openai_base_url = "${gw.model.url}/v1"`,
      "check_for_update_on_startup = false",
      "analytics.enabled = false",
      "features.enable_request_compression = false",
      "features.plugins = false",
    ].join("\n"));
    chooseModel(gw, "openai/gpt-5.5", this.id);
  },
};

/** @type {Runtime} */
export const claudeCli = {
  id: "claude-cli",
  folder: path.join(CACHE, `claude-code-${CLAUDE_CODE_VERSION}`),

  fetch(dir) {
    npm("install", "--prefix", dir, "--ignore-scripts", `@anthropic-ai/claude-code@${CLAUDE_CODE_VERSION}`);
  },

  async setUp(gw) {
    requireOffline();
    const [program] = fs.globSync("node_modules/@anthropic-ai/claude-code-*/claude", { cwd: this.folder });
    const bin = path.join(gw.home, "bin");
    fs.symlinkSync(path.join(this.folder, program), path.join(bin, "claude"));
    gw.servicePath = `${bin}:${gw.servicePath}`;
    // OpenClaw takes the first two out of the environment that it gives Claude Code.
    const env = {
      ANTHROPIC_BASE_URL: gw.model.url,
      ANTHROPIC_API_KEY: SECRETS.model,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_AUTOUPDATER: "1",
    };
    gw.write(path.join(gw.home, ".claude/settings.json"), JSON.stringify({ env }));
    chooseModel(gw, "anthropic/claude-opus-5", this.id);
  },
};

export const RUNTIMES = [codex, claudeCli];

/**
 * @param {Gateway} gw
 * @param {string} model
 * @param {string} id the runtime's
 */
function chooseModel(gw, model, id) {
  gw.editConfig((config) => {
    config.models = { catalogRefresh: config.models.catalogRefresh };
    config.agents.defaults.model = { primary: model };
    // Otherwise OpenClaw asks the provider's real service for titles.
    config.agents.defaults.utilityModel = "";
    // On Codex the default is that only the message tool reaches a chat.
    config.messages.visibleReplies = "automatic";
    config.agents.defaults.models = { [model]: { agentRuntime: { id } } };
  });
}

/**
 * Fetches what is missing and goes offline, which starts the script again: so call it before anything else.
 * @returns {string | undefined} why these runtimes cannot be run here
 */
export function prepareRuntimes() {
  const obstacle = LEGACY ? "the runtimes are pinned for OpenClaw 2026.9" : whyNotOffline();
  if (obstacle) return obstacle;
  requireTools();
  for (const { folder, fetch } of RUNTIMES) {
    if (!fs.existsSync(folder)) fetchInto(folder, fetch);
  }
  goOffline();
  return undefined;
}
