// What is lit on the graph, and the list beside it: a question's hits, a path, or a selection.

import { fill, h } from "../dom.js";
import { count, cut, number, words } from "../format.js";
import { href, opens } from "../route.js";
import { badge, errorBox, kindTag, loading } from "../widgets.js";
import { shortestPath } from "./model.js";

/** The nodes that stand for these records. An observation is its entity, a relation its ends. */
function drawn(stage, records) {
  const ids = records.flatMap((record) => record.nodes ?? [record.id]);
  return ids.map((id) => stage.scene.model.indexOf.get(id)).filter((node) => node !== undefined);
}

function entry(stage, record, ...more) {
  const [node = -1] = drawn(stage, [record]);
  const [point, leave] = [() => stage.point(node), () => stage.point(-1)];
  return h(
    "li",
    h(
      "a.hit",
      {
        ...opens(record.id),
        onpointerenter: point,
        onpointerleave: leave,
        onfocus: point,
        onblur: leave,
      },
      h("span.row", kindTag(record.kind), node < 0 && badge("not drawn", "plain")),
      h("bdi", cut(record.text ?? record.label, 130)),
      more,
    ),
  );
}

async function answer(stage, host, question) {
  const found = await host.ask(question);
  if (!found.items.length) {
    return {
      nodes: [],
      content: [
        h("h2", "Nothing matches"),
        h(
          "p.muted",
          "No record that holds at this moment has those words. Try fewer words, or other ones.",
        ),
      ],
    };
  }
  const shown = found.items.length;
  const reasons = (hit) =>
    h(
      "ul.reasons",
      hit.reasons.map((reason) => h("li", reason)),
    );
  return {
    nodes: drawn(stage, found.items),
    content: [
      h(
        "h2",
        shown < found.total
          ? `The best ${number(shown)} of ${count(found.total, "hit")}`
          : count(shown, "hit"),
      ),
      h(
        "ol",
        found.items.map((hit) => entry(stage, hit, reasons(hit))),
      ),
    ],
  };
}

async function trace(stage, host, { from, to }) {
  const { model } = stage.scene;
  if (!from || !to) {
    const advice = `Choose the record where it ${from ? "ends" : "starts"}: click it, or on the graph step with N and press Enter.`;
    return {
      nodes: drawn(stage, [{ id: from }]),
      isPicking: true,
      content: [h("h2", "Shortest path"), h("p.muted", advice)],
    };
  }
  const ends = drawn(stage, [{ id: from }, { id: to }]);
  const nearby =
    ends.length === 2 ? shortestPath(model, ...ends)?.map((node) => model.nodes[node]) : null;
  const beyond = model.isCut && (await host.path?.(from, to));
  const records = beyond && beyond.length < (nearby?.length ?? Infinity) ? beyond : nearby;
  const caveat =
    model.isCut && h("p.muted", "Links to records that are not drawn may be left out.");
  if (!records)
    return {
      nodes: ends,
      content: [
        h("h2", "No path"),
        h("p.muted", "No chain of links joins these two records."),
        caveat,
      ],
    };
  const step = (record, at) => {
    const pair = drawn(stage, records.slice(at, at + 2));
    const link =
      pair.length === 2 &&
      model.links.find((one) => pair.includes(one.from) && pair.includes(one.to));
    return entry(
      stage,
      record,
      link && h("small.reasons", `${link.from === pair[0] ? "↓" : "↑"} ${words(link.type)}`),
    );
  };
  return {
    nodes: drawn(stage, records),
    content: [
      h("h2", `Shortest path: ${count(records.length - 1, "step")}`),
      h("ol", records.map(step)),
      caveat,
    ],
  };
}

function light(stage, { nodes, isPicking }, selected) {
  const { links, neighbours } = stage.scene.model;
  const marked = new Set(nodes);
  const around = selected < 0 ? [] : [selected, ...neighbours[selected]];
  const lit = new Set([...nodes, ...around]);
  const isLit = ({ from, to }) =>
    from === selected || to === selected || (marked.has(from) && marked.has(to));
  stage.set({
    selected,
    marked,
    lit: lit.size && !isPicking ? lit : null,
    litLinks: links.filter(isLit),
  });
  return around;
}

export function createFocus(stage, host) {
  const element = h("section.focus.floating", { hidden: true, "aria-live": "polite" });
  let params = {};
  let shown = { key: null, nodes: [] };

  async function find(key) {
    const isAsked = params.q || params.pick || params.from;
    element.hidden = !isAsked;
    shown = { key, nodes: [] };
    if (!isAsked) return stage.reveal([]);
    fill(element, loading("Looking…"));
    const work = params.q ? answer(stage, host, params.q) : trace(stage, host, params);
    const found = await work.catch((error) => ({ nodes: [], content: errorBox(error) }));
    if (shown.key !== key) return undefined;
    shown = { key, ...found };
    fill(element, found.content);
    return found.isPicking || stage.reveal(found.nodes);
  }

  async function update(next) {
    params = next;
    const key = JSON.stringify([next.q, next.from, next.to, next.pick]);
    if (key !== shown.key) await find(key);
    const selected = stage.scene.model.indexOf.get(params.record) ?? -1;
    const isNew = selected !== stage.scene.selected;
    const around = light(stage, shown, selected);
    if (isNew && around.length && !shown.nodes.length) stage.reveal(around);
  }

  /** What choosing a record (or the background) changes in the address. */
  function choosing(id) {
    if (!id || !shown.isPicking) return { record: id };
    return params.from ? { to: id, pick: null } : { from: id };
  }

  return { element, update, choosing };
}
