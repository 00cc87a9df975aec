// The overview's parts about `tend` and about a trial.

import { opener, opensDetails } from "./controls.js";
import { badge, card, el, note, subjectOf, table, withCode } from "./dom.js";
import { ago, count, shortTime } from "./format.js";

const FILTERS = { us: "bayesmilter", other: "the other", "": "not known" };

// Items for a list of states: one for each host.
export function tendStates(hosts) {
  const item = (title, state, text) => el("li", el("p", el("strong", title), state), text && el("p.note", withCode(text)));
  if (!hosts.length) return item("Tend", badge("plain", "never ran"), "`bayesmilter tend` moves mail, learns from mailboxes and makes backups.");
  return hosts.map((host) => {
    const isWell = !host.has_stopped && !Object.keys(host.failures).length;
    return item(hosts.length > 1 ? `Tend on ${host.name}` : "Tend", badge(isWell ? "good" : "unsure", `ran ${ago(host.last_ran)}`));
  });
}

export function trialCard({ trial }) {
  if (!trial) return null;
  const kinds = [
    { name: "Only bayesmilter", ...trial.only_we_tagged },
    { name: "Only the other", ...trial.only_other_tagged },
  ];
  const totals = [
    ["Called spam by", ".wide", (kind) => kind.name],
    ["Messages", ".number.labelled", (kind) => count(kind.messages)],
    ["bayesmilter right", ".number.labelled", (kind) => count(kind.we_were_right)],
    ["Other right", ".number.labelled", (kind) => count(kind.other_was_right)],
  ];
  const latest = [
    ["Time", ".note", (x) => shortTime(x.time)],
    ["Latest disagreements", ".cut.wide", (x) => opener(x.id, subjectOf(x))],
    ["Called spam by", ".labelled", (x) => FILTERS[x.called_spam_by]],
    ["Right", ".labelled", (x) => FILTERS[x.right]],
  ];
  const tables = trial.latest.length > 0 && [table(totals, kinds), table(latest, trial.latest, opensDetails)];
  return card("The trial", el(".stack", note(trial.answer), tables));
}
