"""Measure recall on the model-labelled conversations in tests/memory/search/data/recall.txt.

Usage: python scripts/measure_recall.py [--embeddings] [--json]

Evidence recall@k is the share of a question's labelled turns among its first k hits, averaged over
the questions. All conversations share one scope, so each is noise to the others.
"""

import argparse
import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import apsw

import tallybook

DATA = Path(__file__).resolve().parents[1] / "tests/memory/search/data/recall.txt"
CUTS = (5, 10)
TURN = re.compile(r"(\w+): (.*?)(?: \[([\w-]+)\])?")

Search = Callable[[str], Sequence[str]]
Scores = dict[str, float]


class Turn(NamedTuple):
    episode: str
    at: str
    author: str
    text: str
    label: str


class Question(NamedTuple):
    type: str
    text: str
    labels: list[str]


def read_data() -> tuple[list[Turn], list[Question]]:
    turns, questions, episode = [], [], ["", ""]
    for number, line in enumerate(DATA.read_text("utf-8").splitlines()):
        if line.startswith("# "):
            episode = line[2:].split()
        elif line.startswith("? "):
            kind, text, labels = line[2:].split(" | ")
            questions.append(Question(kind, text, labels.split()))
        elif turn := TURN.fullmatch(line):
            turns.append(Turn(*episode, turn[1], turn[2], turn[3] or str(number)))
    return turns, questions


def measure(search: Search, questions: Sequence[Question]) -> Scores:
    found = [(search(one.text), set(one.labels)) for one in questions]
    return {
        f"@{cut}": round(mean(len(want & {*got[:cut]}) / len(want) for got, want in found), 3)
        for cut in CUTS
    }


def plain_bm25(turns: Sequence[Turn], questions: Sequence[Question]) -> Scores:
    with closing(apsw.Connection(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE t USING fts5 (text, label UNINDEXED, tokenize = porter)")
        rows = [(f"{turn.author}: {turn.text}", turn.label) for turn in turns]
        db.executemany("INSERT INTO t VALUES (?, ?)", rows)

        def search(text: str) -> list[str]:
            words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", text))
            query = "SELECT label FROM t WHERE t MATCH ? ORDER BY rank"
            return [label for (label,) in db.execute(query, (words,))]

        return measure(search, questions)


class Loaded:
    """A book that holds the turns, and speaks of them by their labels."""

    def __init__(self, book: tallybook.Book, turns: Sequence[Turn]) -> None:
        self.book, self.ids = book, {}
        with book.batch():
            for episode, at, author, text, label in turns:
                turn = book.record_turn(episode=episode, author=author, text=text, at=at)
                self.ids[label] = turn.id
        self.labels = {record_id: label for label, record_id in self.ids.items()}

    def search(self, text: str) -> list[str]:
        return [self.labels[hit.id] for hit in self.book.recall(query=text).items]


@contextmanager
def loaded(turns: Sequence[Turn]) -> Iterator[Loaded]:
    with tempfile.TemporaryDirectory() as folder, tallybook.open(Path(folder, "book.db")) as book:
        yield Loaded(book, turns)


def reinforcement(turns: Sequence[Turn], questions: Sequence[Question]) -> dict[str, Scores]:
    """Each third of the questions in turn has its labelled turns reinforced twice."""
    found: dict[str, list[Scores]] = {"repeated": [], "others": []}
    for third in range(3):
        repeated = questions[third::3]
        with loaded(turns) as memory:
            for question in [*repeated, *repeated]:
                memory.book.reinforce(ids=[memory.ids[label] for label in question.labels])
            others = [question for question in questions if question not in repeated]
            found["repeated"].append(measure(memory.search, repeated))
            found["others"].append(measure(memory.search, others))
    return {
        f"reinforced: {name}": {cut: round(mean(one[cut] for one in runs), 3) for cut in runs[0]}
        for name, runs in found.items()
    }


def measure_all(embeddings: bool) -> dict[str, Scores]:
    turns, questions = read_data()
    results = {"plain BM25": plain_bm25(turns, questions)}
    with loaded(turns) as memory:
        for name in ("no model", "embeddings")[: 1 + embeddings]:
            if name == "embeddings":
                memory.book.embed()
            results[name] = measure(memory.search, questions)
            for kind in dict.fromkeys(question.type for question in questions):
                of_kind = [question for question in questions if question.type == kind]
                results[f"{name}: {kind}"] = measure(memory.search, of_kind)
    return results | reinforcement(turns, questions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--embeddings", action="store_true", help="also measure with the model")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["TALLYBOOK_HOME"] = home
        results = measure_all(options.embeddings)
    if options.json:
        print(json.dumps(results))
        return
    print("{} turns, {} questions".format(*map(len, read_data())))
    for name, scores in results.items():
        print(f"{name:26}", *(f"recall{cut} {value:.3f} " for cut, value in scores.items()))


if __name__ == "__main__":
    main()
