// Another program's recall, in place of Tallybook's own: its hits, and its coverage.

import { request } from "../api.js";
import { download, h } from "../dom.js";
import { count, cut, number } from "../format.js";
import { href } from "../route.js";
import { actionButton, badge, recordRow, stat } from "../widgets.js";

const VERDICTS = {
  missed: ["missed", "fail"],
  only_in_answer: ["only in the composed answer", "warn"],
  not_judged: ["no expected answer", "plain"],
  answered: ["answered", "pass"],
};

const measure = async (questions, reading) =>
  (await request("outside-recall", { questions, reading })).json();

/** The address says `recall=own` to use Tallybook's although another is configured. */
export const usesOutside = (about, params) =>
  Boolean(about.outside_recall) && params.recall !== "own";

export function recallChoice(about, params, go) {
  if (!about.outside_recall) return null;
  const option = (value, label) =>
    h("option", { value, selected: value === (params.recall ?? "") }, label);
  const choice = h(
    "select",
    {
      "aria-label": "Recall",
      title: about.outside_recall,
      onchange: () => go({ recall: choice.value }),
    },
    option("", "Recall: outside"),
    option("own", "Recall: Tallybook's"),
  );
  return choice;
}

const absent = (hit) =>
  h("div.absent", h("bdi", cut(hit.name || hit.text, 120)), " ", badge("not in the graph", "warn"));

const composed = (answer) => answer && h("p.composed", h("bdi", cut(answer, 2000)));

/** For the graph's list. If the endpoint fails, `askOwn` answers, and the list says so. */
export async function askOutside(query, reading, askOwn) {
  let reply;
  try {
    reply = await measure([query], reading);
  } catch (error) {
    const why = `${error.message} These hits are from Tallybook's own search.`;
    return { ...(await askOwn()), lead: h("p.notice", { "data-tone": "warn" }, why) };
  }
  const [{ hits, answer }] = reply.asked;
  const items = hits
    .filter((hit) => hit.id)
    .map(({ id, kind, label, text }) => ({
      id,
      kind,
      text: label,
      reasons: text ? [cut(text, 200)] : [],
    }));
  return {
    items,
    total: items.length,
    lead: composed(answer),
    rest: hits.filter((hit) => !hit.id).map(absent),
  };
}

export async function outsideReach(questions, reading) {
  const { hits, address } = await measure(questions, reading);
  return {
    isReached: (node) => node.id in hits,
    note: `By your ${count(questions.length, "question")} to ${address}, as on the Coverage page.`,
  };
}

function question({ question: text, verdict, missing, unanswered, answer, hits }) {
  const lacks = (why, answers) =>
    answers.length > 0 && h("p.muted", why, h("bdi", answers.join(", ")));
  return h(
    "li.task.question",
    h(
      "div.row",
      h("a.link.grow", { href: href({ q: text }, "graph") }, h("bdi", cut(text, 200))),
      badge(...VERDICTS[verdict]),
    ),
    composed(answer),
    lacks("Not in its hits: ", missing),
    lacks("Not in its answer: ", unanswered),
    !hits.length && h("p.muted", "It has no hit at all."),
    hits.map((hit) => (hit.id ? recordRow({ ...hit, text: hit.label, key: null }) : absent(hit))),
  );
}

/** The coverage page's results. `reachRow` draws one kind's share. */
export async function outsideResults(questions, reading, reachRow) {
  const found = await measure(questions, reading);
  const amount = (verdict) => found.asked.filter((one) => one.verdict === verdict).length;
  const counted = (verdict, label) =>
    stat(number(amount(verdict)), label, amount(verdict) ? VERDICTS[verdict][1] : undefined);
  const save = () => download("coverage.json", new Blob([JSON.stringify(found, null, 2)]));
  return [
    h(
      "div.stats",
      stat(number(found.asked.length), "Asked"),
      counted("answered", "Answered"),
      counted("only_in_answer", "Only in the answer"),
      counted("missed", "Missed"),
      counted("not_judged", "No expected answer"),
    ),
    h(
      "section.card.item",
      h("div.row", h("h2.grow", `What ${found.address} reaches`), actionButton("Report", save)),
      h("div.reach", Object.entries(found.reach).map(reachRow)),
    ),
    h(
      "section.card.item",
      h("h2", "Each question and its hits, the missed ones first"),
      h("ul", found.asked.map(question)),
    ),
  ];
}
