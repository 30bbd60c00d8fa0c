// The graph, on the server's data.

import { call, request } from "../api.js";
import { download } from "../dom.js";
import { EXPLORER_PARAMS, createExplorer } from "../graph/explorer.js";
import { go, readingOf } from "../route.js";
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
    const read = () =>
      call("graph", { kinds: about.node_kinds, evidence: true, max_nodes: MOST_NODES, ...reading });
    const reply = await read();
    if (!reply.nodes.length) {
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
      ask: (query) => ask(query, reading, about.node_kinds),
      path: (start, end) => path(start, end, reading),
      reached: (nodes) => measureReach(reading, nodes, params.probe),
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
