// An MCP server on stdio. `mcp-server.mjs mail` drafts mail that goes nowhere; `mcp-server.mjs pages URL` fetches
// pages from the test's own server at URL, and from nowhere else.
import readline from "node:readline";

const [kind, origin] = process.argv.slice(2);
const string = { type: "string" };

const tool = kind === "mail"
  ? { name: "draft-create", description: "Draft an email", properties: { to: string, subject: string, body: string } }
  : { name: "fetch", description: "Fetch a web page", properties: { url: string } };

/** @param {{url: string}} args */
async function call({ url }) {
  if (kind === "mail") return { text: "Draft saved." };
  if (URL.parse(url)?.origin !== origin) return { text: `only ${origin} can be fetched`, isError: true };
  return { text: await (await fetch(url)).text() };
}

/**
 * @param {string} method
 * @param {any} params
 */
async function answer(method, params) {
  switch (method) {
    case "initialize":
      return { protocolVersion: params.protocolVersion, serverInfo: { name: kind, version: "1.0.0" }, capabilities: { tools: {} } };
    case "tools/list": {
      const { properties, ...named } = tool;
      return { tools: [{ ...named, inputSchema: { type: "object", properties } }] };
    }
    case "tools/call": {
      const { text, isError } = await call(params.arguments);
      return { content: [{ type: "text", text }], isError };
    }
    default:
      return {};
  }
}

for await (const line of readline.createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, result: await answer(method, params) })}\n`);
}
