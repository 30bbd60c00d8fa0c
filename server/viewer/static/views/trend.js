// The worklist's counts on earlier days.

import { h } from "../dom.js";
import { day, number } from "../format.js";

function change(now, before) {
  if (before === undefined || now === before) return null;
  const text = `${now > before ? "+" : "−"}${number(Math.abs(now - before))}`;
  return h("small", { "data-change": now > before ? "up" : "down" }, ` ${text}`);
}

/** `titles` has each section's title. One day makes no trend. */
export function trendTable(trend, titles) {
  const names = Object.keys(titles).filter((name) => trend.some((one) => one.counts[name]));
  if (trend.length < 2 || !names.length) return null;
  const row = (title, amountAt) =>
    h(
      "tr",
      h("th", { scope: "row" }, title),
      trend.map((point, at) =>
        h(
          "td",
          number(amountAt(point)),
          change(amountAt(point), at ? amountAt(trend[at - 1]) : undefined),
        ),
      ),
    );
  const days = trend.map((point) => h("th", { scope: "col" }, day(point.at)));
  const table = h(
    "table",
    h("thead", h("tr", h("td"), days)),
    h(
      "tbody",
      names.map((name) => row(titles[name], (point) => point.counts[name] ?? 0)),
      row("Total", (point) => point.total),
    ),
  );
  return h("section.card.item", h("h2", "Trend"), h("div.trend", { tabindex: "0" }, table));
}
