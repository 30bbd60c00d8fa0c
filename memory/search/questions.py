"""Reading a file of questions for `coverage`: JSON, JSON Lines, CSV, or one question a line."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...ledger.base.errors import InvalidInput
from ...ledger.base.values import value_text
from ...text import json_text
from ...text.decoding import TextFile
from .coverage import Question

_QUESTION_FIELDS = ("question", "query", "q")
_EXPECTED_FIELDS = ("expected", "answer", "answers", "expected answer", "expected_answer")
_HEADER_WITHIN_LINES = 20
_DELIMITERS = {".csv": ",", ".tsv": "\t"}


def read_questions(path: Path, encoding: str | None = None) -> list[Question]:
    try:
        file = TextFile(path, encoding)
        rows = _json_rows(file) if json_text.looks_like_json(file) else _text_rows(file)
        questions = [_question(f"{path.name}, {place}", row) for place, row in rows]
    except OSError as cause:
        raise InvalidInput(f"Cannot read the questions in {path}: {cause.strerror}.") from None
    except csv.Error as cause:
        if "field limit" in str(cause):
            raise InvalidInput(f"{path.name} has a cell too long to be a question.") from None
        raise InvalidInput(f"{path.name} is not valid CSV: {cause}.") from None
    if not questions:
        raise InvalidInput(f"{path.name} holds no questions.")
    return questions


def _json_rows(file: TextFile) -> Iterator[tuple[str, Any]]:
    for where, value in json_text.values(file):
        if isinstance(value, json_text.Broken):
            raise InvalidInput(f"{file.path.name}, {where}: {value.reason}.")
        if isinstance(value, dict):
            value = value.get("questions", value)
        if isinstance(value, list):
            yield from ((f"question {number}", row) for number, row in enumerate(value, 1))
        else:
            yield where, value


def _text_rows(file: TextFile) -> Iterator[tuple[str, Any]]:
    lines = ["\n" if line.startswith("```") else line for line in file.lines()]
    for start, line in enumerate(lines[:_HEADER_WITHIN_LINES]):
        delimiter = max(",;\t|", key=line.count)
        names = [name.strip(' "\n').lower() for name in line.split(delimiter)]
        if not set(names).isdisjoint(_QUESTION_FIELDS):
            yield from _table_rows(lines[start + 1 :], start + 1, names, delimiter)
            return
    between = _DELIMITERS.get(Path(file.path.name).suffix.lower())
    if between and any(len(cells) > 1 for cells in csv.reader(lines, delimiter=between)):
        raise InvalidInput(
            f"{file.path.name} has several columns, and none named `question`. Add a header row, "
            "or use a .txt file with one question a line."
        )
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield f"line {number}", line


def _table_rows(
    lines: list[str], skipped: int, names: list[str], delimiter: str
) -> Iterator[tuple[str, Any]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    for cells in reader:
        place = f"line {skipped + reader.line_num}"
        if len(names) == 1:
            cells = [delimiter.join(cells)]
        if any(map(str.strip, cells[len(names) :])):
            raise csv.Error(
                f"{place} has more cells than the header; quote a cell with {delimiter!r}"
            )
        if any(map(str.strip, cells)):
            yield place, dict(zip(names, cells, strict=False))


def _question(place: str, row: Any) -> Question:
    fields = (
        {name.strip().lower(): one for name, one in row.items()}
        if isinstance(row, dict)
        else {"q": row}
    )
    text = next((fields[name] for name in _QUESTION_FIELDS if name in fields), None)
    if not isinstance(text, str) or not text.strip():
        raise InvalidInput(f"{place}: there is no question. Put it in a field named `question`.")
    expected = next((fields[name] for name in _EXPECTED_FIELDS if name in fields), None)
    groups = map(_answers, expected if isinstance(expected, list) else [expected])
    return Question(question=text.strip(), expected=[group for group in groups if group])


def _answers(group: Any) -> list[str]:
    answers = group if isinstance(group, list) else [group]
    return [text for one in answers if one is not None and (text := value_text(one).strip())]
