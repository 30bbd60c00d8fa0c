// A force layout that works in slices, so that the page stays responsive while it settles.

import { Octree } from "./octree.js";
import { seedPositions } from "./seed.js";

const STEPS = 160;
const COLD = 0.01;
const REPULSION = 42;
const GRAVITY = 0.07;
const FRICTION = 0.62;
const LINK_LENGTH = 16;
const RIM_GAP = 15;
const NODES_PER_SLICE = 256;

export class Layout {
  constructor(model, dimensions) {
    this.model = model;
    this.dimensions = dimensions;
    this.position = seedPositions(model, dimensions);
    this.velocity = new Float32Array(this.position.length);
    this.isSettled = false;
    // A small graph has room for its labels, so its links are longer.
    this.linkLength = LINK_LENGTH + 45 / (1 + model.linked.length / 150);
    this.#placeRim();
    this.work = this.#settle();
  }

  advance(milliseconds) {
    const deadline = performance.now() + milliseconds;
    while (!this.isSettled && performance.now() < deadline) this.isSettled = this.work.next().done;
  }

  *#settle() {
    const { linked } = this.model;
    const repulsion = REPULSION * (this.linkLength / LINK_LENGTH) ** 0.75;
    const tree = new Octree(linked);
    for (let step = 0; step < STEPS; step++) {
      const heat = COLD ** ((step / STEPS) ** 1.5);
      tree.build(this.position);
      for (let at = 0; at < linked.length; at++) {
        if (at % NODES_PER_SLICE === 0) yield;
        tree.repel(tree.members[at], repulsion * heat, this.velocity);
      }
      this.#pullLinks(heat);
      this.#move(heat);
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
      const share = fromLinks / (fromLinks + toLinks);
      const stretch = (length - this.linkLength - radius[from] - radius[to]) / length;
      const pull = (stretch * heat) / Math.min(fromLinks, toLinks);
      for (let axis = 0; axis < 3; axis++) {
        velocity[3 * to + axis] -= gap[axis] * pull * share;
        velocity[3 * from + axis] += gap[axis] * pull * (1 - share);
      }
    }
  }

  #move(heat) {
    const { position, velocity } = this;
    const { linked } = this.model;
    for (let axis = 0; axis < this.dimensions; axis++) {
      let centre = 0;
      for (const node of linked) centre += position[3 * node + axis] / linked.length;
      for (const node of linked) {
        const at = 3 * node + axis;
        velocity[at] = (velocity[at] - position[at] * GRAVITY * heat) * FRICTION;
        position[at] += velocity[at] - centre;
      }
    }
  }

  /** Unlinked records circle the rest, in as many rings as they need. */
  #placeRim() {
    const { position } = this;
    const { linked, unlinked } = this.model;
    let reach = 40;
    for (const node of linked) {
      reach = Math.max(
        reach,
        Math.hypot(position[3 * node], position[3 * node + 1], position[3 * node + 2]),
      );
    }
    const inner = Math.max(reach * 1.06 + 24, RIM_GAP * Math.sqrt(unlinked.length) * 0.6);
    const rings = Math.ceil((unlinked.length * RIM_GAP) / (2 * Math.PI * inner));
    const upright = this.dimensions === 3 ? 2 : 1;
    unlinked.forEach((node, order) => {
      const angle = (2 * Math.PI * order) / unlinked.length - Math.PI / 2;
      const distance = inner + (order % rings) * RIM_GAP;
      position[3 * node] = distance * Math.cos(angle);
      position[3 * node + upright] = distance * Math.sin(angle);
    });
    this.rim = rings ? inner + ((rings - 1) * RIM_GAP) / 2 : 0;
    this.reach = rings ? inner + rings * RIM_GAP : reach + 20;
  }
}
