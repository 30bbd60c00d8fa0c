// Numbers, times and names as people read them. Times are UTC, as everywhere in a ledger.

const DAY = { day: "numeric", month: "short", year: "numeric", timeZone: "UTC" };
const days = new Intl.DateTimeFormat("en-GB", DAY);
const minutes = new Intl.DateTimeFormat("en-GB", { ...DAY, hour: "2-digit", minute: "2-digit" });
const numbers = new Intl.NumberFormat("en");

/** A time with no offset is UTC. */
export function parseTime(text) {
  return new Date(/T[\d:.]+$/.test(text) ? `${text}Z` : text);
}

function formatted(format, text) {
  const time = parseTime(text);
  return Number.isNaN(time.getTime()) ? String(text) : format.format(time);
}

export const day = (text) => formatted(days, text);
export const moment = (text) => formatted(minutes, text);
export const number = (value) => numbers.format(value);
export const percent = (share) => `${Math.round(share * 100)}%`;
export const words = (name) => String(name).replaceAll("_", " ");
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const kindName = (kind) => capital(words(kind)).replace("Todo", "To-do");
export const valueText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

export const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** Such as "project north · user ana". */
export function scopeText(scope, names = ["project", "user", "agent", "run"]) {
  const named = names.filter((name) => scope[name]);
  return named.map((name) => `${name} ${cut(scope[name], 40)}`).join(" · ");
}

export function count(amount, noun) {
  const plural = /[^aeiou]y$/.test(noun) ? `${noun.slice(0, -1)}ies` : `${noun}s`;
  return `${number(amount)} ${amount === 1 ? noun : plural}`;
}

export function cut(text, most) {
  const line = text
    .slice(0, most * 4)
    .replace(/\s+/g, " ")
    .trim();
  const letters = [...line];
  const isWhole = letters.length <= most && text.length <= most * 4;
  return isWhole
    ? line
    : `${letters
        .slice(0, most - 1)
        .join("")
        .trimEnd()}…`;
}
