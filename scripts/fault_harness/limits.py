"""Input past each stated limit, and odd values for every argument, under a memory cap."""

import os
import random
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial, reduce
from typing import Any

import tallybook
from tallybook.ledger.base.limits import (
    MAX_BODY_BYTES,
    MAX_JSON_DEPTH,
    MAX_NAME_CHARS,
    MAX_PAGE_ITEMS,
)
from tallybook.memory.core.operation import REQUIRED
from tallybook.operations import OPERATIONS

from . import every_kind
from .trial import Broken, Scenario, Site, cap, findings, require

_MIB = 1 << 20


def _nested(depth: int, width: int = 1) -> Any:
    """With a width, the lists are shared: little memory, and vast once written out."""
    return reduce(lambda inner, _: [inner] * width, range(depth), 1)


def _circular() -> list[Any]:
    circle: list[Any] = []
    circle.append(circle)
    return circle


_PAST_FOR_TEXT: dict[str, Callable[[], Any]] = {
    "1 MiB and a byte": lambda: "x" * (MAX_BODY_BYTES + 1),
    "64 MiB of words": lambda: "ab " * (64 * _MIB // 3),
    "64 MiB of escapes": lambda: "\x01" * (64 * _MIB),
}
_PAST_FOR_JSON = _PAST_FOR_TEXT | {
    "a level too deep": lambda: _nested(MAX_JSON_DEPTH + 1),
    "100,000 levels": lambda: _nested(100_000),
    "a billion shared lists": lambda: _nested(9, 10),
    "a gibibyte of shared text": lambda: ["x" * (_MIB // 2)] * 2048,
    "a gibibyte of shared keys": lambda: [{"x" * (_MIB // 2): 1}] * 2048,
    "a circle": _circular,
    "NaN": lambda: [float("nan")],
    "infinity": lambda: float("-inf"),
    "a million digits": lambda: 1 << 4_000_000,
}
_PAST_FOR_NAME = _PAST_FOR_TEXT | {"a character too long": lambda: "n" * (MAX_NAME_CHARS + 1)}
_PAST_FOR_PAGE = {"an item too many": lambda: MAX_PAGE_ITEMS + 1, "2**70": lambda: 2**70}
_PAST_FOR_SHARE = {"1.01": lambda: 1.01, "NaN": lambda: float("nan")}

_Place = Callable[[tallybook.Book, Any], object]
_PLACES: dict[str, tuple[_Place, dict[str, Callable[[], Any]]]] = {
    "turn": (lambda book, x: book.record_turn(episode="e", text=x), _PAST_FOR_TEXT),
    "memory": (lambda book, x: book.remember(text=x), _PAST_FOR_TEXT),
    "summary": (lambda book, x: book.record_summary(episode="e", text=x), _PAST_FOR_TEXT),
    "decision": (lambda book, x: book.record_decision(title="t", chosen=x), _PAST_FOR_TEXT),
    "attempt": (lambda book, x: book.record_attempt(approach=x, result="failed"), _PAST_FOR_TEXT),
    "observation": (lambda book, x: book.record_entity(name="n", observations=[x]), _PAST_FOR_TEXT),
    "value": (lambda book, x: book.record_fact(key="k", value=x), _PAST_FOR_JSON),
    "metadata": (lambda book, x: book.remember(text="t", metadata={"m": x}), _PAST_FOR_JSON),
    "property": (lambda book, x: book.record_entity(name="n", properties={"p": x}), _PAST_FOR_JSON),
    "key": (lambda book, x: book.record_fact(key=x, value=1), _PAST_FOR_NAME),
    "user": (lambda book, x: book.current(user=x), _PAST_FOR_NAME),
    "tag": (lambda book, x: book.remember(text="t", tags=[x]), _PAST_FOR_NAME),
    "source": (lambda book, x: book.remember(text="t", sources=[x]), _PAST_FOR_NAME),
    "page": (lambda book, x: book.events(limit=x), _PAST_FOR_PAGE),
    "confidence": (lambda book, x: book.remember(text="t", confidence=x), _PAST_FOR_SHARE),
}
_PAST_IN_FILES: dict[str, Callable[[], str]] = {
    "long cell.csv": lambda: f"key,value\nk,{'x' * (200 * _MIB)}\n",
    "long key.csv": lambda: f"key,value\n{'k' * (MAX_NAME_CHARS + 1)},v\n",
    "long line.jsonl": lambda: f'{{"key": "k", "value": "{"x" * (200 * _MIB)}"}}\n',
    "deep.jsonl": lambda: f'{{"key": "k", "value": {"[" * 100_000}{"]" * 100_000}}}\n',
    "NaN.jsonl": lambda: '{"key": "k", "value": NaN}\n',
}
_CASES = [(place, name) for place, (_, values) in _PLACES.items() for name in values]
_CASES += [("file", name) for name in _PAST_IN_FILES]


class PastTheLimits(Scenario):
    runs = len(_CASES)

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        tallybook.open(site.path).close()

    def trial(self, seed: int) -> str:
        place, name = _CASES[seed % len(_CASES)]
        with tallybook.open(self.site.path) as book:
            if place == "file":
                (self.site.folder / name).write_text(_PAST_IN_FILES[name]())
                call = partial(book.import_file, path=self.site.folder / name)
            else:
                call = partial(_PLACES[place][0], book, _PLACES[place][1][name]())
            cap(more_bytes=150 * _MIB, cpu_seconds=2)
            try:
                call()
            except tallybook.InvalidInput as refusal:
                require(len(str(refusal)) < 1000, f"the refusal of {name} quotes it at length")
            except Exception as cause:
                cause.add_note(f"For {name} as a {place}")
                raise
            else:
                raise Broken(f"{name} was accepted as a {place}")
            require(book.events().total == 1, f"something was written for {name}")
        return "refused, and nothing written"


_ODD_TEXTS = ("", " ", "\0", "a\0b", "\ud800", "\u0301", "\"' OR * %_\\", "{0}{x}", "n" * 1000)
_ODD_TIMES = ("0001-01-01", "0001-01-01T00:00+23:59", "9999-12-31T23:59:59.999999Z")
_ODD_IDS = ("r1-00000000", "r999999999999999999-00000000")
_ODD_NUMBERS = (0, -1, True, 2**31, 2**63 - 1, 2**63, -(2**63), 10**400, 5e-324, 1e308)
_ODD_SCALARS = (*_ODD_TEXTS, *_ODD_TIMES, *_ODD_IDS, *_ODD_NUMBERS, float("nan"), None, b"x")
# It would download a model.
_LEFT_OUT = {"embed"}
_FEW = 8


class OddArguments(Scenario):
    """Each seed is one argument of one operation. It may be refused, but never with a traceback."""

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        every_kind.write(site)
        with tallybook.open(site.path, read_only=True) as book:
            self._ids = {event.kind: event.id for event in book.events(limit=1000).items}
        self._arguments = [
            (name, argument)
            for name, operation in OPERATIONS.items()
            for argument in operation.parameters
            if name not in _LEFT_OUT
        ]
        random.Random(0).shuffle(self._arguments)
        # Those that few operations share come first.
        shared_by = Counter(argument for _, argument in self._arguments)
        self._arguments.sort(key=lambda pair: shared_by[pair[1]] > _FEW)
        self.runs = len(self._arguments)

    def trial(self, seed: int) -> str:
        name, argument = self._arguments[seed % len(self._arguments)]
        os.chdir(self.site.folder)
        cap(more_bytes=1 << 30, cpu_seconds=30)
        takes_ids = re.search(r"\bids?\b", OPERATIONS[name].parameters[argument].description, re.I)
        scalars = [*_ODD_SCALARS, *(self._ids.values() if takes_ids else ())]
        values = [*scalars, [], {}, _circular(), _nested(5000), *([one] for one in scalars)]
        values += [{"key": one} for one in _ODD_SCALARS] + [{one: 1} for one in _ODD_TEXTS]
        with tallybook.open(self.site.path) as book:
            for number, value in enumerate(values):
                try:
                    getattr(book, name)(**self._ordinary(name) | {argument: value})
                except tallybook.Error as refusal:
                    is_alarm = isinstance(refusal, tallybook.IntegrityError)
                    require(not is_alarm, f"a false alarm for {name}({argument}): {refusal}")
                except Exception as cause:
                    with suppress(RecursionError):
                        cause.add_note(f"For {name}({argument}={value!r:.80}), value {number}")
                    raise
            # What was accepted must not spoil later reads.
            asked = [one for one in every_kind.questions(book) if "id" not in one[1]]
        require(tallybook.IntegrityError not in every_kind.answers(self.site, asked), "a refusal")
        failures = [code for code, level in findings(self.site.path).items() if level == "fail"]
        require(not failures, f"verify fails after odd values for {name}({argument}): {failures}")
        return "accepted or refused clearly"

    def _ordinary(self, name: str) -> dict[str, Any]:
        """Valid values for the required arguments, so that the odd one is reached."""
        kind = "decision" if "decision" in name else "fact"
        samples = dict.fromkeys(("node", "entity", "start", "subject"), "Ada")
        samples |= dict.fromkeys(("end", "object", "into"), "Acme")
        samples |= {"id": self._ids[kind], "ids": [self._ids["fact"]], "key": "city", "since": 1}
        samples |= {"result": "failed", "path": "facts.csv", "key_file": "verifier.pem"}
        samples["file"] = "empty.backup" if name == "restore" else os.urandom(4).hex()
        parameters = OPERATIONS[name].parameters.values()
        needed = [one.name for one in parameters if one.default is REQUIRED]
        enough = {
            "erase": {"key": "plan", "dry_run": True},
            "hold": {"user": "ana"},
            "subject": {"user": "ana"},
            "set_retention": {"days": 5},
            "record_summary": {"episode": "e1"},
            "update_decision": {"new_evidence": "supports", "reason": "Why"},
        }
        return {one: samples.get(one, "word") for one in needed} | enough.get(name, {})
