// To-dos by status, with the reminders that have come due above them.

import { call } from "../api.js";
import { h } from "../dom.js";
import { capital, day, moment, number, words } from "../format.js";
import { href, readingOf } from "../route.js";
import { badge, emptyState, pageHead, paged, recordRow, stat } from "../widgets.js";

const OPEN = ["in_progress", "todo", "blocked", "backlog"];
const CLOSED = ["done", "cancelled"];
const TITLES = { todo: "To do" };
const TONES = { done: "pass", in_progress: "accent", blocked: "warn", triggered: "warn" };

export const statusOf = (one) => badge(one.status, TONES[one.status] ?? "plain");

export const alarms = (todo) => [
  ["urgent", "high"].includes(todo.priority) && badge(todo.priority, "warn"),
  todo.overdue && badge("overdue", "fail"),
];

export function remarksOn(todo) {
  const due = todo.due && (todo.due.includes("T") ? `${moment(todo.due)} UTC` : day(todo.due));
  const waitsFor = [...todo.open_blockers, todo.blocked_on].filter(Boolean).join(", ");
  return [
    due && `due ${due}`,
    todo.recurrence && `repeats ${todo.recurrence}`,
    todo.parent && `part of ${todo.parent}`,
    waitsFor && `waits for ${waitsFor}`,
    todo.user && `user ${todo.user}`,
  ].filter(Boolean);
}

export function todoRow(todo, ...more) {
  const { id, key, text, state } = todo;
  return recordRow(
    { id, text: `${key} ${text}`, state, remarks: remarksOn(todo) },
    h("span.row.badges", alarms(todo), more),
  );
}

function reminderRow({ id, text, at, keywords, status }) {
  const when = at ? `at ${moment(at)} UTC` : `when the user says ${keywords.join(" or ")}`;
  return recordRow({ id, text, remarks: [when] }, statusOf({ status }));
}

function card(title, first, more, row) {
  const rows = paged(h("ul"), first, more, (one) => h("li.task", row(one)));
  return first.total > 0 && h("section.card.item", h("h2", title), rows);
}

function choices({ lists }, params) {
  const choice = (label, changes, isChosen) =>
    h("a.button", { href: href(changes), "aria-current": isChosen && "true" }, h("bdi", label));
  const names = [...new Set(lists.map((one) => one.name))];
  return h(
    "div.row.choices",
    (names.length > 0 || params.list) && choice("All lists", { list: null }, !params.list),
    names.map((name) => choice(name, { list: name }, name === params.list)),
    h("span.grow"),
    choice(
      "Done and cancelled too",
      { closed: params.closed ? null : "1" },
      Boolean(params.closed),
    ),
  );
}

export const todos = {
  title: "To-dos",
  followsClock: true,
  async render(params) {
    const reading = readingOf(params);
    const group = async (status) => {
      const more = (offset) =>
        call("todos", { ...reading, list: params.list, status: [status], offset });
      return card(TITLES[status] ?? capital(words(status)), await more(0), more, (one) =>
        todoRow(one),
      );
    };
    const moreReminders = (offset) => call("reminders", { ...reading, offset });
    const [all, chosen, reminders, ...groups] = await Promise.all([
      call("todos", { ...reading, limit: 1 }),
      params.list && call("todos", { ...reading, list: params.list, limit: 1 }),
      moreReminders(0),
      ...[...OPEN, ...(params.closed ? CLOSED : [])].map(group),
    ]);
    const head = pageHead("To-dos", "What is left to do, and what the agent will bring up.");
    if (!all.counts.total && !reminders.total) {
      const advice =
        "An agent records one with `record_todo` or `record_reminder`, and so can you:";
      const example = 'tallybook record-todo "Renew the lease" --due friday';
      return {
        element: h("div.page", head, emptyState("todos", "Nothing to do", advice, example)),
      };
    }
    const { total, counts } = chosen || all;
    const stats = h(
      "div.stats",
      stat(number(total), "Open"),
      stat(number(counts.overdue), "Overdue", counts.overdue ? "fail" : undefined),
      stat(number(counts.due_today), "Due today", counts.due_today ? "warn" : undefined),
      stat(number(counts.by_status.done ?? 0), "Done"),
    );
    const toBringUp = !params.list && card("Reminders", reminders, moreReminders, reminderRow);
    return { element: h("div.page", head, stats, choices(all, params), toBringUp, groups) };
  },
};
