// The graph, on the server's data.

import { call, request } from "../api.js";
import { download } from "../dom.js";
import { EXPLORER_PARAMS, createExplorer } from "../graph/explorer.js";
import { go, readingOf } from "../route.js";
import { actionButton, emptyState } from "../widgets.js";
import { measureReach } from "./reach.js";

const MOST_NODES = 5000;
const MOST_HITS = 10;

async function ask(query, reading, nodeKinds) {
  const found = await call("recall", { query, limit: MOST_HITS, ...reading });
  const placed = async (hit) => {
    if (nodeKinds.includes(hit.kind)) return hit;
    const { record } = await call("explain", { id: hit.id });
    return { ...hit, nodes: [record.about, record.subject, record.object] };
  };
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
    const reply = await call("graph", {
      kinds: about.node_kinds,
      evidence: true,
      max_nodes: MOST_NODES,
      ...reading,
    });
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
    let reach = null;
    return createExplorer(reply, {
      go,
      ask: (query) => ask(query, reading, about.node_kinds),
      path: (start, end) => path(start, end, reading),
      reached: async () => (reach ??= await measureReach(reading, reply.nodes)),
      actions: actionButton(
        "Export",
        save,
        "Save the graph as one HTML file. Erasure cannot reach that copy.",
      ),
    });
  },
};
