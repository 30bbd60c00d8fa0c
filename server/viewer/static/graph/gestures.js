// Mouse, touch and keyboard on the canvas.

const CLICK_PIXELS = 4;
const ARROWS = { ArrowLeft: [40, 0], ArrowRight: [-40, 0], ArrowUp: [0, 40], ArrowDown: [0, -40] };

export const KEYS_HELP =
  "Graph. Arrow keys move it, plus and minus zoom, 0 fits it, N and P step through the records, Enter opens one.";

function drag(stage, dx, dy, event) {
  const turns = stage.dimensions === 3 && !event.shiftKey && event.buttons !== 2;
  stage.release();
  if (turns) stage.camera.turn(dx, dy);
  else stage.camera.pan(dx, dy);
}

function listenToPointers(stage, onOpen) {
  const { canvas, camera } = stage;
  const pressed = new Map();
  let travelled = 0;
  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, [event.offsetX, event.offsetY]);
    travelled = 0;
  });
  canvas.addEventListener("pointermove", (event) => {
    const [x, y] = [event.offsetX, event.offsetY];
    const before = pressed.get(event.pointerId);
    if (!before) return stage.point(stage.nodeAt(x, y));
    const other = [...pressed.values()].find((place) => place !== before);
    const apart = (place) => Math.hypot(place[0] - other[0], place[1] - other[1]) || 1;
    pressed.set(event.pointerId, [x, y]);
    travelled += Math.hypot(x - before[0], y - before[1]);
    if (other) camera.zoomBy(apart([x, y]) / apart(before), ...other);
    else drag(stage, x - before[0], y - before[1], event);
    return stage.redraw();
  });
  canvas.addEventListener("pointerup", (event) => {
    const isClick =
      pressed.delete(event.pointerId) && travelled < CLICK_PIXELS && event.button === 0;
    if (isClick) onOpen(stage.nodeAt(event.offsetX, event.offsetY));
  });
  canvas.addEventListener("pointercancel", (event) => pressed.delete(event.pointerId));
  canvas.addEventListener("pointerleave", () => stage.point(-1));
  canvas.addEventListener(
    "contextmenu",
    (event) => stage.dimensions === 3 && event.preventDefault(),
  );
  const onWheel = (event) => {
    event.preventDefault();
    stage.release();
    camera.zoomBy(
      Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)),
      event.offsetX,
      event.offsetY,
    );
    stage.redraw();
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });
}

function listenToKeys(stage, onOpen) {
  const { canvas, camera } = stage;
  const actions = {
    "+": () => camera.zoomBy(1.3),
    "=": () => camera.zoomBy(1.3),
    "-": () => camera.zoomBy(1 / 1.3),
    0: () => camera.fit(),
    n: () => stage.step(1),
    p: () => stage.step(-1),
    Enter: () => onOpen(stage.scene.pointed),
  };
  canvas.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS) drag(stage, ...ARROWS[event.key], event);
    else if (event.key in actions) actions[event.key]();
    else return;
    event.preventDefault();
    stage.redraw();
  });
}

/** `onOpen` gets a node's number, or -1 for the background. */
export function listen(stage, onOpen) {
  listenToPointers(stage, onOpen);
  listenToKeys(stage, onOpen);
}
