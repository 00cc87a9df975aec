// The page's address holds all that is shown: #view?filter=value&open=id. So it can be linked to.

export const viewName = () => location.hash.slice(1).split("?")[0] || "overview";
export const params = () => Object.fromEntries(new URLSearchParams(location.hash.replace(/^[^?]*/, "")));

export function addressOf(view, given = {}) {
  const query = new URLSearchParams(Object.entries(given).filter(([, value]) => value)).toString();
  return `#${view}${query && "?"}${query}`;
}

export const addressWith = (changes) => addressOf(viewName(), { ...params(), ...changes });

// For a view that shows the change by itself, and so is not built again.
export function remember(changes, { isNewStep = true } = {}) {
  history[isNewStep ? "pushState" : "replaceState"](null, "", addressWith(changes));
  dispatchEvent(new Event("remembered"));
}
