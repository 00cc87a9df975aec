// Undoing a range of lessons, after seeing just which they are.

import { get, post } from "./api.js";
import { button, notify, openDialog, select } from "./controls.js";
import { el, empty, note, subjectOf, table } from "./dom.js";
import { mentions, plural, shortTime } from "./format.js";
import { LABELS, ROUTES, labelOf } from "./lesson_words.js";
import { refreshPage, region } from "./regions.js";

const MOST_SHOWN = 8;

export async function undoSeveral({ reporter = "", text = "", label = "", route = "" }) {
  const names = (await get("reporters")).items.map((x) => x.name);
  const meant = text ? names.filter((name) => mentions(name, text)) : [];
  const everyone = Object.fromEntries([...names, reporter].filter(Boolean).sort().map((name) => [name, name]));
  const fields = {
    reporter: select("Reporter", { "": "Anyone", ...everyone }, reporter || (meant.length === 1 ? meant[0] : "")),
    route: select("Route", { "": "In any way", ...ROUTES }, route),
    label: select("Label", LABELS, label),
    since: el("input", { type: "datetime-local" }),
    until: el("input", { type: "datetime-local" }),
  };
  const titles = { reporter: "Reporter", route: "Taught", label: "Label", since: "From", until: "Before" };
  const valueOf = (field) => (field.type === "datetime-local" && field.value ? new Date(field.value).toISOString() : field.value);

  async function undo(chosen) {
    const { undone } = await post("undo", chosen);
    dialog.close();
    notify(`Undid ${plural(undone, "lesson")}.`);
    await refreshPage();
  }

  const preview = region(() => previewOf(Object.fromEntries(Object.entries(fields).map(([name, x]) => [name, valueOf(x)])), undo), ".stack");
  const form = el(".fields", { oninput: preview.reload }, Object.entries(fields).map(([name, x]) => el("label", titles[name], x)));
  const close = button(".close", "Close", () => dialog.close());
  const dialog = openDialog(".details", close, el(".stack", el("h1", "Undo several lessons"), form, preview.node));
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
  const rest = matched > items.length ? `These are the newest ${items.length}. ` : "";
  const warning = note(`${rest}Labels that they replaced come back. This cannot be taken back.`);
  return [table(columns, items), el(".toolbar.end", warning, button(".danger", `Undo ${plural(matched, "lesson")}`, () => undo(chosen)))];
}
