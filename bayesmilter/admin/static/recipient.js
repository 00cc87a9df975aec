// The page of one user, or of one domain.

import { addressOf, params } from "./address.js";
import { get } from "./api.js";
import { period, periodFilter } from "./controls.js";
import { card, el, empty, facts, link, note, page, table } from "./dom.js";
import { count, percent } from "./format.js";
import { lessonsTable } from "./lessons.js";
import { mailTable } from "./mail.js";
import { region } from "./regions.js";
import { standingSwitch } from "./reporters.js";
import { actionBadge, rulesOf } from "./rules.js";
import { loadStats, mailTiles, timelineCard } from "./summary.js";
import { usersTable, usersView } from "./users.js";

const USUAL_PERIOD = "30d";
const MOST_ROWS = 10;

export function userView() {
  const { name } = params();
  if (!name) return usersView();
  const figures = summary({ user: name });
  const rest = region(async () => {
    const found = await get("user", { user: name });
    const { user } = found;
    const allLessons = link(addressOf("lessons", { reporter: user }), "All their lessons");
    return [
      el(".pair", card("How they are treated", treatment(found, rest.reload)), card("Known senders", knownSenders(found))),
      mailCard({ user }),
      card(["Their lessons", allLessons], lessonsTable(() => ({ reporter: user }), MOST_ROWS).node),
      rulesCard(user),
    ];
  }, ".stack");
  return page(el("bdi", name), "", periodFilter(figures.reload, USUAL_PERIOD), figures.node, rest.node);
}

export function domainView() {
  const { name: domain } = params();
  if (!domain) return usersView();
  const figures = summary({ domain });
  const users = region(async () => {
    const { items } = await get("stats/groups", { by: "user", domain, since: period(USUAL_PERIOD), limit: MOST_ROWS });
    return items.length ? usersTable("User", items, (name) => addressOf("user", { name })) : empty("No mail in this period");
  });
  const filter = periodFilter(() => [figures, users].forEach((x) => x.reload()), USUAL_PERIOD);
  const usersCard = card(["Its users", link(addressOf("users", { text: `@${domain}` }), "All its users")], users.node);
  return page(el("bdi", domain), "", filter, figures.node, usersCard, mailCard({ domain }), rulesCard(`@${domain}`));
}

function summary(whose) {
  return region(async () => {
    const stats = await loadStats(USUAL_PERIOD, whose);
    return [el(".tiles", mailTiles(stats)), timelineCard(stats)];
  }, ".stack");
}

function mailCard(whose) {
  return card(["Latest mail", link(addressOf("mail", whose), "Search it")], mailTable(() => whose, MOST_ROWS).node);
}

function rulesCard(owner) {
  const { form, list, caution } = rulesOf(owner);
  return card("Rules", el(".stack", caution, form, list.node));
}

function treatment(found, reload) {
  const domain = found.user.includes("@") && found.user.replace(/.*@/, "");
  return facts({
    Filtering: found.is_filtered ? `Spam from a probability of ${percent(found.spam_threshold, 2)}` : "Off: their mail is never tagged",
    Addresses: [found.user, ...found.aliases].join(", "),
    Domain: domain && link(addressOf("domain", { name: domain }), domain),
    Contacts: `${count(found.contacts)} addresses and threads from their sent mail, kept as hashes`,
    "Their reports": standingSwitch({ name: found.user, standing: found.standing }, reload),
  });
}

function knownSenders({ known_senders: senders }) {
  if (!senders.length) return note("None yet. A sender becomes known when this user junks or rescues its mail.");
  const columns = [
    ["Sender", ".cut.wide", (x) => el("bdi", x.address)],
    ["Junked", ".number", (x) => count(x.junked)],
    ["Rescued", ".number", (x) => count(x.rescued)],
    ["Effect", "", (x) => (x.effect ? actionBadge(x.effect) : el("span.note", "none yet"))],
  ];
  return el(".scrolling", { tabIndex: 0 }, table(columns, senders));
}
