// One scanned message: why it got its verdict, correcting it, and a rule for its sender.

import { addressOf } from "./address.js";
import { get, post } from "./api.js";
import { button, inSamePeriod, notify, select } from "./controls.js";
import { badge, el, facts, link, note, subjectOf, table, warning } from "./dom.js";
import { dateAndTime, plural } from "./format.js";
import { region } from "./regions.js";
import { describeRule, ownerQuery } from "./rules.js";
import { clues, describeTeaching, verdictLine, whyOf } from "./verdicts.js";

const MOST_RECIPIENTS = 20;

export function messageDetails(id, { close, changed }) {
  const path = `history/${encodeURIComponent(id)}`;
  const details = region(async () => {
    const entry = await get(path);
    return [
      el("h1", subjectOf(entry)),
      verdictLine(entry),
      el(".actions", teaching(entry, path, changed), entry.author_address && !entry.login && ruling(entry, changed)),
      facts({
        From: entry.author,
        Envelope: entry.sender,
        "Sent by": entry.login,
        Time: dateAndTime(entry.time),
        "Queue id": entry.queue_id,
        "Message-ID": entry.message_id,
        Id: entry.id,
      }),
      deliveries(entry),
      clues(entry),
    ];
  }, ".stack");
  return [button(".close", "Close", close), details.node];
}

// Both buttons stay where they are, whatever has been taught.
function teaching(entry, path, changed) {
  if (entry.decided_by === "outgoing") return note("Outgoing mail is never tagged, and its tokens are not kept.");
  if (!entry.can_learn) {
    return note(`${entry.taught ? `Taught as ${entry.taught}. ` : ""}Its tokens have expired: teach the message itself, under Check.`);
  }
  const state = el("p.note");
  const buttons = ["ham", "spam"].map((label) =>
    button(`.${label}`, `This is ${label}`, async () => {
      notify(describeTeaching(await post(`${path}/learn`, { label }), label));
      changed();
      showTaught(label);
    }),
  );
  function showTaught(label) {
    for (const node of buttons) node.ariaPressed = String(node.classList.contains(label));
    const lookAgain = label && label !== entry.verdict && [" ", link("#recheck", "Look for other copies")];
    state.replaceChildren(el("span", label ? `Taught as ${label}.` : "Teaches the whole site.", lookAgain));
  }
  showTaught(entry.taught);
  return el(".toolbar", buttons, state);
}

function ruling({ author_address: sender, deliveries: received }, changed) {
  const users = [...new Set(received.map((x) => x.user))];
  const domains = new Set(users.filter((user) => user.includes("@")).map((user) => user.replace(/.*@/, "@")));
  const owners = [...users.slice(0, MOST_RECIPIENTS), ...domains].map((owner) => [owner, `for ${owner}`]);
  const owner = select("For whom", { ...Object.fromEntries(owners), "": "for the whole site" }, users.length === 1 ? users[0] : "");
  const state = el(".stack.outcome", note(`The sender is ${sender}.`));
  const buttons = Object.entries({ allow: "Allow sender", block: "Block sender" }).map(([action, text]) =>
    button("", text, async () => {
      const added = await post("rules", { action, sender, ...ownerQuery(owner.value) });
      changed();
      const done = el("p.note", `${describeRule(added.rule)}. `, link(addressOf("rules", { text: sender }), "See the rule"));
      state.replaceChildren(...[done, added.warning && warning(added.warning)].filter(Boolean));
    }),
  );
  return [el(".toolbar", buttons, owner), state];
}

function deliveries({ deliveries: received, login }) {
  const name = (x) => (login ? el("bdi", x.address) : link(inSamePeriod("user", { name: x.user }), el("bdi", x.address)));
  const columns = [
    ["To", ".cut.labelled", name],
    ["Verdict", "", (x) => badge(x.verdict)],
    ["Why", ".note.wrap", (x) => el("bdi", whyOf(x))],
  ];
  const others = received.length - MOST_RECIPIENTS;
  return received.length > 0 && el("section", table(columns, received.slice(0, MOST_RECIPIENTS)), others > 0 && note(`And ${plural(others, "other")}.`));
}
