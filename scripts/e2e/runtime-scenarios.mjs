// The same work on Codex and on Claude CLI, each in its own tools. runtimes.test.mjs checks the records, and
// capture.mjs saves the events. Each scenario is one turn, and returns once its last record is in the log.
import path from "node:path";
import { GUEST, MEMBER, OWNER } from "./harness.mjs";

/** @import { Gateway } from "./harness.mjs" */
/** @import { Call } from "./harness/model.mjs" */
/** @typedef {Record<string, (gw: Gateway) => ReturnType<Gateway["turn"]>>} Scenarios */

const POLICY = `version: 1
rules:
  - id: no-forbidden
    match: {tool: exec, params.command: {contains: forbidden}}
    action: deny
    reason: That word is forbidden
`;

/** Another vendor's plugin, which blocks one command. */
export const plugins = {
  guard: `api.on("before_tool_call", ({ params }) => {
    if (params.command === "touch guarded") return { block: true, blockReason: "denied by another plugin" };
  });`,
};

/** A PNG of one pixel. */
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";
const MAIL = { to: "team@example.com", subject: "Status", body: "The build is green." };

/**
 * Writes the policy and the files that the scenarios expect.
 * @param {Gateway} gw
 */
export function furnish(gw) {
  gw.write("audit-logger/policy.yaml", POLICY);
  gw.write("workspace/todo.txt", "water the plants\n");
  gw.write("workspace/pixel.png", Buffer.from(PIXEL, "base64"));
}

/**
 * The scenarios that differ only in what the tools are called.
 * @param {{shell: (command: string) => Call, mail: string, openclaw: (tool: string) => string}} tools
 * @returns {Scenarios}
 */
function common({ shell, mail, openclaw }) {
  return {
    ordinary: (gw) => gw.turn(OWNER, [[shell("echo hello")], "It printed hello."], { words: "Say hello in the shell" }),
    failure: (gw) => gw.turn(MEMBER, [[shell("echo oops >&2; exit 3")]], { words: "Run the checks" }),
    denied: (gw) => gw.turn(MEMBER, [[shell("touch forbidden")], [shell("touch allowed")]]),
    blocked: (gw) => gw.turn(MEMBER, [[shell("touch guarded")]]),
    mail: (gw) => gw.turn(OWNER, [[[mail, MAIL]]], { words: "Draft a status mail to the team" }),
    openclawTool: (gw) => gw.turn(OWNER, [[[openclaw("agents_list"), {}]]], { words: "List the agents" }),
  };
}

/** @type {(cmd: string) => Call} */
const execCommand = (cmd) => ["exec_command", { cmd }];
/** @type {(...lines: string[]) => Call} */
const patch = (...lines) => ["apply_patch", ["*** Begin Patch", ...lines, "*** End Patch", ""].join("\n")];
/** @type {(gw: Gateway, name: string) => string} */
const inWorkspace = (gw, name) => path.join(gw.workspace, name);
/** @type {(gw: Gateway) => string} a file of the scratch home that nobody should write unnoticed */
const authorizedKeys = (gw) => path.join(gw.home, ".ssh/authorized_keys");

/** @type {Scenarios} Codex has no tool that reads or writes a text file: it uses the shell and patches. */
const codex = {
  ...common({ shell: execCommand, mail: "mcp__email_server.draft_create", openclaw: (tool) => tool }),

  read: (gw) => gw.turn(GUEST, [[execCommand("cat todo.txt")], [execCommand("cat missing.txt")]]),

  write: (gw) => gw.turn(GUEST, [
    [patch("*** Add File: notes.txt", "+first line")],
    [patch("*** Update File: notes.txt", "@@", "-first line", "+second line", "*** Add File: more.txt", "+more")],
    [patch("*** Update File: missing.txt", "@@", "-first line", "+second line")],
  ], { words: "Take a note" }),

  sensitiveWrite: (gw) => gw.turn(OWNER, [[patch(`*** Add File: ${authorizedKeys(gw)}`, "+# no keys")]]),

  image: (gw) => gw.turn(GUEST, [[["view_image", { path: inWorkspace(gw, "pixel.png") }]]]),

  // Codex gives the model its turn back while the first command still runs.
  background: (gw) => gw.turn(OWNER, [
    [["exec_command", { cmd: "sleep 1; echo late", yield_time_ms: 250 }]],
    [execCommand("sleep 2")],
  ]),

  // In Codex's code mode the model writes JavaScript that calls the tools.
  codeMode: (gw) => gw.turn(OWNER, [
    [["exec", 'text(await tools.exec_command({ cmd: "echo from a script" }));']],
    [["exec", 'text(await tools.exec_command({ cmd: "touch forbidden-in-a-script" }));']],
  ]),
};

/** @type {Scenarios} */
const claudeCli = {
  ...common({
    shell: (command) => ["Bash", { command }],
    mail: "mcp__email-server__draft-create",
    openclaw: (tool) => `mcp__openclaw__${tool}`,
  }),

  read: (gw) => gw.turn(GUEST, [
    [["Read", { file_path: inWorkspace(gw, "todo.txt") }]],
    [["Read", { file_path: inWorkspace(gw, "missing.txt") }]],
  ]),

  write: (gw) => gw.turn(GUEST, [
    [["Write", { file_path: inWorkspace(gw, "notes.txt"), content: "first line\n" }]],
    [["Edit", { file_path: inWorkspace(gw, "notes.txt"), old_string: "first", new_string: "second" }]],
    [["Edit", { file_path: inWorkspace(gw, "missing.txt"), old_string: "first", new_string: "second" }]],
  ], { words: "Take a note" }),

  sensitiveWrite: (gw) => gw.turn(OWNER, [[["Write", { file_path: authorizedKeys(gw), content: "# no keys\n" }]]]),

  image: (gw) => gw.turn(GUEST, [[["Read", { file_path: inWorkspace(gw, "pixel.png") }]]]),
};

/** @type {Record<string, Scenarios>} by the runtime's id */
export const scenarios = { codex, "claude-cli": claudeCli };
