// Colouring by source and by type, and the user's own colours.

import { words } from "../format.js";

const PALETTE = [
  "entity",
  "decision",
  "fact",
  "memory",
  "summary",
  "todo",
  "attempt",
  "reminder",
  "other",
].map((kind) => `--kind-${kind}`);
const GREY = "--kind-turn";
const own = new Map();

/** `colours` has a colour for each name of a kind, a type or a source. */
export function adoptColours(colours, kinds) {
  for (const [name, colour] of Object.entries(colours)) {
    const variable = kinds.includes(name) ? `--kind-${name}` : `--own-${own.size}`;
    document.documentElement.style.setProperty(variable, colour);
    own.set(name.toLowerCase(), variable);
  }
}

const colourOf = (name, place) => own.get(name.toLowerCase()) ?? PALETTE[place % PALETTE.length];

/** The commonest types, and any that has a colour of its own. */
function byType(nodes) {
  const amounts = new Map();
  for (const { type } of nodes) amounts.set(type, (amounts.get(type) ?? 0) + 1);
  const commonest = [...amounts.keys()].sort((a, b) => amounts.get(b) - amounts.get(a));
  const isOwn = (type) => own.has(type.toLowerCase());
  const usual = commonest
    .filter((type) => !isOwn(type))
    .slice(0, PALETTE.length)
    .sort();
  const types = [...usual, ...commonest.filter(isOwn).sort()];
  return {
    groups: [...types.map((type, place) => [words(type), colourOf(type, place)]), ["Other", GREY]],
    groupOf: ({ type }) => (types.includes(type) ? types.indexOf(type) : types.length),
  };
}

function bySource(sources) {
  const groupOf = ({ seq }) => sources.findIndex(({ first, last }) => first <= seq && seq <= last);
  return {
    groups: [...sources.map(({ name }, place) => [name, colourOf(name, place)]), ["Other", GREY]],
    groupOf: (node) => (groupOf(node) < 0 ? sources.length : groupOf(node)),
  };
}

/** `sources()` gives them as last read, or null for a ledger. */
export const moreColourings = (sources) => ({
  type: { label: "Type", over: byType },
  ...(sources() && { origin: { label: "Source", over: () => bySource(sources()) } }),
});

export const usualColouring = (sources, { colours, kinds }) => {
  if (sources?.length > 1) return "origin";
  const isOfType = (name) => !kinds.includes(name) && name !== sources?.[0].name;
  return Object.keys(colours).some(isOfType) ? "type" : "kind";
};
