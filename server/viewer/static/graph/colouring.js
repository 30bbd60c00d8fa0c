// The ways to colour nodes. Each puts a node in a group, whose colour is a variable of the theme.

import { capital, kindName, words } from "../format.js";

const KINDS = [
  "entity",
  "fact",
  "memory",
  "decision",
  "attempt",
  "todo",
  "todo_list",
  "reminder",
  "summary",
  "turn",
];
const SOURCES = ["production_verified", "human_confirmed", "tool_observed", "agent_claimed"];
const TRUST_FLOORS = [0.75, 0.5, 0.25, 0];
const GREY = "--kind-turn";

const position = (names, name) => (names.includes(name) ? names.indexOf(name) : names.length);

export const COLOURINGS = {
  kind: {
    label: "Kind",
    groups: [...KINDS.map((kind) => [kindName(kind), `--kind-${kind}`]), ["Other", "--kind-other"]],
    groupOf: (node) => position(KINDS, node.kind),
  },
  source: {
    label: "Source class",
    groups: [
      ...SOURCES.map((name, rank) => [capital(words(name)), `--rank-${rank}`]),
      ["None", GREY],
    ],
    groupOf: (node) => position(SOURCES, node.source_class),
  },
  trust: {
    label: "Trust",
    groups: [
      ...["75% or more", "50 to 75%", "25 to 50%", "Under 25%"].map((name, rank) => [
        name,
        `--rank-${rank}`,
      ]),
      ["Not rated", GREY],
    ],
    groupOf: (node) =>
      typeof node.trust === "number" ? TRUST_FLOORS.findIndex((floor) => node.trust >= floor) : 4,
  },
  coverage: {
    label: "Recall coverage",
    groups: [
      ["Reached", "--rank-0"],
      ["Never reached", "--rank-3"],
      ["Not measured", GREY],
    ],
    groupOf: (node, measured) => {
      const isReached = measured?.isReached(node);
      return isReached === undefined ? 2 : isReached ? 0 : 1;
    },
  },
};
