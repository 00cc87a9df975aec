// Delivered mail that would be filed elsewhere now, and the clean-ups that move it.

import { addressOf, params } from "./address.js";
import { get, post } from "./api.js";
import { button, chip, opener, opensDetails, searchFilter, selectFilter } from "./controls.js";
import { badge, card, command, el, empty, leadsTo, link, note, page, subjectOf, table, warning } from "./dom.js";
import { count, dateAndTime, shortTime } from "./format.js";
import { pagedTable, region } from "./regions.js";
import { tile } from "./summary.js";

const PERIODS = { "1h": "Last hour", "6h": "Last 6 hours", "24h": "Last 24 hours", "3d": "Last 3 days", "7d": "Last 7 days" };
const DIRECTIONS = { junk: "Spam in inboxes", inbox: "Good mail in Junk" };
const FOLDERS = { junk: "Junk", inbox: "the inbox" };
const PAGE_SIZE = 200;
const PROGRESS_MS = 1000;

const copiesOf = (number) => `${count(number)} ${number === 1 ? "copy" : "copies"}`;
const runAddress = ({ id }) => addressOf("recheck", { run: id });

export const recheckView = () => (params().run ? runView(params().run) : listingView());

function listingView() {
  const { like } = params();
  const usualPeriod = like ? "" : "24h";
  const list = region(async () => {
    const { since = usualPeriod, text, to } = params();
    const choice = { since, like, text, to: to === "inbox" ? to : "junk" };
    const [first, earlier] = await Promise.all([get("recheck", { ...choice, limit: PAGE_SIZE }), get("cleanups")]);
    return [listing(first, { ...choice, before: first.before }), earlier.items.length > 0 && earlierRuns(earlier.items)];
  }, ".stack");
  const filters = [
    like && chip("One campaign", { like: "", since: "" }),
    searchFilter("text", "Search", "Sender, recipient or subject", list.reload),
    selectFilter("to", "Direction", DIRECTIONS, list.reload, "junk"),
    selectFilter("since", "Period", like ? { "": "Any time", ...PERIODS } : PERIODS, list.reload, usualPeriod),
  ];
  return page("Clean up", "Mail that was delivered before the filter knew better.", filters, list.node);
}

function listing(first, choice) {
  const tiles = el(
    ".tiles",
    tile("Checked again", count(first.checked), "messages"),
    tile(DIRECTIONS.junk, count(first.to_junk), "copies that belong in Junk"),
    tile(DIRECTIONS.inbox, count(first.to_inbox), "copies that belong in the inbox"),
  );
  const total = first[`to_${choice.to}`];
  const nothing = el(".card", empty("Nothing to clean up", `None of this mail should now go to ${FOLDERS[choice.to]}.`));
  const mover = first.can_move ? moveButton(choice, total) : howToMove(choice);
  return [first.warning && warning(first.warning), tiles, total ? card([copiesOf(total), first.can_move && mover], !first.can_move && mover, copies(first, choice)) : nothing];
}

function moveButton(choice, total) {
  return button(".primary", `Move ${copiesOf(total)} to ${FOLDERS[choice.to]}`, async () => {
    location.assign(runAddress(await post("cleanups", choice)));
  });
}

// A link chooses these values, and must not be able to write the command.
function howToMove({ since, like, to, text }) {
  const options = [
    /^\d{1,4}[mhdw]$/.test(since) && `--since ${since}`,
    /^[0-9a-f]+$/.test(like ?? "") && `--like ${like}`,
    `--to ${to} --move`,
  ];
  const steps =
    "`bayesmilter tend` is not running, so run this as root on the mail server. It moves only unread copies," +
    ` and deletes nothing.${text ? " It takes no notice of your search." : ""}`;
  return el(".stack", note(steps), command(`bayesmilter recheck ${options.filter(Boolean).join(" ")}`));
}

function copies(first, choice) {
  const columns = [
    ["Time", ".note", (copy) => shortTime(copy.time)],
    ["Was, and is now", "", (copy) => [badge(copy.was), " → ", badge(copy.verdict)]],
    ["From", ".cut", (copy) => el("bdi", copy.author)],
    ["To", ".cut.note.labelled", (copy) => el("bdi", copy.user || copy.recipient)],
    ["Subject", ".cut.wide", (copy) => opener(copy.id, subjectOf(copy))],
  ];
  const load = async (offset) => (offset ? get("recheck", { ...choice, offset, limit: PAGE_SIZE }) : first);
  const { node } = pagedTable(columns, load, () => null, opensDetails);
  node.classList.remove("region"); // it is refreshed with the listing whose first page it holds
  return node;
}

function earlierRuns(runs) {
  const columns = [
    ["Time", ".note", (run) => shortTime(run.time)],
    ["Subject", ".cut.wide", (run) => link(runAddress(run), subjectOf(run))],
    ["Outcome", ".note", progressOf],
  ];
  return card("Earlier clean-ups", table(columns, runs, (run) => leadsTo(() => runAddress(run))));
}

function progressOf(run) {
  const done = run.is_undone ? `${copiesOf(run.put_back)} put back` : `${count(run.moved)} of ${copiesOf(run.copies)} moved to ${FOLDERS[run.to]}`;
  return [done, run.failed && `${count(run.failed)} failed`, run.waiting && `${count(run.waiting)} to go`].filter(Boolean).join(", ");
}

function runView(id) {
  const path = `cleanups/${encodeURIComponent(id)}`;
  const columns = [
    ["User", ".cut.labelled", (copy) => el("bdi", copy.user)],
    ["Outcome", ".cut", outcomeOf],
    ["Subject", ".cut.wide", (copy) => opener(copy.id, subjectOf(copy))],
  ];
  const load = (offset) => get(`${path}/copies`, { text: params().text, offset });
  const list = pagedTable(columns, load, () => empty("No copy matches"), opensDetails);
  let timer;
  let shown;
  const state = region(async () => {
    const run = await get(path);
    if (shown !== undefined && shown !== JSON.stringify(run)) list.refresh();
    shown = JSON.stringify(run);
    clearTimeout(timer);
    if (run.waiting || run.failed) timer = setTimeout(() => state.node.isConnected && state.refresh(), PROGRESS_MS);
    return runState(run, (step) => async () => {
      await post(`${path}/${step}`);
      await state.refresh();
    });
  }, ".stack");
  const controls = [link(addressOf("recheck"), "All clean-ups"), searchFilter("text", "Search", "User or subject", list.reload)];
  return page("Clean up", "", controls, state.node, el(".card", list.node));
}

function runState(run, ask) {
  const canUndo = !run.is_undone && run.moved + run.waiting + run.failed > 0;
  const opened =
    !run.is_undone &&
    run.opened > 0 &&
    warning(`Users have already opened or flagged ${copiesOf(run.opened)}, listed first below.`, button("", "Move those too", ask("opened")));
  return [
    run.waiting > 0 && !run.can_move && warning("`bayesmilter tend` is not running. These copies wait until it does."),
    card(
      [progressOf(run), canUndo && button("", "Undo", ask("undo"))],
      run.waiting > 0 && el("progress", { max: run.copies, value: run.copies - run.waiting, ariaLabel: "Progress" }),
      note(`Asked for on ${dateAndTime(run.time)}.`),
    ),
    opened,
  ];
}

function outcomeOf({ outcome, detail, is_undo: isUndo }) {
  const [kind, text, more] = {
    waiting: ["plain", "waiting"],
    moving: ["plain", "moving"],
    moved: ["good", isUndo ? "put back" : "moved", `to ${detail}`],
    touched: ["unsure", "left", `${detail} by its user`],
    "not-there": ["plain", "left", "no longer in that folder"],
    "no-mailbox": ["plain", "left", "no mailbox here"],
    failed: ["spam", "failed", detail],
    cancelled: ["plain", "cancelled"],
  }[outcome];
  return [badge(kind, text), more && [" ", el("bdi.note", more)]];
}
