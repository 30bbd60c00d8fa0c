// A record's panel: why does the agent believe this?

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { capital, cut, moment, number, percent, valueText, words } from "../format.js";
import { icon } from "../icons.js";
import { href, opens, timeOf } from "../route.js";
import { options, statusBadge } from "../views/decisions.js";
import { eventText } from "../views/events.js";
import { badge, errorBox, facts, idLink, kindTag, loading } from "../widgets.js";
import {
  eventsSection,
  impactSection,
  knowledgeSection,
  observationsSection,
  shownSection,
} from "./connections.js";
import { originSection } from "./origin.js";
import { todoSections } from "./todo.js";
import { versionsSection } from "./versions.js";

const SHORT_CHARS = 110;
const FIRST_CHARS = 1500;
const RECORD_ID = /^r\d+-[0-9a-f]{8}$/;
const TIMES = {
  recorded_at: "Recorded",
  valid_from: "True from",
  valid_to: "Expires",
  ended_at: "Held until",
  review_after: "Review after",
};
// The panel shows these in places of their own.
const SHOWN_ABOVE = new Set([
  "id",
  "seq",
  "kind",
  "state",
  "text",
  "value",
  "evidence",
  "sources",
  "covers",
  "carries",
  "source_class",
  "confidence",
  "details",
  "title",
  "chosen",
  "alternatives",
  "status",
  "outcome",
  ...Object.keys(TIMES),
]);

function statement(record) {
  if (!record.text) return h("h2.statement", eventText(record));
  const isFact = record.kind === "fact";
  const text = isFact
    ? valueText(record.value)
    : record.kind === "decision"
      ? record.title
      : record.text;
  const shown = h("bdi", text.slice(0, FIRST_CHARS));
  const showAll = () => {
    shown.textContent = text;
    rest.remove();
  };
  const rest =
    text.length > FIRST_CHARS &&
    h("button", { onclick: showAll }, `Show all ${number(text.length)} characters`);
  return [
    h(
      text.length > SHORT_CHARS ? "h2.statement.long" : "h2.statement",
      isFact && h("small", h("bdi", record.key)),
      shown,
    ),
    rest,
  ];
}

function standing({ record, why }) {
  const linked = why.split(/(r\d+-[0-9a-f]{8})/).map((part, at) => (at % 2 ? idLink(part) : part));
  return [
    h(
      "div.row",
      badge(record.state),
      statusBadge(record.status),
      record.verified && badge("verified", "pass"),
      record.source_class && badge(record.source_class, "plain"),
      typeof record.confidence === "number" &&
        badge(`confidence ${percent(record.confidence)}`, "plain"),
    ),
    record.state !== "live" && h("p.why.muted", linked),
  ];
}

function details(record) {
  const isBlank = (value) =>
    value === null ||
    value === "" ||
    value === false ||
    value === 0 ||
    (typeof value === "object" && !Object.keys(value).length);
  const shown = (value) => {
    const items = Array.isArray(value) ? value : [value];
    return items.map((item) =>
      h("div", RECORD_ID.test(item) ? idLink(item) : h("bdi", cut(valueText(item), 2000))),
    );
  };
  const isAbove = (name) => SHOWN_ABOVE.has(name) || (name === "key" && record.kind === "fact");
  const own = [
    ...Object.entries(record).filter(([name]) => !isAbove(name)),
    ...Object.entries(record.details ?? {}),
  ];
  const times = Object.entries(TIMES).map(([name, label]) => [
    label,
    record[name] && `${moment(record[name])} UTC`,
  ]);
  const fields = own
    .filter(([, value]) => !isBlank(value))
    .map(([name, value]) => [capital(words(name)), shown(value)]);
  return h("section", h("h3", "Details"), facts([...times, ...fields]));
}

async function content(params) {
  const explained = await call("explain", { id: params.record, ...timeOf(params) });
  const { record } = explained;
  const inLog = h(
    "a.link",
    { href: href({ about: record.id, record: record.id }, "events") },
    "Its events in the log",
  );
  const sections = [
    todoSections(record, timeOf(params)),
    versionsSection(record, timeOf(params)),
    originSection(record, params),
    observationsSection(record, params),
    knowledgeSection(explained, params),
    shownSection(explained, params),
    impactSection(record, params),
  ];
  const links = h(
    "div.row.links",
    h("a.link", { href: href({ record: record.id }, "graph") }, "On the graph"),
    inLog.cloneNode(true),
  );
  return {
    kind: record.kind,
    parts: [
      statement(record),
      standing(explained),
      record.chosen && h("section", h("h3", "Options"), options(record)),
      await Promise.all(sections.map((section) => section?.catch(errorBox))),
      eventsSection(explained, inLog),
      details(record),
      links,
    ],
  };
}

export function createPanel() {
  const element = h("aside.panel", { hidden: true, tabindex: "-1", "aria-label": "Record" });
  let shownKey = null;
  let shownRecord = null;
  let opener = null;

  async function update(params) {
    const key = params.record ? href({ record: params.record }, "") : null;
    if (key === shownKey) return;
    const isOpening = element.hidden;
    if (!element.contains(document.activeElement) && key) opener = document.activeElement;
    shownKey = key;
    element.hidden = !key;
    if (!key) {
      opener?.focus({ preventScroll: true });
      fill(element);
      return;
    }
    const header = (kind) =>
      h(
        "header",
        kind && kindTag(kind),
        h("span.id.grow", cut(params.record, 30)),
        h(
          "a.button.square.quiet",
          { ...opens(""), "aria-label": "Close", title: "Close (Esc)" },
          icon("close"),
        ),
      );
    const takesFocus = isOpening || shownRecord !== params.record;
    if (isOpening) fill(element, header(), loading());
    element.ariaBusy = "true";
    const { kind, parts } = await content(params).catch((error) => ({ parts: errorBox(error) }));
    if (key !== shownKey) return;
    fill(element, header(kind), parts).ariaBusy = "false";
    shownRecord = params.record;
    if (takesFocus) {
      element.scrollTop = 0;
      element.focus({ preventScroll: true });
    }
  }

  return { element, update };
}
