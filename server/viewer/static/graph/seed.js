// Where nodes start: each island as a radial tree, so that the forces have little to untangle.

import { reachedFrom } from "./model.js";

const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const SPACING = 22;

/** The same graph always gets the same picture. */
const jitter = (seed) => (Math.abs(Math.sin(seed * 12.9898) * 43758.5453) % 1) - 0.5;

function islandsOf(model) {
  const seen = new Set();
  const islands = [];
  for (const root of model.byWeight) {
    if (seen.has(root) || !model.neighbours[root].length) continue;
    const parents = reachedFrom(model, root);
    for (const node of parents.keys()) seen.add(node);
    islands.push(parents);
  }
  return islands.sort((a, b) => b.size - a.size);
}

/** Each node gets a slice of its parent's angle, in proportion to all that hangs from it. */
function fanOut(parents) {
  const order = [...parents.keys()];
  const places = new Map(order.map((node) => [node, { size: 1, depth: 0, start: 0, used: 0.5 }]));
  for (const node of order.slice(1).reverse())
    places.get(parents.get(node)).size += places.get(node).size;
  for (const node of order.slice(1)) {
    const [place, parent] = [places.get(node), places.get(parents.get(node))];
    Object.assign(place, { depth: parent.depth + 1, start: parent.start + parent.used });
    parent.used += place.size;
  }
  return places;
}

export function seedPositions(model, dimensions) {
  const position = new Float32Array(3 * model.nodes.length);
  let placed = 0;
  islandsOf(model).forEach((parents, island) => {
    const places = fanOut(parents);
    const deepest = [...places.values()].at(-1).depth;
    const away = island ? SPACING * Math.sqrt(placed + parents.size) : 0;
    const [x, y] = [away * Math.cos(island * GOLDEN_ANGLE), away * Math.sin(island * GOLDEN_ANGLE)];
    for (const [node, { size, depth, start }] of places) {
      const angle = (2 * Math.PI * (start + size / 2)) / parents.size;
      const distance = (SPACING * Math.sqrt(parents.size) * depth) / deepest;
      position[3 * node] = x + distance * Math.cos(angle) + jitter(node + 0.1) * SPACING;
      position[3 * node + 1] = y + distance * Math.sin(angle) + jitter(node + 0.2) * SPACING;
      if (dimensions === 3) {
        const base = depth ? position[3 * parents.get(node) + 2] : 2 * away * jitter(island + 0.4);
        position[3 * node + 2] = base + jitter(node + 0.3) * SPACING * 3 * Math.sqrt(size);
      }
    }
    placed += parents.size;
  });
  return position;
}

/** Start each other linked node beside a `placed` neighbour. A new island starts inside `reach`. */
export function seedBeside(model, dimensions, position, placed, reach) {
  const done = new Set(placed);
  const spread = (starts) => {
    for (const node of starts) {
      for (const next of model.neighbours[node].filter((one) => !done.has(one))) {
        for (let axis = 0; axis < dimensions; axis++)
          position[3 * next + axis] =
            position[3 * node + axis] + jitter(next + axis / 10 + 0.1) * SPACING;
        done.add(next);
        starts.add(next);
      }
    }
  };
  spread(new Set(placed));
  for (const node of model.linked) {
    if (done.has(node)) continue;
    const angle = node * GOLDEN_ANGLE;
    position.set([0.7 * reach * Math.cos(angle), 0.7 * reach * Math.sin(angle), 0], 3 * node);
    done.add(node);
    spread(new Set([node]));
  }
}
