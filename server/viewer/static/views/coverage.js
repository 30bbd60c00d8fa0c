// Coverage: which questions miss, and which records no question reaches.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { cut, kindName, number, percent } from "../format.js";
import { icon } from "../icons.js";
import { renewal } from "../renewal.js";
import { go, href, readingOf } from "../route.js";
import { outsideResults, recallChoice, usesOutside } from "../sources/outside.js";
import {
  badge,
  emptyState,
  errorBox,
  kindTag,
  loading,
  pageHead,
  paged,
  recordLink,
  recordRow,
  stat,
  withNames,
} from "../widgets.js";
import { keepQuestions, keptQuestions, parseQuestions } from "./reach.js";

const EXAMPLE = "Where does Ana live? => Lisbon\nWhich database did we choose?";

function reachRow([kind, { reached, total }]) {
  const part = (amount, state) =>
    amount > 0 && h("span", { "data-state": state, style: { "flex-grow": amount } });
  const bar = h("div.bar.thin", part(reached, "live"), part(total - reached, "unreached"));
  return [
    kindTag(kind),
    bar,
    h("span.muted", `${number(reached)} of ${number(total)} · ${percent(reached / total)}`),
  ];
}

const VERDICTS = {
  missed: ["missed", "fail"],
  not_judged: ["no expected answer", "plain"],
  answered: ["answered", "pass"],
};

function question({ question: text, verdict, missing, outdated, hits }) {
  const absent = missing.filter((one) => !outdated.includes(one));
  const lacks = (why, answers) =>
    answers.length > 0 && h("p.muted", why, h("bdi", withNames(answers.join(", "), recordLink)));
  return h(
    "li.task.question",
    h(
      "div.row",
      h("a.link.grow", { href: href({ q: text }, "graph") }, h("bdi", cut(text, 200))),
      badge(...VERDICTS[verdict]),
    ),
    lacks("Not in its hits: ", absent),
    lacks("Only in a turn that no longer holds: ", outdated),
    !hits.length && h("p.muted", "It has no hit at all."),
    hits.map(({ id, kind, label, outdated: isOutdated }) =>
      recordRow({ id, kind, text: label, key: null }, isOutdated && badge("outdated", "warn")),
    ),
  );
}

async function results(asking) {
  const measure = (offset) => call("coverage", { ...asking, with_hits: true, limit: 25, offset });
  const found = await measure(0);
  const list = (title, name, render) =>
    found[name].total > 0 &&
    h(
      "section.card.item",
      h("h2", title),
      paged(h("ul"), found[name], async (offset) => (await measure(offset))[name], render),
    );
  return [
    h(
      "div.stats",
      stat(number(found.questions), "Asked"),
      stat(number(found.answered), "Answered", "pass"),
      stat(number(found.misses.total), "Missed", found.misses.total ? "fail" : undefined),
      stat(number(found.not_judged), "No expected answer"),
      stat(number(found.unreached.total), "Records never reached"),
    ),
    found.notes.map((note) => h("div.notice", note)),
    h(
      "section.card.item",
      h("h2", "What the questions reach"),
      h("div.reach", Object.entries(found.reach).map(reachRow)),
    ),
    list("Each question and its hits, the missed ones first", "asked", question),
    list("Records that no question reaches", "unreached", (record) => h("li", recordRow(record))),
  ];
}

export const coverage = {
  title: "Coverage",
  async render(params, app) {
    const held = (await app.info)?.records ?? {};
    const kinds = app.about.node_kinds.filter((kind) => held[kind]);
    const isOutside = usesOutside(app.about, params) && !params.probe;
    const text = h(
      "textarea",
      {
        name: "questions",
        rows: 3,
        placeholder: EXAMPLE,
        "aria-label": "Questions",
      },
      keptQuestions(),
    );
    const options = kinds.map((kind) =>
      h(
        "option",
        { value: kind, selected: kind === params.probe },
        `${kindName(kind)}: ask for each by its own words`,
      ),
    );
    const chooseProbe = () => {
      keepQuestions(text.value);
      go({ probe: probe.value });
    };
    const probe = h(
      "select",
      { name: "probe", "aria-label": "Probe", onchange: chooseProbe },
      h("option", { value: "" }, "No probe"),
      options,
    );
    const output = h("div.stack", { "aria-live": "polite" });
    let turn = 0;

    /** It measures the questions last submitted, whatever has been typed since. */
    async function refresh() {
      const [questions, mine] = [parseQuestions(keptQuestions()), ++turn];
      const isAsked = Boolean(questions.length || params.probe);
      const advice =
        "Write a few questions above, or choose a probe to ask for every record of one kind.";
      const measured = () =>
        isOutside
          ? outsideResults(questions, readingOf(params), reachRow)
          : results({ questions, probe: params.probe, ...readingOf(params) });
      const shown = isAsked
        ? await measured().catch(errorBox)
        : emptyState("coverage", "Ask what your users would ask", advice);
      const apply = await renewal(output, shown);
      return () => {
        if (mine !== turn) return;
        onGraph.hidden = !isAsked;
        apply();
      };
    }

    async function measure(event) {
      event.preventDefault();
      keepQuestions(text.value);
      fill(output, loading("Asking…"));
      (await refresh())();
    }

    const onGraph = h(
      "a.button",
      { href: href({ colour: "coverage", probe: params.probe }, "graph") },
      icon("graph"),
      "See it on the graph",
    );
    const hint = h(
      "span.muted.grow",
      "One a line. Put the expected answer after ",
      h("code", "=>"),
      ".",
    );
    const form = h(
      "form.card.item",
      { onsubmit: measure },
      text,
      h(
        "div.row",
        hint,
        !params.probe && recallChoice(app.about, params, go),
        probe,
        h("button.primary", "Measure"),
      ),
    );
    (await refresh())();
    return {
      refresh,
      element: h(
        "div.page",
        pageHead(
          "Coverage",
          "The blind spots of recall: questions that miss, and records that no question reaches.",
          onGraph,
        ),
        form,
        output,
      ),
    };
  },
};
