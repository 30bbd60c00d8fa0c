"""Building a self-contained HTML page. Whatever is not an element is escaped."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import TypeAlias

from ...ledger.base.version import VERSION
from .wording import visible

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


class Markup(str):
    """Text that is already HTML."""


Content: TypeAlias = str | Iterable["Content"] | None


def _written(content: Content) -> str:
    if isinstance(content, Markup):
        return content
    if isinstance(content, str):
        return escape(visible(content))
    return "" if content is None else "".join(map(_written, content))


def tag(name: str, *content: Content, **attributes: str) -> Markup:
    """`name` may end in classes, as in "p.note". In attributes, `_` stands for `-`."""
    name, *classes = name.split(".")
    if classes:
        attributes["class"] = " ".join(classes)
    written = "".join(f' {k.replace("_", "-")}="{_written(v)}"' for k, v in attributes.items())
    return Markup(f"<{name}{written}>{_written(content)}</{name}>")


def section(title: str, *content: Content) -> Markup:
    return tag("section", tag("h2", title), content)


def bullets(items: Iterable[Content]) -> Markup:
    return tag("ul", (tag("li", item) for item in items))


def details(rows: Mapping[str, Content]) -> Markup:
    """Labelled values. Empty ones are left out."""
    return tag("dl", ((tag("dt", label), tag("dd", one)) for label, one in rows.items() if one))


def table(headings: Sequence[str], rows: Iterable[Sequence[Content]]) -> Markup:
    return tag(
        "table",
        tag("thead", tag("tr", (tag("th", heading, scope="col") for heading in headings))),
        tag("tbody", (tag("tr", (tag("td", cell) for cell in row)) for row in rows)),
    )


def codes(ids: Iterable[str]) -> list[Content]:
    return [(tag("code.id", one), " ") for one in ids]


def banner(tone: str, headline: str, *lines: Content) -> Markup:
    return tag(f"div.banner.{tone}", tag("strong", headline), (tag("p", x) for x in lines if x))


def document(title: str, subtitle: str, *content: Content) -> str:
    style = (Path(__file__).with_name("static") / "page.css").read_text("utf-8")
    head = Markup(
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
    )
    header = tag("header", tag("h1", title), tag("p.quiet", subtitle))
    footer = tag("footer", f"Made with Tallybook {VERSION}. All times are UTC.")
    return "<!doctype html>\n" + tag(
        "html",
        tag("head", head, tag("title", title), tag("style", Markup(style))),
        tag("body", header, tag("main", content), footer),
        lang="en",
    )
