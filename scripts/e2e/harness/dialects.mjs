// The three model APIs that the scripted model speaks, one for each runtime.
import { randomUUID } from "node:crypto";

/** @typedef {{id: string, name: string, args: object | string}} ToolUse */
/**
 * What a request holds.
 * @typedef {object} Request
 * @property {unknown[]} said the user's messages
 * @property {string[]} tools the names of the tools on offer
 * @property {{id: string, text: string}[]} results what earlier calls returned
 */
/**
 * @typedef {object} Dialect
 * @property {(body: any) => Request} read
 * @property {(answer: string | ToolUse[], model: string) => string} write gives a stream of server-sent events
 */

const TOKENS_IN = 312;
const TOKENS_OUT = 87;

/** @param {unknown} content a string, or a list of blocks */
const asText = (content) => (typeof content === "string" ? content : JSON.stringify(content));
/** @param {any[]} messages */
const fromUser = (messages) => messages.filter((message) => message.role === "user");
/** @param {{type: string}[]} events */
const namedEvents = (events) =>
  events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");

/** @type {Dialect} OpenAI's chat completions, for OpenClaw's built-in runtime */
const completions = {
  read: ({ messages = [], tools = [] }) => ({
    said: fromUser(messages),
    tools: tools.map((/** @type {any} */ tool) => tool.function.name),
    results: messages.map((/** @type {any} */ message) => ({ id: message.tool_call_id, text: message.content })),
  }),

  write(answer) {
    const delta = typeof answer === "string" ? { content: answer } : {
      tool_calls: answer.map(({ id, name, args }, index) =>
        ({ index, id, type: "function", function: { name, arguments: JSON.stringify(args) } })),
    };
    const usage = { prompt_tokens: TOKENS_IN, completion_tokens: TOKENS_OUT, total_tokens: TOKENS_IN + TOKENS_OUT };
    const chunks = [
      { choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
      { choices: [{ index: 0, delta: {}, finish_reason: "content" in delta ? "stop" : "tool_calls" }] },
      { choices: [], usage },
    ].map((chunk) => JSON.stringify({ id: "answer", object: "chat.completion.chunk", model: "scripted", ...chunk }));
    return [...chunks, "[DONE]"].map((data) => `data: ${data}\n\n`).join("");
  },
};

/**
 * A tool that takes plain text, as apply_patch does, has its own kind of item. NAMESPACE.TOOL names one in a namespace.
 * @param {ToolUse} use
 */
function responseItem({ id, name, args }) {
  const [tool, namespace] = name.split(".").reverse();
  if (typeof args === "string") return { type: "custom_tool_call", call_id: id, name: tool, namespace, input: args };
  return { type: "function_call", call_id: id, name: tool, namespace, arguments: JSON.stringify(args) };
}

/** @type {(tool: any) => string[]} */
const responseToolNames = (tool) =>
  tool.tools?.map((/** @type {any} */ inner) => `${tool.name}.${inner.name}`) ?? [tool.name ?? tool.type];

/** @type {Dialect} OpenAI's responses, for Codex */
const responses = {
  read({ input, tools = [] }) {
    /** @type {any[]} */
    const items = input;
    const outputs = items.filter((item) => "output" in item);
    return {
      said: fromUser(items),
      tools: [...tools, ...items.flatMap((item) => item.tools ?? [])].flatMap(responseToolNames),
      results: outputs.map((item) => ({ id: item.call_id, text: asText(item.output) })),
    };
  },

  write(answer) {
    const id = randomUUID();
    const items = typeof answer === "string"
      ? [{ type: "message", id: `msg_${id}`, role: "assistant", content: [{ type: "output_text", text: answer }] }]
      : answer.map(responseItem);
    const usage = { input_tokens: TOKENS_IN, output_tokens: TOKENS_OUT, total_tokens: TOKENS_IN + TOKENS_OUT };
    const events = [
      { type: "response.created", response: { id } },
      ...items.map((item) => ({ type: "response.output_item.done", item })),
      { type: "response.completed", response: { id, usage } },
    ];
    return namedEvents(events);
  },
};

/**
 * The events for one block of an answer.
 * @param {string | ToolUse} part
 * @param {number} index
 */
function blockEvents(part, index) {
  const isText = typeof part === "string";
  const block = isText ? { type: "text", text: "" } : { type: "tool_use", id: part.id, name: part.name, input: {} };
  const delta = isText
    ? { type: "text_delta", text: part }
    : { type: "input_json_delta", partial_json: JSON.stringify(part.args) };
  return [
    { type: "content_block_start", index, content_block: block },
    { type: "content_block_delta", index, delta },
    { type: "content_block_stop", index },
  ];
}

/** @type {Dialect} Anthropic's messages, for Claude Code */
const anthropic = {
  read({ messages, tools = [] }) {
    const said = fromUser(messages);
    const results = said.flatMap((message) => message.content).filter((block) => block.type === "tool_result");
    return {
      said,
      tools: tools.map((/** @type {any} */ tool) => tool.name),
      results: results.map((block) => ({ id: block.tool_use_id, text: asText(block.content) })),
    };
  },

  write(answer, model) {
    const message = { id: `msg_${randomUUID()}`, type: "message", role: "assistant", model, content: [] };
    const reason = typeof answer === "string" ? "end_turn" : "tool_use";
    const events = [
      { type: "message_start", message: { ...message, usage: { input_tokens: TOKENS_IN, output_tokens: 1 } } },
      ...[answer].flat().flatMap(blockEvents),
      { type: "message_delta", delta: { stop_reason: reason }, usage: { output_tokens: TOKENS_OUT } },
      { type: "message_stop" },
    ];
    return namedEvents(events);
  },
};

/** @type {Record<string, Dialect | undefined>} by the path of the request */
export const DIALECTS = { "/v1/chat/completions": completions, "/v1/responses": responses, "/v1/messages": anthropic };
