// Numbers and times. Every time is shown in the browser's zone.

export const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC";

export const count = (number) => number.toLocaleString("en");
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
export const probability = (p) => Number(p.toFixed(Math.min(2 - Math.floor(Math.log10(1 - p)), 16))); // past its nines
export const sum = (amounts) => Object.values(amounts).reduce((a, b) => a + b, 0);

export const sentence = (text) => text.replace(/^[a-z](?=[a-z]*[ ,])/, (x) => x.toUpperCase()).replace(/(?<![.?!])$/, ".");

export const inZone = (iso, format, timeZone = ZONE) => new Date(iso).toLocaleString(undefined, { ...format, timeZone });
export const dateAndTime = (iso) => inZone(iso, { dateStyle: "medium", timeStyle: "long" });

export function shortTime(iso) {
  const year = new Date(iso).getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return inZone(iso, { year, month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
}

export function ago(iso) {
  const minutes = Math.max(Math.round((Date.now() - new Date(iso)) / 60000), 0);
  if (minutes < 2) return "just now";
  if (minutes < 120) return `${minutes} minutes ago`;
  return minutes < 48 * 60 ? `${Math.round(minutes / 60)} hours ago` : `${count(Math.round(minutes / 1440))} days ago`;
}

// One spelling for every letter case and width, without direction marks.
const folded = (text) => text.normalize("NFKC").toLowerCase().replace(/\p{Cf}/gu, "");

// Every typed word must be there. A domain is stored in Punycode, which URL makes of it.
export function mentions(text, typed = "") {
  const inAscii = (word) => word.replace(/[^@]+$/, (domain) => (URL.canParse(`http://${domain}`) ? new URL(`http://${domain}`).hostname : domain));
  const isThere = (word) => folded(text).includes(word) || (/[^ -~]/.test(word) && folded(text).includes(inAscii(word)));
  return folded(typed).split(/\s+/).every(isThere);
}
