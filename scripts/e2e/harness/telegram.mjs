// A stand-in for the parts of Telegram's Bot API that OpenClaw uses.
import { EventEmitter, once } from "node:events";
import { serve } from "./util.mjs";

const BOT = { id: 7000, is_bot: true, first_name: "Agent", username: "agent_bot" };

/** @param {number} id groups have negative ids */
const chatOf = (id) => (id < 0 ? { id, type: "group", title: "Team" } : { id, type: "private" });
const now = () => Math.floor(Date.now() / 1000);

export async function startTelegram() {
  /** @type {{update_id: number, message: object}[]} */
  let updates = [];
  let lastId = 0;
  const arrivals = new EventEmitter();

  /** @param {any} body */
  function deliver(body) {
    const chat = Number(body.chat_id);
    const text = body.text ?? JSON.stringify(body.rich_message);
    telegram.sent.push({ chat, text, body });
    return { message_id: body.message_id ?? 5000 + telegram.sent.length, date: now(), chat: chatOf(chat), from: BOT, text };
  }

  /** @type {Record<string, (body: any) => unknown>} */
  const methods = {
    getMe: () => ({ ...BOT, can_join_groups: true, can_read_all_group_messages: true }),
    getChat: ({ chat_id }) => chatOf(Number(chat_id)),
    getWebhookInfo: () => ({ url: "", pending_update_count: 0 }),
    async getUpdates({ offset = 0 }) {
      telegram.polls++;
      updates = updates.filter((update) => update.update_id >= offset);
      if (updates.length === 0) await once(arrivals, "update", { signal: AbortSignal.timeout(1000) }).catch(() => {});
      return updates;
    },
    sendMessage: deliver,
    sendRichMessage: deliver,
    editMessageText: deliver,
  };

  const server = await serve(async (request, body, response) => {
    const method = methods[path(request.url).split("/").at(-1) ?? ""];
    const result = method ? await method(JSON.parse(body || "{}")) : true;
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ ok: true, result }));
  });

  const telegram = {
    ...server,
    /** How often the gateway has asked for messages. */
    polls: 0,
    /** @type {{chat: number, text: string, body: any}[]} what the bot has said */
    sent: [],
    /**
     * Sends the bot a message, and returns its id.
     * @param {number} from
     * @param {string} text
     * @param {number} [chat]
     */
    post(from, text, chat = from) {
      const id = ++lastId;
      const length = /^\/\w+(?=\s|$)/.exec(text)?.[0].length;
      const entities = length ? [{ type: "bot_command", offset: 0, length }] : undefined;
      const sender = { id: from, is_bot: false, first_name: `User ${from}` };
      updates.push({ update_id: id, message: { message_id: id, date: now(), chat: chatOf(chat), from: sender, text, entities } });
      arrivals.emit("update");
      return String(id);
    },
  };
  return telegram;
}

function path(url = "") {
  return url.split("?")[0];
}
