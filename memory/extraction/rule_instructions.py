"""Standing instructions: sentences that tell the agent what to do from here on."""

import re

from ...text.folding import words as words_of
from . import rule_words as words
from .rule_facts import LEAD_IN

_PREAMBLE = (
    r"(?:(?:important|rule|house rule|team rule|new rule|one rule|one more thing|note|reminder"
    r"|remember|remember that|remember to|make sure(?: that)?(?: you| to| we)?|be sure to)[:,]? )*"
)
_SPEAKER = r"(?:(?:you|we)(?: must| should|'ll| will| are to)? |i want you to )?"
_ONWARDS = r"(?:from now on|from here on(?: out)?|going forward|in (?:the )?future|as a rule)"
_START = rf"(?:^|[,;:] | [-–—] | and (?=never|always)){LEAD_IN}{_PREAMBLE}(?:please )?"
_FORMS = [
    re.compile(one, re.IGNORECASE)
    for one in (
        rf"{_START}{_SPEAKER}(?:never(?: ever)?|always|don'?t ever) (?P<verb>[\w-]+) \S",
        rf"{_START}{_ONWARDS},? (?:please |let'?s )?{_SPEAKER}(?:only |don'?t )?(?P<verb>[\w-]+) ",
        rf"^{LEAD_IN}{_SPEAKER}(?:only |don'?t )?(?P<verb>[\w-]+) .* (?:{_ONWARDS}|every time"
        r"|at all times|, ever|(?:before|after) (?:every|each) \w+)$",
        rf"^{LEAD_IN}(?:whenever|every time|each time|any time) (?:you|we) [^,]+, (?P<verb>[\w-]+)",
        rf"^{LEAD_IN}(?:before|after) (?:(?:every|each|any) (?:commit|push|merge|release|deploy|pr)"
        r"|committing|pushing|merging|deploying), (?P<verb>[\w-]+) ",
        rf"^{LEAD_IN}under no circumstances,? (?:should you |may you )?(?P<verb>[\w-]+) ",
        rf"^{LEAD_IN}(?:don'?t )?(?P<verb>[\w-]+) .* (?:under any circumstances"
        r"|before \w+ing any\w*|without (?:asking(?: me)?|my \w+)(?: first)?)$",
        rf"^{LEAD_IN}only (?:ever )?(?P<verb>deploy|release|merge|push|publish) (?:from|on|after) ",
        rf"^{LEAD_IN}don'?t (?P<verb>push|commit|merge) (?:directly|straight) to ",
        # "Don't use emojis" is general. "Don't use that" and "don't push" are about the moment.
        rf"^{LEAD_IN}don'?t (?P<verb>use|commit|hard-?code|log|store|force-push|mock) "
        r"(?!(?:the|this|that|these|those|it|them|an?|my|any\w+|in|out)\b)\w",
    )
]
_RULES_WITHOUT_A_VERB = re.compile(
    rf"^{LEAD_IN}(?:no .+, ever$|{_ONWARDS},? (?:no|all|every|only) "
    r"|(?:house |team |new )?rule: \w+ \w|(?:all|every) [\w -]{1,40} (?:must|has to|have to) "
    r"(?!be \w+ing\b|have been)\w"
    r"|(?!i |it |that |this |he |she |they |you |we |the (?:function|method|loop|value) )"
    r"[\w .-]{1,40} "
    r"(?:must|should) (?:always|never) )",
    re.IGNORECASE,
)
_IDIOM = re.compile(
    r"\b(?:give (?:up|in)|back down|keep (?:in mind|it up|at it|up)|never (?:set|put|read|run) "
    r"(?:it|that|this|them)\b|for now|this time|here$"
    # Of the code, "we always return null" describes. Of the team, "we never deploy" is a rule.
    r"|we (?:never|always) (?!deploy|push|merge|commit|squash|rebase|release|use|write|ship)\w+)\b",
    re.IGNORECASE,
)
_COMPLAINT = re.compile(r"\byou (?:always|never) ", re.IGNORECASE)
_POLARITY = re.compile(r"\b(always|never)\b(.*)", re.IGNORECASE)


def is_instruction(sentence: str) -> bool:
    plain = sentence.rstrip(".! ").replace("’", "'")
    said = words_of(re.sub(_ONWARDS, "", plain, flags=re.IGNORECASE))
    if not (words.PASSING | words.SENTIMENT).isdisjoint(said) or _IDIOM.search(plain):
        return False
    # "You never run the tests" is a complaint, and "she said: never push" is hearsay.
    if _COMPLAINT.search(plain) and not re.search(r"(?i)\b(?:sure|remember|now on)\b", plain):
        return False
    for form in _FORMS:
        if (match := form.search(plain)) and match["verb"].lower() in words.WORK_VERBS:
            before = words_of(plain[: match.start()])
            return {"said", "says", "told", "wrote", "like", "they", "he", "she"}.isdisjoint(before)
    return bool(_RULES_WITHOUT_A_VERB.match(plain))


def reverses(sentence: str, earlier: str) -> bool:
    """Whether one says "always" of just what the other says "never"."""
    new, old = _POLARITY.search(sentence), _POLARITY.search(earlier)
    if not (new and old):
        return False
    return new[1].lower() != old[1].lower() and words_of(new[2]) == words_of(old[2])


def demands(instruction: str, value: object) -> bool:
    """Whether all that it says is to use this value, so that it ends when the value changes."""
    filler = {"always", "from", "now", "on", "going", "forward", "please", "we", "only"}
    said = [one for one in words_of(instruction) if one not in filler]
    return said == ["use", *words_of(str(value))]
