// The figures that the site, a domain and a user all have.

import { Failure, get } from "./api.js";
import { timelineChart } from "./charts.js";
import { period } from "./controls.js";
import { card, el, empty } from "./dom.js";
import { ZONE, count, percent, sum } from "./format.js";

export async function loadStats(whose = {}) {
  const query = { ...whose, since: period() };
  return get("stats", { ...query, time_zone: ZONE }).catch((error) => {
    const isUnknownZone = error instanceof Failure && error.message.includes("time zone");
    if (isUnknownZone) return get("stats", query); // the charts then say UTC
    throw error;
  });
}

export const tile = (name, value, detail) => el(".card.tile", el("h2", name), el("strong", value), el("p.note", detail));

export function mailTiles({ scanned, corrections, unjudged }) {
  const share = (rate, of) => (rate === null ? `no ${of} yet` : `${percent(rate, 2)} of ${of}`);
  const reported = (amount) => [count(amount), el("span.aside", "reported")];
  const mail = sum(scanned);
  const doubts = sum(unjudged) ? `${count(sum(unjudged))} not judged` : `${count(scanned.unsure)} unsure`;
  return [
    tile("Scanned", count(mail), doubts),
    tile("Spam caught", count(scanned.spam), share(mail ? scanned.spam / mail : null, "mail")),
    tile("Ham lost", reported(corrections.false_positives), share(corrections.false_positive_rate, "ham")),
    tile("Spam missed", reported(corrections.misses), share(corrections.miss_rate, "spam")),
  ];
}

export function timelineCard(stats) {
  const noMail = empty("No mail in this period", "It appears here seconds after it is scanned.");
  return card("Verdicts over time", sum(stats.scanned) ? timelineChart(stats) : noMail);
}
