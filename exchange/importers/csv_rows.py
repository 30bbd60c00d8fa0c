"""CSV or TSV of facts or memories."""

import csv
from collections import Counter
from itertools import islice
from typing import NamedTuple

from ...ledger.base.errors import InvalidInput
from ...ledger.base.limits import MAX_REQUEST_BYTES
from ..reading.fields import plain
from ..reading.importer import Entries, Importer, Skip, invalid
from ..reading.source import Source
from . import rows

_DELIMITERS = ",\t;|"
_HEADER_WITHIN_LINES = 50
_TOO_LONG = "it has a cell over 16 MiB, and a record may hold 1 MiB"


class _Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]
    # Spaces around the names show that those around the cells are layout too.
    is_padded: bool


def _find_header(source: Source) -> _Header | None:
    """Under any title. A title can be the one word `Text`, so several columns beat one."""
    lone = None
    for number, line in enumerate(islice(source.text.data_lines(), _HEADER_WITHIN_LINES), 1):
        for delimiter in _DELIMITERS:
            try:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            except csv.Error:
                continue
            names = [cell.strip() for cell in cells]
            if rows.is_row(set(map(plain, names))):
                is_padded = f"{delimiter} " in line or f" {delimiter}" in line
                header = _Header(number, delimiter, names, is_padded)
                if len(names) > 1:
                    return header
                lone = lone or header
        if lone and number > lone.line + 2:
            break
    return lone


def _rows(source: Source) -> rows.Rows:
    header = _find_header(source)
    if header is None:
        raise InvalidInput(
            f"{source.path.name} has no header row with the columns `key` and `value`, or `text`. "
            "Add one."
        )
    for name, count in Counter(filter(None, map(plain, header.names))).items():
        if count > 1:
            raise InvalidInput(
                f"{source.path.name} has {count} `{name}` columns. Rename all but one."
            )
    lines = source.text.data_lines()
    if any([line.strip(f"{_DELIMITERS} \n") for line in islice(lines, header.line)][:-1]):
        source.note(f"The header is on line {header.line}. What stands above it was not read.")
    csv.field_size_limit(max(csv.field_size_limit(), MAX_REQUEST_BYTES))
    reader = csv.reader(
        lines, delimiter=header.delimiter, skipinitialspace=header.is_padded, strict=True
    )
    width, has_short_row = len(header.names), False
    while True:
        first = header.line + reader.line_num + 1
        try:
            cells = next(reader, None)
        except csv.Error as cause:
            is_too_long = "field limit" in str(cause)
            if header.line + reader.line_num > first:
                # This cannot be skipped as one bad row, since the rows after it would be lost with
                # it.
                fault = "is over 16 MiB, or is never closed" if is_too_long else "is never closed"
                raise InvalidInput(
                    f"{source.path.name}, line {first}: a quoted cell {fault}. Nothing was "
                    "imported. Close it, and double any quotation mark inside a cell."
                ) from None
            fault = _TOO_LONG if is_too_long else f"its quotation marks are wrong ({cause})"
            yield invalid(f"line {first}", fault)
            continue
        if cells is None:
            return
        if any(map(str.strip, cells)):
            if not has_short_row and any(header.names[len(cells) :]):
                has_short_row = True
                source.note(
                    f"Line {first} is the first with too few cells ({len(cells)} of {width}). "
                    "The last columns were taken to be the empty ones."
                )
            yield _row(header, f"line {first}", cells)


def _row(header: _Header, where: str, cells: list[str]) -> tuple[str, dict[str, str]] | Skip:
    names = header.names
    if [plain(cell[:100]) for cell in cells if cell] == [plain(name) for name in names if name]:
        return Skip(where, "it repeats the header")
    while names and not names[-1]:
        names = names[:-1]
    if any(map(str.strip, cells[len(names) :])):
        return invalid(
            where,
            f"it has {len(cells)} cells under {len(names)} columns; put quotation marks around a "
            f"cell that holds {header.delimiter!r}",
        )
    named = enumerate(zip(names, cells, strict=False), 1)
    return where, {
        name or f"column {number}": cell.strip() if header.is_padded else cell
        for number, (name, cell) in named
    }


def _recognises(source: Source) -> bool:
    return source.is_text and not source.is_json and _find_header(source) is not None


def _read(source: Source) -> Entries:
    return rows.entries(source, _rows, is_table=True)


IMPORTER = Importer("csv", _recognises, _read)
