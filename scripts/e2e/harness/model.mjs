// A model that speaks OpenAI's chat completions and does what a test's script says.
import { randomBytes } from "node:crypto";
import { serve } from "./util.mjs";

/** @typedef {[tool: string, args: object]} Call */
/**
 * One answer of the model: calls to make at once, a last word, or an HTTP error.
 * @typedef {Call[] | string | {status: number}} Answer
 */
/** @typedef {Answer | (() => Answer | Promise<Answer>)} Step a function runs when its turn comes, and the model waits */

/**
 * @typedef {object} Script
 * @property {string} prompt the words that set it off
 * @property {string} reply its last word
 * @property {Step[]} steps those still to play
 * @property {string[]} results what its tool calls returned, as the model saw it
 * @property {string[]} tools the names of the tools that the model was offered
 */

/** Starts the model. Of the scripts that a conversation names it plays the newest, one step a request. */
export async function startModel() {
  /** @type {(Script & {calls: string[]})[]} */
  const scripts = [];

  /**
   * @param {{messages: any[], tools?: any[]}} request
   * @returns {Promise<{answer: Answer, calls: string[]}>}
   */
  async function play({ messages, tools }) {
    const said = JSON.stringify(messages.filter((message) => message.role === "user"));
    const script = scripts[Math.max(...Array.from(said.matchAll(/\(task (\d+)\)/g), (match) => Number(match[1]))) - 1];
    // Requests without tools are OpenClaw's own, for titles and summaries.
    if (!script || !tools?.length) return { answer: "Noted.", calls: [] };
    script.tools = tools.map((tool) => tool.function.name);
    script.results = messages.filter((message) => script.calls.includes(message.tool_call_id)).map(({ content }) => content);
    const step = script.steps.shift() ?? script.reply;
    return { answer: typeof step === "function" ? await step() : step, calls: script.calls };
  }

  const server = await serve(async (_request, body, response) => {
    const { answer, calls } = await play({ messages: [], ...JSON.parse(body || "{}") });
    if (typeof answer === "object" && "status" in answer) {
      response.writeHead(answer.status, { "content-type": "application/json" });
      return response.end(JSON.stringify({ error: { message: "the scripted model refuses", type: "invalid_request_error" } }));
    }
    const delta = typeof answer === "string" ? { content: answer } : {
      tool_calls: answer.map(([name, args], index) => {
        const id = `call${randomBytes(6).toString("hex")}`;
        calls.push(id);
        return { index, id, type: "function", function: { name, arguments: JSON.stringify(args) } };
      }),
    };
    const chunks = [
      { choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
      { choices: [{ index: 0, delta: {}, finish_reason: "content" in delta ? "stop" : "tool_calls" }] },
      { choices: [], usage: { prompt_tokens: 312, completion_tokens: 87, total_tokens: 399 } },
    ].map((chunk) => JSON.stringify({ id: "answer", object: "chat.completion.chunk", model: "scripted", ...chunk }));
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end([...chunks, "[DONE]"].map((data) => `data: ${data}\n\n`).join(""));
  });

  return {
    ...server,
    /**
     * Teaches the model a script.
     * @param {Step[]} steps a string at the end is the reply; the default is "Finished task N."
     * @param {string} [words] what the user says; "(task N)" is added
     * @returns {Script}
     */
    script(steps, words = "Please get to work") {
      const n = scripts.length + 1;
      const last = steps.at(-1);
      const reply = typeof last === "string" ? last : `Finished task ${n}.`;
      const script = { prompt: `${words} (task ${n})`, reply, steps: [...steps], results: [], tools: [], calls: [] };
      scripts.push(script);
      return script;
    },
  };
}
