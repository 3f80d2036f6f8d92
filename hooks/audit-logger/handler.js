// The HOOK.md half: OpenClaw tells only hooks, not plugins, that it carried out /new, /reset or /stop.
import { trim } from "./encode.js";
import { sharedRelay } from "./relay.js";

/** @param {{type: string, action: string, sessionKey?: string, timestamp?: Date, context?: object}} event */
export default function handler(event) {
  try {
    const { type, action, sessionKey, timestamp, context } = event;
    if (type === "command") sharedRelay().forward({ type, action, sessionKey, timestamp, context: trim(context) });
  } catch (error) {
    sharedRelay().fault(error);
  }
}
