// The graph with its controls. The viewer and the exported file differ only in their `host`:
//
//   go(changes)        change the parameters; `update` is then called with them
//   ask(question)      resolves to {items: [{id, kind, text, reasons, nodes?}], total}, with any
//                      `lead` and `rest` to show above and below them
//   noHits             what to say when a question finds nothing
//   locate(id)         optional; resolves to a record that is not drawn, with the `nodes` for it
//   reached(nodes)     optional; resolves to {isReached(node), note}, for colouring by coverage
//   path(from, to)     optional; resolves to the records on a path beyond what is drawn, or null
//   colourings         optional; more of them, each with `over(nodes)` to give its groups
//   usual              optional; the `colour` and `labels` to use where the address has none
//   actions            more buttons for the toolbar

import { fill, h } from "../dom.js";
import { count, number } from "../format.js";
import { icon } from "../icons.js";
import { errorBox } from "../widgets.js";
import { COLOURINGS } from "./colouring.js";
import { createFocus } from "./focus.js";
import { listen } from "./gestures.js";
import { buildModel } from "./model.js";
import { Stage } from "./stage.js";
import { createTimeLapse } from "./time_lapse.js";

export const EXPLORER_PARAMS = ["q", "dim", "colour", "from", "to", "pick", "labels"];

const colouringsOf = (host) => ({ ...COLOURINGS, ...host.colourings });
// Room for the glow of a record at the graph's edge.
const MARGIN = 16;

function iconButton(name, label, onclick) {
  return h("button.square", { onclick, title: label, "aria-label": label }, icon(name));
}

function createToolbar(host) {
  const question = h("input", {
    type: "search",
    name: "q",
    placeholder: "Ask a question",
    "aria-label": "Ask a question",
    autocomplete: "off",
  });
  const ask = (event) => {
    event.preventDefault();
    host.go({ q: question.value.trim(), from: null, to: null, pick: null });
  };
  question.addEventListener("input", (event) => question.value || ask(event));
  const flat = h("button", { onclick: () => host.go({ dim: null }) }, "2D");
  const deep = h("button", { onclick: () => host.go({ dim: "3" }) }, "3D");
  const offered = Object.entries(colouringsOf(host)).filter(
    ([name]) => name !== "coverage" || host.reached,
  );
  const colour = h(
    "select",
    { "aria-label": "Colour by", onchange: () => host.go({ colour: colour.value }) },
    offered.map(([value, { label }]) => h("option", { value }, `Colour: ${label.toLowerCase()}`)),
  );
  let params = {};
  const isTracing = () => Boolean(params.pick || params.from);
  const trace = () =>
    host.go({
      q: null,
      to: null,
      record: null,
      from: isTracing() ? null : params.record,
      pick: isTracing() ? null : "1",
    });
  const path = h(
    "button",
    { onclick: trace, title: "Find the shortest path between two records" },
    icon("path"),
    "Path",
  );
  const element = h(
    "div.toolbar",
    h("form.ask.floating", { role: "search", onsubmit: ask }, icon("search"), question),
    h("div.tools", h("div.segments", flat, deep), colour, path, host.actions),
  );

  function update(next, colouring) {
    if (next.q !== params.q) question.value = next.q ?? "";
    params = next;
    flat.ariaPressed = String(params.dim !== "3");
    deep.ariaPressed = String(params.dim === "3");
    path.ariaPressed = String(isTracing());
    colour.value = colouring;
  }

  return { element, update };
}

function createLegend(stage, host) {
  const element = h("div.legend", {
    role: "group",
    "aria-label": "Colours. Press one to hide its records.",
  });
  let [current, measured, turn] = [null, null, 0];

  function entry([label, colour], group, amount) {
    const onclick = () => {
      if (!stage.hiddenGroups.delete(group)) stage.hiddenGroups.add(group);
      button.ariaPressed = String(!stage.hiddenGroups.has(group));
      stage.redraw();
    };
    const dot = h("span.dot", { style: { background: `var(${colour})` } });
    const button = h(
      "button",
      { onclick, "aria-pressed": String(!stage.hiddenGroups.has(group)) },
      dot,
      h("span.grow", { title: label }, label),
      h("span.muted", number(amount)),
    );
    return button;
  }

  function draw(name, note) {
    const colouring = colouringsOf(host)[name];
    const { groups, groupOf: groupOfNode } = colouring.over?.(stage.scene.model.nodes) ?? colouring;
    const groupOf = stage.scene.model.nodes.map((node) => groupOfNode(node, measured));
    const amounts = groups.map((_, group) => groupOf.filter((one) => one === group).length);
    stage.set({ groups, groupOf });
    fill(
      element,
      groups.map((one, group) => amounts[group] > 0 && entry(one, group, amounts[group])),
      note,
    );
  }

  /** An earlier measurement stays on screen until the next one is in. */
  async function refresh() {
    const mine = ++turn;
    if (current !== "coverage") return draw(current);
    draw(current, h("p.muted", measured?.note ?? "Measuring…"));
    const found = await host.reached(stage.scene.model.nodes).catch((error) => ({ error }));
    if (mine !== turn) return undefined;
    measured = found.error ? null : found;
    return draw(current, found.error ? errorBox(found.error) : h("p.muted", found.note));
  }

  function update(name) {
    if (name === current) return;
    [current, measured] = [name, null];
    stage.hiddenGroups.clear();
    refresh();
  }

  return { element, update, refresh };
}

function describe(model) {
  const [shown, total] = [model.nodes.length, model.total];
  const links =
    model.links.length < model.linksTotal && model.isCut
      ? `${number(model.links.length)} of ${count(model.linksTotal, "link")}`
      : count(model.links.length, "link");
  const records =
    shown < total
      ? `The ${number(shown)} best connected of ${count(total, "record")}`
      : count(shown, "record");
  const rim = model.unlinked.length
    ? ` · ${number(model.unlinked.length)} unlinked, on the rim`
    : "";
  return `${records} · ${links}${rim}`;
}

export function createExplorer(reply, host) {
  const stage = new Stage(buildModel(reply), covered);
  const focus = createFocus(stage, host);
  const toolbar = createToolbar(host);
  const legend = createLegend(stage, host);
  const timeLapse = createTimeLapse(stage);
  const move = (change) => () => {
    stage.release();
    change(stage.camera);
    stage.redraw();
  };
  const switchLabels = () => host.go({ labels: stage.scene.hasLabels ? "off" : "on" });
  const labels = h(
    "button.square",
    { onclick: switchLabels, title: "Labels", "aria-label": "Labels" },
    "Aa",
  );
  const zoom = h(
    "div.segments",
    labels,
    iconButton(
      "minus",
      "Zoom out",
      move((camera) => camera.zoomBy(1 / 1.4)),
    ),
    iconButton(
      "plus",
      "Zoom in",
      move((camera) => camera.zoomBy(1.4)),
    ),
    iconButton(
      "fit",
      "Fit the graph",
      move((camera) => camera.fit()),
    ),
  );
  const census = h("p.census.muted", describe(stage.scene.model));
  const key = h("div.key.floating", legend.element, census);
  const footer = h("div.footer", key, timeLapse.element, zoom);
  const element = h(
    "div.explorer",
    h("h1.unseen", "Graph"),
    toolbar.element,
    focus.element,
    stage.canvas,
    stage.tip,
    footer,
  );
  // The list beside the graph stops above the key, whose height depends on the colouring.
  const measure = new ResizeObserver(() => {
    element.style.setProperty("--key-height", `${key.offsetHeight}px`);
    stage.redraw();
  });
  measure.observe(key);
  measure.observe(focus.element);
  listen(stage, (node) => host.go(focus.choosing(stage.scene.model.nodes[node]?.id)));

  /** How far the controls reach into the canvas. On a narrow one they lie above and below. */
  function covered() {
    const list = focus.element;
    const top = toolbar.element.offsetTop + toolbar.element.offsetHeight + MARGIN;
    if (key.offsetWidth < footer.offsetWidth) {
      return { left: list.hidden ? 0 : list.offsetLeft + list.offsetWidth, top, bottom: 64 };
    }
    const bottom = element.offsetHeight - footer.offsetTop + MARGIN;
    return {
      left: 0,
      top: list.hidden ? top : list.offsetTop + list.offsetHeight + MARGIN,
      bottom,
    };
  }

  /** Show a newer reading of the same graph. What is still there stays where it is. */
  function replace(next) {
    stage.setModel(buildModel(next));
    census.textContent = describe(stage.scene.model);
    legend.refresh();
    timeLapse.refresh();
    return focus.refresh();
  }

  function update(params) {
    const isOffered =
      Object.hasOwn(colouringsOf(host), params.colour) &&
      (params.colour !== "coverage" || host.reached);
    const colouring = isOffered ? params.colour : (host.usual?.colour ?? "kind");
    const hasLabels = (params.labels ?? host.usual?.labels) !== "off";
    stage.set({ hasLabels });
    labels.ariaPressed = String(hasLabels);
    toolbar.update(params, colouring);
    legend.update(colouring);
    stage.setDimensions(params.dim === "3" ? 3 : 2);
    focus.update(params);
  }

  function dispose() {
    measure.disconnect();
    timeLapse.stop();
    stage.dispose();
  }

  return { element, update, dispose, replace, model: stage.scene.model };
}
