// Is it working, how well, and is it getting better?

import { get } from "./api.js";
import { histogram, mistakesChart, rangeBar } from "./charts.js";
import { inSamePeriod, period, periodFilter } from "./controls.js";
import { badge, card, el, empty, link, note, page, table, warning, withCode } from "./dom.js";
import { ago, count, percent, plural, sum } from "./format.js";
import { region } from "./regions.js";
import { loadStats, mailTiles, tile, timelineCard } from "./summary.js";
import { tendStates, trialCard } from "./tending.js";
import { usersTable } from "./users.js";

export function overview() {
  const figures = region(async () => sections(await loadStats()), ".stack");
  return page("Overview", "", periodFilter(figures.reload), figures.node);
}

function sections(stats) {
  const hasScores = stats.scores.buckets.some((bucket) => bucket.messages);
  return [
    stats.warnings.map(warningWithLink),
    trialCard(stats),
    el(".tiles", mailTiles(stats), siteTiles(stats)),
    el(".pair", timelineCard(stats), card("Scores", hasScores ? histogram(stats.scores) : empty("No scores in this period"))),
    el(
      ".trio",
      card("Is it getting better?", stats.weeks.length ? mistakesChart(stats) : empty("No mail yet")),
      card("Its own estimate", estimate(stats.learning.estimate)),
      card("How it adapts", conduct(stats)),
    ),
    card(["Who gets the most mistakes", link(inSamePeriod("users"), "All users")], worstServed().node),
    el(".pair", card("Most spammy tokens", tokens(stats.top_tokens.spam)), card("Most hammy tokens", tokens(stats.top_tokens.ham))),
  ];
}

const warningWithLink = ({ message, link: address }) => warning(message, address && link(`#${address}`, "Look into it"));

function siteTiles({ learned, latency_ms: latency, store }) {
  const [median, worst] = latency.p50 === null ? ["–", "no mail yet"] : [`${latency.p50.toFixed(latency.p50 < 10 ? 1 : 0)} ms`, `99% within ${Math.ceil(latency.p99)} ms`];
  return [
    tile("Lessons", count(sum(learned)), store.last_lesson ? `latest ${ago(store.last_lesson)}` : "none yet"),
    tile("Scan time", median, worst),
  ];
}

function estimate(found) {
  if (!found) return empty("No estimate yet", "It comes when there are enough lessons of each class.");
  const top = 1.15 * Math.max(found.ham_lost.high, found.spam_missed.high);
  const line = (name, kind, rate) =>
    el(
      ".estimate",
      el("p", el("span", name), el("strong", percent(rate.rate))),
      rangeBar(kind, rate, top),
      note(`Likely ${percent(rate.low)} to ${percent(rate.high)}: ${count(rate.mistakes)} of ${plural(rate.messages, "lesson")}`),
    );
  const isHarsh = found.ham_lost.is_from_reports || found.spam_missed.is_from_reports;
  return el(
    ".stack",
    line("Ham lost", "ham", found.ham_lost),
    line("Spam missed", "spam", found.spam_missed),
    note(`Each of your lessons is scored without itself.${isHarsh ? " These are reports, the hardest mail, so expect less." : ""}`),
  );
}

// Routine upkeep needs no word: a warning says when it is overdue.
function conduct({ tend, learning: { threshold, ordinary_mail: ordinary } }) {
  const item = (title, state, text) => el("li", el("p", el("strong", title), state), el("p.note", withCode(text)));
  return el(
    "ul.states",
    item("Spam threshold", badge("plain", threshold.is_auto ? "fitted" : "fixed"), threshold.explanation),
    item("Learns from ordinary mail", ordinary.is_on ? badge("good", "on") : badge("plain", "off"), ordinary.explanation),
    tendStates(tend),
  );
}

function worstServed() {
  return region(async () => {
    const { items } = await get("stats/groups", { by: "user", since: period(), limit: 5 });
    const failed = items.filter((user) => user.false_positives + user.misses);
    return failed.length ? usersTable("user", failed) : note("No mistake was reported in this period.");
  });
}

function tokens(clues) {
  if (!clues.length) return empty("No tokens yet", "They come with the first training.");
  const columns = [
    ["Token", ".wide", (clue) => el("bdi.token", clue.token)],
    ["In spam", ".number", (clue) => count(clue.spam)],
    ["In ham", ".number", (clue) => count(clue.ham)],
  ];
  return el(".compact", table(columns, clues));
}
