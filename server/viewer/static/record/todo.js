// Where a to-do or a reminder stands, and what belongs to a to-do or a list.

import { call } from "../api.js";
import { h } from "../dom.js";
import { alarms, remarksOn, statusOf, todoRow as plainRow } from "../views/todos.js";
import { paged, recordRow } from "../widgets.js";

const PER_PAGE = 10;

const todoRow = (todo) => plainRow(todo, statusOf(todo));
const section = (title, rows) => rows.length > 0 && h("section", h("h3", title), rows);

async function ofTodo(record, reading) {
  // One that was erased, or came later, is no longer part of the picture.
  const named = async (keys) => {
    const ask = (id) => call("todos", { id, ...reading }).catch(() => ({ items: [] }));
    const pages = await Promise.all(keys.filter(Boolean).map(ask));
    return pages.flatMap((page) => page.items);
  };
  const [todo] = await named([record.id]);
  if (!todo) return null;
  const related = {
    "Subtask of": [todo.parent],
    Subtasks: todo.subtasks,
    "Blocked by": todo.blocked_by,
    "Followed by": [todo.successor],
  };
  const comment = (one) =>
    recordRow({ id: one.id, text: one.text }, h("small.muted", h("bdi", one.actor ?? one.type)));
  return [
    section("Where it stands", [
      h(
        "div.row",
        statusOf(todo),
        alarms(todo),
        h("small.muted", h("bdi", remarksOn(todo).join(" · "))),
      ),
    ]),
    await Promise.all(
      Object.entries(related).map(async ([title, keys]) =>
        section(title, (await named(keys)).map(todoRow)),
      ),
    ),
    section("Comments", todo.comments.map(comment)),
  ];
}

async function ofList(record, reading) {
  const more = (offset) =>
    call("todos", { list: record.name, ...reading, limit: PER_PAGE, offset });
  const first = await more(0);
  return first.total > 0 && section("Open to-dos", paged(h("div"), first, more, todoRow));
}

async function ofReminder(record, reading) {
  const page = await call("reminders", { status: "all", ...reading, limit: 1000 });
  const found = page.items.find((one) => one.id === record.id);
  return found && section("Where it stands", [h("div.row", statusOf(found))]);
}

export function todoSections(record, time) {
  const show = { todo: ofTodo, todo_list: ofList, reminder: ofReminder }[record.kind];
  if (!show || record.state === "erased") return null;
  if (record.kind === "todo_list" && record.state !== "live") return null;
  return show(record, { project: record.project, all_scopes: true, ...time });
}
