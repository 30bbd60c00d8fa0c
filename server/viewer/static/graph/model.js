// The graph as arrays: nodes are numbered, and links are pairs of numbers.

const PROMINENT = { entity: 3, decision: 3, summary: 0.5, turn: -1 };

const seqOf = (id) => Number.parseInt(id.slice(1), 10);

/** From the reply of the `graph` operation. */
export function buildModel(reply) {
  const nodes = reply.nodes.map((node) => ({ ...node, seq: seqOf(node.id) }));
  const indexOf = new Map(nodes.map((node, index) => [node.id, index]));
  const neighbours = nodes.map(() => []);
  const links = [];
  for (const edge of reply.edges) {
    const [from, to] = [indexOf.get(edge.subject), indexOf.get(edge.object)];
    if (from === undefined || to === undefined || from === to) continue;
    // An import writes all its records and then their links, but in one commit: at one time.
    const later = nodes[from].seq > nodes[to].seq ? nodes[from] : nodes[to];
    const seq =
      edge.recorded_at === later.recorded_at ? later.seq : Math.max(seqOf(edge.id), later.seq);
    links.push({ from, to, type: edge.type, seq, recorded_at: edge.recorded_at });
    neighbours[from].push(to);
    neighbours[to].push(from);
  }
  const all = nodes.map((_, index) => index);
  const weight = nodes.map((node, index) => neighbours[index].length + (PROMINENT[node.kind] ?? 0));
  return {
    nodes,
    links,
    neighbours,
    indexOf,
    total: reply.nodes_total,
    linksTotal: reply.edges_total,
    isCut: Boolean(reply.note),
    byWeight: all.toSorted((a, b) => weight[b] - weight[a]),
    linked: all.filter((index) => neighbours[index].length),
    unlinked: all
      .filter((index) => !neighbours[index].length)
      .sort((a, b) => nodes[a].kind.localeCompare(nodes[b].kind) || nodes[a].seq - nodes[b].seq),
    radius: Float32Array.from(nodes, (node, index) => {
      const base = node.kind === "turn" ? 2.6 : PROMINENT[node.kind] > 1 ? 4.6 : 3.6;
      return Math.min(base + 1.25 * Math.sqrt(neighbours[index].length), 22);
    }),
  };
}

/** For each node, its number in an earlier model, or -1. A record written anew keeps its place. */
export function earlierNodes(model, earlier) {
  // A fact goes by its key, so that a new value takes the place of the old.
  const name = ({ kind, label }) => `${kind} ${kind === "fact" ? label.split(" = ")[0] : label}`;
  const gone = Map.groupBy(
    earlier.nodes.filter((node) => !model.indexOf.has(node.id)),
    name,
  );
  const before = (node) => (earlier.indexOf.has(node.id) ? node : gone.get(name(node))?.shift());
  return model.nodes.map((node) => earlier.indexOf.get(before(node)?.id) ?? -1);
}

/** Breadth first: the nodes in the order reached, each with the node that it was reached from. */
export function reachedFrom(model, start) {
  const parents = new Map([[start, -1]]);
  for (const node of parents.keys()) {
    for (const next of model.neighbours[node]) if (!parents.has(next)) parents.set(next, node);
  }
  return parents;
}

export function shortestPath(model, from, to) {
  const parents = reachedFrom(model, to);
  if (!parents.has(from)) return null;
  const path = [];
  for (let node = from; node !== -1; node = parents.get(node)) path.push(node);
  return path;
}
