// Building the page. Strings only ever become text nodes: spammers write most of them.

import { program } from "./api.js";

export function el(selector, ...content) {
  const [name, ...classes] = selector.split(".");
  const node = document.createElement(name || "div");
  node.classList.add(...classes);
  for (const item of content.flat(Infinity)) {
    if (item instanceof Node || typeof item === "string") node.append(item);
    else if (item) Object.assign(node, item);
  }
  return node;
}

const runnable = (text) => text.replace(/^bayesmilter(?= )/, () => program);

// Sets what stands between backticks as code.
export const withCode = (text) => text.split("`").map((piece, at) => (at % 2 ? el("code", runnable(piece)) : piece));

export const link = (href, ...content) => el("a", { href }, content);
export const note = (text) => el("p.note", withCode(text));
export const empty = (title, hint = "") => el(".empty", el("strong", title), el("p", withCode(hint)));
export const badge = (kind, text = kind) => el(`span.badge.${kind}`, text);
export const subjectOf = ({ subject }) => el("bdi", subject || "(no subject)");
// The name and the address are set apart, or a right-to-left name would scramble the address.
export const authorOf = (from) => el("span", from.split(/ (?=<[^<>]*>$)/).map((part, at) => [at > 0 && " ", el("bdi", part)]));
export const command = (text) => el("pre.command", runnable(text));
export const warning = (text, ...more) => el(".warning", { role: "alert" }, el("p", withCode(text)), more);

// `heading` is a title, or a title and what stands to its right.
export function card(heading, ...content) {
  const [title, ...aside] = [heading].flat();
  return el("section.card", el(".card-head", el("h2", title), aside), content);
}

export function page(title, purpose, controls, ...content) {
  const heading = el(".title", el("h1", title), purpose && note(purpose));
  return el(".stack", el(".page-head", heading, el(".toolbar", controls)), content);
}

export function facts(named) {
  const shown = Object.entries(named).filter(([, value]) => value);
  return el("dl", shown.map(([name, value]) => [el("dt", name), el("dd", value instanceof Node ? value : el("bdi", value))]));
}

// A column is [title, its cell's classes, a function from an item to the cell's content].
export function table(columns, items, rowOptions = () => null) {
  const heading = el("tr", columns.map(([title, classes]) => el(`th${classes}`, { scope: "col" }, title)));
  return el("table.list", el("thead", heading), el("tbody", rows(columns, items, rowOptions)));
}

export function rows(columns, items, rowOptions = () => null) {
  function cell([title, classes, content], item) {
    const node = el(`td${classes}`, content(item));
    node.dataset.title = title; // a phone shows it in place of the heading
    return node;
  }
  return items.map((item) => el("tr", { key: item.id ?? item.name }, rowOptions(item), columns.map((column) => cell(column, item))));
}

// For a row that leads to `address()` wherever it is clicked.
export const leadsTo = (address) => ({
  className: "openable",
  onclick(event) {
    if (event.target.closest("a, button, select, input") || !getSelection().isCollapsed) return;
    event.currentTarget.querySelector("a")?.focus({ preventScroll: true }); // a dialog gives it back
    location.assign(address());
  },
});
