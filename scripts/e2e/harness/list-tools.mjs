// Writes the tools of an OpenClaw package to a file. It loads OpenClaw's code, so give it a scratch HOME.
//
//   node list-tools.mjs PACKAGE_FOLDER FILE
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";

const [folder, output] = process.argv.slice(2);
const dist = path.join(folder, "dist");

// Channels and search providers add arguments of their own to these.
const OPEN_ENDED = ["message", "web_search"];

/**
 * Returns something that OpenClaw's bundle exports, under whatever short name.
 * @param {string} prefix how its file's name starts
 * @param {string} name
 */
async function load(prefix, name) {
  for (const file of fs.globSync(`${prefix}-*.mjs`, { cwd: dist })) {
    const source = path.join(dist, file);
    const exported = fs.readFileSync(source, "utf8").match(new RegExp(`^export \\{.*\\b${name} as (\\w+)`, "m"));
    if (exported) return (await import(pathToFileURL(source).href))[exported[1]];
  }
  throw new Error(`OpenClaw no longer exports ${name} from dist/${prefix}-*.mjs`);
}

/** @type {Map<string, {groups: string[], names: string[]}>} */
const tools = new Map();

/** @param {string} name */
function entry(name) {
  const found = tools.get(name) ?? { groups: [], names: [] };
  tools.set(name, found);
  return found;
}

for (const [group, names] of Object.entries(await load("tool-catalog", "CORE_TOOL_GROUPS"))) {
  for (const name of names) entry(name).groups.push(group);
}
const listFactories = await load("core-tool-factory-descriptors", "listCoreToolFactoryDescriptors");
for (const { name } of listFactories()) entry(name);
for (const manifest of fs.globSync("extensions/*/openclaw.plugin.json", { cwd: dist })) {
  const { contracts } = JSON.parse(fs.readFileSync(path.join(dist, manifest), "utf8"));
  for (const name of contracts?.tools ?? []) entry(name).groups.push("group:plugins");
}

const createTools = await load("agent-tools", "createOpenClawCodingTools");
const offered = await createTools({
  config: { tools: { profile: "full", swarm: { enabled: true } } },
  sessionKey: "agent:main:main",
  workspaceDir: os.homedir(),
  agentDir: path.join(os.homedir(), "agent"),
  senderIsOwner: true,
  modelHasVision: true,
  clientCaps: ["inline-widgets", "ui-commands"],
  taskSuggestionDeliveryMode: "gateway",
  enableHeartbeatTool: true,
  githubPublicationAvailable: true,
});
for (const { name, parameters } of offered) {
  entry(name).names = OPEN_ENDED.includes(name) ? [] : Object.keys(parameters.properties ?? {});
}

const lines = [...tools].map(([name, { groups, names }]) => [name, "|", ...groups, "|", ...names].join(" "));
const heading = "# Written by scripts/e2e/catalog.test.mjs: a tool | its groups | its arguments, where they are fixed";
fs.writeFileSync(output, [heading, ...lines.sort(), ""].join("\n"));
process.exit(0); // OpenClaw leaves timers running
