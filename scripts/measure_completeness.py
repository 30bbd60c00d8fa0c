"""Print the statement detector's precision and recall on the model-labelled turns."""

import argparse
import json
from pathlib import Path

from tallybook.audit.language.statements import find_statements

TURNS = Path(__file__).resolve().parent.parent / "tests/audit/language/data/statements.jsonl"
PARTS = ("development", "held-out")


def agrees(found: str, labelled: str) -> bool:
    """One span must hold the other's words. The product's own matcher is not the judge."""
    return f" {found} " in f" {labelled} " or f" {labelled} " in f" {found} "


def measure(part: str) -> tuple[str, list[str]]:
    """Return one part's table row and its mistakes."""
    turns = [json.loads(line) for line in TURNS.read_text(encoding="utf-8").splitlines()]
    turns = [turn for turn in turns if turn["part"] == part]
    right = detected = labelled = 0
    mistakes = []
    for turn in turns:
        missed = list(turn["values"])
        labelled += len(missed)
        for statement in find_statements(turn["text"]):
            detected += 1
            label = next((value for value in missed if agrees(statement.value, value)), None)
            if label is None:
                mistakes.append(f"false alarm {statement.value!r} in {turn['text']!r}")
            else:
                missed.remove(label)
                right += 1
        mistakes += [f"missed {value!r} in {turn['text']!r}" for value in missed]
    silent = sum(not turn["values"] for turn in turns)
    precision = f"{right / max(detected, 1):.1%} ({right}/{detected})"
    recall = f"{right / labelled:.1%} ({right}/{labelled})"
    return f"| {part} | {len(turns)} | {silent} | {precision} | {recall} |", mistakes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mistakes", action="store_true", help="list the development mistakes")
    arguments = parser.parse_args()
    print("| Part | Turns | Turns with no fact | Precision | Recall |\n|---|---|---|---|---|")
    for part in PARTS:
        print(measure(part)[0])
    if arguments.mistakes:
        print(*measure("development")[1], sep="\n")


if __name__ == "__main__":
    main()
