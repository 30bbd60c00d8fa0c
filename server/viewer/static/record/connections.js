// What rests on a record, what it is linked to, and for a decision what was known then.

import { call } from "../api.js";
import { h } from "../dom.js";
import { count, moment, valueText } from "../format.js";
import { timeOf } from "../route.js";
import { badge, paged, recordRow } from "../widgets.js";

const PER_PAGE = 10;
const SHOWN_APART = ["observation", "todo_comment"];

/** A relation or a change names its record by id. Beside that record, words read better. */
const naming = (one, record) => ({
  ...one,
  text: one.text.replace(record.id, `this ${record.kind}`),
});

async function listed(title, more, render, instead, ...notes) {
  const first = await more(0);
  if (!first.total && !instead) return null;
  return h(
    "section",
    h("h3", title),
    first.total ? paged(h("div"), first, more, render) : h("p.muted", instead),
    notes.map((note) => note && h("small.muted", h("bdi", note))),
  );
}

export function impactSection(record, params) {
  if (!record.source_class) return null;
  const more = (offset) =>
    call("impact", { id: record.id, ...timeOf(params), limit: PER_PAGE, offset });
  const row = (one) =>
    recordRow(naming(one, record), one.depth > 1 && h("small.muted", count(one.depth, "step")));
  return listed("What rests on it", more, row, "Nothing.");
}

export function observationsSection(record, params) {
  if (record.kind !== "entity" || record.state !== "live") return null;
  const reading = { project: record.project, all_scopes: true, ...timeOf(params) };
  const more = (offset) =>
    call("observations", { entity: record.id, ...reading, limit: PER_PAGE, offset });
  return listed("What is said of it", more, (one) => recordRow({ id: one.id, text: one.content }));
}

export function knowledgeSection({ record, knew }, params) {
  if (!knew?.total) return null;
  const more = async (offset) =>
    offset ? (await call("explain", { id: record.id, ...timeOf(params), offset })).knew : knew;
  const row = ({ id, key, value, since, shown }) =>
    since === "erased"
      ? recordRow({ id, state: since })
      : recordRow(
          { id, text: `${key} = ${valueText(value)}` },
          since !== "unchanged" && badge(since, "warn"),
          shown === false && badge("not shown", "warn"),
        );
  return listed("What was known when it was made", more, row);
}

export function shownSection({ record, shown }, params) {
  if (!shown) return null;
  const more = async (offset) =>
    offset ? (await call("explain", { id: record.id, ...timeOf(params), offset })).shown : shown;
  const row = (one) => {
    const remarks = [
      `${one.times > 1 ? `${one.times} times, last on ` : ""}${moment(one.shown_at)}`,
      one.before_compaction && "before the agent's context was compacted",
    ];
    return recordRow({ ...one, remarks: remarks.filter(Boolean) });
  };
  const lost = shown.showings_erased;
  return listed(
    "What the agent had been shown",
    more,
    row,
    lost ? "Nothing that is still on record." : "Nothing.",
    `Counted: ${shown.basis}`,
    lost > 0 && `${count(lost, "showing")} erased, so it may have been shown more.`,
  );
}

/** Events about the record, such as a retraction, a confirmation or an outcome. */
export function eventsSection({ record, related, related_total: total }, logLink) {
  const about = related.filter((one) => one.about === record.id && !SHOWN_APART.includes(one.kind));
  return (
    about.length > 0 &&
    h(
      "section",
      h("h3", "What happened to it"),
      h(
        "div",
        about.map((one) => recordRow(naming(one, record))),
      ),
      total > related.length && logLink,
    )
  );
}
