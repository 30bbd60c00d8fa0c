"""Telling a question about source code from any other."""

import re

_MOST_CHARS = 10_000
_CUES = re.compile(
    r"""\w::\w | \w\(\) | `[\w./]+` | [^\W_]_[^\W_]
    | \b[a-z]{2,}[A-Z][a-z] | \b[A-Z][a-z]{2,}[A-Z][a-z]
    | \w\.(?:py|[jt]sx?|go|rs)\b
    | \b(?:class|struct|trait|interface|method|module)\ [A-Z]
    | (?i: \b(?:functions?|callers?|codebase|source\ (?:code|files?)|in\ the\ code)\b
         | \b(?:who|what)\ (?:calls|imports)\b
         | \b(?:which|what)\ (?:class|classes|methods?|modules?|structs?)\b
         | \bwhere\ is\ \S+\ (?:defined|implemented|called)\b )""",
    re.VERBOSE,
)


def asks_for_code(query: str) -> bool:
    """Whether it has a word that is shaped like a name in code, or speaks of code outright."""
    return _CUES.search(query[:_MOST_CHARS]) is not None
