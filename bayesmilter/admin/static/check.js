// Scoring a pasted or dropped message, which is stored only if it is then taught.

import { post } from "./api.js";
import { button, notify } from "./controls.js";
import { el, empty, note, page, subjectOf } from "./dom.js";
import { region } from "./regions.js";
import { clues, describeTeaching, verdictLine } from "./verdicts.js";

const HINT = "Paste a message with its headers, or drop an .eml file here.";

export function checkView() {
  let file = null; // the one that was opened, until text is typed
  let checked = null; // any edit clears it, so only what is on screen can be taught
  const result = region(async () => (checked ? verdictFor(checked, result.refresh) : nothingYet()), "section.card.stack");
  const text = el("textarea", { ariaLabel: "Message", spellcheck: false, placeholder: HINT, oninput: () => use(null) });
  const user = el("input", { ariaLabel: "For user", placeholder: "For a user (optional)", oninput: () => show(null) });
  const picker = el("input", { type: "file", hidden: true, onchange: () => checkFile(picker.files[0]) });
  user.onkeydown = (event) => event.key === "Enter" && check();

  function show(message) {
    checked = message && { ...message, user: user.value.trim() };
    return result.reload();
  }

  function use(opened) {
    file = opened;
    text.placeholder = file ? `${file.fileName} is open. To check another message, paste or drop it here.` : HINT;
    return show(file);
  }

  const check = () => show(file ?? { body: text.value, pasted: true });

  // A file goes as its bytes: reading it as text would damage other charsets.
  async function checkFile(chosen) {
    const body = await chosen.arrayBuffer();
    picker.value = text.value = "";
    await use({ body, fileName: chosen.name });
  }

  const dropping = {
    ondragover: (event) => event.preventDefault(),
    ondrop(event) {
      if (!event.dataTransfer.files.length) return;
      event.preventDefault();
      checkFile(event.dataTransfer.files[0]);
    },
  };
  const actions = el(".toolbar.filters", user, button("", "Open a file…", () => picker.click()), button(".primary", "Check", check));
  const editor = el("section.card.stack", text, picker, actions);
  return page("Check a message", "Nothing is stored unless you teach it.", null, dropping, el(".pair", editor, result.node));
}

const nothingYet = () => empty("Nothing checked yet", "Press Check, and its verdict and the reason will appear here.");

async function verdictFor({ body, pasted, user, fileName }, reload) {
  const verdict = await post("classify", { pasted, user }, body);
  const teach = (label) =>
    button(`.${label}`, `Learn as ${label}`, async () => {
      notify(describeTeaching(await post("learn", { label, pasted, user }, body), label));
      await reload();
    });
  const whose = note(verdict.user ? `As a report by ${verdict.user}.` : "Teaches the whole site.");
  return [
    el("h2", subjectOf(verdict), fileName && el("bdi.aside", fileName)),
    el(".toolbar", ["ham", "spam"].map(teach), whose),
    verdictLine(verdict),
    clues(verdict),
  ];
}
