"""Whether one English message changes what another said: "8080 clashes, make it 9000".

This goes by wording alone, so its answer is only ever shown as "may be replaced".
"""

import re
from functools import cache
from typing import NamedTuple

import Stemmer

from .small_talk import EMPTY_WORDS

# With one of these, in any form, the new value may be any word: "switch to pnpm".
_PLAIN_CUES = (
    *("switch", "move", "migrate", "change", "replace", "swap", "rename", "bump", "upgrade"),
    *("downgrade", "revert", "drop", "ditch", "scrap", "instead", "make it", "make that"),
    *("go with", "go back", "stop using", "no longer", "we re off"),
)
# These are common in any talk, so they count only beside a name or a number.
_FAINT_CUES = (
    *("update", "raise", "lower", "increase", "decrease", "reduce", "leaving", "forget"),
    *("actually", "rather than", "make the", "let s", "lets", "is now", "are now", "use now"),
    *("now use", "has to be", "should be", "must be"),
)
# A message without one of these is not even read.
CUES = (*_PLAIN_CUES, *_FAINT_CUES)

_STEMMER = Stemmer.Stemmer("english", 0)
_CUE_STEMS = frozenset(_STEMMER.stemWord(cue) for cue in CUES if " " not in cue)
# Patterns are compiled when first used, since every hook imports this.
_WORD = r"\d+(?:\.\d+)*|[^\W\d_][^\W_]+"
_CONTRACTION = r"(?i)\b\w+n['’]t\b|['’](?:s|d|m|ll|re|ve)\b"
_SENTENCE = r"(?<=[.!?])\s+|\n+"
_CLAUSE = r"[,;:]\s|\s[-–]\s|—|\s(?:so|because|since|but)\s"
# What follows is given up, as far as the word that brings in the new value.
_OLD = (
    r"(?i)\b(?:from(?! now)|instead of|rather than|replac\w+|drop\w*|ditch\w*|scrap\w*|abandon\w*"
    r"|leaving|forget(?: about)?|no longer|stop using|(?:re|are|moved?|moving) off)\b"
    r"(.*?)(?=\s(?:to|with|for|by|and)\s|$)"
)
_NEW = r"(?i)\b(?:to|with|use|using|make (?:it|that)|is now|are now|be)\s(.*)"
_MOST_CHARS = 4_000
# A value is short. More words than this are a story: "a change to how I see my family".
_MOST_VALUE_WORDS = 4


class Words(NamedTuple):
    """Stems, each with the word as written. `names` are the stems of numbers and proper names."""

    stems: dict[str, str]
    names: set[str]


class Change(NamedTuple):
    """One sentence that changes something, in stems."""

    given_up: set[str]
    # The rest of the clause, less the new value. Empty for "switch to Postgres".
    subject: set[str]
    # What the other clauses are about, since they often give the reason: "npm is too slow".
    blamed: set[str]
    new: set[str]

    @property
    def is_bare(self) -> bool:
        """It names a new value, but nothing that tells which old one goes."""
        return bool(self.new) and not (self.given_up or self.subject or self.blamed)


@cache
def _pattern(cues: tuple[str, ...]) -> re.Pattern[str]:
    forms = (
        cue.replace(" ", ".") if " " in cue else f"{cue.removesuffix('e')}(?:e|e?s|p?ed|p?ing)?"
        for cue in cues
    )
    return re.compile(rf"(?i)\b(?:{'|'.join(forms)})\b")


def words_of(text: str) -> Words:
    found = Words({}, set())
    for match in re.finditer(_WORD, re.sub(_CONTRACTION, " ", text)):
        word = match[0]
        stem = _STEMMER.stemWord(word.lower())
        if word.lower() not in EMPTY_WORDS and stem not in _CUE_STEMS:
            found.stems[stem] = word
            # The capital that begins a sentence tells nothing.
            if not (word if match.start() else word[1:]).islower() or not word.isalpha():
                found.names.add(stem)
    return found


def sentences_of(text: str) -> list[Words]:
    return [words_of(sentence) for sentence in re.split(_SENTENCE, text[:_MOST_CHARS])]


def changes_in(text: str) -> list[Change]:
    sentences = filter(_pattern(CUES).search, re.split(_SENTENCE, text[:_MOST_CHARS]))
    stated = (one for one in sentences if not one.endswith("?") or _is_request(one))
    return [*filter(None, map(_change, stated))]


def _change(sentence: str) -> Change | None:
    given_up, subject, blamed, new, names = (set[str]() for _ in range(5))
    for clause in re.split(_CLAUSE, sentence):
        words = words_of(clause)
        if not _pattern(CUES).search(clause):
            blamed.update(_topic(clause, words))
        elif words.names or _pattern(_PLAIN_CUES).search(clause):
            names |= words.names
            given_up.update(words_of(" ".join(re.findall(_OLD, clause))).stems)
            rest = re.sub(_OLD, " ", clause)
            brought, about = (words_of(one).stems.keys() for one in _around_new(rest))
            # "Let's self-host Keycloak" has no word that brings in the value.
            is_all_new = not brought and clause.lower().lstrip().startswith("let")
            new.update(about if is_all_new else brought)
            subject.update(about)
    is_value = 0 < len(new) <= _MOST_VALUE_WORDS or names & given_up or _has_number(subject)
    return Change(given_up - new, subject - new, blamed - new, new) if is_value else None


def _around_new(clause: str) -> tuple[str, str]:
    return " ".join(re.findall(_NEW, clause)), re.sub(_NEW, " ", clause)


def _topic(clause: str, words: Words) -> set[str]:
    """Nothing for "thanks Maria", which is too short to be a reason."""
    plain = re.findall(_WORD, clause.lower())
    first = {_STEMMER.stemWord(word) for word in plain[:1]}
    return words.names | (first & words.stems.keys()) if len(plain) > 2 else set()


def _has_number(stems: set[str]) -> bool:
    return any(stem[0].isdigit() for stem in stems)


def _is_request(question: str) -> bool:
    return bool(re.match(r"(?i)\W*(?:can|could|would|will) (?:you|we)\b", question))


def revises(change: Change, earlier: Words, *, only_outright: bool = False) -> bool:
    """`earlier` is one sentence. `only_outright` asks that the change name the old value as old."""
    said = earlier.stems.keys()
    if change.new and change.new <= said:
        return False
    if change.given_up & earlier.names:
        return True
    if only_outright:
        return False
    if change.given_up and change.given_up <= said:
        return True
    if not change.subject:
        return bool(change.new and change.blamed & said)
    # One common word in two requests is chance, unless the earlier one gave it a value.
    shared = change.subject & said
    is_renumbered = _has_number(earlier.names) and _has_number(change.new | change.subject)
    return (
        (len(shared) > 1 and 2 * len(shared) >= len(change.subject))
        or change.subject <= earlier.names
        or bool(change.blamed & earlier.names)
        or (bool(shared) and is_renumbered)
    )
