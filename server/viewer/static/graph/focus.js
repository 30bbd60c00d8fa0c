// What is lit on the graph, and the list beside it: a question's hits, a path, or a selection.

import { fill, h } from "../dom.js";
import { count, number } from "../format.js";
import { errorBox, loading } from "../widgets.js";
import { drawn, entry } from "./entries.js";
import { createPicker, trace } from "./path.js";

async function answer(stage, host, question) {
  const found = await host.ask(question);
  const shown = found.items.length;
  if (!shown) {
    const title = found.rest?.length ? "No hit is in the graph" : "Nothing matches";
    return {
      records: [],
      content: [h("h2", title), found.lead, found.rest ?? h("p.muted", host.noHits)],
    };
  }
  const reasons = (hit) =>
    h(
      "ul.reasons",
      hit.reasons.map((reason) => h("li", reason)),
    );
  return {
    records: found.items,
    content: [
      h(
        "h2",
        shown < found.total
          ? `The best ${number(shown)} of ${count(found.total, "hit")}`
          : count(shown, "hit"),
      ),
      found.lead,
      h(
        "ol",
        found.items.map((hit) => entry(stage, hit, {}, reasons(hit))),
      ),
      found.rest,
    ],
  };
}

export function createFocus(stage, host) {
  const element = h("section.focus.floating", { hidden: true, "aria-live": "polite" });
  const picker = createPicker(stage, host, (id) => host.go(choosing(id)));
  let [params, shownKey, records, turn] = [{}, null, [], 0];
  const isPicking = () =>
    !params.q && Boolean(params.pick || params.from) && !(params.from && params.to);

  function light() {
    const { links, neighbours, indexOf } = stage.scene.model;
    const selected = indexOf.get(params.record) ?? -1;
    const marked = new Set(drawn(stage, records));
    const around = selected < 0 ? [] : [selected, ...neighbours[selected]];
    const lit = new Set([...marked, ...around]);
    const isLit = ({ from, to }) =>
      from === selected || to === selected || (marked.has(from) && marked.has(to));
    stage.set({
      selected,
      marked,
      lit: lit.size && !isPicking() ? lit : null,
      litLinks: links.filter(isLit),
    });
    return around;
  }

  /** Resolves to whether what it found is still wanted. */
  async function find() {
    const mine = ++turn;
    if (element.hidden) return true;
    const work = params.q
      ? answer(stage, host, params.q)
      : isPicking()
        ? picker.open(params.from)
        : trace(stage, host, params);
    const found = await work.catch((error) => ({ records: [], content: errorBox(error) }));
    if (mine !== turn) return false;
    records = found.records;
    // The picker stays in place, since someone may be typing in it.
    if (found.content !== element.firstChild) fill(element, found.content);
    return true;
  }

  async function update(next) {
    params = next;
    const key = JSON.stringify([next.q, next.from, next.to, next.pick]);
    if (key !== shownKey) {
      [shownKey, records] = [key, []];
      element.hidden = !(params.q || params.pick || params.from);
      fill(element, !element.hidden && loading("Looking…"));
      if (!(await find())) return;
      if (isPicking()) picker.focus();
      else stage.reveal(drawn(stage, records));
    }
    const before = stage.scene.selected;
    const around = light();
    if (before !== stage.scene.selected && around.length && !stage.scene.marked.size)
      stage.reveal(around);
  }

  /** The graph has changed. The camera stays where it is. */
  async function refresh() {
    light();
    if (await find()) light();
  }

  /** What choosing a record (or the background) changes in the address. */
  function choosing(id) {
    if (!id || !isPicking()) return { record: id };
    return params.from ? { to: id, pick: null } : { from: id };
  }

  return { element, update, refresh, choosing };
}
