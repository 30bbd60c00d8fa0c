// Following the ledger: the page asks the server for its pulse, and reads again when that changes.

import { request } from "./api.js";
import { fill, h } from "./dom.js";
import { offeredToken, token } from "./token.js";
import { prose, statusMark } from "./widgets.js";

const POLL_MILLISECONDS = 700;
const PATIENCE_MILLISECONDS = 20_000;
const ADVICE = {
  stopped:
    "The server does not answer. If it has stopped, start it again with `tallybook serve`. This page keeps trying.",
  restarted:
    "The server was started again, and has a new token. Open the address that `tallybook serve` printed.",
  ended: "This token no longer works. Ask for a new one.",
};

export async function takePulse(bearer) {
  const signal = AbortSignal.timeout(PATIENCE_MILLISECONDS);
  return (await request("pulse", undefined, { token: bearer, signal })).json();
}

/** Runs `work` when asked, one at a time, resting `rest()` times as long as the last run took. */
export function paced(work, rest) {
  let [isBusy, isWanted] = [false, false];
  return async () => {
    isWanted = true;
    if (isBusy) return;
    isBusy = true;
    while (isWanted) {
      isWanted = false;
      const began = performance.now();
      await work().catch(reportError);
      await new Promise((done) => setTimeout(done, rest() * (performance.now() - began)));
    }
    isBusy = false;
  };
}

/**
 * `first` was taken before anything was read. `onChange` is told whether text may have been
 * withdrawn, and `onContact` whether the server answers.
 */
export function followLedger(first, { onChange, onContact }) {
  const element = h("div.notice.contact", { role: "status", "data-tone": "warn", hidden: true });
  let [last, heardAt, trouble] = [first, new Date(), null];

  function report(now) {
    if (now === trouble) return;
    trouble = now;
    const since = `What you see is from ${heardAt.toISOString().slice(11, 19)} UTC, and may have been changed or erased since.`;
    const said = now && h("span.grow", prose(ADVICE[now]), " ", since);
    fill(element, now && statusMark("warn"), said).hidden = !now;
    onContact(!now);
  }

  async function poll() {
    try {
      const beat = await takePulse();
      // Another server may have another ledger, mask or version.
      if (beat.server !== last.server) return location.reload();
      const hasChanged = trouble || Object.keys(beat).some((name) => beat[name] !== last[name]);
      const isWithdrawn = beat.withdrawn !== last.withdrawn;
      [last, heardAt] = [beat, new Date()];
      report(null);
      if (hasChanged) onChange(isWithdrawn);
    } catch (error) {
      if (error.status === 401 && (await offeredToken(takePulse))) return location.reload();
      const refused = token().startsWith("tbk_") ? "ended" : "restarted";
      report(error.status === 401 ? refused : "stopped");
    }
    return setTimeout(poll, POLL_MILLISECONDS);
  }

  setTimeout(poll, POLL_MILLISECONDS);
  return { element };
}
