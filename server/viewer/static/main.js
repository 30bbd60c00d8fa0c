// Starts the viewer, and keeps the screen in step with the address.
//
// A view has a `title` and `render(params, app)`, which resolves to {element, update?, dispose?}.
// It is rendered again when a parameter changes, except those that it lists in `live`.

import { call, request } from "./api.js";
import { fill, h } from "./dom.js";
import { createHealth } from "./health.js";
import { createPanel } from "./record/panel.js";
import { go, refreshLinks, route } from "./route.js";
import { createSidebar, signInPage } from "./shell.js";
import { createTimeTravel } from "./time_travel.js";
import { askOtherTabs, takeTokenFromAddress, token } from "./token.js";
import { audit } from "./views/audit.js";
import { coverage } from "./views/coverage.js";
import { decisions } from "./views/decisions.js";
import { erasures } from "./views/erasures.js";
import { events } from "./views/events.js";
import { graph } from "./views/graph.js";
import { worklist } from "./views/worklist.js";
import { emptyState, errorBox, loading } from "./widgets.js";

const VIEWS = { audit, graph, decisions, erasures, worklist, coverage, events };

const missing = {
  title: "Not found",
  render: async () => ({
    element: emptyState("search", "There is no such view", "Choose one from the menu."),
  }),
};

function createOutlet(app) {
  const element = h("main", { tabindex: "-1" });
  let shownKey = null;
  let shown = null;
  let turn = 0;

  async function show(name, view, params) {
    const live = ["record", ...(view.live ?? [])];
    const key = JSON.stringify([
      name,
      Object.entries(params)
        .filter(([one]) => !live.includes(one))
        .sort(),
    ]);
    if (key === shownKey) return shown?.update?.(params);
    const mine = ++turn;
    const focused = element.contains(document.activeElement) && document.activeElement.name;
    shown?.dispose?.();
    [shownKey, shown] = [key, null];
    element.ariaBusy = "true";
    fill(element, loading(view.waiting));
    const made = await view
      .render(params, app)
      .catch((error) => ({ element: h("div.page", errorBox(error)) }));
    if (mine !== turn) return made.dispose?.();
    shown = made;
    fill(element, made.element).ariaBusy = "false";
    if (focused) element.querySelector(`[name="${focused}"]`)?.focus();
    return made.update?.(route().params);
  }

  return { element, show };
}

function onShortcut(event) {
  const isTyping = event.target.closest("input, select, textarea");
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape" && route().params.record) go({ record: null });
  if (isTyping) return;
  const name = Object.keys(VIEWS)[Number(event.key) - 1];
  if (name) go({}, name);
  const field =
    event.key === "/" && document.querySelector("main input[type=search], main textarea");
  if (field) {
    event.preventDefault();
    field.focus();
  }
}

function start(about) {
  const health = createHealth();
  const app = { about, health, info: null };
  const sidebar = createSidebar(VIEWS, about);
  const time = createTimeTravel();
  const outlet = createOutlet(app);
  const panel = createPanel();
  const skip = h("button.skip", { onclick: () => outlet.element.focus() }, "Skip to the content");
  const body = h("div.workspace", outlet.element, panel.element);
  const column = h("div.column", health.element, time.element, body);
  fill(document.body, h("div.shell", skip, sidebar.element, column));

  function refresh() {
    const { view: name, params } = route();
    const view = Object.hasOwn(VIEWS, name) ? VIEWS[name] : missing;
    document.title = `${view.title} · Tallybook`;
    // A damaged ledger refuses this call, and the audit must still show.
    app.info = call("store_info").catch(() => null);
    app.info.then((info) => {
      sidebar.describe(info);
      time.offerProjects(info?.projects ?? [], route().params.project);
    });
    refreshLinks();
    sidebar.update(name);
    time.update(params, view.aboutTime);
    health.update(name, params);
    // The audit waits for the view, so as not to slow it.
    outlet.show(name, view, params).finally(health.audit);
    panel.update(params);
  }

  addEventListener("hashchange", refresh);
  addEventListener("keydown", onShortcut);
  refresh();
}

addEventListener("hashchange", () => takeTokenFromAddress() && location.reload());
takeTokenFromAddress();
if (!token()) await askOtherTabs();
try {
  start(await (await request("about")).json());
} catch (error) {
  fill(
    document.body,
    error.status === 401 ? signInPage(Boolean(token())) : h("main.page", errorBox(error)),
  );
}
