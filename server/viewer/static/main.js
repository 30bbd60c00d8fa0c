// Starts the viewer, and keeps the screen in step with the address and the ledger.

import { call, keepWithin, request } from "./api.js";
import { fill, h } from "./dom.js";
import { createHealth, createUnaudited } from "./health.js";
import { followLedger, paced, takePulse } from "./live.js";
import { createOutlet } from "./outlet.js";
import { createPanel } from "./record/panel.js";
import { go, href, refreshLinks, route } from "./route.js";
import { createSidebar, maskCaveat, signInPage } from "./shell.js";
import { adoptColours } from "./sources/colours.js";
import { createSourceNotice, followIds, OF_LEDGERS } from "./sources/in_place.js";
import { createTimeTravel } from "./time_travel.js";
import { forgetTitles, keepFillingTitles } from "./titles.js";
import { askOtherTabs, takeTokenFromAddress, token } from "./token.js";
import { audit } from "./views/audit.js";
import { coverage } from "./views/coverage.js";
import { decisions } from "./views/decisions.js";
import { erasures } from "./views/erasures.js";
import { events } from "./views/events.js";
import { graph } from "./views/graph.js";
import { todos } from "./views/todos.js";
import { worklist } from "./views/worklist.js";
import { emptyState, errorBox } from "./widgets.js";

let views = { audit, graph, decisions, erasures, worklist, coverage, events, todos };
// Review dates and reminders come due, and trust fades, with nothing written.
const CLOCK_MILLISECONDS = 60_000;

const missing = {
  title: "Not found",
  render: async () => ({
    element: emptyState("search", "There is no such view", "Choose one from the menu."),
  }),
};

const viewNamed = (name) => (Object.hasOwn(views, name) ? views[name] : missing);

function onShortcut(event) {
  const isTyping = event.target.closest("input, select, textarea");
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape" && route().params.record) go({ record: null });
  if (isTyping) return;
  const name = Object.keys(views)[Number(event.key) - 1];
  if (name) go({}, name);
  const field =
    event.key === "/" && document.querySelector("main input[type=search], main textarea");
  if (field) {
    event.preventDefault();
    field.focus();
  }
}

function start(about, pulse) {
  // A view that needs an operation has that operation's name.
  const withheld = about.in_place ? OF_LEDGERS : about.withheld;
  views = Object.fromEntries(Object.entries(views).filter(([name]) => !withheld.includes(name)));
  keepWithin(about.within);
  document.body.classList.toggle("in-place", about.in_place);
  adoptColours(about.colours, about.kinds);
  const createNotice = views.audit ? createHealth : createUnaudited;
  const health = about.in_place ? createSourceNotice() : createNotice();
  const app = { about, health, info: null };
  const sidebar = createSidebar(views, about);
  const time = createTimeTravel();
  const outlet = createOutlet(app);
  const panel = createPanel();
  const skip = h("button.skip", { onclick: () => outlet.element.focus() }, "Skip to the content");
  const body = h("div.workspace", outlet.element, panel.element);
  const live = followLedger(pulse, { onChange, onContact: time.setInTouch });
  const column = h(
    "div.column",
    live.element,
    maskCaveat(about),
    health.element,
    time.element,
    body,
  );
  fill(document.body, h("div.shell", skip, sidebar.element, column));
  let projects = [];

  function describeLedger() {
    // A damaged ledger refuses this call, and the audit must still show.
    app.info = call("store_info").catch(() => null);
    app.info.then((info) => {
      sidebar.describe(info);
      projects = info?.projects ?? [];
      time.offerProjects(projects, route().params.project);
    });
    return app.info;
  }

  const describeAgain = paced(describeLedger, () => 1);

  async function onChange(isWithdrawn) {
    if (about.in_place) await followIds();
    forgetTitles();
    if (isWithdrawn) describeLedger();
    else describeAgain();
    for (const part of [outlet, panel]) {
      if (isWithdrawn) part.withdraw();
      else part.refresh();
    }
    health.doubt();
  }

  function onMinute() {
    if (viewNamed(route().view).followsClock) outlet.refresh();
    panel.refresh();
  }

  function onAddress() {
    const { view: name, params } = route();
    // The address that the viewer starts at is the audit's.
    if (withheld.includes(name)) {
      location.replace(href({ record: params.record }, "graph"));
      return;
    }
    const view = viewNamed(name);
    document.title = `${view.title} · Tallybook`;
    time.offerProjects(projects, params.project);
    refreshLinks();
    sidebar.update(name);
    time.update(params, view.aboutTime);
    health.update(name, params);
    // The audit waits for the view, so as not to slow it.
    outlet.show(name, view, params).finally(health.audit);
    panel.update(params);
  }

  addEventListener("hashchange", onAddress);
  addEventListener("keydown", onShortcut);
  setInterval(onMinute, CLOCK_MILLISECONDS);
  keepFillingTitles(body);
  describeLedger();
  onAddress();
}

addEventListener("hashchange", () => takeTokenFromAddress() && location.reload());
takeTokenFromAddress();
if (!token()) await askOtherTabs();
try {
  start(await (await request("about")).json(), await takePulse());
} catch (error) {
  fill(
    document.body,
    error.status === 401 ? signInPage(Boolean(token())) : h("main.page", errorBox(error)),
  );
}
