// Who teaches the filter, and how far each is believed.

import { addressOf, params } from "./address.js";
import { get, post } from "./api.js";
import { button, notify, searchFilter } from "./controls.js";
import { el, empty, facts, link, page } from "./dom.js";
import { ago, count, mentions, plural } from "./format.js";
import { inPages, pagedTable, refreshPage } from "./regions.js";
import { undoSeveral } from "./undo.js";

const STANDINGS = {
  Muted: "Their reports teach nobody but themselves.",
  Ordinary: "Their reports teach the site, unless they junk clear ham or report far too much: those stay personal.",
  Trusted: "All their reports teach the site, each with three votes.",
};

export function reportersView() {
  const columns = [
    ["Reporter", ".cut.wide", ({ name }) => link(addressOf("lessons", { reporter: name }), el("bdi", name))],
    ["As spam", ".number", (x) => count(x.spam)],
    ["As ham", ".number", (x) => count(x.ham)],
    ["Kept personal", ".number", keptPersonal],
    ["Last report", ".note.desktop", (x) => (x.last_report ? ago(x.last_report) : "never")],
    ["Standing", ".control", standingSwitch],
    ["", ".act", ({ name }) => button(".small", "Undo…", () => undoSeveral({ reporter: name }))],
  ];
  const load = inPages(async () => (await get("reporters")).items.filter((x) => mentions(x.name, params().text)));
  const whenEmpty = () =>
    params().text ? empty("No reporter matches") : empty("Nobody has reported anything", "Users report a mistake by moving it into or out of Junk.");
  const list = pagedTable(columns, load, whenEmpty);
  const search = searchFilter("text", "Search", "Part of a name", list.reload);
  const key = el("details", el("summary", "What a standing means"), facts(STANDINGS));
  return page("Reporters", "A standing also applies to past reports, and can be changed back.", search, key, el(".card", list.node));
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
