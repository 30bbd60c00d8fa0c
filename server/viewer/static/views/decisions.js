// Decisions, the due ones first, each with the rule that fired.

import { call } from "../api.js";
import { h } from "../dom.js";
import { capital, cut, day, number, percent, valueText, words } from "../format.js";
import { filterOf, opens, readingOf } from "../route.js";
import {
  badge,
  emptyState,
  pageHead,
  paged,
  recordLink,
  stat,
  statusMark,
  withNames,
} from "../widgets.js";

const TONES = {
  validated: "pass",
  executed: "pass",
  successful: "pass",
  failed: "fail",
  in_progress: "accent",
  planned: "accent",
};
const OPERATORS = { gte: "at least", lte: "at most" };

export const statusBadge = (status) => status && badge(status, TONES[status] ?? "plain");

export function ruleCode(rule) {
  const text =
    typeof rule === "string"
      ? rule
      : [
          rule.key,
          OPERATORS[rule.operator] ?? words(rule.operator),
          valueText(rule.value),
          rule.unit,
        ]
          .filter(Boolean)
          .join(" ");
  return h("code", h("bdi", cut(text, 200)));
}

export function options(decision) {
  const option = (status, label, ...more) =>
    h(
      "li.option",
      { "data-tone": status },
      statusMark(status),
      h("div.grow", h("strong", h("bdi", cut(label, 200))), more),
    );
  const rejected = ({ label, reason_rejected: reason, reopen_when: rules }) =>
    option(
      "empty",
      label,
      h("span.muted", " rejected", reason && [": ", h("bdi", cut(reason, 300))]),
      rules.length > 0 && h("div.row.muted", "Reopens when", rules.map(ruleCode)),
    );
  return h(
    "ul.stack",
    option("pass", decision.chosen, h("span.muted", " chosen")),
    decision.alternatives.map(rejected),
  );
}

const titleLink = (id, title) => h("h2.grow", h("a", opens(id), h("bdi", cut(title, 200))));

export const dispute = (id) => ["A stronger source disputes this: ", recordLink(id), "."];

function breach(one) {
  const cause = one.id && h("a.link", opens(one.id), one.rule ? "See the fact" : "See why");
  if (!one.rule) return h("div.row", h("span.grow", `${capital(one.text)}.`), cause);
  const value = one.value !== null && [
    ". It is now ",
    h("strong", h("bdi", cut(valueText(one.value), 120))),
  ];
  return [
    h("div.row", h("span.grow", "The rule ", ruleCode(one.rule), " fired", value, "."), cause),
    one.disputed_by && h("p.disputed", dispute(one.disputed_by)),
  ];
}

function dueCard(due) {
  const others = due.alternatives.length > 0 && [
    " Reconsider ",
    h("strong", h("bdi", cut(due.alternatives.join(", "), 300))),
    ".",
  ];
  return h(
    "article.card.item.due",
    { "data-tone": "warn" },
    h(
      "div.row",
      titleLink(due.decision_id, due.title),
      statusBadge(due.status),
      due.breaches.some((one) => one.disputed_by) && badge("disputed", "fail"),
      badge("due for review", "warn"),
    ),
    h("p", h("span.muted", "Chose "), h("bdi", cut(due.chosen, 200)), ".", others),
    h("div.fired", due.breaches.map(breach)),
  );
}

function decisionCard(decision) {
  const about = [
    `Decided ${day(decision.valid_from)}`,
    `confidence ${percent(decision.confidence)}`,
    decision.review_after && `review after ${day(decision.review_after)}`,
  ];
  const outcome =
    decision.outcome &&
    badge(`outcome: ${decision.outcome.result}`, TONES[decision.outcome.result] ?? "plain");
  return h(
    "article.card.item",
    h(
      "div",
      h("div.row", titleLink(decision.id, decision.title), outcome, statusBadge(decision.status)),
      h("small.muted", about.filter(Boolean).join(" · ")),
    ),
    options(decision),
  );
}

function unknownRow(one) {
  return h(
    "li.task",
    h("a.link", opens(one.decision_id), h("bdi", cut(one.title, 120))),
    h("div.row.muted", ruleCode(one.rule), h("bdi", withNames(one.why, recordLink))),
  );
}

export const decisions = {
  title: "Decisions",
  followsClock: true,
  async render(params) {
    const moreDue = (offset) => call("review", { ...filterOf(params), offset });
    const moreAll = (offset) => call("decisions", { ...readingOf(params), offset });
    const [due, all] = await Promise.all([moreDue(0), moreAll(0)]);
    const head = pageHead(
      "Decisions",
      "What was chosen, what was rejected, and the facts that would reopen the question.",
    );
    if (!all.total) {
      const advice =
        "An agent records one with `record_decision`. It comes back here as due when a fact makes a rejected option worth another look.";
      return {
        element: h(
          "div.page",
          head,
          emptyState("decisions", "No decisions at this moment", advice),
        ),
      };
    }
    // One call pages both of the review's lists.
    const part = (items, total, offset) => ({
      items,
      total,
      next_offset: offset + items.length < total ? offset + items.length : null,
    });
    const duePart = (review, offset) => part(review.items, review.total, offset);
    const unknownPart = (review, offset) => part(review.unknowns, review.unknowns_total, offset);
    const list = (box, partOf, render) =>
      paged(box, partOf(due, 0), async (offset) => partOf(await moreDue(offset), offset), render);
    const element = h(
      "div.page",
      head,
      h(
        "div.stats",
        stat(number(due.total), "Due for review", due.total ? "warn" : "pass"),
        stat(number(all.total), "Recorded"),
        stat(number(due.acknowledged), "Due, but acknowledged"),
        stat(number(due.unknowns_total), "Rules that cannot be judged"),
      ),
      due.total > 0 && [h("h2", "Due for review"), list(h("div.stack"), duePart, dueCard)],
      h("h2", "All decisions"),
      paged(h("div.stack"), all, moreAll, decisionCard),
      due.unknowns_total > 0 &&
        h(
          "section.card.item",
          h("h2", "Rules that cannot be judged"),
          list(h("ul"), unknownPart, unknownRow),
        ),
    );
    return { element };
  },
};
