"""One memory as a Markdown file. The file says which memory it shows, so no index is kept."""

import re
from functools import cache
from typing import TYPE_CHECKING, Any

import msgspec
from blake3 import blake3

from ...ledger.base.errors import InvalidInput
from ...ledger.kinds.base import DEFAULT_PROJECT
from ...ledger.kinds.records import MemoryBody
from ...memory.core.arguments import Name
from ...memory.core.writing import json_value
from ...text.yaml_text import RefusesRepeatedKeys

if TYPE_CHECKING:
    import yaml

NEW = "new"
IDENTITY = ("project", "user", "agent", "run", "key")

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n|\Z)", re.DOTALL)
_ID_LINE = re.compile(r"""^["']?tallybook_id["']?[ \t]*:[ \t]*["']?([\w-]*)""", re.MULTILINE)
# YAML 1.1 would read 007 as 7, no as false and 2026-03-01 as a date.
_SCALARS = {
    "null": r"null|",
    "bool": r"true|false",
    "int": r"-?[1-9][0-9]*|0",
    "float": r"-?(?:0|[1-9][0-9]*)\.[0-9]+(?:e[-+][0-9]+)?",
}


class _FrontMatter(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    tallybook_id: str
    tallybook_digest: str | None = None
    project: Name | None = None
    user: Name | None = None
    agent: Name | None = None
    run: Name | None = None
    key: Name | None = None
    type: Name = "note"
    tags: list[Name | int] | Name | None = None
    metadata: dict[str, Any] | None = None
    pinned: bool = False


class MarkdownMemory(msgspec.Struct, frozen=True):
    """`pushed_digest` is that of the content as it was written to the file."""

    id: str
    pushed_digest: str | None
    body: MemoryBody
    names_project: bool


def digest(body: MemoryBody) -> str:
    """Of all that a file shows, whatever an editor does to its line ends and outer blank lines."""
    shown = (_fields(body), _tidy(body.text))
    return blake3(msgspec.json.encode(shown, order="sorted")).hexdigest(8)


def file_name(record_id: str, body: MemoryBody) -> str:
    """Safe on every system: no separator or dot, and the id rules out device names and clashes."""
    words = re.findall(r"[^\W_]+", (body.key or body.type).lower())
    return f"{'-'.join(words)[:40].rstrip('-') or 'memory'}-{record_id}.md"


def render(record_id: str, body: MemoryBody) -> str:
    import yaml

    fields = {"tallybook_id": record_id, "tallybook_digest": digest(body)} | _fields(body)
    front = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=1 << 30)
    if re.search("[\x85\u2028\u2029]", front):
        front = yaml.safe_dump(fields, sort_keys=False, width=1 << 30)
    return f"---\n{front}---\n{_tidy(body.text)}\n"


def claimed_id(text: str) -> str | None:
    """Found even in a file that no longer parses. None for a file that is not a memory's."""
    text = _tidy(text)
    front = _FRONT_MATTER.match(text)
    found = _ID_LINE.search(front[1] if front else text.partition("\n\n")[0])
    return found[1] if found else None


def parse(text: str) -> MarkdownMemory:
    import yaml

    text = _tidy(text)
    if (found := _FRONT_MATTER.match(text)) is None:
        raise InvalidInput("its front matter does not stand between two lines of ---")
    try:
        loaded = yaml.load(found[1], _loader())
        front = msgspec.convert(json_value("front matter", loaded), _FrontMatter)
    except msgspec.ValidationError as cause:
        advice = ". Put fields of your own under `metadata`" if "unknown" in str(cause) else ""
        raise InvalidInput(f"its front matter is not valid ({cause}){advice}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as cause:
        mark = getattr(cause, "problem_mark", None)
        place = f" at line {mark.line + 2}: {getattr(cause, 'problem', '')}" if mark else ""
        raise InvalidInput(f"its front matter is not valid YAML{place}") from None
    tags = [front.tags] if isinstance(front.tags, str) else front.tags or []
    body = MemoryBody(
        text=_tidy(text[found.end() :]),
        type=front.type,
        tags=[*dict.fromkeys(map(str, tags))],
        metadata=front.metadata or {},
        pinned=front.pinned,
        project=front.project or DEFAULT_PROJECT,
        **{name: getattr(front, name) for name in IDENTITY[1:]},
    )
    return MarkdownMemory(front.tallybook_id, front.tallybook_digest, body, bool(front.project))


def _fields(body: MemoryBody) -> dict[str, Any]:
    fields = {name: getattr(body, name) for name in IDENTITY if getattr(body, name) is not None}
    fields |= {"type": body.type, "tags": [*dict.fromkeys(body.tags)]}
    fields |= {"pinned": True} if body.pinned else {}
    return fields | ({"metadata": body.metadata} if body.metadata else {})


def _tidy(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\n").rstrip()


@cache
def _loader() -> "type[yaml.SafeLoader]":
    import yaml

    loader: Any = type(
        "Loader", (RefusesRepeatedKeys, yaml.SafeLoader), {"yaml_implicit_resolvers": {}}
    )
    for name, pattern in _SCALARS.items():
        loader.add_implicit_resolver(
            f"tag:yaml.org,2002:{name}", re.compile(f"(?:{pattern})$"), None
        )
    return loader  # type: ignore[no-any-return]
