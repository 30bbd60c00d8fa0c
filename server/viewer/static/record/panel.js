// A record's panel: why does the agent believe this?

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { capital, cut, moment, number, percent, valueText, words } from "../format.js";
import { icon } from "../icons.js";
import { paced } from "../live.js";
import { renewal } from "../renewal.js";
import { href, opens, route, timeOf } from "../route.js";
import { dispute, options, statusBadge } from "../views/decisions.js";
import { eventText } from "../views/events.js";
import { badge, errorBox, facts, kindTag, loading, recordLink, withNames } from "../widgets.js";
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
  created_at: "Created",
  completed_at: "Completed",
  due_at: "Overdue after",
};
const ABOUT_OTHERS = new Set(["confirmation", "outcome"]);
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
  "trust",
  "subject_name",
  "object_name",
  "details",
  "title",
  "chosen",
  "alternatives",
  "status",
  "outcome",
  ...Object.keys(TIMES),
]);

const hasKey = (record) => ["fact", "memory"].includes(record.kind) && Boolean(record.key);

// The record whose long text the reader has asked to see whole.
let unfolded = null;

function statement(record) {
  // Such a record's text is made from the ids that it is about.
  const isAboutOthers = record.subject || record.details?.about || ABOUT_OTHERS.has(record.kind);
  if (!record.text || isAboutOthers) return h("h2.statement", eventText(record));
  const isFact = record.kind === "fact";
  const text = isFact
    ? valueText(record.value)
    : record.kind === "decision"
      ? record.title
      : record.text;
  const isCut = text.length > FIRST_CHARS && unfolded !== record.id;
  const shown = h("bdi", isCut ? text.slice(0, FIRST_CHARS) : text);
  const showAll = () => {
    unfolded = record.id;
    shown.textContent = text;
    rest.remove();
  };
  const rest =
    isCut && h("button", { onclick: showAll }, `Show all ${number(text.length)} characters`);
  return [
    h(
      text.length > SHORT_CHARS ? "h2.statement.long" : "h2.statement",
      hasKey(record) && h("small", h("bdi", record.key)),
      shown,
    ),
    rest,
  ];
}

function standing({ record, why, trust, disputed_by: stronger }) {
  const fading = "Its confidence, fading since it was recorded or last confirmed";
  const plainly = why.replace(
    /\d{4}-\d\d-\d\dT[\d:.]+(Z|\+00:00)/,
    (time) => `${moment(time)} UTC`,
  );
  return [
    h(
      "div.row",
      badge(record.state),
      record.kind === "decision" && statusBadge(record.status),
      record.verified && badge("verified", "pass"),
      record.source_class && badge(record.source_class, "plain"),
      typeof record.confidence === "number" &&
        badge(`confidence ${percent(record.confidence)}`, "plain"),
      trust !== null &&
        h(
          "span",
          { title: fading },
          badge(`trust ${percent(trust)}`, trust < 0.5 ? "warn" : "plain"),
        ),
    ),
    record.state !== "live" && h("p.why.muted", withNames(plainly, recordLink)),
    stronger && h("p.notice", { "data-tone": "warn" }, dispute(stronger.id)),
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
      h("div", RECORD_ID.test(item) ? recordLink(item) : h("bdi", cut(valueText(item), 2000))),
    );
  };
  const isAbove = (name) => SHOWN_ABOVE.has(name) || (name === "key" && hasKey(record));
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

function header(id, kind) {
  const close = { ...opens(""), "aria-label": "Close", title: "Close (Esc)" };
  return h(
    "header",
    kind && kindTag(kind),
    h("span.id.grow", cut(id, 30)),
    h("a.button.square.quiet", close, icon("close")),
  );
}

export function createPanel() {
  const element = h("aside.panel", { hidden: true, tabindex: "-1", "aria-label": "Record" });
  let [shownKey, shownRecord, opener, turn] = [null, null, null, 0];

  async function load() {
    const [{ params }, mine] = [route(), ++turn];
    if (!params.record) return;
    const { kind, parts, error } = await content(params).catch((cause) => ({
      parts: errorBox(cause),
      error: cause,
    }));
    const apply = await renewal(element, header(params.record, kind), parts);
    // Being out of touch is no reason to blank what is shown.
    if (mine !== turn || (error?.isOutOfTouch && element.ariaBusy === "false")) return;
    apply();
    element.classList.remove("withdrawn");
    element.ariaBusy = "false";
    if (shownRecord === params.record) return;
    shownRecord = params.record;
    element.scrollTop = 0;
    element.focus({ preventScroll: true });
  }

  function update(params) {
    const key = params.record ? href({ record: params.record }, "") : null;
    if (key === shownKey) return;
    if (!element.contains(document.activeElement) && key) opener = document.activeElement;
    if (!key || element.hidden) fill(element, key && [header(params.record), loading()]);
    [shownKey, element.hidden, element.ariaBusy] = [key, !key, String(Boolean(key))];
    if (!key) {
      shownRecord = null;
      opener?.focus({ preventScroll: true });
    }
    load();
  }

  function withdraw() {
    if (element.hidden) return;
    element.classList.add("withdrawn");
    element.ariaBusy = "true";
    load();
  }

  return { element, update, refresh: paced(load, () => 1), withdraw };
}
