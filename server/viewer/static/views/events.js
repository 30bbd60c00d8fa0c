// The event log, newest first.

import { call } from "../api.js";
import { h } from "../dom.js";
import {
  capital,
  count,
  cut,
  kindName,
  moment,
  number,
  parseTime,
  scopeText,
  words,
} from "../format.js";
import { icon } from "../icons.js";
import { renewal } from "../renewal.js";
import { go, href, opens } from "../route.js";
import {
  authenticated,
  badge,
  emptyState,
  errorBox,
  kindTag,
  pageHead,
  prose,
  recordName,
  recordText,
  stateBadge,
} from "../widgets.js";
import { erasedCounts } from "./erasures.js";

const NAMES = ["user", "episode", "actor"];
const WHERE = ["project", "user", "agent", "run", "episode"];
const PER_PAGE = 50;
const BEYOND_THE_END = Number.MAX_SAFE_INTEGER;
const CONTROLS = {
  genesis: "The ledger was created",
  key: "A signing key was added",
  adoption: "This file or its key was adopted",
  erasure_completion: "The erased bytes were checked gone",
  backup: "Made a backup",
  copy_destruction: "Recorded that a copy was destroyed",
  export: "Made an export",
  import: "Imported a source",
  extraction: "Read turns for what to keep",
  hold: "Placed a legal hold",
  hold_release: "Released a legal hold",
  retention: "Set a retention rule",
  reinforcement: "Noted which records were of use",
  verifier: "Trusted a verifier's key",
  verifier_revocation: "Revoked a verifier's key",
  rebuild: "Rebuilt the look-up tables after damage",
};

function restored({ abandoned, common_size: kept }) {
  const dropped = abandoned && typeof kept === "number" && count(abandoned.size - kept, "event");
  return `Restored a backup, which dropped ${dropped || "whatever was written after it"}`;
}

function dismissed({ finding, about, reason }) {
  const warning = `Reviewed the warning “${words(finding.split(":")[0])}” on `;
  return [warning, recordName(about), ": ", h("bdi", cut(reason, 160))];
}

/** A record's text, or for an event that has none, what it did. */
export function eventText(event) {
  if (event.details?.finding) return dismissed(event.details);
  if (event.ids?.length) return `The agent was shown ${count(event.ids.length, "record")}`;
  if (event.text || event.state === "erased") return recordText(event);
  const { counts, reason } = event.details ?? {};
  if (event.kind === "erasure") return `Erased ${erasedCounts(counts)}`;
  if (event.kind === "restore") return restored(event.details);
  if (event.kind === "note")
    return ["A note for the next event", reason && [": ", h("bdi", cut(reason, 160))]];
  return CONTROLS[event.kind] ?? capital(words(event.kind));
}

function filters(params, kinds) {
  const field = (name, label, type = "search") =>
    h("label", label, h("input", { name, type, value: params[name], autocomplete: "off" }));
  const options = kinds.map((kind) =>
    h("option", { value: kind, selected: kind === params.kind }, kindName(kind)),
  );
  const apply = (event) => {
    event.preventDefault();
    go({ ...Object.fromEntries(new FormData(form)), upto: null });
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
  if (event.damage) {
    const why = h(
      "td.wide",
      { colspan: 4 },
      badge("cannot be read", "fail"),
      " ",
      prose(event.damage),
    );
    return h("tr.damaged", h("td.number.muted", event.seq), h("td.time"), why);
  }
  const who = event.author ?? event.actor ?? event.role;
  const where = scopeText(
    { ...event, project: event.project !== "default" && event.project },
    WHERE,
  );
  const travel = "Show what the ledger knew after this event";
  const then = href({ known_at: event.recorded_at, upto: null });
  return h(
    "tr",
    h("td.number.muted", event.seq),
    h("td.muted.time", moment(event.recorded_at)),
    h(
      "td.who",
      who ? h("bdi", cut(who, 40)) : h("span.muted", "Not named"),
      who === event.actor && authenticated(event),
      where && h("small.muted", h("bdi", where)),
    ),
    h("td.what", kindTag(event.kind)),
    h(
      "td.wide",
      h("a", opens(event.id), eventText(event)),
      " ",
      event.kind === "todo" && event.key && [badge(`${event.key} · ${event.status}`, "plain"), " "],
      stateBadge(event.state),
    ),
    h(
      "td.travel",
      h(
        "a.button.square.quiet",
        { href: then, title: travel, "aria-label": travel },
        icon("clock"),
      ),
    ),
  );
}

/** The matches from one place to another, oldest first. A refused part is halved, down to one event. */
async function read(query, from, to, isFiltered) {
  try {
    return (await call("events", { ...query, offset: from, limit: to - from })).items;
  } catch (error) {
    if (error.status !== 409) throw error;
    if (to - from === 1) return [{ damage: error.message, seq: !isFiltered && to }];
    const middle = (from + to) >> 1;
    return [
      ...(await read(query, from, middle, isFiltered)),
      ...(await read(query, middle, to, isFiltered)),
    ];
  }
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

/** `upto` counts matches from the oldest, so that later events do not move the place. */
function pager(from, to, total) {
  const step = (label, upto) => h("a.button", { href: href({ upto }) }, label);
  return (
    to - from < total &&
    h(
      "nav.more",
      { "aria-label": "Pages" },
      to < total && [step("Newest", null), step("Newer", to + PER_PAGE < total && to + PER_PAGE)],
      h("span.muted", `${number(total - to + 1)} to ${number(total - from)} of ${number(total)}`),
      from > 0 && step("Older", from),
    )
  );
}

async function table(params) {
  const named = Object.fromEntries(NAMES.map((name) => [name, params[name]]));
  const filter = {
    ...named,
    project: params.project,
    kind: params.kind,
    record: params.about,
    since: params.since,
  };
  const query = { ...filter, until: await latest(params) };
  // An empty page gives the total without reading an event. A name that is unknown matches nothing.
  const { total, hint } = await call("events", { ...query, offset: BEYOND_THE_END }).catch(
    (error) => {
      const isNoId = error.status === 400 && error.message.includes("is not a record id");
      if (error.status !== 404 && !isNoId) throw error;
      return { total: 0, hint: "Names and ids must match exactly, and an erased name is gone. " };
    },
  );
  if (!total)
    return emptyState(
      "events",
      "No event matches",
      `${hint ?? ""}Clear a filter, or come back to the present.`,
    );
  const to = Math.min(/^[1-9]\d*$/.test(params.upto) ? Number(params.upto) : total, total);
  const from = Math.max(to - PER_PAGE, 0);
  const found = await read(query, from, to, Object.values(filter).some(Boolean));
  const head = ["Seq", "Recorded (UTC)", "Who", "Kind", "What", h("span.unseen", "Time travel")];
  return h(
    "div.card.flush",
    h(
      "table.log",
      h("caption.muted", count(total, "event")),
      h(
        "thead",
        h(
          "tr",
          head.map((name) => h("th", name)),
        ),
      ),
      h("tbody", found.reverse().map(row)),
    ),
    pager(from, to, total),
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
    const output = h("div", await table(params).catch(errorBox));
    return {
      element: h("div.page", head, filters(params, about.kinds), output),
      refresh: async () => renewal(output, await table(params)),
    };
  },
};
