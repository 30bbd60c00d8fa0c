// The conservation balance as a picture: all that was written, above where each record is now.

import { h } from "../dom.js";
import { number } from "../format.js";
import { badge } from "../widgets.js";

const STATES = ["live", "superseded", "expired", "retracted", "erased"];

export function balance(check, stateWords) {
  const { recorded, ...held } = check.counts;
  if (!recorded) return null;
  const accounted = STATES.reduce((sum, state) => sum + held[state], 0);
  const whole = Math.max(recorded, accounted);
  const part = (state, amount, label) =>
    amount > 0 &&
    h("span", {
      "data-state": state,
      title: `${label}: ${number(amount)}`,
      style: { "flex-grow": amount },
    });
  const isBalanced = accounted === recorded && check.status !== "fail";
  const sum = STATES.map(
    (state) => `${number(held[state])} ${stateWords[state].toLowerCase()}`,
  ).join(" + ");
  const term = (state, amount, label) =>
    h(
      "div.term",
      { "data-state": state },
      h("strong", number(amount)),
      h("span", h("span.dot"), label),
    );
  return h(
    "section.card.balance",
    h(
      "div.row",
      h("h2.grow", "Where every record is"),
      isBalanced ? badge("The books balance", "pass") : badge("The books do not balance", "fail"),
    ),
    h(
      "div.bars",
      { role: "img", "aria-label": `${number(recorded)} written; ${sum}` },
      h(
        "div.bar.thin",
        part("recorded", recorded, "Written"),
        part("missing", whole - recorded, "Never written"),
      ),
      h(
        "div.bar",
        STATES.map((state) => part(state, held[state], stateWords[state])),
        part("missing", whole - accounted, "Unaccounted for"),
      ),
    ),
    h(
      "div.equation",
      term("recorded", recorded, "Written"),
      STATES.map((state, at) => [
        h("span.sign", at ? "+" : accounted === recorded ? "=" : "≠"),
        term(state, held[state], stateWords[state]),
      ]),
    ),
  );
}
