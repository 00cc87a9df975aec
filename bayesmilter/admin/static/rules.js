// Rules that always allow or block a sender.

import { addressOf, params } from "./address.js";
import { get, post, remove } from "./api.js";
import { button, confirmed, notify, searchFilter, select } from "./controls.js";
import { badge, card, el, empty, link, page, warning } from "./dom.js";
import { mentions, shortTime } from "./format.js";
import { inPages, pagedTable, refreshPage } from "./regions.js";

export const actionBadge = (action, text = action) => badge(action === "allow" ? "good" : "spam", text);

function describeRule({ action, sender, owner }) {
  return `Mail from ${sender} is ${action === "allow" ? "allowed" : "blocked"} for ${owner || "the whole site"}`;
}

export function describeAdding({ rule, replaced }) {
  return `${describeRule(rule)}${replaced ? `, in place of the rule to ${replaced.action} it` : ""}.`;
}

// It asks first, and gives false if the answer is no.
export async function removeRule(rule) {
  if (!(await confirmed("Remove this rule?", `${describeRule(rule)}.`, "Remove it"))) return false;
  await remove(`rules/${rule.id}`);
  notify("The rule is removed.");
  return true;
}

// An owner is a user, "@domain", or empty for the site.
export const ownerQuery = (owner) => (owner.startsWith("@") ? { domain: owner } : { user: owner });

export function rulesView() {
  const { form, list, caution } = rulesOf(null, (rule) => mentions(`${rule.sender} ${rule.owner}`, params().text));
  const search = searchFilter("text", "Search", "Part of a sender or an owner", list.reload);
  const purpose = "A rule comes before the tokens. A user's beats their domain's, which beats the site's.";
  return page("Rules", purpose, search, caution, card("Add a rule", form), el(".card", list.node));
}

// The rules of one owner, or of all if that is null, with a form that adds one.
export function rulesOf(owner, isWanted = () => true) {
  const caution = el(".outcome");
  const columns = [
    ["Action", "", (rule) => actionBadge(rule.action)],
    ["Sender", ".cut.wide", (rule) => el("bdi", rule.sender)],
    owner === null && ["For", ".cut.labelled", ownerLink],
    owner === null && ["Added", ".note", (rule) => `${shortTime(rule.time)}${rule.author && ` by ${rule.author}`}`],
    ["", ".act", (rule) => button(".small", "Remove", async () => (await removeRule(rule)) && refreshPage())],
  ];
  const load = inPages(async () => {
    const found = await get("rules", ownerQuery(owner ?? ""));
    caution.replaceChildren(...(found.warning ? [warning(found.warning)] : []));
    return found.items.filter(isWanted).reverse();
  });
  const list = pagedTable(columns.filter(Boolean), load, () => empty(params().text ? "No rule matches" : "No rules"));
  return { form: ruleForm(owner), list, caution };
}

function ruleForm(owner) {
  const action = select("Action", { block: "Block", allow: "Allow" });
  const sender = el("input", { ariaLabel: "Sender", placeholder: "Address, @domain or list:ID", required: true });
  const placeholder = "For a user or @domain; empty for the site";
  const typedOwner = el("input", { ariaLabel: "For whom", placeholder, hidden: owner !== null });
  async function onsubmit(event) {
    event.preventDefault();
    const added = await post("rules", { action: action.value, sender: sender.value, ...ownerQuery(owner ?? typedOwner.value.trim()) });
    notify(describeAdding(added));
    sender.value = "";
    await refreshPage();
  }
  return el("form.toolbar.filters", { onsubmit }, action, sender, typedOwner, el("button.primary", "Add rule"));
}

function ownerLink({ owner }) {
  if (!owner) return "the whole site";
  return link(addressOf(owner.startsWith("@") ? "domain" : "user", { name: owner.replace(/^@/, "") }), el("bdi", owner));
}
