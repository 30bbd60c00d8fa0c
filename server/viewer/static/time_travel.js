// The controls above every view: the two time axes, and the project.

import { fill, h } from "./dom.js";
import { parseTime } from "./format.js";
import { icon } from "./icons.js";
import { go, route } from "./route.js";

const AXES = [
  ["as_of", "True at", "as_of: what was true at this time (UTC)"],
  ["known_at", "Known at", "known_at: what the ledger knew at this time (UTC)"],
];

function inputValue(text) {
  const time = parseTime(/^\d+$/.test(text) ? "" : text);
  return Number.isNaN(time.getTime()) ? "" : time.toISOString().slice(0, 16);
}

function insteadOfTime(given, params) {
  if (given) return /^\d+$/.test(given) ? `Event ${given}` : "Not a time";
  // Alone, `known_at` gives the answer that the ledger gave then.
  return params.known_at ? "The same time" : "Now";
}

function axisInput(name) {
  const input = h("input", { type: "datetime-local", name, max: "9999-12-31T23:59" });
  // While a year is being typed, it passes through 0002, 0020 and 0202.
  input.addEventListener("change", () => {
    if (!input.value.startsWith("0") && !input.validity.badInput) go({ [name]: input.value });
  });
  // A time that was left half typed is not the one that is shown.
  input.addEventListener("blur", () => (input.value = inputValue(route().params[name] ?? "")));
  return input;
}

export function createTimeTravel() {
  const inputs = Object.fromEntries(AXES.map(([name]) => [name, axisInput(name)]));
  const back = h("button", { onclick: () => go({ as_of: null, known_at: null }) }, "Back to now");
  const status = h("span.grow");
  const project = h("select", {
    "aria-label": "Project",
    hidden: true,
    onchange: () => go({ project: project.value }),
  });
  const element = h(
    "div.time-travel",
    { role: "group", "aria-label": "Time travel" },
    icon("clock"),
    status,
    AXES.map(([name, label, title]) => h("label", { title }, label, inputs[name])),
    h("span.muted", "UTC"),
    back,
    project,
  );

  let [offered, described, isInTouch] = ["", "", true];

  function offerProjects(names, chosen) {
    // Refilling the list would close it under the pointer.
    if (offered === JSON.stringify([names, chosen])) return;
    offered = JSON.stringify([names, chosen]);
    const option = (value) => h("option", { value, selected: value === chosen }, value);
    const options = [...new Set([...names, chosen])].filter(Boolean).map(option);
    fill(project, h("option", { value: "" }, "All projects"), options).hidden =
      names.length < 2 && !chosen;
  }

  /** `ignored` says what the view does with a moment that it cannot follow in full. */
  function update(params, ignored) {
    const isTravelling = Boolean(params.as_of || params.known_at);
    for (const [name, input] of Object.entries(inputs)) {
      // Setting the value that it already has would interrupt typing.
      const value = inputValue(params[name] ?? "");
      if (input.value !== value) input.value = value;
      input.classList.toggle("unset", !value);
      input.parentElement.dataset.unset = insteadOfTime(params[name], params);
    }
    element.classList.toggle("travelling", isTravelling);
    back.hidden = !isTravelling;
    described = isTravelling ? (ignored ?? "Showing another moment") : "Showing the present";
    setInTouch(isInTouch);
  }

  function setInTouch(isNow) {
    isInTouch = isNow;
    status.textContent = isInTouch ? described : "Not following the ledger";
  }

  return { element, update, offerProjects, setInTouch };
}
