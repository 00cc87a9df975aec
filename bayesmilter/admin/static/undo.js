// Undoing the lessons that a list shows, after seeing just which they are.

import { get, post } from "./api.js";
import { button, notify, openDialog, select } from "./controls.js";
import { el, empty, note, subjectOf, table } from "./dom.js";
import { plural, shortTime } from "./format.js";
import { LABELS, ROUTES, labelOf } from "./lesson_words.js";
import { refreshPage, region } from "./regions.js";

const MOST_SHOWN = 20;
const HALF_TYPED = "A date or a time is only half typed. Finish it, or clear it.";

export function undoSeveral({ reporter = "", text = "", label = "", route = "" }) {
  const fields = {
    text: ["Search", el("input", { type: "search", value: text })],
    reporter: ["Reporter", el("input", { value: reporter, placeholder: "Anyone" })],
    route: ["Taught", select("Route", { "": "In any way", ...ROUTES, ...(route && { [route]: ROUTES[route] ?? route }) }, route)],
    label: ["Label", select("Label", LABELS, label)],
  };
  const [since, until] = [moment("From"), moment("Before")];

  // It is null while a field says less than it seems to: to drop that field would undo more.
  function range() {
    const chosen = Object.fromEntries(Object.entries(fields).map(([name, [, field]]) => [name, field.value.trim()]));
    return since.value() === null || until.value() === null ? null : { ...chosen, since: since.value(), until: until.value() };
  }

  let previewed = JSON.stringify(range());
  function follow() {
    const asked = JSON.stringify(range());
    if (asked !== previewed) preview.reload();
    previewed = asked;
  }

  async function undo(chosen) {
    const { undone } = await post("undo", chosen);
    dialog.close();
    notify(`Undid ${plural(undone, "lesson")}.`);
    await refreshPage();
  }

  const preview = region(async () => (range() ? previewOf(range(), undo) : empty("Not yet", HALF_TYPED)), ".stack");
  const labelled = Object.values(fields).map(([title, field]) => el("label", title, field));
  const form = el(".fields", { oninput: follow, onkeyup: follow }, labelled, since.node, until.node); // half a date fires no input
  const close = button(".close", "Close", () => dialog.close());
  const dialog = openDialog(".details", close, el(".stack", el("h1", "Undo several lessons"), form, preview.node));
}

// A date, at midnight unless a time is given too.
function moment(title) {
  const date = el("input", { type: "date", ariaLabel: `${title} date`, max: "9999-12-31" });
  const time = el("input", { type: "time", ariaLabel: `${title} time` });
  function value() {
    if (!date.validity.valid || !time.validity.valid || (time.value && !date.value)) return null;
    return date.value && new Date(`${date.value}T${time.value || "00:00"}`).toISOString();
  }
  return { node: el("label", title, el(".toolbar.filters", date, time)), value };
}

async function previewOf(range, undo) {
  if (!Object.values(range).some(Boolean)) return empty("Choose which lessons", "You will see them before anything is undone.");
  const { items } = await get("lessons", { ...range, limit: MOST_SHOWN });
  if (!items.length) return empty("No lesson matches");
  const chosen = { ...range, before: items[0].id + 1 }; // none that is taught after this preview
  const { matched } = await post("undo", { ...chosen, dry_run: true });
  const columns = [
    ["Time", ".note", (lesson) => shortTime(lesson.time)],
    ["Label", "", labelOf],
    ["Reporter", ".cut", (lesson) => el("bdi", lesson.reporter)],
    ["Subject", ".cut.wide", subjectOf],
  ];
  const rest = matched > items.length ? `The newest ${items.length} are listed. ` : "";
  const warning = note(`${rest}Labels that they replaced come back. This cannot be taken back.`);
  return [el(".toolbar.end", warning, button(".danger", `Undo ${plural(matched, "lesson")}`, () => undo(chosen))), table(columns, items)];
}
