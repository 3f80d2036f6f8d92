// What the shim needs from OpenClaw, behind one small interface.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

/** The name of both the hook and the plugin. */
export const ID = "audit-logger";

export const HOW_TO_GRANT =
  `run "openclaw config set plugins.entries.${ID}.hooks.allowConversationAccess true", and restart the gateway`;

/** What to tell someone whose plugin lacks conversation access. */
export const GRANT_ACCESS =
  `no conversation access, so runs, model output and some senders are not recorded; ${HOW_TO_GRANT}`;

/** @param {any} config */
export function hasConversationAccess(config) {
  return config?.plugins?.entries?.[ID]?.hooks?.allowConversationAccess === true;
}

/**
 * The part of OpenClaw's plugin API that is used here.
 * @typedef {object} PluginApi
 * @property {string} [registrationMode]
 * @property {string} [version]
 * @property {string} [rootDir] the plugin's folder; OpenClaw may run the code from a copy
 * @property {any} [config] the config at registration
 * @property {Settings} [pluginConfig]
 * @property {{warn(text: string): void}} logger
 * @property {{version?: string, config: ConfigApi, state: {resolveStateDir(env: object): string}}} runtime
 * @property {(event: string, handler: (event: any) => void, options: {name: string}) => void} registerHook
 * @property {(hook: string, handler: (event: any, ctx: any) => unknown, options: {priority: number}) => void} on
 * @property {(service: {id: string, start(): void, stop?(): void}) => void} registerService
 * @property {(command: object) => void} registerCommand
 * @property {(factory: (ctx: {sessionKey?: string}) => object | null, options: object) => void} registerTool
 */

/** @typedef {{current(): any}} ConfigApi */

/** @typedef {{idle_seconds?: number, on_failure?: "allow" | "block"}} Settings */

/**
 * @typedef {object} Host
 * @property {string} state OpenClaw's state folder
 * @property {Settings} settings
 * @property {boolean} [hookless] it runs from a package, with no hook for `openclaw hooks` to switch
 * @property {{hostVersion?: string, pluginVersion?: string}} versions
 * @property {() => any} config OpenClaw's live config, or undefined when it cannot be had
 * @property {(text: string) => void} log writes a line to the gateway's log
 */

/**
 * The host as one registration of the plugin sees it. Its API throws once OpenClaw has retired that registration.
 * @param {PluginApi} api
 * @returns {Host}
 */
export function pluginHost(api) {
  const { runtime, logger } = api;
  return {
    state: path.resolve(runtime.state.resolveStateDir(process.env)),
    settings: { ...api.pluginConfig },
    versions: { hostVersion: runtime.version, pluginVersion: api.version },
    config() {
      try {
        return runtime.config.current();
      } catch {
        return undefined;
      }
    },
    log(text) {
      try {
        logger.warn(`${ID}: ${text}`);
      } catch {
        logToConsole(text);
      }
    },
  };
}

/**
 * The host as the hook sees it when the plugin is not loaded. `--profile` sets OPENCLAW_STATE_DIR.
 * @returns {Host}
 */
export function hookHost() {
  const { OPENCLAW_STATE_DIR, OPENCLAW_HOME } = process.env;
  const expand = (/** @type {string} */ dir, /** @type {string} */ home) =>
    path.resolve(dir.trim().replace(/^~(?=$|[\\/])/, () => home));
  const home = expand(OPENCLAW_HOME?.trim() || "~", os.homedir());
  const state = expand(OPENCLAW_STATE_DIR?.trim() || "~/.openclaw", home);
  return { state, settings: {}, versions: {}, config: () => undefined, log: logToConsole };
}

/** @param {string} text */
function logToConsole(text) {
  console.warn(`${ID}: ${text}`);
}

/**
 * A path in our folder under the state folder.
 * @param {Host} host
 * @param {...string} names
 */
export function ownPath(host, ...names) {
  return path.join(host.state, ID, ...names);
}

/**
 * The program and arguments that run a subcommand. The path is absolute because services get a bare PATH.
 * @param {Host} host
 * @param {...string} args
 * @returns {[string, string[]]}
 */
export function command(host, ...args) {
  return [ownPath(host, "bin", process.platform === "win32" ? `${ID}.exe` : ID), ["--state-dir", host.state, ...args]];
}

/**
 * A text that changes when the binary is replaced, or undefined while there is none.
 * @param {Host} host
 */
export function binaryIdentity(host) {
  try {
    const { ino, mtimeMs } = fs.statSync(command(host)[0]);
    return `${ino} ${mtimeMs}`;
  } catch {
    return undefined;
  }
}
