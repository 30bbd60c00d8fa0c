"""Compare a record's sentences with what it cites, by their words and with no model."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Literal

import msgspec

from . import english
from .english import listed
from .passages import SENTENCE_END, Denial, Passage, Roots, is_negative
from .support_details import (
    Source,
    is_same_name,
    missing_names,
    missing_numbers,
    missing_times,
)

# A paraphrase keeps about two thirds of a turn's words, and an unrelated turn has almost none.
_LEAST_SHARE = 0.3
_ANY_SHARE = 1e-9
_ENOUGH_WORDS = 4
_CLIPPED_FROM_CHARS = 10
_MOST_SENTENCES = 200
_MOST_SENTENCE_CHARS = 2_000
_CHOOSING = frozenset(map(english.root, ("use", "choose", "pick", "want")))
_GREETINGS = english.SMALL_TALK | listed("thanks dear morning evening you")
_OPENING = re.compile(r"([A-Z][a-z]+)(?<!ing)(?<!ion)(?<!ment)[ '’]([a-z]+) ")
_CAPITALISED = re.compile(r"\b[^\W\da-z_]\w+")
_ROLE_DOES = re.compile(r"(?:the )?user\b", re.IGNORECASE)


class Gap(msgspec.Struct, frozen=True):
    """Why evidence does not support a claim, and the words of the claim or turn that show it."""

    kind: Literal["words", "negation", "speaker"]
    words: list[str]


class Setting(msgspec.Struct, frozen=True):
    """What a record's writer knew besides the cited turns.

    `labels` are the names that it is filed under, `speakers` took part in the conversation, and
    `around` holds the turns next to the cited ones. While `speakers` is None, any name may be one.
    `has_come_up` tells whether other turns of these people give a name.
    """

    labels: Sequence[str] = ()
    speakers: Collection[str] | None = None
    around: Sequence[Source] = ()
    has_come_up: Callable[[str], bool] | None = None


class Comparison:
    """One claim beside its evidence."""

    def __init__(
        self,
        text: str,
        sources: Sequence[Source],
        setting: Setting,
        roots: Roots,
        *,
        is_summary: bool = False,
    ) -> None:
        self._sources, self._setting, self._roots = sources, setting, roots
        self._is_summary = is_summary
        self.is_translated = False
        self._claim = Source(text, roots)
        self._with_context = [*sources, *setting.around]
        self._authors = set(english.split(" ".join({one.speaker or "" for one in sources})))
        self._speakers = self._authors | set(english.split(" ".join(setting.speakers or ())))
        labels = english.split(" ".join(setting.labels))
        self._people = self._speakers.union(labels)
        # An episode called "slow-export" does not make "export" a name.
        self._named = self._speakers.union(one for one in labels if one.title() in text)

    def _is_translation(self) -> bool:
        """Whether the two are in different languages, so that only numbers can be compared."""
        claim = self._claim
        if claim.is_foreign:
            return all(english.is_english(one.tokens) for one in self._sources)
        return all(one.is_foreign for one in self._sources) and self._share(claim.tokens) < 0.5

    def gap(self) -> Gap | None:
        pieces = SENTENCE_END.split(self._claim.text, _MOST_SENTENCES)[:_MOST_SENTENCES]
        sentences = [one[:_MOST_SENTENCE_CHARS] for one in pieces if one.strip()]
        details = [word for one in sentences for word in self._missing_details(one)]
        unrelated = list(self._unrelated_words(sentences))
        if (details or unrelated) and self._is_translation():
            self.is_translated = True
            unrelated, details = [], [word for word in details if word[0].isdigit()]
        if details or unrelated:
            folded = {word.lower(): word for word in (*unrelated, *details)}
            return Gap("words", list(folded.values()))
        if self._claim.is_foreign or all(one.is_foreign for one in self._sources):
            return None
        for sentence in sentences:
            said = self._claim if len(sentences) == 1 else Passage(sentence, self._roots)
            if gap := self._negation(said) or self._speaker(said):
                return gap
        return None

    def _content(self, words: Sequence[str]) -> list[str]:
        found = content_words([word for word in words if word not in self._named], self._roots)
        # A summary may well say that somebody was pleased, where the turn says "thanks".
        moods = english.stems_of(english.SMALL_TALK) if self._is_summary else frozenset()
        return [word for word in found if self._roots.stem(word) not in moods] if moods else found

    def _lacking(self, words: Sequence[str], sources: Sequence[Source]) -> list[str]:
        roots = self._roots
        lacking = [word for word in words if not any(roots[word] in one.roots for one in sources)]
        # People clip long words, as in "docs" and "repo".
        return [
            word
            for word in lacking
            if len(word) < _CLIPPED_FROM_CHARS
            or not any(
                clip in one.roots and clip not in english.GRAMMAR
                for clip in (word[:3], word[:4])
                for one in sources
            )
        ]

    def _share(self, words: Sequence[str]) -> float:
        content = self._content(words)
        return 1 - len(self._lacking(content, self._sources)) / len(content) if content else 1

    def _unrelated_words(self, sentences: Sequence[str]) -> Iterator[str]:
        """The unsupported words of the whole, or of a sentence, if they are most of it."""
        if self._claim.is_foreign:
            # Its endings are unknown, so only having no word in common shows anything.
            words = [word for word in self._claim.tokens if word not in english.FOREIGN]
            yield from self._if_mostly_lacking(words, _ANY_SHARE)
            return
        yield from self._if_mostly_lacking(self._claim.tokens, _LEAST_SHARE)
        if len(sentences) > 1:
            for words in map(english.split, sentences):
                if len(self._content(words)) >= (_ENOUGH_WORDS if self._is_summary else 2):
                    yield from self._if_mostly_lacking(words, _ANY_SHARE)

    def _if_mostly_lacking(self, words: Sequence[str], least: float) -> list[str]:
        content = self._content(words)
        lacking = self._lacking(content, self._sources)
        numbers = [word for word in set(words) if word.isdecimal()]
        found = (
            len(content) - len(lacking) + len(numbers) - len(self._lacking(numbers, self._sources))
        )
        if found >= least * len(content):
            return []
        lacking_everywhere = self._lacking(lacking, self._setting.around)
        # A reply takes its subject from the turn before, and a bare "yes" takes everything.
        is_reply = found or any(_is_assent(one) for one in self._sources)
        in_context = len(lacking) - len(lacking_everywhere)
        if is_reply and found + in_context / 2 >= least * len(content):
            return []
        return lacking

    def _missing_details(self, sentence: str) -> Iterator[str]:
        sources = self._with_context
        # German gives every noun a capital.
        if not self._claim.is_foreign:
            for name in missing_names(sentence, sources, self._people):
                if not self._is_person(name) and not self._is_understood(name):
                    yield name
            yield from missing_times(sentence, self._claim, sources)
        for number in missing_numbers(sentence, sources, may_count=self._is_summary):
            if number not in self._setting.labels:
                yield number

    def _is_person(self, name: str) -> bool:
        return any(is_same_name(name.lower(), one) for one in self._people)

    def _is_understood(self, name: str) -> bool:
        """Whether "my dog" may stand for a name from elsewhere, there being no other name left."""
        has_come_up, used = self._setting.has_come_up, self._claim.vocabulary
        if has_come_up is None or not has_come_up(name):
            return False
        left = (word for one in self._sources for word in one.names if word not in used)
        return all(map(self._is_person, left))

    def _negation(self, said: Passage) -> Gap | None:
        roots, sources = self._roots, self._sources
        content = {roots[word] for word in self._content(said.tokens)}
        for denial in said.denials:
            if not self._is_denied_too(denial, content):
                return Gap("negation", [denial.clause])
        if said.denials or not any(one.denials for one in sources):
            return None
        only_denied = [root for root in content if _is_only_denied(root, sources)]
        for denial in (d for root in only_denied for s in sources for d in s.denied.get(root, ())):
            head = [word for word in denial.words[:2] if roots[word] in said.roots]
            rest = [word for word in said.tokens if roots[word] not in map(roots.get, denial.words)]
            is_restated = len(head) == len(denial.words[:2]) or (
                not denial.is_order and len(only_denied) == len(content)
            )
            if is_restated and not is_negative(rest):
                return Gap("negation", [denial.clause])
        return None

    def _is_denied_too(self, denial: Denial, content: set[str]) -> bool:
        sources = self._with_context
        if any(one.tokens[:1] in (["no"], ["nope"], ["never"]) for one in self._sources):
            return True
        head, *rest = map(self._roots.__getitem__, denial.words)
        if any(head in one.roots for one in self._sources):
            return any(head in one.near_a_negative for one in sources)
        # It is put in other words, as "did not fix it" is for "did not help".
        about = content.union(rest)
        return any(one.denials or about & one.near_a_negative for one in self._sources)

    def _speaker(self, said: Passage) -> Gap | None:
        turns = [one for one in self._sources if one.role]
        if len(turns) < len(self._sources):
            return None
        if self._setting.speakers is None and self._authors:
            named = (word.lower() for word in _CAPITALISED.findall(said.text))
            first = next((word for word in named if word not in english.GRAMMAR), None)
            if first and first not in self._authors:
                return Gap("speaker", [first.title()])
        subject = self._subject(said)
        if subject is None or (subject in self._authors and len(self._authors) == 1):
            return None
        theirs = [one for one in turns if subject in (one.role, *english.split(one.speaker or ""))]
        others = [one for one in turns if one not in theirs]
        if subject != "user" and not all(one.speaker for one in others):
            return None
        if any(_tells_of(one, subject) for one in others):
            return None
        content = {self._roots[word] for word in self._content(said.tokens)}
        for one in theirs:
            content -= one.roots
        of_them = {root for one in others for root in content & one.voiced["other"]}
        of_self = {root for one in others for root in content & one.voiced["own"]}
        if subject in self._speakers and not theirs:
            people = (one for one in others if one.role not in ("assistant", "tool", "system"))
            of_self |= {root for one in people for root in content & one.voiced["none"]}
        # In "Ana admires Ben's work", "your work" can only be Ana speaking.
        names_both = not theirs and not self._authors.isdisjoint(said.tokens)
        if names_both and all("me" not in one.vocabulary for one in others):
            of_self, of_them = of_self | of_them, set()
        if len(of_self) > len(of_them) and (not theirs or self._is_mostly(of_self, said)):
            return Gap("speaker", [subject.title()])
        return None

    def _is_mostly(self, roots: set[str], said: Passage) -> bool:
        if len(self._speakers.intersection(said.tokens)) > 1 and self._is_summary:
            return False
        return len(roots) >= max(2, 0.6 * len(self._content(said.tokens)))

    def _subject(self, said: Passage) -> str | None:
        """The first person that the sentence names."""
        speakers = self._speakers
        for word in said.tokens:
            if word in speakers and (word not in english.GRAMMAR or word.title() in said.text):
                return word
        if _ROLE_DOES.match(said.text):
            return "user" if all(one.role == "assistant" for one in self._sources) else None
        opening = _OPENING.match(said.text)
        if not opening or not all((one.speaker or "").istitle() for one in self._sources):
            return None
        word, verb = opening[1].lower(), opening[2]
        if not (verb.endswith(("s", "ed", "had")) or verb in english.IRREGULAR):
            return None
        if not self._content([word]) or not self._lacking([word], self._with_context):
            return None
        if any(is_same_name(word, author) for author in self._authors):
            return None
        # A stranger, where the turn says "I".
        return word if any("i" in one.vocabulary for one in self._sources) else None


def content_words(words: Sequence[str], roots: Roots) -> list[str]:
    """One word for each thing that a record says, without grammar and framing."""
    framing = english.stems_of(english.FRAMING)
    kept = (word for word in words if word not in english.GRAMMAR and not word.isdecimal())
    return list({roots[word]: word for word in kept if roots.stem(word) not in framing}.values())


def _is_assent(source: Source) -> bool:
    agrees = listed(
        "yes yeah yep yup sure ok okay correct right agreed exactly no nope go do sounds"
    )
    return len(source.tokens) <= 12 and not agrees.isdisjoint(source.tokens[:1])


def _is_only_denied(root: str, sources: Sequence[Source]) -> bool:
    if not any(root in one.denied for one in sources):
        return False
    return not any(root in (one.affirmed if one.denials else one.roots) for one in sources)


def _tells_of(source: Source, name: str) -> bool:
    """Whether the turn speaks of that person, and not merely to them."""
    if not any(
        is_same_name(name, word) for word in (*source.capitalised, *source.vocabulary & {name})
    ):
        return False
    for clause in source.clauses:
        for at, word in enumerate(clause.words):
            if is_same_name(name, word):
                after, before = clause.words[at + 1 : at + 2], clause.words[max(at - 1, 0) : at]
                if before and before[0] in ("with", "to", "for", "and", "from", "of", "by"):
                    return True
                is_greeted = not _GREETINGS.isdisjoint(before)
                if after and not is_greeted and after[0] not in ("i", "you", "it", "that", "we"):
                    return True
    return False


def denial_of(key: str, value: str, sources: Sequence[Source], roots: Roots) -> Denial | None:
    """The words that deny a fact's short value, if the evidence gives it in no other way."""
    key_words, value_words = english.split(key), english.split(value)
    wanted = [roots[word] for word in value_words if word not in english.GRAMMAR]
    if not wanted or not _is_only_denied(wanted[0], sources) or is_negative(value_words):
        return None
    of_key = {roots[word] for word in key_words}
    for denial in (one for source in sources for one in source.denied.get(wanted[0], ())):
        denied = [roots[word] for word in denial.words]
        between = denied[: denied.index(wanted[0])]
        # `avoids = meat` and `protected branch = main` are what a denial states.
        if is_negative([word for word in key_words if roots[word] not in between]):
            continue
        if denial.is_order:
            if len(between) == 1 and between[0] in _CHOOSING:
                return denial
        elif len(between) <= 1 or not of_key.isdisjoint(between):
            return denial
    return None
