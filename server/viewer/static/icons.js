// Line icons on a 24 by 24 grid.

import { svg } from "./dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  tally: "M6 5v14M10 5v14M14 5v14M18 5v14M3 16.5l18-9",
  audit: "M12 3l7.5 3v5.5c0 4.5-3 8-7.5 9.5c-4.5-1.5-7.5-5-7.5-9.5V6zM8.8 12l2.3 2.3l4.2-4.5",
  graph: `${ring(6, 7, 2.5)}${ring(18, 6, 2)}${ring(13, 17.5, 3)}M8.5 6.8l7.5-.6M7.4 9.1l3.9 5.9M17.2 7.9l-3 6.8`,
  decisions: "M12 21v-8L6 7M12 13l6-6M5 11V6h5M19 11V6h-5",
  erasures: "M9 20l-5-5L14.5 4.5l6 6L11 20zM9 9.5l6.3 6.3M11 20h9",
  worklist: "M4 6l1.5 1.5L8 5M4 12.5L5.5 14L8 11.5M12 6.5h8M12 13h8M12 19h8M5 19h2",
  coverage: `${ring(12, 12, 8.5)}${ring(12, 12, 4.5)}M12 12h.01`,
  events: "M4 6h.01M4 12h.01M4 18h.01M9 6h11M9 12h11M9 18h7",
  todos: "M5 5h14v14H5zM8.5 12l2.5 2.5l4.5-5",
  copy: "M9 9h11v11H9zM15 9V4H4v11h5",
  pass: "M5.5 12.5l4.5 4.5l8.5-9.5",
  warn: "M12 6v7.5M12 18h.01",
  fail: "M7 7l10 10M17 7L7 17",
  empty: "M7 12h10",
  close: "M6 6l12 12M18 6L6 18",
  search: `${ring(10.5, 10.5, 6)}M15 15l5 5`,
  clock: `${ring(12, 12, 8.5)}M12 7.5V12l3 2`,
  play: "M8 5l11 7l-11 7z",
  pause: "M8 5v14M16 5v14",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  path: `${ring(5.5, 18.5, 2)}${ring(18.5, 5.5, 2)}M7.5 18.5H14a3.2 3.2 0 0 0 0-6.5h-4a3.2 3.2 0 0 1 0-6.5h6.5`,
  download: "M12 4v11M7.5 11l4.5 4.5l4.5-4.5M5 20h14",
  refresh: "M19.5 12a7.5 7.5 0 1 1-2.5-5.6L19.5 9M19.5 4v5h-5",
  lock: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  chevron: "M9 6l6 6l-6 6",
};

export function icon(name) {
  return svg(
    "svg.icon",
    { viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("path", { d: PATHS[name] }),
  );
}
