// A verdict on the page: what it was, why, and what teaching did. The daemon words the reason.

import { clueChart } from "./charts.js";
import { badge, el, note } from "./dom.js";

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

export function verdictBadges({ verdict, decided_by: decider, fate }) {
  const cause = decider !== "tokens" && (DECIDERS[decider] ?? decider).toLowerCase();
  return [badge(verdict), fate && [" ", badge("plain", fate)], cause && el("span.aside", cause)];
}

export function verdictLine({ verdict, why, user }) {
  return el(`p.verdict.${verdict}`, badge(verdict), el("bdi", why, user && el("span.aside.below", `For ${user}`)));
}

export function clues({ clues: voters, decided_by: decider, probability, log_odds: logOdds }) {
  if (!voters.length) return null;
  const title = decider === "tokens" ? "The tokens that decided" : "What the tokens alone said";
  return el("section", el("h3", title), note(`P(spam) ${probability.toFixed(4)} · log odds ${logOdds.toFixed(1)}`), clueChart(voters));
}

export function describeTeaching({ outcome, kept_personal: keptPersonal }, label) {
  const done = {
    learned: `Learned as ${label}`,
    moved: `Learned as ${label}, in place of its earlier label`,
    "already known": `Already known as ${label}`,
    forgotten: "Forgotten",
  };
  return `${done[outcome] ?? `Not changed: ${outcome}`}${keptPersonal && ", for this user alone"}.`;
}
