// What another agent does for OpenClaw over ACP. No hook fires for that, and OpenClaw starts Claude Code and Codex
// without the user's own hooks. The calls show only in the events of a turn, so this listens where OpenClaw runs one.
import { randomUUID } from "node:crypto";
import { gate, written } from "./gate.js";
import { hasConversationAccess } from "./host.js";

/** @import { Relay } from "./relay.js" */

/**
 * The part of what OpenClaw gives its ACP manager for a turn that is used here.
 * @typedef {object} TurnInput
 * @property {string} sessionKey
 * @property {string} [agentId]
 * @property {string} requestId a run's id, or else that of the chat message
 * @property {string} text
 * @property {string} [provenance] "human", "agent" or "system"
 * @property {AbortSignal} [signal]
 * @property {() => unknown} [onBeforePrompt] OpenClaw 2026.7 never calls it
 * @property {(event: any) => unknown} [onEvent]
 */
/** @typedef {{runTurn(input: TurnInput): Promise<unknown>, resolveSession(input: TurnInput): any}} Manager */
/** @typedef {{told: Record<string, any>, sent: boolean, ended: boolean}} Call */

const WATCHED = Symbol.for("audit-logger.acp.1");
const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const CALL_FIELDS = ["toolCallId", "kind", "title", "locations", "rawInput", "content"];
const ENDS = ["completed", "failed", "cancelled"];

/**
 * Has the gateway's ACP turns recorded from now on.
 * @param {Relay} relay
 */
export async function watchAcp(relay) {
  try {
    // @ts-expect-error: OpenClaw resolves it
    const sdk = await import("openclaw/plugin-sdk/acp-runtime");
    watchManager(relay, sdk.getAcpSessionManager());
  } catch (error) {
    const config = relay.host.config();
    if (config?.acp || config?.plugins?.entries?.acpx) relay.warn(`what agents do over ACP is not recorded: ${error}`);
  }
}

/**
 * @param {Relay} relay
 * @param {Manager & {[WATCHED]?: boolean}} manager
 */
export function watchManager(relay, manager) {
  if (manager[WATCHED]) return;
  const runTurn = manager.runTurn.bind(manager);
  manager.runTurn = (input) => new Turn(relay, manager, input).run(runTurn);
  manager[WATCHED] = true;
}

/** One prompt to the agent, and all that it does about it. */
class Turn {
  /** @type {Map<string, Call>} */
  #calls = new Map();
  #stop = new AbortController();
  /** @type {Promise<unknown>[]} */
  #verdicts = [];
  #started = false;
  #said = "";
  /** @type {string | undefined} */
  #status;

  /**
   * @param {Relay} relay
   * @param {Manager} manager
   * @param {TurnInput} input
   */
  constructor(relay, manager, input) {
    this.relay = relay;
    this.manager = manager;
    this.input = input;
    // A message's id is unique only in its chat.
    const runId = UUID.test(input.requestId) ? input.requestId : randomUUID();
    this.ctx = { sessionKey: input.sessionKey, agentId: input.agentId, runId };
  }

  /** @param {Manager["runTurn"]} runTurn */
  async run(runTurn) {
    const { input } = this;
    const stopped = this.#stop.signal;
    /** @type {unknown} */
    let failure;
    try {
      const result = await runTurn({
        ...input,
        signal: input.signal ? AbortSignal.any([input.signal, stopped]) : stopped,
        onBeforePrompt: async () => {
          await input.onBeforePrompt?.();
          await this.#guarded(() => this.#start());
        },
        onEvent: (event) => {
          this.#guarded(() => this.#hear(event));
          return input.onEvent?.(event);
        },
      });
      await Promise.all(this.#verdicts);
      stopped.throwIfAborted();
      return result;
    } catch (error) {
      failure = stopped.aborted ? stopped.reason : error;
      throw failure;
    } finally {
      this.#guarded(() => this.#end(failure));
    }
  }

  /**
   * Keeps a fault of ours from failing the turn.
   * @param {() => unknown} step
   */
  #guarded(step) {
    try {
      return step();
    } catch (error) {
      return this.relay.fault(error);
    }
  }

  /** @param {string} text */
  #ifAllowed(text) {
    return hasConversationAccess(this.relay.host.config()) ? text : undefined;
  }

  /** The start is on disk before the prompt goes out, so that the agent's own hooks find it. */
  #start() {
    this.#started = true;
    const { requestId, provenance, text } = this.input;
    const { meta, entry } = this.manager.resolveSession(this.input);
    const event = {
      requestId,
      provenance,
      prompt: this.#ifAllowed(text),
      spawnedBy: entry?.spawnedBy,
      agentSessionId: meta?.identity?.agentSessionId ?? meta?.identity?.acpxSessionId,
      cwd: meta?.runtimeOptions?.cwd ?? meta?.cwd,
    };
    return written(this.relay, { hook: "acp_turn", event, ctx: this.ctx });
  }

  /** @param {any} event */
  #hear(event) {
    if (!this.#started) this.#start();
    const known = event.type === "tool_call" ? this.#calls.get(event.toolCallId) : undefined;
    if (!known) this.#sendWaiting();
    if (event.type === "tool_call") this.#hearOfCall(event, known);
    if (event.type === "text_delta" && event.stream !== "thought") this.#said += event.text;
    if (event.type === "done") this.#status = event.status;
  }

  /**
   * Claude Code tells of a call before it has arguments, adds them one by one, and does not say when it has done so.
   * That shows when the stream moves on.
   * @param {any} event
   * @param {Call | undefined} known
   */
  #hearOfCall(event, known) {
    const call = known ?? { told: {}, sent: false, ended: false };
    if (call.ended) return;
    if (event.toolCallId) this.#calls.set(event.toolCallId, call);
    const ends = ENDS.includes(event.status);
    // Other updates have a made-up title, and the output as their content.
    const describes = !known || event.kind || event.rawInput;
    for (const field of describes ? CALL_FIELDS : []) call.told[field] = event[field] ?? call.told[field];
    const growing = known ? event.rawInput : !hasArguments(call);
    const whole = ends || event.status === "in_progress" || !event.toolCallId || (!growing && hasArguments(call));
    if (whole) this.#send(call);
    if (ends) this.#finish(call, event);
  }

  #sendWaiting() {
    for (const call of this.#calls.values()) if (hasArguments(call)) this.#send(call);
  }

  /**
   * The agent does not wait for a verdict, so all that a policy can do is to end its turn.
   * @param {Call} call
   */
  #send(call) {
    if (call.sent) return;
    call.sent = true;
    const event = { ...call.told, toolName: `ACP ${call.told.kind ?? "tool"}` };
    const ctx = { ...this.ctx, toolCallId: call.told.toolCallId };
    const verdict = gate(this.relay, { hook: "acp_tool_call", event, ctx });
    this.#verdicts.push(Promise.resolve(verdict).then((refusal) => {
      if (!refusal) return;
      const why = "block" in refusal ? refusal.blockReason : "a call needs approval, which ACP cannot wait for";
      this.#stop.abort(new Error(`audit-logger stopped this turn: ${why}`));
    }));
  }

  /**
   * @param {Call} call
   * @param {{status?: string, rawOutput?: unknown, content?: unknown}} end
   */
  #finish(call, { status, rawOutput, content }) {
    const event = { ...call.told, end: { status, rawOutput, content } };
    call.ended = true;
    call.told = {};
    this.relay.forward({ hook: "acp_tool_result", event, ctx: this.ctx }, false);
  }

  /** @param {unknown} failure */
  #end(failure) {
    if (!this.#started) return;
    this.#sendWaiting();
    const error = failure instanceof Error ? failure.message : failure;
    const event = { text: this.#ifAllowed(this.#said), status: this.#status, error };
    this.relay.forward({ hook: "acp_turn_end", event, ctx: this.ctx }, false);
  }
}

/** @param {Call} call */
function hasArguments({ told: { rawInput, locations, content } }) {
  return Object.keys(rawInput ?? {}).length > 0 || locations?.length > 0 || content?.length > 0;
}
