// The shortest path between two records, and choosing its ends.

import { fill, h } from "../dom.js";
import { count, folded, words } from "../format.js";
import { errorBox } from "../widgets.js";
import { drawn, entry } from "./entries.js";
import { shortestPath } from "./model.js";

const MOST_OFFERED = 8;

async function endOf(stage, host, id) {
  const { nodes, indexOf } = stage.scene.model;
  return nodes[indexOf.get(id)] ?? (await host.locate?.(id)) ?? { id, kind: "record", label: id };
}

/** The records from one end to the other, or null. An end may stand on several nodes. */
async function chain(stage, host, start, end) {
  const { model } = stage.scene;
  const [starts, ends] = [start, end].map((one) => one.nodes ?? [one.id]);
  const between = async (from, to) => {
    const pair = drawn(stage, [{ id: from }, { id: to }]);
    const nearby = pair.length === 2 && shortestPath(model, ...pair)?.map((at) => model.nodes[at]);
    return [nearby, model.isCut && (await host.path?.(from, to))];
  };
  const found = await Promise.all(starts.flatMap((from) => ends.map((to) => between(from, to))));
  const [best] = found
    .flat()
    .filter(Boolean)
    .sort((a, b) => a.length - b.length);
  return best ? [start.nodes && start, ...best, end.nodes && end].filter(Boolean) : null;
}

function linkBetween(stage, record, next) {
  if (record.nodes) return "↓ is attached to";
  if (next.nodes) return "↑ is attached to";
  const pair = drawn(stage, [record, next]);
  const link = stage.scene.model.links.find(
    (one) => pair.includes(one.from) && pair.includes(one.to),
  );
  return link && `${link.from === pair[0] ? "↓" : "↑"} ${words(link.type)}`;
}

export async function trace(stage, host, { from, to }) {
  const { isCut } = stage.scene.model;
  const ends = await Promise.all([from, to].map((id) => endOf(stage, host, id)));
  const records = await chain(stage, host, ...ends);
  const caveat = isCut && h("p.muted", "Links to records that are not drawn may be left out.");
  if (!records) {
    const areDrawn = ends.every((one) => drawn(stage, [one]).length);
    const why = areDrawn
      ? "No chain of links joins these two records."
      : "A path can only join what is on the graph, and one of these is not. It may not hold at this moment.";
    const listed = h(
      "ol",
      ends.map((one) => entry(stage, one, {})),
    );
    return { records: ends, content: [h("h2", "No path"), h("p.muted", why), listed, caveat] };
  }
  const step = (record, at) => {
    const link = records[at + 1] && linkBetween(stage, record, records[at + 1]);
    return entry(stage, record, {}, link && h("small.reasons", link));
  };
  const title = h("h2", `Shortest path: ${count(records.length - 1, "step")}`);
  return { records, content: [title, h("ol", records.map(step)), caveat] };
}

/** Labels match as they are typed. Recall adds the records that have the words further in. */
async function search(stage, host, text) {
  const { nodes, byWeight } = stage.scene.model;
  const parts = folded(text).split(/\s+/).filter(Boolean);
  if (!parts.length) return [];
  const labelled = byWeight
    .map((node) => nodes[node])
    .filter(({ label }) => parts.every((part) => folded(label).includes(part)))
    .sort((a, b) => a.label.length - b.label.length);
  const recalled = labelled.length < MOST_OFFERED ? (await host.ask(text)).items : [];
  const others = recalled.filter((hit) => !labelled.some((node) => node.id === hit.id));
  return [...labelled, ...others].slice(0, MOST_OFFERED);
}

export function createPicker(stage, host, choose) {
  const input = h("input", { type: "search", autocomplete: "off", oninput: offer });
  const [advice, start, offers] = [h("p.muted"), h("ol"), h("ol.offers")];
  const onsubmit = async (event) => {
    event.preventDefault();
    await offer();
    offers.querySelector("a")?.click();
  };
  const element = h(
    "form.picker",
    { onsubmit },
    h("h2", "Shortest path"),
    start,
    advice,
    input,
    offers,
  );
  let [openFor, turn] = [null, 0];

  async function offer() {
    const mine = ++turn;
    const choice = (record) => {
      const onclick = (event) => {
        event.preventDefault();
        choose(record.id);
      };
      return entry(stage, record, { onclick });
    };
    const none = input.value.trim() && h("li.muted", host.noHits);
    const content = await search(stage, host, input.value).then(
      (found) => (found.length ? found.map(choice) : none),
      (error) => h("li", errorBox(error)),
    );
    if (mine === turn) fill(offers, content);
  }

  async function open(from) {
    const which = from ? "ends" : "starts";
    if (from !== openFor) [openFor, input.value] = [from, ""];
    advice.textContent = `Choose the record where it ${which}: search for it, or click it on the graph.`;
    input.ariaLabel = input.placeholder = `Where the path ${which}`;
    const records = from ? [await endOf(stage, host, from)] : [];
    fill(
      start,
      records.map((one) => entry(stage, one, {})),
    );
    await offer();
    return { records, content: element };
  }

  // On a touch screen, the keyboard would cover the graph.
  const focus = () => matchMedia("(pointer: coarse)").matches || input.focus();
  return { open, focus };
}
