"""Editing JSON with comments as text, so that all but the edited value stays as it was typed."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

Place = tuple[str | int, ...]

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = r"//[^\n]*|/\*(?s:.*?)\*/"
_TOKEN = re.compile(rf"{_STRING}|{_COMMENT}|[^\s\"/,:\[\]{{}}]+|\S")


@dataclass
class _Node:
    """A value's place in the text. `lead` is where its name begins, or else the value."""

    lead: int
    start: int
    end: int = 0
    comma: int | None = None
    children: dict[str | int, "_Node"] = field(default_factory=dict)


def _is_comment(token: str) -> bool:
    return token.startswith(("//", "/*"))


def _tokens(text: str) -> list[re.Match[str]]:
    return [one for one in _TOKEN.finditer(text) if not _is_comment(one[0])]


def has_values(text: str) -> bool:
    return bool(_tokens(text))


def has_comments(text: str) -> bool:
    return any(map(_is_comment, _TOKEN.findall(text)))


def loads(text: str) -> Any:
    """Raises ValueError, with the line. Comments and trailing commas are blanked in place."""
    tokens, plain = _tokens(text), list(re.sub(r"[^\n]", " ", text))
    for number, token in enumerate(tokens):
        is_inner = 0 < number < len(tokens) - 1 and tokens[number - 1][0] not in ("[", "{")
        if not (token[0] == "," and is_inner and tokens[number + 1][0] in ("]", "}")):
            plain[token.start() : token.end()] = token[0]
    return json.loads("".join(plain))


def _parse(first: re.Match[str], rest: Iterator[re.Match[str]]) -> _Node:
    """Only for text that `loads` accepts."""
    node = _Node(first.start(), first.start(), first.end())
    child = node
    for token in rest if first[0] in ("[", "{") else ():
        if token[0] in ("]", "}"):
            node.end = token.end()
            break
        if token[0] == ",":
            child.comma = token.start()
        elif first[0] == "[":
            child = node.children[len(node.children)] = _parse(token, rest)
        else:
            next(rest)
            child = node.children[json.loads(token[0])] = _parse(next(rest), rest)
            child.lead = token.start()
    return node


def _find(text: str, place: Place) -> _Node:
    tokens = iter(_tokens(text))
    node = _parse(next(tokens), tokens)
    for step in place:
        node = node.children[step]
    return node


def span(text: str, place: Place) -> str:
    node = _find(text, place)
    return text[node.start : node.end]


def put(text: str, place: Place, value: Any) -> str:
    """Replace a value, or add it at the end of its object or list, which has to exist."""
    parent, name = _find(text, place[:-1]), place[-1]
    if node := parent.children.get(name):
        written = _written(text, value, _indent_at(text, node.lead))
        return text[: node.start] + written + text[node.end :]
    outer = _indent_at(text, parent.start)
    last = max(parent.children.values(), key=lambda one: one.start, default=None)
    is_below = last and "\n" in text[parent.start : last.lead]
    indent = _indent_at(text, last.lead) if last and is_below else outer + _unit(text)
    label = f"{json.dumps(name)}: " if isinstance(name, str) else ""
    entry = f"\n{indent}{label}{_written(text, value, indent)}"
    # After any comments, so that each stays beside what it describes.
    end = len(text[: parent.end - 1].rstrip())
    if last is None:
        closing = "" if "\n" in text[end : parent.end] else f"\n{outer}"
        return text[:end] + entry + closing + text[end:]
    if last.comma is not None:
        return f"{text[:end]}{entry},{text[end:]}"
    return f"{text[: last.end]},{text[last.end : end]}{entry}{text[end:]}"


def delete(text: str, place: Place) -> str:
    parent = _find(text, place[:-1])
    node = parent.children[place[-1]]
    after = text[node.end :]
    if node.comma is not None:
        after = text[node.end : node.comma] + text[node.comma + 1 :]
    before = text[: node.lead]
    # Its line goes too, unless that would join what follows to a comment on the line above.
    joined = re.sub(r"\n[ \t]*\Z", "", before)
    if re.match(r"[ \t]*\n", after) or not has_comments(joined[joined.rfind("\n") + 1 :]):
        before = joined
    commas = [one.comma for one in parent.children.values() if one.comma and one.comma < node.lead]
    if node.comma is None and commas:
        before = before[: max(commas)] + before[max(commas) + 1 :]
    if len(parent.children) == 1 and not before[parent.start + 1 :].strip():
        return before.rstrip() + re.sub(r"\A\s*(?=[\]}])", "", after)
    return before + after


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _unit(text: str) -> str:
    found = re.search(r'(?m)^([ \t]+)"', text)
    return found[1] if found else "  "


def _written(text: str, value: Any, indent: str) -> str:
    written = json.dumps(value, indent=_unit(text), ensure_ascii=False)
    # A command's arguments read best on one line.
    strings = rf"(?m)\[\n((?:[ \t]*{_STRING},?\n)+)[ \t]*\]"
    written = re.sub(
        strings, lambda found: f"[{', '.join(re.findall(_STRING, found[1]))}]", written
    )
    return written.replace("\n", f"\n{indent}")
