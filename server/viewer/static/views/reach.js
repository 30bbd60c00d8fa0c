// What recall reaches. The coverage page and the graph's colours share one measurement.

import { call } from "../api.js";
import { count, number, words } from "../format.js";
import { outsideReach } from "../sources/outside.js";

const NAME = "tallybook-questions";
const MOST_PROBED = 300;
const PROBE_WORDS = 12;

/** The questions that were last measured. */
export const keptQuestions = () => sessionStorage.getItem(NAME) ?? "";
export const keepQuestions = (text) => sessionStorage.setItem(NAME, text);

/** One question a line, with an optional expected answer after `=>`. */
export function parseQuestions(text) {
  const lines = text.split("\n").map((line) => line.split("=>").map((part) => part.trim()));
  return lines
    .filter(([question]) => question)
    .map(([question, ...expected]) => ({ question, expected: expected.filter(Boolean) }));
}

/** With nothing measured yet, the best connected records are asked for by their own words. */
export async function measureReach(reading, nodes, probe, isOutside) {
  const questions = parseQuestions(keptQuestions());
  if (isOutside && questions.length && !probe) return outsideReach(questions, reading);
  if (!questions.length && !probe) return probeNodes(reading, nodes.slice(0, MOST_PROBED));
  const { hits, reach } = await call("coverage", { questions, probe, limit: 1, ...reading });
  const by = [
    questions.length && `your ${count(questions.length, "question")}`,
    probe && `asking for each ${words(probe)}`,
  ];
  const undrawn = Object.keys(hits).length - nodes.filter((node) => node.id in hits).length;
  return {
    isReached: (node) => (node.kind in reach ? node.id in hits : undefined),
    note: [
      `By ${by.filter(Boolean).join(" and ")}, as on the Coverage page.`,
      undrawn ? ` Reached but not drawn, such as observations: ${number(undrawn)}.` : "",
    ].join(""),
  };
}

async function probeNodes(reading, nodes) {
  const questions = nodes.map(
    (node) => node.label.trim().split(/\s+/).slice(0, PROBE_WORDS).join(" ") || node.id,
  );
  const { hits } = await call("coverage", { questions, limit: 1, ...reading });
  const asked = new Set(nodes.map((node) => node.id));
  return {
    isReached: (node) => node.id in hits || (asked.has(node.id) ? false : undefined),
    note: `By asking for ${count(nodes.length, "record")} in their own words. Give real questions on the Coverage page.`,
  };
}
