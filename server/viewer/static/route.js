// The address holds all that is on screen: #/view?name=value. A fragment never reaches a server.

const TIME = ["as_of", "known_at"];
const KEPT = [...TIME, "project"];
const CARRIED = [...KEPT, "recall", "labels"];

export function route() {
  // With no view, the question mark may be left out: #token=secret.
  const [, view, query] = /^#?\/?(?:([^?=]*)(?:\?|$))?(.*)$/s.exec(location.hash);
  return { view: view || "audit", params: Object.fromEntries(new URLSearchParams(query)) };
}

/** The address with some parameters changed. Another view keeps the moment and the project. */
export function href(changes = {}, view = undefined) {
  const now = route();
  const kept = view === undefined ? now.params : only(CARRIED, now.params);
  const params = Object.entries({ ...kept, ...changes }).filter(([, value]) => value);
  const query = new URLSearchParams(params).toString();
  return `#/${view ?? now.view}${query && "?"}${query}`;
}

/** The attributes of a link that opens a record's panel and changes nothing else. */
export const opens = (record) => ({
  href: href({ record }),
  "data-record": record,
  "aria-current": record === route().params.record && "true",
});

/** Links that outlive a change of address must carry the new one. */
export function refreshLinks() {
  for (const link of document.querySelectorAll("a[data-record]")) {
    link.href = href({ record: link.dataset.record });
    link.ariaCurrent = link.dataset.record === route().params.record ? "true" : null;
  }
}

export function go(changes, view) {
  location.hash = href(changes, view);
}

function only(names, params) {
  return Object.fromEntries(
    names.filter((name) => params[name]).map((name) => [name, params[name]]),
  );
}

// The address as arguments of operations. The viewer sees every scope of the chosen project.
export const timeOf = (params) => only(TIME, params);
export const filterOf = (params) => ({ ...only(KEPT, params), all_projects: !params.project });
export const readingOf = (params) => ({ ...filterOf(params), all_scopes: true });
