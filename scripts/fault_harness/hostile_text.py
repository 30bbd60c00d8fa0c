"""Text that is built to make a pattern backtrack, through all that reads users' text."""

import random
import time
from collections.abc import Callable

from tallybook.audit.language.english import split
from tallybook.audit.language.passages import Roots
from tallybook.audit.language.statement_prose import own_sentences
from tallybook.audit.language.statements import find_statements
from tallybook.audit.language.support import Comparison, Setting, denial_of
from tallybook.audit.language.support_details import Source
from tallybook.audit.language.value_match import is_captured, value_occurs
from tallybook.audit.language.worth_keeping import Conversation
from tallybook.text.date_cues import periods
from tallybook.text.folding import Phrases
from tallybook.text.masking import mask_text
from tallybook.text.terms import indexed_form

from .trial import Scenario, Site, cap, require

_PIECES = (
    *" \t\n.,:=-_+@/\\\"'`([{<#*?!aA019é東\u0301",
    *("my ", "My city ", " is ", "I ", "I'm ", "our ", "the ", " and ", "not ", "'s ", "now "),
    *("call me ", "I live in ", "actually ", " to ", "changed ", "```", "key", "password", "pin "),
    *("token=", "Bearer ", "sk-", "eyJ", "://", "http://a:", "a@b.", "-----BEGIN ", "DE89", "4111"),
    *("PRIVATE KEY-----", "+1 ", "(555) ", "2026-", "01/", "March ", "last ", "twenty ", "1,000"),
)
_ENDINGS = ("", "!", "x", "@", " is 5.", "\n")
_SMALL, _GROWTH = 10_000, 8
# Linear work grows 8 times, and quadratic work 64 times.
_MOST_GROWTH, _TOO_QUICK_TO_JUDGE_SECONDS = 24, 0.1


def _captures(text: str) -> object:
    return [is_captured(one, text) for one in find_statements("My locker is 4417.")]


def _compared(text: str) -> object:
    roots, claims = Roots(), (text, "Ben did not move to New York on 3 May.", "Ben has a key.")
    turn = [Source(text, roots, "Ana", role="user")]
    gaps = [Comparison(one, turn, Setting(speakers=["Ben"]), roots).gap() for one in claims]
    return gaps, denial_of("city", "key", turn, roots)


_READERS: dict[str, Callable[[str], object]] = {
    "the completeness detector": find_statements,
    "what is worth keeping": lambda text: Conversation(Roots()).news_in(
        own_sentences(text), split(text)
    ),
    "comparing a claim": _compared,
    "the masks": mask_text,
    "matching a statement": _captures,
    "matching a value": lambda text: [
        value_occurs(one, text) for one in (15, "1 May 2026", "a a b")
    ],
    "the search index": indexed_form,
    "dates in a query": lambda text: periods(text, 1_780_000_000 * 10**6),
    "finding mentions": lambda text: Phrases(["a a b", "1 1 2"]).found_in(text),
}


def _seconds(read: Callable[[str], object], text: str) -> float:
    started = time.process_time()
    read(text)
    return time.process_time() - started


class HostileText(Scenario):
    """Each seed repeats one short run of pieces. The first seeds take each piece alone."""

    runs = 300

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        for read in _READERS.values():
            read("".join(_PIECES))

    def trial(self, seed: int) -> str:
        dice = random.Random(seed)
        alone = _PIECES[seed : seed + 1]
        unit = "".join(alone or dice.choices(_PIECES, k=dice.randint(2, 4)))
        start, end = "".join(dice.choices(_PIECES, k=dice.randint(0, 3))), dice.choice(_ENDINGS)
        small, large = (start + unit * (n // len(unit)) + end for n in (_SMALL, _SMALL * _GROWTH))
        cap(more_bytes=1 << 28, cpu_seconds=60)
        for name, read in _READERS.items():
            if _seconds(read, large) > _TOO_QUICK_TO_JUDGE_SECONDS:
                growth = min(_seconds(read, large) / _seconds(read, small) for _ in range(2))
                text = f"{start!r} + {unit!r} * n + {end!r}"
                require(growth < _MOST_GROWTH, f"{name} took {growth:.0f} times as long on {text}")
        return "linear"
