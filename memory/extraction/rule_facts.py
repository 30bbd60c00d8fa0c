"""Choices and settings that one turn states or changes, each under the key that it already has.

A wrong fact is worse than a missed one, so a clause must match a form from its first word, and a
change whose key is not certain is left alone.
"""

import re
from collections.abc import Iterator
from typing import Any

from . import rule_values as values
from . import rule_words as words
from .rule_values import Value

LEAD_IN = (
    r"(?:(?:actually|alright|also|and|btw|but|fine|fyi|hey|just|no|now|oh|ok|okay|please|pls|right"
    r"|so|then|well|yeah|yes|from now on|going forward|for now),? )*"
)
_WE = (
    r"(?:let'?s|(?:we|i)(?:'ll| will|'re going to| are going to|'m going to|'ve| have|'re| are|'m"
    r"| am)?(?: (?:decided to|need to|have to|want to|should|must))?|time to|go ahead and"
    r"|i want you to)"
)
_OPENING = re.compile(rf"{LEAD_IN}(?:{_WE} )?(?:(?:just|now|also|finally|all) )?", re.IGNORECASE)
_CLAUSE_BREAK = re.compile(
    r"[,;] |: (?![$€£\d])| [-–—]+ |—| (?:and|but|so|because|since)(?! biases) ", re.IGNORECASE
)
_CHANGE = (
    r"(?:switch(?:ed|ing)?|mov(?:e|ed|ing)|migrat(?:e|ed|ing)|chang(?:e|ed|ing)|bump(?:ed|ing)?"
    r"|(?:up|down)grad(?:e|ed|ing)|updat(?:e|ed|ing)|(?:rais|increas|reduc|decreas|renam)(?:e|ed)"
    r"|lower(?:ed)?|drop(?:ped)?|cut|extend(?:ed)?|shorten(?:ed)?|push(?:ed)?|set|pin|revert"
    r"|(?:postpon|reschedul)(?:e|ed)|go back|going back)"
)
_CHOOSE = (
    r"(?:us(?:e|ing)|go(?:ing)? with|went with|stick(?:ing)? with|start(?:ing)? with|pick(?:ed)?"
    r"|chose|settled on|decided on|adopt|self-host|standardi[sz]e on|target)"
)
_WORK = (
    r"(?:us(?:e|es|ing)|buil[dt]|building|writ(?:e|ten)|host(?:ed|ing)?|deploy(?:s|ed|ing)?"
    r"|run(?:s|ning)?|stor(?:e|ed|ing)|keep|kept|serv(?:e|ed|es)|listen(?:s)?|log(?:ged)?|done"
    r"|track(?:ed)?|test(?:s|ed)?|lint|format|styl(?:e|ed)|manag(?:e|ed)|handled?|train|ship"
    r"|bundled?|sen[dt]|lives?|go(?:es)?|start|expose|put)"
)
_IS = r"(?:'s|:| =| is| are| should be| must be| will be| has to be| needs to be| stays)"
_ON = r"(?:on|in|with|to|at|via|through|using|by)"
_PHRASE = r"[\w.'-]+(?: [\w.'-]+){0,4}?"


def _form(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_LEAVING = _form(
    r"(?:leav(?:e|ing)|drop(?:ped|ping)?|ditch(?:ed|ing)?|forget|scrap|no more|done with|off"
    r"|(?:mov|migrat)(?:e|ed|ing) (?:off(?: of)?|away from)|stop using|get rid of|not) (.+)"
)
_REPLACEMENTS = (
    _form(r"(?:replac(?:e|ed|ing)|swap(?:ped)?(?: out)?) (?P<old>.+?)(?: out)? (?:with|for|by) "
          r"(?P<new>.+)"),
    _form(r"(?:drop(?:ped|ping)?|ditch(?:ed|ing)?|leaving) (?P<old>.+?) for (?P<new>.+)"),
    _form(rf"{_CHANGE}(?: (?P<what>{_PHRASE}))?? from (?P<old>.+?) to (?P<new>.+)"),
    _form(rf"(?P<what>{_PHRASE}) (?:has |was )?{_CHANGE} from (?P<old>.+?) to (?P<new>.+)"),
    _form(rf"{_CHANGE}(?: (?P<what>{_PHRASE}))?? to (?P<new>.+?) from (?P<old>.+)"),
    _form(rf"(?:(?:{_CHOOSE}|need|make it|{_CHANGE} to) )?(?P<new>.+?) "
          r"(?:instead of|rather than|in place of) (?P<old>.+)"),
)  # fmt: skip
_CHANGES = (
    _form(rf"{_CHANGE}(?: (?P<what>{_PHRASE}))??(?: back| over| up| down)? to (?P<new>.+)"),
    _form(rf"make (?P<what>it|that|{_PHRASE}) (?P<new>(?:[$€£\d]|an? |[A-Z]).*)"),
    _form(
        rf"(?P<what>{_PHRASE}) (?:(?:has|have|was|got|is|been) )*{_CHANGE}"
        r"(?: back| up| down| forward)? to (?P<new>.+)"
    ),
    _form(rf"(?P<what>{_PHRASE}){_IS}(?: now(?: {_ON})?) (?P<new>.+)"),
    _form(rf"rewrit(?:e|ing) (?P<what>{_PHRASE}) in (?P<new>.+)"),
    _form(r"(?P<what>)(?:on |do )?(?P<new>.+?) (?:it is|now|instead|from now on)"),
    _form(rf"(?P<what>{_PHRASE}){_IS}(?: {_ON})? (?P<new>.+? (?:now|instead|from now on))$"),
)
_STATEMENT = _form(rf"(?P<what>{_PHRASE}){_IS}(?: set to| on| at| called)? (?P<new>.+)")
_CHOICE = _form(rf"(?:for (?P<what>{_PHRASE}) (?:{_WE} )?)?{_CHOOSE} (?P<new>.+)")
_PURPOSE = _form(rf"(?:instead )?(?:for|as|in) (?P<what>{_PHRASE})(?: instead| now| please)?")
_DOING = _form(
    rf"(?:(?P<who>{_PHRASE}) )??(?:(?:is|are|will|should|be|now) )*(?P<verb>{_WORK}|is|are)"
    rf"(?: (?P<what>{_PHRASE}))??(?: {_ON}|(?<=uses)) (?P<new>.+)"
)
_ROLE_FILLED = _form(rf"(?P<new>{_PHRASE}) is (?:now )?(?:the|our) (?P<what>{_PHRASE})(?: now)?")
_SCHEDULE = _form(rf"(?P<what>{_PHRASE}) (?:runs?|starts?) at (?P<new>\d\d?(?::\d\d| ?[ap]m).*)")
_PARTICIPLE = _form(r"(?:written|built|kept|hosted|deployed|stored|running|using) ")
_ADDING = _form(r"\balso\b|\b(?:too|as well)$")
_ELSEWHERE = _form(r"(?:at|back|during|in|on) (?:my|the|a|an|that|another)\b[^,]*,")
_EXPIRY = _form(r"(?P<what>[\w ]{1,40}?)s? (?:should |must )?expires? (?:after|in) (?P<new>.+)")
_NEGATION = _form(r"n't\b|\b(?:not|never|no longer)\b")
_FOR_ONE_TASK = _form(
    r"\b(?:for|in) (?:this|that|the) (?:one )?(?:test|run|script|file|function|example|query|pr)\b"
    r"|\b(?:today|tomorrow|next (?:week|month|quarter|year|sprint)|this time|this once)\b"
)
_TELLING_DIGITS = 3
_TOKEN = re.compile(r"[$€£#]?\w(?:[\w.:/+-]*\w)?%?")


class Reader:
    """Reads the sentences of one turn. `known` gets each fact as it is found."""

    def __init__(self, known: dict[str, Any]) -> None:
        self._known = known
        # The keys that this turn has named so far, complained of, and given up.
        self._named: set[str] = set()
        self._blamed: set[str] = set()
        self._left: set[str] = set()
        self._is_said_of_us = False

    def facts_in(self, sentence: str) -> Iterator[tuple[str, str]]:
        sentence = sentence.rstrip(".! ").replace("’", "'")
        tokens = _TOKEN.findall(sentence.lower().replace("'d ", " would "))
        if not words.UNSETTLED.isdisjoint(tokens) or _FOR_ONE_TASK.search(sentence):
            return
        sentence = re.sub(r"(?i)^(for [\w ]{1,30}), ", r"\1 ", sentence)
        sentence = re.sub(
            r"(?i)\b(region|branch|database|db|hosting|framework): ", r"\1 is ", sentence
        )
        heading = re.match(r"(.*?)(\w+): (?![$€£\d])", sentence)
        if _ELSEWHERE.match(sentence) or (heading and heading[2].lower() not in words.HEADINGS):
            return
        whole = _CLAUSE_BREAK.split(sentence)
        clauses = [one[_opening_end(one) :] for one in whole]
        for clause in clauses:
            if leaving := _LEAVING.fullmatch(clause):
                self._left |= self._keys_holding(leaving[1])
        is_continued = False
        for number, (said, clause) in enumerate(zip(whole, clauses, strict=True)):
            # "A fast linter, written in Rust" goes on about whatever came before.
            if number and not is_continued and _PARTICIPLE.match(said):
                continue
            self._is_said_of_us = bool(re.search(r"(?i)\b(?:we|let'?s)\b", said))
            found = None if _NEGATION.search(clause) else self._read(clause, is_continued)
            is_continued = found is not None
            if found is None:
                self._note_mentions(clause)
                continue
            if (
                found[0] in self._known
                and _ADDING.search(said)
                and not re.search(rf"(?i)\b{_CHANGE}\b", said)
            ):
                continue
            self._known[found[0]] = found[1]
            self._named.clear()
            self._blamed.clear()
            self._left.discard(found[0])
            yield found

    def _read(self, clause: str, is_continued: bool) -> tuple[str, str] | None:
        for reader in (self._replacement, self._change, self._statement, self._choice, self._doing):
            if found := reader(clause):
                return found
        if is_continued and (new := values.read(clause)) and new.role:
            # "Use Flask and Postgres."
            if purpose := _PURPOSE.fullmatch(new.rest):
                key = self._key_named(purpose["what"], new)
            else:
                key = None if new.rest else self._key_of_product(new, "", False)
            return (key, new.text) if key and key not in self._known else None
        return self._setting(clause, is_bare=not is_continued)

    def _replacement(self, clause: str) -> tuple[str, str] | None:
        """As in "Replace X with Y": the key is the one that holds X."""
        for form in _REPLACEMENTS:
            if not (match := form.fullmatch(clause)):
                continue
            what, holders = match.groupdict().get("what"), self._keys_holding(match["old"])
            if what and not (values.subject_words(what) or values.qualifier(what) is not None):
                continue
            if setting := self._setting(match["new"], is_change=True):
                return setting
            if not (new := values.read(match["new"]) or self._sole_name_in(match["new"], holders)):
                continue
            key = self._sole({one for one in holders if self._fits(one, new)})
            # Any number may happen to be some key's value, so a named subject decides.
            if what and (key is None or new.shape == "quantity"):
                key = self._key_named(what, new, is_change=True)
            elif key is None and new.role and new.role == _role_of(match["old"]):
                key = self._key_of_product(new, "", is_change=True)
            elif new.shape == "quantity" and len(match["old"]) < _TELLING_DIGITS:
                key = None
            if key:
                return key, new.text
        return None

    def _sole_name_in(self, phrase: str, holders: set[str]) -> Value | None:
        """As in "Finance wants X rather than Y": Y is a key's value, and X the only product."""
        read = filter(None, map(values.read, phrase.split()))
        products = [one for one in read if one.role and one.text not in words.EVERYDAY]
        is_chosen = re.match(
            r"(?i)(?:\w+ (?:wants?|needs?|prefers?|chose|picked) )?\S+(?: \w+)?$", phrase
        )
        return products[0] if len(holders) == len(products) == 1 and is_chosen else None

    def _change(self, clause: str) -> tuple[str, str] | None:
        for form in _CHANGES:
            if not (match := form.fullmatch(clause)):
                continue
            what = match["what"] or "it"
            is_pronoun = what.lower() in ("it", "that", "everything", "over", "back", "we")
            if setting := self._setting(match["new"], is_change=True):
                if values.qualifier(what) is not None or is_pronoun:
                    return setting
            elif new := values.read(match["new"]):
                if is_pronoun:
                    key = self._key_in_question(new)
                    if not clause.lower().startswith(("push", "set", "pin", "go", "drop", "cut")):
                        key = key or self._key_of_product(new, "", True)
                else:
                    key = self._key_named(what, new, is_change=True)
                if key:
                    return key, new.text
        return None

    def _statement(self, clause: str) -> tuple[str, str] | None:
        if (match := _EXPIRY.fullmatch(clause)) and (new := values.read(match["new"])):
            key = self._key_named(f"{match['what']} expiry", new)
            return (key, new.text) if key else None
        if (match := _SCHEDULE.fullmatch(clause)) and (new := values.read(match["new"])):
            part = values.qualifier(match["what"])
            return (f"{part}_time", new.text) if part else None
        for form in (_STATEMENT, _ROLE_FILLED):
            if (match := form.fullmatch(clause)) and (new := values.read(match["new"])):
                is_name = form is _STATEMENT or new.shape in ("name", "product")
                if is_name and (key := self._key_named(match["what"], new)):
                    return key, new.text
        return None

    def _choice(self, clause: str) -> tuple[str, str] | None:
        """As in "Use X", perhaps "for" something."""
        if not (match := _CHOICE.fullmatch(clause)):
            return None
        if setting := self._setting(match["new"], is_change="instead" in clause):
            return setting
        if not (new := values.read(match["new"])):
            return None
        purpose = _PURPOSE.fullmatch(new.rest)
        what = match["what"] or (purpose["what"] if purpose else "")
        is_change = "instead" in new.rest or "now" in new.rest
        if not purpose and new.rest.startswith("to "):
            return None  # "Use Python to rename the files."
        if what and not (new.role and values.qualifier(what) == ""):
            key = self._key_named(what, new, is_change=is_change) or self._key_of_purpose(what, new)
        else:
            # "Postgres is slow, use EXPLAIN" replaces nothing.
            is_sure = is_change or new.shape != "name" or not clause.lower().startswith("us")
            key = self._key_in_question(new) if is_sure or self._left else None
            if what or new.text not in words.EVERYDAY:
                key = key or self._key_of_product(new, "", is_change)
        return (key, new.text) if key else None

    def _key_of_purpose(self, purpose: str, new: Value) -> str | None:
        """As in "we use X for reporting". "For the loop" is a remark on the code at hand."""
        named = purpose.lower().split()
        if not self._is_said_of_us or len(named) > 2 or values.subject_words(purpose) != named:
            return None
        is_name = new.shape == "product" or (
            new.shape == "name" and not re.search(r"[._(]", new.text)
        )
        is_everyday = new.text in words.EVERYDAY or named[-1] in words.WHOLE
        return self._key_for(named, False) if is_name and not is_everyday else None

    def _doing(self, clause: str) -> tuple[str, str] | None:
        """As in "Deploy the docs on X", "the API runs on port N"."""
        if not (match := _DOING.fullmatch(clause)):
            return None
        parts = [values.qualifier(match[name] or "") for name in ("who", "what")]
        if (match["who"] or "").lower() in words.ROLES:
            parts[0] = match["who"].lower()
        if None in parts:
            return None
        part, verb = "_".join(filter(None, parts)), match["verb"].lower()
        if verb.startswith("test") and not match["who"] and match["new"][-1].isdigit():
            return None
        if setting := self._setting(match["new"], part=part, is_change=" now" in clause):
            return setting
        new = values.read(match["new"])
        if new and new.shape == "quantity" and verb.startswith(("run", "listen", "serv")):
            is_port = re.fullmatch(r"\d{4,5}", new.text) and " on " in clause
            return (
                (self._key_for([*filter(None, [part]), "port"], True), new.text)
                if is_port
                else None
            )
        if new and new.shape == "name" and (self._is_said_of_us or match["who"]):
            # A product that is not in the list, where the verb tells its role.
            role = next((role for stem, role in words.VERB_ROLES if verb.startswith(stem)), None)
            is_product = new.text[0].isupper() and not new.text.isupper() and not new.rest
            if role and is_product and values.qualifier(new.text) is None:
                return self._key_for([*filter(None, [part]), role], False), new.text
        if not (new and new.role):
            return None
        is_one_off = re.match(r"(?:an?|this|that|it)\b", match["what"] or "", re.IGNORECASE)
        is_vague = verb in ("is", "are", "go", "goes", "live", "lives", "put", "start", "keep")
        if (is_one_off and not verb.startswith(("host", "deploy", "buil"))) or (
            is_vague and not part and (new.text.lower() in words.EVERYDAY or not match["who"])
        ):
            return None
        key = self._key_of_product(new, part, " now" in clause)
        return (key, new.text) if key else None

    def _setting(
        self, phrase: str, *, part: str = "", is_change: bool = False, is_bare: bool = False
    ) -> tuple[str, str] | None:
        """As in "port 8080", "a batch size of 32", "a 30 second timeout", "Python 3.12"."""
        tokens = phrase.split()
        for size in range(1, min(len(tokens), 5)):
            what, given = " ".join(tokens[:size]), " ".join(tokens[size:])
            new = values.read(given.removeprefix("of "))
            if not (new and (new.shape == "quantity" or what.lower().endswith("region"))):
                what, new = given, values.read(what.removeprefix("a "))
                if is_bare or not (new and new.shape == "quantity"):
                    continue
            # Alone, "port 5432" may be a piece of an error. It has to be asked for.
            if is_bare and new.rest not in ("please", "instead", "now", "from now on"):
                continue
            is_version = what.lower() in words.RUNTIMES
            named = what if is_version or not part else f"{part} {what.removeprefix('a ')}"
            if key := self._key_named(named, new, is_change=is_change or is_bare):
                return key, new.text
        return None

    def _key_named(self, phrase: str, new: Value, *, is_change: bool = False) -> str | None:
        """The key for what a phrase names, if the value is of the sort that it takes."""
        if not (named := values.subject_words(phrase)):
            return None
        head, whole = named[-1], " ".join(named)
        if new.shape == "quantity":
            if head in words.RUNTIMES and re.fullmatch(r"v?\d+(\.\d+)*", new.text):
                return self._key_for([head, "version"], is_change)
            if head in words.MEASURES and whole not in words.AT_HAND:
                return self._key_for(named, is_change)
        elif new.role and (part := values.qualifier(phrase)) is not None:
            held = self._sole(self._left | self._blamed) if is_change else None
            return held or self._key_of_product(new, part, is_change)
        elif whole in words.ROLE_NAMES and new.shape == "name":
            return self._key_for(words.ROLE_NAMES[whole].split("_"), is_change)
        elif (
            head in words.LABELS
            and whole not in words.AT_HAND
            and (new.shape != "word" or head in ("branch", "color", "colour", "theme"))
        ):
            return self._key_for(named, is_change)
        if is_change:
            key = self._key_for(named, True)
            key = key if key in self._known else self._sole(self._keys_holding(phrase)) or key
            is_fit = key in self._known and self._fits(key, new, is_named=True)
            return key if is_fit else None
        return None

    def _key_for(self, named: list[str], is_change: bool) -> str:
        """A change to "the TTL" is a change to `cache_ttl`, if that is the only one."""
        wanted = values.key_words(" ".join(named))
        have = {key: values.key_words(key) for key in self._known}
        if same := next((key for key, held in have.items() if held == wanted), None):
            return same
        longer = {
            key
            for key, held in have.items()
            if wanted in (held[-len(wanted) :], held[:-1])
            and (held[0] not in words.ROLES or key in self._named)
        }
        return (self._sole(longer) if is_change else None) or "_".join(wanted)

    def _key_of_product(self, new: Value, part: str, is_change: bool) -> str | None:
        if (role := new.role) is None:
            return None
        rivals = {key for key, held in self._known.items() if _role_of(held) == role}
        if words.ROLE_NAMES.get(part) == role or (part and part.split("_")[-1][:3] == role[:3]):
            part = ""
        key = self._key_for([*filter(None, [part]), role], False)
        if named := self._sole(rivals & (self._named | self._blamed | self._left)):
            return named
        if key in self._known or part:
            return key
        if rivals and is_change:
            return self._sole(rivals)
        if same := [
            key for key in rivals if words.identity(self._known[key]) == words.identity(new.text)
        ]:
            return same[0]
        # "We moved to Phoenix" is about a city, unless there is a framework to leave.
        is_doubtful = is_change and new.text.lower() in words.EVERYDAY - {"render", "fly"}
        return None if is_doubtful else key

    def _key_in_question(self, new: Value) -> str | None:
        """What "it" is in "8080 clashes, make it 9000"."""
        among = self._left or self._blamed or (self._named if new.shape == "quantity" else set())
        key = self._sole({key for key in among if self._fits(key, new)})
        if key is None or new.shape == "word":
            return None
        old_role = _role_of(self._known[key])
        # "Postgres is slow, use Redis" adds a cache.
        return None if old_role and new.role and old_role != new.role else key

    def _fits(self, key: str, new: Value, *, is_named: bool = False) -> bool:
        old = values.read(str(self._known[key]))
        if old is None or (old.shape == "quantity") != (new.shape == "quantity"):
            return False
        if is_named:
            return True
        if new.shape == "quantity":
            return (old.text.replace(".", "").isdigit()) == (new.text.replace(".", "").isdigit())
        return new.shape != "word" or old.text.islower()

    def _keys_holding(self, phrase: str) -> set[str]:
        old = values.read(phrase)
        wanted = words.identity(old.text if old else phrase.split()[-1])
        return {key for key, held in self._known.items() if words.identity(held) == wanted}

    def _note_mentions(self, clause: str) -> None:
        tokens = _TOKEN.findall(clause.lower())
        spans = {
            " ".join(tokens[start : start + size])
            for start in range(len(tokens))
            for size in (1, 2, 3)
            if tokens[start - 1 : start] not in (["line"], ["step"], ["issue"], ["row"], ["page"])
        }
        said = {words.identity(span) for span in spans if len(span) > 1}
        named = {
            key
            for key, held in self._known.items()
            if words.identity(held) in said or " ".join(values.key_words(key)) in spans
        }
        self._named |= named
        if not words.COMPLAINTS.isdisjoint(tokens):
            self._blamed |= named

    @staticmethod
    def _sole(keys: set[str]) -> str | None:
        return next(iter(keys)) if len(keys) == 1 else None


def _role_of(value: object) -> str | None:
    return words.ROLES.get(str(value).lower())


def _opening_end(clause: str) -> int:
    opening = _OPENING.match(clause)
    return opening.end() if opening else 0
