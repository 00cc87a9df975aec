// Reports that taught nothing: see, accept or discard them.

import { params } from "./address.js";
import { get, post, remove } from "./api.js";
import { button, confirmed, notify, opener, opensDetails, selectFilter } from "./controls.js";
import { authorOf, badge, el, empty, facts, note, page, subjectOf, warning } from "./dom.js";
import { dateAndTime, plural, sentence, shortTime } from "./format.js";
import { labelOf } from "./lesson_words.js";
import { inPages, pagedTable, region } from "./regions.js";
import { describeTeaching } from "./verdicts.js";

const REASONS = { untrusted: "Not from a known user", unusable: "No message to learn", "over-cap": "Over the daily cap" };

const reporterOf = (report) => report.reporter || `claims to be ${report.sender || "<>"}`;

export function heldView() {
  const columns = [
    ["Time", ".note", (report) => shortTime(report.time)],
    ["Asks for", "", (report) => (report.label ? labelOf(report) : badge("plain", "unclear"))],
    ["Held because", ".note", (report) => REASONS[report.reason] ?? report.reason],
    ["Reporter", ".cut", (report) => el("bdi", reporterOf(report))],
    ["Subject", ".cut.wide", (report) => opener(report.id, subjectOf(report))],
  ];
  const load = inPages(async () => (await get("held", { reason: params().reason })).items);
  const list = pagedTable(columns, load, () => empty("No report is held"), opensDetails);
  const filter = selectFilter("reason", "Reason", { "": "Any reason", ...REASONS }, list.reload);
  return page("Held reports", "These taught nothing. Open one to accept or discard it.", filter, el(".card", list.node));
}

export function heldReport(id, { close, changed }) {
  const path = `held/${encodeURIComponent(id)}`;
  function finish(...content) {
    changed();
    close();
    notify(content);
  }
  async function accept(label, ticks) {
    const numbers = ticks.filter((tick) => tick.checked).map((tick) => tick.value);
    if (!numbers.length) return notify("Tick the messages to accept first.", true);
    const { items } = await post(`${path}/accept`, { label, messages: numbers.join() });
    const outcomes = Map.groupBy(items, (item) => describeTeaching(item, label).slice(0, -1));
    const told = [...outcomes].map(([text, alike]) => [`${text}: `, alike.length > 1 ? plural(alike.length, "message") : subjectOf(alike[0])]);
    const left = ticks.length - numbers.length;
    finish(...[...told, left > 0 && `Left out: ${plural(left, "message")}`].filter(Boolean).map((line) => el("p", line)));
  }
  async function discard() {
    if (!(await confirmed("Discard this report?", "It teaches nothing, and is deleted.", "Discard it"))) return;
    await remove(path);
    finish("The report is discarded.");
  }
  const details = region(async () => {
    const report = await get(path);
    const { messages } = report;
    // Of several messages, none is taught until it has been ticked.
    const ticks = messages.map((x) => el("input", { type: "checkbox", value: x.number, checked: messages.length === 1, hidden: messages.length === 1 }));
    const labels = messages.length ? ["ham", "spam", ...(report.label === "forget" ? ["forget"] : [])] : [];
    const accepting = labels.map((label) => button(`.${label}`, `Accept as ${label}`, () => accept(label, ticks)));
    const tickAll = messages.length > 1 && button("", `Tick all ${messages.length}`, () => ticks.forEach((tick) => (tick.checked = true)));
    return [
      el("h1", subjectOf(report)),
      report.reason === "untrusted" && warning("Anyone can forge a sender. Accept this only if you know who sent it."),
      report.problem && warning(`There is nothing to accept: ${report.problem}.`),
      el(".actions", el(".toolbar", accepting, button("", "Discard", discard), tickAll), tickAll && note("The messages that are not ticked are discarded with the report.")),
      facts({ "Asks for": report.label, Reporter: reporterOf(report), "Held because": sentence(report.detail), Time: dateAndTime(report.time) }),
      messages.map((x, at) => reportedMessage(x, ticks[at])),
      el("details", el("summary", "The report's source"), el("pre", { tabIndex: 0 }, report.text), report.is_cut && note(`This is only its start. \`bayesmilter feedback show ${report.id}\` prints it all.`)),
    ];
  }, ".stack");
  return [button(".close", "Close", close), details.node];
}

function reportedMessage({ author, subject, text, verdict }, tick) {
  return el(
    "section.card.stack.reported",
    el("label", tick, el("strong", subjectOf({ subject }))),
    facts({ From: authorOf(author), "Judged now": verdict && badge(verdict) }),
    text ? el("pre", { tabIndex: 0 }, text) : note("No text of it can be shown."),
  );
}
