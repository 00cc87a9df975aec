// The page of one user, or of one domain.

import { addressOf, params } from "./address.js";
import { get } from "./api.js";
import { inSamePeriod, liveLink, period, periodFilter } from "./controls.js";
import { card, el, empty, facts, link, note, page } from "./dom.js";
import { count, probability, sentence } from "./format.js";
import { lessonsTable } from "./lessons.js";
import { mailTable } from "./mail.js";
import { inPages, pagedTable, region } from "./regions.js";
import { standingSwitch } from "./reporters.js";
import { actionBadge, rulesOf } from "./rules.js";
import { loadStats, mailTiles, timelineCard } from "./summary.js";
import { usersTable, usersView } from "./users.js";

const MOST_ROWS = 10;
const KNOWN_SENDERS = [
  ["Sender", ".cut.wide", (x) => [el("bdi", x.address), x.why && el("bdi.aside.below", sentence(x.why))]],
  ["Junked", ".number", (x) => count(x.junked)],
  ["Rescued", ".number", (x) => count(x.rescued)],
  ["Now", "", (x) => (x.effect ? actionBadge(x.effect) : el("span.note", "as any mail"))],
];

export function userView() {
  const { name } = params();
  if (!name) return usersView();
  const figures = summary({ user: name });
  const rest = region(async () => {
    const { user } = await get("user", { user: name });
    const allLessons = link(addressOf("lessons", { reporter: user }), "All their lessons");
    const knownSenders = pagedTable(KNOWN_SENDERS, inPages(async () => (await get("user", { user })).known_senders, MOST_ROWS), noKnownSenders);
    return [
      el(".pair", card("How they are treated", treatment(user).node), card("Known senders", knownSenders.node)),
      mailCard({ user }),
      card(["Their lessons", allLessons], lessonsTable(() => ({ reporter: user }), MOST_ROWS).node),
      rulesCard(user),
    ];
  }, ".stack");
  return page(el("bdi", name), "", periodFilter(figures.reload), figures.node, rest.node);
}

export function domainView() {
  const { name: domain } = params();
  if (!domain) return usersView();
  const figures = summary({ domain });
  const users = region(async () => {
    const { items } = await get("stats/groups", { by: "user", domain, since: period(), limit: MOST_ROWS });
    return items.length ? usersTable("user", items) : empty("No mail in this period");
  });
  const filter = periodFilter(() => [figures, users].forEach((x) => x.reload()));
  const allUsers = liveLink(() => inSamePeriod("users", { text: `@${domain}` }), "All its users");
  return page(el("bdi", domain), "", filter, figures.node, card(["Its users", allUsers], users.node), mailCard({ domain }), rulesCard(`@${domain}`));
}

function summary(whose) {
  return region(async () => {
    const stats = await loadStats(whose);
    return [el(".tiles", mailTiles(stats)), timelineCard(stats)];
  }, ".stack");
}

function mailCard(whose) {
  return card(["Latest mail", liveLink(() => inSamePeriod("mail", whose), "Search it")], mailTable(() => whose, MOST_ROWS).node);
}

function rulesCard(owner) {
  const { form, list, caution } = rulesOf(owner);
  return card("Rules", el(".stack", caution, form, list.node));
}

function treatment(user) {
  const domain = user.includes("@") && user.replace(/.*@/, "");
  return region(async () => {
    const found = await get("user", { user });
    return facts({
      Filtering: found.is_filtered ? `Spam from a probability of ${probability(found.spam_threshold)}` : "Off: their mail is never tagged",
      Addresses: [user, ...found.aliases].join(", "),
      Domain: domain && liveLink(() => inSamePeriod("domain", { name: domain }), domain),
      Contacts: `${count(found.contacts)} addresses and threads from their sent mail, kept as hashes`,
      "Their reports": standingSwitch({ name: user, standing: found.standing }),
    });
  });
}

const noKnownSenders = () => note("None yet. A sender becomes known when this user junks or rescues its mail.");
