"""One note: its properties, tags and links, as Obsidian, Foam and Logseq write them."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs, unquote

from ...ledger.base.errors import InvalidInput
from ...text.yaml_text import parse_yaml

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$\n?", re.S | re.M)
_TEMPLATE = re.compile(r"\{\{.*\}\}|<%")
_PROPERTY = re.compile(r"(?:[-*] )?([^\s:]+)::(?: (.*))?")
_BLOCK_ID = re.compile(r"^[\s*-]*id:: ([0-9a-f-]{36})\s*$", re.M)
_TAG = re.compile(r"(?<!\S)#(?:\[\[([^\[\]\n]{1,200})\]\]|(\S{1,200}))")
_LINK = re.compile(
    r"\[\[([^\[\]\n]+)\]\]"
    r"|\(\(([0-9a-f]{8}-[0-9a-f-]{27})\)\)"
    # With a space in it, this is no link to a Markdown parser.
    r"|\]\(<?([^()\n:#<>]+\.md)(?:#[^()\n]*)?>?\)"
    r"|<a [^<>]{0,200}?href=\"([^\"\n:#]+)"
)


@dataclass
class Note:
    text: str
    properties: dict[str, Any]
    tags: list[str]
    aliases: list[str]
    # As written: a name or a path, perhaps with a heading after it, or a block's id.
    targets: list[str]
    block_ids: list[str]
    # Why the front matter stays in the text.
    flaw: str | None


def parsed(whole: str) -> Note:
    properties, text, flaw = _split(whole)
    front = whole[: len(whole) - len(text)]
    tags = [tag.lstrip("#") for tag in _listed(properties, ("tags", "tag"), r"[,\s]+")]
    page = _page_properties(text)
    tags += [tag.lstrip("#") for tag in _listed(page, ("tags",), ",")]
    properties = page | properties
    prose, targets = _prose(text)
    tags += [bracketed or _tag_in(bare) for bracketed, bare in _TAG.findall(prose)]
    targets += ["".join(forms) for forms in _LINK.findall(f"{front}\n{prose}")]
    return Note(
        text,
        {name: one for name, one in properties.items() if name.lower() not in ("tags", "tag")},
        [*dict.fromkeys(tag for tag in tags if tag and not tag.isdecimal())],
        _listed(properties, ("aliases", "alias"), ",") + _listed(properties, ("title",), "\n"),
        [*dict.fromkeys(targets)],
        _BLOCK_ID.findall(text),
        flaw,
    )


def _split(whole: str) -> tuple[dict[str, Any], str, str | None]:
    """Two rules around prose are not front matter."""
    match = _FRONT_MATTER.match(whole)
    if match is None or not re.match(r"\s*(#.*\n\s*)*([^\n:]+:(\s|$)|\{|\Z)", match[1]):
        return {}, whole, None
    try:
        front = parse_yaml("its front matter", match[1], first_line=2)
    except InvalidInput as cause:
        if _TEMPLATE.search(match[1]):
            return {}, whole, "its front matter is a template's"
        return _valid_entries(match[1]), whole, str(cause).rstrip(".")
    if front is None and not match[1].strip():
        return {}, whole[match.end() :], None
    return (front, whole[match.end() :], None) if isinstance(front, dict) else ({}, whole, None)


def _valid_entries(front: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for entry in re.split(r"\n(?=\w)", front):
        with suppress(InvalidInput):
            if isinstance(value := parse_yaml("it", entry), dict):
                found = value | found
    return found


def _page_properties(text: str) -> dict[str, Any]:
    """Logseq's `name:: value` lines at the top of a page."""
    lines = map(_PROPERTY.fullmatch, map(str.strip, text.lstrip().split("\n", 100)[:100]))
    return {line[1]: line[2] for line in takewhile(bool, lines) if line and line[2]}


def _listed(properties: dict[str, Any], names: tuple[str, ...], separators: str) -> list[str]:
    """A list's items stay whole. One line of text may hold several."""
    found: list[Any] = []
    for name, value in properties.items():
        if name.lower() in names:
            found += re.split(separators, value) if isinstance(value, str) else value
    return [
        one.strip().replace("[[", "").replace("]]", "") for one in found if isinstance(one, str)
    ]


def _tag_in(word: str) -> str:
    """Letters with their vowel signs, digits and emoji, as far as the first punctuation."""

    def belongs(character: str) -> bool:
        if character.isascii():
            return character.isalnum() or character in "_-/"
        return unicodedata.category(character)[0] != "P"

    return unicodedata.normalize("NFC", "".join(takewhile(belongs, word)))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Outlines are indented deeply without being code, and names may hold `*`, `_` and `\|`.
    unwanted = ["code", "emphasis", "escape", "entity"]
    return MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).disable(unwanted)


def _prose(text: str) -> tuple[str, list[str]]:
    """The text without its code, and the targets of its Markdown links."""
    pieces, targets = [], list[str]()
    for block in _parser().parse(text):
        for token in block.children or ():
            pieces.append(token.content if token.type == "text" else "\n")
            if token.type in ("link_open", "image"):
                targets += _targets_of(str(token.attrGet("href") or token.attrGet("src") or ""))
        pieces.append("\n")
    return "".join(pieces), targets


def _targets_of(address: str) -> Iterator[str]:
    if address.startswith("obsidian://"):
        yield from parse_qs(address.partition("?")[2]).get("file", ())
    elif inner := _LINK.fullmatch(unquote(address)):
        yield "".join(inner.groups(""))
    elif not re.match(r"[a-zA-Z][\w+.-]*:|//|www\.", address):
        yield unquote(address.partition("#")[0])
