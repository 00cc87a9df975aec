// Who teaches the filter, and how far each is believed.

import { addressOf, params } from "./address.js";
import { get, post } from "./api.js";
import { button, notify, searchFilter, selectFilter } from "./controls.js";
import { el, empty, facts, link, page } from "./dom.js";
import { ago, count, mentions, plural } from "./format.js";
import { inPages, pagedTable, refreshPage } from "./regions.js";
import { undoSeveral } from "./undo.js";

const STANDINGS = {
  Muted: "Their reports teach nobody but themselves.",
  Ordinary: "Their reports teach the site, unless they junk clear ham, keep rescuing clear spam or report far too much: those stay personal.",
  Trusted: "All their reports teach the site, each with three votes.",
};

const ORDERS = {
  harm: ["Those who do harm first", (x) => Number(Boolean(x.harm))],
  reports: ["Most reports first", (x) => x.spam + x.ham],
  personal: ["Most kept personal first", (x) => x.kept_personal],
  latest: ["Latest report first", (x) => Date.parse(x.last_report) || 0],
  name: ["By name"],
};

export function reportersView() {
  const columns = [
    ["Reporter", ".cut.wide", ({ name, harm }) => [link(addressOf("lessons", { reporter: name }), el("bdi", name)), harm && el("span.aside.below.notable", harm)]],
    ["As spam", ".number", (x) => count(x.spam)],
    ["As ham", ".number", (x) => count(x.ham)],
    ["Kept personal", ".number", keptPersonal],
    ["Last report", ".note.desktop", (x) => (x.last_report ? ago(x.last_report) : "never")],
    ["Standing", ".control", standingSwitch],
    ["", ".act", ({ name }) => button(".small", "Undo…", () => undoSeveral({ reporter: name }))],
  ];
  const ranks = new Map(); // A reporter keeps their first rank, so that a row that is acted on stays put.
  const load = inPages(async () => {
    const { order, text } = params();
    const [, amount] = ORDERS[order] ?? ORDERS.harm;
    const found = (await get("reporters")).items.filter((x) => mentions(x.name, text));
    if (!amount) return found.sort((a, b) => a.name.localeCompare(b.name));
    for (const x of found) if (!ranks.has(`${order} ${x.name}`)) ranks.set(`${order} ${x.name}`, amount(x));
    return found.sort((a, b) => ranks.get(`${order} ${b.name}`) - ranks.get(`${order} ${a.name}`));
  });
  const whenEmpty = () =>
    params().text ? empty("No reporter matches") : empty("Nobody has reported anything", "Users report a mistake by moving it into or out of Junk.");
  const list = pagedTable(columns, load, whenEmpty);
  const orders = Object.fromEntries(Object.entries(ORDERS).map(([name, [title]]) => [name, title]));
  const filters = el(".toolbar.filters", searchFilter("text", "Search", "Part of a name", list.reload), selectFilter("order", "Order", orders, list.reload, "harm"));
  const key = el("details", el("summary", "What a standing means"), facts(STANDINGS));
  return page("Reporters", "A standing also applies to past reports, and can be changed back.", null, filters, key, el(".card", list.node));
}

export function standingSwitch({ name, standing }) {
  const choices = Object.entries(STANDINGS).map(([text, title]) => {
    const chosen = text.toLowerCase();
    const node = button("", text, async () => {
      const { messages } = await post("reporters/standing", { reporter: name, standing: chosen });
      notify(`${name} is ${chosen}, also for the ${plural(messages, "message")} reported so far.`);
      await refreshPage();
    });
    return Object.assign(node, { title, ariaPressed: String(chosen === standing) });
  });
  return el(".switch", { role: "group", ariaLabel: `Standing of ${name}` }, choices);
}

function keptPersonal({ spam, ham, kept_personal: personal }) {
  return el(2 * personal > spam + ham ? "strong.notable" : "span", count(personal));
}
