// Charts made of plain elements, so that they follow the page's width and colours.

import { el, note } from "./dom.js";
import { count, inZone, percent, plural, sum } from "./format.js";

const MOST_LABELS = 6;
const VERDICTS = { ham: "ham", unsure: "unsure", spam: "spam" };
const DAY = { month: "short", day: "numeric" };
const HOUR = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };

export function timelineChart({ timeline, scanned, time_zone: zone }) {
  const step = { 3600: "hour", 86400: "day" }[timeline.step_seconds] ?? "week";
  const columns = timeline.intervals.map(({ time, ham, unsure, spam }) => {
    const day = inZone(time, DAY, zone);
    const label = step === "hour" ? inZone(time, HOUR, zone) : day;
    const title = { hour: `${day}, ${label}`, day, week: `Week from ${day}` }[step];
    return column(label, title, { ham, unsure, spam });
  });
  const first = inZone(timeline.intervals[0].time, step === "week" ? { ...DAY, year: "numeric" } : DAY, zone);
  const earlier = sum(scanned) - sum(columns.map(({ parts }) => sum(parts)));
  const undrawn = earlier > 0 ? `. Of ${plural(earlier, "earlier message")}, only the total is kept` : "";
  return columnChart("Verdicts over time", columns, VERDICTS, `By the ${step} from ${first} (${zone})${undrawn}`);
}

export function histogram({ buckets, spam_from: spamFrom }) {
  const width = buckets[1].log_odds - buckets[0].log_odds;
  const columns = buckets.map(({ log_odds: low, messages, ham, unsure, spam }, at) => {
    const range = at === 0 ? `Below ${low + width}` : at === buckets.length - 1 ? `${low} and up` : `${low} to ${low + width}`;
    const label = low % 20 === 0 ? String(low) : "";
    return column(label, range, { ham, unsure, spam, unknown: messages - ham - unsure - spam });
  });
  const kinds = columns.some((x) => x.parts.unknown) ? { ...VERDICTS, unknown: "not noted" } : VERDICTS;
  const caption = `In log odds. The line is the site's spam threshold, ${spamFrom.toFixed(1)}`;
  const chart = columnChart("Score histogram", columns, kinds, caption, 1);
  const threshold = sized(".threshold", "left", (spamFrom - buckets[0].log_odds) / (width * buckets.length));
  chart.querySelector(".columns").append(threshold);
  chart.classList.add("by-edge");
  return chart;
}

// As a share of the mail, so that a busy week is no worse than a quiet one.
export function mistakesChart({ weeks, time_zone: zone }) {
  const columns = weeks.map(({ time, scanned, corrections: { false_positives: lost, misses } }) => {
    const label = inZone(time, DAY, zone);
    const rate = (amount) => (scanned ? (1000 * amount) / scanned : 0);
    const title = `Week from ${label}: ${count(lost)} ham lost, ${count(misses)} spam missed in ${plural(scanned, "message")}`;
    return { label, title, parts: { ham: rate(lost), spam: rate(misses) } };
  });
  const kinds = { ham: "ham lost", spam: "spam missed" };
  return columnChart("Mistakes by week", columns, kinds, `Reported, per 1,000 messages, by the week (${zone})`);
}

// A rate as a dot, on a bar that spans its uncertainty.
export function rangeBar(kind, { rate, low, high }, top) {
  const range = sized(".range", "width", (high - low) / top);
  range.style.left = percent(low / top);
  return el(`.range-bar.${kind}`, { ariaHidden: "true" }, range, sized(".dot", "left", rate / top));
}

export function shareBar({ ham, unsure, spam }) {
  const parts = Object.entries({ ham, unsure, spam }).filter(([, amount]) => amount);
  const title = parts.map(([kind, amount]) => `${count(amount)} ${kind}`).join(", ");
  return el(".share-bar", { title }, parts.map(([kind, amount]) => sized(`.${kind}`, "width", amount / (ham + unsure + spam))));
}

// Bars grow from the middle by log odds: left for ham, right for spam.
export function clueChart(clues) {
  const logOdds = (clue) => Math.log(clue.probability / (1 - clue.probability));
  // A near copy's fingerprints say one thing, so they share one row.
  const voters = [...Map.groupBy(clues, (clue) => (/^copy:\d+$/.test(clue.token) ? "copy" : clue)).entries()].map(([kind, alike]) => ({
    ...alike[0],
    vote: sum(alike.map(logOdds)),
    name: kind === "copy" ? el("span", `A near copy (${plural(alike.length, "vote")})`) : el("bdi.token", alike[0].token),
  }));
  const strength = ({ vote }) => Math.min(Math.abs(vote), 20);
  const longest = Math.max(...voters.map(strength), Math.log(99));
  const items = voters.map((voter) =>
    el(
      "li",
      { title: `In ${count(voter.spam)} spam and ${count(voter.ham)} ham, weighted` },
      voter.name,
      el(".track", sized(voter.vote > 0 ? ".spam" : ".ham", "width", strength(voter) / longest / 2)),
      el("span.number", voter.probability.toFixed(2)),
    ),
  );
  return el("ol.clues", { ariaLabel: "The tokens that voted, with P(S|W)" }, items);
}

function column(label, name, parts) {
  const amounts = Object.entries(parts).filter(([, amount]) => amount);
  const described = amounts.map(([kind, amount]) => `${count(amount)} ${kind}`).join(", ");
  return { label, title: `${name}: ${described || "none"}`, parts };
}

// It shows the figures of the column that is pointed at, or touched.
function columnChart(name, columns, kinds, caption, labelEvery = Math.ceil(columns.length / MOST_LABELS)) {
  const top = roundUp(Math.max(...columns.map(({ parts }) => sum(parts))));
  const readout = el(".readout");
  const drawn = columns.map(({ label, title, parts }, at) =>
    el(
      ".column",
      { title, onpointerenter: () => (readout.textContent = title) },
      Object.entries(parts).map(([kind, amount]) => amount > 0 && sized(`.${kind}`, "height", amount / top)),
      at % labelEvery === Math.floor(labelEvery / 2) && el("span", label),
    ),
  );
  const chart = el(
    ".chart",
    { role: "img", ariaLabel: name, onmouseleave: () => (readout.textContent = "") },
    readout,
    el(".scale", [top, top / 2, 0].map((amount) => el("span", count(amount)))),
    el(".columns", drawn),
  );
  const legend = el(".legend", Object.entries(kinds).map(([kind, text]) => el("span", el(`i.${kind}`), text)));
  return el("figure", chart, el("figcaption", legend, note(caption)));
}

function sized(selector, side, share) {
  const node = el(selector);
  node.style[side] = `${100 * share}%`;
  return node;
}

function roundUp(amount) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(amount, 1)));
  const steps = unit > 1 ? [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10] : [2, 4, 6, 8, 10];
  return steps.map((times) => times * unit).find((top) => top >= amount);
}
