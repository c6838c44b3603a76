// Requests to the public API, and the token that they carry.

import { replace, withQuery } from "./address.js";
import { Store } from "./store.js";

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  // Whether the same request may work in a moment.
  get passing() {
    return [0, 429, 502, 503, 504].includes(this.status);
  }
}

// `ended` says why a session ended that the user did not end.
export const session = new Store({ token: sessionStorage.getItem("token") });
let requests = new AbortController();

export async function signIn(token) {
  await api("me", { token });
  sessionStorage.setItem("token", token);
  session.set({ token });
}

// Stops every request too, so that no late answer reaches the next user.
export function signOut(ended) {
  sessionStorage.removeItem("token");
  requests.abort();
  requests = new AbortController();
  session.set({ token: null, ended });
  replace("/");
}

function body({ json, files }) {
  if (json) return new Blob([JSON.stringify(json)], { type: "application/json" });
  if (!files) return null;
  const form = new FormData();
  for (const file of files) form.append("file", file);
  return form;
}

// XMLHttpRequest, because fetch does not tell how much of an upload has been sent.
async function send(path, options = {}) {
  const content = body(options);
  const signal = AbortSignal.any([requests.signal, options.signal].filter(Boolean));
  signal.throwIfAborted();
  const request = new XMLHttpRequest();
  request.open(options.method ?? (content ? "POST" : "GET"), withQuery(`v1/${path}`, options.query));
  request.setRequestHeader("Authorization", `Bearer ${options.token ?? session.value.token}`);
  if (options.key) request.setRequestHeader("Idempotency-Key", options.key);
  request.responseType = "blob";
  if (options.onSent) request.upload.onprogress = (event) => options.onSent(event.loaded / event.total);
  const stop = () => request.abort();
  signal.addEventListener("abort", stop);
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(content);
  });
  signal.removeEventListener("abort", stop);
  signal.throwIfAborted();
  if (request.status >= 200 && request.status < 300) return request;
  if (request.status === 401 && !options.token) signOut("Your token is no longer valid.");
  throw new Refusal(request.status, await reason(request));
}

async function reason({ status, response }) {
  if (status === 0) return "The service cannot be reached.";
  if (status === 401) return "That token is not valid.";
  const problem = await response.text().then(JSON.parse).catch(() => ({}));
  return problem.detail ?? `The service answered ${status}.`;
}

export const text = async (path, options) => (await send(path, options)).response.text();
export const api = async (path, options) => JSON.parse((await text(path, options)) || "null");
export const post = (path, options) => api(path, { method: "POST", ...options });
export const remove = (path) => api(path, { method: "DELETE" });

export function save(blob, name) {
  const anchor = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
}

// Saves a file under the name that the service gives it, and returns the service's notes on it.
export async function download(path, options) {
  const request = await send(path, options);
  save(request.response, request.getResponseHeader("Content-Disposition").match(/filename="(.+)"/)[1]);
  return JSON.parse(request.getResponseHeader("Emoglot-Notes") ?? "[]");
}
