"""Whether a question asks for the open to-dos, which share no word with it."""

import re

_ASKS = re.compile(
    # A TODO in source code is no reason to list them.
    r"\b(my|our|open|any|outstanding|overdue|pending) to-?dos\b(?! (in|comments?)\b)"
    r"|^\W*to-?dos?\W*$|\bto[- ]?do list\b"
    r"|\b(left|remains?|remaining|still|more|else) to (do|be done)\b"
    r"|\bwhat (else )?(do|did|should|must) (i|we) (still )?(have|need) to (do|get done|finish)\b"
    r"|\bwhat (should|must|can) (i|we) (do|work on|tackle) (next|now|first|today)\b"
    r"|\bwhat (still )?(needs|has) (doing|to be done|to get done)\b"
    r"|\bwhat(['\u2019]?s| is| are)? (still )?(left|next|remaining|remains|open)\W*$"
    r"|\b(what(['\u2019]?s| is)|anything) (still )?(outstanding|overdue|pending|due)\b"
    r"|\bon (my|our) (plate|list|agenda)\b"
    r"|\b(open|outstanding|pending|remaining|overdue|unfinished|my|our) "
    r"(tasks|action items|work)\W*$"
    r"|\btasks (are|remain|do (i|we))\b",
    re.IGNORECASE,
)


def asks_what_is_left(query: str) -> bool:
    return _ASKS.search(query[:2_000]) is not None
