// The plugin half: subscribes to OpenClaw's typed hooks and hands each event to the relay.
import { watchAcp } from "./acp.js";
import { registerChat } from "./chat.js";
import { trim } from "./encode.js";
import { gate, unrecorded } from "./gate.js";
import { ID, pluginHost } from "./host.js";
import { dropInheritedMarks, sharedMarks } from "./marks.js";
import { sharedMirrors } from "./mirrors.js";
import { adviseInstaller, registerPackage } from "./packaged.js";
import { sharedRelay } from "./relay.js";
import { registerTools } from "./tools.js";

/** @import { PluginApi } from "./host.js" */

// A plugin that blocks a call hides it from handlers of lower priority.
const FIRST = { priority: Number.MAX_SAFE_INTEGER };
// Plugins may rewrite or cancel a reply; the last handler sees what goes out.
const LAST = { priority: Number.MIN_SAFE_INTEGER };

/** Hooks that are passed on as they are, without making the agent wait. */
const OBSERVED = [
  "tool_result_persist", "message_received", "message_sent", "before_agent_run",
  "session_start", "session_end", "subagent_spawned", "subagent_ended", "cron_changed", "after_compaction",
];

/** @param {PluginApi} api */
function register(api) {
  // These two modes have no runtime, and no events follow.
  if (api.registrationMode === "cli-metadata" || api.registrationMode === "setup-only") return;
  const host = pluginHost(api);
  registerPackage(api, host);
  const relay = sharedRelay();
  const mirrors = sharedMirrors();
  const marks = sharedMarks();
  relay.host = host;

  /**
   * Subscribes so that nothing is ever thrown at OpenClaw, which would block the agent.
   * @param {string} hook
   * @param {{priority: number}} order
   * @param {(message: {hook: string, event: any, ctx: any}, ctx: any) => unknown} handle its result goes to OpenClaw
   * @param {(why: string) => unknown} [fallback] the result when handle throws
   */
  function on(hook, order, handle, fallback) {
    api.on(hook, (event, ctx) => {
      try {
        // OpenClaw registers a plugin many times and retires old copies; the one that it calls is alive.
        relay.host = host;
        return handle({ hook, event: trim(event), ctx: trim(ctx) }, ctx);
      } catch (error) {
        relay.fault(error);
        return fallback?.("the event could not be read");
      }
    }, order);
  }

  on("before_tool_call", FIRST, (call) => mirrors.open(call, () => gate(relay, marks.attach(call))),
    (why) => unrecorded(relay, why));
  on("after_tool_call", FIRST, (result) => void relay.forward(mirrors.close(result)));
  on("resolve_exec_env", FIRST, ({ event }) => marks.issue(host, event));
  on("llm_input", FIRST, (start) => {
    marks.startRun(start.ctx);
    relay.forward(start);
  });
  on("agent_end", FIRST, (end) => {
    marks.endRun(end.ctx);
    relay.forward(end);
  });
  on("llm_output", FIRST, (end) => {
    for (const result of mirrors.endRun(end.event.runId)) relay.forward(result);
    relay.forward(end);
  });
  for (const hook of OBSERVED) on(hook, FIRST, (message) => void relay.forward(message));
  // OpenClaw 2026.7 lacks this hook, and warns of a name that it does not know.
  if (!host.versions.hostVersion?.startsWith("2026.7.")) {
    on("skill_changed", FIRST, (message) => void relay.forward(message));
  }
  on("reply_payload_sending", LAST, (message) => void relay.forward(message));
  on("before_message_write", FIRST, (message) => {
    if (message.event.message?.role === "user") relay.forward(message);
    else mirrors.hear(message);
  });
  on("channel_pairing_requested", FIRST, (message) => {
    delete message.event.code; // whoever has it can be let in
    relay.forward(message);
  });
  on("gateway_start", FIRST, (message) => relay.start(message));
  on("gateway_stop", FIRST, (message, ctx) => relay.stop(message, ctx?.config));
  // OpenClaw 2026.7 loads a plugin into a running gateway without a gateway_start, but does start its services.
  api.registerService({
    id: ID,
    start() {
      relay.host = host;
      relay.enterGateway();
      dropInheritedMarks();
      return watchAcp(relay);
    },
  });
  registerTools(api, host);
  registerChat(api, host);
}

adviseInstaller();

export default { id: ID, name: "Audit logger", register };
