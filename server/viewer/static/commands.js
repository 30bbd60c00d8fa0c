// Commands to copy into a terminal. The viewer itself changes nothing.

import { fill, h } from "./dom.js";
import { icon } from "./icons.js";

const PLAIN = /^[\w./:-]+$/;

/** For a POSIX shell, or for PowerShell where the ledger is on Windows. */
function quoted(text, isWindows) {
  if (PLAIN.test(text)) return text;
  return `'${isWindows ? text.replace(/['‘-‛]/g, "$&$&") : text.replaceAll("'", "'\\''")}'`;
}

function flags([name, value]) {
  // As text, a lone dash would read standard input.
  if (name === "value" && (typeof value !== "string" || value === "-"))
    return ["--value-json", JSON.stringify(value)];
  return [value].flat().flatMap((one) => [`--${name.replaceAll("_", "-")}`, one]);
}

/** `when` says in which case to run it. `path` is the ledger's. */
export function command(when, operation, given, path) {
  const words = Object.entries({ ...given, ...(path && { db: path }) }).flatMap(flags);
  const isWindows = /^([A-Za-z]:|\\)\\/.test(path ?? "");
  const quotedWords = words.map((word) => quoted(word, isWindows));
  const parts = ["tallybook", operation.replaceAll("_", "-"), ...quotedWords];
  const line = parts.join(" ");
  // It would name, or even record, the stand-in.
  if (line.includes("[masked")) {
    const why = "Its command holds masked text. Open the viewer without --mask to get it.";
    return h("div.command", h("span", when), h("span.muted", why));
  }
  const code = h(
    "code",
    parts.map((part, at) => [at > 0 && " ", h("span", part)]),
  );
  const onclick = async () => {
    getSelection().selectAllChildren(code);
    // Where the clipboard is refused, the text is at least selected.
    await navigator.clipboard.writeText(line).then(
      () => fill(button, icon("pass")),
      () => {},
    );
    setTimeout(() => fill(button, icon("copy")), 1500);
  };
  const label = "Copy the command";
  const button = h(
    "button.square.quiet",
    { onclick, title: label, "aria-label": label },
    icon("copy"),
  );
  return h("div.command", h("span", when), code, button);
}
