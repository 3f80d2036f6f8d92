// A client for the gateway's WebSocket protocol: what the TUI, web chat and `openclaw cron` use, without their start-up time.
import { until } from "./util.mjs";

/**
 * Connects as the local operator.
 * @param {number} port
 * @param {string} token
 */
export async function connect(port, token) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}`);
  /** @type {any[]} everything that the gateway has sent */
  const frames = [];
  let lastId = 0;
  socket.addEventListener("message", ({ data }) => frames.push(JSON.parse(data)));

  /**
   * Waits for a frame.
   * @param {string} what
   * @param {(frame: any) => boolean} match
   */
  const frame = (what, match) => until(what, () => {
    const found = frames.find(match);
    if (!found && socket.readyState === WebSocket.CLOSED) throw new Error(`the gateway hung up before ${what}`);
    return found;
  });

  /**
   * @param {string} method
   * @param {object} params
   */
  async function call(method, params) {
    const id = String(++lastId);
    socket.send(JSON.stringify({ type: "req", id, method, params }));
    const response = await frame(`an answer to ${method}`, (f) => f.type === "res" && f.id === id);
    if (!response.ok) throw new Error(`${method}: ${JSON.stringify(response.error)}`);
    return response.payload;
  }

  await frame("its greeting", (f) => f.event === "connect.challenge");
  await call("connect", {
    minProtocol: 4,
    maxProtocol: 4,
    client: { id: "cli", mode: "cli", version: "1.0.0", platform: process.platform },
    role: "operator",
    scopes: ["operator.admin", "operator.read", "operator.write", "operator.approvals"],
    auth: { token },
  });
  return { call, frame, close: () => socket.close() };
}
