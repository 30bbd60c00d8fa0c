"""How text becomes the terms of the search index, and which of a query's terms count."""

import re
from functools import cache

import Stemmer

from .folding import fold, unspaced_runs

STEMMER_VERSION: str = Stemmer.version()
STOP_WORDS = frozenset(
    """a about above after again against all also am an and any are as at be because been before
    being below between both but by can could did do does doing down during each few for from
    further had has have having he her here hers herself him himself his how i if in into is it its
    itself just me might more most must my myself no nor not now of off on once only or other our
    ours ourselves out over own same shall she should so some such than that the their theirs them
    themselves then there these they this those through to too under until up very was we were what
    when where which while who whom whose why will with would you your yours yourself
    yourselves""".split()  # noqa: SIM905
)
_TITLES = frozenset({"dr", "mr", "mrs", "ms", "prof"})
_MOST_QUERY_TERMS = 200

_TERM = re.compile(r"[^\x00-/:-`{-\x7f]+")
_SEPARATORS_TO_SPACES = bytes(n if n > 127 or chr(n).isalnum() else 32 for n in range(256))
_LANGUAGE_NAME = re.compile(r"(?i)\b([a-z])(\+\+|#)(?![a-z])")
_CONTRACTION = re.compile(r"(?i)\b[a-z]{2,6}n['’]t\b|(?<=\w)['’](?:s|d|m|ll|re|ve)\b")


@cache
def _stemmer(language: str) -> Stemmer.Stemmer:
    # With no cache of words it can be shared by threads, and keeps nothing that was erased.
    return Stemmer.Stemmer(language, 0)


def _stemmed(folded: str) -> str:
    """Russian and Arabic, which their scripts give away. The index itself stems English."""
    # Snowball alone can stem an Arabic word differently with and without its article.
    return re.sub(r"\b(?:([а-я]{3,})|(?:[وبفك]?ال|لل)?([ء-ي]{2,}))\b", _stem, folded)


def _stem(match: re.Match[str]) -> str:
    if match[2]:
        return str(_stemmer("arabic").stemWord(match[2]))
    # Folding made и of й, which Snowball needs in order to know an ending.
    word = re.sub("(?<=[аеиоуыюя])и", "й", match[1])
    return str(_stemmer("russian").stemWord(word)).replace("й", "и")


def _pairs(run: str) -> list[str]:
    return [run[n : n + 2] for n in range(len(run) - 1)]


def _every_piece(match: re.Match[str]) -> str:
    """Each character and each neighbouring pair, so that a word is found inside a sentence."""
    return f" {' '.join((*match[0], *_pairs(match[0])))} "


def _telling_pieces(match: re.Match[str]) -> str:
    """Of single characters only Han ones are words, and two of those alone are one word."""
    run = match[0]
    if len(run) <= 2:
        return f" {run} "
    return f" {' '.join((*_pairs(run), *(char for char in run if _is_han(char))))} "


def _is_han(char: str) -> bool:
    return "\u3400" <= char <= "\u9fff" or char >= "\uf900"


def _spelled_out(match: re.Match[str]) -> str:
    return f"{match[1]} {match[1]}{'sharp' if match[2] == '#' else 'plusplus'} "


def indexed_form(text: str, *, for_query: bool = False) -> str:
    if not text.isascii():
        pieces = _telling_pieces if for_query else _every_piece
        text = _stemmed(unspaced_runs().sub(pieces, fold(text)))
    if "++" in text or "#" in text:
        text = _LANGUAGE_NAME.sub(_spelled_out, text)
    return text


def split(indexed: str) -> list[str]:
    return _TERM.findall(indexed.lower())


def count(indexed: str) -> int:
    """The length of `split`, in a third of the time."""
    return len(indexed.encode().translate(_SEPARATORS_TO_SPACES).split())


def terms(text: str) -> list[str]:
    """The distinct words of a text as the index splits them, before stemming."""
    return list(dict.fromkeys(split(indexed_form(text))))


def of_query(query: str) -> list[str]:
    """The distinct terms that are not stop words, or all of them if that leaves none."""
    plain = split(indexed_form(_CONTRACTION.sub(" ", query), for_query=True))
    kept = [term for term in plain if term not in STOP_WORDS]
    return list(dict.fromkeys(kept or split(indexed_form(query))))[:_MOST_QUERY_TERMS]


def of_name(name: str) -> tuple[str, str]:
    """The first and last words of a name, by either of which a query can name its bearer."""
    every = split(indexed_form(name, for_query=True))
    telling = [term for term in every if term not in STOP_WORDS and term not in _TITLES]
    chosen = [term for term in telling if len(term) > 1] or telling or every or [""]
    return chosen[0], chosen[-1]


def naming(query: str) -> list[str]:
    """The words by which a query may name an author, who may well be called Will."""
    return list(dict.fromkeys(split(indexed_form(query, for_query=True))))[:_MOST_QUERY_TERMS]
