// A record's versions on a timeline.

import { call } from "../api.js";
import { h } from "../dom.js";
import { cut, day, parseTime, valueText } from "../format.js";
import { opens } from "../route.js";
import { badge, paged, recordText } from "../widgets.js";

const summary = (version) =>
  version.state !== "erased" && version.kind === "fact"
    ? h("bdi", cut(valueText(version.value), 120))
    : recordText(version, 120);

/** Each version is as wide as it was long-lived. A gap is a time with no value. */
function strip(versions, id) {
  const time = (text) => parseTime(text).getTime();
  const starts = versions.map((version) => time(version.valid_from));
  const end = Math.max(Date.now(), starts.at(-1) + 1);
  const grow = (span) => ({ "flex-grow": (1000 * Math.max(span, 0)) / (end - starts[0]) });
  const parts = versions.map((version, at) => {
    const next = starts[at + 1] ?? end;
    const until = Math.min(next, version.ended_at ? time(version.ended_at) : end);
    const part = h("span", {
      "data-state": version.state,
      "aria-current": version.id === id && "true",
      style: grow(until - starts[at]),
    });
    return [part, until < next && h("span.gap", { style: grow(next - until) })];
  });
  return h(
    "div.strip",
    { "aria-hidden": "true" },
    h("div.bar", parts),
    h(
      "small.muted",
      h("span", day(versions[0].valid_from)),
      h("span", end > Date.now() ? day(versions.at(-1).valid_from) : "now"),
    ),
  );
}

export async function versionsSection(record, time) {
  const more = (offset) => call("versions", { id: record.id, ...time, offset });
  const first = await more(0);
  if (first.total < 2) return null;
  const item = (version) =>
    h(
      "li",
      { "data-state": version.state },
      h(
        "a",
        opens(version.id),
        h("span.row", h("span.grow", summary(version)), badge(version.state)),
        h(
          "small.muted",
          version.ended_at
            ? `${day(version.valid_from)} to ${day(version.ended_at)}`
            : `From ${day(version.valid_from)}`,
        ),
      ),
    );
  return h(
    "section.versions",
    h("h3", "Versions"),
    first.next_offset === null && strip(first.items, record.id),
    paged(h("ol.timeline"), first, more, item),
  );
}
