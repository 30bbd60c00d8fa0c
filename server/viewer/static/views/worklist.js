// What needs tidying.

import { call } from "../api.js";
import { command } from "../commands.js";
import { download, h } from "../dom.js";
import { count, number, percent, scopeText } from "../format.js";
import { filterOf } from "../route.js";
import {
  actionButton,
  emptyState,
  pageHead,
  paged,
  prose,
  recordRow,
  stat,
  withNames,
} from "../widgets.js";
import { trendTable } from "./trend.js";

const WHOLE_CHECKLIST = 1000;
// Each section's title, its advice, and how to say a task's score.
const SECTIONS = {
  conflicts: [
    "Conflicts",
    "A weaker source contradicts a stronger one. Find out which is right.",
    null,
  ],
  moved_on: [
    "The code has moved on",
    "These cite code that has changed. Check each against the code.",
    (score) => (score ? "its code has changed" : "its code is gone"),
  ],
  duplicates: [
    "Likely duplicates",
    "These have much the same name.",
    (score) => `${percent(score)} alike`,
  ],
  twin_keys: [
    "Likely twin keys",
    "These keys may name one thing, so that a new value would replace only one of them.",
    (score) => `${percent(score)} alike`,
  ],
  stale: [
    "Stale facts",
    "Nobody has confirmed these for a while. Check each.",
    (score) => `trust ${percent(score)}`,
  ],
  hubs: [
    "Hubs",
    "So much is linked to these that narrower entities may serve better. No one command splits a hub: move some of its relations with `link` and `unlink`.",
    (score) => count(score, "neighbour"),
  ],
  islands: [
    "Islands",
    "These are linked only among themselves. The command joins them to the best connected record: change its `--type` and `--object` to suit.",
    (score) => count(score, "record"),
  ],
  unlinked: [
    "Without a relation",
    "Nothing is linked to these, which may be fine. Change the command's `--type` and `--object` to suit.",
    null,
  ],
};

function task(name, { nodes, score, scope, fixes }, path) {
  const say = SECTIONS[name][2];
  const note = (node, at) =>
    name === "conflicts"
      ? `${at ? "stronger" : "current"}: ${node.source_class.replace("_", " ")}`
      : !at && say && score !== null && say(score);
  return h(
    "li.task",
    nodes.map((node, at) => recordRow(node, h("small.muted", note(node, at)))),
    h("small.muted", h("bdi.scope", scopeText(scope))),
    path !== null &&
      fixes.map((fix) => command(withNames(fix.when), fix.operation, fix.arguments, path)),
  );
}

export const worklist = {
  title: "Worklist",
  async render(params, app) {
    // A note that nothing links to is worth knowing of. A ledger's memories are rarely linked.
    const kinds = app.about.in_place ? ["entity", "memory"] : undefined;
    const survey = (paging) =>
      call("worklist", { ...filterOf(params), kinds, limit: 10, ...paging });
    const found = await survey({ trend: true });
    const titles = Object.entries(SECTIONS).map(([name, [title]]) => [name, title]);
    const trend = trendTable(found.trend, Object.fromEntries(titles));
    const path = app.about.in_place ? null : (await app.info)?.path;
    const save = async () => {
      const { markdown } = await survey({ limit: WHOLE_CHECKLIST, trend: true });
      download("worklist.md", new Blob([markdown]));
    };
    const head = pageHead(
      "Worklist",
      app.about.in_place
        ? "What needs tidying. The viewer changes nothing: edit the source, and this list follows."
        : "What needs tidying. The viewer changes nothing: copy the command that fits, or leave it to an agent.",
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
          trend,
        ),
      };
    }
    const sections = Object.entries(SECTIONS);
    // All but the first sentence is about commands, which change a ledger and never a source.
    const adviceFor = (advice) => (app.about.in_place ? advice.split(/(?<=\.) /)[0] : advice);
    const section = ([name, [title, advice]]) =>
      found[name].total > 0 &&
      h(
        "section.card.item",
        h("div", h("h2", title), h("small.muted", prose(adviceFor(advice)))),
        paged(
          h("ul"),
          found[name],
          async (offset) => (await survey({ offset, limit: 50 }))[name],
          (one) => task(name, one, path),
        ),
      );
    const stats = sections.map(([name, [title]]) =>
      stat(number(found[name].total), title, found[name].total ? undefined : "plain"),
    );
    return { element: h("div.page", head, h("div.stats", stats), trend, sections.map(section)) };
  },
};
