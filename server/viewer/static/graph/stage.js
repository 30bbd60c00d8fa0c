// The canvas: what is on it, and when it is drawn. It draws only while something moves.

import { fill, h } from "../dom.js";
import { count, cut, kindName } from "../format.js";
import { Camera } from "./camera.js";
import { KEYS_HELP } from "./gestures.js";
import { Layout } from "./layout.js";
import { earlierNodes } from "./model.js";
import { paint, readTheme } from "./painter.js";

const LAYOUT_MILLISECONDS = 9;
const HEAD_START_MILLISECONDS = 150;
const REST_MILLISECONDS = 150;
const SPIN_PIXELS = 0.35;

export class Stage {
  camera = new Camera();
  canvas = h("canvas", { tabindex: "0", role: "application", "aria-label": KEYS_HELP });
  tip = h("div.tip", { role: "status", hidden: true });
  hiddenGroups = new Set();
  isSpinning = false;
  #layouts = new Map();
  #frame = 0;
  #wanted = null;
  #pose = "";
  #movedAt = 0;
  #drawnAt = 0;
  #dark = matchMedia("(prefers-color-scheme: dark)");
  #isStill = matchMedia("(prefers-reduced-motion: reduce)").matches;
  #observer = new ResizeObserver(() => this.#resize());
  #restyle = () => this.set({ theme: readTheme(this.canvas) });

  /** `covered` says how many pixels are under controls: {left, top, bottom}. */
  constructor(model, covered) {
    this.covered = covered;
    this.context = this.canvas.getContext("2d", { alpha: false });
    this.scene = { camera: this.camera, labelSides: new Map(), until: Infinity };
    this.#hold(model);
    this.#observer.observe(this.canvas);
    this.#dark.addEventListener("change", this.#restyle);
  }

  #hold(model) {
    const total = model.nodes.length;
    this.eased = new Float32Array(3 * total);
    Object.assign(this.scene, {
      model,
      screen: new Float32Array(3 * total),
      size: new Float32Array(total),
      isShown: new Uint8Array(total),
      selected: -1,
      pointed: -1,
      marked: new Set(),
      lit: null,
      litLinks: [],
    });
  }

  /** A newer graph. The camera stays, and so does each node that was there before. */
  setModel(model) {
    const { eased, scene } = this;
    const { pointed } = scene;
    const was = earlierNodes(model, scene.model);
    this.point(-1);
    this.#hold(model);
    for (const [dimensions, layout] of this.#layouts)
      this.#layouts.set(dimensions, new Layout(model, dimensions, { layout, was }));
    const layout = this.#layouts.get(this.dimensions);
    this.eased.set(layout.position);
    was.forEach(
      (old, node) => old >= 0 && this.eased.set(eased.subarray(3 * old, 3 * old + 3), 3 * node),
    );
    const wanted = this.#wanted?.map((old) => was.indexOf(old)).filter((node) => node >= 0);
    this.#wanted = wanted?.length ? wanted : null;
    this.set({ layout });
    if (pointed >= 0) this.point(was.indexOf(pointed));
  }

  dispose() {
    cancelAnimationFrame(this.#frame);
    this.#frame = -1;
    this.#observer.disconnect();
    this.#dark.removeEventListener("change", this.#restyle);
  }

  get dimensions() {
    return this.scene.layout?.dimensions;
  }

  setDimensions(dimensions) {
    if (dimensions === this.dimensions) return;
    if (!this.#layouts.has(dimensions))
      this.#layouts.set(dimensions, new Layout(this.scene.model, dimensions));
    const layout = this.#layouts.get(dimensions);
    layout.advance(HEAD_START_MILLISECONDS);
    this.isSpinning = dimensions === 3 && !this.#isStill;
    this.camera.fit();
    this.set({ layout });
  }

  set(changes) {
    Object.assign(this.scene, changes);
    if ("layout" in changes || "lit" in changes) this.scene.labelSides.clear();
    this.redraw();
  }

  /** Bring these nodes into view, and keep them there until the layout has settled. */
  reveal(nodes) {
    this.#wanted = nodes.length ? nodes : null;
    if (nodes.length) this.isSpinning = false;
    else this.camera.fit();
    this.redraw();
  }

  nodeAt(x, y) {
    const { screen, size, isShown } = this.scene;
    let [nearest, best] = [-1, 6];
    for (let node = 0; node < size.length; node++) {
      const gap = Math.hypot(screen[3 * node] - x, screen[3 * node + 1] - y) - size[node];
      if (isShown[node] && gap < best) [nearest, best] = [node, gap];
    }
    return nearest;
  }

  point(pointed) {
    if (pointed === this.scene.pointed) return;
    const { nodes, neighbours } = this.scene.model;
    const node = nodes[pointed];
    this.tip.hidden = !node;
    this.canvas.classList.toggle("pointing", Boolean(node));
    if (node) {
      const about = `${kindName(node.kind)} · ${count(neighbours[pointed].length, "link")}`;
      fill(
        this.tip,
        h("small.muted", about),
        this.scene.hasLabels && h("bdi", cut(node.label, 140)),
      );
    }
    this.set({ pointed });
  }

  /** Point at the next record: among those that are lit, or else the best connected first. */
  step(direction) {
    const { model, lit, isShown, pointed } = this.scene;
    const order = [...(lit ?? model.byWeight)].filter((node) => isShown[node]);
    if (!order.length) return;
    const at = order.indexOf(pointed);
    const next = order.at(at < 0 ? Math.min(direction, 0) : (at + direction) % order.length);
    this.point(next);
    this.reveal([next]);
  }

  redraw() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#draw();
    });
  }

  #resize() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    Object.assign(this.canvas, {
      width: width * devicePixelRatio,
      height: height * devicePixelRatio,
    });
    this.context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(this.scene, { width, height, theme: readTheme(this.canvas) });
    this.#draw();
  }

  /** Nodes follow the layout smoothly, however unevenly it works. Returns whether they still move. */
  #ease() {
    const { eased } = this;
    const { position, reach } = this.scene.layout;
    const rate = this.#isStill ? 1 : 0.22;
    let farthest = 0;
    for (let at = 0; at < eased.length; at++) {
      const gap = position[at] - eased[at];
      eased[at] += gap * rate;
      farthest = Math.max(farthest, Math.abs(gap));
    }
    return farthest > reach / 1000;
  }

  #project() {
    const { camera, scene } = this;
    const { model, layout, screen, size, isShown, groupOf, width, height, until } = scene;
    const { left, top, bottom } = this.covered();
    Object.assign(scene, { left, top, bottom });
    camera.frame = {
      x: (left + width) / 2,
      y: (top + height - bottom) / 2,
      half: Math.max(Math.min(width - left - 30, height - top - bottom) / 2, 40),
    };
    camera.project(this.eased, layout, screen);
    // Dots grow more slowly than distances, so zooming in separates them.
    const scale = Math.min((camera.pixels / layout.reach) ** 0.8, 1.7);
    for (let node = 0; node < size.length; node++) {
      const least = scene.marked.has(node) ? 4.5 : scene.lit?.has(node) ? 2.5 : 0.9;
      size[node] = Math.max(model.radius[node] * scale * screen[3 * node + 2], least);
      isShown[node] = model.nodes[node].seq <= until && !this.hiddenGroups.has(groupOf[node]);
    }
  }

  #draw() {
    const { camera, scene } = this;
    const { layout, screen, pointed } = scene;
    if (!scene.width || !layout || !scene.groupOf) return;
    // Where frames are slow anyway, a fixed slice would take very long to settle.
    const sinceLast = performance.now() - this.#drawnAt;
    layout.advance(Math.min(Math.max(sinceLast, LAYOUT_MILLISECONDS), 5 * LAYOUT_MILLISECONDS));
    const isMoving = this.#ease() || !layout.isSettled;
    if (this.isSpinning && pointed < 0) camera.turn(SPIN_PIXELS, 0);
    camera.glide(this.#isStill);
    this.#project();
    if (this.#wanted) {
      const closest = Math.max(1.15, (0.9 * layout.reach) / camera.frame.half);
      camera.show(
        this.#wanted.map((node) => [screen[3 * node], screen[3 * node + 1]]),
        closest,
      );
      if (!isMoving) this.#wanted = null;
    }
    const pose = [camera.zoom, camera.panX, camera.panY, camera.yaw, camera.pitch].join();
    this.#drawnAt = performance.now();
    if (isMoving || pose !== this.#pose) [this.#pose, this.#movedAt] = [pose, this.#drawnAt];
    scene.isHurried = this.#drawnAt - this.#movedAt < REST_MILLISECONDS;
    if (isMoving) scene.labelSides.clear();
    paint(this.context, scene);
    if (pointed >= 0) {
      const x = Math.min(screen[3 * pointed] + 14, scene.width - 290);
      this.tip.style.translate = `${x}px ${Math.min(screen[3 * pointed + 1] + 14, scene.height - 110)}px`;
    }
    this.canvas.ariaBusy = String(isMoving || Boolean(camera.goal));
    if (scene.isHurried || camera.goal) this.redraw();
  }

  /** The user has taken the camera. */
  release() {
    this.#wanted = null;
    this.isSpinning = false;
  }
}
