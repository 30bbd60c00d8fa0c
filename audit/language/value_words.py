"""Reduce text to words that compare equal across case, accents and number spellings."""

import re
import unicodedata
from decimal import Decimal

_UNACCENTED = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "−": "-"}
_HAN_DIGITS = dict(zip("〇一二三四五六七八九零两", [*range(10), 0, 2], strict=True))
_HAN_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10_000}
_KATAKANA = "\u30a1-\u30fa\u30fc"
# Thai, Lao, Myanmar, Khmer, Hangul, kana and Han: no space marks where a word ends.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1100-\u11ff\u1780-\u17ff\u3007\u3041-\u30fa\u30fc"
    "\u3400-\u9fff\U00020000-\U0003ffff"
)
# Indic vowel signs belong to their word, though \w leaves them out.
_LETTER = rf"(?:[^\W\d_{_UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])"
_WORD = re.compile(
    rf"(?P<word>(?:{_LETTER}|\d++(?=[a-z]++\d))(?:[a-z0-9]++|{_LETTER})*(?:(?:\+\+?|#)(?!\w))?)"
    r"|(?P<clock>\d\d?:\d\d(?!\d))"
    r"|(?P<money>[$€£¥] ?)?(?P<number>(?:(?<![^\s(=:$€£¥])-)?\d++(?:[.,]\d++)*)"
    r"(?:(?:st|nd|rd|th)\b|(?P<thousands>k\b))?"
    rf"|(?P<han>[{''.join(_HAN_DIGITS)}{''.join(_HAN_SCALES)}]{{1,16}})"
    rf"|(?P<sign>[{_KATAKANA}][{_KATAKANA}\u3099\u309a]*"
    rf"|[{_UNSPACED}][\u1160-\u11ff\u3099\u309a]*)"
)
# The T of an ISO time, and the v of a version.
_MARKS = re.compile(r"t(?<=\dt)(?=\d\d:)|v(?<!\wv)(?=\d+\.\d)")
_COMMA_GROUPED = re.compile(r"-?[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+(?:\.\d+)?")
_DOT_GROUPED = re.compile(r"-?[1-9]\d{0,2}(?:\.\d{3})+,\d+")
_DECIMAL = re.compile(r"-?\d{1,20}(?:\.\d{1,20})?")

_CARDINALS = """zero one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen"""
_ORDINALS = """zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh
    twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SMALL = {
    **{word: number for number, word in enumerate(_CARDINALS.split())},
    **{word: number for number, word in enumerate(_ORDINALS.split())},
    **{word: 10 * number for number, word in enumerate(_TENS.split(), 2)},
    "twentieth": 20,
    "thirtieth": 30,
}
SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
NUMBER_WORDS = frozenset([*_SMALL, *SCALES])


def plain_words(text: str) -> list[str]:
    """Return the words of `text`, folded, with numbers as digits and without "the"."""
    found = []
    for match in _WORD.finditer(_MARKS.sub(" ", fold_value(text))):
        kind = match.lastgroup
        if kind == "word" or kind == "sign":
            if match[0] != "the":
                found.append(match[0])
        elif kind == "clock":
            found.append(match[0].zfill(5))
        elif kind == "han":
            found.append(_han_number(match[0]))
        else:
            found.append(_number(match["number"], is_money=bool(match["money"])))
            if kind == "thousands":
                found.append("thousand")
    return found if NUMBER_WORDS.isdisjoint(found) else _join_number_words(found)


def fold_value(text: str) -> str:
    """Drop case, accent and width. Unlike search's `fold`, keep signs such as €."""
    if text.isascii():
        return text.lower()
    # One character at a time, as normalising a long run of accents takes quadratic time.
    return text.translate({ord(char): _fold_char(char) for char in set(text)})


def _fold_char(char: str) -> str:
    if char.isdecimal():
        return str(int(char))
    parts = unicodedata.normalize("NFKD", char).casefold()
    # Marks in later blocks, such as Indic vowels and kana voicing, tell words apart.
    kept = (part for part in parts if not (part < "\u0700" and unicodedata.combining(part)))
    return "".join(_UNACCENTED.get(part, part) for part in kept)


def without_trailing_zeros(number: str) -> str:
    """Write 12.50 as 12.5 and 3.0 as 3."""
    return number.rstrip("0").removesuffix(".") if number.count(".") == 1 else number


def _number(digits: str, *, is_money: bool) -> str:
    if "," in digits:
        if _COMMA_GROUPED.fullmatch(digits):
            digits = digits.replace(",", "")
        elif _DOT_GROUPED.fullmatch(digits) or (digits.count(",") == 1 and "." not in digits):
            digits = digits.replace(".", "").replace(",", ".")
        else:
            return digits.replace(",", " ")
    # A last zero matters in version 3.10, but not in $3.10 or 3.0.
    return without_trailing_zeros(digits) if is_money or digits.endswith((".0", ".00")) else digits


def _han_number(signs: str) -> str:
    if not any(sign in _HAN_SCALES for sign in signs):
        return "".join(str(_HAN_DIGITS[sign]) for sign in signs)
    total = digit = 0
    for sign in signs:
        if sign in _HAN_DIGITS:
            digit = _HAN_DIGITS[sign]
        elif sign == "万":
            total, digit = ((total + digit) or 1) * _HAN_SCALES[sign], 0
        else:
            total, digit = total + (digit or 1) * _HAN_SCALES[sign], 0
    return str(total + digit)


def _join_number_words(found: list[str]) -> list[str]:
    joined = []
    index = 0
    while index < len(found):
        word = found[index]
        is_scaled = index + 1 < len(found) and found[index + 1] in SCALES
        if word in NUMBER_WORDS or (is_scaled and _DECIMAL.fullmatch(word)):
            word, index = _read_number(found, index)
        else:
            index += 1
        joined.append(word)
    return joined


def _read_number(found: list[str], start: int) -> tuple[str, int]:
    """Read "two hundred and five" or "1.5 million"; return it and the index after it."""
    first = found[start]
    index = start if first in SCALES else start + 1
    group = Decimal(1 if first in SCALES else _SMALL.get(first, first))
    total = Decimal(0)
    # The next small number must be below `room`, so that "one two" stays two numbers.
    room = 10 if _SMALL.get(first, 0) >= 20 else 0
    last_scale = 10**12
    while index < len(found):
        word = found[index]
        if word == "hundred" and 0 < group < 100:
            group, room = group * 100, 100
        elif group and 100 < SCALES.get(word, 0) < last_scale:
            last_scale = SCALES[word]
            total, group, room = total + group * last_scale, Decimal(0), 100
        elif 0 < _SMALL.get(word, 0) < room:
            group, room = group + _SMALL[word], 10 if _SMALL[word] >= 20 else 0
        elif not (word == "and" and room == 100 and _is_small(found, index + 1)):
            break
        index += 1
    return without_trailing_zeros(f"{total + group:f}"), index


def _is_small(found: list[str], index: int) -> bool:
    return index < len(found) and found[index] in _SMALL
