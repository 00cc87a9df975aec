// Parts of a page that are loaded from the API. Each shows its latest answer, or why there is none.

import { SignedOut } from "./api.js";
import { button } from "./controls.js";
import { el, note, rows, table } from "./dom.js";

// `build` gives the content. It is called at once, and again at each `reload`.
export function region(build, selector = "") {
  const node = el(`${selector}.region`);
  let latest = 0;
  async function reload() {
    const mine = ++latest;
    node.ariaBusy = "true";
    const content = await build().catch((error) => {
      if (error instanceof SignedOut) throw error;
      return problem(error, reload);
    });
    if (mine !== latest) return; // a newer request has overtaken this one
    node.replaceChildren(...[content].flat(Infinity).filter(Boolean));
    node.ariaBusy = null;
  }
  reload();
  return { node, reload };
}

// A table that loads a page at a time. `load(before)` gives {items, next}.
export function pagedTable(columns, load, whenEmpty, rowOptions) {
  return region(async () => {
    let { items, next } = await load();
    if (!items.length) return whenEmpty();
    const list = table(columns, items, rowOptions);
    const more = button(".more", "Show more", async () => {
      ({ items, next } = await load(next));
      list.tBodies[0].append(...rows(columns, items, rowOptions));
      more.hidden = !next;
    });
    more.hidden = !next;
    return [list, more];
  });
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
  const advice = error.advice && note(error.advice);
  const title = el("strong", "This could not be loaded");
  return el(".problem", { role: "alert" }, title, el("p", error.message), advice, button("", "Try again", retry));
}
