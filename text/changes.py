"""Whether one English message changes what another said: "8080 clashes, make it 9000".

This goes by wording alone, so its answer is only ever shown as "may be replaced".
"""

import re
from typing import NamedTuple

import Stemmer

from .small_talk import EMPTY_WORDS

# A message without one of these, in some form, is not even read.
CUE_WORDS = (
    *("switch", "move", "migrate", "change", "replace", "swap", "rename", "bump", "upgrade"),
    *("downgrade", "update", "raise", "lower", "increase", "decrease", "reduce", "revert", "drop"),
    *("ditch", "scrap", "abandon", "leave", "forget", "instead", "anymore", "actually"),
    *("rather", "correction", "scratch"),
)
CUE_PHRASES = (
    *("make it", "make that", "make the", "no longer", "go with", "go back", "let s", "lets"),
    *("stop using", "we re off", "is now", "are now", "use now", "now use", "now on"),
    *("has to be", "should be", "must be", "need to be"),
)

_STEMMER = Stemmer.Stemmer("english", 0)
_CUE_STEMS = frozenset(_STEMMER.stemWords(CUE_WORDS))
_CUE_PHRASE = re.compile(rf"\b(?:{'|'.join(CUE_PHRASES).replace(' ', '.')})\b", re.IGNORECASE)
_WORD = re.compile(r"\d+(?:\.\d+)*|[^\W\d_][^\W_]+")
_CONTRACTION = re.compile(r"(?i)\b\w+n['’]t\b|['’](?:s|d|m|ll|re|ve)\b")
_SENTENCE = re.compile(r"(?<=[.!?])\s+|\n+")
_CLAUSE = re.compile(r"[,;:]\s|\s[-–]\s|—|\s(?:so|because|since|but)\s")
# What follows is given up, as far as the word that brings in the new value.
_OLD = re.compile(
    r"(?i)\b(?:from(?! now)|instead of|rather than|replac\w+|drop\w*|ditch\w*|scrap\w*|abandon\w*"
    r"|leaving|forget(?: about)?|no longer|stop using|(?:re|are|moved?|moving) off)\b"
    r"(.*?)(?=\s(?:to|with|for|by|and)\s|$)"
)
_NEW = re.compile(r"(?i)\b(?:to|with|use|using|make (?:it|that)|is now|are now|be)\s(.*)")
_MOST_CHARS = 4_000


class Words(NamedTuple):
    """Stems, each with the word as written. `names` are the stems of numbers and proper names."""

    stems: dict[str, str]
    names: set[str]


class Change(NamedTuple):
    """One sentence that changes something, in stems."""

    given_up: set[str]
    # The rest of the clause, less the new value. Empty for "switch to Postgres".
    subject: set[str]
    # The other clauses, which often give the reason: "npm is too slow".
    beside: Words
    new: set[str]

    @property
    def is_bare(self) -> bool:
        """It names a new value, but nothing that tells which old one goes."""
        return bool(self.new) and not (self.given_up or self.subject or self.beside.names)


def words_of(text: str) -> Words:
    found = Words({}, set())
    for match in _WORD.finditer(_CONTRACTION.sub(" ", text)):
        word = match[0]
        stem = _STEMMER.stemWord(word.lower())
        if word.lower() not in EMPTY_WORDS and stem not in _CUE_STEMS:
            found.stems[stem] = word
            # The capital that begins a sentence tells nothing.
            if not (word if match.start() else word[1:]).islower() or not word.isalpha():
                found.names.add(stem)
    return found


def sentences_of(text: str) -> list[Words]:
    return [words_of(sentence) for sentence in _SENTENCE.split(text[:_MOST_CHARS])]


def changes_in(text: str) -> list[Change]:
    found = []
    for sentence in _SENTENCE.split(text[:_MOST_CHARS]):
        clauses = _CLAUSE.split(sentence)
        changing = [clause for clause in clauses if _has_cue(clause)]
        if not changing or (sentence.endswith("?") and not _is_request(sentence)):
            continue
        given_up, subject, new = set[str](), set[str](), set[str]()
        for clause in changing:
            given_up.update(words_of(" ".join(_OLD.findall(clause))).stems)
            rest = _OLD.sub(" ", clause)
            new.update(words_of(" ".join(_NEW.findall(rest))).stems)
            subject.update(words_of(_NEW.sub(" ", rest)).stems)
        beside = words_of(", ".join(clause for clause in clauses if clause not in changing))
        found.append(Change(given_up - new, subject - new, beside, new))
    return found


def _has_cue(clause: str) -> bool:
    stems = _STEMMER.stemWords(_WORD.findall(clause.lower()))
    return not _CUE_STEMS.isdisjoint(stems) or bool(_CUE_PHRASE.search(clause))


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
        return bool(change.new and change.beside.stems.keys() & said)
    # One common word in two requests is chance, unless the earlier one gave it a value.
    shared = (change.subject | change.beside.names) & said
    has_value = any(name[0].isdigit() for name in earlier.names)
    is_number = any(stem[0].isdigit() for stem in change.new | change.subject)
    is_named = bool(change.beside.names & said) or bool(change.subject <= earlier.names)
    return len(shared) > 1 or is_named or (bool(shared) and has_value and is_number)
