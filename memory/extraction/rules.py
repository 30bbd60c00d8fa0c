"""The built-in extractor: what rules can read for sure in a person's own English sentences."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import Any

from ...audit.language.statements import find_statements
from . import rule_facts, rule_instructions, rule_values
from . import rule_words as words
from .contract import (
    Claim,
    FactClaim,
    MemoryClaim,
    ReminderClaim,
    RetractionClaim,
    Said,
    TodoClaim,
)
from .requests import Known
from .sentences import sentences_of

# Of the audit's subjects, those that have one value at a time and are the speaker's own.
_PERSONAL = frozenset({"location", "origin", "employer", "occupation", "school", "name", "diet"})
_TAKING_BACK = re.compile(
    r"(?i)\b(?:scratch that|never ?mind|just kidding|forget (?:that|it)|ignore that|wait,? no"
    r"|no,? wait"
    r"|actually,? (?:no|don'?t)|on second thoughts?)\b"
)
_QUOTATION = re.compile(r"\"[^\"]*\"|“[^”]*”|`[^`]*`|(?<!\w)'[^']*'(?!\w)")
_TODO = re.compile(
    r"(?:TODO(?:: | - | (?=add|fix|write|update|remove|check))"
    r"|(?i:to-?do: |add (?:a )?to-?do(?::| to) ))(?P<text>\w.*)"
)
_REMINDER = re.compile(
    rf"(?i){rule_facts.LEAD_IN}(?:(?P<first>[\w :]{{3,30}}?),? )??remind me "
    r"(?:(?P<when>.{3,40}?) )??(?:to|about) (?P<text>.+)"
)
_WHEN = re.compile(
    r"(?i) (?:tomorrow|tonight|(?:on |next |this )?(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|next (?:week|month)|in (?:\d+|an?|two|three) (?:minute|hour|day|week|month)s?"
    r"|at \d\d?(?::\d\d| ?[ap]m)|on (?:\d{4}-|\d\d? [A-Z][a-z]+$|[A-Z][a-z]+ \d\d?$)).*$"
)
_ON_TOPIC = re.compile(
    r"(?i),? (?:when(?:ever)?|next time|if) (?:i|we) (?:mention|say|talk about|bring up) "
    r"(?:the |an? )?([\w -]{2,40})$"
)
# Before "remind me" or just after it, these say when, though perhaps in no way that is a date.
_OCCASION = re.compile(
    r"(?i)(?:on|at|in|by|before|after|later|next|this|every|once|whenever)\b"
    r"(?!.*\b(?:how|what|where|which|why|who|when|whether)\b)"
)


def claims_in(turns: Iterable[Said], known: Known) -> list[Claim]:
    reading = _Reading(known)
    for turn in turns:
        if turn.is_by_person:
            reading.read(turn)
    return reading.claims


class _Reading:
    def __init__(self, known: Known) -> None:
        self._known = known
        self.claims: list[Claim] = []

    @cached_property
    def _facts(self) -> dict[str, Any]:
        short = (one for one in self._known.facts if isinstance(one.value, str | int | float))
        return {one.key: one.value for one in short if len(str(one.value)) <= 100}

    def read(self, turn: Said) -> None:
        claims = self.claims
        sentences, cited = [*sentences_of(turn.text)], [turn.id]
        # Whatever came before "scratch that" is left for the agent to judge.
        last = max((n for n, one in enumerate(sentences) if _TAKING_BACK.search(one)), default=None)
        if last is not None:
            sentences = [
                _TAKING_BACK.split(sentences[last])[-1].lstrip(",.!: "),
                *sentences[last + 1 :],
            ]
        if not any(sentences):
            return
        before, reader = dict(self._facts), rule_facts.Reader(self._facts)
        facts: dict[str, str] = {}
        for sentence in filter(None, sentences):
            # Words in quotation marks are somebody else's.
            plain = _QUOTATION.sub(lambda one: "…" if " " in one[0] else one[0], sentence)
            plain = re.sub(r"(?i)\bdo not\b", "don't", plain)
            if task := _task(sentence, cited):
                claims.append(task)
                continue
            if rule_instructions.is_instruction(plain):
                self._withdraw(partial(rule_instructions.reverses, sentence), cited)
                claims.append(MemoryClaim(text=sentence, type="instruction", evidence=cited))
                plain = re.sub(r"(?i)\balways ", "", plain)
            found = dict(reader.facts_in(plain))
            facts |= found
            if not found:
                claims += _about_the_speaker(sentence, turn, facts)
        self._facts.update(facts)
        for key, value in facts.items():
            claims.append(FactClaim(key=key, value=value, evidence=cited))
            if key in before and words.identity(before[key]) != words.identity(value):
                self._withdraw(partial(rule_instructions.demands, value=before[key]), cited)

    def _withdraw(self, is_overturned: Callable[[str], bool], cited: list[str]) -> None:
        """An instruction from these same turns has no id yet, so it is not recorded at all."""
        self.claims[:] = [
            one
            for one in self.claims
            if not (isinstance(one, MemoryClaim) and is_overturned(one.text))
        ]
        ended = [one.id for one in self._known.memories if is_overturned(one.text)]
        self.claims += [RetractionClaim(id=id, evidence=cited) for id in ended]


def _about_the_speaker(sentence: str, turn: Said, facts: dict[str, str]) -> Iterator[Claim]:
    """Adds to `facts`. What a person can have several of is a memory, which replaces nothing."""
    lowered = sentence.lower().replace("’", "'")
    for statement in find_statements(sentence):
        subject, value = statement.subject, statement.value
        if subject in ("allergy", "preference") and re.search(r"\bi(?:'m| am| prefer)", lowered):
            text = f"{turn.author}: {sentence}" if turn.author else sentence
            yield MemoryClaim(
                text=text, type=subject, pinned=subject == "allergy", evidence=[turn.id]
            )
            return
        is_own = subject in _PERSONAL and re.search(r"\b(?:i|im|call me)\b", lowered)
        is_named = re.search(rf"\b(?:my|our) {re.escape(subject)}\b", lowered)
        is_product = value.lower() in words.ROLES and value.lower() not in words.EVERYDAY
        if (is_named or (is_own and not is_product)) and (
            named := rule_values.subject_words(subject)
        ):
            key = "_".join(rule_values.key_words(" ".join([turn.author or "", *named])))
            facts[key] = value


def _task(sentence: str, cited: list[str]) -> Claim | None:
    plain = sentence.rstrip(".! ")
    if todo := _TODO.fullmatch(plain):
        return TodoClaim(text=todo["text"], evidence=cited)
    if not (asked := _REMINDER.fullmatch(plain)):
        return None
    text, when = asked["text"], asked["when"] or asked["first"]
    is_about = plain[: asked.start("text")].lower().endswith(" about ")
    if when is None and (topic := _ON_TOPIC.search(text)):
        return ReminderClaim(text=text[: topic.start()], keywords=[topic[1]], evidence=cited)
    if when is not None and (topic := _ON_TOPIC.match(f" {when}")):
        return ReminderClaim(text=text, keywords=[topic[1]], evidence=cited)
    if when is not None and not _WHEN.match(f" {when}"):
        # Only a comma tells "When we ship, remind me to" from "On bad days they remind me to".
        is_set_off = not asked["when"] and plain[asked.end("first")] == ","
        is_occasion = _OCCASION.match(when) and (asked["when"] or is_set_off)
        if is_about or not (is_occasion or (is_set_off and when.lower().startswith("when "))):
            return None  # "They remind me to slow down", "remind me how to do it"
    if when is None and (ending := _WHEN.search(text)):
        text, when = text[: ending.start()], ending[0].strip()
    if when is None and is_about:
        return None  # "Remind me about the schema" asks for an answer now.
    return ReminderClaim(text=text, due=when, evidence=cited)
