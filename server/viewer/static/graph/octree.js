// Barnes-Hut repulsion: a far cell of nodes pushes as one. In 2D every z is 0.

const FAR_ENOUGH = 1.1; // A cell is far when its width squared is below this times distance squared.
const LEAF_NODES = 6;
const SMALLEST_CELL = 0.01;
const SOFTENING = 30;

export class Octree {
  constructor(members) {
    this.members = Int32Array.from(members);
    // Cells in depth-first order. `after` is the next cell that is not inside this one.
    this.cells = [];
  }

  build(position) {
    let reach = 1;
    for (const node of this.members) {
      for (let axis = 0; axis < 3; axis++)
        reach = Math.max(reach, Math.abs(position[3 * node + axis]));
    }
    this.position = position;
    this.cells.length = 0;
    if (this.members.length) this.#add(0, this.members.length, 0, 0, 0, reach);
  }

  /** Move the members below `middle` on an axis to the front, and return where the rest start. */
  #split(first, end, axis, middle) {
    const { members, position } = this;
    let boundary = first;
    for (let at = first; at < end; at++) {
      const node = members[at];
      if (position[3 * node + axis] < middle) {
        members[at] = members[boundary];
        members[boundary++] = node;
      }
    }
    return boundary;
  }

  #add(first, end, x, y, z, half) {
    const { members, position, cells } = this;
    const mass = end - first;
    let [sumX, sumY, sumZ] = [0, 0, 0];
    for (let at = first; at < end; at++) {
      sumX += position[3 * members[at]];
      sumY += position[3 * members[at] + 1];
      sumZ += position[3 * members[at] + 2];
    }
    const isLeaf = mass <= LEAF_NODES || half < SMALLEST_CELL;
    const far = (4 * half * half) / FAR_ENOUGH;
    const cell = {
      x: sumX / mass,
      y: sumY / mass,
      z: sumZ / mass,
      mass,
      far,
      first,
      end,
      isLeaf,
      after: 0,
    };
    cells.push(cell);
    if (!isLeaf) this.#divide(first, end, x, y, z, half / 2, 0);
    cell.after = cells.length;
  }

  #divide(first, end, x, y, z, half, axis) {
    if (first === end) return;
    if (axis === 3) return this.#add(first, end, x, y, z, half);
    const boundary = this.#split(first, end, axis, axis === 0 ? x : axis === 1 ? y : z);
    const dx = axis === 0 ? half : 0;
    const dy = axis === 1 ? half : 0;
    const dz = axis === 2 ? half : 0;
    this.#divide(first, boundary, x - dx, y - dy, z - dz, half, axis + 1);
    this.#divide(boundary, end, x + dx, y + dy, z + dz, half, axis + 1);
  }

  repel(node, strength, velocity) {
    const { members, position, cells } = this;
    const x = position[3 * node];
    const y = position[3 * node + 1];
    const z = position[3 * node + 2];
    let pushX = 0;
    let pushY = 0;
    let pushZ = 0;
    for (let index = 0; index < cells.length;) {
      const cell = cells[index];
      const squared = (x - cell.x) ** 2 + (y - cell.y) ** 2 + (z - cell.z) ** 2;
      if (squared > cell.far) {
        const push = cell.mass / (squared + SOFTENING);
        pushX += (x - cell.x) * push;
        pushY += (y - cell.y) * push;
        pushZ += (z - cell.z) * push;
      } else if (cell.isLeaf) {
        for (let at = cell.first; at < cell.end; at++) {
          const dx = x - position[3 * members[at]];
          const dy = y - position[3 * members[at] + 1];
          const dz = z - position[3 * members[at] + 2];
          const push = 1 / (dx * dx + dy * dy + dz * dz + SOFTENING);
          pushX += dx * push;
          pushY += dy * push;
          pushZ += dz * push;
        }
      } else {
        index++;
        continue;
      }
      index = cell.after;
    }
    velocity[3 * node] += pushX * strength;
    velocity[3 * node + 1] += pushY * strength;
    velocity[3 * node + 2] += pushZ * strength;
  }
}
