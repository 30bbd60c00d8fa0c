// The small parts that pages share.

import { fill, h } from "./dom.js";
import { capital, cut, number, words } from "./format.js";
import { icon } from "./icons.js";
import { opens } from "./route.js";

/** The server's sentences, with `code` set apart. Never for stored text. */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));
}

export const badge = (text, tone = text) => h("span.badge", { "data-tone": tone }, words(text));
export const kindTag = (kind) => h("span.kind", { "data-kind": kind }, capital(words(kind)));
export const statusMark = (status) => h("span.mark", { "data-tone": status }, icon(status));
export const stateBadge = (state) => state && state !== "live" && badge(state);
export const idLink = (id) => h("a.id", opens(id), id);

export function recordText(record, most = 160) {
  if (record.state === "erased") return h("em.muted", "Erased. Only its header remains.");
  return h("bdi", cut(record.text ?? "", most) || record.id);
}

/** One record as a row that opens its panel. */
export function recordRow(record, ...more) {
  return h(
    "a.record-row",
    opens(record.id),
    record.kind && kindTag(record.kind),
    h("span.grow", recordText(record)),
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

/** A button that fetches the rest of a page, and hands each part to `show`. */
export function showMore(first, fetchFrom, show) {
  const box = h("div.more");
  const offer = (page, problem) => {
    const isDone = page.next_offset === null || page.next_offset === undefined;
    box.hidden = isDone;
    if (isDone) return;
    const onclick = async () => {
      button.disabled = true;
      try {
        const next = await fetchFrom(page.next_offset);
        show(next);
        offer(next);
      } catch (error) {
        offer(page, errorBox(error));
      }
      box.querySelector("button").focus({ preventScroll: true });
    };
    const button = h("button", { onclick }, "Show more");
    fill(
      box,
      problem,
      h("span.muted", `${number(page.next_offset)} of ${number(page.total)}`),
      button,
    );
  };
  offer(first);
  return box;
}

/** Items in `list`, followed by a way to get the rest. */
export function paged(list, first, fetchFrom, render) {
  const show = (page) => list.append(...page.items.map(render));
  show(first);
  return [list, showMore(first, fetchFrom, show)];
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
