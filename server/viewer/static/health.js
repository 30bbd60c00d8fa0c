// Whether the ledger can be trusted, on every view. A read proves the records that it shows, but
// only an audit notices one that is hidden, so without this a damaged ledger could look fine.

import { call } from "./api.js";
import { fill, h } from "./dom.js";
import { paced } from "./live.js";
import { href } from "./route.js";
import { statusMark } from "./widgets.js";

const WARNINGS = {
  fail: "This ledger failed its audit. Records may be missing or out of place here.",
  unknown: "This ledger could not be audited, so records may be missing here.",
};

// After a change, audits take no more than a sixth of the time, however large the ledger.
export const AUDIT_REST = 5;

export function createHealth() {
  const element = h("div.notice.health", { role: "status", hidden: true });
  let verdict = null;
  let isOnScreen = false;
  let asked = null;
  let isInDoubt = true;

  function draw() {
    element.dataset.verdict = verdict ?? "";
    element.hidden = !WARNINGS[verdict] || isOnScreen;
    if (element.hidden) return fill(element);
    element.dataset.tone = verdict === "fail" ? "fail" : "warn";
    const link = h("a", { href: href({ project: null }, "audit") }, "See the audit");
    return fill(element, statusMark(element.dataset.tone), h("span.grow", WARNINGS[verdict]), link);
  }

  /** `report` is an audit of the whole ledger, under way. */
  function follow(report) {
    [asked, isInDoubt] = [report, false];
    return report
      .then((done) => done.verdict)
      .catch((error) =>
        error.isOutOfTouch ? verdict : error.status === 404 ? "missing" : "unknown",
      )
      .then((latest) => {
        if (asked === report) verdict = latest;
        draw();
      });
  }

  function update(view, params) {
    isOnScreen = view === "audit" && !params.project;
    draw();
  }

  // The audit view runs its own, and hands it to `follow`.
  const audit = paced(
    async () => isInDoubt && !isOnScreen && follow(call("audit", { limit: 1 })),
    () => AUDIT_REST,
  );

  /** The file has changed. */
  function doubt() {
    isInDoubt = true;
    audit();
  }

  return { element, update, follow, audit, doubt };
}

/** It stands in for `createHealth` when the token may not audit. */
export function createUnaudited() {
  const said = h("span.grow", "Not audited: that needs an auditor's token.");
  const element = h("div.notice.health", { role: "status", "data-tone": "plain" }, said);
  return { element, doubt() {}, update() {}, audit() {} };
}
