// What needs tidying.

import { call } from "../api.js";
import { download, h } from "../dom.js";
import { count, number, percent } from "../format.js";
import { filterOf } from "../route.js";
import { actionButton, emptyState, pageHead, paged, prose, recordRow, stat } from "../widgets.js";

const WHOLE_CHECKLIST = 1000;
// Each section's title, its advice, and how to say a task's score.
const SECTIONS = {
  conflicts: [
    "Conflicts",
    "A weaker source contradicts a stronger one. `confirm` the new value, or correct it.",
    null,
  ],
  moved_on: [
    "The code has moved on",
    "These cite code that has changed. Check each, then `confirm`, correct or `retract` it.",
    (score) => (score ? "its code has changed" : "its code is gone"),
  ],
  duplicates: [
    "Likely duplicates",
    "`merge` each pair, or `link` them as `distinct_from`.",
    (score) => `${percent(score)} alike`,
  ],
  twin_keys: [
    "Likely twin keys",
    "If both name one thing, `retract` one. If not, `link` them as `distinct_from`.",
    (score) => `${percent(score)} alike`,
  ],
  stale: [
    "Stale facts",
    "Nobody has confirmed these for a while. Check each, then `confirm` or `retract` it.",
    (score) => `trust ${percent(score)}`,
  ],
  hubs: [
    "Hubs",
    "So much is linked to these that narrower entities may serve better.",
    (score) => count(score, "neighbour"),
  ],
  islands: [
    "Islands",
    "These are linked only among themselves. `link` them to the rest if they belong there.",
    (score) => count(score, "record"),
  ],
  unlinked: ["Without a relation", "`link` each to something, or leave it.", null],
};

function task(name, { nodes, score }) {
  const say = SECTIONS[name][2];
  const note = (node, at) =>
    name === "conflicts"
      ? `${at ? "stronger" : "current"}: ${node.source_class.replace("_", " ")}`
      : !at && say && score !== null && say(score);
  return h(
    "li.task",
    nodes.map((node, at) =>
      recordRow({ ...node, text: node.label }, h("small.muted", note(node, at))),
    ),
  );
}

export const worklist = {
  title: "Worklist",
  async render(params) {
    const survey = (paging) => call("worklist", { ...filterOf(params), limit: 10, ...paging });
    const found = await survey({});
    const save = async () =>
      download("worklist.md", new Blob([(await survey({ limit: WHOLE_CHECKLIST })).markdown]));
    const head = pageHead(
      "Worklist",
      "What needs tidying. The viewer changes nothing: an agent or the command line does the work.",
      found.total > 0 && actionButton("Checklist", save),
    );
    if (!found.total) {
      return {
        element: h(
          "div.page",
          head,
          emptyState(
            "worklist",
            "Nothing to tidy",
            "There are no conflicts, likely duplicates, stale facts, hubs, islands or unlinked entities.",
          ),
        ),
      };
    }
    const sections = Object.entries(SECTIONS);
    const section = ([name, [title, advice]]) =>
      found[name].total > 0 &&
      h(
        "section.card.item",
        h("div", h("h2", title), h("small.muted", prose(advice))),
        paged(
          h("ul"),
          found[name],
          async (offset) => (await survey({ offset, limit: 50 }))[name],
          (one) => task(name, one),
        ),
      );
    const stats = sections.map(([name, [title]]) =>
      stat(number(found[name].total), title, found[name].total ? undefined : "plain"),
    );
    return { element: h("div.page", head, h("div.stats", stats), sections.map(section)) };
  },
};
