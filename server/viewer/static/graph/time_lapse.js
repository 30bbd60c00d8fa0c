// Replays the graph in the order that its records were written.

import { fill, h } from "../dom.js";
import { moment, number } from "../format.js";
import { icon } from "../icons.js";

const MILLISECONDS = 10_000;

export function createTimeLapse(stage) {
  const order = stage.scene.model.nodes.toSorted((a, b) => a.seq - b.seq);
  const total = order.length;
  const slider = h("input.grow", {
    type: "range",
    min: 1,
    max: total,
    value: total,
    "aria-label": "Records shown",
  });
  const caption = h("span.caption");
  const button = h("button.square", { onclick: () => (frame ? stop() : play()) });
  let frame = 0;

  function show(shown) {
    const newest = order[shown - 1];
    slider.value = shown;
    caption.textContent = `${number(shown)} of ${number(total)} · ${moment(newest.recorded_at)}`;
    stage.set({ until: shown === total ? Infinity : newest.seq });
  }

  function stop() {
    cancelAnimationFrame(frame);
    frame = 0;
    fill(button, icon("play")).ariaLabel = button.title = "Play the time-lapse";
  }

  function play() {
    const first = slider.valueAsNumber === total ? 1 : slider.valueAsNumber;
    const began = performance.now();
    const advance = () => {
      const grown = (total * (performance.now() - began)) / Math.min(MILLISECONDS, total * 300);
      show(Math.min(first + Math.floor(grown), total));
      if (slider.valueAsNumber === total) stop();
      else frame = requestAnimationFrame(advance);
    };
    fill(button, icon("pause")).ariaLabel = button.title = "Pause the time-lapse";
    advance();
  }

  slider.addEventListener("input", () => {
    stop();
    show(slider.valueAsNumber);
  });
  stop();
  show(total);
  return { element: h("div.time-lapse.floating", button, slider, caption), stop };
}
