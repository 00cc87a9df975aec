// Searching the journal of scanned mail.

import { params } from "./address.js";
import { get } from "./api.js";
import { chip, opener, opensDetails, period, periodFilter, searchFilter, selectFilter } from "./controls.js";
import { badge, el, empty, page, subjectOf } from "./dom.js";
import { shortTime } from "./format.js";
import { pagedTable } from "./regions.js";
import { DECIDERS } from "./verdicts.js";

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
  // One user's list shows the verdict that this user got.
  const verdictOf = (entry) => entry.deliveries.find((x) => x.user === wanted().user) ?? entry;
  const columns = [
    ["Time", ".note", (entry) => shortTime(entry.time)],
    ["Verdict", "", (entry) => verdictBadge(verdictOf(entry))],
    ["From", ".cut", (entry) => el("bdi", entry.author || entry.sender || "<>")],
    !wanted().user && ["To", ".cut.note.labelled", (entry) => recipientsOf(entry)],
    ["Subject", ".cut.wide", (entry) => opener(entry.id, subjectOf(entry))],
  ];
  const whenEmpty = () =>
    Object.values(wanted()).some(Boolean)
      ? empty("No mail matches", wanted().text && "A recipient must be a whole address or domain.")
      : empty("No mail yet", "Scanned mail appears here while the journal is on.");
  return pagedTable(columns.filter(Boolean), (before) => get("history", { ...wanted(), before, limit }), whenEmpty, opensDetails);
}

function verdictBadge({ verdict, decided_by: decider }) {
  return [badge(verdict), decider !== "tokens" && el("span.aside", (DECIDERS[decider] ?? decider).toLowerCase())];
}

function recipientsOf({ recipients: [first = "", ...others] }) {
  return el("bdi", others.length ? `${first} +${others.length}` : first);
}
