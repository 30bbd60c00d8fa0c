// Replays the graph in the order that its records were written.

import { fill, h } from "../dom.js";
import { moment, number } from "../format.js";
import { icon } from "../icons.js";

const MILLISECONDS = 10_000;

/** A step for each record, and for each link that was made later than its ends. */
function stepsOf({ nodes, links }) {
  const written = new Map([...links, ...nodes].map((one) => [one.seq, one]));
  let records = 0;
  return [...written.values()]
    .sort((a, b) => a.seq - b.seq)
    .map((one) => ({ seq: one.seq, at: one.recorded_at, records: (records += "id" in one) }));
}

export function createTimeLapse(stage) {
  let [steps, total] = [[], 0];
  const slider = h("input.grow", { type: "range", min: 1, "aria-label": "Records shown" });
  const caption = h("span.caption");
  const button = h("button.square", { onclick: () => (frame ? stop() : play()) });
  let frame = 0;

  function show(shown) {
    const { seq, at, records } = steps[shown - 1];
    slider.value = shown;
    caption.textContent = `${number(records)} of ${number(steps.at(-1).records)} · ${moment(at)}`;
    stage.set({ until: shown === total ? Infinity : seq });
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

  /** For a newer graph. A slider that was moved back stays at its moment. */
  function refresh() {
    steps = stepsOf(stage.scene.model);
    slider.max = total = steps.length;
    show(Math.max(steps.findLastIndex((step) => step.seq <= stage.scene.until) + 1, 1));
  }

  slider.addEventListener("input", () => {
    stop();
    show(slider.valueAsNumber);
  });
  stop();
  refresh();
  return { element: h("div.time-lapse.floating", button, slider, caption), stop, refresh };
}
