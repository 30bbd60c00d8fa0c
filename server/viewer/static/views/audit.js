// The first screen: can this memory be trusted?

import { call } from "../api.js";
import { h } from "../dom.js";
import { capital, count, moment, number, words } from "../format.js";
import { icon } from "../icons.js";
import { badge, facts, idLink, paged, prose, statusMark } from "../widgets.js";
import { balance } from "./balance.js";

// Few at first, so that one check's findings do not bury the other checks.
const FIRST_FINDINGS = 3;
const FINDINGS_PER_PAGE = 20;
const HEADLINES = {
  pass: "The audit passed",
  warn: "The audit needs a look",
  fail: "The audit failed",
};

function verdict(report, plain) {
  const amount = (status) => report.checks.filter((check) => check.status === status).length;
  const tally = ["fail", "warn", "pass", "empty"]
    .filter(amount)
    .map((status) => badge(`${plain.statuses[status]}: ${amount(status)}`, status));
  return h(
    "section.card.verdict",
    { "data-tone": report.verdict },
    statusMark(report.verdict),
    h(
      "div.grow",
      h("h1", HEADLINES[report.verdict]),
      h("p", plain.verdicts[report.verdict]),
      report.caveat && h("p", report.caveat),
      h("div.row", tally, h("small.muted", "Examined: ", h("bdi", report.covers))),
    ),
    h(
      "div.when",
      h("button", { onclick: () => location.reload() }, icon("refresh"), "Audit again"),
      h("small.muted", `${count(report.events, "event")} · ${moment(report.checked_at)} UTC`),
    ),
  );
}

function checkCard(check, plain) {
  const { title, question, method, unit } = plain.checks[check.id];
  const counts = Object.entries(check.counts).map(([name, amount]) => [
    capital(words(name)),
    number(amount),
  ]);
  return h(
    "details.card.check",
    { "data-check": check.id, "data-tone": check.status },
    h(
      "summary",
      statusMark(check.status),
      h("span.grow", h("strong", title), h("span.muted", question)),
      h(
        "span.outcome",
        h("span.toned", plain.statuses[check.status]),
        h(
          "small.muted",
          { title: unit },
          check.findings_total
            ? count(check.findings_total, "finding")
            : check.examined > 0 && `${number(check.examined)} examined`,
        ),
      ),
      icon("chevron"),
    ),
    h(
      "div.detail",
      h("p", method),
      check.notes.map((note) => h("p.muted", prose(note))),
      facts([
        ["Check", h("code", check.id)],
        ["Examined", `${number(check.examined)} ${unit}`],
        ...counts,
        ["Dismissed", check.dismissed || null],
      ]),
      check.dismissals.map(dismissal),
    ),
  );
}

function dismissal({ id, is_request: isRequest, actor, via, reason }) {
  const what = isRequest ? "Review requested" : "Dismissed";
  const by = actor && [" by ", h("bdi", actor)];
  return h("p.muted", idLink(id), ` ${what}`, by, via && ` via ${via}`, reason && [": ", reason]);
}

function finding(one, title) {
  return h(
    "li.finding",
    { "data-tone": one.severity },
    statusMark(one.severity),
    h(
      "div.grow",
      h(
        "div.row",
        h("strong", capital(words(one.code))),
        h("span.muted.grow", title),
        one.ids.map(idLink),
      ),
      facts([
        ["Expected", prose(one.expected)],
        ["Found", one.found],
        ["What to do", prose(one.action)],
      ]),
    ),
  );
}

function findings(report, plain, auditing) {
  const pageOf = (check, offset) => {
    const end = offset + check.findings.length;
    return {
      items: check.findings,
      total: check.findings_total,
      next_offset: check.findings.length && end < check.findings_total ? end : null,
    };
  };
  const list = (check) => {
    const more = async (offset) =>
      pageOf((await call("audit", { ...auditing, only: [check.id], offset })).checks[0], offset);
    return paged(h("ul"), pageOf(check, 0), more, (one) =>
      finding(one, plain.checks[check.id].title),
    );
  };
  const having = report.checks
    .filter((check) => check.findings_total)
    .sort((a, b) => (b.status === "fail") - (a.status === "fail"));
  return having.length > 0 && [h("h2", "Findings"), h("div.card.findings", having.map(list))];
}

export const audit = {
  title: "Audit",
  waiting: "Running the eight checks…",
  aboutTime: "The audit always covers the ledger as it is now",
  live: ["as_of", "known_at"],
  async render({ project }, { about: { plain_words: plain }, health }) {
    const auditing = { project, limit: FINDINGS_PER_PAGE };
    const running = call("audit", { ...auditing, limit: FIRST_FINDINGS });
    if (!project) health.follow(running);
    const report = await running;
    const conservation = report.checks.find((check) => check.id === "conservation");
    const isNew = conservation.counts.recorded === 0 && report.verdict !== "fail";
    const element = h(
      "div.page",
      verdict(report, plain),
      isNew &&
        h(
          "div.notice",
          prose(
            "This ledger has no records yet. Connect an agent with `tallybook mcp-config`, or try `tallybook demo`.",
          ),
        ),
      report.verdict === "fail" && findings(report, plain, auditing),
      balance(conservation, plain.states),
      h("h2", "The eight checks"),
      h(
        "div.checks",
        report.checks.map((check) => checkCard(check, plain)),
      ),
      report.verdict !== "fail" && findings(report, plain, auditing),
      h("h2", "What an audit cannot tell"),
      h(
        "ul.limits.muted",
        plain.never_checked.map((line) => h("li", line)),
      ),
    );
    return { element };
  },
};
