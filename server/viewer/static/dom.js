// Building elements. Strings only ever become text nodes, so stored text cannot become markup.

const SVG = "http://www.w3.org/2000/svg";

function present(children) {
  return children.flat(Infinity).filter((child) => child || child === 0);
}

function build(element, classes, children) {
  const first = children[0];
  const hasOptions = first?.constructor === Object;
  if (classes.length) element.setAttribute("class", classes.join(" "));
  for (const [name, value] of Object.entries(hasOptions ? first : {})) {
    if (value === undefined || value === null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") {
      for (const [property, setting] of Object.entries(value)) {
        element.style.setProperty(property, setting);
      }
    } else element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(hasOptions ? children.slice(1) : children));
  return element;
}

/** h("a.button", {href}, "text", child, [more]). Empty children are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag), classes, children);
}

export function svg(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS(SVG, tag), classes, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
