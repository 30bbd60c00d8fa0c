"""Guess whether a turn says something worth keeping, in whatever shape.

A turn counts when it brings enough new words into its conversation. The guess is wrong about one
time in four, so it is only ever used for a share of many turns.
"""

import re
from typing import NamedTuple

from . import english
from .english import listed
from .passages import Roots
from .statement_prose import own_sentences

_NEW_WORDS_ABOUT_ONESELF = 3
_NEW_WORDS_OTHERWISE = 7
_ONESELF = listed("i me my myself im ive")
_LISTENER = listed("you your yourself")
# "I told you that I moved to Ghent last spring" is about its speaker all the same.
_WORDS_BESIDE_YOU = 5
_ADDRESSED = re.compile(r"(?:, |^\w+ )([A-Z][a-z]+)[,.!]")
_LEAD_IN = r"(?:(?:ok|okay|now|then|and|but|so|also|please|just|next|first|great|good|yes|no),? )*"
_ORDER = r"(?:always|never|remember(?: that|,|:))\s"
_HABIT = (
    r"(?:from now on|going forward|we (?:always|never|only|decided|chose|agreed|use)|i prefer"
    r"|(?:switch|switching) to)\b"
)
_STANDING = re.compile(rf"^{_LEAD_IN}{_ORDER}|\b{_HABIT}")
# The same anywhere in a turn, before that is split into sentences.
_MAY_STAND = re.compile(f"{_ORDER}|{_HABIT}")
# A task for the listener, or a report of what is going wrong just now, is soon out of date.
_PASSING = re.compile(
    rf"^{_LEAD_IN}(?:please|let['’]?s|add|fix|run|rerun|write|make|create|update|change|remove"
    r"|delete|rename|move|show|give|tell|explain|find|look|open|read|try|implement|refactor|revert"
    r"|undo|commit|push|merge|print|list|put|split|install|check|continue|go|help|draft|review)\b"
    r"|\bi(?: want| need|['’]d like| would like) you\b"
    r"|\b(?:errors?|exception|traceback|warnings?|fails|failing|crashes|hangs|throws|returns"
    r"|(?:not|n['’]t) (?:work|working|compile|load|build))\b"
)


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


class Conversation:
    """Is given people's turns in order, and knows which words have come up."""

    def __init__(self, roots: Roots) -> None:
        self._roots = roots
        self._heard: set[str] = set()

    def news_in(self, text: str, words: list[str]) -> News | None:
        """None if the turn is not worth keeping."""
        roots = self._roots
        unheard = set(map(roots.__getitem__, words)) - self._heard
        self._heard |= unheard
        if len(unheard) < _NEW_WORDS_ABOUT_ONESELF and not _MAY_STAND.search(text.lower()):
            return None
        small_talk = english.stems_of(english.SMALL_TALK)
        told: set[str] = set()
        is_about_oneself = is_standing = is_personal = False
        for sentence, _ in own_sentences(text):
            lowered = sentence.lower()
            stands = _STANDING.search(lowered) is not None
            if not stands and _PASSING.search(lowered):
                continue
            said = set(english.split(lowered))
            addressed = map(str.lower, _ADDRESSED.findall(sentence))
            plain = said.difference(english.GRAMMAR, addressed)
            content = {roots[word] for word in plain if roots.stem(word) not in small_talk}
            if content and not _ONESELF.isdisjoint(said):
                is_about_oneself |= _LISTENER.isdisjoint(said) or len(content) >= _WORDS_BESIDE_YOU
                is_personal |= not _ONESELF.isdisjoint(english.split(_REMARK.sub(" ", lowered)))
            is_standing |= stands and len(content) > 1
            told |= content
        least = _NEW_WORDS_ABOUT_ONESELF if is_about_oneself else _NEW_WORDS_OTHERWISE
        if not is_standing and len(told & unheard) < least:
            return None
        return News(frozenset(told), is_standing or is_personal)
