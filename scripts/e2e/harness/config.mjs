// The OpenClaw config that ties a gateway to the stand-ins, and keeps it off the network.
import path from "node:path";
import { LEGACY } from "./openclaw.mjs";

/** Telegram users. Only OWNER may run owner commands; STRANGER is not on the allowlist. */
export const OWNER = 1001, MEMBER = 1002, GUEST = 1003, STRANGER = 1666;
/** A Telegram group of OWNER, MEMBER and GUEST, where the bot answers without a mention. */
export const GROUP = -500;

/** The credentials in the config. None may ever reach a file of ours. */
export const SECRETS = {
  gateway: "e2e-gateway-4f1c9b7a2d6e8035",
  model: "e2e-model-90b3d5e7c1a24f68",
  bot: "7000:e2e-bot-6a8c0e2f4b1d3957",
};

/** OpenClaw's own switches against update checks, mDNS and handing over to another process. */
export const QUIET_ENV = {
  OPENCLAW_OFFLINE: "1",
  OPENCLAW_NO_AUTO_UPDATE: "1",
  OPENCLAW_DISABLE_BONJOUR: "1",
  OPENCLAW_NO_RESPAWN: "1",
  NO_COLOR: "1",
};

/**
 * @param {{state: string, port: number, model: string, telegram: string, pages: string}} where
 * @returns {any}
 */
export function baseConfig({ state, port, model, telegram, pages }) {
  const people = [OWNER, MEMBER, GUEST].map(String);
  const mcp = (/** @type {string[]} */ ...args) =>
    ({ command: process.execPath, args: [path.join(import.meta.dirname, "mcp-server.mjs"), ...args] });
  return {
    gateway: { mode: "local", bind: "loopback", port, auth: { mode: "token", token: SECRETS.gateway } },
    update: { checkOnStart: false },
    discovery: { mdns: { mode: "off" } },
    logging: { file: path.join(state, "openclaw.log") },
    session: { dmScope: "per-channel-peer" },
    agents: {
      defaults: {
        model: { primary: "e2e/scripted" },
        workspace: path.join(state, "workspace"),
        skipBootstrap: true,
        heartbeat: { every: "0m" },
      },
    },
    models: {
      mode: "replace",
      [LEGACY ? "pricing" : "catalogRefresh"]: { enabled: false },
      providers: {
        e2e: {
          api: "openai-completions",
          baseUrl: `${model}/v1`,
          apiKey: SECRETS.model,
          models: [{
            id: "scripted", name: "Scripted", input: ["text"], contextWindow: 1_000_000, maxTokens: 8192,
            cost: { input: 3, output: 15, cacheRead: 0, cacheWrite: 0 },
          }],
        },
      },
    },
    channels: {
      telegram: {
        enabled: true,
        apiRoot: telegram,
        botToken: SECRETS.bot,
        streaming: { mode: "off" },
        dmPolicy: "allowlist",
        allowFrom: people,
        groupPolicy: "allowlist",
        groupAllowFrom: people,
        groups: { [GROUP]: { requireMention: false } },
      },
    },
    messages: { groupChat: { visibleReplies: "automatic" } },
    commands: { bash: true, ownerAllowFrom: [`telegram:${OWNER}`] },
    tools: {
      elevated: { enabled: true, allowFrom: { telegram: [String(OWNER)] } },
      // 2026.7 has no setting that lets web_fetch read a loopback page, so there an MCP tool reads it.
      ...(LEGACY ? {} : { web: { fetch: { ssrfPolicy: { allowedHostnames: ["127.0.0.1"] } } } }),
    },
    mcp: { servers: { "email-server": mcp("mail"), ...(LEGACY ? { pages: mcp("pages", pages) } : {}) } },
    plugins: { slots: { memory: "none" } },
  };
}
