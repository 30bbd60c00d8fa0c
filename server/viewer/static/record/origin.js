// Where a record came from: what it cites, with its value marked.

import { call } from "../api.js";
import { h } from "../dom.js";
import { capital, cut, moment } from "../format.js";
import { opens } from "../route.js";
import { kindTag, paged, recordText, stateBadge } from "../widgets.js";
import { highlight, leaves } from "./highlight.js";

function quotation(cited, values, isPresent) {
  const speaker = cited.author ?? (cited.role && capital(cited.role));
  return h(
    "a.quotation",
    opens(cited.id),
    h(
      "span.row",
      speaker ? h("strong", h("bdi", cut(speaker, 40))) : kindTag(cited.kind),
      h("small.muted.grow", moment(cited.valid_from)),
      isPresent && stateBadge(cited.state),
    ),
    h(
      "span.said",
      { dir: "auto" },
      cited.state === "erased" ? recordText(cited) : highlight(cited.text, values),
    ),
  );
}

export async function originSection(record, params) {
  if (record.state === "erased" || !record.source_class) return null;
  const more = (offset) => call("evidence", { id: record.id, offset });
  const first = await more(0);
  const isBare = !first.total && !first.sources.length;
  if (isBare && !["fact", "memory", "decision"].includes(record.kind)) return null;
  // `evidence` gives each record's present state, which would mislead at another moment.
  const isPresent = !params.as_of && !params.known_at;
  const values = leaves(
    record.kind === "fact" ? record.value : (record.chosen ?? record.name ?? record.text),
  );
  return h(
    "section.origin",
    h("h3", "Where it came from"),
    isBare && h("p.muted", "It cites no evidence and names no source."),
    paged(h("div.stack"), first, more, (cited) => quotation(cited, values, isPresent)),
    first.sources.map((source) => h("p.source", h("small.muted", "Source "), h("code", source))),
  );
}
