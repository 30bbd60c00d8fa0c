"""A text read clause by clause: its words, whom they are about, and which of them it denies."""

import re
from functools import cached_property, lru_cache
from typing import Literal

import msgspec

from . import english
from .english import listed
from .value_match import Wording

# Whom a clause is about: its speaker, somebody else, or nobody that a pronoun shows.
Voice = Literal["own", "other", "none"]

# Ids and numbers would make the words of a large ledger endless.
_MOST_WORDS_KEPT = 100_000

SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[DM]r\.)(?<!\bMs\.)(?<!\bMrs\.)(?<!\b\w\.)\s|\n|[。！？]"
)
_CLAUSE_END = re.compile(
    r"[,;:](?!\S)|[()—–…]|\s-|-\s|\.\.\.| (?=(?:and|but|because|since|so|though|although|while"
    r"|which|who|when|until|unless|if|after|before) )"
)
NEGATORS = listed("not never no nor neither none nothing nobody")
_MAY_DENY = re.compile(
    r"\b(?:no|not|never|nor|neither|none|nothing|nobody)\b|n['’]t\b|"
    + english.CONTRACTED_NOT.pattern
)
# These deny nothing.
_IDIOMS = re.compile(
    r"\b(?:not (?:wait|only|just|believe|help but|agree more|be (?:more|\w+ier|prouder|better))"
    r"|(?:not|never) (?:ever )?(?:forget|worry|mind)|no (?:matter|worries|problem|doubt|wonder)"
    r"|nothing (?:like|beats|but|better)|why not|or not|never (?:been|felt) (?:so|more|\w+er))\b"
)
# Words that say "not" in their own way. What follows one is neither stated nor plainly denied.
CONTRARY = listed(
    """
    without avoid stop quit refuse reject lack fail dislike hate ban forbid forbidden prohibit
    exclude skip drop remove disable cancel abandon unable except impossible instead rather against
    hardly rarely seldom formerly allergic allergy
    intolerant intolerance restrict restriction protect block deny false missing absent broken
    unsure uncertain unavailable unsupported unknown unwilling unhappy difficult
    struggle trouble
    """
)
# In a key, as in `old address`, these too say that the value does not hold.
_NO_LONGER = listed("former previous previously old ex past off free")
# "I will not give up" is a way of saying yes.
_UNDOES = re.compile(r"(?:not|never) (?:going to |gonna |to )?(?:giv\w+ up|quit|stop|let|regret)")


class Denial(msgspec.Struct, frozen=True):
    """`words` follow the negator. `is_order` tells "never use X" from "we never use X"."""

    clause: str
    words: list[str]
    is_order: bool


class Clause(msgspec.Struct, frozen=True):
    sentence: int
    voice: Voice
    words: list[str]
    denial: Denial | None


def _root_unless_small_talk(word: str) -> str:
    return "" if english.stem(word) in english.stems_of(english.SMALL_TALK) else english.root(word)


class Roots(dict[str, str]):
    """Each word's root, worked out once. It lasts for one audit, as it holds users' words."""

    def __init__(self) -> None:
        self.stem = lru_cache(_MOST_WORDS_KEPT)(english.stem)
        self.unless_small_talk = lru_cache(_MOST_WORDS_KEPT)(_root_unless_small_talk)

    def __missing__(self, word: str) -> str:
        if len(self) >= _MOST_WORDS_KEPT:
            self.clear()
        self[word] = found = english.root(word)
        return found


class Passage(Wording):
    """Each reading of it is worked out once, when needed."""

    def __init__(self, text: str, roots: Roots) -> None:
        self.text, self._root_of = text, roots.__getitem__

    @cached_property
    def tokens(self) -> list[str]:
        return english.split(self.text)

    @cached_property
    def vocabulary(self) -> set[str]:
        return set(self.tokens)

    @cached_property
    def roots(self) -> set[str]:
        return set(map(self._root_of, self.vocabulary))

    @cached_property
    def stems(self) -> set[str]:
        return set(map(english.stem, self.vocabulary))

    @cached_property
    def is_foreign(self) -> bool:
        return english.is_foreign(self.tokens)

    @cached_property
    def clauses(self) -> list[Clause]:
        found = []
        for number, sentence in enumerate(SENTENCE_END.split(self.text)):
            is_question = sentence.rstrip().endswith("?")
            voice: Voice = "none"
            for text in _CLAUSE_END.split(english.spell_out_not(sentence.lower())):
                if words := english.split(text):
                    voice = _voice(words) or voice
                    denial = None if is_question else _denial(text, words)
                    found.append(Clause(number, voice, words, denial))
        return found

    @cached_property
    def denials(self) -> list[Denial]:
        if not may_deny(self.text):
            return []
        return [clause.denial for clause in self.clauses if clause.denial]

    @cached_property
    def denied(self) -> dict[str, list[Denial]]:
        """The roots of what it denies."""
        found: dict[str, list[Denial]] = {}
        for denial in self.denials:
            for root in set(map(self._root_of, denial.words)):
                found.setdefault(root, []).append(denial)
        return found

    @cached_property
    def affirmed(self) -> set[str]:
        """The roots of the words that occur outside any denial."""
        found: set[str] = set()
        for clause in self.clauses:
            end = _negator_at(clause.words) if clause.denial else None
            found.update(map(self._root_of, clause.words[:end]))
        return found

    @cached_property
    def near_a_negative(self) -> set[str]:
        """The roots of each clause that says "not" in any way."""
        negative = (one for one in self.clauses if one.denial or has_contrary(one.words))
        return {self._root_of(word) for one in negative for word in one.words}

    @cached_property
    def voiced(self) -> dict[Voice, set[str]]:
        found: dict[Voice, set[str]] = {"own": set(), "other": set(), "none": set()}
        for clause in self.clauses:
            found[clause.voice].update(map(self._root_of, clause.words))
        return found


def may_deny(text: str) -> bool:
    """A quick test, so that most texts are never read clause by clause."""
    lowered = text.lower()
    has_letters = "no" in lowered or "nt" in lowered or "ne" in lowered or "n'" in lowered
    return (has_letters or "n’" in lowered) and _MAY_DENY.search(lowered) is not None


def has_contrary(words: list[str]) -> bool:
    return not english.stems_of(CONTRARY).isdisjoint(map(english.stem, words))


def is_negative(words: list[str]) -> bool:
    return not (NEGATORS | _NO_LONGER).isdisjoint(words) or has_contrary(words)


def _voice(words: list[str]) -> Voice | None:
    for word in words:
        if word in english.FIRST_PERSON:
            return "own"
        if word in english.OTHER_PERSON:
            return "other"
    return None


def _negator_at(words: list[str]) -> int:
    return next(index for index, word in enumerate(words) if word in NEGATORS)


def _denial(text: str, words: list[str]) -> Denial | None:
    if NEGATORS.isdisjoint(words):
        return None
    # "No-code" and "--no-verify" are names.
    plain = _UNDOES.sub(" ", _IDIOMS.sub(" ", re.sub(r"\bno[-_]|[-_]no[t]?\b", " ", text)))
    words = english.split(plain)
    if NEGATORS.isdisjoint(words) or words[0] in ("if", "unless", "when", "until"):
        return None
    at = _negator_at(words)
    denied = [word for word in words[at + 1 :] if word not in english.GRAMMAR or word == "like"]
    if denied[:1] == ["longer"]:
        del denied[0]
    before = [word for word in words[:at] if word not in ("and", "but", "so", "please")]
    is_order = before in (["do"], []) and (bool(before) or words[at] == "never")
    is_order |= before[-1:] in (["can"], ["could"], ["should"], ["must"], ["to"])
    return Denial(text.strip(" .!"), denied, is_order) if denied else None
