// Delivered mail that would be filed elsewhere now, as after a report of a campaign.

import { params } from "./address.js";
import { get } from "./api.js";
import { opener, opensDetails, selectFilter } from "./controls.js";
import { badge, card, el, empty, note, page, subjectOf, table, warning } from "./dom.js";
import { count, plural, shortTime } from "./format.js";
import { region } from "./regions.js";
import { tile } from "./summary.js";

const PERIODS = { "1h": "Last hour", "6h": "Last 6 hours", "24h": "Last 24 hours", "3d": "Last 3 days", "7d": "Last 7 days" };
const USUAL_PERIOD = "24h";

export function recheckView() {
  const list = region(async () => {
    const since = params().since ?? USUAL_PERIOD;
    return sections(await get("recheck", { since, limit: 500 }), since);
  }, ".stack");
  const filter = selectFilter("since", "Period", PERIODS, list.reload, USUAL_PERIOD);
  return page("Clean up", "Mail that was delivered before the filter knew better.", filter, list.node);
}

function sections({ items, checked, to_junk: toJunk, to_inbox: toInbox, warning: caution }, since) {
  const tiles = el(
    ".tiles",
    tile("Checked again", count(checked), "messages"),
    tile("Spam in inboxes", count(toJunk), "copies that belong in Junk"),
    tile("Good mail in Junk", count(toInbox), "copies that belong in the inbox"),
  );
  const nothing = el(".card", empty("Nothing to clean up", "All this mail would be filed just as it was."));
  return [caution && warning(caution), tiles, items.length ? [howToMove(since), copies(items, toJunk + toInbox)] : nothing];
}

// The daemon has no right to users' mailboxes, and a web page should not lend it one.
function howToMove(since) {
  const known = Object.hasOwn(PERIODS, since) ? since : USUAL_PERIOD; // a link must not write the command
  const steps = note("Run this as root on the mail server. It moves only unread copies, deletes nothing, and `recheck --undo` moves them back.");
  return card("Move them", el(".stack", el("pre.command", `bayesmilter recheck --since ${known} --move`), steps));
}

function copies(items, total) {
  const columns = [
    ["Time", ".note", (copy) => shortTime(copy.time)],
    ["Was, and is now", "", (copy) => [badge(copy.was), " → ", badge(copy.verdict)]],
    ["From", ".cut", (copy) => el("bdi", copy.author)],
    ["To", ".cut.note.labelled", (copy) => el("bdi", copy.recipient)],
    ["Subject", ".cut.wide", (copy) => opener(copy.id, subjectOf(copy))],
  ];
  const rest = total > items.length && note(`These are the newest ${items.length} of ${plural(total, "result")}.`);
  return el(".card", table(columns, items, opensDetails), rest);
}
