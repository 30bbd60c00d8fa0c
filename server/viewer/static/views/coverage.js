// Coverage: which questions miss, and which records no question reaches.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { capital, cut, number, percent, words } from "../format.js";
import { icon } from "../icons.js";
import { go, href, readingOf } from "../route.js";
import {
  emptyState,
  errorBox,
  idLink,
  kindTag,
  loading,
  pageHead,
  paged,
  recordRow,
  stat,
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

function miss(one) {
  const missing = one.missing.length
    ? ["Not in its hits: ", h("bdi", one.missing.join(", "))]
    : "It has no hit at all.";
  const question = h(
    "a.link",
    { href: href({ q: one.question }, "graph") },
    h("bdi", cut(one.question, 200)),
  );
  return h(
    "li.task",
    question,
    h(
      "div.row.muted",
      h("span.grow", missing),
      one.top_ids.length > 0 && "Best hits:",
      one.top_ids.map(idLink),
    ),
  );
}

async function results(asking) {
  const measure = (offset) => call("coverage", { ...asking, limit: 25, offset });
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
    list("Questions that miss", "misses", miss),
    list("Records that no question reaches", "unreached", (record) => h("li", recordRow(record))),
  ];
}

export const coverage = {
  title: "Coverage",
  async render(params, app) {
    const held = (await app.info)?.records ?? {};
    const kinds = app.about.node_kinds.filter((kind) => held[kind]);
    const text = h(
      "textarea",
      {
        name: "questions",
        rows: 3,
        placeholder: EXAMPLE,
        "aria-label": "Questions",
        oninput: () => keepQuestions(text.value),
      },
      keptQuestions(),
    );
    const options = kinds.map((kind) =>
      h(
        "option",
        { value: kind, selected: kind === params.probe },
        `${capital(words(kind))}: ask for each by its own words`,
      ),
    );
    const probe = h(
      "select",
      { name: "probe", "aria-label": "Probe", onchange: () => go({ probe: probe.value }) },
      h("option", { value: "" }, "No probe"),
      options,
    );
    const output = h("div.stack", { "aria-live": "polite" });
    let turn = 0;

    async function measure(event) {
      event?.preventDefault();
      const [questions, mine] = [parseQuestions(text.value), ++turn];
      if (!questions.length && !params.probe) {
        fill(
          output,
          emptyState(
            "coverage",
            "Ask what your users would ask",
            "Write a few questions above, or choose a probe to ask for every record of one kind.",
          ),
        );
        return;
      }
      fill(output, loading("Asking…"));
      const shown = await results({ questions, probe: params.probe, ...readingOf(params) }).catch(
        errorBox,
      );
      if (mine === turn) fill(output, shown);
    }

    const onGraph = h(
      "a.button",
      { href: href({ colour: "coverage" }, "graph") },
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
      h("div.row", hint, probe, h("button.primary", "Measure")),
    );
    measure();
    return {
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
