// Calls to the API. The token stays in this tab, and is sent in a header, never a cookie.

import { sentence } from "./format.js";

const KEY = "bayesmilter-token";
const ADVICE = {
  daemon: "See whether it runs, with `systemctl status bayesmilter`, and that your tunnel or proxy is up.",
  store:
    "Mail is still delivered, and reports wait at the mail server. Run `bayesmilter doctor` on the" +
    " server: it checks the `database` setting, the database server, permissions and free space.",
};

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
    throw new Failure("The daemon does not answer.", ADVICE.daemon);
  });
  if (response.status === 401) throw new SignedOut("That token was not accepted. Copy `admin.token` from the daemon's settings.");
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  if (!answer?.error) throw new Failure(`Something other than the daemon answered (${response.status}).`, ADVICE.daemon);
  if (response.status === 503) throw new Failure(sentence(`the store is away: ${answer.error}`), ADVICE.store);
  throw new Failure(sentence(answer.error));
}
