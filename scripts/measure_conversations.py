"""Measure completeness, provenance and recall on a folder of conversations in LoCoMo's form.

Usage: python scripts/measure_conversations.py FOLDER_OR_FILE... [--embeddings] [--json]

Each conversation goes into ledgers of its own, and every figure comes from what `verify` and
`recall` return. docs/measurements.md gives the form and the method.
"""

import argparse
import json
import os
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from measure_recall import CUTS, Loaded, Question, Turn, loaded, measure, plain_bm25

from tallybook.types import CheckResult

TURN_ID = re.compile(r"D\d+:\d+")
UNANSWERABLE = 5
NAMES = ("Priya", "Lisbon", "Okafor", "Denver", "Toyota", "Helsinki", "Marcus", "Juniper")
NUMBERS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
MONTHS = [f"{datetime(2000, month, 1):%B}" for month in range(1, 13)]
WEEKDAYS = [f"{datetime(2000, 1, day):%A}" for day in range(1, 8)]
TIMES = (MONTHS, WEEKDAYS, ["last week", "last month", "last year", "next week", "next month"])

# For each figure, how many of how many.
Figures = dict[str, tuple[float, int]]


class Observation(NamedTuple):
    text: str
    speaker: str
    labels: list[str]


class Conversation(NamedTuple):
    turns: list[Turn]
    observations: list[Observation]
    questions: list[Question]


def read(document: dict[str, Any]) -> Conversation:
    # LoCoMo's own file nests what a single conversation's file may give at the top.
    parts = document | document.get("conversation", {}) | document.get("observation", {})
    turns, observations = [], []
    for episode in (key for key in parts if re.fullmatch(r"session_\d+", key)):
        at = datetime.strptime(parts[f"{episode}_date_time"], "%I:%M %p on %d %B, %Y")
        for one in parts[episode]:
            when = at.replace(tzinfo=UTC).isoformat()
            turns.append(Turn(episode, when, one["speaker"], one["text"], one["dia_id"]))
    known = {turn.label for turn in turns}

    def labels(cited: object) -> list[str]:
        return [label for label in dict.fromkeys(TURN_ID.findall(str(cited))) if label in known]

    for episode in dict.fromkeys(turn.episode for turn in turns):
        for speaker, noted in parts.get(f"{episode}_observation", {}).items():
            observations += [Observation(text, speaker, labels(cited)) for text, *cited in noted]
    questions = [
        Question(str(one["category"]), one["question"], labels(one["evidence"]))
        for one in parts.get("qa", ())
        if one["category"] != UNANSWERABLE
    ]
    return Conversation(
        turns, [one for one in observations if one.labels], [one for one in questions if one.labels]
    )


class Falsifier:
    """Each method makes an observation false in one way, or returns None if it cannot."""

    def __init__(self, conversation: Conversation) -> None:
        self._labels = [turn.label for turn in conversation.turns]
        self._speakers = sorted({turn.author for turn in conversation.turns})
        self._random = Random(0)

    def cases(self) -> dict[str, Callable[[Observation], Observation | None]]:
        return {
            "true citation": lambda one: one,
            "citation swapped": self.swapped,
            "name changed": self.renamed,
            "number changed": self.renumbered,
            "date changed": self.redated,
            "negated": self.negated,
            "wrong speaker": self.misattributed,
        }

    def _other(self, choices: Sequence[str], *taken: str) -> str:
        return self._random.choice([one for one in choices if one not in taken])

    def swapped(self, one: Observation) -> Observation:
        return one._replace(labels=[self._other(self._labels, *one.labels)])

    def renamed(self, one: Observation) -> Observation | None:
        for name in re.findall(r"(?<=[a-z,] )[A-Z][a-z]+\b", one.text):
            if name not in (*self._speakers, *MONTHS, *WEEKDAYS):
                return one._replace(text=one.text.replace(name, self._other(NAMES, name)))
        return None

    def renumbered(self, one: Observation) -> Observation | None:
        if not (found := re.search(rf"\b(?:\d+|{'|'.join(NUMBERS)})\b", one.text)):
            return None
        old = found[0]
        new = str(int(old) + 3) if old.isdigit() else self._other(NUMBERS, old)
        return one._replace(text=one.text[: found.start()] + new + one.text[found.end() :])

    def redated(self, one: Observation) -> Observation | None:
        for choices in TIMES:
            if found := re.search(rf"\b(?:{'|'.join(choices)})\b", one.text):
                return one._replace(text=one.text.replace(found[0], self._other(choices, found[0])))
        return None

    def negated(self, one: Observation) -> Observation | None:
        if re.search(r"\b(?:not|never|no)\b|n't", one.text):
            return None
        for pattern, negative in (
            (r"\b(is|are|was|were|will|can)\b", r"\1 not"),
            (rf"^({re.escape(one.speaker)}) (?=[a-z]+ )(?!and)", r"\1 never "),
        ):
            text, changed = re.subn(pattern, negative, one.text, count=1)
            if changed:
                return one._replace(text=text)
        return None

    def misattributed(self, one: Observation) -> Observation | None:
        if one.speaker not in one.text or len(self._speakers) < 2:
            return None
        other = self._other(self._speakers, one.speaker)
        swap = {one.speaker: other, other: one.speaker}
        names = rf"\b(?:{'|'.join(map(re.escape, swap))})\b"
        return one._replace(text=re.sub(names, lambda name: swap[name[0]], one.text))


@contextmanager
def stored(
    turns: Sequence[Turn], observations: Sequence[Observation], *, cited: bool = True
) -> Iterator[Loaded]:
    with loaded(turns) as memory:
        with memory.book.batch():
            for one in observations:
                evidence = [memory.ids[label] for label in one.labels if cited]
                memory.book.remember(text=one.text, evidence=evidence)
        yield memory


def result_of(memory: Loaded, check: Any) -> CheckResult:
    return memory.book.verify(only=[check], limit=1000).checks[0]


def completeness(conversation: Conversation) -> Figures:
    turns, observations, _ = conversation
    episodes = len({turn.episode for turn in turns})
    bearing = {label for one in observations for label in one.labels}
    figures: Figures = {}
    for name, kept, cited in (
        ("nothing stored", [], True),
        ("observations stored", observations, True),
        ("observations stored, citing nothing", observations, False),
    ):
        with stored(turns, kept, cited=cited) as memory:
            result = result_of(memory, "completeness")
        low = [one for one in result.findings if one.code == "little_kept"]
        if not kept:
            listed = {memory.labels[turn] for one in result.findings for turn in one.ids}
            # A turn that is counted and listed in no warning is taken to be a wrong guess.
            right = len(listed & bearing)
            figures["worth keeping: precision"] = right, result.counts["worth_keeping"]
            figures["worth keeping: recall"] = right, len(bearing)
        figures[f"episodes warned of: {name}"] = len(low), episodes
    return figures


def provenance(conversation: Conversation) -> Figures:
    figures: Figures = {}
    for name, change in Falsifier(conversation).cases().items():
        changed = list(filter(None, map(change, conversation.observations)))
        # `remember` keeps one text once.
        distinct = list({one.text: one for one in changed}.values())
        with stored(conversation.turns, distinct) as memory:
            result = result_of(memory, "provenance")
        figures[f"memories warned of: {name}"] = result.findings_total, len(distinct)
    return figures


def recall(conversation: Conversation, embeddings: bool) -> Figures:
    turns, _, questions = conversation
    if not questions:
        return {}
    scores = {"plain BM25": plain_bm25(turns, questions)}
    with loaded(turns) as memory:
        scores["no model"] = measure(memory.search, questions)
        if embeddings:
            memory.book.embed()
            scores["embeddings"] = measure(memory.search, questions)
    return {
        f"recall@{cut}: {name}": (by_cut[f"@{cut}"] * len(questions), len(questions))
        for name, by_cut in scores.items()
        for cut in CUTS
    }


def conversations(paths: Sequence[Path]) -> Iterator[tuple[str, Conversation]]:
    for path in paths:
        for file in sorted(path.glob("*.json")) if path.is_dir() else [path]:
            try:
                document = json.loads(file.read_bytes())
                if isinstance(document, dict):
                    found = [(file.stem, read(document))]
                else:
                    found = [(f"{file.stem} {n}", read(one)) for n, one in enumerate(document, 1)]
            except (OSError, ValueError, LookupError, TypeError, AttributeError) as cause:
                raise SystemExit(f"Cannot read {file} in LoCoMo's form: {cause!r}") from None
            if not all(one.turns for _, one in found):
                raise SystemExit(f"{file} has no `session_N` with turns.")
            yield from found


def with_total(columns: dict[str, Figures]) -> dict[str, Figures]:
    parts: dict[str, float] = defaultdict(float)
    wholes: Counter[str] = Counter()
    for figures in columns.values():
        for name, (part, whole) in figures.items():
            parts[name] += part
            wholes[name] += whole
    return columns | {"all": {name: (parts[name], wholes[name]) for name in parts}}


def cell(name: str, part: float, whole: int) -> str:
    if not whole:
        return "no case"
    if name.startswith("recall@"):
        return f"{part / whole:.2f}"
    return f"{part / whole:.0%} ({part:.0f}/{whole})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("paths", nargs="+", type=Path, metavar="FOLDER_OR_FILE")
    parser.add_argument("--embeddings", action="store_true", help="also measure with the model")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    if not (found := dict(conversations(options.paths))):
        parser.error("there is no .json file there")
    with tempfile.TemporaryDirectory() as home:
        os.environ["TALLYBOOK_HOME"] = home
        columns = with_total(
            {
                name: completeness(one) | provenance(one) | recall(one, options.embeddings)
                for name, one in found.items()
            }
        )
    if options.json:
        print(json.dumps(columns))
        return
    print(f"| Figure | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for name in columns["all"]:
        cells = (cell(name, *figures.get(name, (0, 0))) for figures in columns.values())
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
