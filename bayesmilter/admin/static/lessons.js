// The ledger: who taught what, and undoing it.

import { addressOf, params } from "./address.js";
import { get, post } from "./api.js";
import { button, chip, confirmed, notify, searchFilter, selectFilter } from "./controls.js";
import { el, empty, facts, link, page, subjectOf } from "./dom.js";
import { shortTime } from "./format.js";
import { EFFECTS, LABELS, ROUTES, effectOf, labelOf } from "./lesson_words.js";
import { pagedTable, refreshPage } from "./regions.js";
import { undoSeveral } from "./undo.js";

export function lessonsView() {
  const { reporter } = params();
  function wanted() {
    const { text, label, route } = params();
    return { text, label, route, reporter };
  }
  const list = lessonsTable(wanted);
  const filters = el(
    ".toolbar.filters",
    searchFilter("text", "Search", "Words of the reporter or subject", list.reload),
    selectFilter("label", "Label", LABELS, list.reload),
    selectFilter("route", "Route", { "": "Taught in any way", ...ROUTES }, list.reload),
    reporter && chip(`By ${reporter}`, { reporter: "" }),
  );
  const undo = button("", "Undo several…", () => undoSeveral(wanted()));
  const key = el("details", el("summary", "What the effects mean"), facts(EFFECTS));
  return page("Lessons", "All that the filter was taught. Any of it can be taken back.", undo, filters, key, el(".card", list.node));
}

export function lessonsTable(wanted, limit) {
  async function undo(lesson) {
    const question = ["Undo the lesson about “", subjectOf(lesson), "”?"];
    if (!(await confirmed(question, "A label that it replaced comes back.", "Undo it"))) return;
    await post("undo", { id: lesson.id });
    notify("The lesson is undone.");
    await refreshPage();
  }
  const columns = [
    ["Time", ".note", (lesson) => shortTime(lesson.time)],
    ["Label", "", labelOf],
    ["Effect", ".note", effectOf],
    ["Taught by", ".cut", teacherOf],
    ["Subject", ".cut.wide", subjectOf],
    ["", ".act", (lesson) => button(".small", "Undo", () => undo(lesson))],
  ];
  const whenEmpty = () =>
    Object.values(wanted()).some(Boolean)
      ? empty("No lesson matches")
      : empty("No lessons yet", "Teach it with `bayesmilter train --site doveadm`.");
  return pagedTable(columns, (before) => get("lessons", { ...wanted(), before, limit }), whenEmpty);
}

function teacherOf({ reporter, route }) {
  return [link(addressOf("lessons", { reporter }), el("bdi", reporter)), el("span.aside.below", ROUTES[route] ?? route)];
}
