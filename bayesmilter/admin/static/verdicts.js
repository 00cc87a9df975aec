// A verdict in words: what it was, what decided it, and what teaching changed.

import { clueChart } from "./charts.js";
import { badge, el, note } from "./dom.js";

const REASONS = {
  untrained: "Not judged: there were too few lessons.",
  unweighed: "Not judged: the lessons had not been weighed yet.",
  "store-unavailable": "Not judged: the store was away.",
  error: "Not judged: scoring failed. See the daemon's log.",
  gtube: "The GTUBE test string is always spam.",
};

export const DECIDERS = {
  tokens: "Its tokens",
  rule: "A rule",
  reply: "A reply",
  "known-sender": "A known sender",
  correspondent: "A correspondent",
  unfiltered: "Unfiltered",
  outgoing: "Outgoing",
  recipients: "Differs by user",
};

const sentence = (text) => text[0].toUpperCase() + text.slice(1);
export const scoreOf = (verdict) => `P(spam) ${verdict.probability.toFixed(4)} · log odds ${verdict.log_odds.toFixed(1)}`;

export function whyOf(verdict) {
  if (verdict.decided_by !== "tokens") return sentence(verdict.detail || DECIDERS[verdict.decided_by] || verdict.decided_by);
  const why = REASONS[verdict.reason] ?? scoreOf(verdict);
  return verdict.detail ? `${why} (${verdict.detail})` : why;
}

export const verdictLine = (verdict) => el(`p.verdict.${verdict.verdict}`, badge(verdict.verdict), el("bdi", whyOf(verdict)));

export function clues(verdict) {
  if (!verdict.clues.length) return note("No tokens voted.");
  const hasDecided = verdict.decided_by === "tokens";
  const title = hasDecided ? "The tokens that decided" : `The tokens alone gave ${scoreOf(verdict)}`;
  return el("section", el("h3", title), clueChart(verdict.clues));
}

export function describeTeaching({ outcome, after, kept_personal: keptPersonal }, label) {
  const done = outcome === "already known" ? "Already known" : "Learned";
  return `${done} as ${label}${keptPersonal && ", for this user alone"}. P(spam) is now ${after.probability.toFixed(4)}.`;
}
