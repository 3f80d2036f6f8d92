// Talks to the binary.
import { encode } from "./address.js";

/** @import { Query } from "./address.js" */

/**
 * @typedef {object} Description a record in brief
 * @property {number} [seq]
 * @property {string} [ts]
 * @property {string} event
 * @property {number} [parent]
 * @property {string} title
 * @property {string} [detail]
 * @property {string} [hidden]
 * @property {string} [outcome]
 * @property {string} [level]
 * @property {string} [who]
 * @property {string} [sender]
 * @property {string} [tool]
 * @property {string} [session]
 * @property {string} [channel]
 * @property {string} [run]
 * @property {boolean} [action] it is a whole action
 * @property {number} [result_seq]
 * @property {string} [error] what an action that failed said
 */

/**
 * @typedef {object} Answer
 * @property {any} data
 * @property {string} as_of when the log was read for it
 * @property {boolean} [damaged]
 * @property {boolean} [encrypted]
 */

/** Moves the token out of the address. It is this tab's alone until it has been accepted. */
export function keepToken() {
  const token = new URLSearchParams(location.search).get("token");
  if (!token) return;
  sessionStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname + location.hash);
}

/**
 * @param {string} path
 * @param {RequestInit} request
 * @returns {Promise<Answer>}
 */
async function call(path, request) {
  const untried = sessionStorage.getItem("token");
  const headers = { Authorization: `Bearer ${encodeURIComponent(untried ?? localStorage.getItem("token") ?? "")}` };
  const response = await fetch(`api/${path}`, { ...request, headers }).catch(() => {
    throw new Error("The dashboard has stopped. Run `audit-logger ui` and open the link that it prints.");
  });
  if (response.status === 401) {
    throw new Error("This link has no valid token. Open the one that `audit-logger ui` printed.");
  }
  const answer = await response.json();
  if (untried) {
    localStorage.setItem("token", untried);
    sessionStorage.removeItem("token");
  }
  if (answer.error) throw new Error(answer.error);
  return answer;
}

/**
 * @param {string} endpoint
 * @param {Query} query
 * @param {AbortSignal} [signal]
 */
export const get = (endpoint, query = {}, signal = undefined) => call(endpoint + encode(query), { signal });

/**
 * @param {string} endpoint
 * @param {Query} form
 */
export const post = (endpoint, form) => call(endpoint, { method: "POST", body: new URLSearchParams(encode(form)) });
