// The frame around the views: navigation, the ledger's name, and the sign-in page.

import { fill, h } from "./dom.js";
import { count } from "./format.js";
import { icon } from "./icons.js";
import { href } from "./route.js";
import { keepToken } from "./token.js";
import { badge } from "./widgets.js";

const brand = () => h("div.brand", h("span.logo", icon("tally")), "Tallybook");

export function createSidebar(views, about) {
  const links = Object.entries(views).map(([name, view], index) => {
    const key = String(index + 1);
    const link = h(
      "a",
      { "aria-keyshortcuts": key, title: view.title },
      icon(name),
      h("span.grow", view.title),
      h("kbd", { "aria-hidden": "true" }, key),
    );
    return [name, link];
  });
  const ledger = h("div.ledger");
  const element = h(
    "div.sidebar",
    brand(),
    h(
      "nav",
      { "aria-label": "Views" },
      links.map(([, link]) => link),
    ),
    ledger,
  );

  function update(current) {
    for (const [name, link] of links) {
      link.href = href({}, name);
      link.ariaCurrent = name === current ? "page" : null;
    }
  }

  function describe(info) {
    fill(
      ledger,
      h("strong", { title: info?.path }, about.ledger),
      info && !about.in_place && h("span.muted", count(info.events, "event")),
      h("div.row", badge("read-only view", "plain"), about.masked && badge("masked", "warn")),
      about.masked && h("small.muted", about.mask_limits),
    );
  }

  describe(null);
  return { element, update, describe };
}

/** On a narrow screen the sidebar has room for the badge alone. */
export const maskCaveat = (about) =>
  about.masked && h("div.notice.caveat", h("small", about.mask_limits));

export function signInPage(wasRefused) {
  const input = h("input", {
    type: "password",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    "aria-label": "Token",
    placeholder: "Token",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    keepToken(input.value.trim());
    location.reload();
  };
  return h(
    "main.sign-in",
    h(
      "form.card",
      { onsubmit },
      brand(),
      h("h1", wasRefused ? "That token is not this server's" : "This viewer needs its token"),
      h(
        "p.muted",
        "Open the whole address that ",
        h("code", "tallybook serve"),
        " printed, or enter the value of ",
        h("code", "TALLYBOOK_TOKEN"),
        ".",
      ),
      h("div.row", input, h("button.primary", "Open")),
    ),
  );
}
