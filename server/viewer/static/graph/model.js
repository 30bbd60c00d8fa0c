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
    links.push({ from, to, id: edge.id, kind: edge.kind, type: edge.type, seq: seqOf(edge.id) });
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
