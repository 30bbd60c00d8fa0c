"""Seeded work on a ledger, and a model of what the ledger may hold after any part of it."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import tallybook

from .trial import Site, require, require_no_alarm

KINDS = ("write", "batch", "erase", "import", "rebuild", "restore", "backup", "rotate_key")
UNFINISHED = ("erasure_unfinished",)
_USERS = ("ana", "bo", "cy", "di")


@dataclass(frozen=True)
class State:
    """Each record is known by a word that no other has, and that begins with its user."""

    live: frozenset[str] = frozenset()
    erased: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Step:
    kind: str
    name: str
    user: str
    words: tuple[str, ...] = ()

    def run(self, book: tallybook.Book) -> None:
        folder = book.file.parent
        match self.kind:
            case "write":
                self._record(book, self.words[0])
            case "batch":
                with book.batch():
                    for word in self.words:
                        self._record(book, word)
            case "erase":
                book.erase(user=self.user, reason="case-17")
            case "import":
                book.import_file(path=folder / f"{self.name}.csv", user=self.user)
            case "rebuild":
                book.rebuild()
            case "restore":
                book.restore(file=folder / "start.backup")
            case "backup":
                book.backup(file=folder / f"{self.name}.backup")
            case "rotate_key":
                book.rotate_key()
            case "verify":
                require(book.verify().verdict != "fail", "verify blamed the ledger for the disk")

    def after(self, state: State) -> State:
        if self.kind == "erase":
            gone = {word for word in state.live if word.startswith(self.user)}
            return State(state.live - gone, state.erased | gone)
        if self.kind == "restore":
            return State(START.live - state.erased, state.erased)
        return State(state.live | set(self.words), state.erased)

    def _record(self, book: tallybook.Book, word: str) -> None:
        # Some values are long enough to spill out of their page.
        padding = " ." * (3000 if word.endswith("7q") else 5)
        book.record_fact(key=word, value=word + padding, user=self.user, sources=["a test"])


def _step(kind: str, name: str, user: str, size: int) -> Step:
    count = {"write": 1, "batch": size, "import": size}.get(kind, 0)
    return Step(kind, name, user, tuple(f"{user}z{name}x{n}q" for n in range(count)))


_FIRST_STEPS = [_step("batch", "start", user, 8) for user in _USERS]
START = State(frozenset(word for step in _FIRST_STEPS for word in step.words))


def plan(dice: random.Random, kinds: Iterable[str]) -> list[Step]:
    steps, state = [], START
    for number, kind in enumerate(kinds):
        with_records = [one for one in _USERS if any(word.startswith(one) for word in state.live)]
        user = dice.choice(with_records if kind == "erase" and with_records else _USERS)
        steps.append(_step(kind, f"s{number}", user, dice.choice((2, 10, 60))))
        state = steps[-1].after(state)
    return steps


def begin(site: Site) -> None:
    """Write the ledger that every plan starts from."""
    with tallybook.open(site.path) as book:
        for step in _FIRST_STEPS:
            step.run(book)
        book.backup(file=site.folder / "start.backup")


def warm_up(site: Site) -> None:
    """Import in this process all that its children will need."""
    steps = plan(random.Random(0), KINDS)
    site.reset()
    write_sources(site, steps)
    with tallybook.open(site.path) as book:
        for step in steps:
            step.run(book)
    require_recovery(site, possible(steps, [True] * len(steps)))


def write_sources(site: Site, steps: Iterable[Step]) -> None:
    for step in steps:
        if step.kind == "import":
            rows = "".join(f"{word},{word}\n" for word in step.words)
            (site.folder / f"{step.name}.csv").write_text(f"key,value\n{rows}")


def possible(steps: Sequence[Step], acknowledged: Sequence[bool]) -> set[State]:
    """A step that was acknowledged took effect. Any other did wholly, or not at all."""
    states = {START}
    for step, is_certain in zip(steps, acknowledged, strict=False):
        states = {step.after(state) for state in states} | (set() if is_certain else states)
    return states


def held(book: tallybook.Book) -> frozenset[str]:
    facts = book.current(all_scopes=True, limit=1000).items
    require(all(fact.value.startswith(fact.key) for fact in facts), "a value changed")
    return frozenset(fact.key for fact in facts)


def require_one_of(states: set[State], live: frozenset[str]) -> set[State]:
    nearest = min(states, key=lambda state: len(state.live ^ live)).live
    lost, extra = sorted(nearest - live), sorted(live - nearest)
    require(nearest == live, f"lost {lost[:3]} ({len(lost)}), extra {extra[:3]} ({len(extra)})")
    return {state for state in states if state.live == live}


def require_recovery(site: Site, states: set[State], *, but: Sequence[str] = ()) -> None:
    """First as an auditor finds it, and then after the next writer has been."""
    require_no_alarm(site.path, but=(*UNFINISHED, *but))
    with tallybook.open(site.path, read_only=True) as book:
        states = require_one_of(states, held(book))
    with tallybook.open(site.path) as book:
        require_one_of(states, held(book))
        book.remember(text="The next write")
    require_no_alarm(site.path)
    on_disk = _bytes_of(site.path)
    erased = frozenset.intersection(*(state.erased for state in states))
    left = [word for word in erased if word.encode() in on_disk]
    require(not left, f"erased words are still in the file: {left[:3]}")


def _bytes_of(path: Path) -> bytes:
    return b"".join(one.read_bytes() for one in path.parent.glob(f"{path.name}*"))
