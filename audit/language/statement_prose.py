"""Pick out the sentences that a person says in their own voice.

Code, logs, quotations, questions and make-believe all contain text shaped like a statement.
"""

import re
from collections.abc import Iterator

# Longer runs without a full stop are pasted data. The bound also keeps later patterns linear.
MAX_SENTENCE_CHARS = 500

_PASTED_LINE = re.compile(
    r"""
    (?:\t|[ ]{4})(?![ \t]*[-*•][ ])
    | [ ]*(?: [>$#<{}\[|] | // | --[ ] | /\*
            | \d{4}[-/]\d\d[-/]\d\d[ T]\d | \d\d:\d\d:\d\d | [A-Z][a-z]{2}[ ]+\d\d?[ ]\d\d:\d\d:
            | (?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|Traceback)\b
            | (?:[\w.]*(?:Error|Exception)|[Ww]arning|error|fatal):
            | (?:def|class|function)[ ]\w+[ ]?[(:{] | (?:const|let|var)[ ]\w+[ ]?=
            | import[ ][\w.]+$ | from[ ][\w.]+[ ]import[ ] | [\w.]+\(.*\);?$ )
    """,
    re.VERBOSE,
)
_BULLET = re.compile(r"(?:[-*•]|\d\d?[.)]) +")
_SENTENCE_END = re.compile(
    r"[.!?](?<!\b[DM]r\.)(?<!\bMs\.)(?<!\bMrs\.)(?<!\bSt\.)(?<!\bProf\.)(?<!\b[A-Z]\.)"
    r"(?<!\be\.g\.)(?<!\bi\.e\.)[\"”')]?\s"
)
# A quotation of several words is somebody else's voice; a short one may be a value.
_QUOTED = re.compile(r"\"[^\"]*\"|“[^“”]*”|`[^`]*`|(?<!\w)'(?:[^']|(?<=\w)'(?=\w)){1,200}'(?!\w)")
_MAX_QUOTED_VALUE_SPACES = 2
# What follows one of these is material to work on, up to the end of the turn.
_FRAME = re.compile(
    r"(?:(?:please|now|ok|okay|can you|could you|let['’]s),? )*"
    r"(?:pretend|imagine|suppose|assume|hypothetically|role-?play|act as|translate|proofread"
    r"|rewrite|rephrase|summari[sz]e|(?:fix|correct|check) (?:the|my) (?:grammar|spelling))\b",
    re.IGNORECASE,
)
_INTRODUCTION = re.compile(
    r"\b(?:wrote|writes|said|says|reads|sent|examples?|sample|template|draft|text|e-?mail"
    r"|message|story|logs?|output|code|script|this|following):$",
    re.IGNORECASE,
)
_UNMARKED_QUESTION = re.compile(
    r"(?:is|are|was|were|do|does|did|can|could|would|should|why|what|how) ", re.IGNORECASE
)
# "My city is Porto, what is on there?" states before it asks. A tag ("..., right?") does not.
_QUESTION_AFTER_STATEMENT = re.compile(
    r"[,;] (?:so |and |but )?(?:what|how|where|which|when|who|why|any|(?:can|could|should) \w+ )"
)


def own_sentences(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each asserted sentence, and whether the turn also holds unfenced code or logs."""
    lines, has_paste = _prose_lines(text)
    for line in lines:
        if '"' in line or "`" in line or "“" in line or " '" in line or line[0] == "'":
            line = _QUOTED.sub(_hide_quotation, line)
        for sentence in _split(line):
            if len(sentence) > MAX_SENTENCE_CHARS:
                continue
            if _FRAME.match(sentence) or (sentence[-1] == ":" and _INTRODUCTION.search(sentence)):
                return
            if "?" not in sentence[-3:]:
                if not _UNMARKED_QUESTION.match(sentence):
                    yield sentence, has_paste
            elif question := _QUESTION_AFTER_STATEMENT.search(sentence):
                yield sentence[: question.start()], has_paste


def _prose_lines(text: str) -> tuple[list[str], bool]:
    lines = []
    fenced = has_paste = False
    for line in text.splitlines():
        fences = line.count("```") + line.count("~~~")
        if fences:
            fenced ^= fences % 2 == 1
        elif fenced or not (stripped := line.strip()):
            continue
        elif stripped[-1] in "{};" or _PASTED_LINE.match(line, 0, MAX_SENTENCE_CHARS):
            has_paste = True
        else:
            bullet = None if stripped[0].isalpha() else _BULLET.match(stripped)
            lines.append(stripped[bullet.end() :] if bullet else stripped)
    return lines, has_paste


def _hide_quotation(match: re.Match[str]) -> str:
    return match[0] if match[0].count(" ") <= _MAX_QUOTED_VALUE_SPACES else "…"


def _split(line: str) -> list[str]:
    sentences = []
    start = 0
    for end in _SENTENCE_END.finditer(line):
        sentences.append(line[start : end.end()].strip())
        start = end.end()
    sentences.append(line[start:].lstrip())
    return sentences
