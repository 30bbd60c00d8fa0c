// Labels, the most important first, wherever they cover neither one another nor a large node.

import { cut, words } from "../format.js";

const LINE = 15;
const MOST_CANDIDATES = 250;
const MOST_OBSTACLES = 400;
const SMALLEST_OBSTACLE = 4;
const PIXELS_PER_LABEL = 20_000;

function createPlacer(context, scene, nodes) {
  const { screen, size, theme, width, height, left } = scene;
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
    y > LINE &&
    y < height - LINE &&
    !taken.some(
      (box) => Math.abs(box.x - x) < box.half + half && Math.abs(box.y - y) < box.tall + LINE / 2,
    );

  /** `places` gives the centres to try, for a label of this half width. */
  return (text, colour, places) => {
    const half = context.measureText(text).width / 2 + 5;
    const place = places(half).find((one) => isFree(one, half));
    if (!place) return false;
    const [x, y] = place;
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

export function paintLabels(context, scene, visible) {
  const { model, lit, marked, theme } = scene;
  const prominent = lit ? visible.filter((node) => lit.has(node)) : visible;
  const place = createPlacer(context, scene, prominent);
  Object.assign(context, { textAlign: "center", textBaseline: "middle" });
  const first = new Set([scene.selected, ...marked].filter((node) => scene.isShown[node]));
  const isTurn = (node) => model.nodes[node].kind === "turn";
  const rest = prominent.filter((node) => lit || !isTurn(node) || visible.length < 30);
  let room =
    Math.min((scene.width * scene.height) / PIXELS_PER_LABEL, 70) *
    (visible.length > 1500 ? 0.5 : 1);
  for (const node of new Set([...first, ...rest.slice(0, MOST_CANDIDATES)])) {
    const isFirst = first.has(node);
    const isQuiet = !isFirst && (isTurn(node) || !model.neighbours[node].length);
    context.font = `${isFirst ? 600 : isQuiet ? 400 : 500} 11.5px ${theme.font}`;
    const text = cut(model.nodes[node].label, isFirst ? 34 : 26);
    if (place(text, isQuiet ? "--muted" : "--text", placesAround(scene, node, isFirst ? 6 : 2)))
      room--;
    if (room <= 0) break;
  }
  paintLinkTypes(context, scene, place);
}
