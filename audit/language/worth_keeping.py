"""Guess whether a turn says something worth keeping, in whatever shape.

A turn counts when it brings enough new words into its conversation. The guess is wrong about one
time in four, so it is only ever used for a share of many turns.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from . import english
from .english import listed
from .passages import Roots

_MOST_OPEN = 500
_NEW_WORDS_ABOUT_ONESELF = 3
_NEW_WORDS_OTHERWISE = 7
_ONESELF = listed("i me my myself im ive")
_LISTENER = listed("you your yourself")
# "I told you that I moved to Ghent last spring" is about its speaker all the same.
_WORDS_BESIDE_YOU = 5
_ADDRESSED = re.compile(r"(?:, |^\w+ )([A-Z][a-z]+)[,.!]")
_LEAD_IN = r"(?:(?:ok|okay|now|then|and|but|so|also|please|just|next|first|great|good|yes|no),? )*"
_STANDING = re.compile(
    rf"^{_LEAD_IN}(?:always|never|remember(?: that|,|:))\s|\b(?:from now on|going forward"
    r"|we (?:always|never|only|decided|chose|agreed|use)|i prefer|(?:switch|switching) to)\b"
)
# A task for the listener, or a report of what is going wrong just now, is soon out of date.
_TASK = re.compile(
    rf"{_LEAD_IN}(?:please|let['’]?s|add|fix|run|rerun|write|make|create|update|change|remove"
    r"|delete|rename|move|show|give|tell|explain|find|look|open|read|try|implement|refactor|revert"
    r"|undo|commit|push|merge|print|list|put|split|install|check|continue|go|help|draft|review)\b"
)
_TROUBLE = listed(
    "error errors exception traceback warning warnings fails failing crashes hangs throws returns"
)
_NOT_DONE = listed("work working compile load build")
_WISH_OR_TROUBLE = re.compile(
    r"\bi(?: want| need|['’]d like| would like) you\b"
    rf"|\b(?:{'|'.join(_TROUBLE)}|(?:not|n['’]t) (?:{'|'.join(_NOT_DONE)}))\b"
)
# Searching a whole sentence is slow, so it is done only if one of these words is there.
# Every phrase of the pattern must have a word in its list.
_STANDING_CUES = listed("always never remember now forward we prefer switch switching")
_WISH_OR_TROUBLE_CUES = _TROUBLE | _NOT_DONE | {"you"}

# To an agent, these introduce a task or a remark on its work.
_REMARK = re.compile(
    r"\b(?:(?:let|show|tell|give|help|for) me"
    r"|i(?:['’]d| would| do(?:n['’]?t| not))?(?: \w+ly| now)? (?:think|feel|guess|mean|meant|see"
    r"|said|want|need|like|go with|understand|get|know|expect))\b"
)


class News(NamedTuple):
    """`told` holds the roots of what a turn tells.

    Most of what people say to an agent is the task at hand. There, a turn counts only if it
    `outlasts_a_task`: it is about its speaker, or gives a standing instruction.
    """

    told: frozenset[str]
    outlasts_a_task: bool


def _is_passing(lowered: str, said: set[str]) -> bool:
    if _TASK.match(lowered):
        return True
    return not _WISH_OR_TROUBLE_CUES.isdisjoint(said) and bool(_WISH_OR_TROUBLE.search(lowered))


class Conversation:
    """Is given people's turns in order, and knows which words have come up."""

    def __init__(self, roots: Roots, heard: Iterable[str] = ()) -> None:
        self._roots = roots
        self._heard = set(heard)

    def heard(self) -> str:
        """The roots that have come up, a line each."""
        return "\n".join(self._heard)

    def news_in(self, sentences: Iterable[tuple[str, bool]], words: list[str]) -> News | None:
        """From the turn's `own_sentences` and all its words. None if it is not worth keeping."""
        roots = self._roots
        unheard = set(map(roots.__getitem__, words)) - self._heard
        self._heard |= unheard
        if len(unheard) < _NEW_WORDS_ABOUT_ONESELF and _STANDING_CUES.isdisjoint(words):
            return None
        told: set[str] = set()
        is_about_oneself = is_standing = is_personal = False
        for sentence, _ in sentences:
            lowered = sentence.lower()
            said = set(english.split(lowered))
            stands = not _STANDING_CUES.isdisjoint(said) and _STANDING.search(lowered) is not None
            if not stands and _is_passing(lowered, said):
                continue
            addressed = map(str.lower, _ADDRESSED.findall(sentence))
            plain = said.difference(english.GRAMMAR, addressed)
            content = set(map(roots.unless_small_talk, plain)) - {""}
            if content and not _ONESELF.isdisjoint(said):
                is_about_oneself |= _LISTENER.isdisjoint(said) or len(content) >= _WORDS_BESIDE_YOU
                is_personal |= not _ONESELF.isdisjoint(english.split(_REMARK.sub(" ", lowered)))
            is_standing |= stands and len(content) > 1
            told |= content
        least = _NEW_WORDS_ABOUT_ONESELF if is_about_oneself else _NEW_WORDS_OTHERWISE
        if not is_standing and len(told & unheard) < least:
            return None
        return News(frozenset(told), is_standing or is_personal)


class Conversations:
    """One for each episode. Those that have gone quiet are kept as text, which is far smaller."""

    def __init__(self, roots: Roots) -> None:
        self._roots = roots
        self._open: dict[int | None, Conversation] = {}
        self._quiet: dict[int | None, str] = {}

    def of(self, episode: int | None) -> Conversation:
        # Taking it out and putting it back keeps the least recently used one first.
        found = self._open.pop(episode, None)
        if found is None:
            heard = self._quiet.pop(episode, None)
            found = Conversation(self._roots, () if heard is None else heard.split("\n"))
            if len(self._open) >= _MOST_OPEN:
                oldest = next(iter(self._open))
                self._quiet[oldest] = self._open.pop(oldest).heard()
        self._open[episode] = found
        return found
