// What recall reaches. The coverage page and the graph's colours share the questions.

import { call } from "../api.js";
import { count } from "../format.js";

const NAME = "tallybook-questions";
const MOST_PROBED = 300;
const PROBE_WORDS = 12;

export const keptQuestions = () => sessionStorage.getItem(NAME) ?? "";
export const keepQuestions = (text) => sessionStorage.setItem(NAME, text);

/** One question a line, with an optional expected answer after `=>`. */
export function parseQuestions(text) {
  const lines = text.split("\n").map((line) => line.split("=>").map((part) => part.trim()));
  return lines
    .filter(([question]) => question)
    .map(([question, ...expected]) => ({ question, expected: expected.filter(Boolean) }));
}

/** With no questions of the user's, the best connected records are asked for by their own words. */
export async function measureReach(reading, nodes) {
  const own = parseQuestions(keptQuestions());
  const probed = own.length ? [] : nodes.slice(0, MOST_PROBED);
  const probes = probed.map(
    (node) => node.label.trim().split(/\s+/).slice(0, PROBE_WORDS).join(" ") || node.id,
  );
  const { hits } = await call("coverage", { questions: [...own, ...probes], limit: 1, ...reading });
  const asked = new Set(probed.map((node) => node.id));
  return {
    isReached: (node) => node.id in hits || (own.length || asked.has(node.id) ? false : undefined),
    note: own.length
      ? `By your ${count(own.length, "question")} on the Coverage page.`
      : `By asking for ${count(probed.length, "record")} in their own words. Give real questions on the Coverage page.`,
  };
}
