// The first screen: can this memory be trusted?

import { call } from "../api.js";
import { command } from "../commands.js";
import { h } from "../dom.js";
import { capital, count, moment, number, words } from "../format.js";
import { AUDIT_REST } from "../health.js";
import { icon } from "../icons.js";
import { href, opens } from "../route.js";
import {
  authenticated,
  badge,
  facts,
  idLink,
  paged,
  prose,
  recordLink,
  scopeOf,
  statusMark,
  withNames,
} from "../widgets.js";
import { balance } from "./balance.js";
import { eventText } from "./events.js";

// Few at first, so that one check's findings do not bury the other checks.
const FIRST_FINDINGS = 3;
const FINDINGS_PER_PAGE = 20;
const HEADLINES = {
  pass: "The audit passed",
  warn: "The audit needs a look",
  fail: "The audit failed",
};
// Retracting the record ends these warnings. It is the first of their ids.
const UNFOUNDED = new Set([
  "value_not_in_evidence",
  "words_not_in_evidence",
  "negation_differs",
  "wrong_speaker",
  "unsupported_claim",
]);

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
    ),
  );
}

function dismissal(one) {
  const [code, about] = one.finding.split(":");
  const who = one.note_withheld
    ? "Withheld"
    : [one.actor, one.via && `via ${one.via}`].filter(Boolean).join(" ");
  return h(
    "li.task",
    h(
      "div.row",
      h("a", opens(one.id), h("strong", capital(words(code)))),
      h("span.grow", about && recordLink(about)),
      one.is_request
        ? badge("only asked: the warning stands", "warn")
        : badge("dismissed", "plain"),
    ),
    h(
      "p.muted",
      `${moment(one.dismissed_at)} UTC · `,
      h("bdi", who),
      authenticated(one),
      one.reason && [": ", h("bdi", one.reason)],
    ),
  );
}

function dismissals({ checks }) {
  const shown = checks.flatMap((check) => check.dismissals);
  const total = checks.reduce((sum, check) => sum + check.dismissals_total, 0);
  const inLog = h(
    "a.link",
    { href: href({ kind: "dismissal" }, "events") },
    `All ${number(total)} in the log`,
  );
  return (
    total > 0 && [
      h("h2", "Dismissed warnings"),
      h("div.card.item.listing", h("ul", shown.map(dismissal)), total > shown.length && inLog),
    ]
  );
}

/** A pass says nothing of the events that a restore dropped, so a reviewer must know of it. */
async function restores() {
  const more = (offset) =>
    call("events", { kind: "restore", newest_first: true, limit: 5, offset });
  // On a damaged ledger, the findings say why this cannot be read.
  const first = await more(0).catch(() => ({ total: 0 }));
  const row = (event) =>
    h(
      "li.task",
      h("a.link", opens(event.id), eventText(event)),
      h(
        "p.muted",
        `${moment(event.recorded_at)} UTC`,
        event.actor && [" · ", h("bdi", event.actor)],
      ),
    );
  return (
    first.total > 0 && [
      h("h2", "Restores"),
      h("div.card.item.listing", paged(h("ul"), first, more, row)),
    ]
  );
}

function remedies({ id, code, ids, action, severity }, path) {
  const offer = (when, operation, given = {}) => command(when, operation, given, path);
  return [
    UNFOUNDED.has(code) && offer("The record is wrong", "retract", { id: ids[0] }),
    code === "mention_remains" && offer("It must go too", "erase", { ids: ids[0] }),
    code === "erased_elsewhere" && offer("Erase them here too", "adopt"),
    severity === "warn" && action.includes("`tallybook rebuild`") && offer("Do it now", "rebuild"),
    id && offer("It needs no action", "dismiss", { finding: id, reason: "Reviewed" }),
  ];
}

function finding(one, title, path) {
  // A failure's records may be unreadable or forged.
  const isTitled = one.severity === "warn";
  const link = isTitled ? recordLink : idLink;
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
        h("small.muted", one.ids.length ? scopeOf(one.ids[0]) : "the whole ledger"),
      ),
      facts([
        [
          one.ids.length > 1 ? "Records" : "Record",
          one.ids.length > 0 &&
            h(
              "div.row",
              one.ids.map((id) => link(id)),
            ),
        ],
        ["Expected", prose(one.expected)],
        ["Found", isTitled ? withNames(one.found, recordLink) : one.found],
        ["What to do", prose(one.action)],
      ]),
      remedies(one, path),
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
      finding(one, plain.checks[check.id].title, report.path),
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
  rest: AUDIT_REST,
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
      dismissals(report),
      await restores(),
      h("h2", "What an audit cannot tell"),
      h(
        "ul.limits.muted",
        plain.never_checked.map((line) => h("li", line)),
      ),
    );
    return { element };
  },
};
