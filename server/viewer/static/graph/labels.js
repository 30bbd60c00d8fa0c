// Labels, the most important first, wherever they cover neither one another nor a large node.

import { cut, words } from "../format.js";

const LINE = 15;
const MOST_CANDIDATES = 250;
const MOST_OBSTACLES = 400;
const SMALLEST_OBSTACLE = 4;
const UNCROWDED = 200;
const PIXELS_PER_LABEL = 20_000;

function createPlacer(context, scene, nodes) {
  const { screen, size, theme, width, height, left, top, bottom } = scene;
  const taken = nodes
    .filter((node) => size[node] >= SMALLEST_OBSTACLE)
    .slice(0, MOST_OBSTACLES)
    .map((node) => ({
      x: screen[3 * node],
      y: screen[3 * node + 1],
      half: size[node] - 3,
      tall: size[node],
    }));
  const isFree = ([x, y], half) =>
    x > left + half &&
    x < width - half &&
    y > top - LINE / 2 &&
    y < height - bottom + LINE &&
    !taken.some(
      (box) => Math.abs(box.x - x) < box.half + half && Math.abs(box.y - y) < box.tall + LINE / 2,
    );

  /** `places` gives the centres to try, for a label of this half width. */
  return (text, colour, places, node) => {
    const half = context.measureText(text).width / 2 + 5;
    const centres = places(half);
    // A label keeps its side while it can, or it would jump about as the graph turns.
    const sides = [scene.labelSides.get(node) ?? 0, ...centres.keys()];
    const side = sides.find((one) => isFree(centres[one], half));
    if (side === undefined) return false;
    scene.labelSides.set(node, side);
    const [x, y] = centres[side];
    taken.push({ x, y, half, tall: LINE / 2 });
    context.globalAlpha = 0.8;
    context.fillStyle = theme.colour("--canvas");
    context.beginPath();
    context.roundRect(x - half + 3, y - LINE / 2, 2 * half - 6, LINE, 4);
    context.fill();
    context.globalAlpha = 1;
    context.fillStyle = theme.colour(colour);
    context.fillText(text, x, y + 0.5);
    return true;
  };
}

/** Around a node. On the rim, outwards first. */
function placesAround({ model, screen, size, camera }, node, gap) {
  const [x, y, away] = [screen[3 * node], screen[3 * node + 1], size[node] + gap];
  const outwards = Math.sign(x - camera.frame.x - camera.panX * camera.pixels) || 1;
  return (half) => {
    const upright = [
      [x, y + away + LINE / 2],
      [x, y - away - LINE / 2],
    ];
    const [outer, inner] = [outwards, -outwards].map((side) => [x + side * (away + half - 1), y]);
    return model.neighbours[node].length ? [...upright, outer, inner] : [outer, ...upright, inner];
  };
}

function paintLinkTypes(context, { litLinks, screen, isShown, theme }, place) {
  context.font = `italic 10.5px ${theme.font}`;
  for (const { from, to, type } of litLinks.length <= 16 ? litLinks : []) {
    const [x, y, toX, toY] = [
      screen[3 * from],
      screen[3 * from + 1],
      screen[3 * to],
      screen[3 * to + 1],
    ];
    const hasRoom = isShown[from] && isShown[to] && Math.hypot(toX - x, toY - y) > 70;
    if (hasRoom) place(cut(words(type), 24), "--accent", () => [[(x + toX) / 2, (y + toY) / 2]]);
  }
}

/** Turns and the rim are many and alike, so they get labels only where few nodes are in view. */
function deservesLabel({ model }, node, inView) {
  if (model.nodes[node].kind === "turn") return inView < 30;
  return model.neighbours[node].length > 0 || inView < UNCROWDED;
}

export function paintLabels(context, scene, visible) {
  const { model, lit, marked, theme } = scene;
  const litNodes = visible.filter((node) => lit?.has(node));
  const shown = lit && visible.length >= UNCROWDED ? litNodes : visible;
  const place = createPlacer(context, scene, shown);
  Object.assign(context, { textAlign: "center", textBaseline: "middle" });
  const first = new Set([scene.selected, ...marked].filter((node) => scene.isShown[node]));
  const rest = [...litNodes, ...shown.filter((node) => deservesLabel(scene, node, visible.length))];
  const share = visible.length > 1500 ? 0.5 : 1;
  let room = Math.min((scene.width * scene.height) / PIXELS_PER_LABEL, 70) * share;
  for (const node of new Set([...first, ...rest.slice(0, MOST_CANDIDATES)])) {
    const isFirst = first.has(node);
    const isQuiet = lit
      ? !lit.has(node)
      : model.nodes[node].kind === "turn" || !model.neighbours[node].length;
    context.font = `${isFirst ? 600 : isQuiet ? 400 : 500} 11.5px ${theme.font}`;
    const text = cut(model.nodes[node].label, isFirst ? 34 : 26);
    const places = placesAround(scene, node, isFirst ? 8 : 2);
    if (place(text, isQuiet ? "--muted" : "--text", places, node)) room--;
    if (room <= 0) break;
  }
  paintLinkTypes(context, scene, place);
}
