// Erasures, each with its receipt.

import { call, request } from "../api.js";
import { download, h } from "../dom.js";
import { capital, count, day, moment, words } from "../format.js";
import {
  actionButton,
  authenticated,
  badge,
  emptyState,
  facts,
  idLink,
  paged,
  pageHead,
  recordLink,
  statusMark,
} from "../widgets.js";

export const erasedCounts = (counts) =>
  Object.entries(counts)
    .map(([kind, amount]) => count(amount, words(kind)))
    .join(", ");

const listed = (id) => h("div", recordLink(id));

function leftovers({ remaining, erased_since: gone, others_searched: wereSearched }) {
  if (!remaining.length && !gone.length && wereSearched) return "None was found";
  return [
    remaining.length > 0 && [h("div", "Still holding one:"), remaining.map(listed)],
    gone.length > 0 && h("div", `${count(gone.length, "record")} held one until a later erasure`),
    !remaining.length && !wereSearched && h("div", "None were looked for"),
  ];
}

function receipt(erasure) {
  const { id, receipt: proved } = erasure;
  const save = (path, name) => async () =>
    download(name, await (await request(path, { id })).blob());
  const copy = (one) =>
    h(
      "div",
      `${capital(one.kind)} of ${day(one.recorded_at)} `,
      one.path && h("code", one.path),
      " ",
      one.destroyed_at
        ? badge(`destroyed on ${day(one.destroyed_at)}`, "pass")
        : badge("may still exist", "warn"),
    );
  return h(
    "div.receipt",
    h("h3", "Receipt"),
    facts([
      ["Completed", `${moment(proved.completed_at)} UTC`],
      ["Chosen by", proved.selectors.map(words).join(", ")],
      ["Checked gone from", proved.checked.map(words).join(", ")],
      ["Other records with an erased value", leftovers(proved)],
      [
        "Still citing an erased record",
        proved.still_citing.length > 0 && proved.still_citing.map(listed),
      ],
      [
        "Copies that may hold it",
        proved.copies.length ? proved.copies.map(copy) : "None that the ledger recorded",
      ],
    ]),
    h(
      "div.row",
      actionButton("Printable receipt", save("receipt.html", `receipt-${id}.html`)),
      actionButton("Signed proof", save("api/prove", `receipt-${id}.json`)),
      h(
        "small.muted",
        "Anyone with the key can check the proof: ",
        h("code", "tallybook check-proof FILE --key KEY"),
      ),
    ),
  );
}

function card(erasure) {
  const total = Object.values(erasure.counts).reduce((sum, amount) => sum + amount, 0);
  const remains = erasure.outstanding > 0 || erasure.receipt?.remaining.length > 0;
  const [tone, status] = !erasure.receipt
    ? ["warn", "unfinished"]
    : remains
      ? ["warn", "something remains"]
      : ["pass", "completed"];
  const unstated = h(
    "span.muted",
    erasure.receipt?.note_withheld
      ? "Withheld: it was erased, or holds an erased value"
      : "None given",
  );
  return h(
    "article.card.item",
    h(
      "div.row",
      statusMark(tone),
      h("h2.grow", `${count(total, "record")} erased`),
      idLink(erasure.id),
      badge(status, tone),
    ),
    facts([
      ["Case reference", erasure.reason ? h("bdi", erasure.reason) : unstated],
      [
        "Operator",
        erasure.actor
          ? [h("bdi", erasure.actor), authenticated(erasure)]
          : unstated.cloneNode(true),
      ],
      ["Erased", `${erasedCounts(erasure.counts)}, on ${moment(erasure.erased_at)} UTC`],
      [
        "Left outstanding",
        erasure.outstanding > 0 &&
          `${count(erasure.outstanding, "record")}: under a legal hold, needed by another person's record, or new since the preview`,
      ],
      [
        "Repeated",
        erasure.carried_from && `After a restore. It was first made as ${erasure.carried_from}`,
      ],
    ]),
    erasure.receipt
      ? receipt(erasure)
      : h(
          "p.notice",
          { "data-tone": "warn" },
          "The bytes have not been checked gone yet, so there is no receipt. The next write finishes it.",
        ),
  );
}

export const erasures = {
  title: "Erasures",
  aboutTime: "The list follows “Known at”. What is erased is gone at every moment",
  async render(params) {
    const more = (offset) => call("erasures", { known_at: params.known_at, offset });
    const first = await more(0);
    const head = pageHead(
      "Erasures",
      "What was destroyed in any project, and the evidence for it. The receipts hold no erased content.",
    );
    const advice =
      "An erasure destroys records and leaves a signed receipt. It shows what it would take before it asks:";
    const list = first.total
      ? paged(h("div.stack"), first, more, card)
      : emptyState(
          "erasures",
          "Nothing has been erased",
          advice,
          "tallybook erase --user NAME --reason CASE",
        );
    return { element: h("div.page", head, list) };
  },
};
