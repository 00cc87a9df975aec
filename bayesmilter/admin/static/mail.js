// Searching the journal of scanned mail.

import { params } from "./address.js";
import { get } from "./api.js";
import { chip, opener, opensDetails, period, periodFilter, searchFilter, selectFilter } from "./controls.js";
import { authorOf, el, empty, page, subjectOf } from "./dom.js";
import { shortTime } from "./format.js";
import { pagedTable } from "./regions.js";
import { DECIDERS, verdictBadges } from "./verdicts.js";

const VERDICTS = { "": "Any verdict", spam: "Spam", unsure: "Unsure", ham: "Ham" };

export function mailView() {
  const { user, domain } = params();
  function wanted() {
    const { text, verdict, decided_by } = params();
    return { text, verdict, decided_by, user, domain, since: period("all") };
  }
  const list = mailTable(wanted);
  const filters = el(
    ".toolbar.filters",
    searchFilter("text", "Search", "Sender, recipient, subject or id", list.reload),
    selectFilter("verdict", "Verdict", VERDICTS, list.reload),
    selectFilter("decided_by", "Decided by", { "": "Decided by anything", ...DECIDERS }, list.reload),
    periodFilter(list.reload, "all"),
    (user || domain) && chip(`To ${user || domain}`, { user: "", domain: "" }),
  );
  return page("Mail", "Every scanned message, and why it got its verdict.", null, filters, el(".card", list.node));
}

export function mailTable(wanted, limit) {
  // A search for a recipient shows that recipient's copy, with its own verdict.
  const copyOf = (entry) => entry.deliveries.find((x) => x.address === entry.matched[0]);
  const columns = [
    ["Time", ".note", (entry) => shortTime(entry.time)],
    ["Verdict", "", (entry) => verdictBadges(copyOf(entry) ?? sharedCopy(entry) ?? entry)],
    ["From", ".cut", (entry) => authorOf(entry.author || entry.sender || "<>")],
    !wanted().user && ["To", ".cut.note.labelled", recipientsOf],
    ["Subject", ".cut.wide", (entry) => opener(entry.id, subjectOf(entry), entry.matched[0])],
  ];
  const whenEmpty = () =>
    Object.values(wanted()).some(Boolean)
      ? empty("No mail matches", wanted().text && "A recipient must be a whole address or domain.")
      : empty("No mail yet", "Scanned mail appears here while the journal is on.");
  const load = (before) => get("history", { ...wanted(), before, limit });
  return pagedTable(columns.filter(Boolean), load, whenEmpty, (entry) => opensDetails(entry, entry.matched[0]));
}

// One copy stands for all if they all fared alike.
function sharedCopy({ deliveries: [first, ...others] }) {
  const isAlike = (x) => ["verdict", "decided_by", "fate"].every((name) => x[name] === first[name]);
  return others.every(isAlike) ? first : undefined;
}

function recipientsOf({ recipients, matched }) {
  const first = matched[0] ?? recipients[0] ?? "";
  return el("bdi", recipients.length > 1 ? `${first} +${recipients.length - 1}` : first);
}
