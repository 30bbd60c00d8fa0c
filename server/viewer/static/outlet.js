// The area that shows one view, and keeps it in step with the address and the ledger.
//
// A view has a `title` and `render(params, app)`, which resolves to {element, update?, refresh?,
// dispose?}. It is rendered again when a parameter changes, except those that it lists in `live`.
// When the ledger changes it is rendered again too, unless it has `refresh`: that reads, and
// resolves to a function that shows what was read, or to nothing if it cannot.

import { fill, h } from "./dom.js";
import { paced } from "./live.js";
import { renewal } from "./renewal.js";
import { route } from "./route.js";
import { errorBox, loading } from "./widgets.js";

/** A name for this entry of the browser's history, which Back brings back. */
function historyEntry() {
  if (!history.state?.entry) history.replaceState({ entry: Math.random() }, "");
  return history.state.entry;
}

export function createOutlet(app) {
  const element = h("main", { tabindex: "-1" });
  const scrolled = new Map();
  let [entry, shownKey, shownView, shown] = [null, null, null, null];
  let turn = 0;
  let reading = Promise.resolve();

  /** Resolves to a function that shows the view. Being out of touch is no reason to blank it. */
  async function read() {
    try {
      const apply = await shown?.refresh?.();
      if (apply) return { apply };
      return await place(await shownView.render(route().params, app));
    } catch (error) {
      const canStay = shown && error.isOutOfTouch && !element.classList.contains("withdrawn");
      return canStay ? { apply() {} } : place({ element: h("div.page", errorBox(error)) });
    }
  }

  async function place(made) {
    const replace = await renewal(element, made.element);
    const apply = () => {
      shown?.dispose?.();
      shown = made;
      replace();
      made.update?.(route().params);
    };
    return { apply, discard: made.dispose };
  }

  async function load(then) {
    const mine = ++turn;
    const { apply, discard } = await read();
    if (mine !== turn) return discard?.();
    await apply();
    if (mine !== turn) return undefined;
    element.classList.remove("withdrawn");
    element.ariaBusy = "false";
    return then?.();
  }

  async function show(name, view, params) {
    const live = ["record", ...(view.live ?? [])];
    const fixed = Object.entries(params).filter(([one]) => !live.includes(one));
    const key = JSON.stringify([name, fixed.sort()]);
    if (shown) scrolled.set(entry, element.scrollTop);
    entry = historyEntry();
    if (key === shownKey) return shown?.update?.(params);
    const focused = element.contains(document.activeElement) && document.activeElement.name;
    shown?.dispose?.();
    [shownKey, shownView, shown] = [key, view, null];
    element.ariaBusy = "true";
    fill(element, loading(view.waiting));
    reading = load(() => {
      if (focused) element.querySelector(`[name="${focused}"]`)?.focus();
      element.scrollTop = scrolled.get(entry) ?? 0;
    });
    return reading;
  }

  const refresh = paced(
    () => reading.then(() => load()),
    () => shownView.rest ?? 1,
  );

  /** What is on screen may hold erased text, so it is hidden until it has been read again. */
  function withdraw() {
    element.classList.add("withdrawn");
    element.ariaBusy = "true";
    reading = load();
  }

  return { element, show, refresh, withdraw };
}
