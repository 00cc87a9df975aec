// Users and domains side by side: their mail, their reports, and who gets the most mistakes.

import { params } from "./address.js";
import { get } from "./api.js";
import { shareBar } from "./charts.js";
import { inSamePeriod, period, periodFilter, searchFilter, selectFilter } from "./controls.js";
import { el, empty, leadsTo, link, note, page, table } from "./dom.js";
import { count, plural } from "./format.js";
import { region } from "./regions.js";

const ORDERS = { mistakes: "Most mistakes first", mail: "Most mail first", spam: "Most spam first", reports: "Most reports first" };

export function usersView() {
  const list = region(async () => {
    const { by = "user", text, order } = params();
    const { items, total } = await get("stats/groups", { by, text, order, since: period(), limit: 100 });
    if (!items.length) {
      const anyway = text && el("p.centred", link(inSamePeriod(by, { name: text }), `Open the page of ${text} anyway`));
      return [empty(`No ${by} ${text ? "matches" : "has had mail in this period"}`), anyway];
    }
    const rest = total > items.length && note(`These are ${items.length} of ${plural(total, by)}. Search for the others.`);
    return [usersTable(by, items), rest];
  });
  const filters = el(
    ".toolbar.filters",
    searchFilter("text", "Search", "Part of a name", list.reload),
    selectFilter("by", "Group", { user: "By user", domain: "By domain" }, list.reload, "user"),
    selectFilter("order", "Order", ORDERS, list.reload, "mistakes"),
    periodFilter(list.reload),
  );
  return page("Users", "As far back as the journal goes. Mistakes are those that were reported.", null, filters, el(".card", list.node));
}

export function usersTable(by, groups) {
  const addressFor = (name) => inSamePeriod(by, { name });
  const mistakes = (amount) => el(amount ? "strong" : "span.note", count(amount));
  const columns = [
    [by === "user" ? "User" : "Domain", ".cut.wide", ({ name }) => link(addressFor(name), el("bdi", name))],
    ["Ham and spam", ".desktop", shareBar],
    ["Mail", ".number", (x) => count(x.spam + x.ham + x.unsure)],
    ["Spam", ".number", (x) => count(x.spam)],
    ["Reports", ".number", (x) => count(x.reports)],
    ["Ham lost", ".number", (x) => mistakes(x.false_positives)],
    ["Spam missed", ".number", (x) => mistakes(x.misses)],
  ];
  return table(columns, groups, ({ name }) => leadsTo(() => addressFor(name)));
}
