// A model that does what a test's script says.
import { randomBytes } from "node:crypto";
import { DIALECTS } from "./dialects.mjs";
import { serve } from "./util.mjs";

/** @typedef {[tool: string, args: object | string]} Call */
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
  /** @type {string[]} */
  const requests = [];

  /**
   * @param {import("./dialects.mjs").Request} request
   * @returns {Promise<{answer: Answer, calls: string[]}>}
   */
  async function play({ said, tools, results }) {
    const named = Array.from(JSON.stringify(said).matchAll(/\(task (\d+)\)/g), (match) => Number(match[1]));
    const script = scripts[Math.max(...named) - 1];
    // Requests without tools are OpenClaw's own, for titles and summaries.
    if (!script || tools.length === 0) return { answer: "Noted.", calls: [] };
    script.tools = tools;
    script.results = results.filter(({ id }) => script.calls.includes(id)).map(({ text }) => text);
    const step = script.steps.shift() ?? script.reply;
    return { answer: typeof step === "function" ? await step() : step, calls: script.calls };
  }

  const server = await serve(async (request, text, response) => {
    // Codex tries a WebSocket first, and takes this status as the sign to use plain HTTP.
    if (request.headers.upgrade) return response.writeHead(426).end();
    const dialect = DIALECTS[request.url?.split("?")[0] ?? ""];
    if (!dialect) return response.writeHead(404).end();
    requests.push(text);
    const body = JSON.parse(text);
    const { answer, calls } = await play(dialect.read(body));
    if (typeof answer === "object" && "status" in answer) {
      response.writeHead(answer.status, { "content-type": "application/json" });
      return response.end(JSON.stringify({ error: { message: "the scripted model refuses", type: "invalid_request_error" } }));
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    if (typeof answer === "string") return response.end(dialect.write(answer, body.model));
    const uses = answer.map(([name, args]) => ({ id: `call${randomBytes(6).toString("hex")}`, name, args }));
    calls.push(...uses.map(({ id }) => id));
    response.end(dialect.write(uses, body.model));
  });

  return {
    ...server,
    /** Everything that the model has been sent. */
    requests,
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
