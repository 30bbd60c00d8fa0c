// A memory that is viewed in place: what was read of it, and that nothing vouches for it.

import { call, request } from "../api.js";
import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { href, route } from "../route.js";
import { prose, statusMark } from "../widgets.js";

// These show a ledger's signed history, which a source does not have.
export const OF_LEDGERS = ["audit", "erasures", "events"];
const ID_PARAMS = ["record", "from", "to"];

export const readSources = async () => (await request("sources")).json();

/** Each reading gives the records new ids. The server still knows what the old ones meant. */
export async function followIds() {
  const { params } = route();
  const now = (name) =>
    call("evidence", { id: params[name], limit: 1 }).then(
      ({ record }) => [name, record.id],
      () => [name, params[name]],
    );
  const ids = await Promise.all(ID_PARAMS.filter((name) => params[name]).map(now));
  const moved = ids.filter(
    ([name, id]) => id !== params[name] && route().params[name] === params[name],
  );
  if (moved.length) location.replace(href(Object.fromEntries(moved)));
}

function row(source) {
  const left = source.skipped ? `, ${source.skipped} left out` : "";
  return h(
    "li",
    h("strong", h("bdi", source.name)),
    " ",
    source.problem ? prose(source.problem) : `${count(source.records, "record")}${left}`,
    h("div.muted", h("bdi", source.path)),
    source.remarks.map((remark) => h("div.muted", h("bdi", remark))),
  );
}

/** It stands in for `createHealth`, and runs no audit. */
export function createSourceNotice() {
  const [summary, list, mark] = [h("summary"), h("ul"), h("span")];
  const element = h(
    "div.notice.health.sources",
    { role: "status" },
    mark,
    h("details.grow", summary, list),
  );

  async function refresh() {
    const sources = await readSources().catch(() => null);
    if (!sources) return;
    const broken = sources.filter((one) => one.problem).map((one) => one.name);
    const skipped = sources.reduce((sum, one) => sum + one.skipped, 0);
    element.dataset.tone = broken.length ? "warn" : "plain";
    fill(mark, broken.length > 0 && statusMark("warn"));
    fill(
      summary,
      "Viewed in place and not audited.",
      broken.length > 0 && [
        " ",
        h("bdi", broken.join(", ")),
        " cannot be read now, and is not shown.",
      ],
      skipped > 0 && ` Left out: ${count(skipped, "item")}.`,
    );
    fill(list, sources.map(row));
  }

  refresh();
  return { element, doubt: refresh, update() {}, audit() {} };
}
