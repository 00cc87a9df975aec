// Reports that taught nothing: see, accept or discard them.

import { params } from "./address.js";
import { get, post, remove } from "./api.js";
import { button, confirmed, notify, opener, opensDetails, selectFilter } from "./controls.js";
import { badge, el, empty, facts, note, page, subjectOf, warning } from "./dom.js";
import { dateAndTime, plural, shortTime } from "./format.js";
import { labelOf } from "./lesson_words.js";
import { inPages, pagedTable, region } from "./regions.js";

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
  function finish(text) {
    notify(text);
    changed();
    close();
  }
  async function accept(label) {
    const { items } = await post(`${path}/accept`, { label });
    finish(`Accepted: ${plural(items.length, "message")} ${label === "forget" ? "forgotten" : `learned as ${label}`}.`);
  }
  async function discard() {
    if (!(await confirmed("Discard this report?", "It teaches nothing, and is deleted.", "Discard it"))) return;
    await remove(path);
    finish("The report is discarded.");
  }
  const details = region(async () => {
    const report = await get(path);
    const labels = ["ham", "spam", ...(report.label === "forget" ? ["forget"] : [])];
    const accepting = labels.map((label) => button(`.${label}`, `Accept as ${label}`, () => accept(label)));
    return [
      el("h1", subjectOf(report)),
      report.reason === "untrusted" && warning("Anyone can forge a sender. Accept this only if you know who sent it."),
      el(".actions", el(".toolbar", accepting, button("", "Discard", discard))),
      facts({ "Asks for": report.label, Reporter: reporterOf(report), "Held because": report.detail, Time: dateAndTime(report.time) }),
      el("pre", { tabIndex: 0 }, report.text),
      report.is_cut && note(`This is only its start. \`bayesmilter feedback show ${report.id}\` prints it all.`),
    ];
  }, ".stack");
  return [button(".close", "Close", close), details.node];
}
