// A force layout that works in slices, so that the page stays responsive while it settles.

import { Octree } from "./octree.js";
import { placeRim, seatsFor } from "./rim.js";
import { seedBeside, seedPositions } from "./seed.js";

const STEPS = 160;
const COLD = 0.01;
const REPULSION = 42;
const GRAVITY = 0.07;
const FRICTION = 0.62;
const LINK_LENGTH = 16;
// Nodes can be fitted in around fixed ones only so often before the picture tangles.
const FEW_ADDED = 40;
const NODES_PER_SLICE = 256;

export class Layout {
  #isFixed;
  #least = { inner: 0, reach: 0 };

  /** `earlier` is {layout, was}: the layout before the graph changed, and each node's number in it. */
  constructor(model, dimensions, earlier) {
    this.model = model;
    this.dimensions = dimensions;
    this.position = seedPositions(model, dimensions);
    this.velocity = new Float32Array(this.position.length);
    this.#isFixed = new Uint8Array(model.nodes.length);
    this.seats = seatsFor(model.unlinked);
    this.added = 0;
    this.isSettled = false;
    // A small graph has room for its labels, so its links are longer.
    this.linkLength = LINK_LENGTH + 45 / (1 + model.linked.length / 150);
    if (earlier) this.#continueFrom(earlier);
    this.#placeRim();
    this.work = this.#settle();
  }

  #continueFrom({ layout, was }) {
    const { linked, unlinked, nodes } = this.model;
    const kept = linked.filter((node) => was[node] >= 0 && !layout.seats.has(was[node]));
    const seatOf = (node) => layout.seats.get(was[node]);
    const added = nodes.length - kept.length - unlinked.filter(seatOf).length;
    if (added > Math.max(FEW_ADDED, nodes.length / 2)) return;
    for (const node of kept)
      this.position.set(layout.position.subarray(3 * was[node], 3 * was[node] + 3), 3 * node);
    seedBeside(this.model, this.dimensions, this.position, kept, layout.core);
    if (layout.added + added > Math.max(FEW_ADDED, nodes.length / 2)) return;
    this.added = layout.added + added;
    this.seats = seatsFor(unlinked, seatOf);
    this.#least = { inner: layout.inner, reach: layout.reach };
    for (const node of kept) this.#isFixed[node] = layout.isSettled || layout.#isFixed[was[node]];
  }

  advance(milliseconds) {
    const deadline = performance.now() + milliseconds;
    while (!this.isSettled && performance.now() < deadline) this.isSettled = this.work.next().done;
  }

  *#settle() {
    const { linked } = this.model;
    const repulsion = REPULSION * (this.linkLength / LINK_LENGTH) ** 0.75;
    const tree = new Octree(linked);
    const free = linked.filter((node) => !this.#isFixed[node]);
    for (let step = 0; step < STEPS && free.length; step++) {
      const heat = COLD ** ((step / STEPS) ** 1.5);
      tree.build(this.position);
      for (let at = 0; at < linked.length; at++) {
        if (at % NODES_PER_SLICE === 0) yield;
        const node = tree.members[at];
        if (!this.#isFixed[node]) tree.repel(node, repulsion * heat, this.velocity);
      }
      this.#pullLinks(heat);
      this.#move(free, heat);
      this.#placeRim();
    }
  }

  #pullLinks(heat) {
    const { position, velocity } = this;
    const { links, neighbours, radius } = this.model;
    const gap = new Float32Array(3);
    for (const { from, to } of links) {
      for (let axis = 0; axis < 3; axis++) {
        const [a, b] = [3 * from + axis, 3 * to + axis];
        gap[axis] = position[b] + velocity[b] - position[a] - velocity[a];
      }
      const length = Math.sqrt(gap[0] ** 2 + gap[1] ** 2 + gap[2] ** 2) || 1;
      const fromLinks = neighbours[from].length;
      const toLinks = neighbours[to].length;
      // The end with fewer links gives way, which keeps hubs steady.
      const [isFromFixed, isToFixed] = [this.#isFixed[from], this.#isFixed[to]];
      if (isFromFixed && isToFixed) continue;
      const share = isFromFixed ? 1 : isToFixed ? 0 : fromLinks / (fromLinks + toLinks);
      const stretch = (length - this.linkLength - radius[from] - radius[to]) / length;
      const pull = (stretch * heat) / Math.min(fromLinks, toLinks);
      for (let axis = 0; axis < 3; axis++) {
        velocity[3 * to + axis] -= gap[axis] * pull * share;
        velocity[3 * from + axis] += gap[axis] * pull * (1 - share);
      }
    }
  }

  #move(free, heat) {
    const { position, velocity } = this;
    const { linked } = this.model;
    for (let axis = 0; axis < this.dimensions; axis++) {
      let centre = 0;
      if (free.length === linked.length)
        for (const node of linked) centre += position[3 * node + axis] / linked.length;
      for (const node of free) {
        const at = 3 * node + axis;
        velocity[at] = (velocity[at] - position[at] * GRAVITY * heat) * FRICTION;
        position[at] += velocity[at] - centre;
      }
    }
  }

  #placeRim() {
    const { position } = this;
    this.core = 40;
    for (const node of this.model.linked) {
      const distance = Math.hypot(
        position[3 * node],
        position[3 * node + 1],
        position[3 * node + 2],
      );
      this.core = Math.max(this.core, distance);
    }
    Object.assign(
      this,
      placeRim(position, this.seats, this.dimensions, this.core, this.#least.inner),
    );
    // A graph that shrinks does not zoom in.
    this.reach = Math.max(this.reach, this.#least.reach);
  }
}
