// Parts of a page that are loaded from the API. Each shows its latest answer, or why there is none.

import { SignedOut } from "./api.js";
import { button } from "./controls.js";
import { el, note, rows, table } from "./dom.js";

const CONTROLS = "a, button, input, select";

// `build(isRefresh)` gives the content. `reload` is for a new question, such as a changed filter.
// `refresh` is for after an action, and leaves the reader where they were.
export function region(build, selector = "") {
  const node = el(`${selector}.region`);
  let latest = 0;
  async function load(isRefresh) {
    const mine = ++latest;
    node.ariaBusy = "true";
    const content = await build(isRefresh).catch((error) => {
      if (error instanceof SignedOut) throw error;
      return problem(error, reload);
    });
    if (mine !== latest) return; // a newer request has overtaken this one
    const restoreFocus = focusKeeper(node);
    node.replaceChildren(...[content].flat(Infinity).filter(Boolean));
    restoreFocus();
    node.ariaBusy = null;
  }
  const reload = () => load(false);
  node.refresh = () => load(true);
  reload();
  return { node, reload, refresh: node.refresh };
}

// An action may outdate any part of the page. A region that holds others is only their frame.
export function refreshPage() {
  const innermost = document.querySelectorAll("main .region:not(:has(.region))");
  return Promise.all([...innermost].map((node) => node.refresh()));
}

// The focus returns to the same control of the same row, or of the row that took its place.
function focusKeeper(node) {
  const focused = document.activeElement;
  if (!node.contains(focused)) return () => {};
  const row = focused.closest("tbody tr");
  const rowsNow = () => [...node.querySelectorAll("tbody tr")];
  const rowAt = rowsNow().indexOf(row);
  const controlAt = [...(row ?? node).querySelectorAll(CONTROLS)].indexOf(focused);
  return () => {
    const found = row ? rowsNow() : [];
    const heir = found.find((x) => x.key && x.key === row.key) ?? found[rowAt] ?? found.at(-1) ?? node;
    node.tabIndex = -1;
    (heir.querySelectorAll(CONTROLS)[controlAt] ?? node).focus({ preventScroll: true });
  };
}

// A table that loads a page at a time. `load(before)` gives {items, next}.
export function pagedTable(columns, load, whenEmpty, rowOptions) {
  const paged = region(async (isRefresh) => {
    const length = isRefresh ? paged.node.querySelectorAll("tbody tr").length : 0;
    let { items, next } = await load();
    while (next && items.length < length) {
      const following = await load(next);
      [items, next] = [[...items, ...following.items], following.next];
    }
    if (!items.length) return whenEmpty();
    const list = table(columns, items, rowOptions);
    const more = button(".more", "Show more", async () => {
      ({ items, next } = await load(next));
      const added = rows(columns, items, rowOptions);
      list.tBodies[0].append(...added);
      added[0]?.querySelector(CONTROLS)?.focus({ preventScroll: true });
      more.hidden = !next;
    });
    more.hidden = !next;
    return [list, more];
  });
  return paged;
}

// The same for a list that the API gives whole.
export function inPages(loadAll, size = 100) {
  let all;
  return async (start = 0) => {
    if (!start) all = await loadAll();
    return { items: all.slice(start, start + size), next: start + size < all.length ? start + size : null };
  };
}

function problem(error, retry) {
  const title = el("strong", "This could not be loaded");
  return el(".problem", { role: "alert" }, title, el("p", error.message), error.advice && note(error.advice), button("", "Try again", retry));
}
