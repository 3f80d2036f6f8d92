// The page's only write: a signed note that a finding was looked at.
import { post } from "./api.js";
import { el } from "./dom.js";
import { count } from "./format.js";
import { failure, refreshAll } from "./live.js";

const items = () => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".finding > .item")]);

/**
 * Asks for the note. The finding that then takes this one's place gets the focus.
 * @param {import("./findings.js").Finding} found
 * @param {string} title
 */
export function acknowledge({ seq, rule, count: times }, title) {
  const position = items().findIndex(({ id }) => id === `${rule}-${seq}`);
  const problem = el("div");
  const confirm = el("button.primary", "Acknowledge");

  /** @param {SubmitEvent & {target: HTMLFormElement}} event */
  async function submit(event) {
    event.preventDefault();
    const fields = /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(event.target)));
    confirm.toggleAttribute("disabled", true);
    try {
      await post("ack", { ...fields, seq, rule });
      await refreshAll();
      dialog.close();
      (items()[position] ?? items().at(-1))?.focus();
    } catch (error) {
      problem.replaceChildren(failure(/** @type {Error} */ (error)));
      confirm.toggleAttribute("disabled", false);
    }
  }

  const form = el("form.card", { submit },
    el("h2", title),
    el("p.muted", `This signs that you have looked at ${rule} on record ${seq}`,
      times > 1 && `, all ${count(times, "time")}`, ". The note stays in the log."),
    el("input", { name: "note", required: true, placeholder: "What you found", "aria-label": "Note" }),
    el("label", el("input", { type: "checkbox", name: "always" }),
      " Also quiet the same action by the same people in future"),
    problem,
    el("div.heading", el("button", { type: "button", click: () => dialog.close() }, "Cancel"), confirm));
  const dialog = /** @type {HTMLDialogElement} */ (
    el("dialog", { "aria-label": "Acknowledge a finding", close: () => dialog.remove() }, form));
  document.body.append(dialog);
  dialog.showModal();
}
