// What the plugin does when OpenClaw's own installer has brought an npm package, which runs no install script.
import fs from "node:fs";
import path from "node:path";
import { GRANT_ACCESS, HOW_TO_GRANT, ID, command, hasConversationAccess, ownPath } from "./host.js";
import handler from "./handler.js";

/** @import { Host, PluginApi } from "./host.js" */

const SYSTEM = `${process.platform}-${process.arch}`;

/** OpenClaw's installer has no place for a plugin's words, but imports it, unless a gateway does the installing. */
export function adviseInstaller() {
  if (!process.argv.join(" ").includes(" plugins install ")) return;
  console.warn(`${ID}: to record runs and model output too, ${HOW_TO_GRANT}`);
}

/**
 * Puts a package to work, if there is one.
 * @param {PluginApi} api
 * @param {Host} host
 */
export function registerPackage(api, host) {
  try {
    if (api.rootDir && fs.existsSync(path.join(api.rootDir, "bin"))) runAsPackage(api, host, api.rootDir);
  } catch (error) {
    host.log(`cannot set up the package: ${error}`);
  }
}

/**
 * @param {PluginApi} api
 * @param {Host} host
 * @param {string} folder
 */
function runAsPackage(api, host, folder) {
  host.hookless = !hookFolders(host).some((hook) => fs.existsSync(path.join(hook, "relay.js")));
  if (host.hookless) api.registerHook("command", handler, { name: `${ID}-commands` });
  const copied = copyBinary(host, folder);
  if (!copied) return;
  host.log(`read the log with ${command(host)[0]}`);
  if (!hasConversationAccess(api.config)) host.log(GRANT_ACCESS);
}

/** @param {Host} host */
function hookFolders(host) {
  return [ID, `${ID}-link`].map((name) => path.join(host.state, "hooks", name));
}

/**
 * Copies a package's binary to where `install` puts it: people and other hosts need a path that outlasts an upgrade.
 * @param {Host} host
 * @param {string} folder
 * @returns {boolean} false if it was there already
 */
function copyBinary(host, folder) {
  const [target] = command(host);
  const source = path.join(folder, "bin", SYSTEM, path.basename(target));
  const packed = fs.statSync(source, { throwIfNoEntry: false });
  if (!packed) throw new Error(`it is for another system; install the one for ${SYSTEM}`);
  // The copy is dated to when its source was unpacked, which tells them apart without reading either.
  const unpacked = Math.floor(packed.ctimeMs / 1000);
  const placed = fs.statSync(target, { throwIfNoEntry: false });
  if (placed?.size === packed.size && placed.mtimeMs === unpacked * 1000) return false;

  fs.mkdirSync(path.dirname(target), { recursive: true, mode: 0o700 });
  fs.chmodSync(ownPath(host), 0o700); // the user may have made it, and it is about to hold a key
  const draft = `${target}.${process.pid}.new`;
  try {
    fs.writeFileSync(draft, fs.readFileSync(source), { mode: 0o700, flush: true });
    fs.utimesSync(draft, unpacked, unpacked);
    // Windows lets a running program be renamed, but not replaced.
    if (placed && process.platform === "win32") fs.renameSync(target, `${target}.old`);
    fs.renameSync(draft, target);
  } finally {
    fs.rmSync(draft, { force: true });
  }
  // `doctor` expects every call from this time on.
  const receipt = ownPath(host, "install.json");
  const installed = new Date().toISOString();
  if (!fs.existsSync(receipt)) fs.writeFileSync(receipt, `${JSON.stringify({ installed })}\n`, { mode: 0o600 });
  return true;
}
