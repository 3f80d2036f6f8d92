// What the plugin does when OpenClaw's own installer has brought an npm package, which runs no install script.
import fs from "node:fs";
import path from "node:path";
import { GRANT_ACCESS, ID, command, hasConversationAccess, ownPath } from "./host.js";
import handler from "./handler.js";

/** @import { Host, PluginApi } from "./host.js" */

const SYSTEM = `${process.platform}-${process.arch}`;
/** Where OpenClaw unpacks an archive, and an npm package. */
const PACKAGE_FOLDERS = [`extensions/${ID}`, `npm/projects/${ID}*/node_modules/${ID}*`];

/**
 * Puts a package to work, if there is one.
 * @param {PluginApi} api
 * @param {Host} host
 */
export function registerPackage(api, host) {
  try {
    if (api.rootDir && fs.existsSync(path.join(api.rootDir, "bin"))) runAsPackage(api, host, api.rootDir);
    else yieldToPackage(api, host);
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

/**
 * OpenClaw prefers the folder that `audit-logger install` linked to any package. As `install` removes packages, one that
 * is there came later and should win: its binary at once, and its plugin once OpenClaw has forgotten the link.
 * @param {PluginApi} api
 * @param {Host} host
 */
function yieldToPackage(api, host) {
  const isLink = (/** @type {string} */ folder) => hookFolders(host).includes(path.resolve(folder));
  if (!api.config?.plugins?.load?.paths?.some(isLink)) return;
  const folder = newestPackage(host);
  if (!folder) return;
  copyBinary(host, folder);

  const unlink = (/** @type {any} */ { plugins }) => {
    plugins.load.paths = plugins.load.paths.filter((/** @type {string} */ listed) => !isLink(listed));
  };
  const afterWrite = { mode: "none", reason: "the linked copy records until the next start" };
  api.registerService({
    id: `${ID}-package`,
    start() {
      // This is not awaited: OpenClaw may start services while its installer holds the config.
      api.runtime.config.mutateConfigFile({ mutate: unlink, afterWrite }).then(
        () => host.log(`the package in ${folder} takes over; to load its plugin, ` +
          'run "openclaw plugins registry --refresh" and restart the gateway'),
        (error) => host.log(`remove ${api.rootDir} from plugins.load.paths, where it hides the package: ${error}`));
    },
  });
}

/** @param {Host} host */
function hookFolders(host) {
  return [ID, `${ID}-link`].map((name) => path.join(host.state, "hooks", name));
}

/**
 * OpenClaw keeps an npm package's earlier versions for a while.
 * @param {Host} host
 */
function newestPackage(host) {
  const found = fs.globSync(PACKAGE_FOLDERS.map((folder) => `${folder}/bin`), { cwd: host.state });
  const bins = found.map((bin) => path.join(host.state, bin));
  bins.sort((a, b) => fs.statSync(b).ctimeMs - fs.statSync(a).ctimeMs);
  return bins.map((bin) => path.dirname(bin))[0];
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
