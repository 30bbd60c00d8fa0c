// The event log, newest first.

import { call } from "../api.js";
import { h } from "../dom.js";
import { capital, count, cut, moment, parseTime, words } from "../format.js";
import { icon } from "../icons.js";
import { go, href, opens } from "../route.js";
import {
  emptyState,
  errorBox,
  kindTag,
  pageHead,
  paged,
  recordText,
  stateBadge,
} from "../widgets.js";
import { erasedCounts } from "./erasures.js";

const NAMES = ["user", "episode", "actor"];
const CONTROLS = {
  genesis: "The ledger was created",
  key: "A signing key was added",
  adoption: "This file or its key was adopted",
  erasure_completion: "The erased bytes were checked gone",
};

/** A record's text, or for an event that has none, what it did. */
export function eventText(event) {
  if (event.text || event.state === "erased") return recordText(event);
  const { counts, reason } = event.details ?? {};
  if (event.kind === "erasure") return `Erased ${erasedCounts(counts)}`;
  return reason ? h("bdi", cut(reason, 160)) : (CONTROLS[event.kind] ?? capital(words(event.kind)));
}

function filters(params, kinds) {
  const field = (name, label, type = "search") =>
    h("label", label, h("input", { name, type, value: params[name], autocomplete: "off" }));
  const options = kinds.map((kind) =>
    h("option", { value: kind, selected: kind === params.kind }, capital(words(kind))),
  );
  const apply = (event) => {
    event.preventDefault();
    go(Object.fromEntries(new FormData(form)));
  };
  const form = h(
    "form.filters",
    { onsubmit: apply },
    h(
      "label",
      "Kind",
      h("select", { name: "kind", onchange: apply }, h("option", { value: "" }, "All"), options),
    ),
    NAMES.map((name) => field(name, capital(name))),
    field("about", "Record id"),
    field("since", "From", "date"),
    field("until", "To", "date"),
    h("button.primary", { name: "apply" }, "Filter"),
  );
  return form;
}

function row(event) {
  const who = [event.actor, event.user, event.episode].filter(Boolean).map((name) => cut(name, 28));
  const travel = "Show what the ledger knew after this event";
  return h(
    "tr",
    h("td.number.muted", event.seq),
    h("td.muted.time", moment(event.recorded_at)),
    h("td", kindTag(event.kind)),
    h("td.wide", h("a", opens(event.id), eventText(event)), " ", stateBadge(event.state)),
    h("td.muted.who", h("bdi", who.join(" · "))),
    h(
      "td",
      h(
        "a.button.square.quiet",
        { href: href({ known_at: event.recorded_at }), title: travel, "aria-label": travel },
        icon("clock"),
      ),
    ),
  );
}

/** The earlier of the filter's last day and the moment of `known_at`. */
async function latest({ until, known_at: knownAt }) {
  const isSeq = /^\d+$/.test(knownAt ?? "");
  const known = isSeq
    ? (await call("events", { offset: Math.max(knownAt - 1, 0), limit: 1 })).items[0]?.recorded_at
    : knownAt;
  const limits = [until && `${until}T23:59:59.999999Z`, known].filter(Boolean);
  return limits.sort((a, b) => parseTime(a) - parseTime(b))[0];
}

async function table(params) {
  const named = Object.fromEntries(NAMES.map((name) => [name, params[name]]));
  const query = {
    ...named,
    project: params.project,
    kind: params.kind,
    record: params.about,
    since: params.since,
    until: await latest(params),
    newest_first: true,
  };
  const first = await call("events", query);
  if (!first.total)
    return emptyState("events", "No event matches", "Clear a filter, or come back to the present.");
  // Events that arrive meanwhile must not shift the later pages.
  const more = (offset) => call("events", { ...query, until: first.items[0].recorded_at, offset });
  const [body, rest] = paged(h("tbody"), first, more, row);
  const head = [
    "Seq",
    "Recorded (UTC)",
    "Kind",
    "What",
    "Actor, user, episode",
    h("span.unseen", "Time travel"),
  ].map((name) => h("th", name));
  return h(
    "div.card.flush",
    h("table", h("caption.muted", count(first.total, "event")), h("thead", h("tr", head)), body),
    rest,
  );
}

export const events = {
  title: "Event log",
  aboutTime: "The log follows “Known at”. Each state is the present one",
  async render(params, { about }) {
    const head = pageHead(
      "Event log",
      "Everything that was written, newest first. Each line is proved against the signed head as it is read.",
    );
    return {
      element: h(
        "div.page",
        head,
        filters(params, about.kinds),
        await table(params).catch(errorBox),
      ),
    };
  },
};
