// The ledger's terms, in words that need no manual.

import { badge, el } from "./dom.js";

export const LABELS = { "": "Any label", spam: "Spam", ham: "Ham", forget: "Forget" };

export const ROUTES = {
  train: "Trained by command",
  folder: "Put in a watched folder",
  spamd: "Moved in a mail program, or spamc",
  address: "Forwarded to a report address",
  mailbox: "Sent to the report mailbox",
  accepted: "A held report, accepted",
  api: "In the console, or by API",
  python: "By a Python program",
  filed: "Found in a user's mailbox",
  undisputed: "By itself: nobody objected",
  answered: "By itself: a user replied",
  trap: "By itself: sent to a spam trap",
};

export const EFFECTS = {
  "Counts 3 times": "It is in the site's counts, as many times as it takes to get mail like it right.",
  "In reserve": "The filter gets this message right without it. It counts again if that changes.",
  Personal: "It teaches only the user who reported it, until others agree or you trust that user.",
  Overruled: "Another lesson about the same message gives its label. Undo that one, and this comes back.",
  Muted: "Its reporter is muted, and teaches nobody else.",
  Withdrawn: "It takes back what the message had taught.",
};

export const labelOf = ({ label }) => badge(label === "forget" ? "plain" : label, label);

export function effectOf(lesson) {
  const name = effectName(lesson);
  const counted = lesson.weight === 1 ? "Counts once" : `Counts ${lesson.weight} times`;
  return el("span", { title: EFFECTS[name ?? "Counts 3 times"] }, name ?? counted);
}

function effectName(lesson) {
  if (lesson.is_counted) return lesson.weight ? null : "In reserve";
  if (lesson.label === "forget") return "Withdrawn";
  if (lesson.kept_personal) return "Personal";
  return lesson.is_current ? "Muted" : "Overruled";
}
