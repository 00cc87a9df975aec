// Scoring a pasted or dropped message, which is stored only if it is then taught.

import { post } from "./api.js";
import { button, notify } from "./controls.js";
import { el, empty, note, page, subjectOf } from "./dom.js";
import { region } from "./regions.js";
import { clues, describeTeaching, verdictLine } from "./verdicts.js";

export function checkView() {
  // What was checked. Any edit clears it, so only what is on screen can be taught.
  let checked = null;
  const result = region(async () => (checked ? verdictFor(checked, result.reload) : nothingYet()), "section.card.stack");
  const placeholder = "Paste a message with its headers, or drop an .eml file here.";
  const text = el("textarea", { ariaLabel: "Message", spellcheck: false, placeholder, oninput: () => check(null) });
  const user = el("input", { ariaLabel: "For user", placeholder: "For a user (optional)", oninput: () => check(null) });
  const picker = el("input", { type: "file", hidden: true, onchange: () => checkFile(picker.files[0]) });

  function check(message) {
    checked = message && { ...message, user: user.value.trim() };
    return result.reload();
  }

  // A file goes as its bytes: reading it as text would damage other charsets.
  async function checkFile(file) {
    const body = await file.arrayBuffer();
    picker.value = text.value = "";
    await check({ body, fileName: file.name });
  }

  const dropping = {
    ondragover: (event) => event.preventDefault(),
    ondrop(event) {
      if (!event.dataTransfer.files.length) return;
      event.preventDefault();
      checkFile(event.dataTransfer.files[0]);
    },
  };
  const checkText = button(".primary", "Check", () => check({ body: text.value, pasted: true }));
  const actions = el(".toolbar.filters", user, button("", "Open a file…", () => picker.click()), checkText);
  const editor = el("section.card.stack", text, picker, actions);
  return page("Check a message", "Nothing is stored unless you teach it.", null, dropping, el(".pair", editor, result.node));
}

const nothingYet = () => empty("Nothing checked yet", "Press Check, and the tokens that decide will appear here.");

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
