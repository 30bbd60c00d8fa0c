// Replacing what is on screen with a newer reading, without losing the reader's place in it.

import { h } from "./dom.js";
import { fillTitles } from "./titles.js";
import { extendLike } from "./widgets.js";

const FOCUSABLE = "a, button, input, select, summary, textarea";

/** Resolves, once `parts` are complete, to a function that puts them in `container`. */
export async function renewal(container, ...parts) {
  const fresh = h("div", parts);
  await extendLike(container, fresh);
  await fillTitles(fresh);
  return () => replace(container, fresh);
}

function replace(container, fresh) {
  const opened = [...container.querySelectorAll("details[open]")].map((one) => one.dataset.check);
  for (const one of fresh.querySelectorAll("details"))
    one.open = opened.includes(one.dataset.check);
  const [old, next] = [[...container.childNodes], [...fresh.childNodes]];
  // Left alone, it keeps the text that the reader has selected.
  if (old.length === next.length && old.every((one, at) => one.isEqualNode(next[at]))) return;
  const focused = document.activeElement;
  const isLike = (one) =>
    one.tagName === focused.tagName && one.textContent === focused.textContent;
  const alike = () => [...container.querySelectorAll(FOCUSABLE)].filter(isLike);
  const place = alike().indexOf(focused);
  container.replaceChildren(...next);
  alike()[place]?.focus({ preventScroll: true });
}
