// The exported file: the same graph, on the data inside the page and with no server.

import { fill, h } from "../dom.js";
import { folded, moment, percent, words } from "../format.js";
import { icon } from "../icons.js";
import { go, opens, refreshLinks, route } from "../route.js";
import { emptyState, facts, kindTag, recordRow } from "../widgets.js";
import { createExplorer } from "./explorer.js";

const MOST_HITS = 25;
const MOST_NEIGHBOURS = 200;
const NO_HITS =
  "No label in this file has those words. It holds only a title or the first 120 characters of each record, so the ledger may still have them.";

const data = JSON.parse(document.getElementById("data").textContent);

async function ask(question) {
  const asked = [...new Set(folded(question).match(/[\p{L}\p{N}]+/gu))];
  const labels = data.graph.nodes.map((node) => folded(node.label));
  const rarity = new Map(
    asked.map((word) => [
      word,
      Math.log(1 + labels.length / labels.filter((label) => label.includes(word)).length),
    ]),
  );
  const hits = data.graph.nodes.flatMap((node, index) => {
    const found = asked.filter((word) => labels[index].includes(word));
    const score = found.reduce((sum, word) => sum + rarity.get(word), 0);
    return found.length ? [{ ...node, score, reasons: [`its label has ${found.join(", ")}`] }] : [];
  });
  return { items: hits.sort((a, b) => b.score - a.score).slice(0, MOST_HITS), total: hits.length };
}

function details(model, index) {
  const node = model.nodes[index];
  const neighbours = [...new Set(model.neighbours[index])].map((one) => model.nodes[one]);
  return [
    h(
      "header",
      kindTag(node.kind),
      h("span.id.grow", node.id),
      h("a.button.square", { ...opens(""), "aria-label": "Close" }, icon("close")),
    ),
    h("h2.statement", h("bdi", node.label)),
    facts([
      ["Source class", node.source_class && words(node.source_class)],
      ["Trust", typeof node.trust === "number" && percent(node.trust)],
      ["Recorded", moment(node.recorded_at)],
    ]),
    h(
      "section",
      h(
        "h3",
        neighbours.length > MOST_NEIGHBOURS
          ? `Linked to (${MOST_NEIGHBOURS} of ${neighbours.length})`
          : "Linked to",
      ),
      neighbours.slice(0, MOST_NEIGHBOURS).map((one) => recordRow(one)),
      !neighbours.length && h("p.muted", "Nothing."),
    ),
  ];
}

function start() {
  if (!location.hash) history.replaceState(null, "", "#/graph");
  const bar = h(
    "div.time-travel",
    h("div.brand", h("span.logo", icon("tally")), "Tallybook"),
    h("span.grow"),
    h("span.muted", data.caption),
  );
  const panel = h("aside.panel", { hidden: true, "aria-label": "Record" });
  const main = h("main");
  fill(document.body, h("div.shell", h("div.column", bar, h("div.workspace", main, panel))));
  if (!data.graph.nodes.length)
    return fill(
      main,
      emptyState("graph", "Nothing to draw", "The ledger held no records at this moment."),
    );
  const explorer = createExplorer(data.graph, { go, ask, noHits: NO_HITS });
  const refresh = () => {
    const { params } = route();
    const index = explorer.model.indexOf.get(params.record);
    fill(panel, index !== undefined && details(explorer.model, index)).hidden = index === undefined;
    refreshLinks();
    explorer.update(params);
  };
  fill(main, explorer.element);
  addEventListener("hashchange", refresh);
  addEventListener("keydown", (event) => event.key === "Escape" && go({ record: null }));
  return refresh();
}

start();
