// Marking a value inside the text that it came from, whatever its case, accents or spacing.

import { h } from "../dom.js";

const CONTEXT = 220;
const MOST_VALUES = 40;
const MOST_MARKS = 20;
const SPACED_LETTER = /[\p{Script=Latin}\p{Script=Cyrillic}\p{Script=Greek}\p{N}]/u;

/** The text as it is compared, and for each of its units the offset in the original. */
function fold(text) {
  let [plain, at] = ["", 0];
  const offsets = [];
  let endsInSpace = false;
  for (const letter of text) {
    const isSpace = /[\s_-]/.test(letter);
    const part = isSpace
      ? endsInSpace
        ? ""
        : " "
      : letter.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
    for (let unit = 0; unit < part.length; unit++) offsets.push(at);
    plain += part;
    at += letter.length;
    endsInSpace = isSpace;
  }
  return { plain, offsets: [...offsets, at] };
}

export function leaves(value) {
  if (value === null || value === undefined) return [];
  return typeof value === "object" ? Object.values(value).flatMap(leaves) : [String(value)];
}

function spellings(value) {
  return /^\d{4,15}$/.test(value) ? [value, Number(value).toLocaleString("en")] : [value];
}

function spansOf(text, values) {
  const { plain, offsets } = fold(text);
  const joins = (at) =>
    SPACED_LETTER.test(plain[at - 1] ?? "") && SPACED_LETTER.test(plain[at] ?? "");
  const spans = [];
  for (const value of values.slice(0, MOST_VALUES).flatMap(spellings)) {
    const needle = fold(value).plain.trim();
    for (
      let at = needle ? plain.indexOf(needle) : -1;
      at >= 0;
      at = plain.indexOf(needle, at + needle.length)
    ) {
      if (!joins(at) && !joins(at + needle.length))
        spans.push([offsets[at], offsets[at + needle.length]]);
    }
  }
  return spans.sort((a, b) => a[0] - b[0] || b[1] - a[1]).slice(0, MOST_MARKS);
}

/** The part of the text around the first value, with each value marked. */
export function highlight(text, values) {
  const spans = spansOf(text, values);
  const [firstStart, firstEnd] = spans[0] ?? [0, CONTEXT];
  let at = Math.max(firstStart - CONTEXT, 0);
  const last = Math.min(firstEnd + CONTEXT, text.length);
  const parts = [at > 0 && "…"];
  for (const [start, end] of spans) {
    if (start < at || end > last) continue;
    parts.push(text.slice(at, start), h("mark", text.slice(start, end)));
    at = end;
  }
  return [...parts, text.slice(at, last), last < text.length && "…"];
}
