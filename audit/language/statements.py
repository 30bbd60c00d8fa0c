"""Find the facts that a person states in one turn of English.

A detection that nothing stored becomes an audit warning, so every rule errs towards silence.
"""

import re
from collections.abc import Callable, Iterable
from typing import Literal

import msgspec

from . import statement_words as words
from .statement_prose import own_sentences
from .statement_values import (
    is_concrete,
    is_name,
    is_person,
    is_plain,
    is_preference,
    read_value,
)

Form = Literal["statement", "change", "assignment"]


class Statement(msgspec.Struct, frozen=True):
    """A stated fact: what it is about, in lower case, and its value as written."""

    subject: str
    value: str
    form: Form


_LEAD_IN = (
    r"(?:(?:and|but|so|also|actually|well|oh|ok|okay|yes|hi|hey|hello|btw|fyi|now|currently|please"
    r"|just|by the way|these days|(?:remember|note|keep in mind)(?: that)?),? ){0,4}"
)
_SUBJECT = r"[\w'/-]+(?: [\w'/-]+){0,3}?"
_ADVERB = r"(?: (?:now|currently|still|just|also|recently|finally|actually|already|mostly))?"
_CHANGED = f"(?:{'|'.join(sorted(words.CHANGE_VERBS))})"
_TO = r"(?: back| up| over)?(?: from \S+(?: \S+){0,3}?)? to"
# Patterns read lower-cased text. The name of the last group that matched selects the rule.
_CLAUSE = re.compile(
    rf"""(?:^|[,;:—–] ?| - | (?:and|but|because) ){_LEAD_IN}(?:"""
    rf"(?P<owner>my|our|the) (?P<subject>{_SUBJECT})(?:"
    rf"(?P<copula>(?: is| are|'s(?= (?:on|at|in) )|(?<=name)'s){_ADVERB}"
    r"(?: called| named| due(?: on| by)?| set to| on| at| in)?)"
    rf"|(?P<became>(?: has| have)?(?: been| was| got)?{_ADVERB} {_CHANGED}{_TO}))"
    rf"|(?:i|we)(?:'ve| have)?{_ADVERB} (?:"
    rf"(?P<changed>{_CHANGED} (?P<whose>my|our|the) (?P<what>{_SUBJECT})"
    rf"(?:{_TO}|(?<!\bto) for(?= next | \d)))"
    rf"|(?P<moved>(?:moved|relocated){_TO})"
    rf"|(?P<switched>(?:switched|migrated|upgraded|downgraded){_TO})"
    r"|(?P<lives>live in)|(?P<origin>grew up in|come from)|(?P<born>was born (?:in|on))"
    r"|(?P<works>work (?:at|for))|(?P<job>work as an?)|(?P<studies>study at)"
    r"|(?P<uses>use)|(?P<prefers>prefer)|(?P<alias>go by)|(?P<speaks>speak))"
    rf"|(?:i'm|im|i am|we're|we are){_ADVERB}(?:"
    r"(?P<allergic> allergic to)|(?P<based> (?:based|living|located) in)|(?P<native> from)"
    r"|(?P<using> using)|(?P<working> working (?:at|for))|(?P<age>(?= \d\d? years old))"
    r"|(?P<diet>(?: an?)?(?= (?:vegan|vegetarian|pescatarian|(?:lactose|gluten).intolerant)\b)))"
    r"|(?P<called>(?:you can )?call me)"
    r") "
)
# Forms whose verb implies the subject, with the test that the value has to pass.
_VERBS: dict[str, tuple[str, Form, Callable[[str], bool]]] = {
    "moved": ("location", "change", is_name),
    "switched": ("choice", "change", is_name),
    "lives": ("location", "statement", is_name),
    "based": ("location", "statement", is_name),
    "origin": ("origin", "statement", is_name),
    "native": ("origin", "statement", is_name),
    "born": ("birth", "statement", is_concrete),
    "works": ("employer", "statement", is_name),
    "working": ("employer", "statement", is_name),
    "job": ("occupation", "statement", is_plain),
    "studies": ("school", "statement", is_name),
    "uses": ("tool", "statement", is_name),
    "using": ("tool", "statement", is_name),
    "speaks": ("language", "statement", is_name),
    "prefers": ("preference", "statement", is_preference),
    "allergic": ("allergy", "statement", is_preference),
    "age": ("age", "statement", is_concrete),
    "diet": ("diet", "statement", bool),
    "alias": ("name", "statement", is_person),
    "called": ("name", "statement", is_person),
}

_PAIR = (
    r"([A-Za-z][\w.-]{2,40}) ?= ?"
    r"""(?:"([^"]{1,80})"|'([^']{1,80})'|([\w@/+-](?:[\w@/+.:-]{0,78}[\w%/])?))"""
)
_ASSIGNMENT = re.compile(_PAIR)
# The sentence must hold nothing else. Pairs that only spaces separate are a log or a command.
_ASSIGNMENTS = re.compile(
    rf"(?:[a-z ]{{1,30}}[,:] )?{_LEAD_IN}(?:(?:i |we )?(?:set|use) |my |our )?"
    rf"{_PAIR}(?:(?:[,;] |,? and ){_PAIR}){{0,7}}[.!]?",
    re.IGNORECASE,
)
_SECRET_KEY = re.compile(r"pass(?:word|wd|phrase)|secret|token$|api.?key")
_WORD_BREAKS = bytes.maketrans(b",;:!()-.", b"        ")


def find_statements(
    text: str, sentences: Iterable[tuple[str, bool]] | None = None
) -> list[Statement]:
    """Return the facts that `text` states, in order and without repeats.

    A caller that already has the text's `own_sentences` can pass them.
    """
    if "=" not in text and not _has_cues(_lower(text)):
        return []
    found: list[Statement] = []
    for sentence, beside_paste in own_sentences(text) if sentences is None else sentences:
        lowered = _lower(sentence)
        if "=" in sentence and not beside_paste and _ASSIGNMENTS.fullmatch(sentence):
            stated = _assignments(sentence)
        else:
            stated = _clauses(sentence, lowered)
        if stated and words.DOUBT.isdisjoint(_split_words(lowered)):
            found += stated
    return list(dict.fromkeys(found)) if len(found) > 1 else found


def _has_cues(lowered: str) -> bool:
    parts = lowered.split()
    if words.SPEAKERS.isdisjoint(parts):
        return False
    return not words.VERBS.isdisjoint(parts) or "'s " in lowered


def _lower(sentence: str) -> str:
    # Offsets must carry over to the original, and only İ grows when lower-cased.
    return sentence.replace("İ", "I").lower().replace("’", "'")


def _split_words(lowered: str) -> list[str]:
    # Translating bytes is several times faster than a regular expression here.
    spelt_out = lowered.replace("e.g.", "example").replace("not sure", "unsure")
    return spelt_out.encode("ascii", "replace").translate(_WORD_BREAKS).decode().split()


def _assignments(sentence: str) -> list[Statement]:
    return [
        Statement(key.lower(), double or single or bare, "assignment")
        for key, double, single, bare in _ASSIGNMENT.findall(sentence)
        if not _SECRET_KEY.search(key.lower())
    ]


def _clauses(sentence: str, lowered: str) -> list[Statement]:
    found = []
    read_to = 0
    for match in _CLAUSE.finditer(lowered):
        start = match.start()
        if start and not words.REPORTING.isdisjoint(_split_words(lowered[read_to:start])):
            break
        read_to = start
        value = read_value(sentence, lowered, match.end())
        if value and (statement := _judge(match, value)):
            found.append(statement)
    return found


def _judge(match: re.Match[str], value: str) -> Statement | None:
    rule = match.lastgroup or ""
    if rule in _VERBS:
        subject, form, accepts = _VERBS[rule]
        if not accepts(value):
            return None
        return Statement(subject, value, "change" if _says_now(match) else form)
    subject = match["subject"] or match["what"]
    if not _is_fact(match["owner"] or match["whose"], subject, value, rule):
        return None
    if match[0].endswith((" on ", " at ", " in ")) and not is_concrete(value):
        return None  # "My name is on the list."
    is_change = rule != "copula" or _says_now(match)
    return Statement(subject, value, "change" if is_change else "statement")


def _says_now(match: re.Match[str]) -> bool:
    return "now " in match[0] or match.string.rstrip(".!").endswith(" now")


def _is_fact(owner: str, subject: str, value: str, rule: str) -> bool:
    parts = subject.split()
    head = parts[-1]
    if not words.NOT_SUBJECTS.isdisjoint(parts) and not _is_compound_attribute(parts):
        return False
    if owner == "the" and subject in ("number", "type", "size", "plan", "code", "method", "client"):
        return False  # On their own, these are about whatever is being discussed.
    if owner == "the" and (head not in words.ATTRIBUTES or "of" in parts):
        # "We changed the font to Inter" is the speaker's doing; "the capital is Paris" is not.
        return rule == "changed" and is_concrete(value)
    if is_concrete(value):
        return True
    if parts[0] in ("favourite", "favorite", "preferred"):
        return is_plain(value)
    if value.startswith(("a ", "an ")) and head not in ("role", "occupation", "profession"):
        return False  # "My editor is a memory hog."
    return head in words.LABELS and (owner != "the" or rule == "changed") and is_plain(value)


def _is_compound_attribute(parts: list[str]) -> bool:
    """Tell "billing day", "last name" and "postal code" from "day", "last try" and "exit code"."""
    if len(parts) != 2:
        return False
    first, head = parts
    if head == "day":
        return first not in words.NOT_SUBJECTS
    if head == "code":
        return first in ("zip", "post", "postal", "area", "country", "booking", "project")
    return head in words.LABELS and first in ("last", "output", "input", "code", "test", "build")
