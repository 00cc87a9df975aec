// One scanned message: why it got its verdict, correcting it, and what its recipients get next time.

import { addressOf, params } from "./address.js";
import { get, post } from "./api.js";
import { button, inSamePeriod, notify, select } from "./controls.js";
import { authorOf, badge, el, facts, link, note, subjectOf, warning } from "./dom.js";
import { dateAndTime, mentions, plural } from "./format.js";
import { inPages, pagedTable, region } from "./regions.js";
import { describeAdding, ownerQuery, removeRule } from "./rules.js";
import { clues, describeTeaching, verdictBadges, verdictLine } from "./verdicts.js";

const RECIPIENTS_AT_ONCE = 20;
const MOST_OBSTACLES = 3;

export function messageDetails(id, { close, changed }) {
  const path = `history/${encodeURIComponent(id)}`;
  const details = region(async () => {
    const load = () => get(path, { recipient: params().recipient });
    let entry = await load();
    async function afterAction() {
      changed();
      entry = await load();
      await Promise.all([outlook.refresh(), recipients.refresh()]);
    }
    const outlook = region(async () => nextTime(entry, afterAction), ".stack.outcome");
    const recipients = deliveries(() => entry);
    return [
      el("h1", subjectOf(entry)),
      verdictLine(entry),
      el(".actions", teaching(entry, path, afterAction), entry.author_address && !entry.login && ruling(entry, afterAction), outlook.node),
      facts({
        From: authorOf(entry.author),
        Envelope: entry.sender,
        "Sent by": entry.login,
        Time: dateAndTime(entry.time),
        "Queue id": entry.queue_id,
        "Message-ID": entry.message_id,
        Id: entry.id,
      }),
      recipients.node,
      clues(entry),
    ];
  }, ".stack");
  return [button(".close", "Close", close), details.node];
}

// Both buttons stay where they are, whatever has been taught.
function teaching(entry, path, afterAction) {
  if (entry.decided_by === "outgoing") return note("Outgoing mail is never tagged, and its tokens are not kept.");
  if (!entry.can_learn) {
    return note(`${entry.taught ? `Taught as ${entry.taught}. ` : ""}Its tokens have expired: teach the message itself, under Check.`);
  }
  const state = el("p.note");
  const buttons = ["ham", "spam"].map((label) =>
    button(`.${label}`, `This is ${label}`, async () => {
      notify(describeTeaching(await post(`${path}/learn`, { label }), label));
      showTaught(label);
      await afterAction();
    }),
  );
  function showTaught(label) {
    for (const node of buttons) node.ariaPressed = String(node.classList.contains(label));
    const copies = addressOf("recheck", { like: entry.id, to: label === "spam" ? "junk" : "inbox" });
    const mayHaveCopies = label === "spam" || (label && entry.verdict === "spam");
    state.replaceChildren(el("span", label ? `Taught as ${label}.` : "Teaches the whole site.", mayHaveCopies && [" ", link(copies, "Look for other copies")]));
  }
  showTaught(entry.taught);
  return el(".toolbar", buttons, state);
}

function ruling({ author_address: sender, deliveries: received, user }, afterAction) {
  const users = [...new Set(received.map((x) => x.user))];
  const domains = new Set(users.filter((name) => name.includes("@")).map((name) => name.replace(/.*@/, "@")));
  const owners = Object.fromEntries([...users, ...domains].map((owner) => [owner, `for ${owner}`]));
  const owner = select("For whom", { "": "for the whole site", ...owners }, user || (users.length === 1 ? users[0] : ""));
  const state = el(".stack.outcome", note(`The sender is ${sender}.`));
  const buttons = Object.entries({ allow: "Allow sender", block: "Block sender" }).map(([action, text]) =>
    button("", text, async () => {
      const added = await post("rules", { action, sender, ...ownerQuery(owner.value) });
      const done = el("p.note", `${describeAdding(added)} `, link(addressOf("rules", { text: sender }), "See the rule"));
      state.replaceChildren(...[done, added.warning && warning(added.warning)].filter(Boolean));
      await afterAction();
    }),
  );
  return [el(".toolbar", buttons, owner), state];
}

// Teaching moves only the tokens, and a rule or a known sender comes before them.
function nextTime({ taught, deliveries: received }, afterAction) {
  const judged = received.filter((x) => x.next_time);
  if (!taught || !judged.length) return null;
  const unmoved = judged.filter((x) => (x.next_time.verdict === "spam") !== (taught === "spam"));
  if (!unmoved.length) return note(`Next time, ${namesOf(judged)} will get this ${taught === "spam" ? "as spam" : "in the inbox"}.`);
  const byReason = Map.groupBy(unmoved, (x) => x.next_time.why);
  return [...byReason.values()].slice(0, MOST_OBSTACLES).map((alike) => {
    const { verdict, why, rule, proof } = alike[0].next_time;
    if (proof === "unchecked") return note(`Next time, ${namesOf(alike)} will get this in the inbox if its sender's signature holds.`);
    const lift = rule && button(".small", "Remove the rule…", async () => (await removeRule(rule)) && afterAction());
    return warning(`Next time, ${namesOf(alike)} will still get this as ${verdict}. ${why}`, lift);
  });
}

const namesOf = ([first, ...others]) => first.address + (others.length ? ` and ${plural(others.length, "other")}` : "");

function deliveries(entry) {
  const name = (x) => (entry().login ? el("bdi", x.address) : link(inSamePeriod("user", { name: x.user }), el("bdi", x.address)));
  const columns = [
    ["To", ".cut.labelled", name],
    ["Verdict", "", (x) => verdictBadges({ ...x, decided_by: "tokens" })],
    ["Why", ".note.wrap", (x) => el("bdi", x.why === entry().why ? "As above." : x.why)],
    entry().deliveries.some((x) => x.next_time) && ["Next time", ".labelled", ({ next_time: next }) => next && el("span", { title: next.why }, badge(next.verdict))],
  ];
  const search = el("input", { type: "search", ariaLabel: "Find a recipient", placeholder: "Find a recipient", oninput: () => list.reload() });
  const load = inPages(async () => entry().deliveries.filter((x) => mentions(`${x.address} ${x.user}`, search.value)), RECIPIENTS_AT_ONCE);
  const list = pagedTable(columns.filter(Boolean), load, () => search.value && note("No recipient matches."));
  return { node: el("section.stack", entry().deliveries.length > RECIPIENTS_AT_ONCE && search, list.node), refresh: list.refresh };
}
