// Drawing one frame. Nodes are drawn colour by colour, and the smallest as squares, for speed.

import { paintLabels } from "./labels.js";

const TURN = 2 * Math.PI;
const MOST_ARROWS = 300;
// Above this, a moving graph shows a sample of its links, and all of them once it rests.
const MOST_MOVING_LINKS = 7000;
// Nearness below which a 3D node is drawn fainter, with its opacity.
const DEPTHS = [
  [0.9, 0.45],
  [1.04, 0.75],
  [Infinity, 1],
];
// A rasteriser slows down on one path of very many crossing shapes.
const SHAPES_PER_PATH = 64;

export function readTheme(element) {
  const style = getComputedStyle(element);
  const colours = new Map();
  const colour = (name) =>
    colours.get(name) ?? colours.set(name, style.getPropertyValue(name).trim()).get(name);
  return { colour, font: style.fontFamily };
}

function strokeLinks(context, { screen, width, height }, links) {
  let drawn = 0;
  context.beginPath();
  for (const { from, to } of links) {
    const [x, y, toX, toY] = [
      screen[3 * from],
      screen[3 * from + 1],
      screen[3 * to],
      screen[3 * to + 1],
    ];
    if (
      (x < 0 && toX < 0) ||
      (y < 0 && toY < 0) ||
      (x > width && toX > width) ||
      (y > height && toY > height)
    )
      continue;
    context.moveTo(x, y);
    context.lineTo(toX, toY);
    if (++drawn % SHAPES_PER_PATH === 0) {
      context.stroke();
      context.beginPath();
    }
  }
  context.stroke();
}

function fillArrows(context, { screen, size }, links) {
  context.fillStyle = context.strokeStyle;
  context.beginPath();
  for (const { from, to } of links.length <= MOST_ARROWS ? links : []) {
    const [dx, dy] = [screen[3 * to] - screen[3 * from], screen[3 * to + 1] - screen[3 * from + 1]];
    const length = Math.hypot(dx, dy);
    if (length < size[from] + size[to] + 16) continue;
    const [alongX, alongY] = [dx / length, dy / length];
    const [x, y] = [
      screen[3 * to] - alongX * (size[to] + 1),
      screen[3 * to + 1] - alongY * (size[to] + 1),
    ];
    context.moveTo(x, y);
    for (const side of [-3, 3])
      context.lineTo(x - alongX * 7 + alongY * side, y - alongY * 7 - alongX * side);
  }
  context.fill();
}

function paintLinks(context, scene) {
  const { model, isShown, lit, litLinks, theme, until } = scene;
  const isDrawn = (link) => isShown[link.from] && isShown[link.to] && link.seq <= until;
  const every = scene.isHurried ? Math.ceil(model.links.length / MOST_MOVING_LINKS) : 1;
  const links = model.links.filter((link, at) => at % every === 0 && isDrawn(link));
  // The more lines cross, the fainter each has to be.
  const crowding = Math.max(1, links.length / 5000, (links.length / model.nodes.length - 1) * 1.5);
  context.strokeStyle = theme.colour("--link");
  // One device pixel is the width that browsers draw fastest.
  context.lineWidth = links.length > 1500 ? 1 / devicePixelRatio : 1;
  context.globalAlpha = (lit ? 0.65 : 1) * (links.length > 1500 ? 0.42 / crowding : 0.7);
  strokeLinks(context, scene, links);
  fillArrows(context, scene, links);
  context.strokeStyle = theme.colour("--accent");
  context.lineWidth = litLinks.length > 40 ? 1 : 2;
  context.globalAlpha = 0.85;
  strokeLinks(context, scene, litLinks.filter(isDrawn));
  fillArrows(context, scene, litLinks.filter(isDrawn));
}

function fillNodes(context, { screen, size }, nodes, grow = 0) {
  for (const node of nodes) {
    const [x, y, radius] = [screen[3 * node], screen[3 * node + 1], size[node] + grow];
    if (radius < 1.6)
      context.fillRect(x - radius * 0.9, y - radius * 0.9, radius * 1.8, radius * 1.8);
    else {
      context.beginPath();
      context.arc(x, y, radius, 0, TURN);
      context.fill();
    }
  }
}

function paintGlow(context, scene, nodes) {
  context.fillStyle = scene.theme.colour("--glow");
  for (const [grow, opacity] of [
    [14, 0.1],
    [8, 0.2],
    [3, 1],
  ]) {
    context.globalAlpha = opacity;
    fillNodes(context, scene, nodes, grow);
  }
}

function paintNodes(context, scene, visible) {
  const { screen, groupOf, groups, lit, theme, layout } = scene;
  const faded = visible.length > 300 ? 0.34 : 0.6;
  // Layers from back to front: the depths, and then whatever is lit.
  const layers = [...DEPTHS, null].map(() => groups.map(() => []));
  for (const node of visible) {
    const depth =
      layout.dimensions === 3
        ? DEPTHS.findIndex(([limit]) => screen[3 * node + 2] < limit)
        : DEPTHS.length - 1;
    layers[lit?.has(node) ? DEPTHS.length : depth][groupOf[node]].push(node);
  }
  layers.forEach((layer, depth) => {
    const isLit = depth === DEPTHS.length;
    if (isLit)
      paintGlow(
        context,
        scene,
        layer.flat().filter((node) => scene.marked.has(node)),
      );
    for (let group = groups.length - 1; group >= 0; group--) {
      context.fillStyle = theme.colour(groups[group][1]);
      context.globalAlpha = isLit ? 1 : DEPTHS[depth][1] * (lit ? faded : 1);
      fillNodes(context, scene, layer[group]);
    }
  });
}

function paintRings(context, { screen, size, theme, isShown, marked }, nodes) {
  context.globalAlpha = 1;
  context.lineWidth = 2;
  context.strokeStyle = theme.colour("--text");
  for (const node of nodes.filter((one) => isShown[one])) {
    context.beginPath();
    context.arc(
      screen[3 * node],
      screen[3 * node + 1],
      size[node] + (marked.has(node) ? 6.5 : 3.5),
      0,
      TURN,
    );
    context.stroke();
  }
}

function paintRim(context, { layout, camera, theme }) {
  if (!layout.rim) return;
  const points = new Float32Array(3 * 96);
  for (let step = 0; step < 96; step++) {
    points[3 * step] = layout.rim * Math.cos((TURN * step) / 96);
    points[3 * step + layout.dimensions - 1] = layout.rim * Math.sin((TURN * step) / 96);
  }
  camera.project(points.slice(), layout, points);
  context.beginPath();
  for (let at = 0; at < points.length; at += 3) context.lineTo(points[at], points[at + 1]);
  context.closePath();
  Object.assign(context, {
    globalAlpha: 0.35,
    lineWidth: 1 / devicePixelRatio,
    strokeStyle: theme.colour("--link"),
  });
  context.stroke();
}

export function paint(context, scene) {
  const { model, screen, isShown, width, height } = scene;
  const visible = model.byWeight.filter((node) => {
    const [x, y] = [screen[3 * node], screen[3 * node + 1]];
    return isShown[node] && x > -30 && y > -30 && x < width + 30 && y < height + 30;
  });
  context.globalAlpha = 1;
  context.fillStyle = scene.theme.colour("--canvas");
  context.fillRect(0, 0, width, height);
  paintRim(context, scene);
  paintLinks(context, scene);
  paintNodes(context, scene, visible);
  paintRings(context, scene, [scene.selected, scene.pointed]);
  if (scene.hasLabels) paintLabels(context, scene, visible);
}
