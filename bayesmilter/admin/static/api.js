// Calls to the API. The token stays in this tab, and is sent in a header, never a cookie.

import { sentence } from "./format.js";

const KEY = "bayesmilter-token";
const IS_IT_UP = "See whether it runs, with `systemctl status bayesmilter`, and that your tunnel or proxy is up.";

// How the command is run on the daemon's host, with its settings. Every answer says so.
export let program = "bayesmilter";

export class SignedOut extends Error {}

export class Failure extends Error {
  constructor(message, advice = "") {
    super(message);
    this.advice = advice;
  }
}

export const isSignedIn = () => sessionStorage.getItem(KEY) !== null;
export const signIn = (token) => sessionStorage.setItem(KEY, token);
export const signOut = () => sessionStorage.removeItem(KEY);
export const get = (path, query) => call("GET", path, query);
export const post = (path, query, body) => call("POST", path, query, body);
export const remove = (path) => call("DELETE", path);

async function call(method, path, query = {}, body = undefined) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  const headers = { Authorization: `Bearer ${sessionStorage.getItem(KEY)}` };
  const response = await fetch(`api/v1/${path}?${given}`, { method, headers, body }).catch(() => {
    throw new Failure("The daemon does not answer.", IS_IT_UP);
  });
  if (response.status === 401) throw new SignedOut("That token was not accepted. Copy `admin.token` from the daemon's settings.");
  program = decodeURIComponent(response.headers.get("Bayesmilter-Command") ?? "") || program;
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  if (!answer?.error) throw new Failure(`Something other than the daemon answered (${response.status}).`, IS_IT_UP);
  throw new Failure(sentence(response.status === 503 ? `the store is away: ${answer.error}` : answer.error), answer.advice);
}
