// Signing in, and which view is shown.

import { addressWith, params, remember, viewName } from "./address.js";
import { SignedOut, isSignedIn, signIn, signOut } from "./api.js";
import { checkView } from "./check.js";
import { notify, openDialog } from "./controls.js";
import { el, withCode } from "./dom.js";
import { ZONE } from "./format.js";
import { heldReport, heldView } from "./held.js";
import { lessonsView } from "./lessons.js";
import { mailView } from "./mail.js";
import { messageDetails } from "./message.js";
import { overview } from "./overview.js";
import { recheckView } from "./recheck.js";
import { domainView, userView } from "./recipient.js";
import { refreshPage } from "./regions.js";
import { reportersView } from "./reporters.js";
import { rulesView } from "./rules.js";
import { usersView } from "./users.js";

const VIEWS = new Map([
  ["overview", overview],
  ["mail", mailView],
  ["users", usersView],
  ["user", userView],
  ["domain", domainView],
  ["recheck", recheckView],
  ["rules", rulesView],
  ["check", checkView],
  ["lessons", lessonsView],
  ["reporters", reportersView],
  ["held", heldView],
]);
const CLOSED = { open: "", recipient: "" };
const IN_MENU_AS = { user: "users", domain: "users" };

const [main, nav, menu] = ["main", "nav", "#menu"].map((x) => document.querySelector(x));
const viewAddress = () => addressWith(CLOSED);
let shownAddress = null;
let details = null; // the dialog of the message that the address names as `open`

function show() {
  if (!isSignedIn()) return askForToken();
  document.body.classList.remove("signed-out");
  closeDialogs();
  if (shownAddress !== viewAddress()) {
    showView();
    scrollTo(0, 0);
  }
  if (params().open) showDetails(params().open);
}

function showView() {
  const name = VIEWS.has(viewName()) ? viewName() : "overview";
  for (const link of nav.querySelectorAll("a")) {
    link.ariaCurrent = link.hash === `#${IN_MENU_AS[name] ?? name}` ? "page" : null;
  }
  shownAddress = viewAddress();
  main.replaceChildren(VIEWS.get(name)());
  document.title = `${main.querySelector("h1").textContent} · bayesmilter`;
}

function showDetails(id) {
  let hasChanged = false;
  const actions = { close: () => dialog.close(), changed: () => (hasChanged = true) };
  const content = (viewName() === "held" ? heldReport : messageDetails)(id, actions);
  const dialog = (details = openDialog(".details", content));
  dialog.addEventListener("close", () => {
    if (details === dialog) remember(CLOSED); // closed by hand, and not by Back or a link
    // Mail shows the verdicts of the time, which no action changes.
    if (hasChanged && viewName() !== "mail") refreshPage();
  });
}

function closeDialogs() {
  details = null;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

function askForToken(problem = "") {
  signOut();
  closeDialogs();
  shownAddress = null;
  document.title = "Sign in · bayesmilter";
  document.getElementById("notice").replaceChildren();
  document.body.classList.add("signed-out");
  const token = el("input", { type: "password", autocomplete: "off", required: true, pattern: "[ -~]+" });
  function onsubmit(event) {
    event.preventDefault();
    signIn(token.value.trim());
    show();
  }
  const hint = problem ? el("p.refusal", withCode(problem)) : el("p.note", withCode("It is `admin.token` in the daemon's settings."));
  const field = el("label", "Admin token", token);
  main.replaceChildren(el("form.card.sign-in", { onsubmit }, el("h1", "Sign in"), field, hint, el("button.primary", "Sign in")));
  token.focus();
}

// Every failed action ends here, so the views need no error handling of their own.
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  if (event.reason instanceof SignedOut) askForToken(event.reason.message);
  else notify(`${event.reason.message} ${event.reason.advice ?? ""}`, true);
});

// The first click of a double click may put something else under the pointer.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || event.target.closest("input, textarea, select")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

addEventListener("hashchange", show);
addEventListener("remembered", () => (shownAddress = viewAddress()));
menu.onclick = () => (menu.ariaExpanded = String(menu.ariaExpanded !== "true"));
nav.onclick = (event) => {
  menu.ariaExpanded = "false";
  if (event.target.closest("a")?.hash === location.hash) showView(); // afresh
};
document.getElementById("sign-out").onclick = () => {
  history.replaceState(null, "", location.pathname); // the address may name a user or a search
  askForToken();
};
document.getElementById("zone").textContent = `Times are in ${ZONE}`;
show();
