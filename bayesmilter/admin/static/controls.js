// Buttons, fields, dialogs and notices.

import { addressOf, addressWith, params, remember } from "./address.js";
import { el, leadsTo, withCode } from "./dom.js";

const TYPING_PAUSE_MS = 250;
const USUAL_PERIOD = "30d";
const PERIODS = { "24h": "Last 24 hours", "7d": "Last 7 days", "30d": "Last 30 days", all: "All time" };

// While its work is under way, it and the other buttons of its region wait. Unlike `disabled`,
// aria-disabled lets it keep the focus.
export function button(selector, text, work) {
  const node = el(`button${selector}`, { type: "button" }, text);
  node.onclick = async () => {
    if (node.ariaDisabled) return;
    const waiting = node.closest(".region")?.querySelectorAll("button") ?? [node];
    for (const each of waiting) each.ariaDisabled = "true";
    try {
      await work();
    } finally {
      for (const each of waiting) each.ariaDisabled = null;
    }
  };
  return node;
}

export function select(label, options, chosen) {
  const choices = Object.entries(options).map(([value, text]) => el("option", { value, selected: value === chosen }, text));
  return el("select", { ariaLabel: label }, choices);
}

// A filter keeps its value in the page's address, under `name`. A link may name any value.
export function selectFilter(name, label, options, reload, usual = "") {
  const chosen = params()[name] ?? usual;
  const node = select(label, Object.hasOwn(options, chosen) ? options : { ...options, [chosen]: chosen }, chosen);
  node.onchange = () => {
    remember({ [name]: node.value });
    reload();
  };
  return node;
}

export function searchFilter(name, label, placeholder, reload) {
  const node = el("input", { type: "search", ariaLabel: label, placeholder, value: params()[name] ?? "" });
  let pause;
  let isNewStep = true; // Back undoes the whole search, not one letter
  node.onfocus = () => (isNewStep = true);
  node.oninput = () => {
    remember({ [name]: node.value.trim() }, { isNewStep });
    isNewStep = false;
    clearTimeout(pause);
    pause = setTimeout(() => node.isConnected && reload(), TYPING_PAUSE_MS);
  };
  return node;
}

export const periodFilter = (reload, usual = USUAL_PERIOD) => selectFilter("since", "Period", PERIODS, reload, usual);

export function period(usual = USUAL_PERIOD) {
  const since = params().since ?? usual;
  return since === "all" ? "" : since;
}

// The address of another view, with the period that was chosen in this one.
export const inSamePeriod = (view, given) => addressOf(view, { ...given, since: params().since });

// A filter that came with a link. Following the chip takes it off.
export const chip = (text, without) => liveLink(() => addressWith(without), { className: "chip", title: "Remove this filter" }, el("bdi", text));

// A link, and a whole row, that open an item's details over the present view.
export const opener = (id, content, recipient) => liveLink(() => addressWith({ open: id, recipient }), content);
export const opensDetails = ({ id }, recipient) => leadsTo(() => addressWith({ open: id, recipient }));

// For an address that depends on the filters, which may have changed by the time that it is used.
export function liveLink(address, ...content) {
  const node = el("a", { href: address() }, content);
  node.onpointerdown = node.onfocus = () => (node.href = address());
  return node;
}

// A modal dialog that leaves the page when it is closed.
export function openDialog(selector, ...content) {
  const dialog = el(`dialog${selector}`, content);
  dialog.addEventListener("mousedown", (event) => event.target === dialog && event.detail === 1 && dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function confirmed(question, consequence, verb) {
  const answer = (selector, text, value) => button(selector, text, () => dialog.close(value));
  const actions = el(".toolbar.end", answer("", "Cancel", ""), answer(".primary", verb, "yes"));
  const dialog = openDialog(".question", el(".stack", el("h2", question), el("p", consequence), actions));
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")));
}

let noticeTimer;

// `content` is a text, or a list of nodes and texts.
export function notify(content, isError = false) {
  const notice = document.getElementById("notice");
  notice.replaceChildren(...(Array.isArray(content) ? content : withCode(content)));
  notice.className = isError ? "error" : "";
  notice.togglePopover(false); // shown afresh, it lies above an open dialog
  notice.togglePopover(true);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => notice.togglePopover(false), isError ? 15000 : 5000);
}
