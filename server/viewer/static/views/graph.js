// The graph, on the server's data.

import { call, request } from "../api.js";
import { download } from "../dom.js";
import { EXPLORER_PARAMS, createExplorer } from "../graph/explorer.js";
import { go, readingOf } from "../route.js";
import { moreColourings, usualColouring } from "../sources/colours.js";
import { readSources } from "../sources/in_place.js";
import { askOutside, recallChoice, usesOutside } from "../sources/outside.js";
import { actionButton, emptyState } from "../widgets.js";
import { measureReach } from "./reach.js";

const MOST_NODES = 5000;
const MOST_HITS = 10;

/** A record, with the `nodes` that it is drawn on if it is not one itself. */
async function locate(id, reading, nodeKinds) {
  const { record } = await call("evidence", { id, limit: 1 });
  if (nodeKinds.includes(record.kind) && record.kind !== "entity") return record;
  // A walk follows merges. It refuses what does not hold at this moment.
  const nodeFor = (end) =>
    call("path", { start: end, end, ...reading }).then(
      ({ start }) => start.id,
      () => end,
    );
  const ends = [record.about, record.subject, record.object].filter(Boolean);
  const nodes = await Promise.all((ends.length ? ends : [id]).map(nodeFor));
  return nodes.includes(id) ? record : { ...record, nodes };
}

async function ask(query, reading, nodeKinds) {
  const found = await call("recall", { query, limit: MOST_HITS, ...reading });
  const placed = async (hit) =>
    nodeKinds.includes(hit.kind)
      ? hit
      : { ...hit, nodes: (await locate(hit.id, reading, nodeKinds)).nodes };
  return { ...found, items: await Promise.all(found.items.map(placed)) };
}

async function path(start, end, reading) {
  const found = await call("path", { start, end, ...reading });
  return found.found ? [found.start, ...found.steps.map((step) => step.node)] : null;
}

export const graph = {
  title: "Graph",
  waiting: "Reading the graph…",
  live: EXPLORER_PARAMS,
  async render(params, { about }) {
    const reading = readingOf(params);
    const isOutside = usesOutside(about, params);
    const askOwn = (query) => ask(query, reading, about.node_kinds);
    let sources = null;
    async function read() {
      const whole = { kinds: about.node_kinds, evidence: true, max_nodes: MOST_NODES };
      const found = await call("graph", { ...whole, ...reading });
      if (about.in_place) sources = await readSources();
      return found;
    }
    const reply = await read();
    if (!reply.nodes.length) {
      if (about.in_place) {
        const advice = "Nothing here holds at this moment. It is drawn as soon as something does.";
        return { element: emptyState("graph", "Nothing to draw", advice) };
      }
      const advice =
        "No record holds at this moment. Records appear here as an agent writes them, joined by what they cite and by relations.";
      return {
        element: emptyState(
          "graph",
          "Nothing to draw",
          advice,
          'tallybook remember --text "Prefers tea"',
        ),
      };
    }
    const save = async () =>
      download("tallybook-graph.html", await (await request("graph.html", reading)).blob());
    const explorer = createExplorer(reply, {
      go,
      noHits:
        "No record that holds at this moment has those words. Try fewer words, or other ones.",
      locate: (id) => locate(id, reading, about.node_kinds),
      async ask(query) {
        const found = await (isOutside
          ? askOutside(query, reading, () => askOwn(query))
          : askOwn(query));
        return { ...found, lead: [recallChoice(about, params, go), found.lead] };
      },
      path: (start, end) => path(start, end, reading),
      reached: (nodes) => measureReach(reading, nodes, params.probe, isOutside),
      colourings: moreColourings(() => sources),
      usual: { colour: usualColouring(sources, about), labels: about.hide_labels ? "off" : "on" },
      actions: actionButton(
        "Export",
        save,
        "Save the graph as one HTML file. Erasure cannot reach that copy.",
      ),
    });
    const refresh = async () => {
      const next = await read();
      return next.nodes.length > 0 && (() => explorer.replace(next));
    };
    return { ...explorer, refresh };
  },
};
