// What rests on a record, what it is linked to, and for a decision what was known then.

import { call } from "../api.js";
import { h } from "../dom.js";
import { count, valueText } from "../format.js";
import { timeOf } from "../route.js";
import { badge, paged, recordRow } from "../widgets.js";

const PER_PAGE = 10;

/** A relation or a change names its record by id. Beside that record, words read better. */
const naming = (one, record) => ({
  ...one,
  text: one.text.replace(record.id, `this ${record.kind}`),
});

async function listed(title, more, render, instead) {
  const first = await more(0);
  if (!first.total && !instead) return null;
  return h(
    "section",
    h("h3", title),
    first.total ? paged(h("div"), first, more, render) : h("p.muted", instead),
  );
}

export function impactSection(record, params) {
  if (!record.source_class) return null;
  const more = (offset) =>
    call("impact", { id: record.id, ...timeOf(params), limit: PER_PAGE, offset });
  const kinds = new Map();
  const row = (one) => {
    kinds.set(one.id, one.kind);
    const text = one.text.replace(one.rests_on, (id) =>
      kinds.has(id) ? `that ${kinds.get(id)}` : id,
    );
    return recordRow(
      naming({ ...one, text }, record),
      one.depth > 1 && h("small.muted", count(one.depth, "step")),
    );
  };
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
  const row = (one) => recordRow(one, one.before_compaction && badge("before compaction", "warn"));
  return listed("What the agent had been shown", more, row, "Nothing.");
}

/** Events about the record, such as a retraction, a confirmation or an outcome. */
export function eventsSection({ record, related, related_total: total }, logLink) {
  const about = related.filter((one) => one.about === record.id && one.kind !== "observation");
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
