"""The marks that ChatGPT's page turns into citations and widgets, and its export leaves raw."""

import re

_MARK = re.compile(
    "[ ]?\ue200(?P<kind>\\w{0,40})\ue202?(?P<inside>[^\ue200\ue201]*)\ue201"
    "|[ ]?【[\\w:]{1,40}†[^【】\n]{0,200}】"
    "|[ ]?:contentReference\\[oaicite:\\d+\\]\\{index=\\d+\\}"
    "|[\ue203\ue204\ue206]"
)
_NAME_IN_LIST = re.compile(r'\[\s*"[^"]*"\s*,\s*"((?:[^"\\]|\\.)*)"')


def without_citation_marks(text: str) -> str:
    """A mark that stands for words of the sentence, such as a name or a link, leaves those."""
    return text if text.isascii() and ":contentRef" not in text else _MARK.sub(_words_of, text)


def _words_of(mark: re.Match[str]) -> str:
    kind, (first, *rest) = mark["kind"] or "", (mark["inside"] or "").split("\ue202")
    if kind.endswith("entity"):
        words = named[1] if (named := _NAME_IN_LIST.match(first)) else first
    elif kind in ("url", "link_title", "video"):
        words = f"{first} ({rest[0]})" if rest and rest[0].startswith("http") else first
    else:
        return ""
    return " " + words if mark[0][0] == " " else words
