"""Replace likely secrets and personal identifiers with marks such as `[masked email]`.

Masking goes by shape, so it lowers the risk of sharing a text and proves nothing about it.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from ...ledger.base.values import fact_text, leaves
from .phones import is_phone_number

SECRET = "[masked secret]"
EMAIL = "[masked email]"
PHONE = "[masked phone]"
CARD = "[masked card]"
IBAN = "[masked iban]"
SSN = "[masked ssn]"

_SHORT_NAME_CHARS = 32

Span = tuple[int, int]
# Told of each value that is hidden, and of the mark in its place.
Notice = Callable[[str, str], None]

# Patterns stay strings until first use. To keep scans linear, each one is bounded in length,
# starts only where a run of its characters starts, or cannot fail once it is under way.
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:(?!-----)[\s\S])*?-----END [A-Z0-9 ]{1,50}-----"
    r"|(?:(?:\s|\\[rn]){0,40}[A-Za-z0-9+/=]{16,})*)"
)
_TOKEN = r"""(?ax)(?<![\w-])(?:
    sk-(?=[\w-]*[0-9A-Z])[\w-]{20,} | [sr]k_(?:live|test)_\w{10,} | whsec_[\w+/=]{20,}
    | gh[pousr]_\w{20,} | github_pat_\w{20,} | glpat-[\w-]{20,} | (?:xox[a-z]|xapp)-[\w-]{10,}
    | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{30,} | ya29\.[\w-]{20,} | GOCSPX-[\w-]{20,}
    | (?:hf|npm|gsk|shpat|dop_v1)_[A-Za-z0-9]{30,} | pypi-AgE[\w-]{20,} | xai-[A-Za-z0-9]{30,}
    | SG\.[\w-]{16,}+\.[\w-]{16,} | AGE-SECRET-KEY-1\w{20,} | \d{8,10}:AA[\w-]{30,}
    | eyJ[\w-]{8,}+\.[\w-]*+\.[\w-]*+(?:\.[\w-]++){0,2}
    | (?:hooks\.slack\.com/services|discord\.com/api/webhooks)/[\w/-]{20,}
)"""
_AUTHORIZATION = (
    r"(?ai)(?:authorization[\"']?[ ]?[:=][ ]?[\"']?(?:basic|bearer|token) +"
    r"|\bbearer +(?=[\w.~+/-]{20}|(?=[\w.~+/-]{8})[\w.~+/-]{0,19}\d))"
    r"(?P<value>[\w.~+/-]*[\w~+/-]=*)"
)
_URL_CREDENTIALS = r"://(?P<value>[^\s/:\[]{0,256}+:[^\s/]{1,256})@"
_PASSWORD = r"pass(?:word|wd|phrase|code)"
_SECRET_NAME = (
    rf"{_PASSWORD}|pwd|secret|token|credentials?|(?<=_)pass"
    r"|(?:api|access|secret|private|signing|encryption|account|master)[ _-]?key"
)
_QUOTED = r"""\"(?:[^"\\\n]|\\.){1,512}"|'[^'\n]{1,512}'|`[^`\n]{1,512}`|“[^“”\n]{1,512}”"""
# Words that say what a secret is for, as in "password for the wifi".
_PURPOSE = r"[ _](?:for|to|of|on)(?:[ _][^\s_=:]{1,40}){1,4}"
_CODE_NAME = r"(?<![a-z])(?:pin(?:[ _-]?(?:code|number))?|cvv|cvc)"
_ASSIGNED = (
    rf"(?i)(?P<lead>(?:{_SECRET_NAME}|{_PASSWORD}{_PURPOSE}"
    rf"|(?:{_CODE_NAME}|{_SECRET_NAME}){_PURPOSE}(?= = )"
    rf"|{_CODE_NAME}(?=[\"']? ?[:=] ?[\"']?\d{{3}}))"
    rf"(?:\\?[\"'])?[ \t]{{0,16}}(?:=>|:=|=(?!=)|:(?!:))"
    rf"[ \t]{{0,16}}+)(?![\"'`“]?\[masked )(?P<value>{_QUOTED}|\S+)"
)
_SPOKEN = (
    rf"(?i)(?P<lead>\b(?:(?P<password>{_PASSWORD})|{_SECRET_NAME}|pin(?: code| number)?|cvv)"
    r"(?: (?:for|to|on)(?: [\w.@-]{1,40}){1,3}?)? (?:is|was|to)(?: now| still)?:? {1,4})"
    rf"(?![\"'`“]?\[masked )(?=(?P<value>{_QUOTED}|\S{{1,512}}))"
)
_PLAIN_WORDS = r"(?i)(?:[a-z]+)(?: (?!(?:and|but|so|for|if|now|on|in|please)\b)[a-z]+\b){0,7}"
# What people say about a password, as opposed to the password.
_REMARK = (
    r"(?i)(?:an?|the|my|your|not|no|too|very|so|in|on|at|to|for|being|also|still|now|only|never"
    r"|always|just|that|this|it|what|something|same|be|log|sign|get|access|[a-z]{2,}(?:ed|ing|ly))\b"
    r"|(?:wrong|correct|incorrect|invalid|valid|weak|strong|long|short|empty|blank|safe|secure"
    r"|reset|set|fine|ok|good|bad|optional|case|hidden|stolen|lost)(?: \w+){0,2}$"
)
_SECRET_FIELD = (
    rf"(?i)(?:{_SECRET_NAME}|(?:passwords|secrets|api[ _-]?keys)"
    rf"|{_CODE_NAME}|(?<![a-z])(?:authorization|cookie))(?:[ _-]?(?:hash|value))?(?:{_PURPOSE})?$"
)
_PHONE_WORD = r"(?:tele|cell|smart)?phone|telefon[eo]?|mobile|cell|tel|fax|whatsapp|landline|msisdn"
# Which of a person's numbers it is, as in `phone_home` or `mobile2`.
_WHICH_PHONE = (
    r"s?(?:[ _.-]?(?:number|home|work|office|business|private|personal|mobile|cell|main|primary"
    r"|secondary|alt|other|day|evening|emergency|contact|old|new)s?){0,2}(?:[_-]?\d(?!\d))??"
)
# Under such a name, that many digits need neither the usual shape nor a checksum.
_NAMED_NUMBERS = (
    (SSN, r"ssn|social[ _-]?security", 9),
    (CARD, r"(?:credit|debit)?card|cc", 12),
    (IBAN, r"iban", 10),
    (PHONE, rf"(?:{_PHONE_WORD}){_WHICH_PHONE}", 7),
)
# It starts a word, or the second word of one such as `workPhone`.
_NUMBER_NAME = (
    r"(?i)(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))(?:{})(?:[ _-]?(?:number|num|no\.?))?(?:{})?"
)

_LOCAL_PART = r"A-Za-z0-9\u00c0-\u052f._%+\-"
_LABEL = r"A-Za-z0-9\u00c0-\u052f\-"
# The letters and marks of the other scripts, without their punctuation.
_OTHER_SCRIPTS = r"\u0530-\u1fff\u3040-\ud7ff"
_DOMAIN = (
    rf"(?:[{_LABEL}{_OTHER_SCRIPTS}]{{1,63}}+\.){{1,8}}"
    rf"(?:[A-Za-z\u0400-\u04ff]{{2,24}}|[{_OTHER_SCRIPTS}]{{2,8}})"
)
# Chinese has no spaces, so an address in Latin letters does not take in the words before it.
_EMAIL = (
    rf"(?:(?<![{_LOCAL_PART}])(?:[A-Za-z]{{1,20}}')?[{_LOCAL_PART}]+?"
    rf"|(?<![{_OTHER_SCRIPTS}])[{_OTHER_SCRIPTS}]++"
    rf"(?:[._-][{_OTHER_SCRIPTS}]{{1,32}}+){{0,3}}[\d._-]{{0,16}})"
    rf"(?:[@\uff20]|%(?:25)?40)(?!\dx\.){_DOMAIN}"
)
# Dates, times, UUIDs, record ids, IP addresses and tree hashes, set aside before numbers are read.
_SHIELDED = r"""(?ax)(?<![\w.+-])(
    (?:19|20)\d\d-[01]\d-[0-3]\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?)?
    | [0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12} | r\d{1,20}-[0-9a-f]{8}
    | \d{1,3}(?:\.\d{1,3}){3} | [A-Za-z0-9+/]{43}=
)(?!\w|[.-]\d)"""
_START = r"(?<![A-Za-z0-9])(?<!\d[.,])"
_END = r"(?![A-Za-z0-9]|[.,]\d{1,2}(?!\d))"
_IBAN = rf"(?a){_START}[A-Za-z]{{2}}\d\d(?: ?[A-Za-z0-9]){{11,30}}(?![A-Za-z0-9])"
_CARD = (
    r"(?a)(?<![A-Za-z0-9])(?<!\d\.)[2-6]\d{3}"
    r"(?:\d{9,15}|(?:[ -]\d{4,6}){2}(?:[ -]\d{1,4}){0,2})(?![A-Za-z0-9]|\.\d)"
)
_SSN = (
    rf"(?ai)\b(?:ssn|social security(?: number)?)(?: is|:|=)? ?"
    rf"(?P<value>\d{{3}} ?\d\d ?\d{{4}}){_END}"
    rf"|(?<![\w-])(?!000|666|9)\d{{3}}-(?!00)\d\d-(?!0000)\d{{4}}(?!-\d){_END}"
)
# The usual shapes, which also catch numbers that no numbering plan has given out.
_PHONE = rf"""(?aix)
    \b(?:{_PHONE_WORD}|(?:call|text|reach)[ ](?:me|us)|my[ ]number)
        (?:[ ](?:number|no\.?|is|at|on)){{0,2}}[.:=]?[ ]?
        (?P<value>\(?\d(?:[ ()./-]{{0,2}}\d){{6,14}}){_END}
    | {_START}(?:
        \+(?!\d+\.\d+(?![.\d]))[1-9](?:[ ().-]{{0,2}}\d){{7,14}}
        | (?<![\w]-)(?:1[ .-])?(?:\(\d{{3}}\)[ ]?|[2-9]\d\d[ .-])\d{{3}}[ .-]\d{{4}}
        | (?<!\d[ -])(?:
            (?:0[1-9]\d{{0,3}}[ -]|\(0[1-9]\d{{0,3}}\)[ ]?)\d{{3,4}}[ -]?\d{{3,4}}
            | 0[1-9](?:[ .]\d\d){{4}})
    ){_END}"""
# What the numbering plans are asked about.
_DIALLED = (
    rf"(?a){_START}(?<![\w][-/#_])(?<![$€£#])(?<!\d:)"
    r"(?!\d\d?[./-]\d\d?[./-](?:19|20)?\d\d\b(?![./-]\d))"
    rf"\(?\+?\d(?:(?: - | ?[()] ?| ?/ ?|[ .-])?\d){{7,16}}{_END}"
)
# These ignore case, which makes them slow to try at every character. Each begins with an opening.
_OPENED = (_AUTHORIZATION, _ASSIGNED, _SPOKEN)
_OPENING = (
    "p(?:ass|wd|in|rivate)|s(?:ecret|igning)|token|c(?:redential|v[vc])|bearer"
    "|a(?:pi[ _-]?k|ccess|ccount|uthorization)|encryption|master"
)
# Every number that is masked has this in it, except an IBAN.
SEVEN_DIGITS = r"\d(?:[ ()./-]{0,3}\d){6}"


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def _unnoticed(value: str, mark: str) -> None:
    pass


def mask_secrets(text: str, notice: Notice = _unnoticed) -> str:
    """Mask likely keys, tokens and passwords, and nothing else."""
    if "-----BEGIN" in text:
        text = _mask_spans(text, _PRIVATE_KEY, SECRET, notice)
    if "://" in text:
        text = _mask_spans(text, _URL_CREDENTIALS, SECRET, notice)
    text = _mask_spans(text, _TOKEN, SECRET, notice)
    if not _compiled(_OPENING).search(_lowered(text)):
        return text
    text = _mask_spans(text, _AUTHORIZATION, SECRET, notice)
    text = _mask_spans(text, _ASSIGNED, SECRET, notice, _assigned_span)
    return _mask_spans(text, _SPOKEN, SECRET, notice, _spoken_span)


def mask_text(text: str, notice: Notice = _unnoticed) -> str:
    """Mask secrets, e-mail addresses, phone and card numbers, IBANs and US SSNs."""
    text = mask_secrets(text, notice)
    if "@" in text or "%" in text or "\uff20" in text:
        text = _mask_spans(text, _EMAIL, EMAIL, notice)
    return outside_dates_and_ids(text, lambda piece: _mask_numbers(piece, notice))


def outside_dates_and_ids(text: str, change: Callable[[str], str]) -> str:
    pieces = _compiled(_SHIELDED).split(text)
    pieces[::2] = map(change, pieces[::2])
    return "".join(pieces)


def mask_value(value: Any, notice: Notice = _unnoticed) -> Any:
    """Return a masked copy of a JSON value, however deeply it nests."""
    root = [value]
    pending: list[tuple[Any, Any]] = [(root, 0)]
    facts = []
    while pending:
        parent, place = pending.pop()
        item = parent[place]
        if isinstance(item, str):
            parent[place] = mask_text(item, notice)
        elif isinstance(item, dict):
            parent[place] = fields = _mask_fields(item, notice)
            pending.extend((fields, name) for name in fields)
            if _is_shown_fact(item):
                facts.append((item, fields))
        elif isinstance(item, list | tuple):
            parent[place] = items = list(item)
            pending.extend((items, index) for index in range(len(items)))
        elif isinstance(item, int) and 10**12 <= item < 10**19 and _is_card(str(item)):
            notice(str(item), CARD)
            parent[place] = CARD
    for plain, masked in reversed(facts):
        if masked["value"] != plain["value"] or masked["text"] == SECRET:
            masked["text"] = fact_text(masked["key"], masked["value"])
    return root[0]


def _is_shown_fact(fields: dict[Any, Any]) -> bool:
    """Whether `text` repeats the value, as `key = value`."""
    key, text = fields.get("key"), fields.get("text")
    return "value" in fields and isinstance(text, str) and text.startswith(f"{key} = ")


def _mask_fields(fields: dict[Any, Any], notice: Notice) -> dict[Any, Any]:
    """Mask an object's names, and the values that those names give away."""
    masked = {}
    repeats: dict[str, int] = {}
    for name, item in fields.items():
        is_plain = isinstance(name, str) and len(name) < _SHORT_NAME_CHARS and _is_plain(name)
        if not is_plain:
            item = _mask_named(name, item, notice)
        if name in ("value", "text"):
            item = _mask_named(fields.get("key"), item, notice)
        shown = mask_text(name, notice) if isinstance(name, str) and not is_plain else name
        if shown != name:
            stem = shown
            while shown in masked or shown in fields:
                repeats[stem] = repeats.get(stem, 1) + 1
                shown = f"{stem} ({repeats[stem]})"
        masked[shown] = item
    return masked


@lru_cache(maxsize=1024)
def _is_plain(name: str) -> bool:
    """Whether a field's name neither is masked nor gives its value away. Most names recur."""
    longest = "0" * max(least for _, _, least in _NAMED_NUMBERS)
    return mask_text(name) == name and _mask_named(name, longest, _unnoticed) == longest


def _mask_named(name: object, item: Any, notice: Notice) -> Any:
    if not isinstance(name, str) or item is None or isinstance(item, bool) or item == "":
        return item
    if _compiled(_SECRET_FIELD).search(name):
        # Not the parts of an object, which has the user's name beside the password.
        for leaf in () if isinstance(item, dict) else leaves(item):
            notice(leaf, SECRET)
        return SECRET
    for mark, words, least in _NAMED_NUMBERS:
        if _compiled(_NUMBER_NAME.format(words, _PURPOSE) + "$").search(name):
            return _mask_long_numbers(item, least, mark, notice)
    return item


def _mask_long_numbers(item: Any, least: int, mark: str, notice: Notice) -> Any:
    def masked(one: Any) -> Any:
        if not isinstance(one, str | int) or _compiled(_SHIELDED).fullmatch(str(one)):
            return one
        if sum(map(str.isdigit, str(one))) < least:
            return one
        notice(str(one), mark)
        return mark

    if isinstance(item, dict):
        return {name: masked(one) for name, one in item.items()}
    return [masked(one) for one in item] if isinstance(item, list) else masked(item)


def _matched_span(match: re.Match[str]) -> Span:
    return match.span("value" if match.groupdict().get("value") else 0)


def _mask_spans(
    text: str,
    pattern: str,
    mark: str,
    notice: Notice,
    locate: Callable[[re.Match[str]], Span | None] = _matched_span,
) -> str:
    """Mask what `locate` confirms. Unlike `re.sub`, a refusal hides no overlapping candidate."""
    search = _search_at_openings(pattern, text) if pattern in _OPENED else _compiled(pattern).search
    pieces = []
    copied_to = position = 0
    while match := search(text, position):
        if span := locate(match):
            notice(text[span[0] : span[1]], mark)
            pieces += [text[copied_to : span[0]], mark]
            copied_to = position = span[1]
        else:
            position = match.start() + 1
    return "".join(pieces) + text[copied_to:]


def _lowered(text: str) -> str:
    """Of the same length, and with the three other letters that a pattern takes for i or s."""
    return text.replace("\u0130", "i").lower().replace("\u0131", "i").replace("\u017f", "s")


def _search_at_openings(pattern: str, whole: str) -> Callable[[str, int], re.Match[str] | None]:
    """The pattern's own `search`, made quick for this one text."""
    lowered, next_opening = _lowered(whole), _compiled(_OPENING).search

    def search(text: str, position: int) -> re.Match[str] | None:
        while opening := next_opening(lowered, position):
            if match := _compiled(pattern).match(text, opening.start()):
                return match
            position = opening.start() + 1
        return None

    return search


def _value_span(match: re.Match[str]) -> Span:
    """Where the value is, without its quotes or the punctuation after it."""
    value = match["value"]
    start, end = match.span("value")
    if _compiled(_QUOTED).fullmatch(value):
        return start + 1, end - 1
    return start, start + len(value.rstrip(".,;") or value)


def _assigned_span(match: re.Match[str]) -> Span | None:
    start, end = _value_span(match)
    value = match.string[start:end]
    if value in ("null", "None", "true", "false", '""', "''", "{", "["):
        return None
    lead = match["lead"].lower()
    starts_word = not match.string[match.start() - 1 : match.start()].strip()
    if starts_word and lead in ("secret: ", "token: ") and value.isalpha() and len(value) < 12:
        return None  # Prose: "the secret: be patient".
    return start, end


def _spoken_span(match: re.Match[str]) -> Span | None:
    start, end = _value_span(match)
    if end - start == 512 and (rest := _compiled(r"\S+").match(match.string, start)):
        return rest.span()
    value = match.string[start:end]
    if start > match.start("value"):
        return start, end
    if not match["password"]:
        is_random = len(value) >= 20 or (len(value) >= 3 and any(map(str.isdigit, value)))
        return (start, end) if is_random else None
    if not (value.rstrip("?!").isalpha() and value.isascii()):
        return None if value.startswith("case-") else (start, end)
    phrase = _compiled(_PLAIN_WORDS).match(match.string, start)
    if phrase is None or _compiled(_REMARK).match(phrase[0]):
        return None
    return start, max(end, phrase.end())


def _mask_numbers(text: str, notice: Notice) -> str:
    if not _compiled(r"\d\d").search(text):
        return text
    text = _mask_spans(text, _IBAN, IBAN, notice, lambda match: _longest(match, _is_iban))
    if not _compiled(SEVEN_DIGITS).search(text):
        return text
    text = _mask_spans(text, _CARD, CARD, notice, lambda match: _longest(match, _is_card))
    text = _mask_spans(text, _SSN, SSN, notice)
    text = _mask_spans(text, _DIALLED, PHONE, notice, _dialled_span)
    text = _mask_spans(text, _PHONE, PHONE, notice)
    for mark, words, least in _NAMED_NUMBERS:
        lead = rf"{_NUMBER_NAME.format(words, _PURPOSE)}[\"']?(?: is|:| ?=)? ?[\"']?"
        number = rf"(?P<value>(?:[A-Z]{{2}})?\d(?:[ -]?\d){{{least - 1},33}}){_END}"
        text = _mask_spans(text, lead + number, mark, notice)
    return text


def _dialled_span(match: re.Match[str]) -> Span | None:
    """Another number may follow it, but the middle of a longer one is no telephone number."""
    start, written = match.start(), match[0]
    before = match.string[max(start - 2, 0) : start]
    if written[0] not in "+(" and _compiled(r"\d[ )]|.?\+").fullmatch(before):
        return None
    if written[0] == "(" and ")" not in written:
        start, written = start + 1, written[1:]
    while not is_phone_number(written):
        written = written.rpartition(" ")[0].rstrip(" (./-")
        if not written.startswith(("+", "0", "(")) or len(written) < 9:
            return None
    return start, start + len(written)


def _longest(match: re.Match[str], is_valid: Callable[[str], bool]) -> Span | None:
    """Drop groups from the end until the checksum holds: a word or a CVV may have followed."""
    candidate = match[0].replace("-", " ")
    while len(candidate) >= 13:
        if is_valid(candidate.replace(" ", "")):
            return match.start(), match.start() + len(candidate)
        candidate = candidate.rpartition(" ")[0]
    return None


def _is_card(digits: str) -> bool:
    # The first digit spares Unix times in milliseconds, a tenth of which pass the Luhn check.
    if not 13 <= len(digits) <= 19 or digits[0] not in "23456":
        return False
    doubled = sum(int("0246813579"[int(digit)]) for digit in digits[-2::-2])
    return (doubled + sum(map(int, digits[::-2]))) % 10 == 0


def _is_iban(code: str) -> bool:
    is_hex_hash = not code[2:].isdigit() and not code.strip("0123456789abcdefABCDEF")
    if len(code) < 15 or is_hex_hash or sum(map(str.isdigit, code)) < 10:
        return False
    return int("".join(str(int(char, 36)) for char in code[4:] + code[:4])) % 97 == 1
