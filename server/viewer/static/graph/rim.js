// The rim: unlinked records circle the rest, in as many rings as they need.

const GAP = 15;
const TURN = 2 * Math.PI;

/** The middle of the widest gap between these angles, which it then joins. */
function takeWidestGap(angles) {
  const widths = angles.map((angle, at) => (angles[at + 1] ?? angles[0] + TURN) - angle);
  const at = widths.reduce((widest, width, one) => (width > widths[widest] ? one : widest), 0);
  const angle = angles.length ? angles[at] + widths[at] / 2 : -TURN / 4;
  angles.splice(at + 1, 0, angle);
  return angle;
}

/** A seat for each node, in order. Those in `kept` stay, and the others fill the gaps. */
export function seatsFor(nodes, kept) {
  if (!kept) {
    const even = (order) => ({ angle: (TURN * order) / nodes.length - TURN / 4, order });
    return new Map(nodes.map((node, order) => [node, even(order)]));
  }
  const angles = nodes.flatMap((node) => kept(node)?.angle ?? []).sort((a, b) => a - b);
  const seat = (node, order) => kept(node) ?? { angle: takeWidestGap(angles), order };
  return new Map(nodes.map((node, order) => [node, seat(node, order)]));
}

/** Seats them around a core of this reach. The first ring is no smaller than `least`. */
export function placeRim(position, seats, dimensions, core, least) {
  const inner = Math.max(core * 1.06 + 24, GAP * Math.sqrt(seats.size) * 0.6, least);
  const rings = Math.ceil((seats.size * GAP) / (TURN * inner));
  for (const [node, { angle, order }] of seats) {
    const distance = inner + (order % rings) * GAP;
    position.fill(0, 3 * node, 3 * node + 3);
    position[3 * node] = distance * Math.cos(angle);
    position[3 * node + dimensions - 1] = distance * Math.sin(angle);
  }
  return {
    inner,
    rim: rings ? inner + ((rings - 1) * GAP) / 2 : 0,
    reach: rings ? inner + rings * GAP : core + 20,
  };
}
