"""Small pieces of text that every format and page writes the same way."""

import re
from collections.abc import Mapping
from datetime import datetime

from .plain_words import KINDS

# What XML cannot hold, a terminal would obey, or would reverse the writing direction.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def visible(text: str) -> str:
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def on_one_line(text: str) -> str:
    return visible(text).replace("\n", "\\n").replace("\t", "\\t")


def counted(count: int, noun: str) -> str:
    noun = noun.replace("_", " ")
    if count != 1:
        noun = f"{noun[:-1]}ies" if re.search("[^aeiou]y$", noun) else f"{noun}s"
    return f"{count:,} {noun}"


def by_kind(counts: Mapping[str, int]) -> str:
    return ", ".join(counted(count, kind) for kind, count in counts.items())


def by_plain_kind(counts: Mapping[str, int]) -> str:
    return by_kind({KINDS.get(kind, kind): count for kind, count in counts.items()})


def when(moment: datetime) -> str:
    return f"{moment.day} {moment:%B %Y, %H:%M} UTC"


def cut_short(quotation: str, most_chars: int = 200) -> str:
    if len(quotation) <= most_chars:
        return quotation
    return f"{quotation[:most_chars]} (cut; `explain` shows the record)"
