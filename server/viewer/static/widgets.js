// The small parts that pages share.

import { fill, h } from "./dom.js";
import { cut, kindName, moment, number, words } from "./format.js";
import { icon } from "./icons.js";
import { opens } from "./route.js";

/** The server's sentences, with `code` set apart. Never for stored text. */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));
}

export const badge = (text, tone = text) => h("span.badge", { "data-tone": tone }, words(text));
export const kindTag = (kind) => h("span.kind", { "data-kind": kind }, kindName(kind));
export const statusMark = (status) => h("span.mark", { "data-tone": status }, icon(status));
export const stateBadge = (state) => state && state !== "live" && badge(state);
/** An element of its own, so that no claimed name can spell it out. */
export const authenticated = (one) => one.token_id && [" ", badge("authenticated", "pass")];
export const idLink = (id) => h("a.id", opens(id), id);

const RECORD_IDS = /\b(r\d+-[0-9a-f]{8})\b/;
// The text of these kinds is the writer's own. In any other, an id was put there by Tallybook.
const OWN_WORDS = new Set([
  "turn",
  "summary",
  "fact",
  "memory",
  "entity",
  "observation",
  "todo",
  "todo_comment",
  "reminder",
]);

// Blanks, which titles.js fills in.
const blank = (tag, what, id) => h(tag, { "data-blank": what, "data-of": id, "aria-busy": "true" });
export const recordName = (id, most = 60) => blank("span.name", most, id);
export const scopeOf = (id) => blank("bdi.scope", "scope", id);
export const recordLink = (id) => h("a.link", { ...opens(id), title: id }, recordName(id));

/** The server's sentence, with each id in it replaced by what `name` makes of it. */
export function withNames(text, name = recordName) {
  return text.split(RECORD_IDS).map((part, at) => (at % 2 ? name(part) : part));
}

function wording(record, most) {
  const text = record.text ?? "";
  if (!record.kind || OWN_WORDS.has(record.kind)) return h("bdi", cut(text, most));
  return h("bdi", withNames(cut(text, Math.max(most, 160))));
}

/** The few words that stand for a record elsewhere. */
export function titleOf(record, most) {
  const kind = words(record.kind);
  if (record.state === "erased") return h("em", `an erased ${kind}`);
  const title = record.kind === "memory" ? record.key : record.title;
  if (title) return h("bdi", cut(title, most));
  return record.text ? wording(record, most) : `the ${kind} of ${moment(record.recorded_at)}`;
}

export function recordText(record, most = 160) {
  if (record.state === "erased") return h("em.muted", "Erased. Only its header remains.");
  if (record.kind !== "memory") return record.text ? wording(record, most) : recordName(record.id);
  // A note goes by its key, which brief replies leave out.
  if (!("key" in record)) return recordName(record.id, most);
  return h("span", record.key && [h("bdi.title", cut(record.key, 80)), " "], wording(record, most));
}

/** One record as a row that opens its panel. It may have a `label`, and `remarks` for a second line. */
export function recordRow(record, ...more) {
  return h(
    "a.record-row",
    opens(record.id),
    record.kind && kindTag(record.kind),
    h(
      "span.grow",
      record.label ? h("bdi", cut(record.label, 160)) : recordText(record),
      record.remarks?.length > 0 && h("small.muted.remarks", h("bdi", record.remarks.join(" · "))),
    ),
    stateBadge(record.state),
    more,
  );
}

export function pageHead(title, lead, ...actions) {
  return h("header.page-head", h("div.grow", h("h1", title), h("p.muted", lead)), actions);
}

export function emptyState(iconName, title, advice, command) {
  return h(
    "div.empty",
    icon(iconName),
    h("h2", title),
    h("p", prose(advice)),
    command && h("pre", command),
  );
}

export function errorBox(error) {
  return h("div.notice", { role: "alert", "data-tone": "fail" }, prose(error.message));
}

export const loading = (text = "Loading…") => h("p.loading", { role: "status" }, text);

export function facts(pairs) {
  const known = pairs.filter(([, value]) => value || value === 0);
  return h(
    "dl.facts",
    known.map(([name, value]) => [h("dt", name), h("dd", value)]),
  );
}

export function stat(value, label, tone) {
  return h("div.stat.card", { "data-tone": tone }, h("strong", value), h("span", label));
}

// For each list on a page, how long it is and how to fetch more of it.
const lists = new WeakMap();

/** Items in `list`, followed by a button that fetches the rest. */
export function paged(list, first, fetchFrom, render) {
  const box = h("div.more");
  let page = null;
  const hasMore = () => typeof page.next_offset === "number";

  function offer(problem) {
    box.hidden = !hasMore();
    if (box.hidden) return;
    const onclick = async () => {
      button.disabled = true;
      await extend().catch((error) => offer(errorBox(error)));
      box.querySelector("button").focus({ preventScroll: true });
    };
    const button = h("button", { onclick }, "Show more");
    const place = h("span.muted", `${number(page.next_offset)} of ${number(page.total)}`);
    fill(box, problem, place, button);
  }

  function show(next) {
    page = next;
    list.append(...page.items.map(render));
    offer();
  }

  const extend = async () => show(await fetchFrom(page.next_offset));
  show(first);
  lists.set(box, { list, hasMore, extend, wasExtended: () => page !== first });
  return [list, box];
}

/** Each list by the heading above it, and its place under that. */
function listsIn(root) {
  const found = new Map();
  let [heading, place] = ["", 0];
  for (const one of root.querySelectorAll(":not(article *):is(h2, h3), .more")) {
    if (lists.has(one)) found.set(`${heading} ${place++}`, lists.get(one));
    else [heading, place] = [one.textContent, 0];
  }
  return found;
}

/** Fetch as much of each list in `fresh` as the reader had asked for in `old`. */
export async function extendLike(old, fresh) {
  const earlier = listsIn(old);
  for (const [name, { list, hasMore, extend }] of listsIn(fresh)) {
    const wanted = earlier.get(name)?.wasExtended() ? earlier.get(name).list.children.length : 0;
    while (list.children.length < wanted && hasMore()) await extend();
  }
}

/** A button that saves a file. If that fails, it says why beside itself. */
export function actionButton(label, save, title) {
  let problem = null;
  const onclick = async () => {
    problem?.remove();
    button.disabled = true;
    await save().catch((error) => button.parentElement.append((problem = errorBox(error))));
    button.disabled = false;
  };
  const button = h("button", { onclick, title }, icon("download"), label);
  return button;
}
