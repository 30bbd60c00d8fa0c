// Replies name other records by id. This fills in the blanks that `recordName` and `scopeOf` leave.

import { call } from "./api.js";
import { fill } from "./dom.js";
import { scopeText } from "./format.js";
import { titleOf } from "./widgets.js";

const BLANKS = "[data-blank]";
let known = new Map();

/** After any change to the ledger, since what was looked up may have been erased. */
export function forgetTitles() {
  known = new Map();
}

function lookUp(id) {
  if (!known.has(id)) {
    const reply = call("evidence", { id, limit: 1 });
    known.set(
      id,
      reply.then(({ record }) => record).catch(() => null),
    );
  }
  return known.get(id);
}

async function fillBlank(element) {
  const { blank, of: id } = element.dataset;
  delete element.dataset.blank;
  const record = await lookUp(id);
  if (blank === "scope") fill(element, record && scopeText(record));
  else fill(element, record ? titleOf(record, Number(blank)) : id);
  // A relation's title names its ends.
  await fillTitles(element);
  element.removeAttribute("aria-busy");
}

export const fillTitles = (root) => Promise.all([...root.querySelectorAll(BLANKS)].map(fillBlank));

/** For what is added later, such as the next page of a list. */
export function keepFillingTitles(root) {
  new MutationObserver(() => fillTitles(root)).observe(root, { childList: true, subtree: true });
}
